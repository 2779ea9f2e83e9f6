//! Takes each event to the history and to the rules.

use std::mem;

use zoolet_protocol::path::parent_of;
use zoolet_protocol::{ErrorCode, EventType, OpCode, Request, SessionId};
use zoolet_trace::pattern::inner_operations;
use zoolet_trace::{Event, EventKind, Fate, FaultAction, Origin, Step};

use crate::allowed::{Allowed, BadAllowance};
use crate::call::{Call, Key, Read, Wake, Write, is_conditional};
use crate::cases::Cases;
use crate::finding::Finding;
use crate::history::{Cause, History, Removal};
use crate::rule::Rule;
use crate::rules::Rules;

pub struct Checker {
    history: History,
    rules: Rules,
    /// Those that no later event can put right.
    cases: Cases,
    /// By a test, for itself.
    allowed: Allowed,
    /// From before the latest [`clear`](Self::clear).
    cleared: Cases,
}

impl Checker {
    /// `frame_bytes_max` is the server's `jute.maxbuffer`.
    pub fn new(frame_bytes_max: usize) -> Self {
        Self {
            history: History::new(frame_bytes_max),
            rules: Rules::default(),
            cases: Cases::default(),
            allowed: Allowed::default(),
            cleared: Cases::default(),
        }
    }

    #[inline]
    pub fn see(&mut self, event: &Event<'_>) {
        self.history.now_ms = event.uptime_ms;
        match &event.kind {
            EventKind::Request(call) => self.see_request(event, call),
            _ => self.see_other(event),
        }
    }

    /// Since the latest [`clear`](Self::clear), as things stand at `uptime_ms`.
    pub fn findings(&mut self, uptime_ms: i64, project: &Allowed) -> Vec<Finding> {
        self.gather(uptime_ms, Cases::default(), project)
    }

    /// As [`findings`](Self::findings), since the start.
    pub fn all_findings(&mut self, uptime_ms: i64, project: &Allowed) -> Vec<Finding> {
        self.gather(uptime_ms, self.cleared.clone(), project)
    }

    pub fn allow(&mut self, rule: &str, glob: Option<&str>) -> Result<(), BadAllowance> {
        self.allowed.add(rule, glob)
    }

    /// What [`allow`](Self::allow) has allowed.
    pub fn allowed(&self) -> &Allowed {
        &self.allowed
    }

    /// Starts afresh, as for the next test. Sessions and their nodes are still known.
    pub fn clear(&mut self, uptime_ms: i64) {
        self.history.now_ms = uptime_ms;
        self.settle();
        self.history.start_afresh();
        let allowed = mem::take(&mut self.allowed);
        self.cleared.absorb(mem::take(&mut self.cases), |rule, path| allowed.covers(rule, path));
    }

    fn gather(&mut self, uptime_ms: i64, mut all: Cases, project: &Allowed) -> Vec<Finding> {
        self.history.now_ms = uptime_ms;
        let (mut present, mut shown) = (self.cases.clone(), Cases::default());
        self.rules.conclude(&self.history, &mut present);
        all.absorb(present, |rule, path| self.allowed.covers(rule, path));
        shown.absorb(all, |rule, path| project.covers(rule, path));
        shown.into_findings()
    }

    /// Judges what is still open, and forgets it.
    fn settle(&mut self) {
        mem::take(&mut self.rules).conclude(&self.history, &mut self.cases);
    }

    #[inline]
    fn see_request(&mut self, event: &Event<'_>, traced: &zoolet_trace::Call<'_>) {
        let Self { history, rules, cases, .. } = self;
        // A request that is held comes again when it is released.
        if is_waiting(event, traced) {
            // A client that is closing has nothing left to put right.
            return history.note_held(event.session, traced.op != OpCode::CLOSE_SESSION);
        }
        let Some(request) = traced.request else { return };
        let is_made_up = event.fault.is_some_and(|fault| fault.action == FaultAction::Error);
        let result = traced.result.filter(|_| !is_made_up);
        let (key, write) = (traced.path.map(Key::of), Write::of(request));
        // The next of a client's sequential nodes has another name.
        let subject = match write {
            Some(Write::Create { name, mode, .. }) if mode.is_sequential() => {
                Some(Key::of(parent_of(name)))
            }
            _ => key,
        };
        if subject.and_then(|key| history.recognize(event.session, key)).is_some() {
            rules.recognized(event.session, history);
        }
        let client = history.note_request(event, traced, result, subject);
        if !traced.is_in_multi {
            history.is_conditional =
                is_conditional(request) || inner_operations(request).iter().any(is_conditional);
        }
        rules.request(event, history, cases);
        let Some((path, key)) = traced.path.zip(key) else {
            if traced.op == OpCode::CLOSE_SESSION && result == Some(ErrorCode::OK) {
                self.end_session(event, Cause::Close);
            }
            return;
        };
        let (session, reply) = (event.session, traced.reply);
        let call = Call { event, session, client, path, key, result, reply };
        if let Some(read) = Read::of(request) {
            history.note_read(&call, read);
            rules.read(&call, read, history, cases);
        } else if let Some(write) = write {
            self.see_write(&call, write);
        } else if let Request::Check { version, .. } = *request {
            rules.checked(&call, version, history, cases);
        }
    }

