//! Builds a constant pool without duplicates.

use std::collections::HashMap;

use super::put_words;
use crate::Mutf8;

#[derive(Default)]
pub struct PoolWriter {
    bytes: Vec<u8>,
    indices: HashMap<Vec<u8>, u16>,
    /// Set when any part of the class exceeds a limit, so that only the last step has to be checked.
    overflowed: bool,
}

impl PoolWriter {
    pub(super) fn fit<T: TryFrom<S> + Default, S>(&mut self, value: S) -> T {
        T::try_from(value).unwrap_or_else(|_| {
            self.overflowed = true;
            T::default()
        })
    }

    fn intern(&mut self, tag: u8, words: &[u16], tail: &[u8]) -> u16 {
        let mut entry = vec![tag];
        put_words(&mut entry, words);
        entry.extend(tail);
        let next = self.fit(self.indices.len() + 1);
        *self.indices.entry(entry).or_insert_with_key(|entry| {
            self.bytes.extend(entry);
            next
        })
    }

    pub fn utf8(&mut self, text: impl AsRef<Mutf8>) -> u16 {
        let length = self.fit(text.as_ref().len());
        self.intern(1, &[length], text.as_ref())
    }

    pub fn integer(&mut self, value: i32) -> u16 {
        self.intern(3, &[], &value.to_be_bytes())
    }

    pub fn class(&mut self, name: impl AsRef<Mutf8>) -> u16 {
        let name = self.utf8(name);
        self.intern(7, &[name], &[])
    }

    pub fn string(&mut self, text: impl AsRef<Mutf8>) -> u16 {
        let text = self.utf8(text);
        self.intern(8, &[text], &[])
    }

    pub fn field(&mut self, class: impl AsRef<Mutf8>, name: impl AsRef<Mutf8>, descriptor: impl AsRef<Mutf8>) -> u16 {
        let words = [self.class(class), self.name_and_type(name, descriptor)];
        self.intern(9, &words, &[])
    }

    pub fn method(
        &mut self,
        class: impl AsRef<Mutf8>,
        name: impl AsRef<Mutf8>,
        descriptor: impl AsRef<Mutf8>,
        is_interface: bool,
    ) -> u16 {
        let words = [self.class(class), self.name_and_type(name, descriptor)];
        self.intern(10 + u8::from(is_interface), &words, &[])
    }

    pub fn name_and_type(&mut self, name: impl AsRef<Mutf8>, descriptor: impl AsRef<Mutf8>) -> u16 {
        let words = [self.utf8(name), self.utf8(descriptor)];
        self.intern(12, &words, &[])
    }

    pub(super) fn write(mut self, out: &mut Vec<u8>) -> Option<()> {
        put_words(out, &[self.fit(self.indices.len() + 1)]);
        out.extend(self.bytes);
        (!self.overflowed).then_some(())
    }
}
