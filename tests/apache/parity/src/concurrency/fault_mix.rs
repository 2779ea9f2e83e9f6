//! Every action that a fault rule has, on every kind of message, by chances that a seed picks.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use zoolet::{ControlError, Controls, ErrorCode, Fault};

use super::Nemesis;

/// The most that one rule's chance can be. Requests are many, and the other messages few.
const REQUEST_CHANCE_MAX: f64 = 0.008;
const RARE_MESSAGE_CHANCE_MAX: f64 = 0.03;
const DELAY: Duration = Duration::from_millis(2);

/// A [`Nemesis`] that adds fault rules, releases or drops what they hold, and heals partitions.
#[derive(Debug)]
pub struct FaultMix {
    controls: Controls,
    rng: Rng,
    /// They are added at the next step, so that a race is set up in peace.
    pending: Vec<Fault>,
    fired: BTreeSet<String>,
}

impl FaultMix {
    /// The actions that a standalone server has.
    pub const ACTIONS: [&str; 7] =
        ["delay", "drop-reply", "drop-request", "error", "expire", "hold", "partition"];

    /// The faults that a session survives, and that give up on no request but with its connection.
    pub fn new(controls: &Controls, seed: u64) -> Self {
        let (controls, rng) = (controls.clone(), Rng::with_seed(seed));
        let mut mix = Self { controls, rng, pending: Vec::new(), fired: BTreeSet::new() };
        let faults = [
            mix.on_each_message(Fault::drop_request()),
            mix.on_each_message(Fault::drop_reply()),
            mix.before_and_after(Fault::hold()),
            mix.before_and_after(Fault::delay(DELAY)),
            // Not before a new session's handshake: with no session to heal, only the client's
            // own timeout would end that.
            mix.on_requests(Fault::partition()),
            vec![mix.on(Fault::partition(), "event")],
            mix.after_applying(Fault::partition()),
            mix.on_requests(Fault::error(ErrorCode::CONNECTION_LOSS)),
            mix.on_requests(Fault::error(ErrorCode::SESSION_MOVED)),
        ];
        Self { pending: faults.concat(), ..mix }
    }

    /// Also answers requests with `error`.
    pub fn refusing(mut self, error: ErrorCode) -> Self {
        let faults = self.on_requests(Fault::error(error));
        self.pending.extend(faults);
        self
    }

    /// Also ends sessions.
    pub fn expiring(mut self) -> Self {
        let faults = self.expiries();
        self.pending.extend(faults);
        self
    }

    /// The faults that end a session, for a caller that aims them itself.
    pub fn expiries(&mut self) -> Vec<Fault> {
        let error = Fault::error(ErrorCode::SESSION_EXPIRED);
        [self.before_and_after(Fault::expire()), self.on_requests(error)].concat()
    }

    /// The actions that have fired. A rule counts if it is there now, or was at an earlier call.
    pub fn fired(&mut self) -> &BTreeSet<String> {
        for rule in self.controls.faults().iter().filter(|rule| rule.fired > 0) {
            self.fired.extend(serde_json::json!(rule)["action"].as_str().map(String::from));
        }
        &self.fired
    }

    fn before_and_after(&mut self, fault: Fault) -> Vec<Fault> {
        [self.on_each_message(fault.clone()), self.after_applying(fault)].concat()
    }

    fn after_applying(&mut self, fault: Fault) -> Vec<Fault> {
        let fault = fault.after_applying();
        [self.on_requests(fault.clone()), vec![self.on(fault, "connect")]].concat()
    }

    fn on_each_message(&mut self, fault: Fault) -> Vec<Fault> {
        let others = ["connect", "event"].map(|op| self.on(fault.clone(), op));
        [self.on_requests(fault), others.into()].concat()
    }

    fn on_requests(&mut self, fault: Fault) -> Vec<Fault> {
        vec![self.on(fault.clone(), "setWatches"), self.by_chance(fault, REQUEST_CHANCE_MAX)]
    }

    fn on(&mut self, fault: Fault, op: &str) -> Fault {
        self.by_chance(fault.op(op), RARE_MESSAGE_CHANCE_MAX)
    }

    /// Squared, so that in each mix a few rules stand out.
    fn by_chance(&mut self, fault: Fault, chance_max: f64) -> Fault {
        fault.probability(chance_max * self.rng.f64().powi(2), self.rng.u64(..))
    }
}

impl Nemesis for FaultMix {
    fn step(&mut self) -> Result<()> {
        for fault in self.pending.drain(..) {
            self.controls.add_fault(fault)?;
        }
        for held in self.controls.held().iter().filter(|held| !held.delayed) {
            let outcome = match self.rng.u8(..10) {
                0 => self.controls.drop_held(held.id),
                1..5 => self.controls.release(held.id),
                _ => continue,
            };
            match outcome {
                // It has been lost with its connection.
                Err(ControlError::NotFound(_)) => {}
                outcome => outcome?,
            }
        }
        for session in self.controls.partitions() {
            if self.rng.bool() {
                self.controls.heal(session)?;
            }
        }
        Ok(())
    }

    fn heal(&mut self) -> Result<()> {
        self.fired();
        self.controls.clear_faults();
        Ok(self.controls.partitions().into_iter().try_for_each(|id| self.controls.heal(id))?)
    }
}
