//! The boxing, widening and casting that a lambda applies to arguments and results (`TypeConvertingMethodAdapter`).

use jaot_classfile::descriptor::class_name;
use jaot_classfile::instruction::Invoke;
use jaot_classfile::write::Assembler;
use jaot_classfile::{Instruction, Kind, Mutf8};

use crate::OBJECT;

const NUMBER: &str = "java/lang/Number";

/// The primitive kind that a wrapper type holds.
fn unwrapped(descriptor: &Mutf8) -> Option<Kind> {
    let is_wrapped = |kind: &Kind| *kind != Kind::Void && class_name(descriptor) == kind.wrapper();
    Kind::PRIMITIVES.into_iter().find(is_wrapped)
}

/// Whether an identity or widening conversion leads from one primitive kind to the other.
fn widens(from: Kind, to: Kind) -> bool {
    let rank = |kind| b"BSIJFD".iter().position(|&letter| letter == Kind::letter(kind));
    let from_rank = if from == Kind::Char { rank(Kind::Short) } else { rank(from) };
    from == to || from_rank.is_some() && from_rank < rank(to)
}

/// Whether the metafactory adapts `from` to `to`, as far as descriptors tell. Unless `is_strict`, any reference type
/// but the wrong wrapper can be unboxed.
pub fn is_adaptable(from: &Mutf8, to: &Mutf8, is_strict: bool) -> bool {
    match (Kind::of(from), Kind::of(to)) {
        (Kind::Void, _) | (_, Kind::Void) => from == to,
        (Kind::Reference, Kind::Reference) => true,
        (Kind::Reference, to) => unwrapped(from).map_or(!is_strict, |from| widens(from, to)),
        (from, Kind::Reference) => unwrapped(to).is_none_or(|to| to == from),
        (from, to) => widens(from, to),
    }
}

pub fn cast(code: &mut Assembler<'_>, from_class: &Mutf8, to_class: &Mutf8) {
    if from_class != to_class && to_class != OBJECT {
        code.class(Instruction::CheckCast, to_class);
    }
}

pub fn box_primitive(code: &mut Assembler<'_>, kind: Kind) {
    let descriptor = format!("({})L{};", char::from(kind.letter()), kind.wrapper());
    code.invoke(Invoke::Static, kind.wrapper(), "valueOf", &*descriptor);
}

/// The class whose method unboxes to `kind`.
fn unboxing_class(kind: Kind) -> &'static str {
    if matches!(kind, Kind::Boolean | Kind::Char) { kind.wrapper() } else { NUMBER }
}

fn unbox(code: &mut Assembler<'_>, kind: Kind) {
    let (name, descriptor) = (format!("{}Value", kind.name()), format!("(){}", char::from(kind.letter())));
    code.invoke(Invoke::Virtual, unboxing_class(kind), &*name, &*descriptor);
}

fn widen(code: &mut Assembler<'_>, from: Kind, to: Kind) -> Option<()> {
    widens(from, to).then_some(())?;
    if from.widened() != to.widened() {
        code.emit(Instruction::Convert { from: from.widened(), to });
    }
    Some(())
}

/// Converts the value on the stack, unless no safe conversion exists. Neither type may be `void`.
pub fn convert(code: &mut Assembler<'_>, from: &Mutf8, to: &Mutf8) -> Option<()> {
    match (Kind::of(from), Kind::of(to)) {
        (Kind::Reference, Kind::Reference) => cast(code, class_name(from), class_name(to)),
        (Kind::Reference, to) => match unwrapped(from) {
            Some(from @ (Kind::Boolean | Kind::Char)) => {
                unbox(code, from);
                widen(code, from, to)?;
            }
            Some(from) => widens(from, to).then(|| unbox(code, to))?,
            None => {
                cast(code, class_name(from), Mutf8::new(unboxing_class(to)));
                unbox(code, to);
            }
        },
        (from, Kind::Reference) => {
            let boxed = unwrapped(to).unwrap_or(from);
            widen(code, from, boxed)?;
            box_primitive(code, boxed);
            cast(code, Mutf8::new(boxed.wrapper()), class_name(to));
        }
        (from, to) => widen(code, from, to)?,
    }
    Some(())
}
