//! What follows in the engine when the members of an ensemble change their roles.

use std::net::SocketAddr;

use super::connections::ConnectionState;
use super::{Core, Endpoint, availability, gate, journalling};
use crate::config::Transport;
use crate::error::ControlError;
use crate::journal::{Entry, EntryKind};
use crate::state::{MemberIndex, Membership, Role, State, decode};

/// Forms the ensemble that the settings describe, if they do, as its last reconfig has left it.
pub(super) fn form(core: &mut Core) {
    let bound = |member| member_address(core, member);
    let Some(settings) = core.config.ensemble_settings(bound) else { return };
    let reconfigured = core.log.stored_membership().and_then(|text| {
        Membership::from_stored(text, &settings.membership)
            .inspect(|_| tracing::info!("the members are those of the last reconfig"))
            .inspect_err(|why| tracing::warn!("ignoring the reconfig in zoolet-membership: {why}"))
            .ok()
    });
    let stored = (core.log.stored_epoch(), reconfigured);
    core.step(|state, now, delivery| state.form_ensemble(settings, stored, now, delivery));
    availability::log_failure(settle(core));
}

/// Brings the roles, the held requests and the ports in line with the last change to a member.
pub(crate) fn settle(core: &mut Core) -> Result<(), ControlError> {
    if core.state.ensemble().is_none() {
        return Ok(());
    }
    if core.step(|state, now, delivery| state.drop_out(now, delivery)) {
        gate::commit_in_flight(core);
    }
    let members = core.state.members();
    core.gate.lose_requests(|member| !members[member.0].role.has_leader());
    commit_proposals(core);
    core.step(|state, now, delivery| state.regroup(now, delivery));
    commit_proposals(core);
    core.totals.resize(core.state.members().len(), Default::default());
    // Their requests may have waited for this.
    core.connections.iter_mut().for_each(ConnectionState::wake);
    open_new_ports(core).and(availability::update_endpoints(core))
}

/// Commits the writes that a leader has taken without a quorum, if they are to take effect.
fn commit_proposals(core: &mut Core) {
    while let Some(proposal) = core.state.take_due_proposal(core.now) {
        let Some(request) = decode(proposal.op, &proposal.body, core.config.state.release) else {
            let (session, reason) = (proposal.call.session, "its write was lost");
            core.step(|state, _, delivery| state.disconnect(session, reason, delivery));
            continue;
        };
        let seq = journalling::reserve(&mut core.journal, Some(&request));
        let outcome =
            core.step(|state, now, out| state.commit_proposal(&proposal, &request, now, out));
        let kind = EntryKind::Request(proposal.op);
        let entry = Entry {
            member: Some(core.state.member(proposal.call.member).id),
            ..Entry::new(proposal.call.session, kind, core.state.zxid())
        };
        journalling::record_request(&mut core.journal, seq, entry, Some(&request), Some(&outcome));
    }
}

/// Where a member takes clients, or will when it is started.
pub(crate) fn member_address(core: &Core, member: MemberIndex) -> SocketAddr {
    let mut own = core.endpoints.iter().filter(|endpoint| endpoint.member == member);
    let first = own.next().or(core.endpoints.iter().next()).expect("a server has an endpoint");
    let bound = first.port.address;
    SocketAddr::new(bound.ip(), client_port(&core.state, member).unwrap_or(bound.port()))
}

/// Whether a reconfig has given the endpoint's member another port. Its clients may stay.
pub(super) fn is_superseded(state: &State, endpoint: &Endpoint) -> bool {
    endpoint.name.is_none()
        && endpoint.transport != Transport::Tls
        && client_port(state, endpoint.member)
            .is_some_and(|port| port != endpoint.port.address.port())
}

/// The port that a reconfig has left a member with.
fn client_port(state: &State, member: MemberIndex) -> Option<u16> {
    let ensemble = state.ensemble().filter(|ensemble| ensemble.is_reconfigured())?;
    let spec = ensemble.last_spec(state.member(member).id);
    Some(spec.client.as_ref()?.port).filter(|port| *port != 0)
}

fn open_new_ports(core: &mut Core) -> Result<(), ControlError> {
    for index in core.state.member_indexes() {
        let (member, address) = (core.state.member(index), member_address(core, index));
        let is_open =
            core.endpoints.iter().any(|it| it.member == index && it.port.address == address);
        if !is_open && member.role != Role::Stopped && client_port(&core.state, index).is_some() {
            core.endpoints.add(None, address, (index, Some(member.id)))?;
        }
    }
    Ok(())
}
