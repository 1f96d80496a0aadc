//! Compresses files into a pack.

use std::borrow::Cow;
use std::io;

use rayon::prelude::*;
use zstd_safe::{CCtx, CDict};

use super::DICTIONARY;
use super::index::{self, Record};
use crate::blob::Encoding;

/// Level 16 takes three times as long, for packs that are 5% smaller.
const LEVEL: i32 = 9;
const LARGEST_DICTIONARY: usize = 256 << 10;
/// Training takes time in proportion to the samples, and learns little from more.
const SAMPLE_BUDGET: usize = 4 << 20;
const LARGEST_SAMPLE: usize = 16 << 10;

#[derive(Hash)]
pub(super) struct PackedFile<'a> {
    pub name: Vec<u8>,
    pub contents: Cow<'a, [u8]>,
}

pub(super) fn encode(files: &[PackedFile<'_>]) -> io::Result<Vec<u8>> {
    let dictionary = train_dictionary(files);
    let prepared = CDict::create(&dictionary, LEVEL);
    let compress = |context: &mut CCtx<'_>, file: &PackedFile<'_>| {
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(file.contents.len()));
        let outcome = context.compress_using_cdict(&mut frame, &file.contents, &prepared);
        outcome.map(|_| frame).map_err(|code| io::Error::other(zstd_safe::get_error_name(code)))
    };
    let frames: Vec<_> = files.par_iter().map_init(CCtx::create, compress).collect::<io::Result<_>>()?;

    let compressed = files.iter().zip(&frames);
    let compressed = compressed.map(|(file, frame)| (&file.name[..], Encoding::Zstd, frame, file.contents.len()));
    let parts: Vec<_> =
        [(DICTIONARY, Encoding::Plain, &dictionary, dictionary.len())].into_iter().chain(compressed).collect();
    let data_start = index::size_for(parts.iter().map(|(name, ..)| *name));
    let (mut records, mut data) = (Vec::new(), Vec::new());
    for (name, encoding, stored, size) in parts {
        let offset = data_start + data.len() as u64;
        records.push(Record { name, entry: 0, encoding, offset, stored_size: stored.len() as u32, size: size as u32 });
        data.extend_from_slice(stored);
    }
    Ok([index::encode(records)?, data].concat())
}

/// Empty when there is too little to learn from.
fn train_dictionary(files: &[PackedFile<'_>]) -> Vec<u8> {
    let samples: Vec<_> = files.iter().map(|file| &file.contents[..file.contents.len().min(LARGEST_SAMPLE)]).collect();
    let total: usize = samples.iter().map(|sample| sample.len()).sum();
    let samples: Vec<_> = samples.into_iter().step_by(total / SAMPLE_BUDGET + 1).collect();
    let sizes: Vec<_> = samples.iter().map(|sample| sample.len()).collect();
    let mut dictionary = Vec::with_capacity((total / 32).min(LARGEST_DICTIONARY));
    zstd_safe::train_from_buffer(&mut dictionary, &samples.concat(), &sizes).map_or(Vec::new(), |_| dictionary)
}
