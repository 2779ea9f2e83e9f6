//! Real members. Each is a server of its own in this process, with its own ports and directory.

mod clients;
mod controls;
mod directories;
mod lost_log;
mod process;
mod reconfig;
mod settings;
mod strangers;
mod support;
mod tls;
