//! What waits to go to one client, in order.
//!
//! Small replies are encoded into one flat buffer. A large reply shares the node's data, and the
//! watchers of an event share one frame. Output leaves when the writes that it reveals are on disk,
//! and when the gate holds nothing ahead of it.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use zoolet_protocol::{Encode, ErrorCode, EventType, ReplyHeader, WatchEvent, Zxid, frame};
use zoolet_state::{Event, SHARED_BYTES_MIN};

use super::batch::{Answered, OutputBatch};

/// A connection is not served while its unwritten output and their requests come to this much.
pub(super) const BACKLOG_BYTES_MAX: usize = 256 << 10;

/// An encoded watch event.
#[derive(Debug)]
pub(super) struct EventFrame {
    pub zxid: Zxid,
    pub kind: EventType,
    bytes: Box<[u8]>,
    path_start: usize,
    /// The size of all event frames, each counted once.
    total_bytes: Arc<AtomicUsize>,
}

impl EventFrame {
    pub fn new(
        &Event { zxid, kind, path, .. }: &Event<'_>,
        total_bytes: &Arc<AtomicUsize>,
    ) -> Self {
        let header = ReplyHeader { xid: ReplyHeader::EVENT_XID, zxid, error: ErrorCode::OK };
        let event = WatchEvent { kind, state: WatchEvent::CONNECTED, path: Some(path.into()) };
        let mut bytes = Vec::with_capacity(32 + path.len());
        frame::put(&mut bytes, &(header, event));
        total_bytes.fetch_add(bytes.len(), Relaxed);
        let (path_start, total_bytes) = (bytes.len() - path.len(), Arc::clone(total_bytes));
        Self { zxid, kind, bytes: bytes.into(), path_start, total_bytes }
    }

    pub fn encodes(&self, event: &Event<'_>) -> bool {
        (self.zxid, self.kind) == (event.zxid, event.kind)
            && self.bytes[self.path_start..] == *event.path.as_bytes()
    }

    pub fn path(&self) -> &str {
        str::from_utf8(&self.bytes[self.path_start..]).expect("it was encoded from a str")
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }
}

impl Drop for EventFrame {
    fn drop(&mut self) {
        self.total_bytes.fetch_sub(self.bytes.len(), Relaxed);
    }
}

/// Two words each, because one transaction can queue millions.
#[derive(Debug)]
enum Segment {
    Replies(Box<Bytes>),
    Event(Arc<EventFrame>),
    /// The gate holds what follows, under this id.
    Hold(u64),
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    queue: VecDeque<Segment>,
    /// Replies that come behind the queue. As a rule the queue is empty, and this is all.
    tail: Vec<u8>,
    queued_reply_bytes: usize,
    event_bytes: usize,
    holds: usize,
    /// The latest transaction that the output may show.
    pub reveals: Zxid,
    pub answered: Answered,
}

