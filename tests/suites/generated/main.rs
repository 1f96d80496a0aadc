//! Seeded random Java programs, which must print what they print on `java`.
//!
//! `JAOT_PROGRAMS` says how many to try, and `JAOT_SEED` which is the first. A failure leaves its source in the
//! target folder. Each line of output comes from one method, so the first that differs names the culprit.

mod expression;
mod statement;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use expression::Type;
use fastrand::Rng;
use jaot_tests::Program;

const METHODS: usize = 40;

struct Variable {
    name: String,
    of: Type,
    /// Loop counters are not assigned, so that every loop ends.
    is_assignable: bool,
}

struct Generator {
    random: Rng,
    variables: Vec<Variable>,
    names: usize,
    /// The number of the method being written. It may call those before it.
    method: usize,
    loop_depth: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, name: &str, of: Type, is_assignable: bool) {
        self.variables.push(Variable { name: name.to_owned(), of, is_assignable });
    }

    fn method(&mut self, number: usize) -> String {
        (self.method, self.names) = (number, 0);
        self.variables.clear();
        let parameters =
            [("a", Type::Int), ("b", Type::Long), ("d", Type::Double), ("ints", Type::Ints), ("node", Type::Node)];
        parameters.into_iter().for_each(|(name, of)| self.declare(name, of, true));
        let modifier = self.pick(&["", "", "", "synchronized "]);
        let size = self.pick(&[1, 2, 4, 7]);
        let body: String = (0..size).map(|_| self.statement(3)).collect();
        let result = self.expression(Type::Int, 3);
        let parameters = "int a, long b, double d, int[] ints, Node node";
        format!(
            "static {modifier}int m{number}({parameters}) {{\nspend();\n{body}mix(b); mix(d); return {result};\n}}\n"
        )
    }
}

fn source(seed: u64) -> String {
    let mut generator =
        Generator { random: Rng::with_seed(seed), variables: Vec::new(), names: 0, method: 0, loop_depth: 0 };
    let mut text = include_str!("Support.java").to_owned() + "\nclass Main extends Support {\n";
    (0..METHODS).for_each(|number| text += &generator.method(number));
    text += "public static void main(String[] args) {\n";
    (0..METHODS).for_each(|number| writeln!(text, "exercise(\"m{number}\", Main::m{number});").unwrap());
    text + "}\n}\n"
}

#[test]
fn generated_programs_behave_as_on_java() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count): (u64, u64) = (setting("JAOT_SEED", 0), setting("JAOT_PROGRAMS", 4));
    for seed in first..first + count {
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("Generated{seed}.java"));
        println!("{}", file.display());
        fs::write(&file, source(seed)).unwrap();
        let mut program = Program::new("Main");
        // HotSpot otherwise drops the stack trace of an exception that compiled code throws often.
        program.options.push("-XX:-OmitStackTraceInFastThrow".to_owned());
        program.compile(&file);
        assert_eq!(program.assert_behaves_as_on_java().lines().count(), METHODS);
        fs::remove_file(file).unwrap();
    }
}
