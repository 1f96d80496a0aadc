//! Valid bytecode that javac does not write.

use std::fs;

use jaot_classfile::instruction::{Arithmetic, Condition, Invoke, Shuffle};
use jaot_classfile::write::{Assembler, ClassWriter};
use jaot_classfile::{Instruction as I, Kind, access};
use jaot_tests::Program;

const STATIC: u16 = access::PUBLIC | access::STATIC;
const STACK: u16 = 200;

/// A class that needs no stack maps.
fn old_class(version: u16) -> ClassWriter {
    let mut class = ClassWriter::new(access::PUBLIC | access::SUPER, "Main", "java/lang/Object");
    class.version = version;
    class
}

/// Prints the value on top of the stack.
fn print(code: &mut Assembler, kind: Kind) {
    code.field(I::GetStatic, "java/lang/System", "out", "Ljava/io/PrintStream;");
    code.emit(I::Shuffle(if kind.slots() == 2 { Shuffle::DupX2 } else { Shuffle::DupX1 }))
        .emit(I::Shuffle(Shuffle::Pop));
    let parameter =
        if kind == Kind::Reference { "Ljava/lang/Object;".to_owned() } else { char::from(kind.letter()).into() };
    code.invoke(Invoke::Virtual, "java/io/PrintStream", "println", format!("({parameter})V").as_str());
}

fn collect(code: &mut Assembler) {
    code.invoke(Invoke::Static, "java/lang/System", "gc", "()V");
}

/// Adds `main`, compares with `java`, and returns the lines printed.
fn check(mut class: ClassWriter, main: impl FnOnce(&mut Assembler)) -> Vec<String> {
    class.method(STATIC, "main", "([Ljava/lang/String;)V", |code| {
        code.max_stack = STACK;
        main(code);
        code.emit(I::Return(Kind::Void));
    });
    let program = Program::new("Main");
    fs::write(program.classes().join("Main.class"), class.finish().unwrap()).unwrap();
    program.assert_behaves_as_on_java().lines().map(str::to_owned).collect()
}

#[test]
fn subroutines_nest_and_keep_their_callers_locals() {
    let lines = check(old_class(45), |code| {
        let [outer, inner, end] = [(); 3].map(|()| code.label());
        // Local 1 is a reference for one caller and an int for the other.
        code.emit(I::Int(1000)).invoke(Invoke::Static, "java/lang/String", "valueOf", "(I)Ljava/lang/String;");
        code.emit(I::Store(Kind::Reference, 1)).emit(I::Jsr(outer)).emit(I::Load(Kind::Reference, 1));
        print(code, Kind::Reference);
        code.emit(I::Int(7)).emit(I::Store(Kind::Int, 1)).emit(I::Jsr(outer)).emit(I::Load(Kind::Int, 1));
        print(code, Kind::Int);
        code.emit(I::Goto(end));
        code.bind(outer).emit(I::Store(Kind::Reference, 2)).emit(I::Jsr(inner)).emit(I::Ret(2));
        code.bind(inner).emit(I::Store(Kind::Reference, 300)).string("inner");
        collect(code);
        print(code, Kind::Reference);
        code.emit(I::Ret(300)).bind(end);
    });
    assert_eq!(lines, ["inner", "1000", "inner", "7"]);
}

#[test]
fn the_last_locals_are_usable() {
    let lines = check(old_class(49), |code| {
        code.emit(I::Long(1)).emit(I::Store(Kind::Long, 65_531)).string("far").emit(I::Store(Kind::Reference, 40_000));
        code.emit(I::Int(5)).emit(I::Store(Kind::Int, 65_534)).emit(I::Increment(65_534, -30_000));
        collect(code);
        for (kind, local) in [(Kind::Long, 65_531), (Kind::Reference, 40_000), (Kind::Int, 65_534)] {
            code.emit(I::Load(kind, local));
            print(code, kind);
        }
    });
    assert_eq!(lines, ["1", "far", "-29995"]);
}

#[test]
fn returns_and_stores_narrow() {
    let (mut class, letters) = (old_class(49), ["Z", "B", "C", "S"]);
    for letter in letters {
        class.field(STATIC, "field", letter);
        class.method(STATIC, "narrow", format!("(I){letter}").as_str(), |code| {
            code.max_stack = STACK;
            code.emit(I::Load(Kind::Int, 0)).emit(I::Return(Kind::Int));
        });
    }
    let lines = check(class, |code| {
        for letter in letters {
            code.emit(I::Int(0x1_8086)).invoke(Invoke::Static, "Main", "narrow", format!("(I){letter}").as_str());
            print(code, Kind::Int);
            code.emit(I::Int(0x1_8086)).field(I::PutStatic, "Main", "field", letter).field(
                I::GetStatic,
                "Main",
                "field",
                letter,
            );
            print(code, Kind::Int);
        }
    });
    assert_eq!(lines, ["0", "0", "-122", "-122", "32902", "32902", "-32634", "-32634"]);
}

