//! Any bytes as one word: `null`, `""`, `%XX` for a byte, and `x*100` for a repeat.

use std::fmt::{self, Write};

use anyhow::{Context, Result};

/// Runs of one byte that are shorter than this are written out.
const REPEAT_MIN: usize = 16;

pub(crate) fn parse(word: &str) -> Result<Option<Vec<u8>>> {
    match word {
        "null" => return Ok(None),
        "\"\"" => return Ok(Some(Vec::new())),
        _ => {}
    }
    let (text, times) = word.split_once('*').unwrap_or((word, "1"));
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let (hex, plain) = part.split_at_checked(2).context("% needs two hex digits")?;
        bytes.push(u8::from_str_radix(hex, 16).context("% needs two hex digits")?);
        bytes.extend(plain.as_bytes());
    }
    Ok(Some(bytes.repeat(times.parse().context("* needs a count")?)))
}

/// Displays bytes so that [`parse`] gives them back.
pub(crate) struct Word<'a>(pub Option<&'a [u8]>);

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => f.write_str("null"),
            Some(b"") => f.write_str("\"\""),
            Some(b"null") => f.write_str("%6Eull"),
            Some(bytes) if bytes.len() >= REPEAT_MIN && bytes.iter().all(|b| *b == bytes[0]) => {
                write!(f, "{}*{}", Word(Some(&bytes[..1])), bytes.len())
            }
            Some(bytes) => bytes.iter().try_for_each(|&byte| match byte {
                b'%' | b'*' | b'"' | ..=b' ' | 0x7f.. => write!(f, "%{byte:02X}"),
                _ => f.write_char(byte.into()),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_reads_back() {
        let all: Vec<u8> = (0..=255).collect();
        for bytes in
            [None, Some(&b""[..]), Some(b"null"), Some(b"\"\""), Some(&[b'*'; 40]), Some(&all)]
        {
            assert_eq!(parse(&Word(bytes).to_string()).unwrap().as_deref(), bytes);
        }
    }
}
