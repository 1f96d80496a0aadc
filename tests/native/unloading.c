/* A library of a class loader that is later collected. */

#include <jni.h>

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    /* Only the loader that is loading this library knows the class that way. */
    jclass plugin = (*env)->FindClass(env, "Unloading$Plugin");
    (*env)->SetStaticIntField(env, plugin, (*env)->GetStaticFieldID(env, plugin, "greeting", "I"), 42);
    return JNI_VERSION_1_8;
}

JNIEXPORT void JNICALL JNI_OnUnload(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    jclass host = (*env)->FindClass(env, "Unloading");
    (*env)->SetStaticBooleanField(env, host, (*env)->GetStaticFieldID(env, host, "isUnloaded", "Z"), JNI_TRUE);
}

JNIEXPORT jboolean JNICALL Java_Unloading_00024Plugin_findsItself(JNIEnv *env, jclass plugin) {
    return (*env)->IsSameObject(env, plugin, (*env)->FindClass(env, "Unloading$Plugin"));
}
