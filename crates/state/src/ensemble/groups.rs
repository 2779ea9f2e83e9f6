//! Quorums by groups and weights, as `group.N` and `weight.N` describe them.

use std::collections::BTreeMap;
use std::fmt;

/// A quorum has more than half of the weight in more than half of the groups that have any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Groups {
    /// The group of each server.
    groups: BTreeMap<i64, i64>,
    weights: BTreeMap<i64, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GroupError {
    #[error("expected a number, found {0:?}")]
    NotANumber(String),
    #[error("server {0} is in two groups")]
    TwoGroups(i64),
    #[error("server {0} is in no group")]
    NoGroup(u8),
    #[error("server {0} is in a group, but has no vote and no weight")]
    NoWeight(i64),
}

impl Groups {
    pub fn is_key(key: &str) -> bool {
        key.starts_with("group.") || key.starts_with("weight.")
    }

    /// If so, a quorum is a majority of the voters.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.weights.is_empty()
    }

    /// Takes a line whose key [is one of these](Self::is_key).
    pub fn put(&mut self, key: &str, value: &str) -> Result<(), GroupError> {
        let number = |text: &str| text.parse().map_err(|_| GroupError::NotANumber(text.into()));
        let (kind, id) = key.split_once('.').unwrap_or_default();
        let id = number(id)?;
        if kind == "weight" {
            let weight = value.parse().map_err(|_| GroupError::NotANumber(value.into()))?;
            self.weights.insert(id, weight);
            return Ok(());
        }
        let servers = value.split_terminator(':').map(number).collect::<Result<Vec<_>, _>>()?;
        self.groups.retain(|_, group| *group != id);
        if let Some(server) = servers.iter().find(|server| self.groups.contains_key(server)) {
            return Err(GroupError::TwoGroups(*server));
        }
        self.groups.extend(servers.into_iter().map(|server| (server, id)));
        Ok(())
    }

    /// Checks the groups against the voters, and gives those without a weight the weight 1.
    pub fn complete(mut self, voters: impl Iterator<Item = u8>) -> Result<Self, GroupError> {
        let is_used = !self.is_empty();
        for voter in voters.filter(|_| is_used) {
            self.groups.get(&voter.into()).ok_or(GroupError::NoGroup(voter))?;
            self.weights.entry(voter.into()).or_insert(1);
        }
        match self.groups.keys().find(|server| !self.weights.contains_key(server)) {
            Some(server) => Err(GroupError::NoWeight(*server)),
            None => Ok(self),
        }
    }

    pub fn is_quorum(&self, ids: &[u8]) -> bool {
        // For each group, the weight of `ids` and that of all.
        let mut sums = BTreeMap::<i64, (i128, i128)>::new();
        for (server, group) in &self.groups {
            let weight = i128::from(self.weights.get(server).copied().unwrap_or(0));
            let (present, all) = sums.entry(*group).or_default();
            *present += weight * i128::from(ids.iter().any(|id| i64::from(*id) == *server));
            *all += weight;
        }
        sums.retain(|_, (_, all)| *all != 0);
        sums.values().filter(|(present, all)| *present > all / 2).count() > sums.len() / 2
    }

    pub(crate) fn is_weightless(&self, id: u8) -> bool {
        self.weights.get(&id.into()) == Some(&0)
    }
}

impl fmt::Display for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut servers = BTreeMap::<i64, Vec<String>>::new();
        for (server, group) in &self.groups {
            servers.entry(*group).or_default().push(server.to_string());
        }
        servers
            .iter()
            .try_for_each(|(group, ids)| writeln!(f, "group.{group}={}", ids.join(":")))?;
        self.weights.iter().try_for_each(|(id, weight)| writeln!(f, "weight.{id}={weight}"))
    }
}
