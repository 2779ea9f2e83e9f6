//! The control routes, `zoolet ctl`, `zoolet dump`, and the guide that teaches them.

mod access;
mod consumer;
mod ctl;
mod dump;
mod examples;
mod faults;
mod fixtures;
mod guide;
mod limits;
mod lock_outs;
mod openapi;
mod routes;
mod support;
mod tree;
