//! What a round does to its members.

use std::collections::VecDeque;
use std::thread;

use anyhow::Result;
use fastrand::Rng;

use super::members::{Members, SILENCE, TICK, wait_until};
use crate::concurrency::Nemesis;
use crate::ensemble::MemberId;
use crate::ensemble::network::Cut;

/// A limit on the size of files is a number of up to so many bits.
const FILE_SIZE_BITS: u32 = 21;

/// A kind of fault. One that has a victim picks the leader about half the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// `kill -9`.
    Kill,
    /// `kill -9` of all members at once.
    KillAll,
    /// SIGTERM.
    Terminate,
    /// SIGSTOP, and later SIGCONT.
    Pause,
    /// Nothing passes between two members, or between a minority and the others.
    Partition,
    /// Bytes are held in one direction.
    OneWayHold,
    /// Dials are refused in one direction.
    OneWayRefusal,
    /// Writes to files fail, until the member has stopped with an error.
    FullDisk,
    /// A member is killed, and starts again with little room.
    StartOnFullDisk,
    /// A member is killed, and starts again with an empty directory.
    Wipe,
    /// The only majority that can talk is a wiped member and those that have missed writes.
    WipeBesideStale,
}

impl Fault {
    /// Every kind.
    pub const ALL: [Self; 11] = [
        Self::Kill,
        Self::KillAll,
        Self::Terminate,
        Self::Pause,
        Self::Partition,
        Self::OneWayHold,
        Self::OneWayRefusal,
        Self::FullDisk,
        Self::StartOnFullDisk,
        Self::Wipe,
        Self::WipeBesideStale,
    ];

    pub(super) fn needs_proxies(self) -> bool {
        matches!(
            self,
            Self::Partition | Self::OneWayHold | Self::OneWayRefusal | Self::WipeBesideStale
        )
    }
}

/// A [`Nemesis`] that causes each planned fault, and then lets the members recover.
pub(super) struct Faults<'a> {
    members: &'a mut Members,
    rng: Rng,
    planned: VecDeque<Fault>,
}

impl<'a> Faults<'a> {
    pub fn new(members: &'a mut Members, seed: u64, planned: &[Fault]) -> Self {
        Self {
            members,
            rng: Rng::with_seed(seed).fork(),
            planned: planned.iter().copied().collect(),
        }
    }

    /// Starts the members in any order. At times one is killed before the ensemble has formed.
    pub fn form_ensemble(&mut self) -> Result<()> {
        for id in self.shuffled() {
            self.members.start(id)?;
            match self.rng.u8(..8) {
                0 => self.dwell(),
                1 => {
                    thread::sleep(TICK.mul_f64(2.0 * self.rng.f64()));
                    self.members.kill(&[id])?;
                }
                _ => {}
            }
        }
        self.members.recover()
    }

    /// Sleeps for less than it takes to notice a silence, or for more.
    fn dwell(&mut self) {
        thread::sleep(SILENCE.mul_f64(2.5 * self.rng.f64()));
    }

    /// The members, with the victim first.
    fn shuffled(&mut self) -> Vec<MemberId> {
        let mut ids = self.members.ids.clone();
        self.rng.shuffle(&mut ids);
        if self.rng.u8(..3) == 0 {
            let leader = self.members.leader();
            ids.sort_by_key(|id| Some(*id) != leader);
        }
        ids
    }

    fn file_size(&mut self) -> u64 {
        let bits = self.rng.u32(12..=FILE_SIZE_BITS);
        self.rng.u64(..1 << bits)
    }

    fn cut(&self, cut: Cut, from: &[MemberId], to: &[MemberId]) {
        self.members.note(&format!("{cut:?} from {from:?} to {to:?}"));
        for from in from {
            to.iter().for_each(|to| self.members.processes.network.cut(cut, *from, *to));
        }
    }

