//! Switches with patterns (`SwitchBootstraps`). Primitive patterns, a preview feature, are left to the JDK.

use jaot_classfile::descriptor::class_name;
use jaot_classfile::instruction::{Condition, Invoke, Shuffle};
use jaot_classfile::write::{Assembler, ClassWriter, Label};
use jaot_classfile::{Constant, Instruction as I, Kind, Mutf8, access};

use crate::site::Site;
use crate::{LINK_METHOD, STRING};

pub const FACTORY: &str = "java/lang/runtime/SwitchBootstraps";

const ENUM: &str = "java/lang/Enum";
const SELECTOR: I<'_> = I::Load(Kind::Reference, 0);
const RESTART: I<'_> = I::Load(Kind::Int, 1);

enum Case<'a> {
    Class(&'a Mutf8),
    String(&'a Mutf8),
    Integer(i32),
    /// Matched by name, since a constant that no longer exists must simply never match.
    EnumConstant {
        class: Vec<u8>,
        name: &'a Mutf8,
    },
}

pub fn generate(site: &mut Site<'_>, is_enum_switch: bool) -> Option<ClassWriter> {
    let [selector, restart] = site.signature.parameters[..] else { return None };
    (Kind::of(selector) == Kind::Reference && restart == "I" && site.signature.result == "I").then_some(())?;
    let mut cases = Vec::new();
    while let Some(index) = site.arguments.next() {
        let case = read_case(site, index)?;
        cases.push(match case {
            _ if !is_enum_switch => case,
            Case::String(name) => Case::EnumConstant { class: class_name(selector).to_vec(), name },
            Case::Class(class) if class == class_name(selector) => case,
            _ => return None,
        });
    }
    let mut class = site.start_class("$$TypeSwitch");
    class.method(access::STATIC, LINK_METHOD, site.signature.descriptor, |code| select(code, &cases, is_enum_switch));
    Some(class)
}

fn read_case<'a>(site: &mut Site<'a>, index: u16) -> Option<Case<'a>> {
    Some(match site.caller.pool.get(index) {
        Constant::Integer(value) => Case::Integer(value),
        Constant::String { .. } => Case::String(site.string_at(index)?),
        Constant::Class { name } => {
            let name = site.caller.pool.utf8(name).ok()?;
            site.resolve_class(name);
            Case::Class(name)
        }
        _ => {
            let [class, name] = described(site, index, "java/lang/Enum$EnumDesc", "Ljava/lang/constant/ClassDesc;")?;
            let [class] = described(site, class, "java/lang/constant/ClassDesc", "")?;
            let (class, name) = (site.string_at(class)?, site.string_at(name)?);
            (!name.is_empty() && !class.iter().chain(name.iter()).any(|byte| b"/;[".contains(byte))).then_some(())?;
            let class: Vec<_> = class.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
            site.resolve_class(&class);
            Case::EnumConstant { class, name }
        }
    })
}

/// The arguments of a dynamic constant whose value is `class.of(..)`, with `first_parameter` and a string.
fn described<const N: usize>(site: &Site<'_>, index: u16, class: &str, first_parameter: &str) -> Option<[u16; N]> {
    let pool = site.caller.pool;
    let Constant::Dynamic { bootstrap, .. } = pool.get(index) else { return None };
    let bootstrap = site.caller.attributes.bootstrap_method(pool, bootstrap)?;
    let (&factory, arguments) = bootstrap.arguments.split_first()?;
    let (invoker, factory) = (site.static_method(bootstrap.handle)?, site.static_method(factory)?);
    let is_described = invoker.class == "java/lang/invoke/ConstantBootstraps"
        && invoker.name == "invoke"
        && factory.class == class
        && factory.name == "of"
        && factory.descriptor == &*format!("({first_parameter}Ljava/lang/String;)L{class};")
        && class_name(pool.name_and_type(index).ok()?.1) == class;
    arguments.try_into().ok().filter(|_| is_described)
}

/// Returns -1 for null, and else the position of the first matching case from the restart index on.
fn select(code: &mut Assembler<'_>, cases: &[Case<'_>], is_enum_switch: bool) {
    code.max_stack = 2;
    let (null, bad_restart) = (code.label(), code.label());
    let starts: Vec<_> = (0..=cases.len()).map(|_| code.label()).collect();
    let check_restart = |code: &mut Assembler<'_>| {
        code.emit(RESTART).emit(I::Int(starts.len() as i32));
        code.invoke(Invoke::Static, "java/util/Objects", "checkIndex", "(II)I").emit(I::Shuffle(Shuffle::Pop));
    };
    code.emit(SELECTOR).emit(I::IfZero(Kind::Reference, Condition::Eq, null));
    // Without guards, a switch never restarts.
    code.emit(RESTART).emit(I::IfZero(Kind::Int, Condition::Eq, starts[0]));
    code.emit(RESTART).table_switch(&starts, bad_restart).bind(bad_restart);
    check_restart(code);
    code.bind(null);
    if !is_enum_switch || cases.is_empty() || cases.iter().any(|case| matches!(case, Case::Class(_))) {
        check_restart(code);
    }
    code.emit(I::Int(-1)).emit(I::Return(Kind::Int));
    for (position, &start) in starts.iter().enumerate() {
        code.bind(start);
        if let Some(case) = cases.get(position) {
            test(code, case, starts[position + 1]);
        }
        code.emit(I::Int(position as i32)).emit(I::Return(Kind::Int));
    }
}

/// Goes on if the selector matches, and else jumps to `next`.
fn test(code: &mut Assembler<'_>, case: &Case<'_>, next: Label) {
    let require_instance = |code: &mut Assembler<'_>, class: &Mutf8, otherwise| {
        code.emit(SELECTOR).class(I::InstanceOf, class).emit(I::IfZero(Kind::Int, Condition::Eq, otherwise));
    };
    let call_on = |code: &mut Assembler<'_>, class: &str, name: &str, descriptor: &str| {
        code.emit(SELECTOR).class(I::CheckCast, class).invoke(Invoke::Virtual, class, name, descriptor);
    };
    let require_equal = |code: &mut Assembler<'_>| {
        code.invoke(Invoke::Virtual, STRING, "equals", "(Ljava/lang/Object;)Z");
        code.emit(I::IfZero(Kind::Int, Condition::Eq, next));
    };
    match case {
        Case::Class(class) => require_instance(code, class, next),
        Case::String(text) => require_equal(code.string(text).emit(SELECTOR)),
        Case::EnumConstant { class, name } => {
            require_instance(code, Mutf8::from_bytes(class), next);
            require_instance(code, Mutf8::new(ENUM), next);
            call_on(code.string(name), ENUM, "name", "()Ljava/lang/String;");
            require_equal(code);
        }
        Case::Integer(value) => {
            let (not_number, compare) = (code.label(), code.label());
            require_instance(code, Mutf8::new("java/lang/Number"), not_number);
            call_on(code, "java/lang/Number", "intValue", "()I");
            code.emit(I::Goto(compare)).bind(not_number);
            require_instance(code, Mutf8::new(Kind::Char.wrapper()), next);
            call_on(code, Kind::Char.wrapper(), "charValue", "()C");
            code.bind(compare).emit(I::Int(*value)).emit(I::If(Kind::Int, Condition::Ne, next));
        }
    }
}
