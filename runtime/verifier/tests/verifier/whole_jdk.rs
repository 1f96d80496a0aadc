//! Real code must pass, by both kinds of verification.

use jaot_classfile::ClassFile;
use jaot_verifier::FormatRules;

use crate::support::{JDK_CLASSES, jdk_set};

#[test]
fn accepts_every_class_of_the_jdk() {
    let set = jdk_set(FormatRules { preview: true });
    assert!(JDK_CLASSES.len() > 10_000);
    let classes: Vec<_> = JDK_CLASSES.values().collect();
    let check =
        |part: &[&&[u8]]| Vec::from_iter(part.iter().filter_map(|bytes| Some(set.check(bytes).err()?.to_string())));
    let failures: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            classes.chunks(classes.len().div_ceil(4)).map(|part| scope.spawn(|| check(part))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(failures, [""; 0]);
}

#[test]
fn infers_the_types_of_real_code() {
    let (set, mut accepted) = (jdk_set(FormatRules::default()), 0);
    for (_, bytes) in JDK_CLASSES.iter().filter(|(name, _)| name.starts_with(b"java/util/")) {
        let mut old = bytes.to_vec();
        old[7] = 49;
        if jaot_verifier::check_format(&ClassFile::parse(&old).unwrap()).is_ok() {
            match set.check(&old).map_err(|failure| failure.to_string()) {
                Ok(()) => accepted += 1,
                // Static and default methods of interfaces are newer than this version.
                Err(message) => assert!(message.contains("not the kind of method"), "{message}"),
            }
        }
    }
    assert!(accepted > 500);
}
