//! The path of a frame: decode it, ask the gate, and carry out its verdict.

use std::hint::cold_path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use zoolet_protocol::{ConnectRequest, OpCode, Reader, RequestHeader, SessionId, frame};
use zoolet_state::{Call, ConnectionId, Outcome, Role, decode};
use zoolet_trace::pattern::Message;

use super::Core;
use super::incoming::{Incoming, Stop};
use crate::engine::connections::Phase;
use crate::engine::endpoints::EndpointState;
use crate::faults::{Interruption, Treatment, Verdict};

/// A batch ends here, so that other connections get their turn.
const BATCH_REQUESTS_MAX: usize = 256;
/// So it does after this long, as seen by a look at the clock every few requests.
const BATCH_TIME_MAX: Duration = Duration::from_millis(1);
const REQUESTS_PER_LOOK: usize = 8;

impl Core {
    /// Serves a batch of the frames in `input`, and moves `input` past them.
    pub(super) fn serve_batch(&mut self, id: ConnectionId, input: &mut &[u8]) -> Stop {
        let deadline = self.instant + BATCH_TIME_MAX;
        for count in 0..BATCH_REQUESTS_MAX {
            if (count + 1) % REQUESTS_PER_LOOK == 0 && Instant::now() > deadline {
                break;
            }
            let connection = &self.connections[id];
            if matches!(connection.phase, Phase::Muted | Phase::Closing) {
                cold_path();
                *input = &[];
                return Stop::NeedsInput;
            }
            if connection.is_behind_held {
                cold_path();
                return Stop::Blocked;
            }
            if self.is_backlogged(id) {
                cold_path();
                return Stop::Backlog;
            }
            if connection.released.is_some() {
                match self.serve_released(id) {
                    Ok(()) => continue,
                    Err(stop) => return stop,
                }
            }
            match frame::split(input, self.config.limits.frame_bytes) {
                Ok(None) => return Stop::NeedsInput,
                Ok(Some((body, rest))) => match self.serve_frame(id, body, None) {
                    Ok(()) => *input = rest,
                    Err(stop) => return stop,
                },
                Err(error) => self.expel(id, &error.to_string()),
            }
        }
        Stop::TurnOver
    }

    #[cold]
    fn serve_released(&mut self, id: ConnectionId) -> Result<(), Stop> {
        let Some(released) = self.connections[id].released.take() else { return Ok(()) };
        let served = self.serve_frame(id, &released.body, Some(released.received));
        served.inspect_err(|_| self.connections[id].released = Some(released))
    }

    /// An error leaves the frame for later. `held_since` is set for one that the gate has released.
    #[inline(always)]
    fn serve_frame(
        &mut self,
        id: ConnectionId,
        body: &[u8],
        held_since: Option<Instant>,
    ) -> Result<(), Stop> {
        let connection = &self.connections[id];
        if connection.phase == Phase::New {
            return self.serve_handshake(id, body, held_since);
        }
        let mut reader = Reader::new(body);
        let Ok(RequestHeader { xid, op }) = reader.read() else {
            self.expel(id, "a frame too short for a request header");
            return Ok(());
        };
        let (member, session) = (connection.member, connection.session);
        let call = Call { member, connection: id, session, xid };
        let request = decode(op, reader.rest(), self.config.state.release);
        let request = request.as_ref().ok();
        // A rule may answer a request at once, and its reply must not overtake an earlier one.
        if self.state.ensemble().is_some()
            && self.state.must_request_wait(call, request, self.gate.rules.is_empty())
        {
            return Err(Stop::Blocked);
        }
        if let Some(wait) = self.obstacle(call, op, request) {
            cold_path();
            return Err(Stop::Wait(wait));
        }
        self.take_up(id, Incoming::Request { call, op, request }, body, held_since);
        Ok(())
    }

