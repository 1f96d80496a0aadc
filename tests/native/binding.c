/* Native methods that are found by name or registered, and threads that attach themselves. */

#include <jni.h>
#include <pthread.h>
#include <stdio.h>

#define CALL(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)

static JavaVM *vm;
static jclass binding;

static jint triple(JNIEnv *env, jclass class, jint number) { return 3 * number; }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loading, void *reserved) {
    JNIEnv *env;
    vm = loading;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK) {
        return JNI_ERR;
    }
    binding = CALL(NewGlobalRef, CALL(FindClass, "Binding"));
    CALL(RegisterNatives, binding, &(JNINativeMethod){"registered", "(I)I", triple}, 1);
    return JNI_VERSION_21;
}

JNIEXPORT jint JNICALL Java_Binding_over__I(JNIEnv *env, jclass class, jint number) { return 1; }
JNIEXPORT jint JNICALL Java_Binding_over___3Ljava_lang_String_2J(JNIEnv *env, jclass class, jobject texts, jlong number) { return 2; }
JNIEXPORT jobject JNICALL Java_Binding_00024Inner_caf_000e9_1self(JNIEnv *env, jobject self) { return self; }
JNIEXPORT jboolean JNICALL Java_Binding_truthy(JNIEnv *env, jclass class) { return 2; }
JNIEXPORT jbyte JNICALL Java_Binding_narrow(JNIEnv *env, jclass class, jint number) { return (jbyte)number; }
JNIEXPORT jfloat JNICALL Java_Binding_half(JNIEnv *env, jclass class, jfloat number) { return number / 2; }
JNIEXPORT void JNICALL Java_Binding_unregister(JNIEnv *env, jclass class) { CALL(UnregisterNatives, class); }

JNIEXPORT void JNICALL Java_Binding_registerPlainMethod(JNIEnv *env, jclass class) {
    CALL(RegisterNatives, class, &(JNINativeMethod){"descend", "(I)I", triple}, 1);
}

JNIEXPORT jstring JNICALL Java_Binding_many(JNIEnv *env, jclass class, jbyte a, jfloat b, jlong c, jdouble d, jchar e,
        jfloat f, jshort g, jdouble h, jboolean i, jfloat j, jdouble k, jfloat l, jdouble m, jfloat n, jintArray o) {
    char text[200];
    snprintf(text, sizeof text, "%d %g %ld %g %d %g %d %g %d %g %g %g %g %g %d", a, b, (long)c, d, e, f, g, h, i, j, k, l, m, n, CALL(GetArrayLength, o));
    return CALL(NewStringUTF, text);
}

JNIEXPORT jint JNICALL Java_Binding_recurse(JNIEnv *env, jclass class, jint depth) {
    return CALL(CallStaticIntMethod, class, CALL(GetStaticMethodID, class, "descend", "(I)I"), depth);
}

JNIEXPORT jstring JNICALL Java_Binding_invocation(JNIEnv *env, jclass class) {
    JavaVM *listed, *own;
    JNIEnv *again, *unused;
    jsize count;
    char text[100];
    JNI_GetCreatedJavaVMs(&listed, 1, &count);
    CALL(GetJavaVM, &own);
    (*vm)->AttachCurrentThread(vm, (void **)&again, NULL);
    snprintf(text, sizeof text, "%d %d %d %d %d %d", count, listed == vm, own == vm, again == env,
             (*vm)->GetEnv(vm, (void **)&unused, 0x7f0000), (*vm)->DetachCurrentThread(vm));
    return CALL(NewStringUTF, text);
}

/* Libraries keep the JNIEnv for as long as the system's thread lives, whichever virtual thread it carries. */
JNIEXPORT jboolean JNICALL Java_Binding_callWithKeptEnv(JNIEnv *given, jclass class) {
    static __thread JNIEnv *env;
    env = env ? env : given;
    CALL(CallStaticVoidMethod, class, CALL(GetStaticMethodID, class, "pause", "()V"));
    return env == given;
}

/* Attaches deeper in the stack than the calls that follow. */
__attribute__((noinline)) static JNIEnv *attach(long index) {
    volatile char depth[20000] = {0};
    JNIEnv *env;
    JavaVMAttachArgs named = {JNI_VERSION_1_8, "from C", NULL};
    (index % 2 ? (*vm)->AttachCurrentThreadAsDaemon : (*vm)->AttachCurrentThread)(vm, (void **)&env, index < 2 ? &named : NULL);
    return depth[0] ? NULL : env;
}

static void *work(void *index) {
    JNIEnv *env;
    jint before = (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    for (int life = 0; life < 2; life++) {
        env = attach((long)index);
        jintArray kept = CALL(NewIntArray, 1);
        jmethodID step = CALL(GetStaticMethodID, CALL(FindClass, "Binding"), "step", "([I)V");
        for (int round = 0; round < 200; round++) {
            CALL(CallStaticVoidMethod, binding, step, kept);
            jint *count = CALL(GetPrimitiveArrayCritical, kept, NULL);
            sched_yield();
            ++*count;
            CALL(ReleasePrimitiveArrayCritical, kept, count, 0);
        }
        CALL(CallStaticVoidMethod, binding, CALL(GetStaticMethodID, binding, "report", "(II[I)V"), (jint)(long)index, before, kept);
        (*vm)->DetachCurrentThread(vm);
        before = (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    }
    return NULL;
}

JNIEXPORT void JNICALL Java_Binding_runThreads(JNIEnv *env, jclass class) {
    pthread_t threads[4];
    for (long index = 0; index < 4; index++) {
        pthread_create(&threads[index], NULL, work, (void *)index);
    }
    for (int index = 0; index < 4; index++) {
        pthread_join(threads[index], NULL);
    }
}
