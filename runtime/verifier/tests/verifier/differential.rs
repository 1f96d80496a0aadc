//! Compares verdicts with HotSpot on seeded mutants. `JAOT_MUTANTS` sets their number, and `JAOT_SEED` the seed.

use std::collections::BTreeMap;
use std::{env, fs};

use fastrand::Rng;
use jaot_verifier::FormatRules;

use crate::mutate::mutate;
use crate::subroutines;
use crate::support::{JDK_CLASSES, ask_hotspot, empty_folder, jdk_set, verdict};

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Whether HotSpot stopped at a rule of class loading, which is the VM's to apply.
fn is_loading_error(verdict: &str, message: &str) -> bool {
    matches!(verdict, "IllegalAccessError" | "SecurityException" | "ClassCircularityError")
        || verdict == "IncompatibleClassChangeError" && (message.contains("sealed") || message.contains("overrides"))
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

    let (folder, set) = (empty_folder("mutants"), jdk_set(FormatRules::default()));
    let (mut counts, mut differences) = (BTreeMap::new(), Vec::new());
    for (number, (mutant, (expected, message))) in mutants.iter().zip(ask_hotspot(&folder, &mutants)).enumerate() {
        let result = set.check(mutant);
        if result.is_ok() != (expected == "accepted") && !is_loading_error(&expected, &message) {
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
