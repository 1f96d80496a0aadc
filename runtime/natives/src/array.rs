//! `System.arraycopy` and `java.lang.reflect.Array`.

use jaot_classfile::Kind;
use jaot_vm::native::Library;
use jaot_vm::{Array, Class, FromValue, Object, Result, Stored, Throw, Value, boxing, natives, throw};

macro_rules! with_accessors {
    ($($type:ty, $name:literal;)*) => {
        natives! {
            "java/lang/reflect/Array" {
                "getLength" => |array| length_of(array).map(|length| length as i32),
                "get" => |array, index| load(array, index).and_then(|(kind, value)| boxing::value_of(kind, value)),
                "set" => set,
                "newArray" => |component, length| Object::new_array(array_class(component, 1)?, length),
                "multiNewArray" => new_multi_array,
                $(
                    concat!("get", $name) => get_primitive::<$type>,
                    concat!("set", $name) => set_primitive::<$type>,
                )*
            }
        }
    };
}

pub const NATIVES: Library = with_accessors! {
    bool, "Boolean"; i8, "Byte"; u16, "Char"; i16, "Short"; i32, "Int"; i64, "Long"; f32, "Float"; f64, "Double";
};

fn illegal(message: &str) -> Throw {
    Throw::new(throw::ILLEGAL_ARGUMENT, message)
}

fn length_of(array: Object) -> Result<usize> {
    array.array_length().ok_or_else(|| illegal("Argument is not an array"))
}

/// The component class and the address of an element.
fn element(array: Object, index: i32) -> Result<(&'static Class, usize)> {
    let (length, head) = (length_of(array)?, &array.class().head);
    let index = usize::try_from(index).ok().filter(|&index| index < length);
    let index = index.ok_or_else(|| Throw::bare(throw::ARRAY_INDEX_OUT_OF_BOUNDS))?;
    Ok((
        array.class().component().expect("an array"),
        array.address() + head.base_size as usize + (index << head.element_shift),
    ))
}

fn load(array: Object, index: i32) -> Result<(Kind, Value)> {
    let (component, address) = element(array, index)?;
    // SAFETY: that is an element of this kind.
    Ok((component.kind(), unsafe { Value::load(component.kind(), address) }))
}

fn check_primitive(array: Object) -> Result<()> {
    let is_of_references = Array::<Option<Object>>::cast(array).is_some();
    if is_of_references { Err(illegal("Argument is not an array of primitive type")) } else { Ok(()) }
}

fn get_primitive<T: Stored + FromValue>(array: Object, index: i32) -> Result<T> {
    let (kind, value) = check_primitive(array).and_then(|()| load(array, index))?;
    T::from_value(widen(kind, value, T::KIND).ok_or_else(|| illegal("argument type mismatch"))?)
}

fn store_primitive(array: Object, index: i32, kind: Kind, value: Value) -> Result<()> {
    let (component, address) = element(array, index)?;
    let value = widen(kind, value, component.kind()).ok_or_else(|| illegal("argument type mismatch"))?;
    // SAFETY: that is an element of this kind.
    unsafe { value.store(component.kind(), address) };
    Ok(())
}

fn set_primitive<T: Stored + Into<Value>>(array: Object, index: i32, value: T) -> Result<()> {
    check_primitive(array).and_then(|()| store_primitive(array, index, T::KIND, value.into()))
}

fn set(array: Object, index: i32, value: Option<Object>) -> Result<()> {
    let Some(references) = Array::<Option<Object>>::cast(array) else {
        length_of(array)?;
        let boxed = value.ok_or_else(|| Throw::bare(throw::ILLEGAL_ARGUMENT))?;
        let (kind, value) = boxing::unbox(boxed).unwrap_or((Kind::Void, Value(0)));
        return store_primitive(array, index, kind, value);
    };
    let (component, _) = element(array, index)?;
    if value.is_some_and(|value| !value.is_instance_of(component)) {
        return Err(illegal("array element type mismatch"));
    }
    references.set(index as usize, value);
    Ok(())
}

