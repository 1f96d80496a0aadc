//! Prints a class file's constants and bytecode, in the notation of `javap`.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use jaot_classfile::{ClassFile, Code, Constant, ConstantPool, Instruction, Member, access};

/// By opcode.
const MNEMONICS: &str = "nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 \
    lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload \
    iload_0 iload_1 iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 \
    dload_2 dload_3 aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore \
    lstore fstore dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 \
    fstore_1 fstore_2 fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore \
    fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd \
    fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl \
    lshl ishr lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b \
    i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge \
    if_icmpgt if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn \
    areturn return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface \
    invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide \
    multianewarray ifnull ifnonnull goto_w jsr_w";

const REFERENCE_KINDS: &str = "? getField getStatic putField putStatic invokeVirtual invokeStatic invokeSpecial \
    newInvokeSpecial invokeInterface";

const MODIFIERS: [(u16, &str); 7] = [
    (access::PUBLIC, "public "),
    (access::PRIVATE, "private "),
    (access::PROTECTED, "protected "),
    (access::STATIC, "static "),
    (access::FINAL, "final "),
    (access::NATIVE, "native "),
    (access::ABSTRACT, "abstract "),
];

pub fn print(class: &ClassFile<'_>, method: Option<&str>) -> Result<()> {
    let out = &mut BufWriter::new(io::stdout().lock());
    if method.is_none() {
        print_class(out, class)?;
    }
    let wanted = method.unwrap_or_default();
    for method in class.methods.iter().filter(|method| method.name.to_string().contains(wanted)) {
        writeln!(out, "\n{}", declaration(method))?;
        if let Some(code) = method.attributes.code(class.pool())? {
            print_code(out, &code, class.pool())?;
        }
    }
    Ok(out.flush()?)
}

fn modifiers(flags: u16) -> String {
    MODIFIERS.iter().filter(|(flag, _)| flags & flag != 0).map(|(_, word)| *word).collect()
}

fn declaration(member: &Member<'_>) -> String {
    format!("{}{}:{}", modifiers(member.access), member.name, member.descriptor)
}

fn print_class(out: &mut impl Write, class: &ClassFile<'_>) -> io::Result<()> {
    let kind = if class.access & access::INTERFACE == 0 { "class" } else { "interface" };
    writeln!(out, "{}{kind} {}", modifiers(class.access), class.name.dotted())?;
    class.super_name.iter().try_for_each(|name| writeln!(out, "  extends {}", name.dotted()))?;
    class.interfaces.iter().try_for_each(|name| writeln!(out, "  implements {}", name.dotted()))?;
    writeln!(out, "  version {}.{}\n\nConstant pool:", class.major_version, class.minor_version)?;
    for index in 1..class.pool().count() {
        if let Some((kind, text)) = describe(class.pool(), index) {
            writeln!(out, "{:>6} = {kind:<19}{text}", format!("#{index}"))?;
        }
    }
    class.fields.iter().try_for_each(|field| writeln!(out, "\n{}", declaration(field)))
}

