//! How sessions, nodes and the whole state begin and end, other than by a request.

mod reaping;
mod recovery;
mod sessions;
