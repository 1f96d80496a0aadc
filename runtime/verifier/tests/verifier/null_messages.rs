//! HotSpot's message for each exception must be ours for some instruction of the method that threw it.

use std::fs;

use jaot_classfile::{ClassFile, Instruction, access};
use jaot_verifier::null_pointer_message;

use crate::support::{empty_folder, run};

#[test]
fn messages_are_those_of_hotspot() {
    let folder = &empty_folder("nulls");
    fs::write(folder.join("Nulls.java"), include_str!("Nulls.java")).unwrap();
    for debugging in ["-g", "-g:none"] {
        run("javac", folder, &["-J-XX:TieredStopAtLevel=1", debugging, "Nulls.java"]);
        let bytes = fs::read(folder.join("Nulls.class")).unwrap();
        let class = ClassFile::parse(&bytes).unwrap();
        let output = run("java", folder, &["-cp", ".", "Nulls"]);
        assert_eq!(output.lines().count(), 37);
        for (name, expected) in output.lines().map(|line| line.split_once(' ').unwrap()) {
            let method = class.methods.iter().find(|method| method.name == name).unwrap();
            let (code, is_static) =
                (method.attributes.code(class.pool()).unwrap().unwrap(), method.access & access::STATIC != 0);
            let uses = code.instructions().map(Result::unwrap);
            let uses = uses.filter(|(_, it)| expected != "null" || matches!(it, Instruction::Invoke(..)));
            let messages =
                uses.map(|(offset, _)| null_pointer_message(class.pool(), &code, is_static, method.descriptor, offset));
            let messages: Vec<_> = messages.map(|message| message.unwrap_or("null".into())).collect();
            assert!(messages.iter().any(|message| message == expected), "{expected} is not among {messages:#?}");
        }
    }
}
