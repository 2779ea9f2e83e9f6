//! Cutting a client off. A new way to do so is one more arm of [`Core::interrupt`], and then works
//! before or after a request, on a handshake and on an event.

use zoolet_protocol::SessionId;
use zoolet_state::ConnectionId;
use zoolet_trace::FaultAction;

use super::Core;
use crate::engine::connections::Phase;
use crate::engine::endpoints::EndpointState;
use crate::error::ControlError;
use crate::faults::Interruption;

impl Core {
    pub fn expire(&mut self, session: SessionId) -> Result<(), ControlError> {
        if !self.state.can_expire(session) {
            return Err(ControlError::Conflict(
                "no session expires while there is no quorum".into(),
            ));
        }
        self.step(|state, now, delivery| state.expire(session, now, delivery));
        Ok(())
    }

    pub fn disconnect(&mut self, session: SessionId, reason: &'static str) {
        self.step(|state, _, delivery| state.disconnect(session, reason, delivery));
    }

    /// Mutes the session's connections, and each that it opens until it is healed.
    pub fn partition(&mut self, session: SessionId) -> Result<(), ControlError> {
        let count_max = self.config.state.sessions_max;
        if self.gate.partitioned.len() >= count_max {
            return Err(ControlError::limit(count_max, "partitions", "zoolet.maxSessions"));
        }
        self.gate.partitioned.insert(session);
        let members = self.state.members().iter();
        for id in members.filter_map(|member| member.connection_of(session)).collect::<Vec<_>>() {
            self.mute(id);
        }
        Ok(())
    }

    /// Ends the partitions that `wanted` picks. Their silent connections close, so that the clients
    /// come back at once, unless the endpoint is silent too.
    pub fn heal(&mut self, wanted: impl Fn(SessionId) -> bool) {
        self.gate.partitioned.retain(|session| !wanted(*session));
        let healed = self.connections.ids(|connection| {
            connection.phase == Phase::Muted
                && wanted(connection.session)
                && connection.endpoint.state() != EndpointState::Silent
        });
        for id in healed {
            self.close(id, "its partition has healed");
        }
    }

    /// From here on the connection hears nothing and is not heard, but it stays open.
    pub(super) fn mute(&mut self, id: ConnectionId) {
        if self.connections[id].phase != Phase::Closing {
            self.detach(id);
            self.step(|_, _, delivery| {
                delivery.leave(id, Phase::Muted, Some(FaultAction::Partition));
                delivery.lose_held_output(id);
            });
        }
    }

    /// Puts off the interruptions that `work` sets off, for work that must not be cut in two.
    pub(super) fn uninterrupted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_interrupting = std::mem::replace(&mut self.is_interrupting, true);
        let result = work(self);
        self.is_interrupting = was_interrupting;
        self.run_due_interruptions();
        result
    }

    /// Carries out the interruptions that events have set off, and those that these set off in turn.
    pub(super) fn run_due_interruptions(&mut self) {
        if !std::mem::replace(&mut self.is_interrupting, true) {
            while let Some((id, how)) = self.gate.due_interruptions.pop_front() {
                self.interrupt(id, how);
            }
            self.is_interrupting = false;
        }
    }

    /// The message that set this off has been lost.
    pub(super) fn interrupt(&mut self, id: ConnectionId, how: Interruption) {
        let session = self.connections[id].session;
        match how {
            Interruption::Close => self.close(id, "a fault rule dropped a message"),
            Interruption::Expire => {
                self.close(id, "a fault rule expired its session");
                _ = self.expire(session);
            }
            Interruption::Partition => {
                // Past the limit on partitions, this one connection is still cut off.
                if session != SessionId(0) {
                    _ = self.partition(session);
                }
                self.mute(id);
            }
            Interruption::Elect => {
                self.close(id, "a fault rule began an election");
                self.step(|state, _, delivery| state.depose_leader(delivery));
                self.settle_or_log();
            }
        }
    }
}
