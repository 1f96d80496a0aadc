//! The `invoke` instructions.

use jaot_classfile::instruction::Invoke;
use jaot_classfile::{Kind, MethodDescriptor};
use jaot_ir::{Dispatch, JavaOp, Knowledge, Value};
use jaot_vm::{Field, Method, Target};

use super::{ILL_TYPED, Parser, Step, Stop};
use crate::guesses::is_rarely_called;
use crate::ids::{Id, type_of};
use crate::symbols;

/// If the method is a `valueOf` that may return a shared box, the field that holds the value.
fn boxed_field(method: &Method) -> Option<&'static Field> {
    let kinds = [Kind::Byte, Kind::Char, Kind::Short, Kind::Int, Kind::Long];
    let kind = kinds.into_iter().find(|kind| method.name() == "valueOf" && method.holder().name() == kind.wrapper())?;
    method.argument_kinds().eq([kind]).then(|| method.holder().field_named("value"))?
}

impl Parser<'_> {
    pub(super) fn invoke(&mut self, invoke: Invoke, index: u16) -> Step {
        let pool = self.method.pool();
        let member = pool.constants().member(index).map_err(|_| ILL_TYPED)?;
        let (method, dispatch) = match pool.target(invoke, index)? {
            Target::Static(method) | Target::Direct(method) => (method, Dispatch::Direct),
            Target::Virtual(method) | Target::Interface(method) => {
                (method, Dispatch::Virtual(self.class(member.class_index)?.id()))
            }
            Target::Polymorphic(kind, method) => {
                let signature = MethodDescriptor::parse(member.descriptor).map_err(|_| ILL_TYPED)?;
                return self.invoke_polymorphic(kind, method, signature);
            }
        };
        if !symbols::has_symbol(method.holder()) {
            return Err(Stop::Unresolved);
        }
        self.builder.graph[self.start].cold |= is_rarely_called(method, self.method);
        let args = self.pop_arguments(method.signature(), !method.is_static())?;
        let result = self.call(method, dispatch, &args)?;
        self.push(result);
        Ok(())
    }

    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Step {
        let descriptor = self.method.pool().constants().name_and_type(index).map(|(_, descriptor)| descriptor);
        let signature = descriptor.and_then(MethodDescriptor::parse).map_err(|_| ILL_TYPED)?;
        let args = self.pop_arguments(signature, false)?;
        let result = match self.method.call_site(self.offset).generated() {
            Some(method) => self.call(method, Dispatch::Direct, &args)?,
            None => self.call_linked(signature, args)?,
        };
        self.push(result);
        Ok(())
    }

    /// A receiver is checked for null.
    pub(super) fn pop_arguments(&mut self, signature: MethodDescriptor, has_receiver: bool) -> Step<Vec<Value>> {
        let kinds: Vec<Kind> =
            has_receiver.then_some(Kind::Reference).into_iter().chain(signature.parameter_kinds()).collect();
        let mut args = kinds.into_iter().rev().map(|kind| self.pop(kind)).collect::<Result<Vec<_>, _>>()?;
        args.reverse();
        if has_receiver {
            self.null_check(args[0])?;
        }
        Ok(args)
    }

    pub(super) fn call(&mut self, method: &'static Method, dispatch: Dispatch, args: &[Value]) -> Step<Value> {
        if method.is_static() {
            self.initialize(method.holder())?;
        }
        let (op, knowledge) = match boxed_field(method) {
            Some(field) => (JavaOp::Box(method.id(), field.id()), Knowledge::exactly(method.holder().id())),
            None => (
                JavaOp::Invoke(method.id(), dispatch),
                self.context.declared(method.holder(), method.signature().result),
            ),
        };
        let result = self.throwing(op, type_of(method.result), args)?;
        Ok(self.builder.known(result, knowledge))
    }
}