/// A constant's kind and meaning.
fn describe(pool: ConstantPool<'_, '_>, index: u16) -> Option<(&'static str, String)> {
    let text = |index| pool.utf8(index).map_or("?".into(), |text| text.to_string().escape_debug().to_string());
    let pair =
        |index| pool.name_and_type(index).map_or("?".into(), |(name, descriptor)| format!("{name}:{descriptor}"));
    let member =
        |index| pool.member(index).map_or("?".into(), |it| format!("{}.{}:{}", it.class, it.name, it.descriptor));
    Some(match pool.get(index) {
        Constant::Unusable => return None,
        Constant::Utf8(_) => ("Utf8", text(index)),
        Constant::Integer(value) => ("Integer", value.to_string()),
        Constant::Float(value) => ("Float", format!("{value:?}f")),
        Constant::Long(value) => ("Long", format!("{value}l")),
        Constant::Double(value) => ("Double", format!("{value:?}d")),
        Constant::Class { name } => ("Class", text(name)),
        Constant::String { text: index } => ("String", text(index)),
        Constant::Field { .. } => ("Fieldref", member(index)),
        Constant::Method { .. } => ("Methodref", member(index)),
        Constant::InterfaceMethod { .. } => ("InterfaceMethodref", member(index)),
        Constant::NameAndType { .. } => ("NameAndType", pair(index)),
        Constant::MethodHandle { kind, member: index } => {
            let kind = REFERENCE_KINDS.split(' ').nth(kind.into()).unwrap_or("?");
            ("MethodHandle", format!("REF_{kind} {}", member(index)))
        }
        Constant::MethodType { descriptor } => ("MethodType", text(descriptor)),
        Constant::Dynamic { bootstrap, .. } => ("Dynamic", format!("#{bootstrap}:{}", pair(index))),
        Constant::InvokeDynamic { bootstrap, .. } => ("InvokeDynamic", format!("#{bootstrap}:{}", pair(index))),
        Constant::Module { name } => ("Module", text(name)),
        Constant::Package { name } => ("Package", text(name)),
    })
}

fn print_code(out: &mut impl Write, code: &Code<'_>, pool: ConstantPool<'_, '_>) -> Result<()> {
    let mnemonics: Vec<_> = MNEMONICS.split(' ').collect();
    writeln!(out, "  stack={}, locals={}", code.max_stack, code.max_locals)?;
    for decoded in code.instructions() {
        let (offset, instruction) = decoded?;
        let mnemonic_at = |offset: u32| mnemonics[usize::from(code.bytecode[offset as usize])];
        let mnemonic = match mnemonic_at(offset) {
            "wide" => format!("{}_w", mnemonic_at(offset + 1)),
            plain => plain.into(),
        };
        let has_implied_operand = mnemonic.ends_with(|last: char| last.is_ascii_digit());
        let operands = if has_implied_operand { String::new() } else { operands(instruction, pool) };
        writeln!(out, "{}", format!("{offset:>6}: {mnemonic:<13} {operands}").trim_end())?;
    }
    for handler in code.handlers() {
        let class = pool.class_name(handler.catch_type).map_or("any".into(), ToString::to_string);
        writeln!(out, "  from {} to {} catch {class} at {}", handler.start, handler.end, handler.handler)?;
    }
    Ok(())
}

fn operands(instruction: Instruction<'_>, pool: ConstantPool<'_, '_>) -> String {
    use Instruction as I;
    let constant = |index, more: String| {
        let (kind, text) = describe(pool, index).unwrap_or_default();
        format!("{:<19} // {kind} {text}", format!("#{index}{more}"))
    };
    match instruction {
        I::Int(value) => value.to_string(),
        I::Load(_, local) | I::Store(_, local) | I::Ret(local) => local.to_string(),
        I::Increment(local, amount) => format!("{local}, {amount}"),
        I::IfZero(.., target) | I::If(.., target) | I::Goto(target) | I::Jsr(target) => target.to_string(),
        I::Switch(switch) => {
            let cases: String = switch.cases().map(|(key, target)| format!("{key}: {target}, ")).collect();
            format!("{{ {cases}default: {} }}", switch.default)
        }
        I::NewPrimitiveArray(kind) => format!("{kind:?}").to_lowercase(),
        I::NewMultiArray { class, dimensions } => constant(class, format!(", {dimensions}")),
        I::Constant(index)
        | I::WideConstant(index)
        | I::GetStatic(index)
        | I::PutStatic(index)
        | I::GetField(index)
        | I::PutField(index)
        | I::Invoke(_, index)
        | I::InvokeDynamic(index)
        | I::New(index)
        | I::NewReferenceArray(index)
        | I::CheckCast(index)
        | I::InstanceOf(index) => constant(index, String::new()),
        _ => String::new(),
    }
}
