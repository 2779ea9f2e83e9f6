//! Text for people. What a client or a test chose must not be able to drive a terminal.

/// With each control character escaped, each that would turn the rest of its line round, and each that
/// XML refuses.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let turns = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character.is_control() || turns || matches!(character, '\u{fffe}' | '\u{ffff}') {
            true => shown.extend(character.escape_debug()),
            false => shown.push(character),
        }
    }
    shown
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
