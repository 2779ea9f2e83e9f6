//! The fault rules in force.

use super::rule::Rule;
use super::{Fault, FaultRule, Subject, Verdict};
use crate::error::ControlError;

/// How many notices of removed rules are kept.
const NOTICES_MAX: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Rules {
    rules: Vec<Rule>,
    last_id: u64,
    notices_of_removed: Vec<String>,
}

impl Rules {
    /// `endpoint` is the index of the one that the fault names.
    pub fn add(
        &mut self,
        fault: Fault,
        endpoint: Option<usize>,
        rules_max: usize,
    ) -> Result<FaultRule, ControlError> {
        let rule = Rule::new(self.last_id + 1, fault, endpoint)?;
        if self.rules.len() >= rules_max {
            return Err(ControlError::limit(rules_max, "fault rules", "zoolet.maxFaultRules"));
        }
        let listed = rule.listed.clone();
        self.last_id = listed.id;
        self.rules.push(rule);
        Ok(listed)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &FaultRule> {
        self.rules.iter().map(|rule| &rule.listed)
    }

    pub fn get(&self, id: u64) -> Result<&FaultRule, ControlError> {
        let missing = || ControlError::not_found(format_args!("fault rule {id}"));
        self.iter().find(|rule| rule.id == id).ok_or_else(missing)
    }

    pub fn remove(&mut self, id: u64) -> Result<(), ControlError> {
        self.get(id)?;
        self.remove_all(|rule| rule.listed.id == id);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.remove_all(|_| true);
    }

    /// Forgets the notices too.
    pub fn reset(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }

    /// A sentence for each rule that has not done what it was added for.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.notices_of_removed.iter().cloned().chain(self.rules.iter().filter_map(Rule::notice))
    }

    /// The oldest rule that fires wins, and later ones do not see the message.
    pub fn fire(
        &mut self,
        subject: &Subject<'_>,
        is_failing_write: &dyn Fn() -> bool,
        has_room_to_hold: bool,
    ) -> Option<Verdict> {
        let mut rules = self.rules.iter_mut();
        rules.find_map(|rule| rule.fire(subject, is_failing_write, has_room_to_hold))
    }

    fn remove_all(&mut self, wanted: impl Fn(&Rule) -> bool) {
        let removed = self.rules.extract_if(.., |rule| wanted(rule));
        self.notices_of_removed.extend(removed.filter_map(|rule| rule.notice()));
        self.notices_of_removed.truncate(NOTICES_MAX);
    }
}