#[test]
fn a_loop_may_have_two_entries_and_a_stack() {
    let mut class = old_class(49);
    class.method(STATIC, "walk", "(I)I", |code| {
        code.max_stack = STACK;
        let [triple, step] = [(); 2].map(|()| code.label());
        code.emit(I::Int(1))
            .emit(I::Load(Kind::Int, 0))
            .emit(I::Int(1))
            .emit(I::Arithmetic(Kind::Int, Arithmetic::And));
        code.emit(I::IfZero(Kind::Int, Condition::Ne, step));
        code.bind(triple).emit(I::Int(3)).emit(I::Arithmetic(Kind::Int, Arithmetic::Mul));
        code.bind(step)
            .emit(I::Load(Kind::Int, 0))
            .emit(I::Arithmetic(Kind::Int, Arithmetic::Add))
            .emit(I::Increment(0, -1));
        code.emit(I::Load(Kind::Int, 0)).emit(I::IfZero(Kind::Int, Condition::Gt, triple)).emit(I::Return(Kind::Int));
    });
    let lines = check(class, |code| {
        for count in [2, 3] {
            code.emit(I::Int(count)).invoke(Invoke::Static, "Main", "walk", "(I)I");
            print(code, Kind::Int);
        }
    });
    assert_eq!(lines, ["16", "43"]);
}

/// Writes random straight-line code over a stack whose kinds it tracks.
struct Shuffler {
    random: fastrand::Rng,
    /// One for each slot; `None` for the second slot of a long.
    stack: Vec<Option<Kind>>,
}

impl Shuffler {
    /// The kinds of the method's parameters, with their slots.
    const LOCALS: [(Kind, u16); 5] =
        [(Kind::Int, 0), (Kind::Int, 1), (Kind::Long, 2), (Kind::Long, 4), (Kind::Reference, 6)];

    fn below(&mut self, bound: usize) -> usize {
        self.random.usize(..bound)
    }

    fn push(&mut self, kind: Kind) {
        self.stack.extend([Some(kind), None].into_iter().take(kind.slots().into()));
    }

    fn pop(&mut self) -> Option<Kind> {
        self.stack.pop()?.or_else(|| self.stack.pop()?)
    }

    fn shuffle(&mut self, code: &mut Assembler) {
        use Shuffle::*;
        let (shuffle, moved) =
            [(Pop, 1), (Pop2, 2), (Dup, 1), (DupX1, 1), (DupX2, 1), (Dup2, 2), (Dup2X1, 2), (Dup2X2, 2), (Swap, 1)]
                [self.below(9)];
        let (count, order) = shuffle.effect();
        let starts_value = |depth: usize| self.stack.len() >= depth && self.stack[self.stack.len() - depth].is_some();
        if starts_value(count) && starts_value(moved) {
            let popped = self.stack.split_off(self.stack.len() - count);
            self.stack.extend(order.iter().map(|&index| popped[index]));
            code.emit(I::Shuffle(shuffle));
        }
    }

    fn step(&mut self, code: &mut Assembler) {
        let (kind, local) = Self::LOCALS[self.below(5)];
        match self.below(10) {
            0 | 1 => _ = (code.emit(I::Load(kind, local)), self.push(kind)),
            2 => _ = (code.emit(I::Int(self.below(900) as i32)), self.push(Kind::Int)),
            3 => _ = code.emit(I::Increment(self.below(2) as u16, 7)),
            4 | 5 => match self.pop() {
                Some(top) if top == kind => _ = code.emit(I::Store(kind, local)),
                Some(Kind::Int) => {
                    _ = (code.emit(I::Convert { from: Kind::Int, to: Kind::Long }), self.push(Kind::Long))
                }
                Some(Kind::Long) if local == 0 => {
                    _ = (code.emit(I::Convert { from: Kind::Long, to: Kind::Int }), self.push(Kind::Int))
                }
                Some(Kind::Long) => {
                    code.invoke(Invoke::Static, "java/lang/String", "valueOf", "(J)Ljava/lang/String;");
                    self.push(Kind::Reference);
                }
                top => top.into_iter().for_each(|top| self.push(top)),
            },
            _ => self.shuffle(code),
        }
    }
}

#[test]
fn random_stack_shuffles_keep_their_values() {
    const METHODS: u64 = 150;
    const DESCRIPTOR: &str = "(IIJJLjava/lang/String;)V";
    let mut class = old_class(49);
    for seed in 0..METHODS {
        class.method(STATIC, format!("shuffle{seed}").as_str(), DESCRIPTOR, |code| {
            code.max_stack = STACK;
            let mut shuffler = Shuffler { random: fastrand::Rng::with_seed(seed), stack: Vec::new() };
            (0..80).for_each(|_| shuffler.step(code));
            if seed % 10 == 0 {
                collect(code);
            }
            Shuffler::LOCALS
                .into_iter()
                .for_each(|(kind, local)| _ = (code.emit(I::Load(kind, local)), shuffler.push(kind)));
            while let Some(kind) = shuffler.pop() {
                print(code, kind);
            }
            code.emit(I::Return(Kind::Void));
        });
    }
    let lines = check(class, |code| {
        for seed in 0..METHODS {
            code.emit(I::Int(-11)).emit(I::Int(22)).emit(I::Long(0)).emit(I::Long(1)).string("text");
            code.invoke(Invoke::Static, "Main", format!("shuffle{seed}").as_str(), DESCRIPTOR);
        }
    });
    assert!(lines.len() > 10 * METHODS as usize);
}
