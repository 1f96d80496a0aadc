//! The IR as text, for reading and for tests:
//!
//! ```text
//! b0(v0: Ref, v1: I32):
//!     v2: I32 = GetField(field0) v0
//!     v3: Bool = Compare(Lt) v2, 10:I32
//!     Branch v3 -> b1, b2(v2)
//! b1 cold:
//!     Return Object(object1):Ref
//! ```
//!
//! Operations are spelled as in Rust. A value that belongs to no block is written where it is used, with its type.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use crate::*;

/// Text that is not a function.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: cannot read `{text}`")]
pub struct SyntaxError {
    pub line: usize,
    pub text: String,
}

fn spell(op: Op) -> String {
    let access = |Access { storage, offset, shift, alias, ordering }| {
        format!("{storage:?} {offset} {shift} {} {ordering:?}", alias.0)
    };
    match op {
        Op::Java(op) => format!("{op:?}"),
        Op::Load(it) => format!("Load({})", access(it)),
        Op::Store(it) => format!("Store({})", access(it)),
        Op::LoadThread(it) => format!("LoadThread({})", access(it)),
        Op::StoreThread(it) => format!("StoreThread({})", access(it)),
        Op::CompareExchange(it) => format!("CompareExchange({})", access(it)),
        Op::Atomic(update, it) => format!("Atomic({update:?} {})", access(it)),
        other => format!("{other:?}"),
    }
    .replace(", ", " ")
}

/// Numbers values in order of definition, so that equal functions print alike.
struct Printer<'a> {
    function: &'a Function,
    numbers: FxHashMap<Value, usize>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function) -> Self {
        let defined = function.blocks.iter().flat_map(Block::definitions).filter(|&it| function[it].ty != Type::Void);
        Self { function, numbers: defined.zip(0..).collect() }
    }

    fn value(&self, value: Value) -> String {
        let node = &self.function[value];
        match (self.numbers.get(&value), node.op) {
            (Some(number), _) => format!("v{number}"),
            (_, Op::Const(bits)) => format!("{}:{:?}", self.function.int(value).unwrap_or(bits as i64), node.ty),
            (_, op) => format!("{}:{:?}", spell(op), node.ty),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn print(&self, f: &mut Formatter, comment: impl Fn(Value) -> Option<String>) -> fmt::Result {
        let declare = |&value: &Value| format!("{}: {:?}", self.value(value), self.function[value].ty);
        let bracketed = |list: String| if list.is_empty() { list } else { format!("({list})") };
        for id in self.function.block_ids() {
            let block = &self.function[id];
            let params = bracketed(block.params.iter().map(declare).collect::<Vec<_>>().join(", "));
            writeln!(f, "{id:?}{params}{}:", if block.cold { " cold" } else { "" })?;
            for inst in &block.insts {
                let node = &self.function[*inst];
                let result = if node.ty == Type::Void { String::new() } else { declare(inst) + " = " };
                let line = format!("{result}{} {}", spell(node.op), self.list(&node.args));
                writeln!(
                    f,
                    "    {}{}",
                    line.trim_end(),
                    comment(*inst).map(|it| format!("  ; {it}")).unwrap_or_default()
                )?;
            }
            let operand = self.list(block.exit.operand().as_slice());
            let exit = match &block.exit {
                Exit::Branch(_) => format!("Branch {operand}"),
                Exit::Return(_) => format!("Return {operand}"),
                Exit::Switch(_, keys) => {
                    keys.iter().fold(format!("Switch {operand}"), |text, key| format!("{text} {key}"))
                }
                other => format!("{other:?}"),
            };
            let edges: Vec<String> =
                block.edges.iter().map(|it| format!("{:?}{}", it.target, bracketed(self.list(&it.args)))).collect();
            writeln!(f, "    {}{}{}", exit.trim_end(), if edges.is_empty() { "" } else { " -> " }, edges.join(", "))?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer::new(self).print(f, |_| None)
    }
}

impl Display for Lowered {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "; {}", self.name)?;
        for (index, symbol) in self.symbols.iter().enumerate() {
            writeln!(f, "; s{index} = {:?} {}", symbol.kind, symbol.name)?;
        }
        let printer = Printer::new(&self.function);
        printer.print(f, |inst| {
            let Op::Call(_, site) = self.function[inst].op else { return None };
            let site = self.site(site);
            let scopes: Vec<String> =
                site.scopes.iter().map(|it| format!("{:?}@{}", it.method, it.bytecode_index)).collect();
            Some(format!("at {}, roots [{}]", scopes.join(" "), printer.list(&site.roots)))
        })
    }
}

