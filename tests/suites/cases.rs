//! Each file `cases/AREA/Name.java` is a program that must print and exit as it does on `java`.
//!
//! Comments at its top can give `// args:`, `// options:` (VM options), `// env: NAME=VALUE`, `// stdin:`,
//! `// resource: path = line`, and `// late: Class` for classes that are kept off the class path, in `$LATE_CLASSES`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jaot_tests::Program;
use libtest_mimic::{Arguments, Trial};

fn main() {
    let areas = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"));
    let trials = areas.iter().flat_map(|area| entries(area)).map(|source| {
        let name = format!("{}::{}", stem(source.parent().unwrap()), stem(&source));
        Trial::test(name, move || {
            lay_out(&source).assert_behaves_as_on_java();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn lay_out(source: &Path) -> Program {
    let mut program = Program::new(stem(source));
    program.compile(source);
    let late = program.path("late");
    fs::create_dir(&late).unwrap();
    program.environment.push(("LATE_CLASSES".to_owned(), late.to_str().unwrap().to_owned()));
    let text = fs::read_to_string(source).unwrap();
    for (key, value) in text.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": ")) {
        match key {
            "args" => program.arguments.extend(shlex::split(value).unwrap()),
            "options" => program.options.extend(value.split_whitespace().map(str::to_owned)),
            "env" => program
                .environment
                .extend(value.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))),
            "stdin" => program.input += &format!("{value}\n"),
            "resource" => add_line(&program.classes(), value),
            "late" => value.split([',', ' ']).for_each(|class| withhold(&program.classes(), class, &late)),
            _ => {}
        }
    }
    program
}

fn add_line(classes: &Path, directive: &str) {
    let (name, line) = directive.split_once(" = ").unwrap();
    let path = classes.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    writeln!(fs::File::options().create(true).append(true).open(path).unwrap(), "{line}").unwrap();
}

/// Moves a class and those nested in it.
fn withhold(classes: &Path, class: &str, late: &Path) {
    let is_part =
        |file: &PathBuf| stem(file).strip_prefix(class).is_some_and(|rest| rest.is_empty() || rest.starts_with('$'));
    for file in entries(classes).into_iter().filter(is_part) {
        fs::rename(&file, late.join(file.file_name().unwrap())).unwrap();
    }
}
