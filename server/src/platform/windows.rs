//! Windows.

use std::env;

use super::Host;

impl Host {
    pub fn read() -> Self {
        Self {
            name: env::var("COMPUTERNAME").ok(),
            os_name: Some("Windows".into()),
            os_version: None,
            architecture: Some(env::consts::ARCH.into()),
            user: env::var("USERNAME").ok(),
            home: env::var("USERPROFILE").ok(),
        }
    }
}

/// Apache has no such figure on Windows either.
pub(crate) fn open_file_count() -> Option<u64> {
    None
}

pub(crate) fn open_file_limit() -> Option<u64> {
    None
}
