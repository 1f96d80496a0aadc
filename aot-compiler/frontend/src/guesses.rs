//! Guesses the receivers of virtual calls, from the bytecode alone.

use jaot_classfile::instruction::Invoke;
use jaot_classfile::{Instruction, Mutf8};
use jaot_ir::{Guess, VirtualCall, World};
use jaot_vm::{Class, Field, Loader, Method};

use crate::context::Context;
use crate::ids::{Get, Id};
use crate::is_jdk;

/// A chain of tests longer than this is slower than the call.
const MAX_GUESSES: usize = 2;

/// The implementation that most uses of a JDK type have.
const USUAL: [(&str, &str); 12] = [
    ("java/lang/CharacterData", "java/lang/CharacterDataLatin1"),
    ("java/lang/Appendable", "java/lang/StringBuilder"),
    ("java/lang/CharSequence", "java/lang/String"),
    ("java/nio/ByteBuffer", "java/nio/HeapByteBuffer"),
    ("java/nio/CharBuffer", "java/nio/HeapCharBuffer"),
    ("java/util/Collection", "java/util/ArrayList"),
    ("java/util/Deque", "java/util/ArrayDeque"),
    ("java/util/List", "java/util/ArrayList"),
    ("java/util/Map", "java/util/HashMap"),
    ("java/util/Map$Entry", "java/util/HashMap$Node"),
    ("java/util/Queue", "java/util/ArrayDeque"),
    ("java/util/Set", "java/util/HashSet"),
];

/// Whether the JDK calls the method only to grow a structure, or to cope with one that has degenerated.
pub fn is_rarely_called(method: &Method, caller: &Method) -> bool {
    const NAMES: [&str; 8] =
        ["grow", "resize", "rehash", "treeifyBin", "initTable", "helpTransfer", "fullAddCount", "hugeLength"];
    let is_tree = |class: &Class| class.name().ends_with(b"Map$TreeNode") || class.name().ends_with(b"Map$TreeBin");
    let holder = method.holder();
    is_jdk(holder)
        && is_jdk(caller.holder())
        && (is_tree(holder) && !is_tree(caller.holder()) || NAMES.iter().any(|name| method.name() == *name))
}

pub fn guess(context: &Context, call: VirtualCall) -> Vec<Guess> {
    let (method, bound) = (call.method.get(), call.bound.get());
    if let Some(classes) = call.origin.and_then(|field| classes_stored(field.get())) {
        return among(context, call, &classes);
    }
    if bound.superclass().is_none() {
        return Vec::new();
    }
    // The application's classes say little about the receivers that the JDK's code sees of its own types.
    let application = context.application.filter(|_| !is_jdk(bound) || !is_jdk(call.caller.get().holder()));
    let instantiated = application.map(|options| options.instantiated(bound)).unwrap_or_default();
    let usual =
        USUAL.iter().find(|(name, _)| bound.name() == *name).and_then(|(_, class)| Loader::boot().load(class).ok());
    match usual {
        Some(usual) if instantiated.is_empty() || instantiated.contains(&usual) => vec![Guess::Receiver(usual.id())],
        _ if !instantiated.is_empty() => among(context, call, &instantiated),
        _ if !bound.is_abstract() && method.holder().is_interface() => vec![Guess::Receiver(bound.id())],
        _ if !bound.is_abstract() => context.select(call.bound, call.method).map(Guess::Target).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Guesses that cover all of these receivers, if a few can.
fn among(context: &Context, call: VirtualCall, classes: &[&'static Class]) -> Vec<Guess> {
    let mut targets = Vec::new();
    for target in classes.iter().filter_map(|class| context.select(class.id(), call.method)) {
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    if classes.len() <= MAX_GUESSES && targets.len() == classes.len() {
        classes.iter().map(|class| Guess::Receiver(class.id())).collect()
    } else if targets.len() <= MAX_GUESSES && !call.method.get().holder().is_interface() {
        targets.into_iter().map(Guess::Target).collect()
    } else if classes.len() <= MAX_GUESSES + 1 {
        classes.iter().map(|class| Guess::Receiver(class.id())).collect()
    } else {
        Vec::new()
    }
}

/// The classes of what a field's own class puts in it, if those are all new objects or lambdas.
fn classes_stored(field: &'static Field) -> Option<Vec<&'static Class>> {
    let mut classes = Vec::new();
    for (method, (offset, previous)) in stores(field) {
        let class = match previous {
            Instruction::Null => continue,
            Instruction::Invoke(Invoke::Special, index) => {
                method.pool().method(index).ok().filter(|it| it.is_constructor())?.holder()
            }
            Instruction::InvokeDynamic(_) => method.call_site(offset).generated()?.holder(),
            _ => return None,
        };
        classes.extend(Some(class).filter(|class| !classes.contains(class) && !class.is_abstract()));
    }
    (!classes.is_empty()).then_some(classes)
}

/// Each store to the field in its own class, with the instruction before it and that one's offset.
pub fn stores(field: &'static Field) -> impl Iterator<Item = (&'static Method, (u32, Instruction<'static>))> {
    field.holder().methods().iter().flat_map(move |method| {
        let names = move |index| method.pool().constants().member(index).map(|it| (it.class, it.name));
        let wanted: (&Mutf8, &Mutf8) = (field.holder().name(), field.name());
        let mut previous = (0, Instruction::Nop);
        method.code().into_iter().flat_map(|code| code.instructions().flatten()).filter_map(
            move |(offset, instruction)| {
                let before = std::mem::replace(&mut previous, (offset, instruction));
                let (Instruction::PutField(index) | Instruction::PutStatic(index)) = instruction else { return None };
                (names(index) == Ok(wanted)).then_some((method, before))
            },
        )
    })
}
