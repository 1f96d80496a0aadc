//! Builds folders and jars in a temporary folder, and runs the JDK's tools on them.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use jaot_classfile::Mutf8;
use jaot_sources::{ClassPath, InstalledSources, Jdk, Sources};
use rawzip::path::EntryPath;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use tempfile::TempDir;

pub const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// What to ask of [`Fixture::tangle`].
pub const NAMES: [&str; 20] = [
    "who",
    "p/A.class",
    "p/Versioned.class",
    "p/Newer.class",
    "p/OnlyVersioned.class",
    "META-INF/fixed",
    "twice",
    "p",
    "p/",
    "q",
    "./who",
    "p/../who",
    "p//A.class",
    "../secret",
    "/who",
    "missing",
    "é 日.txt",
    "empty",
    "META-INF/versions/11/p/Versioned.class",
    "META-INF/SIGNER.SF",
];

pub struct Fixture(TempDir);

impl Fixture {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn jar(&self, name: &str, members: &[(&str, &str)]) -> PathBuf {
        self.file(name, zip(members))
    }

    pub fn spec(&self, elements: &[&str]) -> String {
        elements.iter().map(|element| self.path(element).display().to_string()).collect::<Vec<_>>().join(":")
    }

    /// A class path with every form of entry. Each has a file `who` that tells it from the others.
    pub fn tangle(&self) -> String {
        for name in ["who", "p/A.class", "é 日.txt"] {
            self.file(&format!("my clässes/{name}"), format!("folder's {name}"));
        }
        self.file("my clässes/empty", "");
        self.file("secret", "outside");
        self.file("notes.txt", "not a zip");
        self.file("blank.jar", "");
        symlink(self.path("my clässes"), self.path("link")).unwrap();
        symlink("nowhere", self.path("my clässes/dangling")).unwrap();
        symlink("..", self.path("my clässes/p/loop")).unwrap();

        let chain = format!(
            "Manifest-Version: 1.0\r\nclass-path: deps/with%20space.jar deps/missing.jar deps/open/ deps/sh\r\n ut  \
             jrt:/x.jar file:{} app.jar\r\n\r\nName: who\r\nClass-Path: deps/unused.jar\r\n",
            self.path("deps/absolute.jar").display()
        );
        self.jar("real/app.jar", &[(MANIFEST, &chain), ("who", "app"), ("p/", ""), ("p/A.class", "app's A")]);
        symlink("real/app.jar", self.path("app-link.jar")).unwrap();
        let nested = "Class-Path: ../../late.zip ../app.jar\n";
        self.jar("real/deps/with space.jar", &[("meta-inf/manifest.mf", nested), ("who", "spaced"), ("é 日.txt", "é")]);
        self.file("real/deps/open/who", "open");
        self.file("real/deps/shut/who", "a folder needs its slash");
        self.jar("real/deps/unused.jar", &[("who", "unused")]);
        self.jar("deps/absolute.jar", &[(MANIFEST, "Class-Path: ../real/deps/unused.jar"), ("who", "absolute")]);
        self.jar("late.zip", &[("who", "late"), ("twice", "first"), ("twice", "second"), ("q/x", ""), ("empty", "")]);

        let mut versions = vec![
            ("who", "versions"),
            ("p/Versioned.class", "base"),
            ("META-INF/versions/11/p/Versioned.class", "11"),
            ("META-INF/versions/25/p/Versioned.class", "25"),
            ("META-INF/versions/9/p/Versioned.class", "9"),
            ("META-INF/versions/26/p/Versioned.class", "26"),
            ("META-INF/versions/26/p/Newer.class", "26"),
            ("META-INF/versions/09/p/Newer.class", "09"),
            ("META-INF/versions/7/p/Newer.class", "7"),
            ("META-INF/versions/17/p/OnlyVersioned.class", "17"),
            ("META-INF/versions/17/META-INF/fixed", "17"),
        ];
        self.jar("single-release.jar", &versions);
        versions.push((MANIFEST, "Multi-Release: TRUE\n"));
        self.jar("lib/multi.JAR", &versions);
        self.jar("lib/ignored.zip", &[("who", "a wildcard takes only jars")]);
        let script = zip(&[("who", "script"), ("META-INF/SIGNER.SF", "Signature-Version: 1.0")]);
        self.file("script.jar", [b"#!/bin/sh\nexec java -jar \"$0\"\n".as_slice(), &script].concat());
        self.jar("no-members.jar", &[]);
        self.spec(&[
            "missing",
            "notes.txt",
            "blank.jar",
            "my clässes",
            "link",
            "app-link.jar",
            "lib/*",
            "none/*",
            "late.zip",
            "single-release.jar",
            "script.jar",
            "no-members.jar",
            "my clässes/",
        ])
    }

    /// What `java -cp` finds for each name, in the form of [`resources`].
    pub fn java_resources(&self, spec: &str, names: &[&str]) -> String {
        let list = self.file("names", names.iter().map(|name| format!("{name}\n")).collect::<String>());
        self.probe(spec, &["resources", list.to_str().unwrap()])
    }

    /// Runs `Probe.java` from the end of a class path.
    pub fn probe(&self, spec: &str, arguments: &[&str]) -> String {
        let classes = self.compile(&[concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sources/Probe.java")]);
        jdk_tool("java", &[&["-cp", &format!("{spec}:{classes}"), "Probe"], arguments].concat())
    }

    /// Returns the folder of classes.
    pub fn compile(&self, sources: &[&str]) -> String {
        let classes = self.spec(&["compiled"]);
        jdk_tool("javac", &[&["-J-XX:TieredStopAtLevel=1", "-d", &classes], sources].concat());
        classes
    }
}

/// Members alternate between stored and deflated.
pub fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipArchiveWriter::new(Vec::new());
    for (number, (name, contents)) in members.iter().enumerate() {
        let mut crc = flate2::Crc::new();
        crc.update(contents.as_bytes());
        let is_deflated = number % 2 == 0 && number < 100;
        let method = if is_deflated { CompressionMethod::DEFLATE } else { CompressionMethod::STORE };
        let (mut file, _) =
            zip.new_file(EntryPath::verbatim(name.as_bytes())).compression_method(method).start().unwrap();
        if is_deflated {
            DeflateEncoder::new(&mut file, Compression::fast()).write_all(contents.as_bytes()).unwrap();
        } else {
            file.write_all(contents.as_bytes()).unwrap();
        }
        file.finish(rawzip::DataDescriptorOutput::new(crc.sum(), contents.len() as u64)).unwrap();
    }
    zip.finish().unwrap()
}

pub fn installed(spec: &str) -> InstalledSources {
    InstalledSources::new(Jdk::find().unwrap(), ClassPath::parse(spec.as_ref()).unwrap()).unwrap()
}

/// A line for each name, with the contents of each resource of that name.
pub fn resources(sources: &dyn Sources, names: &[&str]) -> String {
    let mut text = String::new();
    for name in names {
        text += name;
        let name = Mutf8::encode(name.encode_utf16());
        for entry in sources.class_path_resource(&name).unwrap() {
            let contents = sources.read_class_path_resource(entry, &name).unwrap().unwrap();
            text += &format!(" [{}]", String::from_utf8_lossy(&contents));
        }
        text += "\n";
    }
    text
}

fn jdk_tool(name: &str, arguments: &[&str]) -> String {
    let tool = Jdk::find().unwrap().home().join("bin").join(name);
    let output = Command::new(tool).args(arguments).env("LC_ALL", "C.UTF-8").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
