//! A file's contents as they are stored.

use std::borrow::Cow;
use std::io;

use flate2::{Decompress, FlushDecompress};
use zstd_safe::DCtx;

use crate::error::invalid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Plain = 0,
    Deflate = 1,
    Zstd = 2,
}

pub(crate) struct Blob<'a> {
    pub encoding: Encoding,
    pub bytes: Cow<'a, [u8]>,
    /// The size when decoded.
    pub size: usize,
}

impl<'a> Blob<'a> {
    /// The dictionary is for [`Encoding::Zstd`].
    pub fn decode(self, dictionary: &[u8]) -> io::Result<Cow<'a, [u8]>> {
        if self.encoding == Encoding::Plain {
            return Ok(self.bytes);
        }
        let mut contents = Vec::new();
        // The spare byte reveals data that is longer than it claims.
        contents.try_reserve_exact(self.size + 1)?;
        let succeeded = if self.encoding == Encoding::Deflate {
            Decompress::new(false).decompress_vec(&self.bytes, &mut contents, FlushDecompress::Finish).is_ok()
        } else {
            let mut context = DCtx::try_create().ok_or(io::ErrorKind::OutOfMemory)?;
            context.decompress_using_dict(&mut contents, &self.bytes, dictionary).is_ok()
        };
        if succeeded && contents.len() == self.size {
            Ok(contents.into())
        } else {
            Err(invalid("its compressed data is damaged"))
        }
    }
}
