//! Classes with subroutines, which no current compiler writes.

use fastrand::Rng;
use jaot_classfile::access::{PUBLIC, STATIC};
use jaot_classfile::instruction::{Condition, Invoke, Shuffle};
use jaot_classfile::write::{Assembler, ClassWriter};
use jaot_classfile::{Instruction as I, Kind};

/// A class whose method nests `try`-`finally` as javac 1.3 compiled it, around statements that share a few variables
/// of changing types. Many such classes are valid, and many are not.
pub fn random_class(random: &mut Rng) -> Vec<u8> {
    let mut class = ClassWriter::new(PUBLIC, "Finally", "java/lang/Object");
    class.version = *random.choice(&[46, 49, 50]).unwrap();
    class.method(STATIC, "run", "(ILjava/lang/String;J)V", |code| {
        (code.max_stack, code.max_locals) = (3, 5);
        statement(code, random, 3);
        code.emit(I::Return(Kind::Void));
    });
    class.finish().unwrap()
}

fn statement(code: &mut Assembler<'_>, random: &mut Rng, depth: u32) {
    let [start, end, handler, subroutine, done] = [(); 5].map(|()| code.label());
    let choice = if depth == 0 { 0 } else { random.u8(..4) };
    let mut nested = |code: &mut Assembler<'_>| (0..random.u8(1..3)).for_each(|_| statement(code, random, depth - 1));
    match choice {
        0 => simple_statement(code, random),
        1 => {
            nested(code.bind(start).emit(I::Int(0)).emit(I::IfZero(Kind::Int, Condition::Eq, done)));
            code.emit(I::Int(0)).emit(I::IfZero(Kind::Int, Condition::Eq, start));
        }
        _ => {
            let [exception, address] = [(); 2].map(|()| code.local(Kind::Reference));
            nested(code.bind(start));
            code.emit(I::Jsr(subroutine)).bind(end).emit(I::Goto(done)).handler(start, end, handler, 0);
            code.bind(handler).emit(I::Store(Kind::Reference, exception)).emit(I::Jsr(subroutine));
            code.emit(I::Load(Kind::Reference, exception)).emit(I::Throw);
            nested(code.bind(subroutine).emit(I::Store(Kind::Reference, address)));
            code.emit(I::Ret(address));
        }
    }
    code.bind(done);
}

fn simple_statement(code: &mut Assembler<'_>, random: &mut Rng) {
    const BUILDER: &str = "java/lang/StringBuilder";
    let slot = |random: &mut Rng, usual| if random.u8(..4) == 0 { random.u16(..4) } else { usual };
    match random.u8(..7) {
        0 => code.emit(I::Int(1)).emit(I::Store(Kind::Int, slot(random, 0))),
        1 => code.emit(I::Long(1)).emit(I::Store(Kind::Long, slot(random, 2))),
        2 => code.string("").emit(I::Store(Kind::Reference, slot(random, 1))),
        3 => code.emit(I::Increment(0, 1)),
        4 => code.emit(I::Load(Kind::Long, 2)).emit(I::Shuffle(Shuffle::Pop2)),
        5 => code
            .emit(I::Load(Kind::Reference, 1))
            .invoke(Invoke::Virtual, "java/lang/String", "length", "()I")
            .emit(I::Shuffle(Shuffle::Pop)),
        _ => code
            .class(I::New, BUILDER)
            .emit(I::Shuffle(Shuffle::Dup))
            .emit(I::Store(Kind::Reference, slot(random, 4)))
            .invoke(Invoke::Special, BUILDER, "<init>", "()V"),
    };
}
