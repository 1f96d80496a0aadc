//! Writes class files. It checks only that they fit the format's limits, so tests can write ill-formed ones.

mod assembler;
mod pool;

pub use assembler::{Assembler, Label};
pub use pool::PoolWriter;

use crate::{Mutf8, NEWEST_VERSION};

/// A counted list in a class file, such as that of the methods.
#[derive(Default)]
struct Table {
    count: usize,
    bytes: Vec<u8>,
}

impl Table {
    fn push(&mut self, words: &[u16]) {
        self.count += 1;
        put_words(&mut self.bytes, words);
    }

    fn push_attribute(&mut self, name: u16, data: &[u8]) {
        self.push(&[name]);
        self.bytes.extend((data.len() as u32).to_be_bytes());
        self.bytes.extend(data);
    }

    fn write(&self, out: &mut Vec<u8>, pool: &mut PoolWriter) {
        put_words(out, &[pool.fit(self.count)]);
        out.extend(&self.bytes);
    }
}

fn put_words(out: &mut Vec<u8>, words: &[u16]) {
    out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
}

pub struct ClassWriter {
    pub version: u16,
    pub pool: PoolWriter,
    header: [u16; 3],
    interfaces: Table,
    fields: Table,
    methods: Table,
    attributes: Table,
}

impl ClassWriter {
    pub fn new(access: u16, name: impl AsRef<Mutf8>, super_name: impl AsRef<Mutf8>) -> Self {
        let mut pool = PoolWriter::default();
        let header = [access, pool.class(name), pool.class(super_name)];
        let [interfaces, fields, methods, attributes] = Default::default();
        Self { version: NEWEST_VERSION, pool, header, interfaces, fields, methods, attributes }
    }

    pub fn interface(&mut self, name: impl AsRef<Mutf8>) {
        self.interfaces.push(&[self.pool.class(name)]);
    }

    pub fn field(&mut self, access: u16, name: impl AsRef<Mutf8>, descriptor: impl AsRef<Mutf8>) {
        self.fields.push(&[access, self.pool.utf8(name), self.pool.utf8(descriptor), 0]);
    }

    /// Adds a method with the code that `body` assembles, or without code if it assembles none.
    pub fn method<R>(
        &mut self,
        access: u16,
        name: impl AsRef<Mutf8>,
        descriptor: impl AsRef<Mutf8>,
        body: impl FnOnce(&mut Assembler<'_>) -> R,
    ) -> R {
        let mut assembler = Assembler::new(&mut self.pool, access, descriptor.as_ref());
        let result = body(&mut assembler);
        let mut attributes = Table::default();
        let thrown = std::mem::take(&mut assembler.thrown);
        if let Some(code) = assembler.finish() {
            attributes.push_attribute(self.pool.utf8("Code"), &code);
        }
        if !thrown.is_empty() {
            let mut data = Vec::new();
            put_words(&mut data, &[&[self.pool.fit(thrown.len())], &thrown[..]].concat());
            attributes.push_attribute(self.pool.utf8("Exceptions"), &data);
        }
        self.methods.push(&[access, self.pool.utf8(name), self.pool.utf8(descriptor)]);
        attributes.write(&mut self.methods.bytes, &mut self.pool);
        result
    }

    pub fn attribute(&mut self, name: &str, data: &[u8]) {
        self.attributes.push_attribute(self.pool.utf8(name), data);
    }

    /// The class file, or `None` if something exceeded a limit of the format.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        let mut rest = Vec::new();
        put_words(&mut rest, &self.header);
        for table in [self.interfaces, self.fields, self.methods, self.attributes] {
            table.write(&mut rest, &mut self.pool);
        }
        let mut out = Vec::new();
        put_words(&mut out, &[0xCAFE, 0xBABE, 0, self.version]);
        self.pool.write(&mut out)?;
        out.extend(rest);
        Some(out)
    }
}
