//! What follows in the engine when the members of an ensemble change their roles.

use std::net::SocketAddr;

use zoolet_protocol::SessionId;
use zoolet_state::{Call, Election, Lag, Member, MemberIndex, Membership, Role, State, decode};
use zoolet_trace::{Event, EventKind, Fate};

use super::Core;
use super::traced::Sender;
use crate::config::Transport;
use crate::engine::connections::ConnectionState;
use crate::engine::endpoints::Endpoint;
use crate::error::ControlError;

/// What a control can do to one member.
#[derive(Debug)]
pub(crate) enum MemberChange {
    Stop,
    Start,
    Isolate,
    Rejoin,
    Lag(Lag),
    CatchUp,
    Elect,
}

impl Core {
    pub fn change_member(
        &mut self,
        member: MemberIndex,
        change: MemberChange,
    ) -> Result<(), ControlError> {
        let changed = self.step(|state, now, delivery| {
            match change {
                MemberChange::Stop => state.stop_member(member, delivery),
                MemberChange::Start => state.start_member(member),
                MemberChange::Isolate => state.isolate_member(member, now)?,
                MemberChange::Rejoin => state.rejoin_member(member, delivery),
                MemberChange::Lag(lag) => state.lag_member(member, lag, now)?,
                MemberChange::CatchUp => state.catch_up_member(member, delivery),
                MemberChange::Elect => state.elect_member(member, delivery)?,
            }
            Ok::<_, String>(())
        });
        let id = self.state.member(member).id;
        changed.map_err(|why| ControlError::Conflict(format!("member {id} {why}")))?;
        self.settle()
    }

    pub fn plan_election(&mut self, election: Election) -> Result<(), ControlError> {
        self.state.plan_election(election);
        self.settle()
    }

    /// Forms the ensemble that the settings describe, if they do, as its last reconfig has left it.
    pub(super) fn form_ensemble(&mut self) {
        let bound = |member| self.member_address(member);
        let Some(settings) = self.config.ensemble_settings(bound) else { return };
        if let Some(id) = self.config.ensemble.own_id {
            return self.state.become_replica(id, settings, self.now);
        }
        let reconfigured = self.log.stored_membership().and_then(|text| {
            Membership::from_stored(text, &settings.membership)
                .inspect(|_| tracing::info!("the members are those of the last reconfig"))
                .inspect_err(|why| {
                    tracing::warn!("ignoring the reconfig in zoolet-membership: {why}")
                })
                .ok()
        });
        let stored = (self.log.stored_epoch(), reconfigured);
        self.step(|state, now, delivery| state.form_ensemble(settings, stored, now, delivery));
        self.settle_or_log();
    }

    /// Brings the roles, the held requests and the ports in line with the last change to a member.
    pub(super) fn settle(&mut self) -> Result<(), ControlError> {
        if self.state.ensemble().is_none() || self.state.is_replica() {
            return Ok(());
        }
        if self.step(|state, now, delivery| state.drop_out(now, delivery)) {
            self.commit_in_flight();
        }
        let members = self.state.members();
        self.gate.held.lose_requests(|member| !members[member.0].role.has_leader());
        self.commit_proposals();
        self.regroup();
        self.commit_proposals();
        self.totals.resize(self.state.members().len(), Default::default());
        // Their requests may have waited for this.
        self.connections.iter_mut().for_each(ConnectionState::wake);
        self.open_new_ports().and(self.update_endpoints())
    }

    fn regroup(&mut self) {
        let before = self.state.zxid();
        self.step(|state, now, delivery| state.regroup(now, delivery));
        let has_new_epoch = self.state.zxid().0 >> 32 != before.0 >> 32;
        let leads = |it: &&Member| it.role == Role::Leader && !it.is_isolated();
        if let Some(leader) = self.state.members().iter().find(leads).filter(|_| has_new_epoch) {
            self.trace_member(leader.id, EventKind::Election);
        }
    }

    pub fn trace_member(&mut self, id: u8, kind: EventKind<'_>) {
        let event = Event::new(SessionId(0), self.state.zxid(), kind);
        self.trace.emit(Event { member: Some(id), ..event });
    }

    /// For a change that no control waits for.
    pub(super) fn settle_or_log(&mut self) {
        _ = self.settle().inspect_err(|error| tracing::error!("{error}"));
    }

    /// Commits the writes that a leader has taken without a quorum, if they are to take effect.
    fn commit_proposals(&mut self) {
        while let Some(proposal) = self.state.take_due_proposal(self.now) {
            let Ok(request) = decode(proposal.op, &proposal.body, self.config.state.release) else {
                self.disconnect(proposal.call.session, "its write was lost");
                continue;
            };
            let seq = self.reserve_for(Some(&request));
            let outcome =
                self.step(|state, now, out| state.commit_proposal(&proposal, &request, now, out));
            let Call { session, xid, member, connection } = proposal.call;
            let mut sender = Sender::unanswered(session, xid, Some(member));
            sender.caller = Some(&proposal.caller);
            if self.state.member(member).connection_of(session) == Some(connection) {
                sender.reply = Fate::Sent;
            }
            self.trace_request(seq, sender, proposal.op, Some(&request), Some(&outcome));
        }
    }

    /// Where a member takes clients, or will when it is started.
    pub fn member_address(&self, member: MemberIndex) -> SocketAddr {
        let mut own = self.endpoints.iter().filter(|endpoint| endpoint.member == member);
        let first = own.next().or(self.endpoints.iter().next()).expect("a server has an endpoint");
        let bound = first.port.address;
        SocketAddr::new(bound.ip(), client_port(&self.state, member).unwrap_or(bound.port()))
    }

    /// Whether a reconfig has given the endpoint's member another port. Its clients may stay.
    pub fn is_superseded(&self, endpoint: &Endpoint) -> bool {
        endpoint.name.is_none()
            && endpoint.transport != Transport::Tls
            && client_port(&self.state, endpoint.member)
                .is_some_and(|port| port != endpoint.port.address.port())
    }

    pub(super) fn open_new_ports(&mut self) -> Result<(), ControlError> {
        for index in self.state.member_indexes() {
            let (member, address) = (self.state.member(index), self.member_address(index));
            let is_open =
                self.endpoints.iter().any(|it| it.member == index && it.port.address == address);
            if !is_open && member.role != Role::Stopped && client_port(&self.state, index).is_some()
            {
                self.endpoints.add(None, address, (index, Some(member.id)))?;
            }
        }
        Ok(())
    }
}

/// The port that a reconfig has left a member with.
fn client_port(state: &State, member: MemberIndex) -> Option<u16> {
    let ensemble = state.ensemble().filter(|ensemble| ensemble.is_reconfigured())?;
    let spec = ensemble.last_spec(state.member(member).id);
    Some(spec.client.as_ref()?.port).filter(|port| *port != 0)
}
