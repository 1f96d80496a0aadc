//! The parser on the whole JDK and on damaged files, and the writer against the parser.

use fastrand::Rng;
use jaot_classfile::instruction::{Condition, Invoke};
use jaot_classfile::write::ClassWriter;
use jaot_classfile::{ClassFile, FormatError, Instruction, Kind, MethodDescriptor, Mutf8, Result, access};
use jaot_sources::{JImage, Jdk};

fn image() -> JImage {
    JImage::open(&Jdk::find().unwrap()).unwrap()
}

/// Decodes the members and their code, and returns the number of instructions.
fn decode(class: &ClassFile<'_>) -> Result<usize> {
    let mut count = 0;
    for method in &class.methods {
        MethodDescriptor::parse(method.descriptor)?;
        for instruction in method.attributes.code(class.pool())?.iter().flat_map(|code| code.instructions()) {
            if let (_, Instruction::Invoke(_, index) | Instruction::GetField(index)) = instruction? {
                class.pool().member(index)?;
            }
            count += 1;
        }
    }
    Ok(count)
}

#[test]
fn decodes_every_class_of_the_jdk() {
    let (image, mut instructions) = (image(), 0);
    for module in image.module_names() {
        for path in image.resource_names(module) {
            let Some(name) = path.strip_suffix(b".class") else { continue };
            let class = ClassFile::parse(image.resource(module, &path).unwrap().unwrap()).unwrap();
            assert_eq!(&**class.name, name);
            instructions += decode(&class).unwrap();
        }
    }
    assert!(instructions > 1_000_000);
}

#[test]
fn every_prefix_of_a_class_is_truncated() {
    let image = image();
    let bytes = image.resource("java.base", b"java/util/Optional.class").unwrap().unwrap();
    for length in 0..bytes.len() {
        assert_eq!(ClassFile::parse(&bytes[..length]).err(), Some(FormatError::Truncated));
    }
    assert_eq!(ClassFile::parse(&[bytes, &[0]].concat()).err(), Some(FormatError::TrailingBytes));
}

#[test]
fn damage_gives_errors_and_no_panic() {
    let (image, mut random) = (image(), Rng::with_seed(1));
    let original = image.resource("java.base", b"java/util/Comparator.class").unwrap().unwrap();
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..3000 {
        let mut bytes = original.to_vec();
        (0..random.u8(1..4)).for_each(|_| bytes[random.usize(..original.len())] = random.u8(..));
        let result = ClassFile::parse(&bytes).and_then(|class| {
            let pool = class.pool();
            class.attributes.inner_classes(pool);
            class.attributes.annotation_types(pool);
            class.attributes.bootstrap_method(pool, random.u16(..8));
            for code in class.methods.iter().filter_map(|method| method.attributes.code(pool).ok()?) {
                code.line_number(pool, 3);
                code.local_variables(pool);
            }
            decode(&class)
        });
        *if result.is_ok() { &mut accepted } else { &mut refused } += 1;
    }
    assert!(accepted > 100 && refused > 100);
}

#[test]
fn text_survives_encoding() {
    let mut random = Rng::with_seed(2);
    for _ in 0..1000 {
        let units: Vec<_> = (0..random.u8(..12)).map(|_| random.u16(..) >> random.u8(..16)).collect();
        let bytes = Mutf8::encode(units.iter().copied());
        assert!(!bytes.contains(&0));
        assert_eq!(Mutf8::from_bytes(&bytes).utf16().collect::<Vec<_>>(), units);
        assert_eq!(Mutf8::from_bytes(&bytes).to_string(), String::from_utf16_lossy(&units));
    }
}

#[test]
fn assembled_code_decodes_to_itself() {
    use Instruction as I;
    let mut random = Rng::with_seed(3);
    let mut next = |_| {
        let kind = *random.choice(&[Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference]).unwrap();
        let operand = random.u16(..60_000) >> random.u8(..16);
        let value = random.i16(..) >> random.u8(..16);
        // The only label is the first, and is bound at offset zero.
        let choices = [
            I::Int(value.into()),
            I::Constant(operand),
            I::Load(kind, operand),
            I::Store(kind, operand),
            I::Increment(operand, value),
            I::Ret(operand),
            I::Return(kind),
            I::ArrayLoad(kind),
            I::Invoke(Invoke::Special, operand),
            I::IfZero(Kind::Reference, Condition::Ne, 0),
            I::Goto(0),
        ];
        random.choice(choices).unwrap()
    };
    let instructions: Vec<_> = (0..2000).map(&mut next).collect();
    let mut writer = ClassWriter::new(0, "Sample", "java/lang/Object");
    writer.method(access::STATIC, "run", "()V", |code| {
        let start = code.label();
        instructions.iter().fold(code.bind(start), |code, &instruction| code.emit(instruction));
    });
    let bytes = writer.finish().unwrap();
    let class = ClassFile::parse(&bytes).unwrap();
    let code = class.methods[0].attributes.code(class.pool()).unwrap().unwrap();
    assert_eq!(code.instructions().map(|it| it.unwrap().1).collect::<Vec<_>>(), instructions);
}

#[test]
fn the_writer_refuses_what_the_format_cannot_hold() {
    let mut long_text = ClassWriter::new(0, "Sample", "java/lang/Object");
    long_text.pool.string(&*"x".repeat(0x10000));
    assert_eq!(long_text.finish(), None);

    let mut far_jump = ClassWriter::new(0, "Sample", "java/lang/Object");
    far_jump.method(access::STATIC, "run", "()V", |code| {
        let end = code.label();
        code.emit(Instruction::Goto(end)).raw(&[0; 0x8000]).bind(end);
    });
    assert_eq!(far_jump.finish(), None);
}
