//! Sends two servers the same scripts, and compares everything that comes back.

use std::fmt;

use anyhow::{Context, Result, bail};

use crate::player::Seen;
use crate::script::Step;
use crate::shrink::shrink;
use crate::{Coverage, Profile, Servers, generate, play};

/// The server that is right by definition, and the one under test.
pub struct Pair<'a> {
    /// As a rule, Apache.
    pub reference: &'a mut dyn Servers,
    /// As a rule, zoolet.
    pub subject: &'a mut dyn Servers,
}

/// A script whose last step the servers answer differently.
#[derive(Debug)]
pub struct Mismatch {
    /// The steps.
    pub script: Vec<String>,
    expected: Seen,
    got: Seen,
}

impl Pair<'_> {
    /// Compares scripts of `steps` lines, from `first_seed` up, until `requests` have been sent.
    ///
    /// # Errors
    ///
    /// With the shrunken script of the first mismatch.
    pub fn run(
        &mut self,
        profile: &Profile,
        first_seed: u64,
        steps: usize,
        requests: u64,
    ) -> Result<Coverage> {
        let mut coverage = Coverage::default();
        for (seed, count) in (first_seed..).zip(1_u64..) {
            let place = format!("profile {profile}, seed {seed}");
            let outcome = self.compare(&generate(profile, seed, steps), &mut coverage);
            if let Some(mismatch) = outcome.context(place.clone())? {
                eprintln!("{place}: mismatch at step {}; shrinking", mismatch.script.len());
                bail!("\n# seed {seed}\nprofile {profile}\n{}", self.shrink(mismatch)?);
            }
            if coverage.requests >= requests || count.is_multiple_of(10) {
                eprintln!("{place}: {} requests agree", coverage.requests);
            }
            if coverage.requests >= requests {
                break;
            }
        }
        Ok(coverage)
    }

    /// Plays `script` on a fresh server of each kind, and counts the reference's answers.
    pub fn compare(
        &mut self,
        script: &[String],
        coverage: &mut Coverage,
    ) -> Result<Option<Mismatch>> {
        let expected = match play(self.reference.fresh()?, script, coverage) {
            // Now and then an older Apache leaves a connection open after closeSession.
            Err(error) => {
                eprintln!("playing a script again, as the reference failed: {error:#}");
                play(self.reference.fresh()?, script, coverage).context("the reference")?
            }
            Ok(expected) => expected,
        };
        let got =
            play(self.subject.fresh()?, script, &mut Coverage::default()).context("the subject")?;
        let first =
            expected.into_iter().zip(got).enumerate().find(|(_, (expected, got))| expected != got);
        Ok(first.map(|(index, (expected, got))| Mismatch {
            script: script[..=index].to_vec(),
            expected,
            got,
        }))
    }

    /// The shortest form of `mismatch` that can be found.
    pub fn shrink(&mut self, mut mismatch: Mismatch) -> Result<Mismatch> {
        shrink(mismatch.script.clone(), |script| {
            if script.iter().any(|line| Step::parse(line).is_err()) {
                return Ok(false);
            }
            let found = self.compare(script, &mut Coverage::default())?;
            Ok(found.map(|shorter| mismatch = shorter).is_some())
        })?;
        Ok(mismatch)
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.script.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        self.expected.iter().try_for_each(|line| writeln!(f, "    expected: {line}"))?;
        self.got.iter().try_for_each(|line| writeln!(f, "         got: {line}"))
    }
}
