//! Taking endpoints, or the whole server, away from clients and giving them back.

use std::sync::Arc;

use super::connections::Phase;
use super::{Core, Endpoint, EndpointState, ensemble, gate};
use crate::error::ControlError;
use crate::state::{MemberIndex, Role};

pub(crate) fn set_endpoint(
    core: &mut Core,
    index: usize,
    state: EndpointState,
) -> Result<(), ControlError> {
    let missing = || ControlError::not_found(format_args!("endpoint {index}"));
    core.endpoints.list.get_mut(index).ok_or_else(missing)?.1 = state;
    update_endpoints(core)
}

pub(crate) fn add_endpoint(
    core: &mut Core,
    name: &str,
    member: MemberIndex,
) -> Result<Arc<Endpoint>, ControlError> {
    let host = ensemble::member_address(core, member).ip();
    let id = core.state.ensemble().map(|_| core.state.member(member).id);
    let added = core.endpoints.add(Some(name), (host, 0).into(), (member, id))?;
    update_endpoints(core).map(|()| added)
}

/// Does what a restart does to clients.
pub(crate) fn restart(core: &mut Core) {
    core.close_all("the server restarts", |_, _| true);
    core.gate.lose_requests(|_| true);
    core.state.restart_timeouts(core.now);
}

/// Every endpoint refuses, and nothing expires, until `end_ms` or [`end_outage`].
pub(crate) fn begin_outage(core: &mut Core, end_ms: Option<i64>) {
    core.endpoints.outage = Some(end_ms);
    core.state.set_down(true, core.now);
    update_endpoints(core).expect("refusing cannot fail");
    core.gate.lose_requests(|_| true);
}

pub(crate) fn end_outage(core: &mut Core) -> Result<(), ControlError> {
    if core.endpoints.outage.take().is_some() {
        core.state.set_down(false, core.now);
    }
    update_endpoints(core)
}

/// Returns to the configured endpoints, all running.
pub(crate) fn reset_endpoints(core: &mut Core) -> Result<(), ControlError> {
    let configured = core.endpoints.configured;
    core.close_all("its endpoint was removed", |endpoint, _| endpoint.index >= configured);
    for (added, _) in core.endpoints.list.drain(configured..) {
        added.state.send_replace(EndpointState::Refusing);
        added.port.close();
    }
    core.endpoints.list.iter_mut().for_each(|(_, chosen)| *chosen = EndpointState::Running);
    end_outage(core)
}

/// Brings each port and its connections in line with what has been chosen for it.
pub(super) fn update_endpoints(core: &mut Core) -> Result<(), ControlError> {
    let mut outcome = Ok(());
    for (endpoint, chosen) in core.endpoints.list.clone() {
        let is_stopped = core.state.member(endpoint.member).role == Role::Stopped;
        let is_down = is_stopped || core.endpoints.is_in_outage();
        let wanted = if is_down { EndpointState::Refusing } else { chosen };
        let refuses = wanted == EndpointState::Refusing && !endpoint.serves_controls();
        if refuses || ensemble::is_superseded(&core.state, &endpoint) {
            endpoint.port.refuse();
        } else if let Err(error) = endpoint.port.resume() {
            let address = endpoint.port.address;
            outcome = Err(ControlError::Conflict(format!("cannot listen on {address}: {error}")));
            continue;
        }
        if wanted == endpoint.state() {
            continue;
        }
        let is_its = |other: &Endpoint| other.index == endpoint.index;
        match (endpoint.state.send_replace(wanted), wanted) {
            (_, EndpointState::Silent) => {
                for id in core.connections.ids(|connection| is_its(&connection.endpoint)) {
                    gate::mute(core, id);
                }
            }
            (_, EndpointState::Running) => core
                .close_all("its endpoint has started", |other, phase| {
                    is_its(other) && phase == Phase::Muted
                }),
            _ => core.close_all("its endpoint was stopped", |other, _| is_its(other)),
        }
    }
    outcome
}

/// For a change that no control waits for.
pub(super) fn log_failure(outcome: Result<(), ControlError>) {
    if let Err(error) = outcome {
        tracing::error!("{error}");
    }
}
