//! What monitoring may see of one member. Each call copies plain values out, and holds the lock
//! briefly however much there is to copy.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use zoolet_protocol::{SessionId, Zxid};
use zoolet_state::{MemberIndex, Membership, Role, ServerSpec, Session, WatchCounts, WatchKind};
use zoolet_storage::StorageStats;

use super::stats::{Activity, Totals};
use super::{Endpoint, Engine};
use crate::config::Config;

/// How many watched paths are copied under one taking of the lock.
const WATCHES_PER_LOCK: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    engine: &'a Engine,
    member: MemberIndex,
}

/// The figures that cost the same to read whatever the server holds.
pub(crate) struct Figures {
    pub totals: Totals,
    pub storage: StorageStats,
    pub zxid: Zxid,
    pub nodes: usize,
    pub data_bytes: usize,
    pub sessions: usize,
    pub local_sessions: usize,
    pub watches: WatchCounts,
    pub uptime: Duration,
    pub connections_accepted: u64,
    pub connections_rejected: u64,
    pub handshakes_timed_out: u64,
}

pub(crate) struct ConnectionReport {
    pub peer: SocketAddr,
    pub established_ms: i64,
    pub activity: Activity,
}

/// A member's view of its ensemble.
pub(crate) struct EnsembleReport {
    pub id: u8,
    pub role: Role,
    pub membership: Membership,
    /// Its own line, which it keeps when a reconfig removes it.
    pub spec: ServerSpec,
    /// As far as this member knows.
    pub leader_id: Option<u8>,
    pub leader_uptime_ms: i64,
    /// The members that follow it, if it leads.
    pub learners: Vec<(u8, Role)>,
    pub proposal_bytes: [i64; 3],
}

impl Engine {
    pub fn report(&self, member: MemberIndex) -> Report<'_> {
        Report { engine: self, member }
    }
}

impl<'a> Report<'a> {
    pub fn config(self) -> &'a Config {
        &self.engine.config
    }

    pub fn role(self) -> Role {
        self.engine.lock().state().member(self.member).role
    }

    /// `None` on a standalone server.
    pub fn ensemble(self) -> Option<EnsembleReport> {
        let core = self.engine.lock();
        let (ensemble, member) = (core.state().ensemble()?, core.state().member(self.member));
        Some(EnsembleReport {
            id: member.id,
            role: member.role,
            membership: ensemble.membership.clone(),
            spec: ensemble.last_spec(member.id).clone(),
            leader_id: member.role.has_leader().then_some(member.leader_id),
            leader_uptime_ms: core.now().steady_ms - member.joined_ms,
            learners: core.state().learners_of(self.member),
            proposal_bytes: core.log().proposal_bytes(),
        })
    }

    pub fn figures(self) -> Figures {
        let (core, registry) = (self.engine.lock(), &self.engine.registry);
        let view = core.state().view(self.member);
        Figures {
            totals: core.totals()[self.member.0],
            storage: core.log().stats(),
            zxid: view.zxid(),
            nodes: view.tree().node_count(),
            data_bytes: view.tree().approximate_data_size(),
            sessions: view.sessions().len(),
            local_sessions: core.state().member(self.member).local_session_count(),
            watches: core.state().member(self.member).watches().counts(),
            uptime: self.engine.clock.uptime(),
            connections_accepted: registry.accepted.load(Relaxed),
            connections_rejected: registry.rejected.load(Relaxed),
            handshakes_timed_out: registry.handshakes_timed_out.load(Relaxed),
        }
    }

    pub fn endpoints(self) -> Vec<Arc<Endpoint>> {
        let core = self.engine.lock();
        let own = core.endpoints().iter().filter(|endpoint| endpoint.member == self.member);
        own.filter(|endpoint| !core.is_superseded(endpoint)).cloned().collect()
    }

    /// Every connection but the HTTP ones, oldest first.
    pub fn connections(self) -> Vec<ConnectionReport> {
        let mut records = self.engine.registry.records();
        records
            .retain(|record| record.endpoint.as_ref().is_some_and(|at| at.member == self.member));
        let reports = records.iter().map(|record| ConnectionReport {
            peer: record.peer,
            established_ms: record.established_ms,
            activity: *record.activity.lock(),
        });
        reports.filter(|report| !report.activity.is_http).collect()
    }

    /// Each with its deadline, in milliseconds since 1970.
    pub fn sessions(self) -> BTreeMap<SessionId, (Session, i64)> {
        let core = self.engine.lock();
        let sessions = core.state().view(self.member).sessions().map(|(id, session)| {
            let left_ms = core.state().deadline_ms(id).map_or(0, |ms| ms - core.now().steady_ms);
            (id, (session.clone(), core.now().wall_ms.saturating_add(left_ms)))
        });
        let sessions: Vec<_> = sessions.collect();
        drop(core);
        sessions.into_iter().collect()
    }

    pub fn ephemeral_count(self) -> usize {
        let core = self.engine.lock();
        core.state()
            .view(self.member)
            .sessions()
            .map(|(_, session)| session.ephemeral_count())
            .sum()
    }

    /// Sorted.
    pub fn watching_sessions(self) -> Vec<SessionId> {
        let mut sessions = self.engine.lock().state().member(self.member).watches().sessions();
        sessions.sort_unstable();
        sessions
    }

    /// Sorted by path. Clients go on while this is read, so a watch that is set or spent meanwhile
    /// may be in it or not.
    pub fn watches_of(
        self,
        session: SessionId,
    ) -> impl Iterator<Item = (Arc<str>, WatchKind)> + 'a {
        let mut last_path: Option<Arc<str>> = None;
        let slices = std::iter::from_fn(move || {
            let core = self.engine.lock();
            let watches = core.state().member(self.member).watches();
            let slice = watches.slice_of(session, last_path.as_deref(), WATCHES_PER_LOCK);
            drop(core);
            last_path = Some(Arc::clone(&slice.last()?.0));
            Some(slice)
        });
        slices.flatten()
    }

    pub fn trace_mask(self) -> i64 {
        self.engine.lock().trace_mask()
    }

    pub fn set_trace_mask(self, mask: i64) {
        self.engine.lock().set_trace_mask(mask);
    }

    pub fn reset_connection_figures(self) {
        let mut core = self.engine.lock();
        core.reset_connection_figures(self.member);
        for record in self.engine.registry.records() {
            if record.endpoint.as_ref().is_some_and(|endpoint| endpoint.member == self.member) {
                record.activity.lock().reset();
            }
        }
    }

    pub fn reset_totals(self) {
        self.engine.lock().reset_totals(self.member);
        self.engine.registry.accepted.store(0, Relaxed);
        self.engine.registry.rejected.store(0, Relaxed);
        self.engine.registry.handshakes_timed_out.store(0, Relaxed);
    }
}
