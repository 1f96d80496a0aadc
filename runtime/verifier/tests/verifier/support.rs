//! The JDK's classes and tools.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use jaot_classfile::Mutf8;
use jaot_sources::{JImage, Jdk};
use jaot_verifier::{ClassSet, Failure, FormatRules, LoadError};

static IMAGE: LazyLock<JImage> = LazyLock::new(|| JImage::open(&Jdk::find().unwrap()).unwrap());

/// Each class file of the JDK, by the name of its class.
pub static JDK_CLASSES: LazyLock<HashMap<Vec<u8>, &[u8]>> = LazyLock::new(|| {
    let mut classes = HashMap::new();
    for module in IMAGE.module_names() {
        for path in IMAGE.resource_names(module) {
            if let Some(name) = path.strip_suffix(b".class").filter(|name| name != b"module-info") {
                classes.insert(name.to_vec(), IMAGE.resource(module, &path).unwrap().unwrap());
            }
        }
    }
    classes
});

type Find = fn(&Mutf8) -> io::Result<Option<Cow<'static, [u8]>>>;

pub fn jdk_set(rules: FormatRules) -> ClassSet<Find> {
    ClassSet::new(rules, |name| Ok(JDK_CLASSES.get(&**name).map(|&bytes| bytes.into())))
}

/// `accepted`, or the simple name of the Java error.
pub fn verdict(result: &Result<(), Failure<LoadError>>) -> &'static str {
    match result {
        Ok(()) => "accepted",
        Err(Failure::Rejected(rejection)) => rejection.java_class().trim_start_matches("java/lang/"),
        Err(Failure::Hierarchy(LoadError::Incompatible { .. })) => "IncompatibleClassChangeError",
        Err(Failure::Hierarchy(_)) => "NoClassDefFoundError",
    }
}

pub fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verifier").join(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Runs a tool of the JDK and returns its output.
pub fn run(tool: &str, folder: &Path, arguments: &[&str]) -> String {
    let tool = Jdk::find().unwrap().home().join("bin").join(tool);
    let output = Command::new(tool).current_dir(folder).args(arguments).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{stderr}\n{}", stdout.lines().last().unwrap_or_default());
    stdout.into_owned()
}

/// Has HotSpot define and link each class, and returns its verdict and message for each.
pub fn ask_hotspot(folder: &Path, classes: &[Vec<u8>]) -> Vec<(String, String)> {
    let framed = classes.iter().flat_map(|class| [&(class.len() as u32).to_be_bytes()[..], class].concat());
    fs::write(folder.join("classes"), framed.collect::<Vec<_>>()).unwrap();
    fs::write(folder.join("Linker.java"), include_str!("Linker.java")).unwrap();
    let output = run("java", folder, &["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "Linker.java", "classes"]);
    let split = |line: &str| line.split_once(' ').map(|(verdict, message)| (verdict.into(), message.into())).unwrap();
    let verdicts: Vec<_> = output.lines().map(split).collect();
    assert_eq!(verdicts.len(), classes.len());
    verdicts
}
