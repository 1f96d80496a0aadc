//! Appends the archive to a linked executable.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::path::EntryPath;
use rawzip::time::{DosDateTime, UtcDateTime};
use rawzip::{CompressionMethod, DataDescriptorOutput, ZipArchiveWriter};
use rayon::prelude::*;

use super::index::{self, Record};
use super::{CLASS_PATH_INDEX, ENTRY_NAMES, JdkPacks, TRAILER_SIZE, crc, directory_position, trailer};
use crate::blob::{Blob, Encoding};
use crate::class_path::check_size;
use crate::{ClassPath, EmbeddedSources, Entry, Error};

/// How many bytes the archive adds to an executable.
#[derive(Clone, Copy, Debug)]
pub struct ArchiveSizes {
    pub jdk: u64,
    pub class_path: u64,
}

/// A file or folder on its way into the zip.
struct Member<'a> {
    entry: u32,
    name: String,
    blob: Blob<'a>,
    crc: u32,
    /// For the members of a jar. Programs compare these times, to tell whether a class is newer than its source.
    modified: Option<UtcDateTime>,
}

/// Appends the packs and the class path to `executable`. The same inputs give the same bytes.
///
/// A class-path folder's files are all taken, except `executable` itself and other executables made by jaot, so that
/// building into that folder does not carry each build's result into the next.
pub fn append_archive(executable: &Path, packs: &JdkPacks, class_path: &ClassPath) -> Result<ArchiveSizes, Error> {
    let output = OpenOptions::new().write(true).open(executable).map_err(Error::writing(executable))?;
    let own_metadata = output.metadata().map_err(Error::writing(executable))?;
    let mut members = Vec::new();
    for (index, entry) in (0..).zip(class_path.entries()) {
        members.extend(members_of(index, entry, &own_metadata).map_err(Error::reading(entry.name()))?);
    }
    write_archive(&output, packs, class_path, &members).map_err(Error::writing(executable))
}

/// Sorted by name.
fn members_of<'a>(index: u32, entry: &'a Entry, output: &Metadata) -> io::Result<Vec<Member<'a>>> {
    let Some(jar) = &entry.jar else {
        let names = [String::new()].into_par_iter().chain(entry.folder().names()?);
        return names.filter_map(|name| member_in_folder(index, entry.path(), name, output).transpose()).collect();
    };
    let members = jar.members().map(|(name, member)| {
        Ok(Member {
            entry: index,
            name: name.into(),
            blob: jar.blob(member)?,
            crc: member.crc,
            modified: as_utc(member.modified),
        })
    });
    let mut members: Vec<_> = members.collect::<io::Result<_>>()?;
    members.sort_unstable_by(|left, right| left.name.cmp(&right.name));
    Ok(members)
}

/// A jar's times have no zone, and that of the build machine must not matter.
fn as_utc(time: DosDateTime) -> Option<UtcDateTime> {
    UtcDateTime::from_components(time.year(), time.month(), time.day(), time.hour(), time.minute(), time.second(), 0)
}

fn member_in_folder(entry: u32, folder: &Path, name: String, output: &Metadata) -> io::Result<Option<Member<'static>>> {
    if is_folder(&name) {
        let blob = Blob { encoding: Encoding::Plain, bytes: Vec::new().into(), size: 0 };
        return Ok(Some(Member { entry, name, blob, crc: 0, modified: None }));
    }
    let file = match File::open(folder.join(&name)) {
        Ok(file) => file,
        // The program could not have read it either.
        Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound) => {
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    let metadata = file.metadata()?;
    if (metadata.dev(), metadata.ino()) == (output.dev(), output.ino()) || ends_with_archive(&file, metadata.len())? {
        return Ok(None);
    }
    check_size(name.as_bytes(), metadata.len())?;
    let mut contents = Vec::new();
    (&file).read_to_end(&mut contents)?;
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&contents)?;
    let blob = Blob { encoding: Encoding::Deflate, bytes: encoder.finish()?.into(), size: contents.len() };
    Ok(Some(Member { entry, name, blob, crc: crc(&contents), modified: None }))
}

fn ends_with_archive(file: &File, size: u64) -> io::Result<bool> {
    let mut end = [0; TRAILER_SIZE];
    let Some(position) = size.checked_sub(TRAILER_SIZE as u64) else { return Ok(false) };
    file.read_exact_at(&mut end, position)?;
    Ok(directory_position(&end).is_some())
}

fn is_folder(name: &str) -> bool {
    name.is_empty() || name.ends_with('/')
}

fn write_archive(
    mut output: &File,
    packs: &JdkPacks,
    class_path: &ClassPath,
    members: &[Member<'_>],
) -> io::Result<ArchiveSizes> {
    let start = output.seek(SeekFrom::End(0))?;
    let mut position = start;
    let mut directory = Vec::new();
    let mut add_part = |key, size: u64| {
        let (name, offset, size) = (str::as_bytes(key), position, size as u32);
        directory.push(Record { name, entry: 0, encoding: Encoding::Plain, offset, stored_size: size, size });
        position += u64::from(size);
        offset
    };
    for pack in &packs.packs {
        add_part(&pack.key, pack.copy_to(output)?);
    }
    let entry_names: String = class_path.entries().iter().flat_map(|entry| [entry.name(), "\0"]).collect();
    output.write_all(entry_names.as_bytes())?;
    let packs_end = add_part(ENTRY_NAMES, entry_names.len() as u64);

    // The class-path index is filled in last, when the zip's offsets are known.
    let index_start = add_part(CLASS_PATH_INDEX, index::size_for(members.iter().map(|member| member.name.as_bytes())));
    output.seek(SeekFrom::Start(position))?;
    output.write_all(&index::encode(directory)?)?;
    let records = write_zip(output, members, trailer(position))?;
    output.write_all_at(&index::encode(records)?, index_start)?;
    Ok(ArchiveSizes { jdk: packs_end - start, class_path: output.stream_position()? - packs_end })
}

fn write_zip<'m>(mut output: &File, members: &'m [Member<'_>], comment: String) -> io::Result<Vec<Record<'m>>> {
    // Offsets count from the start of the file, since Java cannot find a zip64 directory otherwise.
    let builder = ZipArchiveWriter::builder().with_offset(output.stream_position()?).with_capacity(members.len());
    let mut zip = builder.build(BufWriter::with_capacity(1 << 20, output));
    let mut records = Vec::with_capacity(members.len());
    for member in members {
        let Blob { encoding, bytes, size } = &member.blob;
        let path = EmbeddedSources::zip_folder(member.entry as usize) + &member.name;
        let method = if *encoding == Encoding::Plain { CompressionMethod::STORE } else { CompressionMethod::DEFLATE };
        let file = zip.new_file(EntryPath::verbatim(path.as_bytes())).compression_method(method);
        let file = member.modified.into_iter().fold(file, |file, time| file.last_modified(time));
        let (mut file, _) = file.start().map_err(io::Error::other)?;
        records.push(Record {
            name: member.name.as_bytes(),
            entry: member.entry,
            encoding: *encoding,
            offset: file.stream_offset(),
            stored_size: bytes.len() as u32,
            size: *size as u32,
        });
        file.write_all(bytes)?;
        file.finish(DataDescriptorOutput::new(member.crc, *size as u64)).map_err(io::Error::other)?;
    }
    zip.set_comment(comment);
    zip.finish().map_err(io::Error::other)?.flush()?;
    Ok(records)
}
