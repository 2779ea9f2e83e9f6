//! Reading settings files.

use std::path::Path;

/// A byte order mark is heeded. As in Java, a byte that is not UTF-8 becomes U+FFFD.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into())
}
