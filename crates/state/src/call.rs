//! One request of a connected session: who asks, and how it ended.

use zoolet_protocol::{Encode, ErrorCode, ReplyHeader, SessionId, Str, Zxid};

use crate::database::Change;
use crate::effects::Effects;
use crate::ids::{ConnectionId, MemberIndex};

/// Who asks, and under which xid.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub member: MemberIndex,
    pub connection: ConnectionId,
    /// Must be attached to `connection`.
    pub session: SessionId,
    pub xid: i32,
}

/// How a request ended.
#[derive(Clone, Debug)]
pub struct Outcome<'a> {
    pub error: ErrorCode,
    /// In a multi, the operations that met the error, in order.
    pub failed_operations: Vec<usize>,
    /// What a write did.
    pub change: Option<Change<'a>>,
    /// It waits for a quorum, so the other fields say nothing.
    pub is_proposed: bool,
}

impl From<ErrorCode> for Outcome<'_> {
    #[inline]
    fn from(error: ErrorCode) -> Self {
        Self { error, failed_operations: Vec::new(), change: None, is_proposed: false }
    }
}

impl Call {
    /// Returns the reply's error code.
    #[inline]
    pub fn reply(
        self,
        zxid: Zxid,
        result: Result<impl Encode, ErrorCode>,
        effects: &mut impl Effects,
    ) -> ErrorCode {
        match result {
            Ok(body) => {
                effects.reply(self.connection, &(self.header(zxid, ErrorCode::OK), body));
                ErrorCode::OK
            }
            Err(error) => self.refuse(zxid, error, effects),
        }
    }

    pub fn refuse(self, zxid: Zxid, error: ErrorCode, effects: &mut impl Effects) -> ErrorCode {
        effects.reply(self.connection, &self.header(zxid, error));
        error
    }

    #[inline]
    pub(crate) fn header(self, zxid: Zxid, error: ErrorCode) -> ReplyHeader {
        ReplyHeader { xid: self.xid, zxid, error }
    }
}

/// Apache trips over a null path, and reports that as it does any unexpected exception.
#[inline]
pub(crate) fn required<'a>(path: &'a Str<'_>) -> Result<&'a str, ErrorCode> {
    path.as_deref().ok_or(ErrorCode::MARSHALLING_ERROR)
}
