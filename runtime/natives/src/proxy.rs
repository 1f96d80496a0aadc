//! Writes the class of a `java.lang.reflect.Proxy`, with the members that the JDK's `ProxyGenerator` gives it.

use jaot_classfile::instruction::{Condition, Invoke, Shuffle};
use jaot_classfile::write::{Assembler, ClassWriter};
use jaot_classfile::{Instruction as I, Kind, Mutf8, access, descriptor};
use jaot_vm::native::Library;
use jaot_vm::{Array, Class, KnownClass, Method, Object, Result, Throw, known, natives, string, throw};

use crate::member::{method_of, thrown_classes};

pub const NATIVES: Library = natives! {
    "java/lang/reflect/Proxy$ProxyBuilder" {
        "generate" => generate,
    }
};

const PROXY: &str = "java/lang/reflect/Proxy";
const CLASS: &str = "java/lang/Class";
const METHOD: &str = "Ljava/lang/reflect/Method;";
const LOOKUP: &str = "java/lang/invoke/MethodHandles$Lookup";

/// The last version whose code needs no stack maps.
const VERSION: u16 = 49;
/// What the deepest of the methods needs, to keep things simple.
const MAX_STACK: u16 = 10;

static UNCHECKED: [KnownClass; 2] = [KnownClass::new("java/lang/Error"), KnownClass::new("java/lang/RuntimeException")];

/// A method of the proxy.
struct Forwarded {
    method: &'static Method,
    /// The interface, or `Object`, that is asked for the `Method` that the handler receives.
    source: &'static Class,
    result: &'static Class,
    thrown: Vec<&'static Class>,
}

fn generate(name: Object, modifiers: i32, interfaces: Array, methods: Array) -> Result<Array<u8>> {
    let name: Vec<u8> = string::to_mutf8(name).into_iter().map(|it| if it == b'.' { b'/' } else { it }).collect();
    let name = Mutf8::from_bytes(&name);
    let mut class = ClassWriter::new(modifiers as u16 | access::SUPER, name, PROXY);
    class.version = VERSION;

    let (object, mut forwarded) = (known::OBJECT.get(), Vec::new());
    for name in ["hashCode", "equals", "toString"] {
        object.methods().iter().filter(|it| it.name() == name).try_for_each(|it| add(&mut forwarded, it, object))?;
    }
    for (interface, methods) in interfaces.iter().flatten().map(Class::of_mirror).zip(methods.iter().flatten()) {
        class.interface(interface.name());
        let methods = Array::<Option<Object>>::cast(methods).into_iter().flat_map(Array::iter).flatten();
        methods.map(method_of).filter(|it| !it.is_static()).try_for_each(|it| add(&mut forwarded, it, interface))?;
    }
    forwarded.iter().try_for_each(|method| check_results(method, &forwarded))?;

    const TAKING_HANDLER: &str = "(Ljava/lang/reflect/InvocationHandler;)V";
    class.method(access::PUBLIC, "<init>", TAKING_HANDLER, |code| {
        code.max_stack = MAX_STACK;
        code.emit(I::Load(Kind::Reference, 0)).emit(I::Load(Kind::Reference, 1));
        code.invoke(Invoke::Special, PROXY, "<init>", TAKING_HANDLER).emit(I::Return(Kind::Void));
    });
    for (index, forwarded) in forwarded.iter().enumerate() {
        let (field, method) = (format!("m{index}"), forwarded.method);
        class.field(access::PRIVATE | access::STATIC | access::FINAL, &*field, METHOD);
        let flags = access::PUBLIC | access::FINAL | method.access & access::VARARGS;
        class.method(flags, method.name(), method.descriptor(), |code| forward(code, name, &field, forwarded));
    }
    class.method(access::STATIC, "<clinit>", "()V", |code| find_methods(code, name, &forwarded));
    class.method(
        access::PRIVATE | access::STATIC,
        "proxyClassLookup",
        &*format!("(L{LOOKUP};)L{LOOKUP};"),
        lend_lookup,
    );
    Array::from_slice(&class.finish().ok_or_else(|| Throw::new(throw::ILLEGAL_ARGUMENT, "proxy class too large"))?)
}

