//! Text files as editors and shells save them.

use std::{io, path::Path};

use crate::files::unless_missing;

/// The text of the file at `path`, if it exists.
pub(crate) fn read(path: &Path) -> io::Result<Option<String>> {
    Ok(unless_missing(fs_err::read(path))?.map(|bytes| decode(&bytes)))
}

/// Without a byte order mark. Windows PowerShell's `>` writes UTF-16, as in `pip freeze > requirements.txt`.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_marked_encoding_reads_the_same() {
        for bytes in [&b"a\xc3\xa9"[..], b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"] {
            assert_eq!(decode(bytes), "aé");
        }
    }
}
