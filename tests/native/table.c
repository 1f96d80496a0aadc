/* Uses every function of the JNI table but FatalError, and reports what it sees through Table.say. */

#include <jni.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define CALL(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(name, ...) JNIEXPORT void JNICALL Java_Table_##name(JNIEnv *env, jclass table, ##__VA_ARGS__)
#define SAY(...) say(env, table, NULL, __VA_ARGS__)
#define SHOW(object, ...) say(env, table, object, __VA_ARGS__)

/* Also reports and clears a pending exception. */
__attribute__((format(printf, 4, 5))) static void say(JNIEnv *env, jclass table, jobject object, const char *format, ...) {
    char text[512];
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
    jthrowable thrown = CALL(ExceptionCheck) ? CALL(ExceptionOccurred) : NULL;
    CALL(ExceptionClear);
    jmethodID method = CALL(GetStaticMethodID, table, "say", "(Ljava/lang/String;Ljava/lang/Object;Ljava/lang/Throwable;)V");
    CALL(CallStaticVoidMethod, table, method, CALL(NewStringUTF, text), object, thrown);
}

static void collect(JNIEnv *env, jclass table) {
    CALL(CallStaticVoidMethod, table, CALL(GetStaticMethodID, table, "collect", "()V"));
}

#define EACH_PRIMITIVE(apply)                                                                                   \
    apply(Boolean, jboolean, "Z", z, 1) apply(Byte, jbyte, "B", b, -100) apply(Char, jchar, "C", c, 65000)      \
    apply(Short, jshort, "S", s, -30000) apply(Int, jint, "I", i, -2000000000)                                  \
    apply(Long, jlong, "J", j, -5000000000000) apply(Float, jfloat, "F", f, 1.5) apply(Double, jdouble, "D", d, -2.25)