/// A method that several interfaces declare may throw only what all of them allow.
fn add(all: &mut Vec<Forwarded>, method: &'static Method, source: &'static Class) -> Result<()> {
    let thrown = thrown_classes(method)?;
    let Some(earlier) = all.iter_mut().find(|it| it.method.has_signature_of(method)) else {
        let result = method.holder().loader().load_type(method.signature().result)?;
        all.push(Forwarded { method, source, result, thrown });
        return Ok(());
    };
    let mut allowed = Vec::new();
    for (candidates, limits) in [(&thrown, &earlier.thrown), (&earlier.thrown, &thrown)] {
        for &candidate in candidates {
            if !allowed.contains(&candidate) && limits.iter().any(|limit| candidate.is_subtype_of(limit)) {
                allowed.push(candidate);
            }
        }
    }
    earlier.thrown = allowed;
    Ok(())
}

/// Of the methods that differ only in their results, one must have a result that serves for all.
fn check_results(Forwarded { method, .. }: &Forwarded, all: &[Forwarded]) -> Result<()> {
    let parameters = |method: &Method| method.signature().parameters();
    let rivals =
        all.iter().filter(|it| it.method.name() == method.name() && parameters(it.method).eq(parameters(method)));
    let results: Vec<&Class> = rivals.map(|it| it.result).collect();
    let is_covered = |result: &Class| results.iter().any(|&other| other != result && other.is_subtype_of(result));
    let uncovered: Vec<_> = results.iter().filter(|result| !is_covered(result)).collect();
    let clash = match results.iter().find(|result| result.is_primitive()) {
        _ if uncovered.len() == 1 => return Ok(()),
        Some(primitive) => format!("{primitive} and others"),
        None => {
            let name = |it: &&Class| format!("{} {it}", if it.is_interface() { "interface" } else { "class" });
            format!("[{}]", uncovered.into_iter().map(name).collect::<Vec<_>>().join(", "))
        }
    };
    let parameters = parameters(method).map(descriptor::source_name).collect::<Vec<_>>().join(",");
    let message =
        format!("methods with same signature {}({parameters}) but incompatible return types: {clash}", method.name());
    Err(Throw::new(throw::ILLEGAL_ARGUMENT, message))
}

fn forward(code: &mut Assembler, proxy: &Mutf8, field: &str, Forwarded { method, result, thrown, .. }: &Forwarded) {
    code.max_stack = MAX_STACK;
    code.thrown = thrown.iter().map(|class| code.pool.class(class.name())).collect();
    let [start, rethrow, wrap] = [(); 3].map(|()| code.label());
    code.bind(start).emit(I::Load(Kind::Reference, 0));
    code.field(I::GetField, PROXY, "h", "Ljava/lang/reflect/InvocationHandler;");
    code.emit(I::Load(Kind::Reference, 0)).field(I::GetStatic, proxy, field, METHOD);
    match method.signature().parameters().count() {
        0 => code.emit(I::Null),
        count => code.emit(I::Int(count as i32)).class(I::NewReferenceArray, "java/lang/Object"),
    };
    let mut slot = 1;
    for (index, kind) in (0..).zip(method.signature().parameter_kinds()) {
        code.emit(I::Shuffle(Shuffle::Dup)).emit(I::Int(index)).emit(I::Load(kind, slot));
        if kind != Kind::Reference {
            let factory = format!("({})L{};", char::from(kind.letter()), kind.wrapper());
            code.invoke(Invoke::Static, kind.wrapper(), "valueOf", &*factory);
        }
        code.emit(I::ArrayStore(Kind::Reference));
        slot += kind.slots();
    }
    let handling = "(Ljava/lang/Object;Ljava/lang/reflect/Method;[Ljava/lang/Object;)Ljava/lang/Object;";
    code.invoke(Invoke::Interface, "java/lang/reflect/InvocationHandler", "invoke", handling);
    match result.kind() {
        Kind::Void => code.emit(I::Shuffle(Shuffle::Pop)),
        Kind::Reference => code.class(I::CheckCast, result.name()),
        kind => {
            let (name, descriptor) = (format!("{}Value", kind.name()), format!("(){}", char::from(kind.letter())));
            code.class(I::CheckCast, kind.wrapper()).invoke(Invoke::Virtual, kind.wrapper(), &*name, &*descriptor)
        }
    };
    code.emit(I::Return(result.kind()));

    let passing = UNCHECKED.iter().map(KnownClass::get).chain(thrown.iter().copied());
    for class in passing.filter(|class| class.is_subtype_of(known::THROWABLE.get())) {
        let index = code.pool.class(class.name());
        code.handler(start, rethrow, rethrow, index);
    }
    const UNDECLARED: &str = "java/lang/reflect/UndeclaredThrowableException";
    code.handler(start, rethrow, wrap, 0).bind(rethrow).emit(I::Throw);
    code.bind(wrap).class(I::New, UNDECLARED).emit(I::Shuffle(Shuffle::DupX1)).emit(I::Shuffle(Shuffle::Swap));
    code.invoke(Invoke::Special, UNDECLARED, "<init>", "(Ljava/lang/Throwable;)V").emit(I::Throw);
}

