//! Digests and Base64.

use base64_simd::{AsOut, Base64, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use crate::{Elements, routines};

fn alphabet(is_url: u32) -> Base64 {
    if is_url != 0 { URL_SAFE_NO_PAD } else { STANDARD_NO_PAD }
}

fn words<'a, T, const N: usize>(state: Elements<T>) -> &'a mut [T; N] {
    state.write(N as u32).try_into().expect("the length is N")
}

routines! {
    /// Adds whole blocks to a state of five words.
    fn jaot_sha1(state: Elements<u32>, blocks: Elements<[u8; 64]>, count: u32) {
        sha1::block_api::compress(words(state), blocks.read(count));
    }

    /// Adds whole blocks to a state of eight words.
    fn jaot_sha256(state: Elements<u32>, blocks: Elements<[u8; 64]>, count: u32) {
        sha2::block_api::compress256(words(state), blocks.read(count));
    }

    /// Adds whole blocks to a state of eight words.
    fn jaot_sha512(state: Elements<u64>, blocks: Elements<[u8; 128]>, count: u32) {
        sha2::block_api::compress512(words(state), blocks.read(count));
    }

    /// Turns groups of three bytes into groups of four letters.
    fn jaot_encode_base64(bytes: Elements<u8>, letters: Elements<u8>, groups: u32, is_url: u32) {
        let _ = alphabet(is_url).encode(bytes.read(3 * groups), letters.write(4 * groups).as_out());
    }

    /// The reverse. Returns zero, having written anything, if a letter is not in the alphabet.
    fn jaot_decode_base64(letters: Elements<u8>, bytes: Elements<u8>, groups: u32, is_url: u32) -> u32 {
        alphabet(is_url).decode(letters.read(4 * groups), bytes.write(3 * groups).as_out()).is_ok().into()
    }
}
