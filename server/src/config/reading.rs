//! How Apache reads a value from a zoo.cfg or a `-D` flag. Many of its readers never fail, and
//! fall back in silence. `Config::set` does not use them, and refuses a bad value.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    /// A bad value is refused.
    Strict,
    /// `Boolean.getBoolean`: `true` in upper or lower case. Anything else is false.
    Flag,
    /// Exactly the first word. Anything else means the second.
    Word(&'static str, &'static str),
    /// `Integer.getInteger`, with its default. A number that zoolet cannot use gets the default too.
    Integer(&'static str),
    /// The same for `Long.getLong`.
    Long(&'static str),
    /// The same for `Long.parseLong`, which knows neither hex nor octal.
    Decimal(&'static str),
    /// `Integer.getInteger`, with its default. A number that is no port is refused.
    Port(&'static str),
    /// A bad value means this default.
    Or(&'static str),
    /// A value that zoolet does not support is ignored, with a warning.
    Optional,
    /// Both `Flag` and `Optional`.
    OptionalFlag,
    /// A standalone server has no use for the key, so even `set` only warns of a bad value.
    EnsembleOnly,
}

/// What Apache takes a value to mean.
pub(super) enum Meaning<'a> {
    /// What it says, in the form that `parse` reads.
    AsWritten(Cow<'a, str>),
    /// Something else, which deserves a warning.
    Fallback(&'static str),
}

impl Reading {
    pub fn meaning(self, text: &str) -> Meaning<'_> {
        let number = |number: Option<i64>, default| match number {
            Some(number) => Meaning::AsWritten(number.to_string().into()),
            None => Meaning::Fallback(default),
        };
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        match self {
            Self::Flag | Self::OptionalFlag if !is("true") && !is("false") => {
                Meaning::Fallback("false")
            }
            Self::Word(word, otherwise) if text != word && !is(otherwise) => {
                Meaning::Fallback(otherwise)
            }
            Self::Integer(default) | Self::Port(default) => {
                number(decode(text).filter(|&number| i32::try_from(number).is_ok()), default)
            }
            Self::Long(default) => number(decode(text), default),
            Self::Decimal(default) => number(text.parse().ok(), default),
            _ => Meaning::AsWritten(text.into()),
        }
    }

    /// The value to use in place of one that zoolet refuses.
    pub fn default(self) -> Option<&'static str> {
        match self {
            Self::Integer(default)
            | Self::Long(default)
            | Self::Decimal(default)
            | Self::Or(default) => Some(default),
            _ => None,
        }
    }
}

/// A number as `Long.decode` takes it: hex after `0x` or `#`, and octal after `0`.
fn decode(text: &str) -> Option<i64> {
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let prefixes = [("0x", 16), ("0X", 16), ("#", 16), ("0", 8)];
    let prefixed = prefixes.iter().find_map(|&(prefix, radix)| {
        unsigned.strip_prefix(prefix).filter(|digits| !digits.is_empty()).zip(Some(radix))
    });
    let (digits, radix) = prefixed.unwrap_or((unsigned, 10));
    if digits.starts_with(['-', '+']) {
        return None;
    }
    i64::from_str_radix(&format!("{sign}{digits}"), radix).ok()
}
