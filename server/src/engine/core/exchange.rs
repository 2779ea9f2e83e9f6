//! The core's side of a connection: taking its input, and giving it its output.

use std::mem;
use std::task::Waker;

use zoolet_protocol::frame;
use zoolet_state::ConnectionId;

use super::Core;
use super::backpressure::{SMALL_BYTES, follow};
use super::incoming::Stop;
use crate::engine::batch::OutputBatch;
use crate::engine::budget::Usage;
use crate::engine::connections::{ConnectionState, Phase, Room};
use crate::engine::outbox::BACKLOG_BYTES_MAX;

const SPARE_BYTES_MAX: usize = 1 << 20;

/// What a connection's task does next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConnectionStatus {
    pub stage: Stage,
    pub interest: ReadInterest,
    /// Whether all that its batch reveals is on disk.
    pub may_send: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Handshake,
    Open,
    /// Its last output is on its way.
    Closing,
    Finished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReadInterest {
    Read,
    /// Frames are left that can be served: exchange again, after other tasks have had a turn.
    Again,
    /// Backpressure: leave the socket unread.
    Paused,
}

impl Core {
    pub fn add_connection(&mut self, connection: ConnectionState) -> ConnectionId {
        self.connections.insert(connection)
    }

    /// Serves a batch of frames from `input`, and moves `input` past them. If `batch` has been
    /// written, the next one takes its place.
    #[inline]
    pub fn exchange(
        &mut self,
        id: ConnectionId,
        input: &mut &[u8],
        batch: &mut OutputBatch,
        waker: &Waker,
    ) -> ConnectionStatus {
        if self.is_poisoned {
            let (stage, interest) = (Stage::Finished, ReadInterest::Paused);
            *batch = OutputBatch::default();
            return ConnectionStatus { stage, interest, may_send: false };
        }
        // The task is running, so its own events need not wake it.
        self.connections[id].waker = None;
        let offered = input.len();
        let stop = self.serve_batch(id, input);
        if batch.is_sent() || self.connections[id].is_abandoned {
            self.next_batch(id, batch);
        }
        let may_send = self.log.is_synced(batch.reveals) || batch.is_sent();
        if !may_send {
            self.connections.await_sync(id);
        }
        self.count_buffers(id, (input.len(), input.len() < offered), batch);
        let interest = self.read_interest(id, stop, input);

        let connection = &mut self.connections[id];
        let owes_input =
            stop == Stop::NeedsInput && interest == ReadInterest::Read && !input.is_empty();
        let owes_a_read = (may_send && !batch.is_sent()) || connection.outbox.is_held();
        let now_ms = self.now.steady_ms;
        follow(&mut connection.input_stall, owes_input.then_some(input.len()), now_ms);
        follow(&mut connection.output_stall, owes_a_read.then_some(batch.sent), now_ms);
        // Its pings are not read while it is behind, so its reading is the sign of life.
        let is_reading = connection.output_stall.is_none_or(|stall| stall.since_ms == now_ms);
        if stop == Stop::Backlog && is_reading && connection.phase == Phase::Attached {
            self.state.touch(connection.member, connection.session, self.now);
        }
        connection.waker = Some(waker.clone());
        let stage = match connection.phase {
            Phase::New if !connection.is_behind_held => Stage::Handshake,
            Phase::Closing if batch.is_sent() && connection.outbox.is_empty() => Stage::Finished,
            Phase::Closing => Stage::Closing,
            _ => Stage::Open,
        };
        ConnectionStatus { stage, interest, may_send }
    }

    pub fn is_short_of_input_room(&self) -> bool {
        self.connections.budget.is_short_of_input_room()
    }

    pub fn hang_up(&mut self, id: ConnectionId) {
        let connection = &self.connections[id];
        let (member, is_open) = (connection.member, connection.phase != Phase::Closing);
        self.totals[member.0].connections_dropped += u64::from(is_open);
        self.trace_hang_up(id);
        self.close(id, "the client has hung up");
    }

    pub fn remove_connection(&mut self, id: ConnectionId) {
        if !self.is_poisoned {
            self.trace_hang_up(id);
            self.close(id, "it has ended");
            self.state.take_handshake(id);
            self.connections.remove(id);
        }
    }

    /// Takes back a batch that has been written, and puts the next in its place.
    #[inline]
    fn next_batch(&mut self, id: ConnectionId, batch: &mut OutputBatch) {
        let (connection, _, spare) = self.connections.with_buffers(id);
        let mut written = mem::take(batch);
        let totals = &mut self.totals[connection.member.0];
        totals.count_written(
            &mut connection.activity,
            written.answered,
            written.sent,
            self.instant,
        );
        if written.sent > 0 {
            connection.output_stall = None;
        }
        if (spare.capacity() + 1..=SPARE_BYTES_MAX).contains(&written.head.capacity()) {
            written.head.clear();
            *spare = written.head;
        }
        connection.outbox.fill(batch, spare);
    }

    #[inline]
    fn count_buffers(
        &mut self,
        id: ConnectionId,
        (unserved_bytes, has_served): (usize, bool),
        batch: &OutputBatch,
    ) {
        let (connection, budget, _) = self.connections.with_buffers(id);
        let mut reserved_bytes = connection.usage.reserved_bytes;
        if has_served {
            (reserved_bytes, connection.input_stall, connection.wait) = (0, None, None);
        }
        let reply_bytes = connection.outbox.reply_memory() + batch.memory();
        let usage = Usage { unserved_bytes, reserved_bytes, reply_bytes, ..Usage::default() };
        let usage = budget.with_events(usage, &connection.outbox);
        budget.update(&mut connection.usage, usage);
    }

    #[inline]
    fn read_interest(&mut self, id: ConnectionId, stop: Stop, input: &[u8]) -> ReadInterest {
        let (connection, budget) = (&self.connections[id], &self.connections.budget);
        let is_short = budget.is_short_of_input_room();
        let wait = match stop {
            _ if connection.phase == Phase::Closing => return ReadInterest::Paused,
            Stop::TurnOver => return ReadInterest::Again,
            Stop::Backlog if !self.is_backlogged(id) => return ReadInterest::Again,
            Stop::Backlog => return ReadInterest::Paused,
            // Only a read can tell that the client has gone.
            Stop::Blocked if !is_short && input.len() < BACKLOG_BYTES_MAX => {
                return ReadInterest::Read;
            }
            Stop::Blocked => return ReadInterest::Paused,
            Stop::Wait(wait) => wait,
            Stop::NeedsInput if !is_short || connection.usage.reserved_bytes > 0 => {
                return ReadInterest::Read;
            }
            Stop::NeedsInput => match input.first_chunk::<{ frame::PREFIX_BYTES }>() {
                Some(prefix) if u32::from_be_bytes(*prefix) as usize > SMALL_BYTES => {
                    Room::Input(u32::from_be_bytes(*prefix) as usize)
                }
                _ => return ReadInterest::Read,
            },
        };
        self.connections.wait(id, wait);
        ReadInterest::Paused
    }
}
