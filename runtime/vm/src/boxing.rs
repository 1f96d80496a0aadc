//! Primitive values in their wrapper objects.

use jaot_classfile::Kind;

use crate::arena::Slot;
use crate::known::jdk_class;
use crate::{Field, FromValue, Method, Object, Result, Value, call};

static VALUE_FIELDS: [Slot<Field>; 8] = [const { Slot::empty() }; 8];
static FACTORIES: [Slot<Method>; 8] = [const { Slot::empty() }; 8];

fn value_field(kind: Kind) -> &'static Field {
    let slot = &VALUE_FIELDS[kind as usize];
    slot.get().unwrap_or_else(|| slot.fill(jdk_class(kind.wrapper()).field_named("value").expect("a wrapper's field")))
}

/// The kind and value in a wrapper object, or `None` for any other object.
pub fn unbox(object: Object) -> Option<(Kind, Value)> {
    let likeliest_first =
        [Kind::Int, Kind::Long, Kind::Double, Kind::Boolean, Kind::Float, Kind::Char, Kind::Byte, Kind::Short];
    let field = likeliest_first.into_iter().map(value_field).find(|field| field.holder() == object.class())?;
    Some((field.kind, field.get(object)))
}

/// What the wrapper's `valueOf` returns for a primitive; a reference itself; null for `void`.
pub fn value_of(kind: Kind, value: Value) -> Result<Option<Object>> {
    let Some(slot) = FACTORIES.get(kind as usize) else {
        return if kind == Kind::Void { Ok(None) } else { FromValue::from_value(value) };
    };
    let factory = slot.get().unwrap_or_else(|| {
        let descriptor = format!("({})L{};", char::from(kind.letter()), kind.wrapper());
        slot.fill(
            jdk_class(kind.wrapper()).declared_method("valueOf", descriptor.as_str()).expect("a wrapper's factory"),
        )
    });
    factory.holder().initialize()?;
    FromValue::from_value(call(factory, &[value])?)
}
