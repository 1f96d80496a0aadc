fn main() {
    let sources = ["src/main.c", "src/jni_calls.c", "src/trampolines_x86_64.S"];
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
    }
    cc::Build::new().files(sources).warnings(true).extra_warnings(true).warnings_into_errors(true).compile("jaot_shim");
}