    /// The victim and one other member, or a minority with the victim and all others.
    fn sides<'b>(&mut self, ids: &'b [MemberId]) -> [&'b [MemberId]; 2] {
        let mut sides = match self.rng.u8(..4) {
            0 => [&ids[..1], &ids[1..2]],
            _ => ids.split_at(self.rng.usize(1..=self.members.minority)).into(),
        };
        self.rng.shuffle(&mut sides);
        sides
    }

    fn cause(&mut self, fault: Fault) -> Result<()> {
        if matches!(fault, Fault::Terminate | Fault::FullDisk | Fault::WipeBesideStale) {
            self.members.recover()?;
        }
        let ids = self.shuffled();
        let victim = ids[0];
        self.members.note(&format!("Fault: {fault:?}"));
        if !self.members.is_running(victim) {
            self.members.start(victim)?;
            self.dwell();
        }
        match fault {
            Fault::Kill => self.members.kill(&[victim])?,
            Fault::KillAll => {
                self.members.kill(&ids)?;
                // Those that start first must have all that was acknowledged.
                ids[..=self.members.minority].iter().try_for_each(|id| self.members.start(*id))?;
            }
            Fault::Terminate => self.members.terminate(victim)?,
            Fault::Pause => self.members.pause(victim)?,
            Fault::Partition => {
                let cut = if self.rng.bool() { Cut::Hold } else { Cut::Refuse };
                let [one, other] = self.sides(&ids);
                self.cut(cut, one, other);
                self.cut(cut, other, one);
            }
            Fault::OneWayHold | Fault::OneWayRefusal => {
                let [from, to] = self.sides(&ids);
                self.cut(
                    if fault == Fault::OneWayHold { Cut::Hold } else { Cut::Refuse },
                    from,
                    to,
                );
            }
            Fault::FullDisk => {
                // The first limit may let a part of a write through.
                let bytes = self.file_size();
                self.members.fill_disk(victim, bytes)?;
                self.dwell();
                self.members.fill_disk(victim, 0)?;
                wait_until("a full disk stops its member", || {
                    self.members.reap()?;
                    Ok(!self.members.is_running(victim))
                })?;
            }
            Fault::StartOnFullDisk => {
                let bytes = self.file_size();
                self.members.kill(&[victim])?;
                self.members.start(victim)?;
                self.members.fill_disk(victim, bytes)?;
            }
            Fault::Wipe => {
                if !self.members.may_wipe(victim) {
                    self.members.recover()?;
                }
                self.members.wipe(victim)?;
                self.members.start(victim)?;
            }
            Fault::WipeBesideStale => self.wipe_beside_stale(&ids)?,
        }
        Ok(())
    }

    /// If the wiped member voted, it would elect a leader that lacks acknowledged writes.
    fn wipe_beside_stale(&mut self, ids: &[MemberId]) -> Result<()> {
        let (wiped, (absent, stale)) = (ids[0], ids[1..].split_at(self.members.minority));
        let current = &ids[..=absent.len()];
        self.cut(Cut::Refuse, stale, current);
        self.cut(Cut::Refuse, current, stale);
        self.members.await_write()?;
        self.dwell();
        self.members.wipe(wiped)?;
        if self.rng.bool() {
            self.members.kill(absent)?;
        }
        let others = [&[wiped], stale].concat();
        self.members
            .processes
            .network
            .mend_cuts(|from, to| others.contains(&from) && others.contains(&to));
        self.cut(Cut::Refuse, absent, &others);
        self.cut(Cut::Refuse, &others, absent);
        self.members.start(wiped)?;
        thread::sleep(3 * SILENCE);
        Ok(())
    }
}

impl Nemesis for Faults<'_> {
    fn step(&mut self) -> Result<()> {
        let Some(fault) = self.planned.pop_front() else { return self.members.reap() };
        self.dwell();
        self.cause(fault)?;
        self.dwell();
        if self.rng.bool() && self.members.has_quorum() {
            self.members.await_write()?;
        }
        match self.rng.u8(..4) {
            _ if self.planned.is_empty() => self.members.recover(),
            0 => Ok(()),
            1 => self.members.mend(),
            _ => self.members.recover(),
        }
    }

    fn heal(&mut self) -> Result<()> {
        self.members.recover()
    }

    fn has_plans(&self) -> bool {
        !self.planned.is_empty()
    }
}
