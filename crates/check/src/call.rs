//! A request as the rules see it, and the keys that stand for paths.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::quality::FixedState;
use zoolet_protocol::path::parent_of;
use zoolet_protocol::{Buf, CreateMode, ErrorCode, Request, SessionId};
use zoolet_trace::{Event, Fate, Step};

const PATH_BYTES_MAX: usize = 256;

/// The hash of a path, which is all that most tables need of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u64);

impl Key {
    #[inline]
    pub fn of(path: &str) -> Self {
        Self(hash(path))
    }
}

#[inline]
pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A path to show later. A long one is cut, so that what keeps paths is bounded in bytes too.
pub fn kept(path: &str) -> Arc<str> {
    path[..path.floor_char_boundary(PATH_BYTES_MAX)].into()
}

/// A request that concerns one node, alone or in a multi.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub event: &'a Event<'a>,
    pub session: SessionId,
    /// The first session of its client, which stands for the client.
    pub client: SessionId,
    /// That of a created node has its sequence number.
    pub path: &'a str,
    pub key: Key,
    /// `None` if it was not applied, or a fault made its result up.
    pub result: Option<ErrorCode>,
    pub reply: Fate,
}

impl Call<'_> {
    #[inline]
    pub fn step(&self) -> Step {
        Step::of(self.event).expect("the journal keeps every request")
    }

    #[inline]
    pub fn is_ok(&self) -> bool {
        self.result == Some(ErrorCode::OK)
    }

    #[inline]
    pub fn parent(&self) -> Key {
        Key::of(parent_of(self.path))
    }
}

#[derive(Clone, Copy)]
pub struct Read {
    pub kind: ReadKind,
    pub has_watch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReadKind {
    Exists,
    Data,
    Listing,
}

#[derive(Clone, Copy)]
pub enum Write<'a> {
    /// `name` is the path that was asked for, with no sequence number.
    Create {
        name: &'a str,
        data: &'a [u8],
        mode: CreateMode,
    },
    SetData {
        data: &'a [u8],
        version: i32,
    },
    Delete {
        version: i32,
    },
}

impl Read {
    #[inline(always)]
    pub fn of(request: &Request<'_>) -> Option<Self> {
        let (kind, has_watch) = match *request {
            Request::Exists { watch, .. } => (ReadKind::Exists, watch),
            Request::GetData { watch, .. } => (ReadKind::Data, watch),
            Request::GetChildren { watch, .. } | Request::GetChildren2 { watch, .. } => {
                (ReadKind::Listing, watch)
            }
            Request::AddWatch { .. } => (ReadKind::Exists, true),
            _ => return None,
        };
        Some(Self { kind, has_watch })
    }

    #[inline]
    pub fn is_listing(self) -> bool {
        self.kind == ReadKind::Listing
    }
}

impl<'a> Write<'a> {
    #[inline(always)]
    pub fn of(request: &'a Request<'a>) -> Option<Self> {
        let create = |data: &'a Buf<'a>, mode| {
            let data = data.as_deref().unwrap_or_default();
            Some(Self::Create { name: request.path()?, data, mode })
        };
        match request {
            Request::Create { data, mode, .. }
            | Request::Create2 { data, mode, .. }
            | Request::CreateContainer { data, mode, .. }
            | Request::CreateTtl { data, mode, .. } => create(data, *mode),
            Request::SetData { data, version, .. } => {
                Some(Self::SetData { data: data.as_deref().unwrap_or_default(), version: *version })
            }
            Request::Delete { version, .. } => Some(Self::Delete { version: *version }),
            _ => None,
        }
    }

    #[inline]
    pub fn creates_ephemeral(self) -> bool {
        matches!(self, Self::Create { mode, .. } if mode.is_ephemeral())
    }
}

/// Whether a write fails, and with it its multi, if some node has changed since it was read.
pub fn is_conditional(request: &Request<'_>) -> bool {
    match *request {
        Request::Check { .. } => true,
        Request::SetData { version, .. } | Request::Delete { version, .. } => version != -1,
        _ => false,
    }
}

/// A watch event.
#[derive(Clone, Copy)]
pub struct Wake<'a> {
    pub step: Step,
    pub session: SessionId,
    pub client: SessionId,
    pub path: &'a str,
    pub key: Key,
    pub change: zoolet_protocol::EventType,
}
