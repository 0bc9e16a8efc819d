//! The bytes of one file, and MessagePack from them, within limits.

use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use serde::Deserialize;
use serde::de::{DeserializeSeed, IgnoredAny};

use super::damage::Damage;

/// Five times the largest shard that is known.
const MOST_MIB: u64 = 256;
const DEEPEST: usize = 100;

/// Replaces `bytes` with the file's content, inflated if it is compressed.
pub(super) fn read(path: &Path, bytes: &mut Vec<u8>) -> Result<(), Damage> {
    let most = MOST_MIB << 20;
    let too_large = |how| Damage::of(path, format!("{how} over {MOST_MIB} MiB, the limit"));
    let unreadable = |error| Damage::unreadable(path, error);
    let found = path.metadata().map_err(unreadable)?;
    if !found.is_file() {
        return Err(Damage::of(path, "is no plain file"));
    } else if found.len() > most {
        return Err(too_large("has"));
    }
    let file = File::open(path).map_err(unreadable)?;
    bytes.clear();
    if path.extension().is_none_or(|extension| extension != "zlib") {
        bytes.reserve_exact(found.len() as usize + 1);
        return file.take(most).read_to_end(bytes).map(drop).map_err(unreadable);
    }
    let mut stream = ZlibDecoder::new(io::BufReader::with_capacity(1 << 16, file));
    let broken = |error| Damage::of(path, format!("is cut off or no zlib stream ({error})"));
    let mut piece = vec![0; 1 << 16];
    loop {
        match stream.read(&mut piece).map_err(broken)? {
            0 => break,
            length if (bytes.len() + length) as u64 > most => return Err(too_large("inflates to")),
            length => bytes.extend_from_slice(&piece[..length]),
        }
    }
    match stream.total_in() == found.len() {
        true => Ok(()),
        false => Err(Damage::of(path, "goes on after its end, as if it was written twice")),
    }
}

pub(super) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    decode_with(PhantomData, bytes)
}

/// One value, which must be all of `bytes`. No length is trusted: what it counts must be there.
pub(super) fn decode_with<'a, S: DeserializeSeed<'a>>(
    seed: S,
    bytes: &'a [u8],
) -> Result<S::Value, String> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(DEEPEST);
    let value = seed.deserialize(&mut reader).map_err(|error| match error {
        _ if is_end(&error) => "is cut off, or states a length beyond its end".to_owned(),
        error => format!("is damaged: {}", eval_model::words::clip(&error.to_string(), 300)),
    })?;
    match IgnoredAny::deserialize(&mut reader) {
        Err(rmp_serde::decode::Error::InvalidMarkerRead(_)) => Ok(value),
        _ => Err("goes on after its end, as if it was written twice".to_owned()),
    }
}

fn is_end(error: &rmp_serde::decode::Error) -> bool {
    use rmp_serde::decode::Error::{InvalidDataRead, InvalidMarkerRead};
    matches!(error, InvalidMarkerRead(_) | InvalidDataRead(_))
}

/// Of a file of any size.
pub(super) fn checksum(path: &Path) -> Result<u32, Damage> {
    let sum = || {
        let mut file = flate2::CrcReader::new(File::open(path)?);
        io::copy(&mut io::BufReader::with_capacity(1 << 20, &mut file), &mut io::sink())?;
        Ok(file.crc().sum())
    };
    sum().map_err(|error| Damage::unreadable(path, error))
}
