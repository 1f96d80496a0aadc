//! Checks, exception edges, and the code that chooses a handler.

use jaot_ir::{BlockId, Builder, Edge, Fault, JavaOp, Knowledge, OnNull, Type, Value, World};
use jaot_vm::{Class, KnownClass};

use super::flow::Locals;
use super::{Frame, Parser};
use crate::Unsupported;
use crate::ids::Id;

pub fn exception_class(fault: Fault) -> &'static Class {
    static CLASSES: [KnownClass; 5] = [
        KnownClass::new("java/lang/NullPointerException"),
        KnownClass::new("java/lang/ArrayIndexOutOfBoundsException"),
        KnownClass::new("java/lang/ArithmeticException"),
        KnownClass::new("java/lang/ClassCastException"),
        KnownClass::new("java/lang/ArrayStoreException"),
    ];
    CLASSES[fault as usize].get()
}

impl Parser<'_> {
    /// Runs `build` with the exception edge that the current instruction has.
    pub(super) fn with_handler<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> Result<T, Unsupported> {
        self.builder.handler = self.exception_edge()?;
        let built = build(&mut self.builder);
        self.builder.handler = None;
        Ok(built)
    }

    pub(super) fn throwing(&mut self, op: JavaOp, ty: Type, args: &[Value]) -> Result<Value, Unsupported> {
        self.with_handler(|builder| builder.emit(op, ty, args))
    }

    pub(super) fn guard(&mut self, fault: Fault, args: &[Value]) -> Result<(), Unsupported> {
        let is_covered = self.locked.is_some() || !self.flow.blocks[self.current].handlers.is_empty();
        if is_covered && self.context.catches(self.method.id(), self.offset as u16, fault) {
            self.throwing(JavaOp::Guard(fault), Type::Void, args)?;
        } else {
            self.builder.effect(JavaOp::Guard(fault), args);
        }
        Ok(())
    }

    pub(super) fn null_check(&mut self, object: Value) -> Result<(), Unsupported> {
        if self.builder.graph.knowledge(object).is_not_null() {
            return Ok(());
        }
        let present = self.builder.compare_with(jaot_ir::Condition::Ne, object, 0);
        self.guard(Fault::NullPointer, &[present])
    }

    fn exception_edge(&mut self) -> Result<Option<Edge>, Unsupported> {
        let handlers = &self.flow.blocks[self.current].handlers[..];
        if handlers.is_empty() && self.locked.is_none() {
            return Ok(None);
        }
        let stack = self.frame.split_off(self.max_locals.into());
        self.frame.push(Some(self.builder.graph.caught()));
        let live = self.flow.live_in_handlers(self.current, self.max_locals);
        let key = (handlers, self.returns(&live));
        if !self.dispatchers.contains_key(&key) {
            let dispatcher = self.dispatcher(handlers, &live)?;
            self.dispatchers.insert(key.clone(), dispatcher);
        }
        let (target, frame) = &self.dispatchers[&key];
        let edge = Edge { target: *target, args: self.arguments_for(frame)? };
        self.frame.pop();
        self.frame.extend(stack);
        Ok(Some(edge))
    }

    /// Builds the code that tries each handler on the exception at the top of the current frame.
    fn dispatcher(&mut self, handlers: &[usize], live: &Locals) -> Result<(BlockId, Frame), Unsupported> {
        static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
        let (block, frame) = self.merge_point(live);
        let exception = frame.last().copied().flatten().expect("the exception is on the stack");
        self.builder.known(exception, Knowledge::instance(THROWABLE.get().id(), self.context).not_null());
        let interrupted =
            (std::mem::replace(&mut self.builder.block, block), std::mem::replace(&mut self.frame, frame.clone()));
        for handler in handlers.iter().map(|&index| self.flow.handlers[index]) {
            let matches = match handler.catch_type {
                0 => self.builder.graph.boolean(true),
                index => {
                    let class =
                        self.class(index).map_err(|_| Unsupported::Bytecode("a handler for a missing class"))?;
                    self.builder.emit(JavaOp::InstanceOf(class.id(), OnNull::False), Type::Bool, &[exception])
                }
            };
            let edge = self.edge_to(handler.handler.into())?;
            self.builder.leave_if(matches, edge);
        }
        self.locked.into_iter().for_each(|object| self.builder.effect(JavaOp::Unlock, &[object]));
        self.builder.effect(JavaOp::Throw, &[exception]);
        (self.builder.block, self.frame) = interrupted;
        Ok((block, frame))
    }
}
