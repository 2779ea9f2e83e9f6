//! What each kind of fault does once the [`Probe`](super::probe::Probe) has begun it, until it has
//! ended by itself.
//!
//! No fault moves the clock, or ends a session before its client has been away for its timeout. Only
//! a plan with short sessions hurries the expiry of a session that has a longer one.

use std::time::{Duration, Instant};

use zoolet_explore::{Class, FaultKind, Firing, Plan, PlannedFault, long_fault_length};
use zoolet_protocol::SessionId;
use zoolet_state::{Lag, Role};

use super::probe::{PAUSES_MAX, SharedProbe, duration_of};
use super::servers::Servers;
use super::snapshot::is_connected;
use crate::controls::Controls;
use crate::engine::Core;
use crate::engine::gate::{Held, NO_RULE};

/// How long members lag for a client that is moving to one. Java's takes up to two seconds.
const FAILOVER_PATIENCE: Duration = Duration::from_secs(4);
/// How long a client that has a reason to make a request is given for it.
const REACTION_PATIENCE: Duration = Duration::from_secs(1);
/// For a client whose handshakes went unanswered. It has made few tries, unlike one that was refused.
const BACKOFF_MAX: Duration = Duration::from_secs(10);
/// Stands in for the timeout of a client that has no session.
const TIMEOUT_WITHOUT_SESSION: Duration = Duration::from_secs(2);

/// Carries out the plan's fault at `index`, if its message comes. Every wait ends with the run, and
/// the fault is then lifted. Controls fail only where a session has ended meanwhile, so their errors are passed over.
pub(super) fn inject(servers: &Servers, plan: &Plan, index: usize) {
    let probe = &*servers.probe;
    let Some(firing) = probe.wait_for_firing(index) else { return };
    if let Some(server) = &servers.controls(firing.step.server) {
        let (fault, victim) = (&plan.faults[index], firing.step.session);
        Injector { server, probe, plan, index, fault, victim, firing }.carry_out();
    }
    probe.change(|probe| {
        let fault = &mut probe.faults[index];
        fault.ended = Some(Instant::now());
        fault.lifted = fault.lifted.or(fault.ended);
    });
}

struct Injector<'a> {
    server: &'a Controls,
    probe: &'a SharedProbe,
    plan: &'a Plan,
    index: usize,
    fault: &'a PlannedFault,
    victim: SessionId,
    firing: Firing,
}

