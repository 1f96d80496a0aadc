//! `java.util.zip`. The streams are stock zlib's, so that compressed bytes equal those of `java`.

use std::ffi::c_void;
use std::ptr::null_mut;

use jaot_vm::native::Library;
use jaot_vm::{Array, FromValue, Object, Result, Thread, Throw, Value, natives, throw};
use libz_sys::{self as zlib, Z_BUF_ERROR, Z_DATA_ERROR, Z_MEM_ERROR, Z_NEED_DICT, Z_OK, Z_STREAM_END, Z_STREAM_ERROR};

use crate::sys::{Address, copy_c_string};

pub const NATIVES: Library = natives! {
    "java/util/zip/CRC32" {
        "update" => |crc, byte: i32| crc32(crc, &[byte as u8]),
        "updateBytes0" => |crc, bytes, offset, size| heap(bytes, offset, size).map(|it| crc32(crc, it.bytes())),
        "updateByteBuffer0" => |crc, start, offset, size| crc32(crc, direct(start, offset, size).bytes()),
    }
    "java/util/zip/Adler32" {
        "update" => |sum, byte: i32| adler32(sum, &[byte as u8]),
        "updateBytes" => |sum, bytes, offset, size| heap(bytes, offset, size).map(|it| adler32(sum, it.bytes())),
        "updateByteBuffer" => |sum, start, offset, size| adler32(sum, direct(start, offset, size).bytes()),
    }
    "java/util/zip/Inflater" {
        "init" => Stream::inflater,
        "setDictionary" => |stream: Stream, bytes, offset, size| {
            stream.set_dictionary(zlib::inflateSetDictionary, heap(bytes, offset, size)?)
        },
        "setDictionaryBuffer" => |stream: Stream, start, size| {
            stream.set_dictionary(zlib::inflateSetDictionary, direct(start, 0, size))
        },
        "inflateBytesBytes" => |this, stream: Stream, input, from, size, output, to, room| {
            stream.inflate(this, heap(input, from, size)?, heap(output, to, room)?)
        },
        "inflateBytesBuffer" => |this, stream: Stream, input, from, size, output, room| {
            stream.inflate(this, heap(input, from, size)?, direct(output, 0, room))
        },
        "inflateBufferBytes" => |this, stream: Stream, input, size, output, to, room| {
            stream.inflate(this, direct(input, 0, size), heap(output, to, room)?)
        },
        "inflateBufferBuffer" => |this, stream: Stream, input, size, output, room| {
            stream.inflate(this, direct(input, 0, size), direct(output, 0, room))
        },
        "getAdler" => |stream: Stream| stream.0.adler as i32,
        "reset" => |mut stream: Stream| stream.apply(zlib::inflateReset),
        "end" => |stream: Stream| stream.end(zlib::inflateEnd),
    }
    "java/util/zip/Deflater" {
        "init" => Stream::deflater,
        "setDictionary" => |stream: Stream, bytes, offset, size| {
            stream.set_dictionary(zlib::deflateSetDictionary, heap(bytes, offset, size)?)
        },
        "setDictionaryBuffer" => |stream: Stream, start, size| {
            stream.set_dictionary(zlib::deflateSetDictionary, direct(start, 0, size))
        },
        "deflateBytesBytes" => |_: Object, stream: Stream, input, from, size, output, to, room, flush, settings| {
            stream.deflate(heap(input, from, size)?, heap(output, to, room)?, flush, settings)
        },
        "deflateBytesBuffer" => |_: Object, stream: Stream, input, from, size, output, room, flush, settings| {
            stream.deflate(heap(input, from, size)?, direct(output, 0, room), flush, settings)
        },
        "deflateBufferBytes" => |_: Object, stream: Stream, input, size, output, to, room, flush, settings| {
            stream.deflate(direct(input, 0, size), heap(output, to, room)?, flush, settings)
        },
        "deflateBufferBuffer" => |_: Object, stream: Stream, input, size, output, room, flush, settings| {
            stream.deflate(direct(input, 0, size), direct(output, 0, room), flush, settings)
        },
        "getAdler" => |stream: Stream| stream.0.adler as i32,
        "reset" => |mut stream: Stream| stream.apply(zlib::deflateReset),
        "end" => |stream: Stream| stream.end(zlib::deflateEnd),
    }
};

