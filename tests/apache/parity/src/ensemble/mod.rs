//! Scenarios: transcripts of an ensemble whose members stop, start and lose touch.
//!
//! They are recorded from Apache's [`Processes`], and replay on anything that is an [`Ensemble`].

mod layout;
mod log;
pub(crate) mod monitor;
pub(crate) mod network;
mod player;
mod processes;
mod scenario;
mod step;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;

pub use layout::{Layout, MemberId, Ports};
pub use processes::{Processes, Program};
pub use scenario::Scenario;

/// What a scenario does to a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// As `kill -9`.
    Stop,
    /// Starts it with the data that it had.
    Start,
    /// Nothing passes between it and the other members. Its clients still reach it.
    Isolate,
    /// Ends the isolation.
    Rejoin,
    /// It hears nothing from the leader. Until it writes or times out, that is as an isolation.
    Lag,
    /// Ends the lag.
    CatchUp,
}

/// A running ensemble, which began empty and with its highest voter as the leader.
pub trait Ensemble {
    /// The ports of its members, and of those that a reconfig may add.
    fn ports(&self) -> &Ports;

    /// Where a member answers `/commands`.
    fn admin_address(&self, member: MemberId) -> SocketAddr;

    /// Need not wait for what follows from it, such as an election.
    fn control(&mut self, control: Control, member: MemberId) -> Result<()>;

    /// Stops the members that run, and starts them again with their data. `first` starts first.
    fn restart(&mut self, first: MemberId) -> Result<()>;

    /// Lets time pass for the members.
    fn pass(&mut self, time: Duration) -> Result<()>;
}