#define WITH_LIST(Name, type, give)                                                                      \
    static type list_##Name(JNIEnv *env, int how, jobject object, jclass class, jmethodID method, ...) { \
        va_list list;                                                                                    \
        va_start(list, method);                                                                          \
        give how == 0 ? CALL(Call##Name##MethodV, object, method, list)                                  \
           : how == 1 ? CALL(CallNonvirtual##Name##MethodV, object, class, method, list)                 \
                      : CALL(CallStatic##Name##MethodV, class, method, list);                            \
        va_end(list);                                                                                    \
        RESULT;                                                                                          \
    }
#define RESULT return result
#define PRIMITIVE_WITH_LIST(Name, type, ...) WITH_LIST(Name, type, type result =)
EACH_PRIMITIVE(PRIMITIVE_WITH_LIST)
WITH_LIST(Object, jobject, jobject result =)
#undef RESULT
#define RESULT
WITH_LIST(Void, void, )

#define NINE_CALLS(Name, descriptor, member, value, report)                             \
    {                                                                                   \
        jmethodID own = CALL(GetMethodID, base, "echo", descriptor);                    \
        jmethodID shared = CALL(GetStaticMethodID, base, "same", descriptor);           \
        jvalue argument = {.member = value};                                            \
        report(CALL(Call##Name##Method, object, own, argument.member));                 \
        report(list_##Name(env, 0, object, base, own, argument.member));                \
        report(CALL(Call##Name##MethodA, object, own, &argument));                      \
        report(CALL(CallNonvirtual##Name##Method, object, base, own, argument.member)); \
        report(list_##Name(env, 1, object, base, own, argument.member));                \
        report(CALL(CallNonvirtual##Name##MethodA, object, base, own, &argument));      \
        report(CALL(CallStatic##Name##Method, base, shared, argument.member));          \
        report(list_##Name(env, 2, object, base, shared, argument.member));             \
        report(CALL(CallStatic##Name##MethodA, base, shared, &argument));               \
    }
#define REPORT_NUMBER(call) SAY("%.2f", (double)call)
#define REPORT_OBJECT(call) SHOW(call, "object")
#define PRIMITIVE_CALLS(Name, type, letter, member, value) NINE_CALLS(Name, "(" letter ")" letter, member, value, REPORT_NUMBER)

static jobject construct(JNIEnv *env, jclass class, jmethodID constructor, ...) {
    va_list list;
    va_start(list, constructor);
    jobject object = CALL(NewObjectV, class, constructor, list);
    va_end(list);
    return object;
}

NATIVE(calls, jobject object) {
    jclass base = CALL(FindClass, "Table$Base"), builder = CALL(FindClass, "java/lang/StringBuilder");
    jvalue text = {.l = CALL(NewStringUTF, "text")};
    CALL(EnsureLocalCapacity, 500);
    EACH_PRIMITIVE(PRIMITIVE_CALLS)
    NINE_CALLS(Object, "(Ljava/lang/Object;)Ljava/lang/Object;", l, text.l, REPORT_OBJECT)
    NINE_CALLS(Void, "(Ljava/lang/String;)V", l, text.l, )
    jmethodID constructor = CALL(GetMethodID, builder, "<init>", "(Ljava/lang/String;)V");
    SHOW(CALL(NewObject, builder, constructor, text.l), "NewObject");
    SHOW(construct(env, builder, constructor, text.l), "NewObjectV");
    SHOW(CALL(NewObjectA, builder, constructor, &text), "NewObjectA");
    jmethodID length = CALL(GetMethodID, CALL(FindClass, "java/lang/CharSequence"), "length", "()I");
    SAY("interface %d", CALL(CallIntMethod, text.l, length));
    jmethodID many = CALL(GetStaticMethodID, table, "many", "(IFJDBFCDSFZDFDFDLjava/lang/String;)Ljava/lang/String;");
    SHOW(CALL(CallStaticObjectMethod, table, many, 1, 2.f, (jlong)3, 4., -5, 6.f, 'g', 8., -9, 10.f, 1, 12., 13.f, 14., 15.f, 16., text.l), "many");
    SAY("throwing %d", CALL(CallCharMethod, text.l, CALL(GetMethodID, CALL(GetObjectClass, text.l), "charAt", "(I)C"), 9));
    SAY("missing %d", CALL(GetMethodID, base, "same", "(I)I") == NULL);
    SAY("missing %d", CALL(GetStaticMethodID, base, "echo", "(I)I") == NULL);
}

#define FIELDS(Name, type, letter, member, value)                                                              \
    {                                                                                                          \
        jfieldID own = CALL(GetFieldID, class, #member, letter);                                               \
        jfieldID shared = CALL(GetStaticFieldID, class, "s" #member, letter);                                  \
        CALL(Set##Name##Field, object, own, value);                                                            \
        CALL(SetStatic##Name##Field, class, shared, value);                                                    \
        SAY("%.2f %.2f", (double)CALL(Get##Name##Field, object, own), (double)CALL(GetStatic##Name##Field, class, shared)); \
    }

NATIVE(fields, jobject object) {
    jclass class = CALL(GetObjectClass, object);
    EACH_PRIMITIVE(FIELDS)
    jfieldID own = CALL(GetFieldID, class, "l", "Ljava/lang/Object;"), shared = CALL(GetStaticFieldID, class, "sl", "Ljava/lang/Object;");
    CALL(SetObjectField, object, own, CALL(NewStringUTF, "own"));
    CALL(SetStaticObjectField, class, shared, CALL(NewStringUTF, "shared"));
    collect(env, table);
    SHOW(CALL(GetObjectField, object, own), "field");
    SHOW(CALL(GetStaticObjectField, class, shared), "static field");
    SAY("missing %d", CALL(GetFieldID, class, "si", "I") == NULL);
    SAY("missing %d", CALL(GetStaticFieldID, class, "i", "I") == NULL);
    jobject reflected = CALL(ToReflectedField, class, own, JNI_FALSE);
    SHOW(reflected, "reflected %d", CALL(FromReflectedField, reflected) == own);
}

#define ARRAYS(Name, type, letter, member, value)                             \
    {                                                                         \
        type##Array array = CALL(New##Name##Array, 5);                        \
        type some[2] = {value, value}, all[5];                                \
        jboolean is_copy;                                                     \
        CALL(Set##Name##ArrayRegion, array, 1, 2, some);                      \
        type *elements = CALL(Get##Name##ArrayElements, array, &is_copy);     \
        elements[0] = elements[1];                                            \
        CALL(Release##Name##ArrayElements, array, elements, JNI_COMMIT);      \
        elements[3] = value;                                                  \
        CALL(Release##Name##ArrayElements, array, elements, JNI_ABORT);       \
        elements = CALL(Get##Name##ArrayElements, array, NULL);               \
        elements[4] = value;                                                  \
        CALL(Release##Name##ArrayElements, array, elements, 0);               \
        CALL(Get##Name##ArrayRegion, array, 0, 5, all);                       \
        SHOW(array, "%d %d %.2f", is_copy, CALL(GetArrayLength, array), (double)all[4]); \
        CALL(Get##Name##ArrayRegion, array, 4, 2, all);                       \
        SAY("beyond");                                                        \
        CALL(Set##Name##ArrayRegion, array, 0, -1, all);                      \
        SAY("negative");                                                      \
    }

NATIVE(arrays, jobject direct, jobject on_heap) {
    static char memory[4] = "abcd";
    EACH_PRIMITIVE(ARRAYS)
    SHOW(CALL(NewIntArray, -1), "negative size");
    jobjectArray texts = CALL(NewObjectArray, 2, CALL(FindClass, "java/lang/String"), CALL(NewStringUTF, "a"));
    CALL(SetObjectArrayElement, texts, 0, NULL);
    CALL(SetObjectArrayElement, texts, 1, table);
    SHOW(texts, "misfit");
    SHOW(CALL(GetObjectArrayElement, texts, 1), "element");
    SHOW(CALL(GetObjectArrayElement, texts, 2), "beyond");
    jlongArray young = CALL(NewLongArray, 3);
    jlong *pinned = CALL(GetPrimitiveArrayCritical, young, NULL);
    pinned[2] = 7;
    CALL(ReleasePrimitiveArrayCritical, young, pinned, 0);
    SHOW(young, "critical");
    jobject wrapped = CALL(NewDirectByteBuffer, memory, sizeof memory);
    SHOW(wrapped, "wrapped %d", CALL(GetDirectBufferAddress, wrapped) == memory);
    SAY("direct %ld %d", (long)CALL(GetDirectBufferCapacity, direct), *(char *)CALL(GetDirectBufferAddress, direct));
    SAY("on heap %ld %d", (long)CALL(GetDirectBufferCapacity, on_heap), CALL(GetDirectBufferAddress, on_heap) == NULL);
}

NATIVE(strings, jstring text) {
    jsize length = CALL(GetStringLength, text);
    SAY("lengths %d %d %ld", length, CALL(GetStringUTFLength, text), (long)CALL(GetStringUTFLengthAsLong, text));
    const char *bytes = CALL(GetStringUTFChars, text, NULL);
    SHOW(CALL(NewStringUTF, bytes), "UTF-8 %zu", strlen(bytes));
    CALL(ReleaseStringUTFChars, text, bytes);
    const jchar *units = CALL(GetStringChars, text, NULL);
    SHOW(CALL(NewString, units, length), "UTF-16");
    CALL(ReleaseStringChars, text, units);
    units = CALL(GetStringCritical, text, NULL);
    jchar last = units[length - 1], some_units[2];
    CALL(ReleaseStringCritical, text, units);
    char some_bytes[7];
    CALL(GetStringRegion, text, 1, 2, some_units);
    CALL(GetStringUTFRegion, text, 1, 2, some_bytes);
    SHOW(CALL(NewStringUTF, some_bytes), "regions %x %x %x", last, some_units[0], some_units[1]);
    CALL(GetStringRegion, text, length, 1, some_units);
    SAY("beyond");
    SHOW(CALL(NewStringUTF, "a\xf0\x9f\x98\x80 \xe9z"), "not modified UTF-8");
}

NATIVE(classes, jbyteArray bytes, jobject loader) {
    jclass list = CALL(FindClass, "java/util/List"), array_list = CALL(FindClass, "java/util/ArrayList");
    SAY("version %x", CALL(GetVersion));
    SHOW(CALL(FindClass, "[[I"), "array");
    SHOW(CALL(FindClass, "no/Such"), "missing");
    SHOW(CALL(GetSuperclass, array_list), "superclass");
    SHOW(CALL(GetSuperclass, list), "superclass");
    SHOW(CALL(GetModule, list), "module");
    SAY("assignable %d %d", CALL(IsAssignableFrom, array_list, list), CALL(IsAssignableFrom, list, array_list));
    SAY("instance %d %d %d", CALL(IsInstanceOf, CALL(AllocObject, array_list), list), CALL(IsInstanceOf, table, list), CALL(IsInstanceOf, NULL, list));
    SHOW(CALL(AllocObject, list), "abstract");
    jmethodID size = CALL(GetMethodID, list, "size", "()I");
    jobject reflected = CALL(ToReflectedMethod, list, size, JNI_FALSE);
    SHOW(reflected, "reflected %d", CALL(FromReflectedMethod, reflected) == size);
    jbyte *content = CALL(GetByteArrayElements, bytes, NULL);
    jclass defined = CALL(DefineClass, "Table$Base", loader, content, CALL(GetArrayLength, bytes));
    SHOW(defined, "defined %d", CALL(IsSameObject, defined, CALL(FindClass, "Table$Base")));
    CALL(ReleaseByteArrayElements, bytes, content, JNI_ABORT);
    SAY("virtual %d", CALL(IsVirtualThread, loader));
    SAY("enter %d", CALL(MonitorEnter, loader));
    SAY("exit %d", CALL(MonitorExit, loader));
    SAY("exit again %d", CALL(MonitorExit, loader));
}

NATIVE(references) {
    jobject local = CALL(NewStringUTF, "kept"), global = CALL(NewGlobalRef, local), weak = CALL(NewWeakGlobalRef, local);
    SAY("kinds %d %d %d %d", CALL(GetObjectRefType, table), CALL(GetObjectRefType, local), CALL(GetObjectRefType, global), CALL(GetObjectRefType, weak));
    CALL(DeleteLocalRef, local);
    collect(env, table);
    SHOW(weak, "held %d", CALL(IsSameObject, weak, global));
    CALL(DeleteGlobalRef, global);
    CALL(DeleteWeakGlobalRef, weak);
    SAY("push %d", CALL(PushLocalFrame, 1000));
    jobject many[1000];
    for (int index = 0; index < 1000; index++) {
        many[index] = CALL(NewIntArray, index);
        if (index % 3 == 2) {
            CALL(DeleteLocalRef, many[index - 1]);
            many[index - 1] = CALL(NewLocalRef, many[index]);
        }
    }
    collect(env, table);
    long total = 0;
    for (int index = 0; index < 1000; index++) {
        total += CALL(GetArrayLength, many[index]);
    }
    SHOW(CALL(PopLocalFrame, many[3]), "pop %ld", total);
    /* Far more than the heap, unless deleting lets go. */
    for (int round = 0; round < 500; round++) {
        CALL(DeleteLocalRef, CALL(NewByteArray, 1 << 20));
    }
    SAY("deleted");
}

static jweak watched;

NATIVE(watch, jobject object) {
    watched = CALL(NewWeakGlobalRef, object);
}

NATIVE(reportWatched) {
    SAY("cleared %d %d", CALL(IsSameObject, watched, NULL), CALL(NewLocalRef, watched) == NULL);
}

NATIVE(exceptions, jthrowable given) {
    jclass state = CALL(FindClass, "java/lang/IllegalStateException");
    SAY("with a message %d", CALL(ThrowNew, state, "caf\xc3\xa9"));
    SAY("without %d", CALL(ThrowNew, state, NULL));
    CALL(ThrowNew, state, "described");
    CALL(ExceptionDescribe);
    SAY("after describing");
    CALL(Throw, given);
}
