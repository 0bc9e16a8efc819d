//! Text in UTF-8, or in UTF-16 with a byte order mark. Line ends are left as they are.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use encoding_rs::Encoding;
use encoding_rs::UTF_8;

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

/// Reads a file of at most `max_bytes`. Bytes that are not valid are an error.
pub fn read(path: &Path, max_bytes: u64) -> Result<String, TextError> {
    decode(read_bytes(path, max_bytes)?).map_err(|kind| TextError { path: path.to_owned(), kind })
}

/// Like [`read`], but by [`decode_lossy`].
pub fn read_lossy(path: &Path, max_bytes: u64) -> Result<String, TextError> {
    Ok(decode_lossy(read_bytes(path, max_bytes)?, None))
}

/// The bytes of a text file. One of more than `max_bytes` is refused before it is read.
pub fn read_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>, TextError> {
    bytes(path, max_bytes).map_err(|kind| TextError { path: path.to_owned(), kind })
}

/// The text of `bytes`, without a byte order mark.
pub fn decode(bytes: Vec<u8>) -> Result<String, TextErrorKind> {
    let (text, encoding, is_damaged) = decode_as(bytes, UTF_8);
    if is_damaged { Err(damage(&text, encoding)) } else { Ok(text) }
}

/// Like [`decode`], and quicker for those who need not own the text.
pub fn view(bytes: &[u8]) -> Result<Cow<'_, str>, TextErrorKind> {
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    if is_damaged { Err(damage(&text, encoding)) } else { Ok(text) }
}

fn damage(text: &str, encoding: &'static Encoding) -> TextErrorKind {
    let line = 1 + text.chars().take_while(|&c| c != '\u{fffd}').filter(|&c| c == '\n').count();
    TextErrorKind::Encoding { encoding: encoding.name(), line }
}

/// For files that quote a program's output: a stray byte becomes U+FFFD, which the caller must
/// refuse in a name or a value. A byte order mark wins over the `declared` encoding.
pub fn decode_lossy(bytes: Vec<u8>, declared: Option<&'static Encoding>) -> String {
    decode_as(bytes, declared.unwrap_or(UTF_8)).0
}

fn decode_as(mut bytes: Vec<u8>, unmarked: &'static Encoding) -> (String, &'static Encoding, bool) {
    let (text, encoding, is_damaged) = unmarked.decode(&bytes);
    let text = match text {
        Cow::Owned(text) => text,
        // A result file may be 512 MiB, so valid UTF-8 is not copied.
        Cow::Borrowed(text) => {
            bytes.drain(..bytes.len() - text.len());
            String::from_utf8(bytes).expect("it was borrowed as a str")
        }
    };
    (text, encoding, is_damaged)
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
    match bytes[..] {
        _ if bytes.len() as u64 > limit => Err(TextErrorKind::TooLarge { limit }),
        [0x1f, 0x8b, ..] => Err(TextErrorKind::Packed("gzip")),
        [b'P', b'K', 3, 4, ..] => Err(TextErrorKind::Packed("zip")),
        _ => Ok(bytes),
    }
}

fn size(bytes: u64) -> String {
    const MIB: u64 = 1 << 20;
    if bytes >= MIB { format!("{} MiB", bytes / MIB) } else { format!("{bytes} bytes") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let text = "time: 5 µs 🦉\r\n";
        let marked = format!("\u{feff}{text}");
        let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [little, big, marked.into_bytes()] {
            assert_eq!(decode_lossy(bytes.clone(), Some(encoding_rs::WINDOWS_1252)), text);
            assert_eq!(decode(bytes).unwrap(), text);
        }
    }

    #[test]
    fn another_encoding_is_named_by_line_and_not_guessed() {
        let error = decode(b"a\n5 \xb5s".to_vec()).unwrap_err();
        assert_eq!(error.to_string(), "line 2 is not valid UTF-8; save the file as UTF-8");
        assert!(decode(b"\xff\xfea\0b".to_vec()).unwrap_err().to_string().contains("UTF-16"));
        assert_eq!(decode_lossy(b"5 \xb5s".to_vec(), None), "5 \u{fffd}s");
    }

    #[test]
    fn a_compressed_file_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, b"\x1f\x8b\x08").unwrap();
        assert!(read_lossy(file.path(), 9).unwrap_err().to_string().ends_with("unpack it first"));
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
