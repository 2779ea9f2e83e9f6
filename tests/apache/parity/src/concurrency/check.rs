//! Holds a history against the order of writes that its receipts give.

use std::fmt;

use zoolet_protocol::Zxid;

use super::Expects;
use super::history::{Answer, Call, Heard, History, Operation, REGISTERS, Session, epoch, receipt};

/// What ZooKeeper promises to clients that race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// A session never reads an older value than it has read, on whichever member.
    MonotonicReads,
    /// A session's requests take effect, and are answered, in the order sent.
    SessionOrder,
    /// Each request takes effect at one moment between its sending and its reply. In an ensemble
    /// a read may be stale, and so may a sync under a leader that has been replaced.
    Linearizability,
    /// A watch fires once, for the first change, and before any reply that shows that change.
    EventOrder,
}

/// A broken promise, and the evidence.
#[derive(Debug)]
pub struct Violation {
    /// The promise.
    pub promise: Promise,
    evidence: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is broken: {}", self.promise, self.evidence)
    }
}

impl std::error::Error for Violation {}

macro_rules! require {
    ($condition:expr, $promise:ident, $($evidence:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(Violation { promise: Promise::$promise, evidence: format!($($evidence)*) });
        }
    };
}

/// For each register, the zxids and values of the writes that took effect, in order.
struct Timeline([Vec<(Zxid, String)>; REGISTERS.len()]);

impl Timeline {
    fn of(history: &History) -> Self {
        let mut timeline = Self(Default::default());
        for (number, session) in history.sessions.iter().enumerate() {
            for (index, call) in session.calls.iter().enumerate() {
                if let (Operation::Write { register, .. }, Some(zxid)) =
                    (call.operation, call.applied)
                {
                    timeline.0[register].push((zxid, receipt(number, index)));
                }
            }
        }
        timeline.0.iter_mut().for_each(|writes| writes.sort());
        timeline
    }

    fn version(&self, register: usize, at: Zxid) -> usize {
        self.0[register].partition_point(|(zxid, _)| *zxid <= at)
    }

    fn next_change(&self, register: usize, after: Zxid) -> Option<Zxid> {
        self.0[register].get(self.version(register, after)).map(|(zxid, _)| *zxid)
    }

    /// What a server that does one thing at a time answers, if `operation` takes effect at `zxid`.
    fn answer(&self, operation: Operation, zxid: Zxid) -> Answer {
        match operation {
            Operation::Read { register, .. } => {
                let version = self.version(register, zxid);
                let value = self.0[register][..version].last().map(|(_, value)| value.clone());
                Answer::Value { value: value.unwrap_or_default(), version: version as i32 }
            }
            Operation::Write { register, version } => {
                let before = self.version(register, Zxid(zxid.0 - 1)) as i32;
                match version == -1 || version == before {
                    true => Answer::Written { version: before + 1 },
                    false => Answer::BadVersion,
                }
            }
            Operation::Sync | Operation::RestoreWatches => Answer::Done,
        }
    }
}

impl History {
    /// Checks every [`Promise`], in the order that they are declared.
    pub fn check(&self) -> Result<(), Violation> {
        let timeline = Timeline::of(self);
        self.sessions.iter().try_for_each(monotonic_reads)?;
        self.sessions.iter().try_for_each(|session| session_order(session, self))?;
        self.calls().try_for_each(|call| sequential_outcome(call, &timeline))?;
        real_time_order(self)?;
        self.sessions.iter().try_for_each(|session| event_order(session, &timeline))
    }
}

/// Where the call stands in the order of writes, if that is known.
fn place(call: &Call) -> Option<Zxid> {
    call.applied.or(call.reply.as_ref().map(|reply| reply.zxid))
}

/// A write has a zxid of its own, even if it fails.
fn may_follow(call: &Call, earlier: Zxid) -> bool {
    let is_write = matches!(call.operation, Operation::Write { .. });
    place(call).is_none_or(|zxid| zxid > earlier || (zxid == earlier && !is_write))
}

fn monotonic_reads(session: &Session) -> Result<(), Violation> {
    let mut seen = [0; REGISTERS.len()];
    for call in &session.calls {
        if let Operation::Read { register, .. } = call.operation
            && let Some(Answer::Value { version, .. }) =
                call.reply.as_ref().map(|reply| &reply.answer)
        {
            let newest = std::mem::replace(&mut seen[register], *version);
            require!(*version >= newest, MonotonicReads, "{call:?} after version {newest}");
        }
    }
    Ok(())
}

