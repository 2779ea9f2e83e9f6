//! The state machine on a virtual clock. What does not depend on time or on zoolet's own limits is
//! also compared with Apache, in tests/apache/parity.

mod children;
mod guarantees;
mod limits;
mod logins;
mod multi;
mod quotas;
mod reaping;
mod recovery;
mod sessions;
mod world;
