//! Real members. Each is a server of its own in this process, with its own ports and directory.

mod clients;
mod controls;
mod directories;
mod reconfig;
mod settings;
mod support;