    fn see_write(&mut self, call: &Call<'_>, write: Write<'_>) {
        let Self { history, rules, cases, .. } = self;
        if call.is_ok() && write.creates_ephemeral() && !history.add_ephemeral(call, write) {
            cases.note_unseen("more than 50,000 ephemeral nodes at once");
        }
        rules.write(call, write, history, cases);
        history.note_write(call, write);
        if call.is_ok() && matches!(write, Write::Delete { .. }) {
            self.remove(call.key, || Removal { step: call.step(), cause: Cause::Delete });
        }
    }

    #[inline(never)]
    fn see_other(&mut self, event: &Event<'_>) {
        let (session, step) = (event.session, Step::of(event));
        match (event.kind, step) {
            (EventKind::Connect { handshake, peer, result, timeout_ms, previous }, Some(step)) => {
                let is_new = handshake.session == SessionId(0);
                let is_held = event.fault.is_some_and(|fault| fault.action.holds());
                // A client that never hears the answer is not back.
                let is_lost = result == Some(ErrorCode::OK) && event.fault.is_some() && !is_held;
                if !is_new {
                    self.history.note_resumption(session, result.is_some() && !is_lost);
                }
                if result == Some(ErrorCode::SESSION_EXPIRED) {
                    self.history.note_refusal(step);
                } else if result == Some(ErrorCode::OK) && !is_lost {
                    self.connect(step, (is_new, Origin::new(peer.ip(), timeout_ms)), previous);
                    self.history.note_held(session, is_held);
                }
            }
            (EventKind::HangUp, _) => self.history.note_hang_up(session),
            (EventKind::Disconnect, Some(step)) => {
                self.history.note_disconnect(step);
                self.rules.disconnected(step);
            }
            (EventKind::Expire, _) => self.end_session(event, Cause::Expiry),
            (EventKind::WatchFired { path, change, fate: Fate::Sent }, Some(step)) => {
                self.wake(step, path, change);
            }
            (EventKind::WatchReleased { path, change }, Some(step)) => {
                self.release(session);
                self.wake(step, path, change);
            }
            (EventKind::ReplyReleased { .. }, _) => self.release(session),
            (EventKind::Control { name }, _) => self.see_control(name),
            _ => {}
        }
    }

    fn connect(
        &mut self,
        step: Step,
        (is_new, origin): (bool, Origin),
        previous: Option<SessionId>,
    ) {
        let (session, history) = (step.session(), &mut self.history);
        if !history.note_connect(step, origin, previous) {
            return self.cases.note_unseen("more than 50,000 sessions at once");
        }
        if is_new {
            self.rules.opened(session, history);
        }
        if is_new && history.client_of(session) != session {
            self.rules.recognized(session, history);
        }
    }

    /// A new tree ends every session, and no client can be expected to get over that.
    fn see_control(&mut self, name: &str) {
        match name {
            "reset" => self.clear(self.history.now_ms),
            "restore" | "replace_tree" => self.settle(),
            _ => return,
        }
        self.history = History::new(self.history.frame_bytes_max);
    }

    fn release(&mut self, session: SessionId) {
        self.history.note_held(session, false);
        self.rules.released(session);
    }

    fn wake(&mut self, step: Step, path: &str, change: EventType) {
        let (session, key) = (step.session(), Key::of(path));
        let client = self.history.client_of(session);
        self.rules.woken(&Wake { step, session, client, path, key, change }, &self.history);
    }

    #[cold]
    fn end_session(&mut self, event: &Event<'_>, cause: Cause) {
        let (Some(step), Some(session)) = (Step::of(event), self.history.session(event.session))
        else {
            return;
        };
        let cause = if session.was_taken_over { Cause::Expiry } else { cause };
        let how = Removal { step, cause };
        for key in session.ephemerals.all().collect::<Vec<_>>() {
            self.remove(key, || how);
        }
        self.rules.ended(event.session, how, &self.history, &mut self.cases);
        self.history.note_end(how);
    }

    #[inline]
    fn remove(&mut self, key: Key, how: impl FnOnce() -> Removal) {
        if let Some(node) = self.history.ephemeral(key) {
            let how = how();
            self.rules.removed(node, how, &self.history, &mut self.cases);
            self.history.remove_ephemeral(key, how);
        }
    }
}

#[inline]
fn is_waiting(event: &Event<'_>, call: &zoolet_trace::Call<'_>) -> bool {
    call.result.is_none() && event.fault.is_none_or(|fault| fault.action.holds())
}
