//! Text in `sun.jnu.encoding`, as paths, arguments and the environment have it.

use std::ffi::CString;

use jaot_vm::{Array, KnownMethod, Object, Result, args, string};

use crate::locale;

static CHARSET_OR: KnownMethod = KnownMethod::new(
    "java/nio/charset/Charset",
    "forName",
    "(Ljava/lang/String;Ljava/nio/charset/Charset;)Ljava/nio/charset/Charset;",
);
static DECODE: KnownMethod = KnownMethod::new("java/lang/String", "<init>", "([BLjava/nio/charset/Charset;)V");
static ENCODE: KnownMethod = KnownMethod::new("java/lang/String", "getBytes", "(Ljava/nio/charset/Charset;)[B");

fn charset() -> Result<Object> {
    let named = |name| CHARSET_OR.call::<Option<Object>>(args![string::new(name)?, None::<Object>]);
    match named(&locale::current().encoding)? {
        Some(charset) => Ok(charset),
        None => named("UTF-8")?.ok_or_else(jaot_vm::Throw::null_pointer),
    }
}

/// A `String` from the operating system's bytes.
pub fn decode(bytes: &[u8]) -> Result<Object> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() || locale::current().encoding == "UTF-8" => string::new(text),
        _ => DECODE.construct(args![Array::from_slice(bytes)?, charset()?]),
    }
}

/// The operating system's bytes for a `String`.
pub fn encode(text: Object) -> Result<Vec<u8>> {
    match String::from_utf16(&string::to_utf16(text)) {
        Ok(text) if text.is_ascii() || locale::current().encoding == "UTF-8" => Ok(text.into_bytes()),
        _ => Ok(ENCODE.call::<Array<u8>>(args![text, charset()?])?.as_slice().to_vec()),
    }
}

/// As C sees these bytes: up to the first NUL.
pub(crate) fn c_string(mut bytes: Vec<u8>) -> CString {
    bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    CString::new(bytes).expect("no NUL is left")
}
