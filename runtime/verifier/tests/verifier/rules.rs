//! Rules that mutants seldom reach, the wording of rejections, and the limits.

use jaot_classfile::access::PUBLIC;
use jaot_classfile::instruction::{Condition, Invoke, Shuffle};
use jaot_classfile::write::{Assembler, ClassWriter};
use jaot_classfile::{Instruction as I, Kind, NEWEST_VERSION};
use jaot_verifier::FormatRules;

use crate::support::{ask_hotspot, empty_folder, jdk_set, verdict};

const OBJECT: &str = "java/lang/Object";
const LIST: &str = "java/util/AbstractList";
const THIS: I<'_> = I::Load(Kind::Reference, 0);
const ARGUMENT: I<'_> = I::Load(Kind::Reference, 1);
const DUP: I<'_> = I::Shuffle(Shuffle::Dup);

type Body = for<'a, 'w> fn(&'a mut Assembler<'w>) -> &'a mut Assembler<'w>;

/// A subclass of `AbstractList` with one method, which returns nothing after `body`.
fn class_with(
    version: u16,
    name: &str,
    parameter: &str,
    body: impl for<'a, 'w> FnOnce(&'a mut Assembler<'w>) -> &'a mut Assembler<'w>,
) -> Vec<u8> {
    let mut class = ClassWriter::new(PUBLIC, "a/Sample", LIST);
    class.version = version;
    class.field(0, "own", "I");
    class.method(PUBLIC, name, &*format!("({parameter})V"), |code| {
        code.max_stack = 4;
        body(code).emit(I::Return(Kind::Void));
    });
    class.finish().unwrap()
}

fn pass<'a, 'w>(code: &'a mut Assembler<'w>, parameter: &str) -> &'a mut Assembler<'w> {
    code.emit(ARGUMENT).invoke(Invoke::Static, "a/Sample", "take", &*format!("({parameter})V"))
}

fn call_super<'a, 'w>(code: &'a mut Assembler<'w>) -> &'a mut Assembler<'w> {
    code.emit(THIS).invoke(Invoke::Special, LIST, "<init>", "()V")
}

#[test]
fn rare_rules_agree_with_hotspot() {
    let methods: [(&str, &str, Body); 19] = [
        ("wait", "J", |code| code),
        ("m", "Ljava/util/AbstractList;", |code| code.emit(ARGUMENT).field(I::GetField, LIST, "modCount", "I")),
        ("m", "La/Sample;", |code| code.emit(ARGUMENT).field(I::GetField, LIST, "modCount", "I")),
        ("m", "[I", |code| code.emit(ARGUMENT).invoke(Invoke::Virtual, OBJECT, "clone", "()Ljava/lang/Object;")),
        ("m", "[I", |code| code.emit(ARGUMENT).invoke(Invoke::Virtual, OBJECT, "finalize", "()V")),
        ("m", "Ljava/lang/Object;", |code| code.emit(ARGUMENT).invoke(Invoke::Virtual, LIST, "finalize", "()V")),
        ("m", "", |code| code.class(I::New, LIST).invoke(Invoke::Special, LIST, "<init>", "()V")),
        ("m", "", |code| code.class(I::New, OBJECT).emit(I::MonitorEnter)),
        ("m", "", |code| code.class(I::New, OBJECT).emit(DUP).class(I::CheckCast, OBJECT)),
        ("m", "", |code| code.emit(THIS).invoke(Invoke::Special, "java/util/List", "size", "()I")),
        ("m", "", |code| code.emit(THIS).invoke(Invoke::Special, OBJECT, "hashCode", "()I")),
        ("m", "", |code| {
            let method = code.pool.method("java/util/AbstractCollection", "clear", "()V", true);
            code.emit(THIS).emit(I::Invoke(Invoke::Special, method))
        }),
        ("m", "J", |code| code.emit(I::Int(0)).emit(I::Store(Kind::Int, 2)).emit(I::Load(Kind::Long, 1))),
        ("<init>", "", |code| code),
        ("<init>", "", |code| call_super(call_super(code))),
        ("<init>", "", |code| code.emit(THIS).invoke(Invoke::Special, OBJECT, "<init>", "()V")),
        ("<init>", "", |code| call_super(code.emit(THIS).emit(I::Int(0)).field(I::PutField, "a/Sample", "own", "I"))),
        ("<init>", "", |code| {
            call_super(code.emit(THIS).emit(I::Int(0)).field(I::PutField, "a/Sample", "modCount", "I"))
        }),
        ("<init>", "", |code| {
            let [start, end] = [(); 2].map(|()| code.label());
            call_super(code.bind(start)).emit(I::Return(Kind::Void)).bind(end).handler(start, end, end, 0)
        }),
    ];
    let elements = [
        "I",
        "Z",
        "B",
        "Ljava/lang/Object;",
        "Ljava/lang/Cloneable;",
        "Ljava/util/List;",
        "Ljava/lang/Number;",
        "Ljava/lang/Long;",
        "LMissing;",
    ];
    let types: Vec<_> =
        elements.iter().flat_map(|element| ["", "[", "[["].map(|array| format!("{array}{element}"))).collect();
    let mut classes = Vec::new();
    for version in [49, 50, NEWEST_VERSION] {
        classes.extend(methods.map(|(name, parameter, body)| class_with(version, name, parameter, body)));
        for (from, to) in types.iter().flat_map(|from| types.iter().map(move |to| (from, to))) {
            classes.push(class_with(version, "m", from, |code| pass(code, to)));
        }
    }
    // What inference makes of two types shows in what the result can be passed as.
    let references: Vec<_> =
        types.iter().filter(|it| it.len() > 1 && !it.starts_with("[[") && !it.ends_with('Z')).collect();
    for (first, second) in references.iter().flat_map(|first| references.iter().map(move |second| (first, second))) {
        for to in [first, "[Ljava/lang/Object;", "Ljava/util/List;"] {
            classes.push(class_with(49, "m", &format!("{first}{second}"), |code| {
                let join = code.label();
                code.emit(ARGUMENT).emit(I::IfZero(Kind::Reference, Condition::Eq, join));
                pass(code.emit(I::Load(Kind::Reference, 2)).emit(I::Store(Kind::Reference, 1)).bind(join), to)
            }));
        }
    }
    let (folder, set) = (empty_folder("rules"), jdk_set(FormatRules::default()));
    for (class, (expected, message)) in classes.iter().zip(ask_hotspot(&folder, &classes)) {
        let result = set.check(class);
        assert_eq!(verdict(&result), expected, "{message}\n{result:?}\n{}", class.escape_ascii());
    }
}

#[test]
fn a_rejection_says_where_and_what() {
    let class = class_with(NEWEST_VERSION, "m", "[Ljava/lang/Long;", |code| pass(code, "Ljava/lang/String;"));
    assert_eq!(
        jdk_set(FormatRules::default()).check(&class).unwrap_err().to_string(),
        "Bad type on the operand stack: expected java.lang.String, found java.lang.Long[] \
         (class a.Sample, method m([Ljava/lang/Long;)V, offset 1)"
    );
}

#[test]
fn refuses_frames_that_would_fill_the_memory() {
    let class = class_with(49, "m", "", |code| {
        code.emit(I::Int(0)).emit(I::Store(Kind::Int, 65_000));
        for _ in 0..10_000 {
            let next = code.label();
            code.emit(I::Goto(next)).bind(next);
        }
        code
    });
    let message = jdk_set(FormatRules::default()).check(&class).unwrap_err().to_string();
    assert!(message.starts_with("The method's frames have more than"), "{message}");
}