/// Classes are loaded by name, because the proxy may lack the right to mention a parameter's type.
fn find_methods(code: &mut Assembler, proxy: &Mutf8, all: &[Forwarded]) {
    let load = |code: &mut Assembler, name: &Mutf8| {
        let dotted: Vec<u8> = name.iter().map(|&it| if it == b'/' { b'.' } else { it }).collect();
        code.string(Mutf8::from_bytes(&dotted)).emit(I::Int(0)).emit(I::Load(Kind::Reference, 0));
        code.invoke(Invoke::Static, CLASS, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    };
    code.max_stack = MAX_STACK;
    code.class(I::Constant, proxy).invoke(Invoke::Virtual, CLASS, "getClassLoader", "()Ljava/lang/ClassLoader;");
    code.emit(I::Store(Kind::Reference, 0));
    for (index, Forwarded { method, source, .. }) in all.iter().enumerate() {
        load(code, source.name());
        code.string(method.name()).emit(I::Int(method.signature().parameters().count() as i32));
        code.class(I::NewReferenceArray, CLASS);
        for (position, parameter) in (0..).zip(method.signature().parameters()) {
            code.emit(I::Shuffle(Shuffle::Dup)).emit(I::Int(position));
            match Kind::of(parameter) {
                Kind::Reference => load(code, descriptor::class_name(parameter)),
                kind => _ = code.field(I::GetStatic, kind.wrapper(), "TYPE", "Ljava/lang/Class;"),
            }
            code.emit(I::ArrayStore(Kind::Reference));
        }
        code.invoke(Invoke::Virtual, CLASS, "getMethod", &*format!("(Ljava/lang/String;[Ljava/lang/Class;){METHOD}"));
        code.field(I::PutStatic, proxy, &*format!("m{index}"), METHOD);
    }
    code.emit(I::Return(Kind::Void));
}

/// `InvocationHandler.invokeDefault` gets the proxy's own lookup in return for that of `Proxy`.
fn lend_lookup(code: &mut Assembler) {
    const REFUSAL: &str = "java/lang/IllegalAccessException";
    let (refuse, offered) = (code.label(), I::Load(Kind::Reference, 0));
    code.max_stack = MAX_STACK;
    code.thrown = vec![code.pool.class(REFUSAL)];
    code.emit(offered).invoke(Invoke::Virtual, LOOKUP, "lookupClass", "()Ljava/lang/Class;");
    code.class(I::Constant, PROXY).emit(I::If(Kind::Reference, Condition::Ne, refuse));
    code.emit(offered).invoke(Invoke::Virtual, LOOKUP, "hasFullPrivilegeAccess", "()Z");
    code.emit(I::IfZero(Kind::Int, Condition::Eq, refuse));
    code.invoke(Invoke::Static, "java/lang/invoke/MethodHandles", "lookup", &*format!("()L{LOOKUP};"));
    code.emit(I::Return(Kind::Reference));
    code.bind(refuse).class(I::New, REFUSAL).emit(I::Shuffle(Shuffle::Dup));
    code.emit(offered).invoke(Invoke::Virtual, LOOKUP, "toString", "()Ljava/lang/String;");
    code.invoke(Invoke::Special, REFUSAL, "<init>", "(Ljava/lang/String;)V").emit(I::Throw);
}
