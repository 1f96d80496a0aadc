fn main() {
    // To a JNI library that was linked against the JVM, `jaot run` is that, as a built executable is.
    let symbol = "JNI_GetCreatedJavaVMs";
    println!(
        "cargo::rustc-link-arg-bin=jaot=-Wl,-soname=libjvm.so,--undefined={symbol},--export-dynamic-symbol={symbol}"
    );
    println!("cargo::rerun-if-changed=build.rs");
}
