//! Reading a plan that was saved.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::ExploreError;
use crate::plan::Plan;

const FILE_BYTES_MAX: u64 = 64 << 10;

impl Plan {
    /// Reads a plan file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or holds no valid plan.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ExploreError> {
        let read = || -> Result<Self, Box<dyn std::error::Error>> {
            let mut text = String::new();
            if File::open(&path)?.take(FILE_BYTES_MAX).read_to_string(&mut text)? as u64
                == FILE_BYTES_MAX
            {
                return Err(format!("a plan has less than {FILE_BYTES_MAX} bytes").into());
            }
            let plan: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
            plan.check()?;
            Ok(plan)
        };
        let path = path.as_ref().display();
        read().map_err(|error| ExploreError::Invalid(format!("the plan {path}: {error}")))
    }
}