/// The faults.
impl Injector<'_> {
    fn carry_out(mut self) {
        let granted =
            self.server.engine.lock().state().session(self.victim).map(|it| it.timeout_ms);
        let cap = self.plan.session_timeout_ms.map(Duration::from_millis);
        let mut timeout = granted.map(duration_of).or(cap).unwrap_or(TIMEOUT_WITHOUT_SESSION);
        if matches!(self.fault.kind, FaultKind::Expiry | FaultKind::Outage) {
            timeout = self.hurried(timeout);
        }
        self.firing.timeout = timeout;
        self.change_firing(|firing| firing.timeout = timeout);
        match self.fault.kind {
            FaultKind::Disconnect => self.disconnect(),
            FaultKind::Expiry | FaultKind::Partition => self.expiry(),
            FaultKind::Hold => self.hold(),
            FaultKind::Outage => self.outage(),
            FaultKind::LongDisconnect | FaultKind::Silence => self.outlast_timeout(),
            FaultKind::Lag => self.lag(),
            FaultKind::Failover => self.failover(),
            FaultKind::Election => {
                self.readmit();
                self.wait_for_return();
            }
            FaultKind::LostQuorum => self.lose_quorum(),
            FaultKind::ReadOnly => self.read_only(),
            FaultKind::RollingRestart => self.rolling_restart(),
            kind => unreachable!("{kind} has no arm here"),
        }
    }

    fn disconnect(&self) {
        self.let_others_go_ahead();
        self.readmit();
        self.wait_for_return();
    }

    fn expiry(&self) {
        if self.expire_in_time(self.victim, self.firing.instant + self.firing.timeout) {
            self.change_firing(|firing| firing.has_played_out = true);
        }
        self.wait_for_reactions();
        self.let_others_go_ahead();
        self.readmit();
    }

    fn hold(&self) {
        self.let_others_go_ahead();
        self.release(|held| held.session == self.victim);
    }

    fn outage(&self) {
        let mut sessions = self.server.sessions();
        // Any other is another test's.
        sessions.retain(|session| self.probe.lock().timeouts.contains_key(&session.id));
        sessions.iter().for_each(|session| _ = self.server.disconnect(session.id));
        sessions.sort_by_key(|session| session.timeout_ms);
        let began = Instant::now();
        let due = |timeout_ms| began + self.hurried(duration_of(timeout_ms));
        if sessions.iter().all(|it| self.expire_in_time(it.id, due(it.timeout_ms))) {
            // The clock stays, so this only has the reaper make its rounds, which may come at any time.
            self.server.engine.lock().leap();
            self.change_firing(|firing| firing.has_played_out = true);
        }
        self.readmit();
    }

    /// A real ensemble keeps a session like this when an election restarts its timeout.
    fn outlast_timeout(&self) {
        let was_paused = self.server.engine.lock().state().is_expiry_paused();
        self.server.pause_expiry();
        // To a client that has never been connected, a server that is down refuses TCP.
        let is_down = self.firing.step.class == Class::Connect && self.server.sessions().is_empty();
        if is_down {
            self.server.begin_outage(None);
        }
        let length = self.wait_past_timeout();
        if is_down {
            _ = self.server.end_outage();
        }
        self.readmit();
        let has_given_up = self.probe.lock().sessions.len() > self.firing.sessions_opened;
        let patience = if has_given_up { Duration::ZERO } else { 2 * length };
        if !self.wait_until(patience, |core| self.is_back_or_gone(core))
            && !self.probe.lock().has_run_ended
        {
            _ = self.server.expire(self.victim);
        }
        if !was_paused {
            self.server.resume_expiry();
        }
    }

    fn lose_quorum(&self) {
        let others = self.other_members();
        others.iter().for_each(|id| _ = self.server.stop_member(*id));
        self.stop_barring();
        self.wait_past_timeout();
        others.iter().for_each(|id| _ = self.server.start_member(*id));
        self.readmit();
        self.wait_for_return();
    }

    fn read_only(&self) {
        let was_enabled = self.server.engine.lock().set_read_only_mode(true);
        self.lose_quorum();
        self.server.engine.lock().set_read_only_mode(was_enabled);
    }

    /// The next member goes once the clients are back, as an operator would have it.
    fn rolling_restart(&self) {
        let (members, mut sessions) = (self.server.members(), self.server.sessions());
        sessions.retain(|session| session.address.is_some() || session.id == self.victim);
        let is_back =
            |core: &Core, id| core.state().session(id).is_none() || is_connected(core, id);
        for member in members.iter().filter(|member| member.role != Role::Stopped) {
            _ = self.server.stop_member(member.id);
            self.stop_barring();
            self.wait_until(FAILOVER_PATIENCE, |core| {
                sessions.iter().all(|it| is_back(core, it.id))
            });
            _ = self.server.start_member(member.id);
            if self.probe.lock().has_run_ended {
                break;
            }
        }
    }

    fn lag(&self) {
        self.while_other_members_lag(|| {
            self.release(|held| held.session == self.victim);
            self.let_others_go_ahead();
        });
    }

    /// A held write outlives its connection, and the probe steers the client to another member.
    fn failover(&self) {
        self.while_other_members_lag(|| {
            let mut writes = self.server.held();
            writes.retain(|held| held.rule == NO_RULE && held.session == self.victim);
            // Under one lock, since a client that came back first would overtake its write.
            let mut core = self.server.engine.lock();
            core.disconnect(self.victim, "a failover");
            writes.iter().for_each(|write| _ = core.release(write.id));
            drop(core);
            self.wait_until(FAILOVER_PATIENCE, |core| self.is_back_or_gone(core));
            self.wait_for_reactions();
            self.let_others_go_ahead();
        });
        self.wait_for_return();
    }
}

