//! Splitting a line into words, and a command's words into options and operands.

use super::failure::{Failure, Outcome};

/// Apache's shell prints the name of a Java exception here, and scripts may look for it.
const PARSER: &str = "org.apache.commons.cli";

/// A quote counts only at the start of a word, and nothing escapes it. One that is never closed
/// is dropped.
pub fn split(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = line.trim_ascii_start();
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '"' | '\'' => rest[1..]
                .split_once(first)
                .map_or((None, &rest[1..]), |(word, after)| (Some(word), after)),
            _ => {
                let end = rest.find(|c: char| c.is_ascii_whitespace()).unwrap_or(rest.len());
                (Some(&rest[..end]), &rest[end..])
            }
        };
        words.extend(word.map(str::to_owned));
        rest = after.trim_ascii_start();
    }
    words
}

/// The options of one command, such as `s t:`. A colon marks one that takes a value.
#[derive(Clone, Copy)]
pub struct Syntax(pub &'static str);

impl Syntax {
    /// The option's name, and whether it takes a value.
    fn find(self, name: &str) -> Option<(&'static str, bool)> {
        let options =
            self.0.split_whitespace().map(|o| (o.trim_end_matches(':'), o.ends_with(':')));
        options.into_iter().find(|(known, _)| *known == name)
    }

    fn is_option(self, word: &str) -> bool {
        let known = |name: Option<&str>| name.is_some_and(|name| self.find(name).is_some());
        word == "--" || word.starts_with('-') && (known(word.get(1..)) || known(word.get(1..2)))
    }
}

#[derive(Debug, Default)]
pub struct Arguments<'a> {
    /// In the order given. A flag's value is empty.
    pub options: Vec<(&'static str, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// Options may stand anywhere before a `--`, and may be run together, as in `-se` and `-v3`.
    pub fn parse(syntax: Syntax, words: &'a [String]) -> Outcome<Self> {
        let mut parsed = Self::default();
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let Some(mut rest) = word.strip_prefix('-').filter(|rest| !rest.is_empty()) else {
                parsed.operands.push(word);
                continue;
            };
            if word == "--" {
                break;
            }
            while !rest.is_empty() {
                let option = syntax.find(rest).or_else(|| syntax.find(rest.get(..1)?));
                let (name, takes_value) = option.ok_or_else(|| {
                    Failure::Invalid(format!(
                        "{PARSER}.UnrecognizedOptionException: Unrecognized option: {word}"
                    ))
                })?;
                rest = &rest[name.len()..];
                let value = match rest {
                    _ if !takes_value => "",
                    "" => words.next_if(|next| !syntax.is_option(next)).ok_or_else(|| {
                        Failure::Invalid(format!(
                            "{PARSER}.MissingArgumentException: Missing argument for option: {name}"
                        ))
                    })?,
                    _ => std::mem::take(&mut rest).trim_start_matches('='),
                };
                parsed.options.push((name, value));
            }
        }
        parsed.operands.extend(words);
        Ok(parsed)
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.options.iter().find(|(given, _)| *given == name).map(|(_, value)| *value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// The option that was given, for a command whose options exclude each other.
    pub fn only_option(&self) -> Outcome<Option<(&'static str, &'a str)>> {
        let Some(&(first, value)) = self.options.first() else { return Ok(None) };
        match self.options.iter().find(|(name, _)| *name != first) {
            None => Ok(Some((first, value))),
            Some((second, _)) => Err(Failure::Invalid(format!(
                "{PARSER}.AlreadySelectedException: The option '{second}' was specified but an \
                 option from this group has already been selected: '{first}'"
            ))),
        }
    }

    /// The version that `-v` demands, or the -1 that matches any.
    pub fn version(&self) -> Outcome<i32> {
        let text = self.value("v").unwrap_or("-1");
        text.parse().map_err(|_| Failure::Fatal(format!("-v takes a version, and not {text:?}")))
    }
}

pub fn missing_option(choices: &str) -> Failure {
    Failure::Invalid(format!("{PARSER}.MissingOptionException: Missing required option: {choices}"))
}
