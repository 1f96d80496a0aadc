//! Compiles part of the JDK. One process can boot one VM, so this is one test.

use std::hash::BuildHasher;

use jaot_classfile::Mutf8;
use jaot_frontend::{Compiled, Options, Resolved, UseKind, compile, method_symbol, resolve_symbol};
use jaot_ir::{Callee, Op, SymbolKind};
use jaot_sources::{ClassPath, InstalledSources, Jdk};
use jaot_vm::{Class, compiler};
use rustc_hash::FxBuildHasher;

/// Booting for a build needs some main class, and this one is in `java.base`.
const ANY_MAIN_CLASS: &str = "sun.security.tools.keytool.Main";
const PREFIXES: [&str; 7] = [
    "java/lang/String",
    "java/lang/invoke/DirectMethodHandle",
    "java/math/BigInteger",
    "java/util/ArrayList",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/regex/",
    "java/util/stream/ReferencePipeline",
];

#[test]
fn the_jdk_compiles() {
    let class_path = ClassPath::parse(env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap();
    let sources = Box::leak(Box::new(InstalledSources::new(Jdk::find().unwrap(), class_path).unwrap()));
    let mut names = sources.image.resource_names("java.base");
    names.retain(|name| PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes())));
    let checks = |_| {
        let names = names.iter().filter_map(|name| name.strip_suffix(b".class"));
        names.for_each(|name| check_class(compiler::load(Mutf8::from_bytes(name)).unwrap()));
        a_constant_var_handle_becomes_an_instruction();
        an_iterator_vanishes();
    };
    jaot_launcher::image::boot(sources, ANY_MAIN_CLASS, &[], checks).unwrap();
}

/// Every method gives well-formed code, the same each time, whose symbols all resolve.
fn check_class(class: &'static Class) {
    for method in class.methods().iter().filter(|method| method.code().is_some()) {
        let [first, second] = [(); 2].map(|()| compile(method, &Options::default()).unwrap().lowered);
        jaot_ir::verify(&first.function).unwrap_or_else(|error| panic!("{error} in\n{first}"));
        assert_eq!(FxBuildHasher.hash_one(&first), FxBuildHasher.hash_one(&second), "{method:?}");
        assert!(matches!(resolve_symbol(&method_symbol(method)), Ok(Resolved::Method(found)) if found == method));
        for symbol in first.symbols.iter().filter(|symbol| symbol.kind != SymbolKind::External) {
            resolve_symbol(&symbol.name).unwrap();
        }
    }
}

fn compile_symbol(symbol: &str) -> Compiled {
    let Ok(Resolved::Method(method)) = resolve_symbol(symbol) else { panic!("{symbol} is not a method") };
    compile(method, &Options::default()).unwrap()
}

fn a_constant_var_handle_becomes_an_instruction() {
    let compiled = compile_symbol(
        "java/util/concurrent/atomic/AtomicReference .compareAndSet:(Ljava/lang/Object;Ljava/lang/Object;)Z",
    );
    let ops: Vec<Op> = compiled.lowered.function.nodes.iter().map(|node| node.op).collect();
    assert!(ops.iter().any(|op| matches!(op, Op::CompareExchange(_))), "{}", compiled.lowered);
    assert!(!ops.iter().any(|op| matches!(op, Op::Call(Callee::Direct(_) | Callee::Entry, _))), "{}", compiled.lowered);
}

fn an_iterator_vanishes() {
    let compiled = compile_symbol("java/util/Collections .frequency:(Ljava/util/Collection;Ljava/lang/Object;)I");
    let allocates =
        |it: &jaot_frontend::Use| it.kind == UseKind::Instantiates && it.symbol == "java/util/ArrayList$Itr";
    assert!(compiled.lowered.symbols.iter().any(|symbol| symbol.name == "java/util/ArrayList"), "{}", compiled.lowered);
    assert!(!compiled.uses.iter().any(allocates), "{}", compiled.lowered);
}
