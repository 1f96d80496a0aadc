//! `@argfiles`, in the syntax of the `java` launcher.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

fn is_line_end(byte: &u8) -> bool {
    b"\r\n".contains(byte)
}

/// White space separates arguments, and `#` starts a comment. Quotes keep an argument together until the end of the
/// line, and only within them does a backslash escape a character or join two lines.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut bytes = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).iter().copied().peekable();
    let mut arguments = Vec::new();
    let (mut current, mut quote) = (None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\r' | b'\n', _) | (b' ' | b'\t' | b'\x0c', None) => {
                arguments.extend(current.take());
                quote = None;
            }
            (b'#', None) => {
                current = None;
                while bytes.next_if(|byte| !is_line_end(byte)).is_some() {}
            }
            (b'"' | b'\'', None) => {
                current.get_or_insert_default();
                quote = Some(byte);
            }
            (_, Some(open)) if byte == open => quote = None,
            (b'\\', Some(_)) if bytes.peek().is_some_and(is_line_end) => {
                while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
            }
            (b'\\', Some(_)) => current.get_or_insert_default().extend(bytes.next().map(|escaped| match escaped {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'f' => b'\x0c',
                other => other,
            })),
            _ => current.get_or_insert_default().push(byte),
        }
    }
    arguments.into_iter().chain(current).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn follows_the_launcher() {
        assert_eq!(split(b"\xef\xbb\xbf-cp a\\b\r\n# no\r\n\tMain # no"), ["-cp", "a\\b", "Main"]);
        assert_eq!(split(b"a\" b\"c '#\"' \"\" \"\\t\\\\\""), ["a bc", "#\"", "", "\t\\"]);
        assert_eq!(split(b"\"a:\\\r\n    b\" \"open\nnext"), ["a:b", "open", "next"]);
    }
}
