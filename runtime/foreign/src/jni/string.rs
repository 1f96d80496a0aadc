//! Strings as UTF-16 and as modified UTF-8.

use std::ops::Range;

use jaot_classfile::Mutf8;
use jaot_vm::{Array, Object, Result, Throw, string};

use super::reference::Ref;
use super::{Env, Out, Text, buffer, copy_out, free};

/// A string's UTF-16 units.
struct Units(Array<u8>, bool);

impl Units {
    fn of(string: Ref) -> Result<Self> {
        let (bytes, is_utf16) = string::parts(string.to()?);
        Ok(Self(bytes, is_utf16))
    }

    fn len(&self) -> usize {
        self.0.len() >> u8::from(self.1)
    }

    fn get(&self, range: Range<usize>) -> impl Iterator<Item = u16> {
        let bytes = self.0.as_slice();
        range.map(|at| if self.1 { u16::from_ne_bytes([bytes[2 * at], bytes[2 * at + 1]]) } else { bytes[at].into() })
    }

    fn region(&self, start: i32, length: i32) -> Result<impl Iterator<Item = u16>> {
        if start < 0 || length < 0 || start as usize + length as usize > self.len() {
            return Err(Throw::bare("java/lang/StringIndexOutOfBoundsException"));
        }
        Ok(self.get(start as usize..start as usize + length as usize))
    }

    /// Runs `work` on the whole string's modified UTF-8, which most strings are already.
    fn with_mutf8<R>(&self, work: impl FnOnce(&[u8]) -> R) -> R {
        match self.0.as_slice() {
            bytes if !self.1 && bytes.is_ascii() && !bytes.contains(&0) => work(bytes),
            _ => work(&Mutf8::encode(self.get(0..self.len()))),
        }
    }
}

/// Libraries do pass text that is not modified UTF-8, and get what HotSpot makes of it: a byte that starts no valid
/// sequence is a character, and the string has one character for each byte that is not a continuation.
pub fn decode(mut bytes: &[u8]) -> Result<Object> {
    if bytes.is_ascii() {
        return string::from_latin1(bytes);
    }
    let length = bytes.iter().filter(|byte| !matches!(byte, 0x80..0xc0)).count();
    let low = |byte: u8| u16::from(byte & 0x3f);
    let units = std::iter::from_fn(move || {
        let (unit, size) = match *bytes {
            [first @ 0xc0..0xe0, second @ 0x80..0xc0, ..] => (low(first) << 6 | low(second), 2),
            [first @ 0xe0..0xf0, second @ 0x80..0xc0, third @ 0x80..0xc0, ..] => {
                (low(first) << 12 | low(second) << 6 | low(third), 3)
            }
            _ => ((*bytes.first()?).into(), 1),
        };
        bytes = &bytes[size..];
        Some(unit)
    });
    string::from_utf16(units.take(length))
}

pub extern "C" fn new(env: &Env, units: *mut u16, length: i32) -> Ref {
    // SAFETY: JNI.
    env.enter_for(|| string::from_utf16(unsafe { buffer(units, length.max(0) as usize) }.iter().copied()))
}

pub extern "C" fn new_utf(env: &Env, text: Text) -> Ref {
    env.enter_for(|| text.get().map(|text| decode(text)).transpose())
}

pub extern "C" fn length(env: &Env, string: Ref) -> i32 {
    env.enter(|| Ok(Units::of(string)?.len() as i32))
}

pub extern "C" fn long_utf_length(env: &Env, string: Ref) -> i64 {
    env.enter(|| Ok(Units::of(string)?.with_mutf8(<[u8]>::len) as i64))
}

pub extern "C" fn utf_length(env: &Env, string: Ref) -> i32 {
    long_utf_length(env, string).min(i64::from(i32::MAX - 1)) as i32
}

pub extern "C" fn chars(env: &Env, string: Ref, is_copy: Out<bool>) -> *mut u16 {
    env.enter(|| copy_out(&string::to_utf16(string.to()?), &is_copy))
}

pub extern "C" fn utf_chars(env: &Env, string: Ref, is_copy: Out<bool>) -> *mut u8 {
    env.enter(|| {
        let Some(_) = string.get() else { return Ok(std::ptr::null_mut()) };
        Units::of(string)?.with_mutf8(|bytes| copy_out(bytes, &is_copy))
    })
}

pub extern "C" fn release(_: &Env, _string: Ref, copy: *mut u8) {
    free(copy);
}

pub extern "C" fn region(env: &Env, string: Ref, start: i32, length: i32, to: *mut u16) {
    env.enter(|| {
        let units = Units::of(string)?;
        // SAFETY: JNI.
        units.region(start, length)?.zip(unsafe { buffer(to, length as usize) }).for_each(|(unit, to)| *to = unit);
        Ok(())
    });
}

pub extern "C" fn utf_region(env: &Env, string: Ref, start: i32, length: i32, to: *mut u8) {
    env.enter(|| {
        let mut bytes = Mutf8::encode(Units::of(string)?.region(start, length)?);
        if !to.is_null() {
            bytes.push(0);
            // SAFETY: JNI.
            unsafe { buffer(to, bytes.len()) }.copy_from_slice(&bytes);
        }
        Ok(())
    });
}
