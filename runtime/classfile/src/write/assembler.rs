//! Assembles a method's code.

use super::{PoolWriter, Table, put_words};
use crate::instruction::Invoke;
use crate::{Instruction, Kind, MemberRef, MethodDescriptor, Mutf8, access};

/// A place in the code. Branch instructions take a label where decoded ones have an offset.
pub type Label = u32;

/// A branch distance to fill in when all labels are bound.
struct Jump {
    label: Label,
    origin: usize,
    position: usize,
    is_wide: bool,
}

pub struct Assembler<'w> {
    pub pool: &'w mut PoolWriter,
    /// For the writer of the code to set.
    pub max_stack: u16,
    /// Grows to cover the parameters and each local variable used.
    pub max_locals: u16,
    /// The pool indices of the classes that the method declares to throw.
    pub thrown: Vec<u16>,
    bytecode: Vec<u8>,
    labels: Vec<Option<usize>>,
    jumps: Vec<Jump>,
    handlers: Vec<([Label; 3], u16)>,
    attributes: Table,
}

fn parameter_slots(descriptor: &Mutf8) -> usize {
    MethodDescriptor::parse(descriptor).map_or(0, |it| it.parameter_slots())
}

impl<'w> Assembler<'w> {
    pub(super) fn new(pool: &'w mut PoolWriter, access: u16, descriptor: &Mutf8) -> Self {
        let max_locals = pool.fit(parameter_slots(descriptor) + usize::from(access & access::STATIC == 0));
        let (thrown, bytecode, labels, jumps, handlers, attributes) = Default::default();
        Self { pool, max_stack: 0, max_locals, thrown, bytecode, labels, jumps, handlers, attributes }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        self.labels.len() as Label - 1
    }

    pub fn bind(&mut self, label: Label) -> &mut Self {
        self.labels[label as usize] = Some(self.bytecode.len());
        self
    }

    /// Reserves a local variable.
    pub fn local(&mut self, kind: Kind) -> u16 {
        let slot = self.max_locals;
        self.use_local(kind, slot);
        slot
    }

    fn use_local(&mut self, kind: Kind, slot: u16) {
        self.max_locals = self.max_locals.max(self.pool.fit(u32::from(slot) + u32::from(kind.slots())));
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytecode.extend(bytes);
        self
    }

    /// Emits the first opcode that decodes, with these operands, to `instruction`. The decoder thus stays the only
    /// table of opcodes.
    fn encode(&mut self, instruction: Instruction<'_>, is_wide: bool, operands: &[u8]) -> &mut Self {
        let position = usize::from(is_wide);
        let mut bytes = [&[196, 0][1 - position..], operands].concat();
        for opcode in 0..=u8::MAX {
            bytes[position] = opcode;
            if Instruction::decode(&bytes, 0) == Ok((instruction, bytes.len() as u32)) {
                return self.raw(&bytes);
            }
        }
        panic!("{instruction:?} has no encoding");
    }

    fn variable(&mut self, instruction: Instruction<'_>, kind: Kind, slot: u16) -> &mut Self {
        self.use_local(kind, slot);
        let length = usize::from(slot > 3 || matches!(instruction, Instruction::Ret(_))) + usize::from(slot > 255);
        self.encode(instruction, slot > 255, &slot.to_be_bytes()[2 - length..])
    }

    fn branch(&mut self, instruction: Instruction<'_>, label: Label) -> &mut Self {
        let origin = self.bytecode.len();
        self.jumps.push(Jump { label, origin, position: origin + 1, is_wide: false });
        self.encode(instruction, false, &[0, 0])
    }

    /// Emits an instruction in its shortest form. Kinds narrower than `int` load, store and return as `int`.
    ///
    /// # Panics
    /// For a switch or an interface call, which have methods of their own, and for what no opcode does.
    pub fn emit(&mut self, instruction: Instruction<'_>) -> &mut Self {
        use Instruction as I;
        match instruction {
            I::Int(-1..=5) => self.encode(instruction, false, &[]),
            I::Int(value @ -0x80..0x80) => self.encode(instruction, false, &[value as u8]),
            I::Int(value @ -0x8000..0x8000) => self.encode(instruction, false, &(value as i16).to_be_bytes()),
            I::Int(value) => {
                let index = self.pool.integer(value);
                self.emit(I::Constant(index))
            }
            I::Constant(index @ 0..256) => self.encode(instruction, false, &[index as u8]),
            I::Load(kind, slot) => self.variable(I::Load(kind.widened(), slot), kind, slot),
            I::Store(kind, slot) => self.variable(I::Store(kind.widened(), slot), kind, slot),
            I::Ret(slot) => self.variable(instruction, Kind::Reference, slot),
            I::Increment(slot, by) => {
                self.use_local(Kind::Int, slot);
                self.encode(instruction, true, [slot.to_be_bytes(), by.to_be_bytes()].as_flattened())
            }
            I::Return(kind) => self.encode(I::Return(kind.widened()), false, &[]),
            I::IfZero(kind, condition, label) => self.branch(I::IfZero(kind.widened(), condition, 0), label),
            I::If(kind, condition, label) => self.branch(I::If(kind.widened(), condition, 0), label),
            I::Goto(label) => self.branch(I::Goto(0), label),
            I::Jsr(label) => self.branch(I::Jsr(0), label),
            I::Constant(index)
            | I::WideConstant(index)
            | I::GetStatic(index)
            | I::PutStatic(index)
            | I::GetField(index)
            | I::PutField(index)
            | I::Invoke(_, index)
            | I::New(index)
            | I::NewReferenceArray(index)
            | I::CheckCast(index)
            | I::InstanceOf(index) => self.encode(instruction, false, &index.to_be_bytes()),
            _ => self.encode(instruction, false, &[]),
        }
    }

