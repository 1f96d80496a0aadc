//! Checks every class on the class path, on all cores.

use std::fmt;

use anyhow::Result;
use jaot_classfile::{ClassFile, Mutf8};
use jaot_sources::InstalledSources;
use jaot_verifier::{ClassSet, Failure, FormatRules, LoadError};
use rayon::prelude::*;

use crate::main_class::find_class;

/// A class that `java` would refuse.
pub struct BadClass {
    /// With slashes.
    pub name: Vec<u8>,
    entry: String,
    problem: String,
}

impl fmt::Display for BadClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.entry, Mutf8::from_bytes(&self.name).dotted(), self.problem)
    }
}

#[derive(Default)]
pub struct Report {
    pub classes: usize,
    pub bad: Vec<BadClass>,
    /// How many classes could not be checked because they need one that is missing or bad.
    pub undecided: usize,
}

enum Verdict {
    Good,
    Bad(String),
    Undecided,
    /// A file that no name leads to, such as one for another release or in the wrong folder.
    NotLoadable,
}

pub fn verify(sources: &InstalledSources) -> Result<Report> {
    let classes = ClassSet::new(FormatRules::default(), |name: &Mutf8| find_class(sources, name));
    let entries = sources.class_path.entries();
    let judge = |entry: usize, name: &[u8]| {
        let bytes = match entries[entry].class(name) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Verdict::NotLoadable,
            Err(error) => return Verdict::Bad(error.to_string()),
        };
        let is_module = name.rsplit(|&byte| byte == b'/').next() == Some(b"module-info");
        match classes.check(&bytes) {
            Ok(()) => Verdict::Good,
            Err(_) if is_module || ClassFile::parse(&bytes).is_ok_and(|class| **class.name != *name) => {
                Verdict::NotLoadable
            }
            Err(Failure::Rejected(rejection)) => {
                Verdict::Bad(format!("{}: {rejection}", rejection.java_class().trim_start_matches("java/lang/")))
            }
            Err(Failure::Hierarchy(error @ LoadError::Incompatible { .. })) => Verdict::Bad(error.to_string()),
            Err(Failure::Hierarchy(_)) => Verdict::Undecided,
        }
    };
    let names = sources.class_path.class_names()?;
    let verdicts: Vec<_> = names.par_iter().map(|(entry, name)| judge(*entry, name)).collect();

    let mut report = Report::default();
    for ((entry, name), verdict) in names.into_iter().zip(verdicts) {
        match verdict {
            Verdict::NotLoadable => continue,
            Verdict::Good => {}
            Verdict::Bad(problem) => report.bad.push(BadClass { name, entry: entries[entry].name().into(), problem }),
            Verdict::Undecided => report.undecided += 1,
        }
        report.classes += 1;
    }
    Ok(report)
}