fn session_order(session: &Session, history: &History) -> Result<(), Violation> {
    let mut next_call = 0;
    for heard in &session.heard {
        if let Heard::Reply { call } = *heard {
            require!(call >= next_call, SessionOrder, "a late reply to {:?}", session.calls[call]);
            next_call = call + 1;
        }
    }
    let (mut latest, mut latest_answered) = (Zxid(0), Zxid(0));
    // The connection on which a write that could not fail was lost.
    let mut broken = None;
    for call in &session.calls {
        // A client that has lost a write's reply may move to a member that lacks the write. A leader
        // that has been replaced is such a member, even after a sync.
        let is_read = match call.operation {
            Operation::Read { .. } | Operation::RestoreWatches => true,
            Operation::Sync => {
                history.has_stale_leaders
                    && !may_follow(call, latest)
                    && is_under_replaced_leader(call, history)
            }
            Operation::Write { .. } => false,
        };
        let earlier = if is_read && !history.is_standalone { latest_answered } else { latest };
        require!(may_follow(call, earlier), SessionOrder, "{call:?} was sent after {earlier}");
        let Some(zxid) = place(call) else {
            if matches!(call.operation, Operation::Write { version: -1, .. })
                && history.expects < Expects::Refusals
            {
                broken = Some(call.connection);
            }
            continue;
        };
        require!(broken != Some(call.connection), SessionOrder, "{call:?} passed a lost write");
        latest = latest.max(zxid);
        if call.reply.is_some() {
            latest_answered = zxid;
        }
    }
    Ok(())
}

/// Whether some client had seen a later epoch than the call's before it was sent.
fn is_under_replaced_leader(call: &Call, history: &History) -> bool {
    history.calls_in_real_time().into_iter().any(|(other, seen)| {
        std::ptr::eq(other, call) && place(call).is_some_and(|zxid| epoch(zxid) < epoch(seen))
    })
}

fn sequential_outcome(call: &Call, timeline: &Timeline) -> Result<(), Violation> {
    let Some(zxid) = place(call) else { return Ok(()) };
    let expected = timeline.answer(call.operation, zxid);
    let applied_rightly = matches!(expected, Answer::Written { .. }) == call.applied.is_some();
    let answered_rightly =
        call.reply.as_ref().is_none_or(|reply| reply.answer == expected && reply.zxid == zxid);
    require!(applied_rightly && answered_rightly, Linearizability, "{call:?} is not {expected:?}");
    Ok(())
}

/// No call takes effect before one that any client had seen answered when it was sent.
fn real_time_order(history: &History) -> Result<(), Violation> {
    for (call, seen) in history.calls_in_real_time() {
        let may_be_stale = match call.operation {
            _ if history.is_standalone => false,
            Operation::Write { .. } => false,
            // The zxid that begins an epoch is no write's, and only its leader reports it.
            Operation::Sync => {
                (history.has_stale_leaders || seen.0 as u32 == 0)
                    && place(call).is_some_and(|zxid| epoch(zxid) < epoch(seen))
            }
            Operation::Read { .. } | Operation::RestoreWatches => true,
        };
        require!(
            may_be_stale || may_follow(call, seen),
            Linearizability,
            "{call:?} was sent after {seen} was seen"
        );
    }
    Ok(())
}

fn event_order(session: &Session, timeline: &Timeline) -> Result<(), Violation> {
    // For each watched register, the change that will fire its watch.
    let mut due = [None; REGISTERS.len()];
    let mut latest = Zxid(0);
    for heard in &session.heard {
        match *heard {
            // An event that makes up for a lost connection has no zxid.
            Heard::Event { register, zxid } => {
                let change = due[register].take();
                let is_due = change.is_some_and(|change| zxid == change || zxid == Zxid::NONE);
                require!(is_due, EventOrder, "{heard:?}, where the change due was {change:?}");
                require!(
                    zxid == Zxid::NONE || zxid > latest,
                    EventOrder,
                    "{heard:?} after {latest}"
                );
                latest = latest.max(zxid);
            }
            // A client remembers the zxids of replies alone, so its next member may be behind an event.
            Heard::Disconnect => latest = Zxid(0),
            Heard::Reply { call } => {
                let call = &session.calls[call];
                let zxid = place(call).expect("it has a reply");
                let missed = due.iter().flatten().find(|change| **change <= zxid);
                require!(missed.is_none(), EventOrder, "{call:?} came before the event {missed:?}");
                if let Operation::Read { register, watch: true } = call.operation {
                    due[register] = timeline.next_change(register, zxid);
                }
            }
        }
    }
    Ok(())
}
