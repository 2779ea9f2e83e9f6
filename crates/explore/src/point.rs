//! Naming a message so that another run has it under the same name.

use std::collections::HashSet;
use std::time::Duration;

use foldhash::HashMap;
use zoolet_protocol::{ErrorCode, OpCode, SessionId};
use zoolet_state::is_write;
use zoolet_trace::pattern::{Message, PathPattern, family_of, inner_operations};
use zoolet_trace::{Event, EventKind};

/// A longer path is cut, so that its glob stays within the limit on globs.
const PATH_BYTES_MAX: usize = 500;
/// Hexadecimal of this length is taken for a part of an id. A UUID's shortest groups have it.
const HEX_DIGITS_MIN: usize = 4;

/// What a message is, as far as faults care.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Write,
    Read,
    Event,
    /// The handshake for a new session.
    Connect,
    /// The handshake that resumes a session.
    Reconnect,
    /// What a client library sends to set a connection up.
    SetUp,
    Close,
}

impl Class {
    /// `None` if `op` is not the name of a [`Step`].
    pub fn of(op: &str) -> Option<Self> {
        Some(match op {
            "connect" => Self::Connect,
            "reconnect" => Self::Reconnect,
            "event" => Self::Event,
            _ => match OpCode::from_name(op).filter(|code| family_of(*code).name() == Some(op))? {
                OpCode::PING => return None,
                OpCode::AUTH | OpCode::SASL | OpCode::SET_WATCHES => Self::SetUp,
                OpCode::CLOSE_SESSION => Self::Close,
                code if is_write(code) => Self::Write,
                _ => Self::Read,
            },
        })
    }

    /// Whether the program asks for it, and not its client library.
    pub fn is_ordinary(self) -> bool {
        matches!(self, Self::Write | Self::Read)
    }
}

/// One message of a run.
#[derive(Clone, Debug)]
pub struct Step {
    /// Which of the run's servers it is for.
    pub server: usize,
    pub is_in_ensemble: bool,
    /// Zero for `connect`.
    pub session: SessionId,
    pub op: &'static str,
    pub class: Class,
    /// As it was sent, so without a sequence number. A multi has that of its first operation.
    pub path: Option<String>,
    /// Since the start of the run.
    pub time: Duration,
    /// How many ephemeral nodes and lasting watches its session has made before it.
    pub acquisitions: usize,
    /// Whether it is a write that got an error, and so has changed nothing.
    pub is_refused: bool,
}

impl Step {
    /// `None` for a ping, or an unknown operation.
    pub fn of(
        session: SessionId,
        message: Message<'_>,
        server: usize,
        is_in_ensemble: bool,
        time: Duration,
    ) -> Option<Self> {
        let (op, path) = match message {
            Message::Handshake if session == SessionId(0) => ("connect", None),
            Message::Handshake => ("reconnect", None),
            Message::Event(path) => ("event", Some(path)),
            Message::Request(request) => (
                family_of(request.op()).name()?,
                inner_operations(request).first().unwrap_or(request).path(),
            ),
        };
        let path = path.filter(|path| path.starts_with('/'));
        let path = path.map(|path| path[..path.floor_char_boundary(PATH_BYTES_MAX)].into());
        let class = Class::of(op)?;
        let (acquisitions, is_refused) = (0, false);
        Some(Self {
            server,
            is_in_ensemble,
            session,
            op,
            class,
            path,
            time,
            acquisitions,
            is_refused,
        })
    }

    /// To be called with the events between this message and the next.
    pub fn note(&mut self, event: &Event<'_>) {
        if let EventKind::Request(call) = event.kind
            && (self.class, self.session) == (Class::Write, event.session)
            && family_of(call.op).name() == Some(self.op)
        {
            self.is_refused = call.result.is_some_and(|result| result != ErrorCode::OK);
        }
    }

    /// Whether this is another session's request, and the order of the two may matter.
    pub fn conflicts_with(&self, earlier: &Self) -> bool {
        self.session != earlier.session
            && self.class.is_ordinary()
            && (self.class == Class::Write || earlier.class == Class::Write)
    }
}

/// An operation and a glob: what a message has in common with its repeats.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub op: String,
    pub path: Option<String>,
}

/// A message's place among those of its shape. Both numbers count from 1.
///
/// Only the sessions that have such a message are counted. So a producer and a consumer keep their
/// numbers whichever connects first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub session: usize,
    pub occurrence: usize,
}

/// Numbers the messages of one shape as they come.
#[derive(Debug)]
pub struct Counter {
    op: String,
    path: Option<PathPattern>,
    latest: HashMap<SessionId, Place>,
}

impl Counter {
    /// The shape must have been checked, or have come from a `Vocabulary`.
    pub fn new(shape: &Shape) -> Self {
        let path = shape.path.as_deref().map(|glob| PathPattern::new(glob).expect("a valid glob"));
        Self { op: shape.op.clone(), path, latest: HashMap::default() }
    }

    /// `None` if the step has another shape.
    pub fn count(&mut self, step: &Step) -> Option<Place> {
        let fits_path = || self.path.as_ref().is_none_or(|it| it.matches(step.path.as_deref()));
        if step.op != self.op || !fits_path() {
            return None;
        }
        let unseen = Place { session: self.latest.len() + 1, occurrence: 0 };
        let place = self.latest.entry(step.session).or_insert(unseen);
        place.occurrence += 1;
        Some(*place)
    }
}

