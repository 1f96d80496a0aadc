//! Compares verdicts with HotSpot on seeded mutants. `JAOT_MUTANTS` sets their number, and `JAOT_SEED` the seed.

use std::collections::BTreeMap;
use std::{env, fs};

use fastrand::Rng;
use jaot_classfile::{ClassFile, Mutf8};
use jaot_verifier::{ClassSet, Failure, FormatRules, LoadError};

use crate::mutate::mutate;
use crate::subroutines;
use crate::support::{JDK_CLASSES, ask_hotspot, empty_folder, verdict};

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Whether HotSpot's refusal has nothing to do with the class's format or its verification.
fn is_beyond_verification(verdict: &str, message: &str) -> bool {
    // These depend on class loaders and modules, which only a VM knows.
    matches!(verdict, "IllegalAccessError" | "SecurityException")
        // After verifying, HotSpot maps the references in methods with subroutines. That pass assumes that each
        // subroutine returns, which JVMS 4.10.2.5 does not.
        || message.starts_with("Illegal class file encountered")
}

/// Checks a mutant as linking it does: in place of the class of its name, and with its superclasses.
fn link(mutant: &[u8]) -> Result<(), Failure<LoadError>> {
    let class = ClassFile::parse(mutant).ok();
    let find = |name: &Mutf8| match &class {
        Some(class) if class.name == name => Some(mutant),
        _ => JDK_CLASSES.get(&**name).copied(),
    };
    let set = ClassSet::new(FormatRules::default(), |name| Ok(find(name).map(Into::into)));
    set.check(mutant)?;
    let superclass =
        |bytes: &&[u8]| find(ClassFile::parse(bytes).unwrap().super_name.filter(|it| !it.starts_with(b"java/"))?);
    std::iter::successors(Some(mutant), superclass).skip(1).try_for_each(|bytes| set.check(bytes))
}

#[test]
fn verdicts_on_mutants_agree_with_hotspot() {
    let random = &mut Rng::with_seed(setting("JAOT_SEED", 1));
    let packages: [&[u8]; 4] =
        [b"com/sun/tools/javac/", b"com/sun/org/apache/", b"javax/naming/", b"jdk/internal/org/"];
    let is_seed = |name: &[u8], bytes: &[u8]| bytes.len() < 12_000 && packages.iter().any(|it| name.starts_with(it));
    let mut seeds: Vec<_> = JDK_CLASSES.iter().filter(|(name, bytes)| is_seed(name, bytes)).collect();
    seeds.sort();
    let mut next_mutant = |_| {
        if random.u8(..8) == 0 {
            let class = subroutines::random_class(random);
            return if random.bool() { class } else { mutate(&class, random) };
        }
        let mut class = random.choice(&seeds).unwrap().1.to_vec();
        if random.bool() {
            class[7] = *random.choice(&[45, 47, 48, 49, 49, 49, 50, 50, 51, 52, 55, 60]).unwrap();
        }
        mutate(&class, random)
    };
    let mutants: Vec<_> = (0..setting("JAOT_MUTANTS", 1000)).map(&mut next_mutant).collect();

    let folder = empty_folder("mutants");
    let (mut counts, mut differences) = (BTreeMap::new(), Vec::new());
    for (number, (mutant, (expected, message))) in mutants.iter().zip(ask_hotspot(&folder, &mutants)).enumerate() {
        let result = link(mutant);
        if result.is_ok() != (expected == "accepted") && !is_beyond_verification(&expected, &message) {
            let file = folder.join(format!("{number}.class"));
            fs::write(&file, mutant).unwrap();
            let found = result.as_ref().map_or_else(ToString::to_string, |()| "accepted".into());
            differences.push(format!(
                "{} (version {})\n  HotSpot: {expected} {message}\n  jaot: {found}",
                file.display(),
                mutant[7]
            ));
        }
        *counts.entry((expected, verdict(&result))).or_insert(0) += 1;
    }
    println!("HotSpot's verdict, ours, and how often: {counts:?}");
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    // With two faults in one class, either may be reported.
    let same: usize = counts.iter().filter(|((expected, found), _)| expected == found).map(|(_, count)| count).sum();
    assert!(same * 100 >= mutants.len() * 97, "the kinds of error differ too often: {counts:?}");
    for kind in ["accepted", "VerifyError", "ClassFormatError"] {
        assert!(counts[&(kind.to_owned(), kind)] * 10 > mutants.len(), "too few mutants end as {kind}");
    }
}
