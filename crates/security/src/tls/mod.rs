//! TLS, set up from Apache's `ssl.*` keys.

mod certificate;
mod client_verifier;
mod hosts;
mod reload;
mod server_verifier;
mod setup;
mod stores;
mod subject;
mod trust;

pub use rustls;

pub use self::hosts::{host_names, is_for_host};
pub use self::reload::ServerStores;
pub use self::setup::{client_config, peer_subject};
