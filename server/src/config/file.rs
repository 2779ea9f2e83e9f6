//! zoo.cfg and its dynamic part, which are Java properties files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::UTF_8;
use java_properties::{LineContent, PropertiesIter};

use super::{Config, ConfigError, keys};

const FILE_BYTES_MAX: u64 = 1 << 20;

struct Entry {
    /// `file:line`.
    place: String,
    key: String,
    value: String,
}

pub(super) fn apply(config: &mut Config, path: &Path) -> Result<(), ConfigError> {
    read(path)?.iter().try_for_each(|entry| entry.apply(config))
}

/// Applies only the `server.N` lines, which are all that matters in a `dynamicConfigFile`.
pub(super) fn apply_servers(config: &mut Config, path: &Path) -> Result<(), ConfigError> {
    let entries = read(path)?;
    let mut servers = entries.iter().filter(|entry| keys::server_id(&entry.key).is_some());
    servers.try_for_each(|entry| entry.apply(config))
}

impl Entry {
    fn apply(&self, config: &mut Config) -> Result<(), ConfigError> {
        config.apply(&format!("{}: ", self.place), &self.key, &self.value)
    }
}

fn read(path: &Path) -> Result<Vec<Entry>, ConfigError> {
    let name = path.display();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes))
        .map_err(|error| ConfigError::new(format_args!("cannot read {name}"), error))?;
    if bytes.len() as u64 > FILE_BYTES_MAX {
        return Err(ConfigError::new(name, "over 1 MiB, which is too large for a zoo.cfg"));
    }
    let (text, _, is_malformed) = UTF_8.decode(&bytes);

    let mut entries = Vec::new();
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), UTF_8) {
        match line {
            Ok(line) => {
                let place = format!("{name}:{}", line.line_number());
                if let LineContent::KVPair(key, value) = line.consume_content() {
                    if is_malformed && value.contains(char::REPLACEMENT_CHARACTER) {
                        let reason = "is not UTF-8; save the file as UTF-8, or write \\uXXXX";
                        return Err(ConfigError::new(format_args!("{place}: {key}"), reason));
                    }
                    entries.push(Entry { place, key, value });
                }
            }
            // Unlike Java, the parser reads escapes in comments, and trips on `# C:\users`.
            Err(error) if is_comment(&text, error.line_number()) => {}
            Err(error) => return Err(ConfigError::new(name, error)),
        }
    }
    Ok(entries)
}

fn is_comment(text: &str, line_number: Option<usize>) -> bool {
    let line = line_number.and_then(|number| text.lines().nth(number.checked_sub(1)?));
    line.is_some_and(|line| line.trim_start().starts_with(['#', '!']))
}
