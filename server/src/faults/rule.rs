//! One rule: checking what its user wrote, and matching it against messages.

use zoolet_protocol::{ErrorCode, OpCode, Request, SessionId};
use zoolet_trace::pattern::{Message, OpPattern, PathPattern, inner_operations};
use zoolet_trace::{FaultAction, Injected};

use super::fault::{Fault, FaultRule, When};
use super::verdict::{Interruption, Treatment, Verdict};
use crate::error::ControlError;

/// What client libraries send of their own accord. A rule must name these to match them.
const HOUSEKEEPING: [OpCode; 5] =
    [OpCode::PING, OpCode::AUTH, OpCode::SASL, OpCode::SET_WATCHES, OpCode::SET_WATCHES2];

/// A message at the gate, and whose it is.
pub(crate) struct Subject<'a> {
    /// The place that it is about to get in the trace.
    pub seq: u64,
    pub session: SessionId,
    pub nth_session: Option<u64>,
    pub endpoint: usize,
    pub message: Message<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    /// Without a pattern, all but housekeeping.
    Requests(Option<OpPattern>),
    Handshakes,
    Events,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub listed: FaultRule,
    target: Target,
    path: Option<PathPattern>,
    endpoint: Option<usize>,
    error: Option<ErrorCode>,
    matched: u64,
    failed_writes: u64,
    /// How many messages it has lost, for want of room to hold them.
    overflows: u64,
    dice: fastrand::Rng,
}

impl Rule {
    pub fn new(id: u64, fault: Fault, endpoint: Option<usize>) -> Result<Self, ControlError> {
        let target = match fault.op.as_deref() {
            Some(name) if name.eq_ignore_ascii_case("connect") => Target::Handshakes,
            Some(name) if name.eq_ignore_ascii_case("event") => Target::Events,
            name => Target::Requests(name.map(OpPattern::new).transpose()?),
        };
        if let Some((field, reason)) = contradiction(&fault, target) {
            return Err(ControlError::invalid(field, reason));
        }
        Ok(Self {
            target,
            path: fault.path.as_deref().map(PathPattern::new).transpose()?,
            endpoint,
            error: fault.error.as_deref().map(error_code).transpose()?,
            matched: 0,
            failed_writes: 0,
            overflows: 0,
            dice: fastrand::Rng::with_seed(fault.seed.unwrap_or(0)),
            listed: FaultRule { id, fired: 0, fault },
        })
    }

    pub fn fire(
        &mut self,
        subject: &Subject<'_>,
        is_failing_write: &dyn Fn() -> bool,
        has_room_to_hold: bool,
    ) -> Option<Verdict> {
        let fault = &self.listed.fault;
        if fault.times == Some(self.listed.fired)
            || fault.session.is_some_and(|id| id != subject.session)
            || fault.nth_session.is_some_and(|nth| Some(nth) != subject.nth_session)
            || self.endpoint.is_some_and(|index| index != subject.endpoint)
        {
            return None;
        }
        let operations = self.find(subject.message)?;
        let is_after = fixed_time(fault.action).or(fault.when) == Some(When::After);
        // Such a rule is there to leave the client unaware of a change, and this write makes none.
        if is_after && !fault.action.holds() && is_failing_write() {
            self.failed_writes += 1;
            return None;
        }
        self.matched += 1;
        if self.matched <= fault.skip.unwrap_or(0)
            || fault.probability.is_some_and(|chance| self.dice.f64() >= chance)
        {
            return None;
        }
        self.listed.fired += 1;
        let (mut action, mut is_applied) = (fault.action, is_after);
        // To let it pass would change the order that the test has set up.
        if action.holds() && !has_room_to_hold {
            self.overflows += 1;
            tracing::warn!("too much is held, so rule {} closes a connection", self.listed.id);
            (action, is_applied) = (FaultAction::DropRequest, false);
        }
        let treatment = match (self.error, Interruption::of(action)) {
            (Some(error), _) => Treatment::Fail { error, operations },
            (None, Some(how)) => Treatment::Interrupt { is_applied, how },
            (None, None) => {
                let delay_ms = fault.delay_ms.map(|ms| ms.try_into().unwrap_or(i64::MAX));
                Treatment::Hold { is_applied, delay_ms }
            }
        };
        Some(Verdict { fault: Injected { action, rule: Some(self.listed.id) }, treatment })
    }

