//! zoo.cfg and its dynamic part, which are Java properties files.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::UTF_8;
use java_properties::{LineContent, PropertiesIter};

use super::ConfigError;

const FILE_BYTES_MAX: u64 = 1 << 20;

pub(super) struct Entry {
    /// `file:line`.
    pub place: String,
    pub key: String,
    pub value: String,
}

/// The file's entries, trimmed. Of several lines with one key, only the last counts, as in Java.
pub(super) fn read(path: &Path) -> Result<Vec<Entry>, ConfigError> {
    let name = path.display();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes))
        .map_err(|error| ConfigError::new(format_args!("cannot read {name}"), error))?;
    if bytes.len() as u64 > FILE_BYTES_MAX {
        return Err(ConfigError::new(name, "over 1 MiB, which is too large for a zoo.cfg"));
    }
    let (text, _, _) = UTF_8.decode(&bytes);

    let mut entries = Vec::new();
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), UTF_8) {
        match line {
            Ok(line) => {
                let place = format!("{name}:{}", line.line_number());
                if let LineContent::KVPair(key, value) = line.consume_content() {
                    // Read with a wrong letter, `dataDir` would be another directory.
                    if [&key, &value].iter().any(|part| part.contains('\u{fffd}')) {
                        return Err(ConfigError::new(
                            place,
                            "this is not UTF-8; save the file as UTF-8",
                        ));
                    }
                    entries.push(Entry {
                        place,
                        key: key.trim().into(),
                        value: value.trim().into(),
                    });
                }
            }
            // Unlike Java, the parser reads escapes in comments, and trips on `# C:\users`.
            Err(error) if is_comment(&text, error.line_number()) => {}
            Err(error) => return Err(ConfigError::new(name, error)),
        }
    }
    let mut seen = HashSet::new();
    entries.reverse();
    entries.retain(|entry| seen.insert(entry.key.clone()));
    entries.reverse();
    Ok(entries)
}

fn is_comment(text: &str, line_number: Option<usize>) -> bool {
    let line = line_number.and_then(|number| text.lines().nth(number.checked_sub(1)?));
    line.is_some_and(|line| line.trim_start().starts_with(['#', '!']))
}
