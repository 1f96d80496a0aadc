//! `java.lang.String`: conversions and interning.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jaot_classfile::Mutf8;

use crate::{Array, Handle, KnownClass, KnownField, KnownStatic, Object, Result, known, lock, root, vm};

static VALUE: KnownField<Option<Object>> = KnownField::new("java/lang/String", "value");
static IS_UTF16: KnownField<i8> = KnownField::new("java/lang/String", "coder");
static HASH: KnownField<i32> = KnownField::new("java/lang/String", "hash");
static WEAK_REFERENCE: KnownClass = KnownClass::new("java/lang/ref/WeakReference");
static REFERENT: KnownField<Option<Object>> = KnownField::new("java/lang/ref/Reference", "referent");
static QUEUE: KnownField<Option<Object>> = KnownField::new("java/lang/ref/Reference", "queue");
static NO_QUEUE: KnownStatic<Option<Object>> = KnownStatic::new("java/lang/ref/ReferenceQueue", "NULL_QUEUE");

static INTERNING: Mutex<()> = Mutex::new(());

fn make(bytes: &[u8], is_utf16: bool) -> Result<Object> {
    let value = Array::from_slice(bytes)?;
    let class = known::STRING.get();
    // `String`'s own initialiser needs strings, so this must not wait for it.
    let string = crate::Thread::current().allocate(class, class.head.base_size as usize, 0)?;
    VALUE.set(string, Some(value.object()));
    IS_UTF16.set(string, is_utf16.into());
    Ok(string)
}

/// A string's bytes, and whether they are UTF-16 instead of Latin-1.
pub fn parts(string: Object) -> (Array<u8>, bool) {
    (VALUE.get(string).and_then(Array::cast).expect("a constructed string"), IS_UTF16.get(string) != 0)
}

pub fn new(text: &str) -> Result<Object> {
    if text.is_ascii() { from_latin1(text.as_bytes()) } else { from_utf16(text.encode_utf16()) }
}

pub fn from_latin1(bytes: &[u8]) -> Result<Object> {
    make(bytes, false)
}

pub fn from_utf16(units: impl Iterator<Item = u16> + Clone) -> Result<Object> {
    match units.clone().map(u8::try_from).collect::<std::result::Result<Vec<u8>, _>>() {
        Ok(latin1) => from_latin1(&latin1),
        Err(_) => make(&units.flat_map(u16::to_ne_bytes).collect::<Vec<u8>>(), true),
    }
}

pub fn from_mutf8(text: &Mutf8) -> Result<Object> {
    if text.is_ascii() { from_latin1(text) } else { from_utf16(text.utf16()) }
}

/// A `String[]`.
pub fn array<T: AsRef<str>>(texts: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> Result<Array> {
    Array::collect(known::STRING.get(), texts, |text| new(text.as_ref()))
}

pub fn to_utf16(string: Object) -> Vec<u16> {
    match parts(string) {
        (bytes, true) => bytes.as_slice().as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        (bytes, false) => bytes.as_slice().iter().map(|&byte| byte.into()).collect(),
    }
}

/// An unpaired surrogate becomes U+FFFD.
pub fn to_rust(string: Object) -> String {
    String::from_utf16_lossy(&to_utf16(string))
}

pub fn to_mutf8(string: Object) -> Vec<u8> {
    Mutf8::encode(to_utf16(string))
}

/// `String.hashCode`.
fn hash(string: Object) -> i32 {
    if HASH.get(string) == 0 {
        HASH.set(
            string,
            to_utf16(string).into_iter().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
        );
    }
    HASH.get(string)
}

/// The string in an entry of the table, which is the string itself or a weak reference to it.
fn interned(entry: Object) -> Option<Object> {
    if entry.class() == known::STRING.get() { Some(entry) } else { REFERENT.get(entry) }
}

/// An image keeps its strings for good, and so does booting, before there are weak references.
fn make_entry(string: Object) -> Result<Object> {
    let Some(no_queue) = (!vm().is_building).then(|| NO_QUEUE.get()).flatten() else { return Ok(string) };
    let reference = Object::new(WEAK_REFERENCE.get())?;
    REFERENT.set(reference, Some(string));
    QUEUE.set(reference, Some(no_queue));
    Ok(reference)
}

/// The index of the string that equals `string` in an open-addressed table, or of the gap where it belongs.
fn position(table: Array, string: Object) -> usize {
    let (wanted, (bytes, is_utf16)) = (hash(string), parts(string));
    let is_equal = |other| {
        HASH.get(other) == wanted
            && matches!(parts(other), (it, wide) if wide == is_utf16 && it.as_slice() == bytes.as_slice())
    };
    let first = (wanted as u32).wrapping_mul(0x9e37_79b9) >> (32 - table.len().ilog2());
    let mut indices = (0..table.len()).map(|step| (first as usize + step) & (table.len() - 1));
    let ends_search = |entry| interned(entry).is_some_and(is_equal);
    indices.find(|&index| table.get(index).is_none_or(ends_search)).expect("the table has a gap")
}

pub fn intern(string: Object) -> Result<Object> {
    const SMALLEST_TABLE: usize = 4096;
    let new_table = |length| Array::of_references(known::OBJECT.get(), length);
    let handle = match root().interned_strings.get() {
        Some(handle) => handle,
        None => root().interned_strings.fill(Handle::new(Some(new_table(SMALLEST_TABLE)?.object()))?),
    };
    let current = || -> Array { handle.get().and_then(Array::cast).expect("the table of strings") };
    let mut entry = None;
    loop {
        let interning = lock(&INTERNING);
        let (table, count) = (current(), &root().interned_count);
        let index = position(table, string);
        if let Some(first) = table.get(index).and_then(interned) {
            return Ok(first);
        } else if entry.is_none() {
            drop(interning);
            entry = Some(make_entry(string)?);
            continue;
        } else if (count.load(Relaxed) as usize) < table.len() / 4 * 3 {
            count.fetch_add(1, Relaxed);
            table.set(index, entry);
            return Ok(string);
        }
        drop(interning);
        // The table is too full for any thread to add to it meanwhile.
        let live = || table.iter().flatten().filter_map(|entry| Some((entry, interned(entry)?)));
        let rebuilt = new_table((live().count() * 2).next_power_of_two().max(SMALLEST_TABLE))?;
        let _interning = lock(&INTERNING);
        if current().object() == table.object() {
            let copied = live().map(|(entry, string)| rebuilt.set(position(rebuilt, string), Some(entry))).count();
            count.store(copied as u32, Relaxed);
            handle.set(Some(rebuilt.object()));
        }
    }
}

pub fn intern_mutf8(text: &Mutf8) -> Result<Object> {
    intern(from_mutf8(text)?)
}
