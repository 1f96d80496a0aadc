//! The messages of implicit `NullPointerException`s (JEP 358), in HotSpot's words.

mod sources;

use jaot_classfile::instruction::Invoke;
use jaot_classfile::{Code, ConstantPool, Instruction, Kind, MethodDescriptor, Mutf8, descriptor};

use sources::Stack;

/// How many fields and arrays deep an expression is spelled out.
const MOST_DETAIL: u32 = 5;
/// Indices within indices do not count as detail, so this bounds them.
const MOST_PARTS: u32 = 256;

/// The message for the instruction at `offset` having met null. There is none for an instruction that cannot, which
/// includes the constructor call of an exception that the program creates itself.
pub fn null_pointer_message(
    pool: ConstantPool<'_, '_>,
    code: &Code<'_>,
    is_static: bool,
    descriptor: &Mutf8,
    offset: u32,
) -> Option<String> {
    let (instruction, _) = Instruction::decode(code.bytecode, offset).ok()?;
    let action = failed_action(pool, instruction)?;
    // The reference is always the deepest operand.
    let depth = sources::effect(pool, instruction)?.0 - 1;
    let stacks = sources::stacks(pool, code, offset).unwrap_or_default();
    let mut method = Method { pool, code, is_static, descriptor, stacks, parts: 0 };
    Some(match method.source(offset, depth) {
        None => action,
        Some((_, source)) => {
            let lead = if let Instruction::Invoke(..) = source { "the return value of " } else { "" };
            match method.expression(offset, depth, MOST_DETAIL) {
                Some(expression) => format!("{action} because {lead}\"{expression}\" is null"),
                // HotSpot has begun the clause by the time it finds that it has no words for the source.
                None => format!("{action} because \""),
            }
        }
    })
}

fn failed_action(pool: ConstantPool<'_, '_>, instruction: Instruction<'_>) -> Option<String> {
    let element = |kind: Kind| if kind == Kind::Byte { "byte/boolean" } else { kind.name() };
    Some(match instruction {
        Instruction::ArrayLoad(kind) => format!("Cannot load from {} array", element(kind)),
        Instruction::ArrayStore(kind) => format!("Cannot store to {} array", element(kind)),
        Instruction::ArrayLength => "Cannot read the array length".into(),
        Instruction::Throw => "Cannot throw exception".into(),
        Instruction::MonitorEnter => "Cannot enter synchronized block".into(),
        Instruction::MonitorExit => "Cannot exit synchronized block".into(),
        Instruction::GetField(index) => format!("Cannot read field \"{}\"", pool.member(index).ok()?.name),
        Instruction::PutField(index) => format!("Cannot assign field \"{}\"", pool.member(index).ok()?.name),
        Instruction::Invoke(invoke, index) if invoke != Invoke::Static && pool.member(index).ok()?.name != "<init>" => {
            format!("Cannot invoke \"{}\"", method_name(pool, index)?)
        }
        _ => return None,
    })
}

fn class_name(name: &Mutf8) -> String {
    match &**name {
        b"java/lang/Object" => "Object".into(),
        b"java/lang/String" => "String".into(),
        _ => name.dotted(),
    }
}

fn method_name(pool: ConstantPool<'_, '_>, index: u16) -> Option<String> {
    let method = pool.member(index).ok()?;
    let parameters = MethodDescriptor::parse(method.descriptor).ok()?.parameters().map(|parameter| {
        let name = descriptor::source_name(parameter);
        // HotSpot compares only the start, and so shortens `StringBuilder` too.
        let short = name.strip_prefix("java.lang.").filter(|it| it.starts_with("Object") || it.starts_with("String"));
        short.unwrap_or(&name).to_owned()
    });
    Some(format!("{}.{}({})", class_name(method.class), method.name, parameters.collect::<Vec<_>>().join(", ")))
}

struct Method<'m> {
    pool: ConstantPool<'m, 'm>,
    code: &'m Code<'m>,
    is_static: bool,
    descriptor: &'m Mutf8,
    stacks: Vec<Option<Stack>>,
    parts: u32,
}

impl<'m> Method<'m> {
    fn stack(&self, offset: u32) -> Option<&Stack> {
        self.stacks.get(offset as usize)?.as_ref()
    }

    /// The instruction that pushed an operand of the one at `offset`.
    fn source(&self, offset: u32, depth: usize) -> Option<(u32, Instruction<'m>)> {
        let source = self.stack(offset)?.source(depth)?;
        Some((source, Instruction::decode(self.code.bytecode, source).ok()?.0))
    }

    /// An operand of the instruction at `offset`, as source code.
    fn expression(&mut self, offset: u32, depth: usize, detail: u32) -> Option<String> {
        self.parts += 1;
        let (source, instruction) = self.source(offset, depth).filter(|_| detail > 0 && self.parts <= MOST_PARTS)?;
        Some(match instruction {
            Instruction::Null => "null".into(),
            Instruction::Int(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, slot) => {
                self.variable(source, slot, !self.stack(offset)?.may_have_written(slot))?
            }
            Instruction::ArrayLoad(Kind::Int | Kind::Reference) => {
                let (array, index) = (self.expression(source, 1, detail - 1), self.expression(source, 0, detail));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => {
                let field = self.pool.member(index).ok()?;
                format!("{}.{}", class_name(field.class), field.name)
            }
            Instruction::GetField(index) => {
                let name = self.pool.member(index).ok()?.name;
                self.expression(source, 0, detail - 1).map_or_else(|| name.to_string(), |it| format!("{it}.{name}"))
            }
            Instruction::Invoke(_, index) => method_name(self.pool, index)?,
            _ => return None,
        })
    }

    fn variable(&self, offset: u32, slot: u16, is_unwritten: bool) -> Option<String> {
        for variable in self.code.local_variables(self.pool) {
            let start = u32::from(variable.start);
            if variable.slot == slot && (start..start + u32::from(variable.length)).contains(&offset) {
                return Some(self.pool.utf8(variable.name).ok()?.to_string());
            }
        }
        let mut end = usize::from(!self.is_static);
        if is_unwritten && usize::from(slot) < end {
            return Some("this".into());
        }
        let parameter = MethodDescriptor::parse(self.descriptor).ok()?.parameter_kinds().position(|kind| {
            end += usize::from(kind.slots());
            usize::from(slot) < end
        });
        Some(match parameter.filter(|_| is_unwritten) {
            Some(position) => format!("<parameter{}>", position + 1),
            None => format!("<local{slot}>"),
        })
    }
}
