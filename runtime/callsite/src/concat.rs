//! String concatenation (`StringConcatFactory`), on the routines of `StringConcatHelper`.

use jaot_classfile::instruction::{Arithmetic, Invoke, Shuffle};
use jaot_classfile::write::{Assembler, ClassWriter};
use jaot_classfile::{Instruction as I, Kind, Mutf8, access};

use crate::site::Site;
use crate::{LINK_METHOD, STRING};

pub const FACTORY: &str = "java/lang/invoke/StringConcatFactory";
pub const PLAIN: &str = "Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;";
pub const WITH_RECIPE: &str =
    "Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";

const HELPER: &str = "java/lang/StringConcatHelper";
const MOST_ARGUMENT_SLOTS: u16 = 200;
const TAG_ARGUMENT: u8 = 1;
const TAG_CONSTANT: u8 = 2;

pub fn generate(site: &mut Site<'_>, has_recipe: bool) -> Option<ClassWriter> {
    let values: Vec<_> = site.signature.variables(0).collect();
    let texts = if has_recipe { read_recipe(site)? } else { vec![Vec::new(); values.len() + 1] };
    let result = site.signature.result;
    let returns_string = result == "Ljava/lang/String;" || result == "Ljava/lang/Object;";
    if !returns_string || texts.len() != values.len() + 1 || site.signature.slots() > MOST_ARGUMENT_SLOTS {
        return None;
    }
    let mut class = site.start_class("$$StringConcat");
    class.method(access::STATIC, LINK_METHOD, site.signature.descriptor, |code| concatenate(code, &texts, &values));
    Some(class)
}

/// The texts before, between and after the arguments.
fn read_recipe(site: &mut Site<'_>) -> Option<Vec<Vec<u8>>> {
    let mut texts = vec![Vec::new()];
    for &byte in site.string()?.iter() {
        match byte {
            TAG_ARGUMENT => texts.push(Vec::new()),
            TAG_CONSTANT => texts.last_mut()?.extend(site.string()?.iter()),
            _ => texts.last_mut()?.push(byte),
        }
    }
    Some(texts)
}

/// Returns the values of local variables, joined with the `texts` around them.
pub fn concatenate(code: &mut Assembler<'_>, texts: &[Vec<u8>], values: &[(Kind, u16)]) {
    const OF_OBJECT: &str = "(Ljava/lang/Object;)Ljava/lang/String;";
    const OF_TWO: &str = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/String;";
    code.max_stack = 6;
    let texts: Vec<_> = texts.iter().map(|text| Mutf8::from_bytes(text)).collect();
    let text_count = texts.iter().filter(|text| !text.is_empty()).count();
    let part_count = text_count + values.len();
    if let (&[(kind, slot)], 0) = (values, text_count)
        && kind != Kind::Reference
    {
        let descriptor = format!("({})Ljava/lang/String;", parameter(kind));
        code.emit(I::Load(kind, slot)).invoke(Invoke::Static, STRING, "valueOf", &*descriptor);
    } else if part_count <= 2 && values.iter().all(|&(kind, _)| kind == Kind::Reference) {
        for (position, text) in texts.iter().enumerate() {
            if !text.is_empty() || values.is_empty() {
                code.string(text);
            }
            if let Some(&(kind, slot)) = values.get(position) {
                code.emit(I::Load(kind, slot));
            }
        }
        let (name, descriptor) = if part_count == 2 { ("simpleConcat", OF_TWO) } else { ("newStringOf", OF_OBJECT) };
        code.invoke(Invoke::Static, HELPER, name, descriptor);
    } else {
        let values: Vec<_> = values.iter().map(|&(kind, slot)| stringify(code, kind, slot)).collect();
        fill_exact_array(code, &texts, &values);
    }
    code.emit(I::Return(Kind::Reference));
}

