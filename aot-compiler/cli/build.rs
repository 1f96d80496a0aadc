fn main() {
    // Under `jaot run`, JNI libraries look for this function in the command itself.
    println!("cargo::rustc-link-arg-bin=jaot=-Wl,--export-dynamic-symbol=JNI_GetCreatedJavaVMs");
    println!("cargo::rustc-link-arg-bin=jaot=-Wl,--undefined=JNI_GetCreatedJavaVMs");
    println!("cargo::rerun-if-changed=build.rs");
}