/// The words of paths that two runs have in common. Any other word may be random.
#[derive(Debug)]
pub(crate) struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn new(first: &[Step], second: &[Step]) -> Self {
        let [first, second] =
            [first, second].map(|it| it.iter().filter_map(|it| it.path.as_deref()));
        Self::of_paths(first, second)
    }

    pub fn of_paths<'a, I: Iterator<Item = &'a str>>(first: I, second: I) -> Self {
        let words = |paths: I| -> HashSet<String> {
            let tokens = paths.flat_map(|path| path.split(|it: char| !it.is_alphanumeric()));
            tokens.filter_map(word_of).map(String::from).collect()
        };
        Self(&words(first) & &words(second))
    }

    pub fn shape(&self, step: &Step) -> Shape {
        Shape { op: step.op.into(), path: step.path.as_deref().map(|path| self.glob(path)) }
    }

    pub fn glob(&self, path: &str) -> String {
        let plain = path.replace(['*', '?', '[', ']', '{', '}', '\\', '!'], "*");
        mask(&plain, |word| self.0.contains(word))
    }
}

/// Puts `*` in place of numbers, ids and the words that are not `known`.
pub(crate) fn mask(text: &str, is_known: impl Fn(&str) -> bool) -> String {
    let mut masked = String::new();
    let add_star = |masked: &mut String| {
        // The groups of a UUID make one star.
        let before_separator = masked.strip_suffix(['-', '_', '.']).unwrap_or(masked);
        match before_separator.ends_with('*') {
            true => masked.truncate(before_separator.len()),
            false => masked.push('*'),
        }
    };
    for piece in text.split_inclusive(|it: char| !it.is_alphanumeric()) {
        let token = piece.trim_end_matches(|it: char| !it.is_alphanumeric());
        let word = word_of(token).filter(|word| is_known(word)).unwrap_or_default();
        masked.push_str(word);
        if word != token {
            add_star(&mut masked);
        }
        match &piece[token.len()..] {
            "*" => add_star(&mut masked),
            separator => masked.push_str(separator),
        }
    }
    masked
}

/// The token without the number at its end. `None` if it looks like an id.
fn word_of(token: &str) -> Option<&str> {
    let word = token.trim_end_matches(|it: char| it.is_ascii_digit());
    let is_hex = token.len() >= HEX_DIGITS_MIN && token.bytes().all(|it| it.is_ascii_hexdigit());
    let is_id = word.contains(|it: char| it.is_ascii_digit()) || (is_hex && word != token);
    (!is_id).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create(session: i64, path: &str) -> Step {
        let (session, path) = (SessionId(session), Some(path.into()));
        let (op, class, time) = ("create", Class::Write, Duration::ZERO);
        let (server, is_in_ensemble, acquisitions, is_refused) = (0, false, 0, false);
        Step { server, is_in_ensemble, session, op, class, path, time, acquisitions, is_refused }
    }

    #[test]
    fn a_shape_leaves_out_what_differs_between_runs() {
        for (first, second, glob) in [
            ("/jobs/job-", "/jobs/job-", "/jobs/job-"),
            ("/jobs/job-0000000001", "/jobs/job-0000000002", "/jobs/job-*"),
            ("/q/entry0000000001", "/q/entry0000000001", "/q/entry*"),
            (
                "/l/_c_0b7e1c52-abcd-4f1e-a123-93d1a7c0be55-lock-",
                "/l/_c_77a0c1de-12f0-4aaa-a456-0e5d6c7b8a91-lock-",
                "/l/_c_*-lock-",
            ),
            ("/l/9f86d081884c7d65__lock__", "/l/deadbeefdeadbeef__lock__", "/l/*__lock__"),
            ("/owners/0x1000a3b0000", "/owners/0x1000a3c0000", "/owners/*"),
            ("/tmp-qzxkw/état", "/tmp-hhbrt/état", "/tmp-*/état"),
            ("/hosts/10.0.0.7:8080", "/hosts/10.0.0.7:8081", "/hosts/*:*"),
            ("/a[b]/{c}/**/1\\?", "/a[b]/{c}/**/1\\?", "/a*b*/*c*/*/*"),
        ] {
            let steps = [create(1, first), create(1, second)];
            let vocabulary = Vocabulary::new(&steps[..1], &steps[1..]);
            for step in &steps {
                let shape = vocabulary.shape(step);
                assert_eq!(shape.path.as_deref(), Some(glob));
                assert!(Counter::new(&shape).count(step).is_some(), "{glob} misses {step:?}");
            }
        }
    }

    #[test]
    fn only_the_sessions_with_such_a_message_are_counted() {
        let mut counter = Counter::new(&Shape { op: "create".into(), path: Some("/a*".into()) });
        let places = [create(5, "/b"), create(9, "/a1"), create(7, "/a2"), create(9, "/a3")]
            .map(|step| counter.count(&step).map(|place| (place.session, place.occurrence)));
        assert_eq!(places, [None, Some((1, 1)), Some((2, 1)), Some((1, 2))]);
    }
}
