//! The arguments of a step.

use std::error::Error;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

/// The words after a verb. Each is taken once, and one that is left over is a mistake.
pub(super) struct Arguments<'a>(Vec<&'a str>);

impl<'a> Arguments<'a> {
    pub fn split(text: &'a str) -> (&'a str, Self) {
        let mut words = text.split_ascii_whitespace();
        (words.next().unwrap_or_default(), Self(words.collect()))
    }

    pub fn take_first(&mut self) -> Option<&'a str> {
        (!self.0.is_empty()).then(|| self.0.remove(0))
    }

    /// The value of `name=value`. A bare `name` is `name=1`.
    pub fn take(&mut self, name: &str) -> Option<&'a str> {
        let (index, value) = self.0.iter().enumerate().find_map(|(index, word)| {
            let rest = word.strip_prefix(name)?;
            Some((index, if rest.is_empty() { "1" } else { rest.strip_prefix('=')? }))
        })?;
        self.0.remove(index);
        Some(value)
    }

    pub fn number<T>(&mut self, name: &str, default: T) -> Result<T>
    where
        T: FromStr<Err: Error + Send + Sync + 'static>,
    {
        self.take(name).map_or(Ok(default), str::parse).with_context(|| format!("in {name}"))
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.0.is_empty(), "unknown arguments {:?}", self.0);
        Ok(())
    }
}