fn array_class(component: &'static Class, dimensions: usize) -> Result<&'static Class> {
    let existing = std::iter::successors(component.component(), |class| class.component()).count();
    if component.kind() == Kind::Void || existing + dimensions > 255 {
        return Err(Throw::bare(throw::ILLEGAL_ARGUMENT));
    }
    (0..dimensions).try_fold(component, |class, _| class.array_class())
}

fn new_multi_array(component: &'static Class, lengths: Array<i32>) -> Result<Object> {
    let lengths: Vec<i32> = lengths.iter().collect();
    if !(1..=255).contains(&lengths.len()) {
        return Err(illegal("Wrong number of dimensions"));
    }
    Object::new_multi_array(array_class(component, lengths.len())?, &lengths)
}

pub fn copy(source: Object, from: i32, destination: Object, to: i32, length: i32) -> Result<()> {
    if source.try_array_copy(from, destination, to, length) {
        return Ok(());
    }
    let refuse = |message: String| Err(Throw::new(throw::ARRAY_STORE, format!("arraycopy: {message}")));
    let Some(component) = source.class().component() else {
        return refuse(format!("source type {} is not an array", source.class()));
    };
    let Some(target) = destination.class().component() else {
        return refuse(format!("destination type {} is not an array", destination.class()));
    };
    let name = |class: &Class| if class.is_primitive() { class.kind().name() } else { "object array" };
    if component.kind() != target.kind() {
        return refuse(format!("type mismatch: can not copy {}[] into {}[]", name(component), name(target)));
    }
    check_copy_bounds(name(component), (length_of(source)?, from), (length_of(destination)?, to), length)?;
    let [source, destination] =
        [source, destination].map(|array| Array::<Option<Object>>::cast(array).expect("references"));
    for index in 0..length as usize {
        match source.get(from as usize + index) {
            Some(element) if !element.is_instance_of(target) => {
                return refuse(match target.is_subtype_of(component) {
                    true => format!(
                        "element type mismatch: can not cast one of the elements of {component}[] to the type of the \
                         destination array, {target}"
                    ),
                    false => format!("type mismatch: can not copy {component}[] into {target}[]"),
                });
            }
            element => destination.set(to as usize + index, element),
        }
    }
    Ok(())
}

/// Each array is given as its length and the first index.
fn check_copy_bounds(name: &str, source: (usize, i32), destination: (usize, i32), length: i32) -> Result<()> {
    let sides = [("source", source), ("destination", destination)];
    let end = |start: i32| i64::from(start) + i64::from(length);
    let problem = if let Some((side, (size, start))) = sides.iter().find(|(_, (_, start))| *start < 0) {
        format!("{side} index {start} out of bounds for {name}[{size}]")
    } else if length < 0 {
        format!("length {length} is negative")
    } else if let Some((side, (size, start))) = sides.iter().find(|(_, (size, start))| end(*start) > *size as i64) {
        format!("last {side} index {} out of bounds for {name}[{size}]", end(*start))
    } else {
        return Ok(());
    };
    Err(Throw::new(throw::ARRAY_INDEX_OUT_OF_BOUNDS, format!("arraycopy: {problem}")))
}

/// A primitive value after a widening conversion (JLS 5.1.2), if there is one.
fn widen(from: Kind, value: Value, to: Kind) -> Option<Value> {
    use Kind::{Byte, Char, Double, Float, Int, Long, Short};
    let integer = if from == Long { value.0 as i64 } else { i64::from(value.0 as i32) };
    Some(match (from, to) {
        _ if from == to => value,
        (Byte, Short) | (Byte | Short | Char, Int) | (Byte | Short | Char | Int, Long) => integer.into(),
        (Byte | Short | Char | Int | Long, Float) => (integer as f32).into(),
        (Byte | Short | Char | Int | Long, Double) => (integer as f64).into(),
        (Float, Double) => f64::from(f32::from_bits(value.0 as u32)).into(),
        _ => return None,
    })
}
