use crate::support::Project;

/// The offset, mnemonic and first operand of each instruction.
fn instructions(listing: &str) -> Vec<Vec<&str>> {
    let lines =
        listing.lines().map(|line| line.split([' ', ',']).filter(|word| !word.is_empty()).take(3).collect::<Vec<_>>());
    let is_offset = |word: &str| word.strip_suffix(':').is_some_and(|number| number.parse::<u32>().is_ok());
    lines.filter(|words| words.len() > 1 && is_offset(words[0]) && words[1].starts_with(char::is_alphabetic)).collect()
}

#[test]
fn lists_the_bytecode_that_javap_does() {
    let project = Project::new(&[("A.java", "class A { void f(int i) { i += 1000; var a = new long[i][2]; } }")]);
    for class in ["A", "java.math.BigDecimal", "java.lang.Math", "java.util.concurrent.ConcurrentHashMap"] {
        let ours = project.jaot(&["inspect", "--cp", "out", class]).succeeds().stdout;
        let javap = project.tool("javap", &["-c", "-p", "-cp", "out", class]).succeeds().stdout;
        assert!(instructions(&ours).len() > 5);
        assert_eq!(instructions(&ours), instructions(&javap));
    }
    assert!(project.jaot(&["inspect", "out/A.class"]).succeeds().stdout.contains("Methodref"));
    project.jaot(&["inspect", "A.java"]).fails_with("cannot read A.java as a class file");
    project.jaot(&["inspect", "B"]).fails_with("there is no file or class B");
}

#[test]
fn shows_each_stage_of_a_method() {
    let project = Project::new(&[("A.java", "class A { static long f(long a, long b) { return a * b; } }")]);
    for (form, expected) in [("ir", "Mul"), ("llvm", "mul i64"), ("assembly", "imul")] {
        let listing = project.jaot(&["inspect", "-cp", "out", "A", "--method", "f", "--show", form]).succeeds().stdout;
        assert!(listing.starts_with("; A .f:(JJ)J\n") && listing.contains(expected), "{listing}");
    }
}
