//! One fault of a plan: what it does to the message that it names, and to those that follow.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use zoolet_explore::{Class, Counter, FaultKind, Firing, PlannedFault, Step, When};
use zoolet_protocol::SessionId;
use zoolet_trace::FaultAction;

use crate::engine::gate::Reaction;
use crate::faults::{Interruption, Verdict};

#[derive(Debug)]
pub(super) struct ArmedFault {
    pub planned: PlannedFault,
    pub counter: Counter,
    pub firing: Option<Firing>,
    /// Whether its client may not come back yet.
    pub is_barring: bool,
    /// Whether any handshake has come since.
    pub has_client_tried: bool,
    /// The sessions that have a reason to make a request, and have not yet: the others that have since
    /// had an event, and its own after a failover.
    pub awaited: BTreeSet<SessionId>,
    /// How long its client may wait before it tries again, which is about as long as it was cut off.
    pub backoff: Duration,
    /// When it stopped keeping anything from its client.
    pub lifted: Option<Instant>,
    /// When its client was back too, or given up.
    pub ended: Option<Instant>,
}

impl ArmedFault {
    pub fn new(planned: &PlannedFault) -> Self {
        Self {
            counter: Counter::new(&planned.shape()),
            planned: planned.clone(),
            firing: None,
            is_barring: false,
            has_client_tried: false,
            awaited: BTreeSet::new(),
            backoff: Duration::ZERO,
            lifted: None,
            ended: None,
        }
    }

    /// For each message after its own. One that a fault keeps out has not passed.
    pub fn note(&mut self, step: &Step, has_passed: bool) {
        let firing = self.firing.as_mut().filter(|it| it.step.server == step.server);
        let Some(firing) = firing else { return };
        self.has_client_tried |= matches!(step.class, Class::Connect | Class::Reconnect);
        if !has_passed {
            return;
        }
        firing.is_followed_by_request |= step.class.is_ordinary();
        if self.lifted.is_none() && step.conflicts_with(&firing.step) {
            firing.rival_gap.get_or_insert(firing.instant.elapsed());
        }
        if step.class == Class::Event && step.session != firing.step.session {
            self.awaited.insert(step.session);
        } else if step.class.is_ordinary() || step.class == Class::Close {
            self.awaited.remove(&step.session);
        }
    }

    pub fn begin(&mut self, step: &Step) -> Reaction {
        let PlannedFault { kind, when, .. } = self.planned;
        self.awaited.extend((kind == FaultKind::Failover).then_some(step.session));
        let action = match (kind, when) {
            // The injector makes the members lag before it lets the write go on.
            (FaultKind::Lag | FaultKind::Failover, _) => {
                return Reaction::Act(Verdict::unruled(FaultAction::Hold, false));
            }
            (FaultKind::Hold, _) => FaultAction::Hold,
            (FaultKind::Election, _) => FaultAction::Elect,
            (FaultKind::Silence | FaultKind::Partition, _) => FaultAction::Partition,
            (_, When::After) => FaultAction::DropReply,
            _ => FaultAction::DropRequest,
        };
        let is_dropped = matches!(action, FaultAction::DropRequest | FaultAction::DropReply);
        // Clients without a session cannot be told apart, so barring one bars them all.
        self.is_barring =
            is_dropped && (step.class != Class::Connect || kind == FaultKind::LongDisconnect);
        match (when, Interruption::of(action)) {
            (When::Idle, Some(how)) => Reaction::CutAfterwards(how),
            _ => Reaction::Act(Verdict::unruled(action, when == When::After)),
        }
    }

    pub fn has_met_rival(&self) -> bool {
        self.firing.as_ref().is_some_and(|firing| firing.rival_gap.is_some())
    }

    pub fn victim(&self) -> Option<SessionId> {
        self.firing.as_ref().map(|firing| firing.step.session)
    }

    pub fn bars(&self, server: usize, session: SessionId) -> bool {
        let is_its = |Firing { step, .. }: &Firing| {
            step.server == server
                && (step.session == session || self.planned.kind == FaultKind::Outage)
        };
        self.is_barring && self.firing.as_ref().is_some_and(is_its)
    }

    /// A handshake is held where it can be, because a client that is turned away backs off.
    pub fn barrier_for(&self, step: &Step) -> Option<FaultAction> {
        let is_held = matches!(step.class, Class::Connect | Class::Reconnect)
            && self.planned.kind != FaultKind::LongDisconnect;
        let action = if is_held { FaultAction::Hold } else { FaultAction::DropRequest };
        self.bars(step.server, step.session).then_some(action)
    }
}
