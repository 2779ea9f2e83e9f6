//! The members of a round, and what is wrong with each.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use zoolet_test_support::PATIENCE;
use zoolet_test_support::members::{Signal, limit_file_size, signal};

use super::short_sessions;
use crate::ensemble::monitor::status;
use crate::ensemble::{Control, Ensemble, MemberId, Processes};

pub(super) const TICK: Duration = Duration::from_millis(50);
pub(super) const SYNC_LIMIT: u32 = 5;
/// After so long, a member gives up on one that is silent.
pub(super) const SILENCE: Duration = TICK.saturating_mul(SYNC_LIMIT);

pub(super) fn wait_until(what: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_done()? {
        // Short of a racer's session timeout, so that the cause is reported and not its effect.
        ensure!(started.elapsed() < PATIENCE / 2, "waited in vain until {what}");
        thread::sleep(TICK);
    }
    Ok(())
}

#[derive(Debug)]
pub(super) struct Members {
    pub processes: Processes,
    pub ids: Vec<MemberId>,
    /// How many may fail at once, whichever they are.
    pub minority: usize,
    paused: BTreeSet<MemberId>,
    /// Whose disks are full.
    full: BTreeSet<MemberId>,
    /// Whose disks have been full since they started. No other member may end by itself.
    may_fail: BTreeSet<MemberId>,
    /// Those that have not served since they were wiped.
    wiped: BTreeSet<MemberId>,
}

impl Members {
    pub fn new(processes: Processes, count: u8, minority: u8) -> Self {
        let [paused, full, may_fail, wiped] = Default::default();
        let (ids, minority) = ((1..=count).collect(), minority.into());
        Self { processes, ids, minority, paused, full, may_fail, wiped }
    }

    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.ids.iter().map(|id| self.processes.ports().client_address(*id)).collect()
    }

    pub fn note(&self, text: &str) {
        self.processes.log.note(text);
    }

    pub fn is_running(&self, id: MemberId) -> bool {
        self.processes.child(id).is_some()
    }

    /// Those that run and are not paused.
    fn awake(&self) -> impl Iterator<Item = MemberId> {
        self.ids.iter().copied().filter(|id| self.is_running(*id) && !self.paused.contains(id))
    }

    pub fn leader(&self) -> Option<MemberId> {
        self.awake().find(|id| status(&self.processes, *id).mode == "leader")
    }

    fn serves(&self, id: MemberId) -> bool {
        status(&self.processes, id).zxid.is_some()
    }

    pub fn start(&mut self, id: MemberId) -> Result<()> {
        if !self.is_running(id) {
            self.may_fail.remove(&id);
            self.processes.control(Control::Start, id)?;
        }
        Ok(())
    }

    fn signal(&self, id: MemberId, which: Signal) -> Result<()> {
        self.processes.child(id).map(|child| signal(child, which)).transpose()?;
        Ok(())
    }

    /// As `kill -9` of them all in one command.
    pub fn kill(&mut self, ids: &[MemberId]) -> Result<()> {
        self.reap()?;
        ids.iter().try_for_each(|id| self.signal(*id, Signal::KILL))?;
        for id in ids {
            self.paused.remove(id);
            self.full.remove(id);
            if self.is_running(*id) {
                self.processes.control(Control::Stop, *id)?;
            }
        }
        Ok(())
    }

    /// Stops a member that has served, as its operator would. It must end without an error.
    pub fn terminate(&mut self, id: MemberId) -> Result<()> {
        self.note(&format!("Terminate {id}"));
        self.signal(id, Signal::TERM)?;
        wait_until("a member ends on SIGTERM", || {
            let Some(status) = self.processes.reap(id)? else { return Ok(!self.is_running(id)) };
            ensure!(
                status.success() || self.may_fail.contains(&id),
                "member {id}: {status} on SIGTERM"
            );
            Ok(true)
        })
    }

    pub fn pause(&mut self, id: MemberId) -> Result<()> {
        self.note(&format!("Pause {id}"));
        self.paused.extend(self.is_running(id).then_some(id));
        self.signal(id, Signal::STOP)
    }

    /// From now on, the member can write only to the first `bytes` of a file.
    pub fn fill_disk(&mut self, id: MemberId, bytes: u64) -> Result<()> {
        self.note(&format!("Limit the files of {id} to {bytes} bytes"));
        self.full.insert(id);
        self.may_fail.insert(id);
        self.processes.child(id).map(|child| limit_file_size(child, Some(bytes))).transpose()?;
        Ok(())
    }

    /// Whether each acknowledged write would still have a copy, if this member were wiped too.
    pub fn may_wipe(&mut self, id: MemberId) -> bool {
        let recovered: Vec<_> = self.awake().filter(|id| self.serves(*id)).collect();
        self.wiped.retain(|id| !recovered.contains(id));
        self.wiped.contains(&id) || self.wiped.len() < self.minority
    }

    pub fn wipe(&mut self, id: MemberId) -> Result<()> {
        self.kill(&[id])?;
        self.note(&format!("Wipe {id}"));
        self.wiped.insert(id);
        Ok(self.processes.wipe(id)?)
    }

    /// Notices the members that have ended. A full disk is the one excuse, and ends in an error.
    pub fn reap(&mut self) -> Result<()> {
        for id in &self.ids {
            if let Some(status) = self.processes.reap(*id)? {
                self.note(&format!("{id} has ended with {status}"));
                let is_excused = self.may_fail.contains(id) && status.code() == Some(1);
                ensure!(is_excused, "member {id} has ended with {status}");
            }
        }
        Ok(())
    }

    /// Ends every fault, and does not wait for the members to recover.
    pub fn mend(&mut self) -> Result<()> {
        self.note("Mend");
        self.processes.network.mend_cuts(|_, _| true);
        for id in std::mem::take(&mut self.full) {
            self.processes.child(id).map(|child| limit_file_size(child, None)).transpose()?;
        }
        std::mem::take(&mut self.paused)
            .into_iter()
            .try_for_each(|id| self.signal(id, Signal::CONT))?;
        self.start_all()
    }

    fn start_all(&mut self) -> Result<()> {
        self.reap()?;
        self.ids.clone().into_iter().try_for_each(|id| self.start(id))
    }

    /// Ends every fault, and waits until all members serve.
    pub fn recover(&mut self) -> Result<()> {
        self.mend()?;
        wait_until("all members serve", || {
            // A failed write may end a member only after its disk has room again.
            self.start_all()?;
            Ok(self.ids.iter().all(|id| self.serves(*id)))
        })?;
        self.note("All serve");
        self.wiped.clear();
        Ok(())
    }

    /// Whether all but a minority are sound, and each of those reaches each other.
    pub fn has_quorum(&self) -> bool {
        let is_sound = |id: &MemberId| !self.may_fail.contains(id) && !self.wiped.contains(id);
        let sound: Vec<_> = self.awake().filter(is_sound).collect();
        let needed = self.ids.len() - self.minority;
        (0..1u32 << sound.len()).filter(|set| set.count_ones() as usize >= needed).any(|set| {
            let chosen =
                || (0..sound.len()).filter(|bit| set >> bit & 1 == 1).map(|bit| sound[bit]);
            chosen().all(|from| chosen().all(|to| !self.processes.network.is_cut(from, to)))
        })
    }

    /// Waits until some member has acknowledged a write.
    pub fn await_write(&mut self) -> Result<()> {
        wait_until("the majority takes a write", || {
            self.reap()?;
            let address = |id| self.processes.ports().client_address(id);
            Ok(self.awake().any(|id| short_sessions::open(address(id)).is_ok()))
        })
    }
}
