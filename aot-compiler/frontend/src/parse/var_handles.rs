//! A `VarHandle`'s class has a static method for each access mode, which checks its own arguments. If the handle has
//! the class that the call's types suggest, and they need no conversion, compiled code calls that method directly.

use jaot_classfile::{Kind, MethodDescriptor};
use jaot_ir::{Condition, Dispatch, JavaOp, Op, Type, Value};
use jaot_vm::{Class, KnownField, Loader, Method};

use super::{Parser, Step};
use crate::constants::Provenance;
use crate::ids::{Id, type_of};

static IS_EXACT: KnownField<bool> = KnownField::new("java/lang/invoke/VarHandle", "exact");

fn likely_class(mode: &Method, signature: MethodDescriptor) -> Option<&'static Class> {
    let values = match str::from_utf8(mode.name()).ok()? {
        name if name.contains("ompareAnd") => 2,
        name if name.starts_with("set") || name.starts_with("getAnd") => 1,
        _ => 0,
    };
    let parameters: Vec<_> = signature.parameters().collect();
    let (coordinates, operands) = parameters.split_at(parameters.len().checked_sub(values)?);
    let kind = Kind::of(operands.first().unwrap_or(&signature.result));
    let word = if kind == Kind::Reference { "reference" } else { kind.name() };
    let plural = format!("{}{}s", word[..1].to_uppercase(), &word[1..]);
    let name = match coordinates {
        [] => format!("{plural}$FieldStaticReadWrite"),
        [_] => format!("{plural}$FieldInstanceReadWrite"),
        [array, _] if *array == "[B" && kind != Kind::Byte => format!("ByteArrayAs{plural}$ArrayHandle"),
        [buffer, _] if *buffer == "Ljava/nio/ByteBuffer;" => format!("ByteArrayAs{plural}$ByteBufferHandle"),
        [_, _] => format!("{plural}$Array"),
        _ => return None,
    };
    Loader::boot().load(format!("java/lang/invoke/VarHandle{name}").as_str()).ok()
}

fn implementation(class: &'static Class, mode: &Method, signature: MethodDescriptor) -> Option<&'static Method> {
    class.lineage().flat_map(|class| class.methods()).find(|method| {
        method.is_static()
            && method.name() == mode.name()
            && method.argument_kinds().skip(1).eq(signature.parameter_kinds())
            && method.signature().parameters().skip(1).all(|it| it.len() == 1 || it == "Ljava/lang/Object;")
            && [Kind::Void, method.result].contains(&signature.result_kind())
    })
}

impl Parser<'_> {
    pub(super) fn access_variable(&mut self, mode: &Method, signature: MethodDescriptor, args: Vec<Value>) -> Step {
        let ty = type_of(signature.result_kind());
        let done = self.builder.new_block();
        let result = (ty != Type::Void).then(|| self.builder.graph.add_param(done, ty));
        let class = match self.builder.graph[args[0]].op {
            Op::Java(JavaOp::Object(handle)) => Some(Provenance::of(handle).class()),
            _ => likely_class(mode, signature),
        };
        let direct = class.and_then(|class| Some((class, implementation(class, mode, signature)?)));
        if let (Some((class, target)), Ok(wanted)) = (direct, self.method.holder().loader().load_type(signature.result))
        {
            let other = self.builder.cold_block();
            let (actual, expected) = (self.builder.class_of(args[0]), self.builder.class(class.id()));
            let has_class = self.builder.compare(Condition::Eq, actual, expected);
            self.builder.require(has_class, other);
            let is_exact = self.read(IS_EXACT.field(), args[0]);
            let converts = self.builder.compare_with(Condition::Eq, is_exact, 0);
            self.builder.require(converts, other);
            // The handle's existence shows that its class is initialised.
            let value = self.throwing(JavaOp::Invoke(target.id(), Dispatch::Direct), type_of(target.result), &args)?;
            if ty == Type::Ref {
                self.cast(value, wanted)?;
            }
            self.builder.jump(done, result.map(|_| value).as_slice());
            self.builder.block = other;
        }
        let value = self.call_linked(signature, args)?;
        self.builder.enter(done, result.map(|_| value).as_slice());
        result.into_iter().for_each(|result| self.push(result));
        Ok(())
    }
}
