//! A memory-mapped jar, indexed by the names that a class loader sees.

use std::io;

use memmap2::Mmap;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};
use rustc_hash::FxHashMap;

use super::{Manifest, check_count, check_size};
use crate::blob::{Blob, Encoding};
use crate::error::invalid;
use crate::jdk::RELEASE;

const MANIFEST: &str = "META-INF/MANIFEST.MF";
const OLDEST_VERSIONED_RELEASE: u32 = 8;

pub(crate) struct Jar {
    archive: ZipSliceArchive<Mmap>,
    members: FxHashMap<Box<[u8]>, Member>,
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    place: ZipArchiveEntryWayfinder,
    encoding: Encoding,
    #[cfg(feature = "build")]
    pub crc: u32,
    #[cfg(feature = "build")]
    pub modified: rawzip::time::DosDateTime,
}

impl Jar {
    /// A malformed manifest does not make the jar unusable, so its error is separate.
    pub fn open(bytes: Mmap) -> io::Result<(Self, io::Result<Manifest>)> {
        let mut unclaimed = bytes.len() as u64;
        let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
        let mut members = FxHashMap::default();
        members.reserve(archive.entries_hint().min(u16::MAX.into()) as usize);
        let mut manifest = None;
        for (count, record) in (1..).zip(archive.entries()) {
            let record = record.map_err(damaged)?;
            let name = record.file_path().as_bytes();
            check_count(count)?;
            check_size(name, record.uncompressed_size_hint().max(record.compressed_size_hint()))?;
            unclaimed =
                unclaimed.checked_sub(record.compressed_size_hint()).ok_or_else(|| damaged("members overlap"))?;
            let encoding = match record.compression_method() {
                _ if record.flags().is_encrypted() => return Err(invalid("it is encrypted")),
                CompressionMethod::STORE => Encoding::Plain,
                CompressionMethod::DEFLATE => Encoding::Deflate,
                method => return Err(invalid(format!("it uses compression method {method}, which Java cannot read"))),
            };
            let member = Member {
                place: record.wayfinder(),
                encoding,
                #[cfg(feature = "build")]
                crc: record.crc32(),
                #[cfg(feature = "build")]
                modified: record.last_modified_dos(),
            };
            if name.eq_ignore_ascii_case(MANIFEST.as_bytes()) {
                manifest = Some(member);
            }
            // Of two members with one name, `ZipFile` finds the later.
            members.insert(name.into(), member);
        }
        let mut jar = Self { archive, members };
        let manifest = match manifest {
            Some(member) => Manifest::parse(&jar.blob(member)?.decode(&[])?),
            None => Ok(Manifest::default()),
        };
        if manifest.as_ref().is_ok_and(Manifest::is_multi_release) {
            jar.resolve_versions();
        }
        Ok((jar, manifest))
    }

    /// Lets the newest usable `META-INF/versions/N/name` stand for `name`.
    fn resolve_versions(&mut self) {
        let versioned = self.members().filter_map(|(name, member)| {
            let (digits, base) = name.strip_prefix("META-INF/versions/")?.split_once('/')?;
            let release: u32 = digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))?;
            let applies = (OLDEST_VERSIONED_RELEASE..=RELEASE).contains(&release) && !base.starts_with("META-INF/");
            (applies && !name.ends_with('/')).then(|| (release, Box::from(base.as_bytes()), member))
        });
        let mut versioned: Vec<_> = versioned.collect();
        versioned.sort_by_key(|(release, ..)| *release);
        self.members.extend(versioned.into_iter().map(|(_, name, member)| (name, member)));
    }

    /// In no particular order, and without names that are not UTF-8, which Java cannot ask for.
    pub fn members(&self) -> impl Iterator<Item = (&str, Member)> {
        self.members.iter().filter_map(|(name, member)| Some((str::from_utf8(name).ok()?, *member)))
    }

    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.members.retain(|name, _| is_kept(&String::from_utf8_lossy(name)));
    }

    pub fn member(&self, name: &[u8]) -> Option<Member> {
        self.members.get(name).copied()
    }

    pub fn blob(&self, member: Member) -> io::Result<Blob<'_>> {
        let bytes = self.archive.get_entry(member.place).map_err(damaged)?.data();
        let size = match member.encoding {
            Encoding::Plain => bytes.len(),
            _ => member.place.uncompressed_size_hint() as usize,
        };
        Ok(Blob { encoding: member.encoding, bytes: bytes.into(), size })
    }
}

fn damaged(detail: impl std::fmt::Display) -> io::Error {
    invalid(format!("it is truncated or damaged, or is not a jar ({detail})"))
}