/// The words of a line. Punctuation only separates them, since each operation takes a fixed number.
struct Words<'a>(std::iter::Peekable<std::vec::IntoIter<&'a str>>);

trait Read: Sized {
    fn read(words: &mut Words) -> Option<Self>;
}

macro_rules! read_numbers {
    ($($number:ty),*) => {$(
        impl Read for $number {
            fn read(words: &mut Words) -> Option<Self> {
                words.0.next()?.parse().ok()
            }
        }
    )*};
}

macro_rules! read_entities {
    ($($entity:ident),*) => {$(
        impl Read for $entity {
            fn read(words: &mut Words) -> Option<Self> {
                words.0.next()?.strip_prefix(Self::PREFIX)?.parse().ok().map(Self)
            }
        }
    )*};
}

/// Each `_` stands for a field of the variant.
macro_rules! read_enums {
    ($($name:ident { $($variant:ident $(($($field:tt),*))?),* } $(else $other:expr)?;)*) => {$(
        impl Read for $name {
            fn read(words: &mut Words) -> Option<Self> {
                $(if words.0.next_if_eq(&stringify!($variant)).is_some() {
                    return Some(Self::$variant $(($(<$field>::read(words)?),*))?);
                })*
                None $(.or_else(|| Read::read(words).map($other)))?
            }
        }
    )*};
}

read_numbers!(u8, i32, u32, i64);
read_entities!(BlockId, ClassId, MethodId, FieldId, ObjectId, StateId, SymbolId, SiteId);
read_enums! {
    Type { Void, Bool, I32, I64, F32, F64, Ref, Ptr };
    Storage { I8, U8, I16, U16, I32, I64, F32, F64, Address, Reference };
    Ordering { Plain, Relaxed, Acquire, Release, SeqCst };
    Update { Exchange, Add };
    Effects { None, Reads, Writes };
    Unary { FNeg, FAbs, Sqrt, Floor, Ceil, Rint, CountOnes, LeadingZeros, TrailingZeros, SwapBytes, ReverseBits };
    Binary {
        Add, Sub, Mul, AddNoWrap, Div, Rem, UDiv, URem, MulHigh, UMulHigh, And, Or, Xor, Shl, Shr, UShr, Min, Max,
        FAdd, FSub, FMul, FDiv, FRem, FMin, FMax, CopySign, Offset
    };
    Condition { Eq, Ne, Lt, Le, Gt, Ge, ULt, ULe, UGt, UGe, FEq, FLt, FLe };
    Conversion {
        SignExtend, ZeroExtend, Truncate, Byte, Short, IntToFloat, FloatToInt, FloatToFloat, Bits, Compress, Decompress
    };
    OnNull { False, True, Impossible };
    Fault { NullPointer, IndexOutOfBounds, DivisionByZero, ClassCast, ArrayStore };
    Dispatch { Direct, Outline, Virtual(_), Fallback };
    Callee { Direct(_), Entry, Helper(_) };
    JavaOp {
        Object(_), Class(_), Method(_), Caught, Assume(_), Guard(_), ClassOf, Length, MirrorOf, Mirrored,
        InstanceOf(_, _), IsSubtype, CanStore, Selected(_), IsInitialized(_), Initialize(_), GetField(_), PutField(_),
        GetElement(_), PutElement(_), New(_), NewArray(_), Box(_, _), Invoke(_, _), Lock, Unlock, Throw, Deoptimize(_)
    };
    Op {
        Address(_), Unary(_), Binary(_), Compare(_), Convert(_), Select, FusedMultiplyAdd, Load(_), Store(_),
        Atomic(_, _), CompareExchange(_), Fence(_), LoadThread(_), StoreThread(_), StackPointer, MoveBytes, FillBytes,
        SpinHint, CallLeaf(_, _), Call(_, _)
    } else Op::Java;
}

impl Read for jaot_abi::call::Helper {
    fn read(words: &mut Words) -> Option<Self> {
        let word = words.0.next()?;
        Self::ALL.iter().copied().find(|helper| format!("{helper:?}") == word)
    }
}

impl Read for Access {
    fn read(words: &mut Words) -> Option<Self> {
        let (storage, offset, shift) = (Read::read(words)?, Read::read(words)?, Read::read(words)?);
        Some(Self { storage, offset, shift, alias: Alias(Read::read(words)?), ordering: Read::read(words)? })
    }
}

/// Whether the word is the prefix followed by a number.
fn is_entity(word: &str, prefix: &str) -> bool {
    word.strip_prefix(prefix).is_some_and(|number| number.parse::<u32>().is_ok())
}

struct Parser<'a> {
    graph: Graph,
    block: BlockId,
    names: FxHashMap<&'a str, Value>,
    line: usize,
}

