//! Running the server as one member of an ensemble whose other members are other processes.
//! A build without the `cluster` feature has a twin that refuses to start.

#[cfg(feature = "cluster")]
mod member;
#[cfg(all(feature = "cluster", feature = "tls"))]
mod tls;

#[cfg(feature = "cluster")]
pub(crate) use self::member::Member;
#[cfg(not(feature = "cluster"))]
pub(crate) use self::without_cluster::Member;

#[cfg(all(feature = "cluster", not(feature = "tls")))]
mod tls {
    use std::sync::Arc;

    use crate::config::QuorumConfig;
    use crate::error::Cause;

    pub(super) fn open(_: &QuorumConfig) -> Result<Arc<dyn zoolet_cluster::Tls>, Cause> {
        Err(Cause::MissingFeature("sslQuorum or portUnification", "tls"))
    }
}

#[cfg(not(feature = "cluster"))]
mod without_cluster {
    use std::sync::Arc;

    use crate::config::Config;
    use crate::engine::Engine;
    use crate::error::Cause;

    pub(crate) enum Member {}

    impl Member {
        pub fn bind(_: &Config, _: u8) -> Result<Self, Cause> {
            Err(Cause::MissingFeature("a zoo.cfg with several server lines", "cluster"))
        }

        pub async fn run(self, _: &Arc<Engine>, _: impl Future<Output = ()>) {
            match self {}
        }
    }
}
