//! The version that the server reports.

use zoolet_state::Release;

/// build.rs gives the date.
macro_rules! suffix {
    () => {
        concat!("-zoolet-", env!("CARGO_PKG_VERSION"), ", built on ", env!("BUILT_ON"))
    };
}

/// The version that a server reports. Clients take the digits in front for that of the protocol.
pub const VERSION: &str = concat!("3.9.6", suffix!());

/// As [`VERSION`], for a server that answers as `release`.
pub(super) fn version_as(release: Release) -> String {
    [release.version(), suffix!()].concat()
}
