//! Runs a program on `java` twice: as javac wrote it, and with each call site replaced by its generated class.
//!
//! The program lives in `java.lang` and loses its `private` flags, which stands in for the missing access checks.
//! HotSpot verifies the generated classes.

use std::fs;
use std::path::Path;
use std::process::Command;

use jaot_callsite::{Caller, LINK_METHOD, generate};
use jaot_classfile::{ClassFile, Instruction, Mutf8, access};
use jaot_sources::Jdk;

fn run(tool: &str, folder: &Path, arguments: &[&str]) -> String {
    let tool = Jdk::find().unwrap().home().join("bin").join(tool);
    let output = Command::new(tool).current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn utf8(text: &[u8]) -> Vec<u8> {
    [&[1], &(text.len() as u16).to_be_bytes()[..], text].concat()
}

fn position(part: &[u8], whole: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// Gives a generated class a name of its own, as defining it hidden would.
fn renamed(bytes: &[u8], name: &[u8]) -> Vec<u8> {
    let old = ClassFile::parse(bytes).unwrap().name;
    let start = position(old, bytes);
    let mut renamed = [&bytes[..start - 3], &utf8(name), &bytes[start + old.len()..]].concat();
    if !old.ends_with(b"$$Lambda") {
        // Code with branches and no stack map verifies only as an old version.
        renamed[7] = 49;
    }
    renamed
}

/// Turns each `invokedynamic` into an `invokestatic`, and writes the classes to `out`.
fn link(bytes: &[u8], out: &Path) {
    let class = ClassFile::parse(bytes).unwrap();
    let (pool, mut patched, mut constants) = (class.pool(), bytes.to_vec(), Vec::new());
    let mut next = pool.count();
    for code in class.methods.iter().filter_map(|method| method.attributes.code(pool).unwrap()) {
        for (offset, instruction) in code.instructions().map(Result::unwrap) {
            let Instruction::InvokeDynamic(index) = instruction else { continue };
            let (site_name, descriptor) = pool.name_and_type(index).unwrap();
            let site = generate(&Caller { name: class.name, pool, attributes: class.attributes }, index);
            let site = site.unwrap_or_else(|| panic!("{site_name}{descriptor} was not linked"));
            let name = format!("{}$$Site{next}", class.name);
            fs::write(out.join(format!("{name}.class")), renamed(&site.bytes, name.as_bytes())).unwrap();
            constants.extend([name.as_bytes(), LINK_METHOD.as_bytes(), descriptor].map(utf8).concat());
            for (tag, operands) in [(7, &[0][..]), (12, &[1, 2]), (10, &[3, 4])] {
                constants.push(tag);
                constants.extend(operands.iter().flat_map(|operand| (next + operand).to_be_bytes()));
            }
            let [high, low] = (next + 5).to_be_bytes();
            patched[position(code.bytecode, bytes) + offset as usize..][..5].copy_from_slice(&[184, high, low, 0, 0]);
            next += 6;
        }
    }
    let index_of = |text: &Mutf8| {
        let offset = position(text, bytes) as u32 - 3;
        class.constant_offsets.iter().position(|&it| it == offset).unwrap() as u16
    };
    let find = |words: [u16; 3]| bytes.windows(6).rposition(|it| it == words.map(u16::to_be_bytes).as_flattened());
    for member in class.fields.iter().chain(&class.methods).filter(|it| it.access & access::PRIVATE != 0) {
        let start = find([member.access, index_of(member.name), index_of(member.descriptor)]).unwrap();
        patched[start + 1] ^= (access::PRIVATE | access::PUBLIC) as u8;
    }
    patched[8..10].copy_from_slice(&next.to_be_bytes());
    // javac ends the pool of a class with text.
    let last = pool.utf8(pool.count() - 1).unwrap();
    let end = position(last, bytes) + last.len();
    patched.splice(end..end, constants);
    fs::write(out.join(format!("{}.class", class.name)), patched).unwrap();
}

#[test]
fn generated_classes_behave_like_the_bootstrap_methods() {
    let folder = &Path::new(env!("CARGO_TARGET_TMPDIR")).join("call-sites");
    fs::remove_dir_all(folder).ok();
    fs::create_dir_all(folder.join("linked/java/lang")).unwrap();
    fs::create_dir_all(folder.join("source/java/lang")).unwrap();
    fs::write(folder.join("source/java/lang/Sites.java"), include_str!("Sites.java")).unwrap();
    let options = "-J-XX:TieredStopAtLevel=1 --patch-module java.base=source -d original source/java/lang/Sites.java";
    run("javac", folder, &options.split(' ').collect::<Vec<_>>());
    for entry in fs::read_dir(folder.join("original/java/lang")).unwrap() {
        link(&fs::read(entry.unwrap().path()).unwrap(), &folder.join("linked"));
    }
    let [expected, actual] = ["java.base=original", "java.base=linked"]
        .map(|patch| run("java", folder, &["-Xverify:all", "--patch-module", patch, "java.lang.Sites"]));
    assert!(expected.ends_with("done\n"));
    for (expected, actual) in expected.lines().zip(actual.lines()) {
        assert_eq!(expected, actual);
    }
    assert_eq!(expected.len(), actual.len());
}
