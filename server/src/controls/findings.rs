//! What the checker has found, and what it is told to allow.

use std::env;
use std::fs::File;
use std::io::{self, Read};

use parking_lot::MutexGuard;
use zoolet_check::{Allowed, Checker, Finding};

use super::Controls;
use crate::error::ControlError;

const ALLOW_FILE: &str = ".zoolet-allow";
const ALLOW_FILE_BYTES_MAX: u64 = 1 << 20;

impl Controls {
    /// The misuse that clients have shown since the last [`clear_findings`](Self::clear_findings) or
    /// reset, errors first. One that rests on something not having happened can go away again.
    ///
    /// # Errors
    ///
    /// If checking is off, or the project's `.zoolet-allow` is bad.
    pub fn findings(&self) -> Result<Vec<Finding>, ControlError> {
        let project = project_allowances()?;
        Ok(self.checker()?.findings(self.engine.uptime_ms(), &project))
    }

    /// As [`findings`](Self::findings), with those that were cleared.
    #[doc(hidden)]
    pub fn findings_since_start(&self) -> Result<Vec<Finding>, ControlError> {
        let project = project_allowances()?;
        Ok(self.checker()?.all_findings(self.engine.uptime_ms(), &project))
    }

    /// Starts checking afresh, as between two tests, and ends what [`allow`](Self::allow) has allowed.
    ///
    /// # Errors
    ///
    /// If checking is off.
    pub fn clear_findings(&self) -> Result<(), ControlError> {
        self.checker()?.clear(self.engine.uptime_ms());
        Ok(())
    }

    /// Leaves out the findings of `rule`, for all paths or for a glob.
    ///
    /// # Errors
    ///
    /// If checking is off, there is no such rule, or the glob is bad.
    pub fn allow(&self, rule: &str, path: Option<&str>) -> Result<(), ControlError> {
        self.checker()?.allow(rule, path).map_err(|why| ControlError::Invalid(why.to_string()))
    }

    /// Tells whether a rule is allowed for a path.
    pub(crate) fn allowances(&self) -> Result<impl Fn(&str, &str) -> bool + use<>, ControlError> {
        let project = project_allowances()?;
        let own = self.checker().map(|checker| checker.allowed().clone()).unwrap_or_default();
        Ok(move |rule: &str, path: &str| {
            [&project, &own].iter().any(|it| it.covers(rule, Some(path)))
        })
    }

    fn checker(&self) -> Result<MutexGuard<'_, Checker>, ControlError> {
        self.engine.refuse_on_real_member("checking is off: the checker")?;
        let off = || ControlError::Conflict("checking is off (zoolet.check)".into());
        Ok(self.engine.checker.as_ref().ok_or_else(off)?.lock())
    }
}

/// From the nearest file in the working directory or above, since build tools run each module's
/// tests in its own folder. It is read anew each time, so that an edit needs no restart.
fn project_allowances() -> Result<Allowed, ControlError> {
    let directory = env::current_dir().unwrap_or_default();
    let nearest = directory.ancestors().map(|it| it.join(ALLOW_FILE)).find(|it| it.exists());
    let Some(file) = nearest else { return Ok(Allowed::default()) };
    let read = || -> io::Result<Allowed> {
        let mut bytes = Vec::new();
        File::open(&file)?.take(ALLOW_FILE_BYTES_MAX + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > ALLOW_FILE_BYTES_MAX {
            return Err(io::Error::other("it has more than 1 MiB"));
        }
        Allowed::parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(io::Error::other)
    };
    read().map_err(|why| ControlError::Conflict(format!("{}: {why}", file.display())))
}
