//! Runs the files in `passes/`. Each names its passes on the first line, and has a function and, after `; becomes`,
//! what the passes make of it. With `JAOT_BLESS` set, that part is written instead of compared.

mod toy_world;

use std::path::Path;

use jaot_ir::passes::{self, Budget, Inliner};
use jaot_ir::{Graph, MethodId, lower, verify};

use crate::toy_world::ToyWorld;

const SEPARATOR: &str = "; becomes\n";

fn run(source: &str) -> String {
    let names = source.lines().next().and_then(|line| line.strip_prefix("; passes:")).expect("a list of passes");
    let mut graph: Graph = source.parse().unwrap();
    verify(&graph).unwrap();
    toy_world::declare_params(&mut graph);
    passes::tidy(&mut graph, &ToyWorld);
    let mut inliner = Inliner::new(&ToyWorld, MethodId(0), Budget::GENEROUS);
    for name in names.split_whitespace() {
        match name {
            "simplify" => passes::simplify(&mut graph, &ToyWorld),
            "thread" => _ = passes::thread_jumps(&mut graph, &ToyWorld),
            "guess" => _ = passes::guess_receivers(&mut graph, &ToyWorld, &mut inliner),
            "inline" => _ = inliner.inline_calls(&mut graph),
            "escape" => _ = passes::replace_scalars(&mut graph, &ToyWorld),
            "unmerge" => _ = passes::unmerge_objects(&mut graph, &ToyWorld),
            "loops" => _ = passes::specialize_loops(&mut graph, &ToyWorld),
            "lower" => return lower(graph, &ToyWorld, MethodId(0)).to_string(),
            _ => panic!("there is no pass called {name}"),
        }
        verify(&graph).unwrap();
    }
    graph.function.to_string()
}

#[test]
fn passes_give_the_expected_code() {
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let (source, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
        let actual = run(source);
        if std::env::var_os("JAOT_BLESS").is_some() {
            std::fs::write(&path, format!("{source}{SEPARATOR}{actual}")).unwrap();
            continue;
        }
        assert!(actual == expected, "{} became\n{actual}", path.display());
        let reread: Graph = actual.parse().unwrap();
        verify(&reread).unwrap();
        let code =
            |text: &str| text.lines().filter_map(|line| line.split(';').next()).collect::<String>().replace(' ', "");
        assert_eq!(code(&reread.function.to_string()), code(&actual), "{} does not read back", path.display());
    }
}

#[test]
fn malformed_functions_are_rejected() {
    let cases = [
        ("b0:\n Return v0", "is used where it is not defined"),
        ("b0(v0: I32):\n Branch v0 -> b1, b1\nb1:\n Return", "does not fit"),
        ("b0(v0: I32):\n Jump -> b1(v0)\nb1(v1: I64):\n Return", "does not match"),
        ("b0(v0: I32):\n v1: I32 = Binary(Add) v0, 1:I64\n Return v1", "not a well-typed"),
        (
            "b0:\n v0: Ref = New(class1)\n Try -> b1, b2\nb1:\n Return v0\nb2:\n Return v0",
            "is used where it is not defined",
        ),
        ("b0:\n Jump -> b1(Caught:Ref)\nb1(v0: Ref):\n Return", "is used where it is not defined"),
    ];
    for (text, problem) in cases {
        let error = verify(&text.parse::<Graph>().unwrap()).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
    assert_eq!("b0:\n Leap".parse::<Graph>().unwrap_err().to_string(), "line 2: cannot read `Leap`");
}
