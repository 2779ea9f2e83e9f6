//! The engine's side of each ZooKeeper connection, and the queues in which connections wait.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

use bytes::Bytes;
use slab::Slab;
use zoolet_protocol::{SessionId, Zxid};
use zoolet_security::sasl::Login;
use zoolet_state::{ConnectionId, Event, Identities, MemberIndex};
use zoolet_trace::EventKind;

use super::Endpoint;
use super::budget::{BufferBudget, Usage};
use super::outbox::{EventFrame, Outbox};
use super::stats::Activity;
use crate::config::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// No handshake has come so far.
    New,
    Attached,
    /// It stays open and hears nothing, and all that it sends is thrown away.
    Muted,
    /// What is in the outbox still goes out.
    Closing,
}

/// What the server makes a connection wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Room {
    /// To read a frame of this size to its end.
    Input(usize),
    Output,
    /// For the disk, or for watchers to read their events.
    Write,
}

/// Since when a client has not moved a transfer on, and where the transfer stood then.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stall {
    pub since_ms: i64,
    pub position: usize,
}

/// A frame that has been taken out of a connection's input.
#[derive(Debug)]
pub(super) struct OwnedFrame {
    pub body: Bytes,
    pub received: Instant,
}

#[derive(Debug)]
pub(crate) struct ConnectionState {
    pub peer: SocketAddr,
    pub endpoint: Arc<Endpoint>,
    pub member: MemberIndex,
    pub phase: Phase,
    /// The session that its handshake named or got. Zero before that.
    pub session: SessionId,
    /// The subject of the client's certificate.
    pub(super) subject: Option<String>,
    pub(super) login: Login,
    /// Its identities, if there is an audit log.
    pub(super) audited_caller: Option<Arc<Identities>>,
    pub(super) activity: Activity,
    pub(super) outbox: Outbox,
    /// The size of its latest reply.
    pub(super) reply_bytes: usize,
    /// On a real member, when the first write since its last reply came in.
    pub(super) proposed_at: Option<Instant>,

    /// The gate holds a request of its session, so the later ones wait.
    pub(super) is_behind_held: bool,
    /// A request that the gate has released. It is served before any other.
    pub(super) released: Option<OwnedFrame>,
    /// The gate holds its next reply, under this id.
    pub(super) hold_next_reply: Option<u64>,
    /// A fault is about to cut it off, so it gets no more output.
    pub(super) is_losing_output: bool,

    pub(super) usage: Usage,
    pub(super) wait: Option<Room>,
    pub(super) input_stall: Option<Stall>,
    pub(super) output_stall: Option<Stall>,
    /// It is closing, and what it was still owed is dropped.
    pub(super) is_abandoned: bool,
    pub(super) awaits_sync: bool,
    /// Absent while its task runs or is about to.
    pub(super) waker: Option<Waker>,
}

impl ConnectionState {
    pub(super) fn new(
        peer: SocketAddr,
        endpoint: Arc<Endpoint>,
        subject: Option<String>,
        activity: Activity,
    ) -> Self {
        Self {
            peer,
            member: endpoint.member,
            endpoint,
            phase: Phase::New,
            session: SessionId(0),
            subject,
            login: Login::default(),
            audited_caller: None,
            activity,
            outbox: Outbox::default(),
            reply_bytes: 0,
            proposed_at: None,
            is_behind_held: false,
            released: None,
            hold_next_reply: None,
            is_losing_output: false,
            usage: Usage::default(),
            wait: None,
            input_stall: None,
            output_stall: None,
            is_abandoned: false,
            awaits_sync: false,
            waker: None,
        }
    }

    #[inline]
    pub(super) fn takes_output(&self) -> bool {
        matches!(self.phase, Phase::New | Phase::Attached) && !self.is_losing_output
    }

    /// An event of the trace about its session.
    #[inline]
    pub(super) fn event<'a>(&self, zxid: Zxid, kind: EventKind<'a>) -> zoolet_trace::Event<'a> {
        let event = zoolet_trace::Event::new(self.session, zxid, kind);
        zoolet_trace::Event { member: self.endpoint.member_id, ..event }
    }

    pub(super) fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

#[derive(Debug)]
pub(crate) struct Connections {
    table: Slab<ConnectionState>,
    pub(super) budget: BufferBudget,
    /// Lent to whichever connection is served, so that an idle one holds no buffer.
    pub(super) spare: Vec<u8>,
    /// The watchers of an event come one after the other, and share this.
    last_event: Option<Arc<EventFrame>>,
    /// Each queue may name a connection that has gone on, or gone.
    waiting_for_input_room: VecDeque<ConnectionId>,
    waiting_for_output_room: Vec<ConnectionId>,
    waiting_to_write: Vec<ConnectionId>,
    awaiting_sync: Vec<ConnectionId>,
}

impl Connections {
    pub(super) fn new(limits: &Limits) -> Self {
        Self {
            table: Slab::new(),
            budget: BufferBudget::new(limits),
            spare: Vec::new(),
            last_event: None,
            waiting_for_input_room: VecDeque::new(),
            waiting_for_output_room: Vec::new(),
            waiting_to_write: Vec::new(),
            awaiting_sync: Vec::new(),
        }
    }

    pub(super) fn insert(&mut self, connection: ConnectionState) -> ConnectionId {
        ConnectionId(self.table.insert(connection))
    }