    /// A sentence for its user, if it has not done what it was added for.
    pub fn notice(&self) -> Option<String> {
        let Self { matched, failed_writes, overflows, .. } = self;
        let what = match self.listed.fired {
            0 if *matched > 0 => {
                format!("never fired, and let all {matched} of its matches through")
            }
            0 if *failed_writes > 0 => {
                "never fired, since each write that it matched failed".into()
            }
            0 => "never fired, since nothing matched it".into(),
            _ if *overflows > 0 => format!("had no room to hold {overflows} of its matches"),
            _ => return None,
        };
        let fields = serde_json::to_string(&self.listed.fault).expect("a fault has plain fields");
        Some(format!("fault rule {} {what}: {fields}", self.listed.id))
    }

    /// The operations inside a multi that match, or none if the message matches as a whole.
    fn find(&self, message: Message<'_>) -> Option<Vec<usize>> {
        let fits_path = |path| self.path.as_ref().is_none_or(|pattern| pattern.matches(path));
        let (op, request) = match (self.target, message) {
            (Target::Requests(op), Message::Request(request)) => (op, request),
            (Target::Handshakes, Message::Handshake) => return Some(Vec::new()),
            (Target::Events, Message::Event(path)) => return fits_path(Some(path)).then(Vec::new),
            _ => return None,
        };
        let fits_op = |request: &Request<'_>| match op {
            Some(pattern) => pattern.matches(request.op()),
            None => !HOUSEKEEPING.contains(&request.op()),
        };
        if fits_op(request) && fits_path(request.path()) {
            return Some(Vec::new());
        }
        let inner = inner_operations(request).iter().enumerate();
        let fitting =
            inner.filter(|(_, it)| (fits_op(request) || fits_op(it)) && fits_path(it.path()));
        Some(fitting.map(|(index, _)| index).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    }
}

/// For an action that leaves no choice.
fn fixed_time(action: FaultAction) -> Option<When> {
    match action {
        FaultAction::Error | FaultAction::DropRequest => Some(When::Before),
        FaultAction::DropReply => Some(When::After),
        _ => None,
    }
}

/// The first field that cannot be as it is, and why.
fn contradiction(fault: &Fault, target: Target) -> Option<(&'static str, &'static str)> {
    let (is_error, is_delay) =
        (fault.action == FaultAction::Error, fault.action == FaultAction::Delay);
    let is_chance = |chance: f64| (0.0..=1.0).contains(&chance);
    let has_other_time = fault.when.zip(fixed_time(fault.action)).is_some_and(|(a, b)| a != b);
    let is_on_requests = matches!(target, Target::Requests(_));
    #[rustfmt::skip]
    let checks = [
        (!fault.probability.is_none_or(is_chance), "probability", "must be from 0 to 1"),
        (fault.seed.is_some() && fault.probability.is_none(), "seed", "needs a probability"),
        (fault.times == Some(0), "times", "must be at least 1, or left out"),
        (fault.nth_session == Some(0), "nthSession", "counts from 1"),
        (is_error && fault.error.is_none(), "error", "the action error needs one, such as NoAuth"),
        (is_delay && fault.delay_ms.is_none(), "delayMs", "the action delay needs one"),
        (!is_error && fault.error.is_some(), "error", "goes only with the action error"),
        (!is_delay && fault.delay_ms.is_some(), "delayMs", "goes only with the action delay"),
        (is_error && !is_on_requests, "op", "only a request can be answered with an error; try drop-request or expire"),
        (has_other_time, "when", "error and drop-request act before a request is applied, and drop-reply after"),
        (matches!(target, Target::Events) && fault.when.is_some(), "when", "an event has no before and after"),
        (matches!(target, Target::Handshakes) && fault.path.is_some(), "path", "a handshake has no path"),
    ];
    checks.into_iter().find(|(is_wrong, ..)| *is_wrong).map(|(_, field, reason)| (field, reason))
}

fn error_code(name: &str) -> Result<ErrorCode, ControlError> {
    let code = ErrorCode::from_name(name).or_else(|| name.parse().ok().map(ErrorCode));
    code.filter(|code| *code != ErrorCode::OK).ok_or_else(|| {
        let known = ErrorCode::ALL.iter().filter(|code| **code != ErrorCode::OK);
        let known = known.filter_map(|code| code.name()).collect::<Vec<_>>().join(", ");
        ControlError::invalid("error", format!("{name:?} is not one of {known}"))
    })
}