impl<'a> Parser<'a> {
    /// A value may be named before it is defined.
    fn named(&mut self, name: &'a str) -> Value {
        *self.names.entry(name).or_insert_with(|| self.graph.add_node(JavaOp::Removed, Type::Void, &[]))
    }

    fn declaration(&mut self, words: &mut Words<'a>) -> Option<Value> {
        let (value, ty) = (self.named(words.0.next()?), Type::read(words)?);
        self.graph[value].ty = ty;
        self.graph.notes_mut(value).knowledge = Knowledge::any(ty);
        Some(value)
    }

    fn value(&mut self, words: &mut Words<'a>) -> Option<Value> {
        if let Some(name) = words.0.next_if(|word| is_entity(word, Value::PREFIX)) {
            return Some(self.named(name));
        }
        Some(match words.0.next_if(|word| word.parse::<i64>().is_ok()) {
            Some(number) => self.graph.integer(Type::read(words)?, number.parse().ok()?),
            None => self.graph.floating(Op::read(words).filter(|op| op.floats())?, Type::read(words)?),
        })
    }

    fn values(&mut self, words: &mut Words<'a>) -> Option<Values> {
        let mut values = Values::new();
        while words.0.peek().is_some_and(|word| !is_entity(word, BlockId::PREFIX)) {
            values.push(self.value(words)?);
        }
        Some(values)
    }

    fn block_id(&mut self, words: &mut Words) -> Option<BlockId> {
        let block = BlockId::read(words).filter(|block| block.0 < 1 << 16)?;
        let count = self.graph.blocks.len().max(block.index() + 1);
        self.graph.blocks.resize_with(count, Block::default);
        Some(block)
    }

    fn statement(&mut self, words: &mut Words<'a>) -> Option<()> {
        let Some(&first) = words.0.peek() else { return Some(()) };
        let block = self.block;
        if is_entity(first, BlockId::PREFIX) {
            self.block = self.block_id(words)?;
            while words.0.peek().is_some_and(|&word| word != "cold") {
                let param = self.declaration(words)?;
                self.graph[param].op = Op::Param;
                self.graph[self.block].params.push(param);
            }
            self.graph[self.block].cold = words.0.next().is_some();
        } else if words
            .0
            .next_if(|word| ["Jump", "Try", "Unreachable", "Branch", "Return", "Switch"].contains(word))
            .is_some()
        {
            self.graph[block].exit = match first {
                "Jump" => Exit::Jump,
                "Try" => Exit::Try,
                "Branch" => Exit::Branch(self.value(words)?),
                "Return" => Exit::Return(self.values(words)?.first().copied()),
                "Switch" => Exit::Switch(
                    self.value(words)?,
                    std::iter::from_fn(|| words.0.next_if(|it| !it.starts_with('b'))?.parse().ok()).collect(),
                ),
                _ => Exit::Unreachable,
            };
            while words.0.peek().is_some() {
                let edge = Edge { target: self.block_id(words)?, args: self.values(words)? };
                self.graph[block].edges.push(edge);
            }
        } else {
            let has_result = is_entity(first, Value::PREFIX);
            let inst = if has_result {
                self.declaration(words)?
            } else {
                self.graph.add_node(JavaOp::Removed, Type::Void, &[])
            };
            (self.graph[inst].op, self.graph[inst].args) = (Op::read(words)?, self.values(words)?);
            let position = Position { method: MethodId(0), bytecode_index: self.line as u16, caller: None };
            self.graph.notes_mut(inst).position = Some(self.graph.add_position(position));
            self.graph[block].insts.push(inst);
        }
        Some(())
    }
}

/// An instruction's position is its line, in method 0.
impl std::str::FromStr for Graph {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let mut parser =
            Parser { graph: Graph::new([], Type::Void), block: Function::ENTRY, names: FxHashMap::default(), line: 0 };
        for line in text.lines() {
            parser.line += 1;
            let code = line.split(';').next().unwrap_or(line);
            let words: Vec<&str> =
                code.split([' ', '(', ')', ',', ':', '=']).filter(|&it| !it.is_empty() && it != "->").collect();
            let parsed = parser.statement(&mut Words(words.into_iter().peekable()));
            parsed.ok_or_else(|| SyntaxError { line: parser.line, text: code.trim().to_owned() })?;
        }
        let mut graph = parser.graph;
        let returned =
            graph.blocks.iter().find_map(|block| if let Exit::Return(value) = block.exit { value } else { None });
        graph.result = returned.map_or(Type::Void, |value| graph[value].ty);
        Ok(graph)
    }
}