/// Their steps.
impl Injector<'_> {
    fn hurried(&self, timeout: Duration) -> Duration {
        self.plan.session_timeout_ms.map_or(timeout, |ms| timeout.min(Duration::from_millis(ms)))
    }

    /// Gives how long that was meant to take.
    fn wait_past_timeout(&self) -> Duration {
        let (timeout, length) = (self.firing.timeout, long_fault_length(self.firing.timeout));
        self.wait_until(timeout, |_| false);
        if self.firing.instant.elapsed() >= timeout {
            self.change_firing(|firing| firing.has_played_out = true);
        }
        self.wait_until(length - timeout, |_| false);
        length
    }

    /// Whether the session has ended. Left to itself, the server would wait for its next tick.
    fn expire_in_time(&self, session: SessionId, due: Instant) -> bool {
        let left = due.saturating_duration_since(Instant::now());
        self.wait_until(left, |core| core.state().session(session).is_none())
            || (Instant::now() >= due && self.server.expire(session).is_ok())
    }

    /// A pause alone is too short for a client that is slow, or on a busy machine.
    fn wait_for_reactions(&self) {
        let have_reacted = |_: &Core| self.probe.lock().faults[self.index].awaited.is_empty();
        self.wait_until(REACTION_PATIENCE, have_reacted);
    }

    /// Waits for another client's move, if the plan expects one, and then until no client has sent
    /// anything for a pause.
    fn let_others_go_ahead(&self) {
        if let Some(wait_ms) = self.fault.wait_ms {
            let patience = Duration::from_millis(wait_ms) + PAUSES_MAX / 2 * self.plan.pause();
            self.wait_until(patience, |_| self.probe.lock().faults[self.index].has_met_rival());
        }
        let end = Instant::now() + PAUSES_MAX * self.plan.pause();
        while Instant::now() < end {
            let before = self.probe.lock().activity;
            if !self.wait_until(self.plan.pause(), |_| self.probe.lock().activity != before) {
                break;
            }
        }
    }

    /// The ids of those that run, but for the client's own.
    fn other_members(&self) -> Vec<u8> {
        let own = {
            let core = self.server.engine.lock();
            core.state().member(core.state().owner_of(self.victim)).id
        };
        let members = self.server.members().into_iter();
        members.filter(|it| it.id != own && it.role != Role::Stopped).map(|it| it.id).collect()
    }

    /// The leader refuses to lag.
    fn while_other_members_lag(&self, meanwhile: impl FnOnce()) {
        let (others, lag) = (self.other_members(), || Lag::until_caught_up().until_needed());
        others.iter().for_each(|id| _ = self.server.lag_member(*id, lag()));
        meanwhile();
        others.iter().for_each(|id| _ = self.server.catch_up_member(*id));
    }

    fn readmit(&self) {
        use FaultKind::{LongDisconnect, LostQuorum, ReadOnly};
        let mut backoff = self.firing.instant.elapsed();
        if !matches!(self.fault.kind, LongDisconnect | LostQuorum | ReadOnly) {
            backoff = backoff.min(BACKOFF_MAX);
        }
        self.probe.change(|probe| {
            let fault = &mut probe.faults[self.index];
            (fault.lifted, fault.backoff) = (Some(Instant::now()), backoff);
        });
        self.stop_barring();
    }

    fn stop_barring(&self) {
        self.probe.lock().faults[self.index].is_barring = false;
        let server = self.firing.step.server;
        self.release(|held| held.op == "connect" && !self.probe.lock().bars(server, held.session));
        if matches!(self.fault.kind, FaultKind::Silence | FaultKind::Partition) {
            _ = self.server.heal(self.victim);
        }
    }

    fn release(&self, wanted: impl Fn(&Held) -> bool) {
        self.probe.lock().activity += 1;
        for held in self.server.held().iter().filter(|held| held.rule == NO_RULE && wanted(held)) {
            _ = self.server.release(held.id);
        }
    }

    /// The fault lasts until the client is back, or its session has run out. Neither is a hang.
    fn wait_for_return(&self) {
        let tick = duration_of(self.server.engine.config.state.tick_ms);
        self.wait_until(2 * self.firing.timeout + tick, |core| self.is_back_or_gone(core));
    }

    fn is_back_or_gone(&self, core: &Core) -> bool {
        // A later fault may cut the client off again before this thread sees it.
        let is_hit_again = || {
            let later = &self.probe.lock().faults[self.index + 1..];
            later.iter().any(|fault| fault.victim() == Some(self.victim))
        };
        core.state().session(self.victim).is_none()
            || is_connected(core, self.victim)
            || is_hit_again()
    }

    /// Whether `condition` came true in time.
    fn wait_until(&self, patience: Duration, condition: impl Fn(&Core) -> bool) -> bool {
        let look = |core: &Core| {
            let is_met = condition(core);
            Ok((is_met || self.probe.lock().has_run_ended).then_some(is_met))
        };
        self.server.engine.wait_for(patience, look, |_| String::new()).unwrap_or(false)
    }

    fn change_firing(&self, change: impl FnOnce(&mut Firing)) {
        if let Some(firing) = &mut self.probe.lock().faults[self.index].firing {
            change(firing);
        }
    }
}
