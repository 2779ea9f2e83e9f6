//! A frame on its way in, and why a connection's frames stop being served.

use zoolet_protocol::{ConnectRequest, OpCode, Request};
use zoolet_state::Call;

use crate::engine::connections::Room;

/// A decoded frame.
#[derive(Clone, Copy, Debug)]
pub(super) enum Incoming<'a> {
    Handshake(&'a ConnectRequest<'a>),
    /// `request` is `None` if the body could not be decoded.
    Request {
        call: Call,
        op: OpCode,
        request: Option<&'a Request<'a>>,
    },
}

/// Why a batch has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// No whole frame is left.
    NeedsInput,
    TurnOver,
    /// The client must read before it is served more.
    Backlog,
    /// An earlier request is held, by the gate or by its member.
    Blocked,
    Wait(Room),
}