    pub fn string(&mut self, text: impl AsRef<Mutf8>) -> &mut Self {
        let index = self.pool.string(text);
        self.emit(Instruction::Constant(index))
    }

    /// Emits an instruction whose operand is a class, such as `Instruction::New`.
    pub fn class(&mut self, instruction: fn(u16) -> Instruction<'static>, name: impl AsRef<Mutf8>) -> &mut Self {
        let index = self.pool.class(name);
        self.emit(instruction(index))
    }

    /// Emits an instruction whose operand is a field, such as `Instruction::GetField`.
    pub fn field(
        &mut self,
        instruction: fn(u16) -> Instruction<'static>,
        class: impl AsRef<Mutf8>,
        name: impl AsRef<Mutf8>,
        descriptor: impl AsRef<Mutf8>,
    ) -> &mut Self {
        let index = self.pool.field(class, name, descriptor);
        self.emit(instruction(index))
    }

    /// Calls a method of a class, or with `Invoke::Interface` one of an interface.
    pub fn invoke(
        &mut self,
        invoke: Invoke,
        class: impl AsRef<Mutf8>,
        name: impl AsRef<Mutf8>,
        descriptor: impl AsRef<Mutf8>,
    ) -> &mut Self {
        let (class, name, descriptor) = (class.as_ref(), name.as_ref(), descriptor.as_ref());
        let is_interface = invoke == Invoke::Interface;
        self.invoke_member(invoke, MemberRef { class_index: 0, class, name, descriptor, is_interface })
    }

    /// Calls the method that another pool's reference names.
    pub fn invoke_member(&mut self, invoke: Invoke, method: MemberRef<'_>) -> &mut Self {
        let index = self.pool.method(method.class, method.name, method.descriptor, method.is_interface);
        let instruction = Instruction::Invoke(invoke, index);
        if invoke != Invoke::Interface {
            return self.emit(instruction);
        }
        let ([high, low], count) = (index.to_be_bytes(), self.pool.fit(parameter_slots(method.descriptor) + 1));
        self.encode(instruction, false, &[high, low, count, 0])
    }

    /// A `tableswitch` whose keys start at zero.
    pub fn table_switch(&mut self, cases: &[Label], default: Label) -> &mut Self {
        let origin = self.bytecode.len();
        self.raw(&[170, 0, 0, 0][..4 - origin % 4]);
        let jump = |this: &mut Self, label| {
            this.jumps.push(Jump { label, origin, position: this.bytecode.len(), is_wide: true });
            this.raw(&[0; 4]);
        };
        jump(self, default);
        self.raw(&[0; 4]).raw(&(cases.len() as i32 - 1).to_be_bytes());
        cases.iter().for_each(|&case| jump(self, case));
        self
    }

    /// `catch_type` is a pool index, or zero for any exception.
    pub fn handler(&mut self, start: Label, end: Label, handler: Label, catch_type: u16) -> &mut Self {
        self.handlers.push(([start, end, handler], catch_type));
        self
    }

    pub fn attribute(&mut self, name: &str, data: &[u8]) -> &mut Self {
        self.attributes.push_attribute(self.pool.utf8(name), data);
        self
    }

    /// The contents of the `Code` attribute, unless there is no code.
    pub(super) fn finish(mut self) -> Option<Vec<u8>> {
        let offset = |label: Label| self.labels[label as usize].expect("a label in use is bound");
        for Jump { label, origin, position, is_wide } in self.jumps {
            let distance = offset(label) as i32 - origin as i32;
            if is_wide {
                self.bytecode[position..][..4].copy_from_slice(&distance.to_be_bytes());
            } else {
                self.bytecode[position..][..2].copy_from_slice(&self.pool.fit::<i16, _>(distance).to_be_bytes());
            }
        }
        let mut handlers = Table::default();
        for (labels, catch_type) in self.handlers {
            let [start, end, handler] = labels.map(|label| offset(label) as u16);
            handlers.push(&[start, end, handler, catch_type]);
        }
        let mut out = Vec::new();
        put_words(&mut out, &[self.max_stack, self.max_locals, 0, self.pool.fit(self.bytecode.len())]);
        out.extend(&self.bytecode);
        handlers.write(&mut out, self.pool);
        self.attributes.write(&mut out, self.pool);
        (!self.bytecode.is_empty()).then_some(out)
    }
}
