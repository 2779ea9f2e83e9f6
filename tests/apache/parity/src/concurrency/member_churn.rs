//! Lag, stops, isolation and elections among the members of an ensemble, as a seed picks them.

use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use zoolet::{Config, ControlError, Controls, Election, Lag, Role};

use super::Nemesis;

const LAG: Duration = Duration::from_millis(4);
const ELECTION: Duration = Duration::from_millis(2);

/// A [`Nemesis`] that breaks and mends members. At times it costs the ensemble its quorum.
#[derive(Debug)]
pub struct MemberChurn {
    controls: Controls,
    rng: Rng,
    steps_per_change: u32,
}

impl MemberChurn {
    /// An ensemble whose isolated members notice within a race, and whose sessions outlast one.
    pub fn config(members: usize) -> Result<Config> {
        let settings = [("tickTime", "5"), ("syncLimit", "2"), ("maxSessionTimeout", "40000")];
        let config = Config::default().ensemble(members);
        Ok(settings.into_iter().try_fold(config, |config, (key, value)| config.set(key, value))?)
    }

    /// It changes something in about one of `steps_per_change` steps.
    pub fn new(controls: &Controls, seed: u64, steps_per_change: u32) -> Self {
        Self { controls: controls.clone(), rng: Rng::with_seed(seed), steps_per_change }
    }

    fn disturb(&mut self, id: u8) -> Result<(), ControlError> {
        let Self { controls, rng, .. } = self;
        match rng.u8(..10) {
            0 => controls.stop_member(id),
            1 => controls.isolate_member(id),
            2 => controls.elect_member(id),
            3 => controls.plan_election(Election::default().winner(id).taking(ELECTION)),
            4 => controls.plan_election(Election::default().after_timeout()),
            5 => controls.lag_member(id, Lag::by(LAG)),
            6 => controls.lag_member(id, Lag::up_to(LAG, rng.u64(..))),
            7 => controls.lag_member(id, Lag::until_caught_up().until_needed()),
            _ => controls.lag_member(id, Lag::until_caught_up()),
        }
    }

    fn mend(&self, id: u8) -> Result<(), ControlError> {
        self.controls.start_member(id)?;
        self.controls.rejoin_member(id)?;
        self.controls.catch_up_member(id)
    }
}

impl Nemesis for MemberChurn {
    fn step(&mut self) -> Result<()> {
        if self.rng.u32(..self.steps_per_change) != 0 {
            return Ok(());
        }
        let member = self.rng.choice(self.controls.members()).expect("an ensemble has members");
        let is_broken = member.role == Role::Stopped || member.isolated || member.lagging;
        let outcome = match is_broken && self.rng.u8(..4) != 0 {
            true => self.mend(member.id),
            false => self.disturb(member.id),
        };
        match outcome {
            // Such as a lag for the leader, or an election without a quorum.
            Err(ControlError::Conflict(_)) => Ok(()),
            outcome => Ok(outcome?),
        }
    }

    fn heal(&mut self) -> Result<()> {
        Ok(self.controls.members().iter().try_for_each(|member| self.mend(member.id))?)
    }
}