impl Outbox {
    pub const SEGMENT_BYTES: usize = size_of::<Segment>();

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.tail.is_empty()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.tail.len() + self.queued_reply_bytes + self.event_bytes
    }

    #[inline]
    pub fn is_backlogged(&self) -> bool {
        self.len() + self.answered.request_bytes >= BACKLOG_BYTES_MAX
    }

    pub fn is_held(&self) -> bool {
        self.holds > 0
    }

    pub fn event_bytes(&self) -> usize {
        self.event_bytes
    }

    pub fn segments(&self) -> usize {
        self.queue.len()
    }

    /// Shared node data counts in full, since this may be all that keeps it alive.
    pub fn reply_memory(&self) -> usize {
        self.tail.capacity() + self.queued_reply_bytes
    }

    /// Takes `spare` as its buffer, unless it has one.
    #[inline]
    pub fn borrow_buffer(&mut self, spare: &mut Vec<u8>) {
        if self.tail.capacity() == 0 {
            self.tail = mem::take(spare);
        }
    }

    /// Returns the size of the frame's body.
    #[inline(always)]
    pub fn push_reply(&mut self, reply: &impl Encode) -> usize {
        let body_start = self.tail.len() + frame::PREFIX_BYTES;
        frame::put(&mut self.tail, reply);
        self.tail.len() - body_start
    }

    /// One frame of three parts. Returns the size of its body.
    pub fn push_shared(
        &mut self,
        before: &impl Encode,
        shared: Bytes,
        after: &impl Encode,
    ) -> usize {
        let (prefix_start, mut rest) = (self.tail.len(), Vec::new());
        after.encode(&mut rest);
        let length = self.push_reply(before) + shared.len() + rest.len();
        let prefix = i32::try_from(length).unwrap_or(i32::MAX).to_be_bytes();
        self.tail[prefix_start..][..frame::PREFIX_BYTES].copy_from_slice(&prefix);
        self.queued_reply_bytes += shared.len();
        self.push(Segment::Replies(Box::new(shared)));
        self.tail.extend_from_slice(&rest);
        length
    }

    pub fn push_event(&mut self, event: &Arc<EventFrame>) {
        self.event_bytes += event.len();
        self.push(Segment::Event(Arc::clone(event)));
    }

    /// All that is pushed from here on waits until `id` is released.
    pub fn push_hold(&mut self, id: u64) {
        self.holds += 1;
        self.push(Segment::Hold(id));
    }

    /// Ends a hold. Returns the events that are now free to leave.
    pub fn release(&mut self, id: u64) -> Vec<Arc<EventFrame>> {
        let is_wanted = |segment: &Segment| matches!(segment, Segment::Hold(own) if *own == id);
        let Some(place) = self.queue.iter().position(is_wanted) else { return Vec::new() };
        let was_first = self.first_hold() == Some(place);
        self.queue.remove(place);
        self.holds -= 1;
        let end = if was_first { self.first_hold().unwrap_or(self.queue.len()) } else { place };
        let event = |segment: &Segment| match segment {
            Segment::Event(event) => Some(Arc::clone(event)),
            _ => None,
        };
        self.queue.range(place..end).filter_map(event).collect()
    }

    /// Loses what is held, and all behind it.
    pub fn drop_held(&mut self) {
        if self.is_held() {
            let kept = self.first_hold().expect("it counts its holds");
            self.queue.split_off(kept).into_iter().for_each(|segment| self.uncount(&segment));
            self.tail.clear();
        }
    }

    /// Moves what may leave next into `batch`, which is empty. `spare` may become its buffer.
    #[inline]
    pub fn fill(&mut self, batch: &mut OutputBatch, spare: &mut Vec<u8>) {
        batch.reveals = self.reveals;
        if self.queue.is_empty() {
            batch.head = mem::take(&mut self.tail);
        } else {
            self.gather(batch, spare);
        }
        if self.is_empty() {
            batch.answered = mem::take(&mut self.answered);
        }
    }

    /// Copies small segments together, so that one system call writes many.
    fn gather(&mut self, batch: &mut OutputBatch, spare: &mut Vec<u8>) {
        while batch.head.len() < BACKLOG_BYTES_MAX
            && batch.shared.is_empty()
            && !matches!(self.queue.front(), None | Some(Segment::Hold(_)))
            && let Some(segment) = self.queue.pop_front()
        {
            if batch.head.capacity() == 0 {
                batch.head = mem::take(spare);
            }
            self.uncount(&segment);
            match segment {
                Segment::Replies(bytes) if bytes.len() >= SHARED_BYTES_MIN => batch.shared = *bytes,
                Segment::Replies(bytes) => batch.head.extend_from_slice(&bytes),
                Segment::Event(event) => batch.head.extend_from_slice(&event.bytes),
                Segment::Hold(_) => unreachable!("a hold stays at the front"),
            }
        }
        if self.queue.is_empty() {
            // An idle connection holds no buffer.
            self.queue = VecDeque::new();
            if batch.shared.is_empty() {
                batch.head.extend_from_slice(&mem::take(&mut self.tail));
            }
        }
    }

    fn push(&mut self, segment: Segment) {
        if !self.tail.is_empty() {
            self.queued_reply_bytes += self.tail.len();
            self.queue.push_back(Segment::Replies(Box::new(Bytes::copy_from_slice(&self.tail))));
            self.tail.clear();
        }
        self.queue.push_back(segment);
    }

    fn uncount(&mut self, segment: &Segment) {
        match segment {
            Segment::Replies(bytes) => self.queued_reply_bytes -= bytes.len(),
            Segment::Event(event) => self.event_bytes -= event.len(),
            Segment::Hold(_) => self.holds -= 1,
        }
    }

    fn first_hold(&self) -> Option<usize> {
        self.queue.iter().position(|segment| matches!(segment, Segment::Hold(_)))
    }
}
