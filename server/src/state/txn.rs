//! Transactions: writes that have passed their checks, with every choice already made.

use std::borrow::Cow;

use zoolet_protocol::{Buf, ErrorCode, SessionId, Zxid};

use super::{AclList, NodeKind};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Txn<'a> {
    /// Zero for the server's own writes.
    pub session: SessionId,
    /// The xid of the client's request.
    pub cxid: i32,
    pub zxid: Zxid,
    pub time_ms: i64,
    pub change: Change<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change<'a> {
    OpenSession {
        timeout_ms: i32,
    },
    /// Ephemerals of the session that are not listed go too.
    CloseSession {
        ephemerals: Vec<Cow<'a, str>>,
    },
    Create {
        /// With its sequence suffix.
        path: Cow<'a, str>,
        data: Buf<'a>,
        acl: AclList,
        kind: NodeKind,
        /// The parent's count after this create. Old logs have -1, for one more than before.
        parent_children_created: i32,
    },
    Delete {
        path: Cow<'a, str>,
        /// Whether the reaper did it.
        reaped: bool,
    },
    SetData {
        path: Cow<'a, str>,
        data: Buf<'a>,
        /// The version after the change, as in the next two.
        version: i32,
    },
    SetAcl {
        path: Cow<'a, str>,
        acl: AclList,
        version: i32,
    },
    Check {
        path: Cow<'a, str>,
        version: i32,
    },
    /// A refused write. It changes nothing but the zxid.
    Failed(ErrorCode),
    /// If one of the changes is `Failed`, none takes effect.
    Multi(Vec<Change<'a>>),
}
