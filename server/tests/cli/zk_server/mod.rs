//! `zoolet zk-server`.

mod image;
mod members;
mod script;
