//! TLS on a connection. A build without the `tls` feature has a twin that refuses to be set up.

use zoolet_security::TlsConfig;

#[cfg(feature = "tls")]
pub(crate) use with_tls::*;
#[cfg(not(feature = "tls"))]
pub(crate) use without_tls::*;

use super::Stream;
use crate::error::Cause;

#[cfg(feature = "tls")]
mod with_tls {
    use std::sync::Arc;

    use tokio::sync::{Mutex, OwnedMutexGuard};
    use tokio_rustls::TlsAcceptor;
    use zoolet_security::tls::{self, ServerStores};

    use super::{Cause, Stream, TlsConfig};

    #[derive(Clone)]
    pub(crate) struct Acceptor {
        stores: Arc<Mutex<ServerStores>>,
        reloads: bool,
    }

    pub(crate) fn acceptor(config: &TlsConfig) -> Result<Acceptor, Cause> {
        Acceptor::open(config, false)
    }

    impl Acceptor {
        /// `dials` is for a member, which is a client of the others too.
        pub fn open(config: &TlsConfig, dials: bool) -> Result<Self, Cause> {
            let stores = Arc::new(Mutex::new(ServerStores::open(config, dials)?));
            Ok(Self { stores, reloads: config.reloads })
        }

        /// Each handshake looks for new stores, so a change counts at once and an idle server
        /// sleeps.
        pub async fn stores(&self) -> std::io::Result<OwnedMutexGuard<ServerStores>> {
            let mut stores = Arc::clone(&self.stores).lock_owned().await;
            if !self.reloads {
                return Ok(stores);
            }
            // A store's password can take long to hash, and sessions must not wait for that.
            let reloaded = tokio::task::spawn_blocking(move || {
                stores.reload();
                stores
            });
            Ok(reloaded.await?)
        }
    }

    /// Gives the subject of the client's certificate too.
    pub(crate) async fn accept(
        acceptor: Acceptor,
        stream: impl Stream,
    ) -> std::io::Result<(impl Stream, Option<String>)> {
        let settings = acceptor.stores().await?.in_force();
        let stream = TlsAcceptor::from(settings).accept(stream).await?;
        let subject = tls::peer_subject(stream.get_ref().1);
        Ok((stream, subject))
    }
}

#[cfg(not(feature = "tls"))]
mod without_tls {
    use super::{Cause, Stream, TlsConfig};

    #[derive(Clone)]
    pub(crate) enum Acceptor {}

    pub(crate) fn acceptor(_: &TlsConfig) -> Result<Acceptor, Cause> {
        Err(Cause::MissingFeature("secureClientPort or client.portUnification", "tls"))
    }

    pub(crate) async fn accept<S: Stream>(
        acceptor: Acceptor,
        _: S,
    ) -> std::io::Result<(S, Option<String>)> {
        match acceptor {}
    }
}
