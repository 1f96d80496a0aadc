//! Bytecode verification (JVMS 4.9, 4.10).
//!
//! `operands` checks what needs no types, and `execute` applies one instruction to a frame of types. `check` drives it
//! once over a method with a stack map, and `infer` to a fixed point over an older method.

mod check;
mod classes;
mod constants;
mod execute;
mod frame;
mod infer;
mod members;
mod operands;
mod stack_map;
mod types;

use jaot_classfile::{ClassFile, Code, ConstantPool, Instruction, Member, MethodDescriptor, Mutf8, access};

use crate::format::method_access;
use crate::rejection::require;
use crate::version::JAVA_6;
use crate::{Failure, Hierarchy, OBJECT, Rejection};
use classes::Classes;
use constants::Constants;
use frame::Frame;
use types::{Reference, Type};

type Result<H, T = ()> = std::result::Result<T, Failure<<H as Hierarchy>::Error>>;

/// How many slots and handlers one class may take to visit, and how many slots one method's frames may keep. Both are
/// far beyond what compilers produce, and keep a contrived class from taking more than seconds.
const MOST_STEPS: usize = 1 << 29;
const MOST_KEPT_SLOTS: usize = 1 << 25;

/// Verifies the methods of a class that has passed the format checks.
pub fn verify<H: Hierarchy>(class: &ClassFile<'_>, hierarchy: &mut H) -> std::result::Result<(), Failure<H::Error>> {
    let mut verifier = Verifier::new(class, hierarchy);
    match verifier.verify_methods() {
        Err(Failure::Rejected(_)) if class.major_version == JAVA_6 && verifier.may_fall_back => {
            verifier.is_inferring = true;
            verifier.verify_methods()
        }
        result => result,
    }
}

/// A row of the exception table.
#[derive(Clone, Copy)]
struct Handler {
    start: u32,
    end: u32,
    target: u32,
    caught: Reference,
    /// The value of [`Verifier::locals_edition`] when the handler last saw the local variables.
    seen_edition: u64,
}

struct Verifier<'c, H: Hierarchy> {
    class: &'c ClassFile<'c>,
    pool: ConstantPool<'c, 'c>,
    classes: Classes<'c, H>,
    constants: Constants<'c>,
    is_inferring: bool,
    /// Whether a failure of type checking leaves the old verifier a chance. An unreadable stack map does not.
    may_fall_back: bool,
    steps: usize,

    // The method being verified.
    bytecode: &'c [u8],
    max_stack: usize,
    max_locals: usize,
    /// `Type::Top` for `void`.
    result: Type,
    is_start: Vec<bool>,
    handlers: Vec<Handler>,
    kept_slots: usize,
    offset: Option<u32>,
    frame: Frame,
    /// Changes whenever the frame's local variables do, so that handlers need not look at them again until then.
    locals_edition: u64,
}

impl<'c, H: Hierarchy> Verifier<'c, H> {
    fn new(class: &'c ClassFile<'c>, hierarchy: &'c mut H) -> Self {
        Self {
            class,
            pool: class.pool(),
            classes: Classes::new(class, hierarchy),
            constants: Constants::new(class.pool()),
            is_inferring: class.major_version < JAVA_6,
            may_fall_back: true,
            steps: 0,
            bytecode: &[],
            max_stack: 0,
            max_locals: 0,
            result: Type::Top,
            is_start: Vec::new(),
            handlers: Vec::new(),
            kept_slots: 0,
            offset: None,
            frame: Frame::default(),
            locals_edition: 0,
        }
    }

    fn verify_methods(&mut self) -> Result<H> {
        let mut instructions = Vec::new();
        for method in &self.class.methods {
            self.verify_method(method, &mut instructions).map_err(|failure| match failure {
                Failure::Rejected(it) => it.in_class(self.class.name).in_member(method, self.offset).into(),
                other => other,
            })?;
        }
        Ok(())
    }

    fn verify_method(&mut self, method: &Member<'c>, instructions: &mut Vec<(u32, Instruction<'c>)>) -> Result<H> {
        self.offset = None;
        let Some(code) = method.attributes.code(self.pool).map_err(Rejection::from)? else { return Ok(()) };
        self.enter(method, &code)?;
        self.decode(instructions)?;
        self.read_handlers(&code)?;
        if self.is_inferring { self.infer_types(instructions) } else { self.check_types(&code, instructions) }
    }

    /// Sets up the frame with which the method starts.
    fn enter(&mut self, method: &Member<'c>, code: &Code<'c>) -> std::result::Result<(), Rejection> {
        (self.bytecode, self.kept_slots) = (code.bytecode, 0);
        (self.max_stack, self.max_locals) = (code.max_stack.into(), code.max_locals.into());
        let frame = &mut self.frame;
        frame.locals.clear();
        frame.stack.clear();
        frame.must_construct = method.name == "<init>" && self.class.name != OBJECT;
        if method_access(method) & access::STATIC == 0 {
            let this = Type::Reference(self.classes.current);
            frame.locals.push(if frame.must_construct { Type::UninitializedThis } else { this });
        }
        let descriptor = MethodDescriptor::parse(method.descriptor)?;
        for parameter in descriptor.parameters() {
            self.classes.names.of_descriptor(parameter)?.append_to(&mut frame.locals);
        }
        self.result = self.classes.names.of_descriptor(descriptor.result)?;
        self.locals_edition += 1;
        Ok(())
    }

    fn declares_field(&self, name: &Mutf8, descriptor: &Mutf8) -> bool {
        self.class.fields.iter().any(|field| field.name == name && field.descriptor == descriptor)
    }

    fn spend(&mut self, steps: usize) -> Result<H> {
        self.steps += steps;
        require!(self.steps <= MOST_STEPS, "The class is too complex to verify in {MOST_STEPS} steps");
        Ok(())
    }

    /// Accounts for a frame that stays in memory until the method is verified.
    fn keep(&mut self, slots: usize) -> Result<H> {
        self.kept_slots += slots;
        require!(self.kept_slots <= MOST_KEPT_SLOTS, "The method's frames have more than {MOST_KEPT_SLOTS} slots");
        self.spend(slots)
    }

    /// Calls `visit` for each handler that covers `offset` and has not seen the local variables as they are now.
    fn for_each_handler(&mut self, offset: u32, mut visit: impl FnMut(&mut Self, u32, Type) -> Result<H>) -> Result<H> {
        for position in 0..self.handlers.len() {
            let handler = &mut self.handlers[position];
            if (handler.start..handler.end).contains(&offset) && handler.seen_edition != self.locals_edition {
                handler.seen_edition = self.locals_edition;
                let Handler { target, caught, .. } = *handler;
                visit(self, target, Type::Reference(caught))?;
            }
        }
        self.spend(self.handlers.len())
    }
}
