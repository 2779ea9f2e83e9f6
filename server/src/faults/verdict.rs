//! What the gate decides of a message. The engine's dispatch carries it out.

use zoolet_protocol::ErrorCode;
use zoolet_trace::{FaultAction, Injected};

#[derive(Clone, Debug)]
pub(crate) struct Verdict {
    /// What the trace gives as the cause.
    pub fault: Injected,
    pub treatment: Treatment,
}

#[derive(Clone, Debug)]
pub(crate) enum Treatment {
    /// Answer with an error, and apply nothing.
    Fail {
        error: ErrorCode,
        /// The operations inside a multi that matched, in order. Empty if it matched as a whole.
        operations: Vec<usize>,
    },
    /// Park the message, or with `is_applied` its reply.
    Hold { is_applied: bool, delay_ms: Option<i64> },
    /// Lose the message, or with `is_applied` its reply, and cut its client off.
    Interrupt { is_applied: bool, how: Interruption },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    Close,
    Expire,
    Partition,
    Elect,
}

impl Verdict {
    /// For a fault that comes from no rule, and takes no setting.
    pub fn unruled(action: FaultAction, is_applied: bool) -> Self {
        let treatment = match Interruption::of(action) {
            Some(how) => Treatment::Interrupt { is_applied, how },
            None => Treatment::Hold { is_applied, delay_ms: None },
        };
        Self { fault: Injected { action, rule: None }, treatment }
    }

    #[inline]
    pub fn holds_request(&self) -> bool {
        matches!(self.treatment, Treatment::Hold { is_applied: false, .. })
    }
}

impl Interruption {
    /// `None` for an action that cuts nobody off.
    pub fn of(action: FaultAction) -> Option<Self> {
        match action {
            FaultAction::DropRequest | FaultAction::DropReply => Some(Self::Close),
            FaultAction::Expire => Some(Self::Expire),
            FaultAction::Partition => Some(Self::Partition),
            FaultAction::Elect => Some(Self::Elect),
            FaultAction::Error | FaultAction::Delay | FaultAction::Hold => None,
        }
    }
}
