//! Transactions: writes that have passed their checks, with every choice already made.

use std::borrow::Cow;

use zoolet_protocol::{Buf, ErrorCode, SessionId, Zxid};

use crate::access::AclList;
use crate::tree::NodeKind;

#[derive(Clone, Debug, PartialEq)]
pub struct Txn<'a> {
    /// Zero for the server's own writes.
    pub session: SessionId,
    /// The xid of the client's request.
    pub cxid: i32,
    pub zxid: Zxid,
    pub time_ms: i64,
    pub change: Change<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change<'a> {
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

impl Txn<'_> {
    pub fn to_static(&self) -> Txn<'static> {
        let Self { session, cxid, zxid, time_ms, .. } = *self;
        Txn { session, cxid, zxid, time_ms, change: self.change.to_static() }
    }
}

impl Change<'_> {
    /// An estimate of the memory that an owned copy takes.
    pub fn bytes(&self) -> usize {
        let length = |data: &Buf<'_>| data.as_deref().map_or(0, <[u8]>::len);
        let owned = match self {
            Self::CloseSession { ephemerals } => {
                ephemerals.iter().map(|path| size_of_val(path) + path.len()).sum()
            }
            Self::Create { path, data, acl, .. } => path.len() + length(data) + acl.bytes(),
            Self::SetData { path, data, .. } => path.len() + length(data),
            Self::SetAcl { path, acl, .. } => path.len() + acl.bytes(),
            Self::Delete { path, .. } | Self::Check { path, .. } => path.len(),
            Self::Multi(changes) => changes.iter().map(Self::bytes).sum(),
            Self::OpenSession { .. } | Self::Failed(_) => 0,
        };
        size_of::<Self>() + owned
    }

    fn to_static(&self) -> Change<'static> {
        let text = |path: &Cow<'_, str>| Cow::Owned(path.to_string());
        let bytes = |data: &Buf<'_>| data.as_deref().map(|data| Cow::Owned(data.to_vec()));
        match *self {
            Self::OpenSession { timeout_ms } => Change::OpenSession { timeout_ms },
            Self::CloseSession { ref ephemerals } => {
                Change::CloseSession { ephemerals: ephemerals.iter().map(text).collect() }
            }
            Self::Create { ref path, ref data, ref acl, kind, parent_children_created } => {
                let (path, data, acl) = (text(path), bytes(data), acl.clone());
                Change::Create { path, data, acl, kind, parent_children_created }
            }
            Self::Delete { ref path, reaped } => Change::Delete { path: text(path), reaped },
            Self::SetData { ref path, ref data, version } => {
                Change::SetData { path: text(path), data: bytes(data), version }
            }
            Self::SetAcl { ref path, ref acl, version } => {
                Change::SetAcl { path: text(path), acl: acl.clone(), version }
            }
            Self::Check { ref path, version } => Change::Check { path: text(path), version },
            Self::Failed(error) => Change::Failed(error),
            Self::Multi(ref changes) => {
                Change::Multi(changes.iter().map(Self::to_static).collect())
            }
        }
    }
}
