//! Serving the requests of a connected session. Each comes in through [`serve`].

mod commit;
mod decoding;
mod injected;
mod plan;
mod reads;
mod serve;
mod staging;
mod watches;
mod writes;

pub use self::decoding::decode;
pub(crate) use self::plan::{Planner, creates_ephemeral};
pub use self::reads::SHARED_BYTES_MIN;
pub use self::serve::is_write;
pub(crate) use self::serve::takes_zxid;
pub(crate) use self::writes::outcome_of;