    #[cold]
    fn serve_handshake(
        &mut self,
        id: ConnectionId,
        body: &[u8],
        held_since: Option<Instant>,
    ) -> Result<(), Stop> {
        self.has_had_client = true;
        let handshake = Reader::new(body).read::<ConnectRequest<'_>>();
        match (handshake, self.connections[id].endpoint.state()) {
            (Err(error), _) => self.expel(id, &format!("a bad handshake: {error}")),
            (_, EndpointState::Silent) => self.mute(id),
            (_, EndpointState::Stopped | EndpointState::Refusing) => {
                self.close(id, "its endpoint is stopped");
            }
            (Ok(handshake), EndpointState::Running) => {
                self.steer(id, handshake.session);
                let must_wait = match self.state.is_replica() {
                    true => self.step(|state, _, out| state.propose_handshake(id, &handshake, out)),
                    false => {
                        self.state.must_handshake_wait(self.connections[id].member, &handshake)
                    }
                };
                if must_wait {
                    return Err(Stop::Blocked);
                }
                self.connections[id].session = handshake.session;
                self.take_up(id, Incoming::Handshake(&handshake), body, held_since);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn take_up(
        &mut self,
        id: ConnectionId,
        incoming: Incoming<'_>,
        body: &[u8],
        held_since: Option<Instant>,
    ) {
        if let Some(verdict) = self.screen(id, incoming, held_since.is_some()) {
            return self.take_up_faulted(&verdict, id, incoming, body, held_since);
        }
        // Pings would crowd everything else out.
        let is_ping = matches!(incoming, Incoming::Request { op: OpCode::PING, .. });
        let seq = (!is_ping).then(|| self.reserve_for_frame(incoming));
        self.count(id, body.len(), held_since);
        let outcome = self.apply(id, incoming);
        if outcome.is_proposed && self.state.is_replica() {
            // It is counted as answered, and traced, when it is applied.
            cold_path();
            let connection = &mut self.connections[id];
            connection.outbox.answered.requests -= 1;
            connection.proposed_at.get_or_insert(self.instant);
        } else if let Some(seq) = seq {
            self.trace_frame(seq, id, (incoming, body.len()), Some(&outcome), None);
        }
    }

    #[cold]
    fn take_up_faulted(
        &mut self,
        verdict: &Verdict,
        id: ConnectionId,
        incoming: Incoming<'_>,
        body: &[u8],
        held_since: Option<Instant>,
    ) {
        let seq = self.reserve_for_frame(incoming);
        if !verdict.holds_request() {
            self.count(id, body.len(), held_since);
        }
        let outcome = self.carry_out(verdict, id, incoming, body);
        self.trace_frame(seq, id, (incoming, body.len()), outcome.as_ref(), Some(verdict.fault));
    }

    /// A frame that has been released passes the rules.
    #[inline(always)]
    fn screen(
        &mut self,
        id: ConnectionId,
        incoming: Incoming<'_>,
        is_released: bool,
    ) -> Option<Verdict> {
        if let Incoming::Handshake(handshake) = incoming
            && let Some(verdict) = self.gate.screen_partition(handshake.session)
        {
            return Some(verdict);
        }
        if is_released || self.gate.is_open() {
            return None;
        }
        cold_path();
        let (from, seq) = ((id, &self.connections[id]), self.trace.next_seq());
        match incoming {
            Incoming::Handshake(_) => self.gate.screen(from, Message::Handshake, seq, &|| false),
            Incoming::Request { call, request, .. } => {
                let request = request?;
                let is_failing_write = || self.state.refuses(call, request);
                self.gate.screen(from, Message::Request(request), seq, &is_failing_write)
            }
        }
    }

    /// Returns the outcome, if the frame got as far as to have one.
    #[cold]
    fn carry_out<'a>(
        &mut self,
        verdict: &Verdict,
        id: ConnectionId,
        incoming: Incoming<'a>,
        body: &[u8],
    ) -> Option<Outcome<'a>> {
        match (&verdict.treatment, incoming) {
            (
                Treatment::Fail { error, operations },
                Incoming::Request { call, request: Some(request), .. },
            ) => {
                Some(self.step(|state, now, out| {
                    state.fail(call, request, *error, operations, now, out)
                }))
            }
            (Treatment::Fail { .. }, _) => unreachable!("a rule gives errors only to requests"),
            (Treatment::Hold { is_applied: false, .. }, _) => {
                self.hold_request(id, incoming, body, verdict);
                None
            }
            (Treatment::Hold { is_applied: true, .. }, _) => {
                Some(self.hold_reply(id, incoming, verdict))
            }
            // The answer to its handshake is the only way for a client to learn that it has expired.
            (
                Treatment::Interrupt { how: Interruption::Expire, .. },
                Incoming::Handshake(handshake),
            ) if handshake.session != SessionId(0) => {
                _ = self.expire(handshake.session);
                Some(self.apply_faulted(id, incoming))
            }
            (Treatment::Interrupt { is_applied, how }, _) => {
                self.connections[id].is_losing_output = true;
                let outcome = is_applied.then(|| self.apply_faulted(id, incoming));
                self.interrupt(id, *how);
                outcome
            }
        }
    }

    #[inline(always)]
    fn count(&mut self, id: ConnectionId, bytes: usize, held_since: Option<Instant>) {
        let (connection, _, spare) = self.connections.with_buffers(id);
        connection.outbox.borrow_buffer(spare);
        let answered = &mut connection.outbox.answered;
        answered.since = held_since.or(answered.since).or(Some(self.instant));
        answered.requests += 1;
        answered.request_bytes += bytes;
        self.totals[connection.member.0].count_received(&mut connection.activity, bytes);
    }

    /// Hands a new connection to the follower that the explorer wants, as a load balancer would.
    fn steer(&mut self, id: ConnectionId, session: SessionId) {
        let wanted = self.gate.interceptor.as_ref().and_then(|it| it.follower_for(session));
        let Some(turn) = wanted else { return };
        let followers = self.endpoints.configured().filter(|endpoint| {
            endpoint.state() == EndpointState::Running
                && self.state.member(endpoint.member).role == Role::Follower
        });
        let followers: Vec<_> = followers.collect();
        let connection = &mut self.connections[id];
        // A test that has added an endpoint for one client means it to stay there.
        if connection.endpoint.name.is_none() && !followers.is_empty() {
            connection.endpoint = Arc::clone(followers[turn % followers.len()]);
            connection.member = connection.endpoint.member;
        }
    }
}