    pub(super) fn remove(&mut self, id: ConnectionId) {
        let mut connection = self.table.remove(id.0);
        self.budget.update(&mut connection.usage, Usage::default());
    }

    pub(super) fn ids(&self, wanted: impl Fn(&ConnectionState) -> bool) -> Vec<ConnectionId> {
        let found = self.table.iter().filter(|(_, connection)| wanted(connection));
        found.map(|(key, _)| ConnectionId(key)).collect()
    }

    /// It may have gone.
    #[cfg(feature = "cluster")]
    pub(super) fn wake(&mut self, id: ConnectionId) {
        self.table.get_mut(id.0).into_iter().for_each(ConnectionState::wake);
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut ConnectionState> {
        self.table.iter_mut().map(|(_, connection)| connection)
    }

    /// A connection, with the budget and the spare buffer that it draws on.
    #[inline]
    pub(super) fn with_buffers(
        &mut self,
        id: ConnectionId,
    ) -> (&mut ConnectionState, &mut BufferBudget, &mut Vec<u8>) {
        (&mut self.table[id.0], &mut self.budget, &mut self.spare)
    }

    /// Queues an event, and returns the size of its frame.
    pub(super) fn push_event(&mut self, id: ConnectionId, event: &Event<'_>) -> usize {
        self.last_event.take_if(|last| !last.encodes(event));
        let encode = || Arc::new(EventFrame::new(event, &self.budget.event_frame_bytes));
        let frame = self.last_event.get_or_insert_with(encode);
        let connection = &mut self.table[id.0];
        connection.outbox.push_event(frame);
        connection.wake();
        let usage = self.budget.with_events(connection.usage, &connection.outbox);
        self.budget.update(&mut connection.usage, usage);
        frame.len()
    }

    /// Drops all that a closing connection is still owed, and stops counting its buffers.
    pub(super) fn abandon(&mut self, id: ConnectionId) {
        let connection = &mut self.table[id.0];
        connection.outbox = Outbox::default();
        connection.is_abandoned = true;
        connection.wake();
        self.budget.update(&mut connection.usage, Usage::default());
    }

    /// Has the connection woken when what it waits for may have come.
    pub(super) fn wait(&mut self, id: ConnectionId, wait: Room) {
        if self.table[id.0].wait.replace(wait) != Some(wait) {
            match wait {
                Room::Input(_) => self.waiting_for_input_room.push_back(id),
                Room::Output => self.waiting_for_output_room.push(id),
                Room::Write => self.waiting_to_write.push(id),
            }
        }
    }

    pub(super) fn has_waiting_for_input_room(&self) -> bool {
        !self.waiting_for_input_room.is_empty()
    }

    /// Whether some connection waits, or some buffer is over its limit.
    #[inline]
    pub(super) fn is_under_pressure(&self) -> bool {
        self.has_waiting_for_input_room()
            || !self.waiting_to_write.is_empty()
            || self.budget.is_over_input_limit()
            || self.budget.is_short_of_output_room()
            || self.budget.is_full_of_events()
    }

    /// Wakes the connections for which there is room again, oldest first.
    #[inline]
    pub(super) fn end_waits(&mut self, is_log_backlogged: bool) {
        self.last_event = None;
        if !self.waiting_for_output_room.is_empty() && !self.budget.is_short_of_output_room() {
            wake_all(&mut self.table, &mut self.waiting_for_output_room, Room::Output);
        }
        if !self.waiting_to_write.is_empty()
            && !is_log_backlogged
            && !self.budget.is_full_of_events()
        {
            wake_all(&mut self.table, &mut self.waiting_to_write, Room::Write);
        }
        while let Some(id) = self.waiting_for_input_room.front() {
            if let Some(connection) = self.table.get_mut(id.0)
                && let Some(Room::Input(reserved_bytes)) = connection.wait
            {
                if !self.budget.can_reserve(reserved_bytes) {
                    return;
                }
                let usage = Usage { reserved_bytes, ..connection.usage };
                self.budget.update(&mut connection.usage, usage);
                connection.wait = None;
                connection.wake();
            }
            self.waiting_for_input_room.pop_front();
        }
    }

    /// Has the connection woken by the next [`Connections::note_sync`].
    pub(super) fn await_sync(&mut self, id: ConnectionId) {
        if !std::mem::replace(&mut self.table[id.0].awaits_sync, true) {
            self.awaiting_sync.push(id);
        }
    }

    pub(super) fn note_sync(&mut self) {
        for id in self.awaiting_sync.drain(..) {
            if let Some(connection) = self.table.get_mut(id.0) {
                connection.awaits_sync = false;
                connection.wake();
            }
        }
    }
}

fn wake_all(table: &mut Slab<ConnectionState>, queue: &mut Vec<ConnectionId>, wait: Room) {
    for id in queue.drain(..) {
        if let Some(connection) = table.get_mut(id.0).filter(|own| own.wait == Some(wait)) {
            connection.wait = None;
            connection.wake();
        }
    }
}

/// An id is good until its connection has left.
impl Index<ConnectionId> for Connections {
    type Output = ConnectionState;

    #[inline]
    fn index(&self, id: ConnectionId) -> &ConnectionState {
        &self.table[id.0]
    }
}

impl IndexMut<ConnectionId> for Connections {
    #[inline]
    fn index_mut(&mut self, id: ConnectionId) -> &mut ConnectionState {
        &mut self.table[id.0]
    }
}
