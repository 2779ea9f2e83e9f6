//! What the state machine puts out.

use bytes::Bytes;
use zoolet_protocol::{Encode, EventType, SessionId, Zxid};

use crate::database::Txn;
use crate::ids::ConnectionId;

/// A watch event on its way to one session.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub session: SessionId,
    pub zxid: Zxid,
    pub kind: EventType,
    pub path: &'a str,
}

/// Where the state machine's output goes.
pub trait Effects {
    /// Comes before any reply or event that shows the transaction.
    fn record(&mut self, txn: &Txn<'_>);
    fn reply(&mut self, to: ConnectionId, frame: &impl Encode);
    /// A reply of three parts, of which the middle one is too large to copy.
    fn reply_sharing(
        &mut self,
        to: ConnectionId,
        before: &impl Encode,
        shared: Bytes,
        after: &impl Encode,
    ) {
        self.reply(to, &(before, (Encoded(&shared), after)));
    }
    fn notify(&mut self, to: ConnectionId, event: Event<'_>);
    /// The connection no longer has a session. What it was sent before still goes out.
    fn close(&mut self, connection: ConnectionId, reason: &'static str);
    /// As `close`, in answer to a request, so even a reply that is being held must go out first.
    fn finish(&mut self, connection: ConnectionId, reason: &'static str) {
        self.close(connection, reason);
    }
    /// As `finish`, for a reason that the operator should hear of.
    fn refuse(&mut self, connection: ConnectionId, _reason: &str) {
        self.close(connection, "it was refused");
    }
    /// Comes before the transaction that ends the session.
    fn expired(&mut self, session: SessionId);
    /// A new leader takes this zxid, for which no transaction stands.
    fn begin_epoch(&mut self, _zxid: Zxid) {}
    /// A local session has ended, for which no transaction stands.
    fn ended_locally(&mut self, _session: SessionId) {}
    /// What a restart needs of a reconfig, before its transaction. `None` undoes all reconfigs.
    fn record_membership(&mut self, _text: Option<String>) {}
}

/// A part of a reply that is kept in its wire form.
pub(crate) struct Encoded<'a>(pub &'a [u8]);

impl Encode for Encoded<'_> {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0);
    }
}
