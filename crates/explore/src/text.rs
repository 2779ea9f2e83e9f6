//! Text for reports, in which a test's own output must stay text.

use zoolet_trace::printable;

const LINE_CHARS_MAX: usize = 300;

/// Quoted for a POSIX shell, if it needs to be.
pub fn shell_word(word: &str) -> String {
    let is_plain = |it: char| {
        it.is_alphanumeric() || "-_./:=,+@%".contains(it) || it == std::path::MAIN_SEPARATOR
    };
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Indented, and safe to show.
pub(crate) fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    let last = &lines[lines.len().saturating_sub(count)..];
    last.iter()
        .map(|line| format!("    {}", one_line(line)).trim_end().to_string() + "\n")
        .collect()
}

/// A line of the test's, without its colours, and short and safe enough to show.
pub(crate) fn one_line(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let mut text = pieces.next().unwrap_or_default().to_string();
    text.extend(pieces.map(|it| it.split_once(char::is_alphabetic).map_or("", |(_, rest)| rest)));
    printable(text.replace('\t', "    ").trim_end()).chars().take(LINE_CHARS_MAX).collect()
}
