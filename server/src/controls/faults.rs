//! Fault rules, and what they hold.

use zoolet_trace::FaultAction;

use super::Controls;
use crate::engine::gate::Held;
use crate::error::ControlError;
use crate::faults::{Fault, FaultRule};

impl Controls {
    /// One of the [`notices`](Self::notices).
    #[doc(hidden)]
    pub const NO_CLIENT: &str = "no client ever connected";

    /// Adds a fault rule. Of the rules that would fire on a message, the oldest does.
    ///
    /// # Errors
    ///
    /// If a field of the fault is bad, or there are too many rules.
    pub fn add_fault(&self, fault: Fault) -> Result<FaultRule, ControlError> {
        let core = &mut *self.engine.lock_for("add_fault")?;
        if fault.action == FaultAction::Elect && core.state().ensemble().is_none() {
            return Err(ControlError::invalid("action", "elect needs an ensemble"));
        }
        let endpoint =
            fault.endpoint.as_deref().map(|name| core.endpoints().find(name)).transpose();
        let endpoint = endpoint.map_err(|error| ControlError::invalid("endpoint", error))?;
        let index = endpoint.map(|endpoint| endpoint.index);
        core.rules_mut().add(fault, index, self.engine.config.limits.fault_rules)
    }

    /// The fault rules, oldest first. One that has fired for the last time is still listed.
    pub fn faults(&self) -> Vec<FaultRule> {
        self.engine.lock().gate().rules.iter().cloned().collect()
    }

    /// Removes the rule with this [`id`](FaultRule::id). What it holds stays held.
    ///
    /// # Errors
    ///
    /// If there is no such rule.
    pub fn remove_fault(&self, id: u64) -> Result<(), ControlError> {
        self.engine.lock_for("remove_fault")?.rules_mut().remove(id)
    }

    /// Removes every fault rule, and releases all that is held or delayed.
    pub fn clear_faults(&self) {
        let core = &mut *self.engine.lock_on_any_server("clear_faults");
        core.rules_mut().clear();
        core.release_all();
    }

    /// Signs that a test has not met what it meant to, a sentence each: that no client has ever
    /// connected, and each rule since the last reset that never fired, also one that was removed.
    pub fn notices(&self) -> Vec<String> {
        let core = self.engine.lock();
        let unused = (!core.has_had_client()).then(|| Self::NO_CLIENT.to_owned());
        unused.into_iter().chain(core.gate().rules.notices()).collect()
    }

    /// The requests, replies and events that are held or delayed, oldest first.
    pub fn held(&self) -> Vec<Held> {
        self.engine.lock().gate().held().cloned().collect()
    }

    /// Lets the item with this [`id`](Held::id) go on. On return a request has been applied, even
    /// if its client has given up on it.
    ///
    /// # Errors
    ///
    /// If there is no such item. A reply or an event is lost when its connection closes.
    pub fn release(&self, id: u64) -> Result<(), ControlError> {
        self.engine.lock_for("release")?.release(id)
    }

    /// Loses a held item. Its connection closes, since TCP loses no message alone.
    ///
    /// # Errors
    ///
    /// If there is no such item.
    pub fn drop_held(&self, id: u64) -> Result<(), ControlError> {
        self.engine.lock_for("drop_held")?.drop_held(id)
    }
}
