//! What each fault action does. A new action that cuts a client off is one more arm of
//! [`interrupt`], and then works before or after a request, on a handshake and on an event.

use zoolet_protocol::SessionId;

use super::{mute, partition, release};
use crate::engine::dispatch::{self, Incoming};
use crate::engine::{Core, availability, ensemble};
use crate::faults::{FaultAction, FaultMatch};
use crate::state::{ConnectionId, Outcome};

/// Does to a frame what `fault` says. Returns the outcome, if the frame got as far as to have one.
#[cold]
pub(in crate::engine) fn act<'a>(
    core: &mut Core,
    id: ConnectionId,
    incoming: Incoming<'a>,
    body: &[u8],
    fault: &FaultMatch,
) -> Option<Outcome<'a>> {
    if let (Some(error), Incoming::Request { call, request: Some(request), .. }) =
        (fault.error, incoming)
    {
        let matched = &fault.operations;
        return Some(
            core.step(|state, now, out| state.fail(call, request, error, matched, now, out)),
        );
    }
    if fault.holds_request() {
        release::hold_request(core, id, incoming, body, fault);
        return None;
    }
    if fault.action.holds() {
        return Some(release::hold_reply(core, id, incoming, fault));
    }
    // The answer to its handshake is the only way for a client to learn that it has expired.
    if let (FaultAction::Expire, Incoming::Handshake(handshake)) = (fault.action, incoming)
        && handshake.session != SessionId(0)
    {
        expire(core, handshake.session);
        return Some(dispatch::apply(core, id, incoming));
    }
    core.connections[id].is_losing_output = true;
    let outcome = fault.is_after.then(|| dispatch::apply(core, id, incoming));
    interrupt(core, id, fault.action);
    outcome
}

/// Carries out the interruptions that events have set off, and those that these set off in turn.
#[cold]
pub(in crate::engine) fn run_interruptions(core: &mut Core) {
    core.gate.is_interrupting = true;
    while let Some((id, action)) = core.gate.interruptions.pop_front() {
        interrupt(core, id, action);
    }
    core.gate.is_interrupting = false;
}

/// Cuts a connection off. The message that set this off has been lost.
fn interrupt(core: &mut Core, id: ConnectionId, action: FaultAction) {
    let session = core.connections[id].session;
    match action {
        FaultAction::DropRequest | FaultAction::DropReply => {
            core.close(id, "a fault rule dropped a message");
        }
        FaultAction::Expire => {
            core.close(id, "a fault rule expired its session");
            expire(core, session);
        }
        FaultAction::Partition => {
            // Past the limit on partitions, this one connection is still cut off.
            if session != SessionId(0) {
                _ = partition(core, session);
            }
            mute(core, id);
        }
        FaultAction::Elect => {
            core.close(id, "a fault rule began an election");
            core.step(|state, _, delivery| state.depose_leader(delivery));
            availability::log_failure(ensemble::settle(core));
        }
        FaultAction::Error | FaultAction::Delay | FaultAction::Hold => {
            unreachable!("{action:?} does not cut a connection off")
        }
    }
}

fn expire(core: &mut Core, session: SessionId) {
    if core.state.can_expire(session) {
        core.step(|state, now, delivery| state.expire(session, now, delivery));
    }
}
