//! Reading settings files.

use std::path::Path;

/// Reads a text file, less the byte order mark that some editors put first. As in Java, a byte
/// that is not UTF-8 becomes a replacement character.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).trim_start_matches('\u{feff}').to_owned())
}