/// Part of a byte array or of a direct buffer.
struct Span {
    start: *mut u8,
    size: u32,
    /// The pointer in zlib's stream does not pin the array.
    owner: Option<Object>,
}

fn heap(array: Array<u8>, offset: i32, size: i32) -> Result<Span> {
    let start = array.place(array.range(offset, size)?.start) as *mut u8;
    Ok(Span { start, size: size as u32, owner: Some(array.object()) })
}

fn direct(start: Address, offset: i32, size: i32) -> Span {
    Span { start: start.pointer::<u8>().wrapping_add(offset as usize), size: size as u32, owner: None }
}

impl Span {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the range was checked, here or by the JDK.
        if self.size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.start, self.size as usize) } }
    }
}

fn crc32(crc: i32, bytes: &[u8]) -> i32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    hasher.update(bytes);
    hasher.finalize() as i32
}

fn adler32(sum: i32, bytes: &[u8]) -> i32 {
    // SAFETY: the pointer and the length are a slice's.
    unsafe { zlib::adler32((sum as u32).into(), bytes.as_ptr(), bytes.len() as u32) as i32 }
}

/// A stream that `init` made and that has not ended. The JDK locks it around each call, and calls only the natives of
/// the class that made it.
struct Stream(&'static mut zlib::z_stream);

impl FromValue for Stream {
    const LETTERS: &'static [u8] = b"J";

    fn from_value(value: Value) -> Result<Self> {
        // SAFETY: see the type.
        unsafe { Address::from_value(value)?.pointer::<zlib::z_stream>().as_mut() }
            .map(Self)
            .ok_or_else(Throw::null_pointer)
    }
}

unsafe extern "C" fn allocate(_: *mut c_void, count: u32, size: u32) -> *mut c_void {
    syscall!(malloc(count as usize * size as usize)).unwrap_or(null_mut())
}

unsafe extern "C" fn release(_: *mut c_void, block: *mut c_void) {
    let _ = syscall!(free(block));
}

const STREAM_SIZE: i32 = size_of::<zlib::z_stream>() as i32;

fn window_bits(is_raw: bool) -> i32 {
    if is_raw { -15 } else { 15 }
}

impl Stream {
    fn create(initialize: impl FnOnce(zlib::z_streamp) -> i32) -> Result<i64> {
        let mut stream = Box::new(zlib::z_stream {
            next_in: null_mut(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null_mut(),
            state: null_mut(),
            zalloc: allocate,
            zfree: release,
            opaque: null_mut(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        });
        match initialize(&mut *stream) {
            Z_OK => Ok(Box::into_raw(stream) as i64),
            Z_MEM_ERROR => Err(Throw::bare(throw::OUT_OF_MEMORY)),
            _ => Err(Throw::bare(throw::ILLEGAL_ARGUMENT)),
        }
    }

    fn inflater(is_raw: bool) -> Result<i64> {
        // SAFETY: the stream is ready to be initialised.
        Self::create(|it| unsafe { zlib::inflateInit2_(it, window_bits(is_raw), zlib::zlibVersion(), STREAM_SIZE) })
    }

    fn deflater(level: i32, strategy: i32, is_raw: bool) -> Result<i64> {
        const MEMORY_LEVEL: i32 = 8;
        let (method, bits) = (zlib::Z_DEFLATED, window_bits(is_raw));
        // SAFETY: the stream is ready to be initialised.
        Self::create(|it| unsafe {
            zlib::deflateInit2_(it, level, method, bits, MEMORY_LEVEL, strategy, zlib::zlibVersion(), STREAM_SIZE)
        })
    }

    fn error(&self, class: &'static str) -> Throw {
        match copy_c_string(self.0.msg) {
            message if message.is_empty() => Throw::bare(class),
            message => Throw::new(class, message.escape_ascii()),
        }
    }

    fn apply(&mut self, function: unsafe extern "C" fn(zlib::z_streamp) -> i32) -> Result<()> {
        // SAFETY: see the type.
        if unsafe { function(self.0) } == Z_STREAM_ERROR { Err(self.error(throw::INTERNAL)) } else { Ok(()) }
    }

    fn end(mut self, function: unsafe extern "C" fn(zlib::z_streamp) -> i32) -> Result<()> {
        // SAFETY: `create` boxed it, and the JDK ends it once.
        self.apply(function).map(|()| drop(unsafe { Box::from_raw(self.0) }))
    }

    fn set_dictionary(self, set: unsafe extern "C" fn(zlib::z_streamp, *const u8, u32) -> i32, it: Span) -> Result<()> {
        // SAFETY: see the type; zlib copies the bytes.
        match unsafe { set(self.0, it.start, it.size) } {
            Z_OK => Ok(()),
            Z_STREAM_ERROR | Z_DATA_ERROR => Err(self.error(throw::ILLEGAL_ARGUMENT)),
            _ => Err(self.error(throw::INTERNAL)),
        }
    }

    /// Returns zlib's result, and how many bytes it read and wrote.
    fn run(&mut self, input: Span, output: Span, step: impl FnOnce(zlib::z_streamp) -> i32) -> (i32, u32, u32) {
        (self.0.next_in, self.0.avail_in) = (input.start, input.size);
        (self.0.next_out, self.0.avail_out) = (output.start, output.size);
        let result = Thread::current().blocking(|| step(self.0));
        std::hint::black_box((input.owner, output.owner));
        (result, input.size - self.0.avail_in, output.size - self.0.avail_out)
    }

    fn inflate(mut self, this: Object, input: Span, output: Span) -> Result<i64> {
        // SAFETY: see the type; `run` gives it both buffers.
        let (result, read, written) = self.run(input, output, |it| unsafe { zlib::inflate(it, zlib::Z_SYNC_FLUSH) });
        match result {
            Z_OK | Z_STREAM_END | Z_NEED_DICT => Ok(pack(read, written, result == Z_STREAM_END, result == Z_NEED_DICT)),
            Z_BUF_ERROR => Ok(0),
            Z_DATA_ERROR => {
                set_fields!(this, "java/util/zip/Inflater" {
                    inputConsumed: i32 = read as i32,
                    outputConsumed: i32 = written as i32,
                });
                Err(self.error("java/util/zip/DataFormatException"))
            }
            Z_MEM_ERROR => Err(Throw::bare(throw::OUT_OF_MEMORY)),
            _ => Err(self.error(throw::INTERNAL)),
        }
    }

    /// `settings` has a new strategy and level above its low bit, if that is set.
    fn deflate(mut self, input: Span, output: Span, flush: i32, settings: i32) -> Result<i64> {
        let changes = settings & 1 != 0;
        // SAFETY: see the type; `run` gives it both buffers.
        let (result, read, written) = self.run(input, output, |it| unsafe {
            if changes { zlib::deflateParams(it, settings >> 3, settings >> 1 & 3) } else { zlib::deflate(it, flush) }
        });
        match result {
            Z_OK | Z_BUF_ERROR | Z_STREAM_END => {
                Ok(pack(read, written, result == Z_STREAM_END, changes && result == Z_BUF_ERROR))
            }
            _ => Err(self.error(throw::INTERNAL)),
        }
    }
}

/// The result as both classes take it apart. The last flag asks for a dictionary, or for the same settings again.
fn pack(read: u32, written: u32, is_finished: bool, needs_more: bool) -> i64 {
    i64::from(read) | i64::from(written) << 31 | i64::from(is_finished) << 62 | i64::from(needs_more) << 63
}
