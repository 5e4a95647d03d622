//! LZ4 between two Pillarbox brokers. Each sends [`GREETING`], and then blocks that stand alone:
//! the plain length and the packed length, as 32 bits each and big-endian, and the packed bytes.

use std::io;

use lz4_flex::block::{compress_into, decompress_into, get_maximum_output_size};

/// As long as an AMQP header, so that another broker reads it whole and answers with its own.
pub const GREETING: &[u8; 8] = b"\x89PBLZ4\0\x01";
/// No block grows beyond this, whatever it claims.
pub const MAX_BLOCK: usize = 64 << 10;
const HEAD: usize = 8;

pub fn pack(plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    for block in plain.chunks(MAX_BLOCK) {
        let start = out.len() + HEAD;
        out.resize(start + get_maximum_output_size(block.len()), 0);
        let packed = compress_into(block, &mut out[start..]).map_err(io::Error::other)?;
        out.truncate(start + packed);
        out[start - HEAD..start].copy_from_slice(&((block.len() as u64) << 32 | packed as u64).to_be_bytes());
    }
    Ok(())
}

/// Adds the first block to `out`, if all of it has come, and returns how much of `input` that was.
pub fn unpack(input: &[u8], out: &mut Vec<u8>) -> io::Result<Option<usize>> {
    let damaged = || io::Error::new(io::ErrorKind::InvalidData, "a compressed block is damaged or too large");
    let Some((head, rest)) = input.split_first_chunk() else { return Ok(None) };
    let lengths = u64::from_be_bytes(*head);
    let (plain, packed) = ((lengths >> 32) as usize, lengths as u32 as usize);
    if !(1..=MAX_BLOCK).contains(&plain) || packed > get_maximum_output_size(plain) {
        return Err(damaged());
    }
    let (Some(block), start) = (rest.get(..packed), out.len()) else { return Ok(None) };
    out.resize(start + plain, 0);
    if decompress_into(block, &mut out[start..]).ok() != Some(plain) {
        out.truncate(start);
        return Err(damaged());
    }
    Ok(Some(HEAD + packed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_packed_comes_back_and_other_bytes_stay_within_bounds() {
        bolero::check!().with_type::<(Vec<u8>, u8)>().for_each(|(bytes, repeats)| {
            let (plain, mut packed, mut back) = (bytes.repeat(usize::from(*repeats) * 8), Vec::new(), Vec::new());
            pack(&plain, &mut packed).unwrap();
            let mut rest = &packed[..];
            while let Some(used) = unpack(rest, &mut back).unwrap() {
                rest = &rest[used..];
            }
            assert!(rest.is_empty() && back == plain);

            let claim = [0, 0, *repeats, 1, 0, 0, 0, bytes.len() as u8];
            for input in [bytes.clone(), [&claim, &bytes[..]].concat()] {
                let mut out = Vec::new();
                let unpacked = matches!(unpack(&input, &mut out), Ok(Some(_)));
                assert!(out.len() <= MAX_BLOCK && out.is_empty() != unpacked);
            }
        });
    }
}
