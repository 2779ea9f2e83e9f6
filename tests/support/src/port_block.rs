//! Ports that stay a member's own while it is stopped.
//!
//! Members must know each other's ports beforehand, and one that the system has picked could go to
//! any other socket meanwhile. These lie below those.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

const ALL: Range<u16> = 16_100..19_900;

/// Reserved until it is dropped.
#[derive(Debug)]
pub struct PortBlock {
    first: u16,
    /// Listens just below the block, which keeps other tests off it, in any process.
    _lock: TcpListener,
}

impl PortBlock {
    /// A quorum, election, client and admin port for each of eight members.
    pub const COUNT: u16 = 32;

    /// Finds a block that is free.
    pub fn reserve() -> Self {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok();
        let mut locks: Vec<_> = ALL.step_by(usize::from(Self::COUNT) + 1).collect();
        fastrand::shuffle(&mut locks);
        let free = locks.into_iter().find_map(|port| {
            let block = Self { first: port + 1, _lock: bind(port)? };
            block.ports().all(|port| bind(port).is_some()).then_some(block)
        });
        free.expect("a block of ports is free")
    }

    /// All of them.
    pub fn ports(&self) -> Range<u16> {
        self.first..self.first + Self::COUNT
    }
}
