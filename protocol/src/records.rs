//! Headers, and the records that several requests and replies share.

use std::fmt;

use crate::jute::{newtype, record};
use crate::{ErrorCode, EventType, OpCode, Str};

newtype! {
    /// A transaction's place in the server's one order of writes.
    Zxid(i64)
}

impl Zxid {
    /// Stands in the header of a reply or event that belongs to no transaction.
    pub const NONE: Self = Self(-1);
}

impl fmt::Display for Zxid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

newtype! {
    /// A session's id. Zero is no session.
    SessionId(i64)
}

impl From<i64> for SessionId {
    fn from(id: i64) -> Self {
        Self(id)
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

newtype! {
    /// The permission bits of an [`Acl`] entry.
    Perms(i32)
}

impl Perms {
    /// Read the data and list the children.
    pub const READ: Self = Self(1);
    /// Set the data.
    pub const WRITE: Self = Self(2);
    /// Create children.
    pub const CREATE: Self = Self(4);
    /// Delete children.
    pub const DELETE: Self = Self(8);
    /// Set the ACL.
    pub const ADMIN: Self = Self(16);
    /// All five.
    pub const ALL: Self = Self(31);

    /// Whether the two have a permission in common.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl fmt::Display for Perms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

record! {
    /// Leads every request after the handshake.
    #[derive(Copy)]
    pub struct RequestHeader {
        /// Chosen by the client, and echoed in the reply.
        xid: i32,
        /// The kind of request that follows.
        op: OpCode,
    }
}

record! {
    @numbers
    /// Leads every reply and event after the handshake.
    #[derive(Copy)]
    pub struct ReplyHeader {
        /// The request's xid, or one of the two reserved ones.
        xid: i32,
        /// The server's latest zxid.
        zxid: Zxid,
        /// As a rule, a body follows only if this is [`ErrorCode::OK`].
        error: ErrorCode,
    }
}

impl ReplyHeader {
    /// The xid of a [`WatchEvent`].
    pub const EVENT_XID: i32 = -1;
    /// The xid of the reply to a ping.
    pub const PING_XID: i32 = -2;
}

record! {
    @numbers
    /// A node's metadata.
    #[derive(Copy, Default)]
    pub struct Stat {
        /// The transaction that created the node.
        czxid: Zxid,
        /// The transaction that last set its data.
        mzxid: Zxid,
        /// When it was created, in milliseconds since 1970.
        ctime: i64,
        /// When its data was last set, in milliseconds since 1970.
        mtime: i64,
        /// How often its data was set.
        version: i32,
        /// How often its children changed.
        cversion: i32,
        /// How often its ACL was set.
        aversion: i32,
        /// The owner of an ephemeral node, otherwise zero.
        ephemeral_owner: SessionId,
        /// The size of its data in bytes.
        data_length: i32,
        /// How many children it has.
        num_children: i32,
        /// The transaction that last changed its children.
        pzxid: Zxid,
    }
}

record! {
    /// One entry of a node's access control list.
    pub struct Acl<'a> {
        /// What the entry grants.
        perms: Perms,
        /// How `id` is to be read, such as `world` or `digest`.
        scheme: Str<'a>,
        /// To whom it is granted.
        id: Str<'a>,
    }
}

impl<'a> Acl<'a> {
    /// Everything to everyone: Java's `OPEN_ACL_UNSAFE`.
    pub const OPEN: Acl<'static> = Acl::new(Perms::ALL, "world", "anyone");

    /// An entry that borrows its scheme and id.
    pub const fn new(perms: Perms, scheme: &'a str, id: &'a str) -> Self {
        use std::borrow::Cow::Borrowed;
        Self { perms, scheme: Some(Borrowed(scheme)), id: Some(Borrowed(id)) }
    }

    /// A copy that borrows nothing.
    pub fn to_static(&self) -> Acl<'static> {
        let own = |text: &Str<'_>| text.as_deref().map(|text| text.to_owned().into());
        Acl { perms: self.perms, scheme: own(&self.scheme), id: own(&self.id) }
    }
}

record! {
    /// One identity in the reply to whoAmI.
    pub struct ClientInfo<'a> {
        /// The authentication scheme.
        scheme: Str<'a>,
        /// The user's name in that scheme.
        user: Str<'a>,
    }
}

record! {
    /// The body of a frame with [`ReplyHeader::EVENT_XID`].
    pub struct WatchEvent<'a> {
        /// What happened.
        kind: EventType,
        /// A server always sends [`WatchEvent::CONNECTED`].
        state: i32,
        /// The node it happened to.
        path: Str<'a>,
    }
}

impl WatchEvent<'_> {
    /// The client state `SyncConnected`.
    pub const CONNECTED: i32 = 3;
}