/// The descriptor under which the JDK's routines take a value of this kind.
fn parameter(kind: Kind) -> &'static str {
    match kind {
        Kind::Boolean => "Z",
        Kind::Char => "C",
        Kind::Long => "J",
        Kind::Float => "F",
        Kind::Double => "D",
        Kind::Reference => "Ljava/lang/String;",
        _ => "I",
    }
}

/// Turns a value whose length is not known beforehand into a string, and returns the variable that now holds it.
fn stringify(code: &mut Assembler<'_>, kind: Kind, slot: u16) -> (Kind, u16) {
    let source = match kind {
        Kind::Reference => "Ljava/lang/Object;",
        Kind::Float | Kind::Double => parameter(kind),
        _ => return (kind, slot),
    };
    code.emit(I::Load(kind, slot));
    code.invoke(Invoke::Static, HELPER, "stringOf", &*format!("({source})Ljava/lang/String;"));
    code.emit(I::Store(Kind::Reference, slot));
    (Kind::Reference, slot)
}

/// Measures the result, allocates its array once, fills it from the end, and leaves the string on the stack.
fn fill_exact_array(code: &mut Assembler<'_>, texts: &[&Mutf8], values: &[(Kind, u16)]) {
    let [coder, index, array] = [Kind::Int, Kind::Int, Kind::Reference].map(|kind| code.local(kind));
    let [load_coder, load_index] = [coder, index].map(|slot| I::Load(Kind::Int, slot));
    let load_array = I::Load(Kind::Reference, array);
    let (units, suffix) = (texts.iter().flat_map(|text| text.utf16()), texts[values.len()]);

    let is_utf16 = units.clone().any(|unit| unit > 0xff);
    code.emit(I::Int(is_utf16.into()));
    for &(kind, slot) in values.iter().filter(|(kind, _)| !is_utf16 && matches!(kind, Kind::Char | Kind::Reference)) {
        code.emit(I::Load(kind, slot));
        match kind {
            Kind::Char => code.invoke(Invoke::Static, HELPER, "stringCoder", "(C)B"),
            _ => code.invoke(Invoke::Virtual, STRING, "coder", "()B"),
        };
        code.emit(I::Arithmetic(Kind::Int, Arithmetic::Or));
    }
    code.emit(I::Store(Kind::Int, coder));

    // The suffix counts towards the length that is checked for overflow.
    code.emit(I::Int(units.count() as i32));
    for &(kind, slot) in values {
        code.emit(I::Load(kind, slot));
        code.invoke(Invoke::Static, HELPER, "stringSize", &*format!("(I{})I", parameter(kind)));
    }
    if !suffix.is_empty() {
        code.emit(I::Int(suffix.utf16().count() as i32)).emit(I::Arithmetic(Kind::Int, Arithmetic::Sub));
    }
    code.emit(I::Store(Kind::Int, index));

    if suffix.is_empty() {
        code.emit(load_index).emit(load_coder).emit(I::Arithmetic(Kind::Int, Arithmetic::Shl));
        code.invoke(Invoke::Static, HELPER, "newArray", "(I)[B");
    } else {
        code.string(suffix).emit(load_index).emit(load_coder);
        code.invoke(Invoke::Static, HELPER, "newArrayWithSuffix", "(Ljava/lang/String;IB)[B");
    }
    code.emit(I::Store(Kind::Reference, array)).emit(load_index);
    for (&(kind, slot), prefix) in values.iter().zip(texts).rev() {
        code.emit(load_coder).emit(load_array).emit(I::Load(kind, slot)).string(prefix);
        code.invoke(Invoke::Static, HELPER, "prepend", &*format!("(IB[B{}Ljava/lang/String;)I", parameter(kind)));
    }
    code.emit(I::Shuffle(Shuffle::Pop));
    code.class(I::New, STRING).emit(I::Shuffle(Shuffle::Dup)).emit(load_array).emit(load_coder);
    code.invoke(Invoke::Special, STRING, "<init>", "([BB)V");
}
