//! Bytecode (JVMS 6.5), decoded into one form for each operation: short forms and `wide` disappear, and branch
//! targets are offsets from the start of the code. A target outside the code stays outside it.

use crate::{FormatError, Kind, Reader, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invoke {
    Virtual,
    Special,
    Static,
    Interface,
}

/// The operations that rearrange stack slots whatever they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl Shuffle {
    /// How many slots are popped, and which of them (numbered from the deepest) are pushed.
    pub const fn effect(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }
}

/// A `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch<'a> {
    pub default: u32,
    /// The first key of a `tableswitch`.
    pub low: Option<i32>,
    origin: u32,
    rows: &'a [u8],
}

impl<'a> Switch<'a> {
    /// Each key with its target.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, u32)> + Clone + use<'a> {
        let Self { low, origin, rows, .. } = *self;
        let word = |bytes: &[u8]| i32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        rows.chunks_exact(if low.is_some() { 4 } else { 8 }).enumerate().map(move |(position, row)| {
            let key = low.map_or_else(|| word(row), |low| low.wrapping_add(position as i32));
            (key, origin.wrapping_add_signed(word(&row[row.len() - 4..])))
        })
    }
}

/// A `u16` operand is a local variable or a pool index, and a `u32` is a branch target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc` and `ldc_w`.
    Constant(u16),
    /// `ldc2_w`.
    WideConstant(u16),
    Load(Kind, u16),
    /// With `Kind::Reference`, the value may also be a return address.
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Kind::Byte` serves boolean arrays too, here and in `ArrayStore`.
    ArrayLoad(Kind),
    ArrayStore(Kind),
    Shuffle(Shuffle),
    Arithmetic(Kind, Arithmetic),
    Negate(Kind),
    Convert {
        from: Kind,
        to: Kind,
    },
    /// `lcmp`, `fcmp<op>` and `dcmp<op>`. `unordered` is the result when an operand is NaN.
    Compare {
        kind: Kind,
        unordered: i8,
    },
    /// Compares an `Int` with zero or a `Reference` with null.
    IfZero(Kind, Condition, u32),
    /// Compares two values of kind `Int` or `Reference`.
    If(Kind, Condition, u32),
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Kind),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(Invoke, u16),
    InvokeDynamic(u16),
    New(u16),
    NewPrimitiveArray(Kind),
    /// The pool index names the component class.
    NewReferenceArray(u16),
    /// The pool index names the array class.
    NewMultiArray {
        class: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl<'a> Instruction<'a> {
    /// Decodes the instruction at `offset`, and returns it with the offset of the next.
    pub fn decode(bytecode: &'a [u8], offset: u32) -> Result<(Self, u32)> {
        let mut reader = Reader::new(bytecode.get(offset as usize..).ok_or(FormatError::Truncated)?);
        let instruction = read(&mut reader, offset)?;
        Ok((instruction, (bytecode.len() - reader.rest().len()) as u32))
    }

    /// Whether control can pass straight to the next instruction. After `jsr` it gets there only through `ret`.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        match *self {
            Self::IfZero(_, _, target) | Self::If(_, _, target) | Self::Goto(target) | Self::Jsr(target) => {
                visit(target)
            }
            Self::Switch(switch) => {
                visit(switch.default);
                switch.cases().for_each(|(_, target)| visit(target));
            }
            _ => {}
        }
    }
}

/// The kinds in the order in which families of opcodes list them.
const KINDS: [Kind; 8] =
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference, Kind::Byte, Kind::Char, Kind::Short];

fn read<'a>(reader: &mut Reader<'a>, offset: u32) -> Result<Instruction<'a>> {
    use Arithmetic::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
    use Condition::{Eq, Ge, Gt, Le, Lt, Ne};
    use Instruction as I;
    use Shuffle::{Dup, Dup2, Dup2X1, Dup2X2, DupX1, DupX2, Pop, Pop2, Swap};

    let opcode = reader.u8()?;
    let bad = FormatError::Instruction { opcode, offset };
    let from = |first: u8| usize::from(opcode - first);
    let condition = |first: u8| [Eq, Ne, Lt, Ge, Gt, Le][from(first)];
    let near = |reader: &mut Reader<'_>| reader.u16().map(|delta| offset.wrapping_add_signed((delta as i16).into()));
    let far = |reader: &mut Reader<'_>| reader.u32().map(|delta| offset.wrapping_add(delta));
    Ok(match opcode {
        0 => I::Nop,
        1 => I::Null,
        2..=8 => I::Int(i32::from(opcode) - 3),
        9..=10 => I::Long(from(9) as i64),
        11..=13 => I::Float(from(11) as f32),
        14..=15 => I::Double(from(14) as f64),
        16 => I::Int((reader.u8()? as i8).into()),
        17 => I::Int((reader.u16()? as i16).into()),
        18 => I::Constant(reader.u8()?.into()),
        19 => I::Constant(reader.u16()?),
        20 => I::WideConstant(reader.u16()?),
        21..=25 => I::Load(KINDS[from(21)], reader.u8()?.into()),
        26..=45 => I::Load(KINDS[from(26) / 4], from(26) as u16 % 4),
        46..=53 => I::ArrayLoad(KINDS[from(46)]),
        54..=58 => I::Store(KINDS[from(54)], reader.u8()?.into()),
        59..=78 => I::Store(KINDS[from(59) / 4], from(59) as u16 % 4),
        79..=86 => I::ArrayStore(KINDS[from(79)]),
        87..=95 => I::Shuffle([Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap][from(87)]),
        96..=115 => I::Arithmetic(KINDS[from(96) % 4], [Add, Sub, Mul, Div, Rem][from(96) / 4]),
        116..=119 => I::Negate(KINDS[from(116)]),
        120..=131 => I::Arithmetic(KINDS[from(120) % 2], [Shl, Shr, Ushr, And, Or, Xor][from(120) / 2]),
        132 => I::Increment(reader.u8()?.into(), (reader.u8()? as i8).into()),
        133..=144 => {
            let (source, other) = (from(133) / 3, from(133) % 3);
            I::Convert { from: KINDS[source], to: KINDS[other + usize::from(other >= source)] }
        }
        145..=147 => I::Convert { from: Kind::Int, to: KINDS[5 + from(145)] },
        148 => I::Compare { kind: Kind::Long, unordered: 0 },
        149..=152 => I::Compare { kind: KINDS[2 + from(149) / 2], unordered: [-1, 1][from(149) % 2] },
        153..=158 => I::IfZero(Kind::Int, condition(153), near(reader)?),
        159..=164 => I::If(Kind::Int, condition(159), near(reader)?),
        165..=166 => I::If(Kind::Reference, condition(165), near(reader)?),
        167 => I::Goto(near(reader)?),
        168 => I::Jsr(near(reader)?),
        169 => I::Ret(reader.u8()?.into()),
        170..=171 => {
            reader.bytes(3 - offset as usize % 4)?;
            let default = far(reader)?;
            let first = reader.u32()? as i32;
            let (low, size) = match opcode {
                170 => (Some(first), 4 * (i64::from(reader.u32()? as i32) - i64::from(first) + 1)),
                _ => (None, 8 * i64::from(first)),
            };
            if size < 0 || size == 0 && low.is_some() {
                return Err(bad);
            }
            I::Switch(Switch { default, low, origin: offset, rows: reader.bytes(size as usize)? })
        }
        172..=176 => I::Return(KINDS[from(172)]),
        177 => I::Return(Kind::Void),
        178 => I::GetStatic(reader.u16()?),
        179 => I::PutStatic(reader.u16()?),
        180 => I::GetField(reader.u16()?),
        181 => I::PutField(reader.u16()?),
        182..=184 => I::Invoke([Invoke::Virtual, Invoke::Special, Invoke::Static][from(182)], reader.u16()?),
        185 => I::Invoke(Invoke::Interface, (reader.u32()? >> 16) as u16),
        186 => I::InvokeDynamic((reader.u32()? >> 16) as u16),
        187 => I::New(reader.u16()?),
        188 => {
            let letter = b"ZCFDBSIJ".get(usize::from(reader.u8()?.wrapping_sub(4))).ok_or(bad)?;
            I::NewPrimitiveArray(Kind::of(&[*letter]))
        }
        189 => I::NewReferenceArray(reader.u16()?),
        190 => I::ArrayLength,
        191 => I::Throw,
        192 => I::CheckCast(reader.u16()?),
        193 => I::InstanceOf(reader.u16()?),
        194 => I::MonitorEnter,
        195 => I::MonitorExit,
        196 => match reader.u8()? {
            load @ 21..=25 => I::Load(KINDS[usize::from(load - 21)], reader.u16()?),
            store @ 54..=58 => I::Store(KINDS[usize::from(store - 54)], reader.u16()?),
            132 => I::Increment(reader.u16()?, reader.u16()? as i16),
            169 => I::Ret(reader.u16()?),
            _ => return Err(bad),
        },
        197 => I::NewMultiArray { class: reader.u16()?, dimensions: reader.u8()? },
        198..=199 => I::IfZero(Kind::Reference, condition(198), near(reader)?),
        200 => I::Goto(far(reader)?),
        201 => I::Jsr(far(reader)?),
        _ => return Err(bad),
    })
}

/// The instructions of a method with their offsets. It ends after the first error.
#[derive(Clone)]
pub struct Instructions<'a> {
    bytecode: &'a [u8],
    offset: u32,
}

impl<'a> Instructions<'a> {
    pub fn new(bytecode: &'a [u8]) -> Self {
        Self { bytecode, offset: 0 }
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<(u32, Instruction<'a>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset;
        if offset as usize >= self.bytecode.len() {
            return None;
        }
        let decoded = Instruction::decode(self.bytecode, offset);
        self.offset = decoded.as_ref().map_or(u32::MAX, |&(_, next)| next);
        Some(decoded.map(|(instruction, _)| (offset, instruction)))
    }
}
