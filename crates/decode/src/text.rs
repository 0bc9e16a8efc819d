//! Text in UTF-8, UTF-16 or UTF-32, with or without a byte order mark. Line ends are left as they
//! are.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A file that could not be read as text. Its message names the file.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {kind}", path.display())]
pub struct TextError {
    pub path: PathBuf,
    pub kind: TextErrorKind,
}

impl TextError {
    /// Whether there is no such file.
    pub fn is_absent(&self) -> bool {
        matches!(&self.kind, TextErrorKind::Io(error) if error.kind() == io::ErrorKind::NotFound)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum TextErrorKind {
    #[error("{0}")]
    Io(io::Error),
    #[error("it is a folder; name a file")]
    Folder,
    #[error("it is larger than the limit of {}; split it", size(*limit))]
    TooLarge { limit: u64 },
    #[error("it is compressed with {0}; unpack it first")]
    Packed(&'static str),
    #[error("line {line} is not valid {encoding}; save the file as UTF-8")]
    Encoding { encoding: &'static str, line: usize },
}

/// Reads a file of at most `max_bytes`. A larger one is refused before it is read.
pub fn read(path: &Path, max_bytes: u64) -> Result<String, TextError> {
    bytes(path, max_bytes)
        .and_then(decode)
        .map_err(|kind| TextError { path: path.to_owned(), kind })
}

/// Like [`read`], but a stray byte in UTF-8 becomes U+FFFD, for files that quote a program's
/// output.
pub fn read_lossy(path: &Path, max_bytes: u64) -> Result<String, TextError> {
    let lossy = |bytes: Vec<u8>| {
        decode_with(bytes, |bytes, _| Ok(String::from_utf8_lossy(bytes).into_owned()))
    };
    bytes(path, max_bytes).and_then(lossy).map_err(|kind| TextError { path: path.to_owned(), kind })
}

/// The text of `bytes`, without a byte order mark.
pub fn decode(bytes: Vec<u8>) -> Result<String, TextErrorKind> {
    decode_with(bytes, |bytes, valid| {
        let line = 1 + bytes[..valid].iter().filter(|&&byte| byte == b'\n').count();
        Err(TextErrorKind::Encoding { encoding: "UTF-8", line })
    })
}

/// The line, counted from 1, that holds the byte at `offset`.
fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

fn bytes(path: &Path, limit: u64) -> Result<Vec<u8>, TextErrorKind> {
    let file = File::open(path).map_err(TextErrorKind::Io)?;
    let found = file.metadata().map_err(TextErrorKind::Io)?;
    if found.is_dir() {
        return Err(TextErrorKind::Folder);
    }
    if found.len() > limit {
        return Err(TextErrorKind::TooLarge { limit });
    }
    // A pipe states no size, and a file may still be growing.
    let mut bytes = Vec::with_capacity(found.len() as usize + 1);
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(TextErrorKind::Io)?;
    if bytes.len() as u64 > limit { Err(TextErrorKind::TooLarge { limit }) } else { Ok(bytes) }
}

fn decode_with(
    bytes: Vec<u8>,
    invalid_utf8: impl Fn(&[u8], usize) -> Result<String, TextErrorKind>,
) -> Result<String, TextErrorKind> {
    let mut text = match bytes[..] {
        [0x1f, 0x8b, ..] => return Err(TextErrorKind::Packed("gzip")),
        [b'P', b'K', 3, 4, ..] => return Err(TextErrorKind::Packed("zip")),
        [0xff, 0xfe, 0, 0, ..] => utf32(&bytes, u32::from_le_bytes)?,
        [0, 0, 0xfe, 0xff, ..] => utf32(&bytes, u32::from_be_bytes)?,
        // Without a mark, UTF-16 shows in the zero halves of its first ASCII characters.
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => utf16(&bytes, u16::from_be_bytes)?,
        _ if declares_latin1(&bytes) => bytes.iter().copied().map(char::from).collect(),
        _ => String::from_utf8(bytes)
            .or_else(|error| invalid_utf8(error.as_bytes(), error.utf8_error().valid_up_to()))?,
    };
    let marks = text.len() - text.trim_start_matches('\u{feff}').len();
    text.drain(..marks);
    Ok(text)
}

fn declares_latin1(bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(100)])
        .to_ascii_lowercase()
        .replace('\'', "\"");
    head.starts_with("<?xml") && head.contains("encoding=\"iso-8859-1\"")
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, TextErrorKind> {
    let (units, rest) = bytes.as_chunks();
    collect(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok), rest, "UTF-16")
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, TextErrorKind> {
    let (units, rest) = bytes.as_chunks();
    collect(units.iter().copied().map(unit).map(char::from_u32), rest, "UTF-32")
}

fn collect(
    characters: impl Iterator<Item = Option<char>>,
    left_over: &[u8],
    encoding: &'static str,
) -> Result<String, TextErrorKind> {
    let mut text = String::new();
    for character in characters.chain(left_over.first().map(|_| None)) {
        let character = character.ok_or_else(|| TextErrorKind::Encoding {
            encoding,
            line: line_at(&text, text.len()),
        })?;
        text.push(character);
    }
    Ok(text)
}

fn size(bytes: u64) -> String {
    const MIB: u64 = 1 << 20;
    if bytes >= MIB { format!("{} MiB", bytes / MIB) } else { format!("{bytes} bytes") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unicode_encoding_gives_the_same_text() {
        let text = "time: 5 µs 🦉\r\n";
        for marked in [text.to_owned(), format!("\u{feff}{text}")] {
            let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [little, big, marked.into_bytes()] {
                assert_eq!(decode(bytes).unwrap(), text);
            }
        }
        let wide =
            format!("\u{feff}{text}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
        assert_eq!(decode(wide).unwrap(), text);
    }

    #[test]
    fn another_encoding_is_named_by_line_and_not_guessed() {
        let error = decode(b"a\n5 \xb5s".to_vec()).unwrap_err();
        assert_eq!(error.to_string(), "line 2 is not valid UTF-8; save the file as UTF-8");
        assert!(decode(b"\xff\xfea\0b".to_vec()).unwrap_err().to_string().contains("UTF-16"));
        assert!(
            decode(b"<?xml version='1.0' encoding='ISO-8859-1'?>\xb5".to_vec())
                .unwrap()
                .ends_with('µ')
        );
    }

    #[test]
    fn a_file_past_the_limit_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(3 << 20).unwrap();
        assert!(
            read(file.path(), 2 << 20)
                .unwrap_err()
                .to_string()
                .ends_with("limit of 2 MiB; split it")
        );
        assert!(read(&file.path().with_extension("absent"), 1).unwrap_err().is_absent());
    }
}
