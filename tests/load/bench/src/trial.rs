//! One contender at one row: rounds of warm-up, and then the rounds that count.

use std::time::Duration;

use anyhow::Result;
use hdrhistogram::Histogram;

use crate::servers::Contender;

/// It owns its server, and whatever else must last from round to round.
pub struct Trial {
    warm_up: usize,
    rounds: usize,
    round: Box<dyn FnMut() -> Result<Round>>,
}

pub struct Round {
    pub value: f64,
    /// For a round of requests: their latencies in nanoseconds, and the server's CPU time.
    pub requests: Option<(Histogram<u64>, Duration)>,
}

impl From<f64> for Round {
    fn from(value: f64) -> Self {
        Self { value, requests: None }
    }
}

impl Trial {
    pub fn new<R: Into<Round>>(
        warm_up: usize,
        rounds: usize,
        mut round: impl FnMut() -> Result<R> + 'static,
    ) -> Self {
        Self { warm_up, rounds, round: Box::new(move || round().map(R::into)) }
    }

    pub fn run(self) -> Result<Figure> {
        Ok(run_all(vec![self])?.remove(0))
    }
}

/// The contenders take one round each in turn, so that a slow spell of the machine hits them alike.
pub fn take_turns(
    contenders: &[Contender],
    prepare: fn(Contender) -> Result<Trial>,
) -> Result<Vec<(Contender, Figure)>> {
    let trials = contenders.iter().copied().map(prepare).collect::<Result<_>>()?;
    Ok(contenders.iter().copied().zip(run_all(trials)?).collect())
}

fn run_all(trials: Vec<Trial>) -> Result<Vec<Figure>> {
    let turns = trials.iter().map(|trial| trial.warm_up + trial.rounds).max().unwrap_or(0);
    let mut runs: Vec<_> = trials.into_iter().map(|trial| (trial, Vec::new())).collect();
    for _ in 0..turns {
        for (trial, done) in &mut runs {
            if done.len() < trial.warm_up + trial.rounds {
                done.push((trial.round)()?);
            }
        }
    }
    runs.iter().map(|(trial, done)| Figure::of(&done[trial.warm_up..])).collect()
}

/// The result of a trial.
pub struct Figure {
    /// Of each round, sorted.
    pub values: Vec<f64>,
    /// In seconds: median latency, 99th percentile, and the server's CPU time for each request.
    pub per_request: Option<[f64; 3]>,
}

impl Figure {
    fn of(rounds: &[Round]) -> Result<Self> {
        let mut values: Vec<_> = rounds.iter().map(|round| round.value).collect();
        values.sort_by(f64::total_cmp);
        let (mut all, mut all_cpu) = (Histogram::new(3)?, Duration::ZERO);
        for (latency, cpu) in rounds.iter().flat_map(|round| &round.requests) {
            all.add(latency)?;
            all_cpu += *cpu;
        }
        let cpu_each = all_cpu.as_secs_f64() / all.len() as f64;
        let per_request =
            (!all.is_empty()).then(|| [quantile(&all, 0.5), quantile(&all, 0.99), cpu_each]);
        Ok(Self { values, per_request })
    }

    pub fn median(&self) -> f64 {
        self.values[self.values.len() / 2]
    }
}

/// In seconds.
pub fn quantile(latency: &Histogram<u64>, quantile: f64) -> f64 {
    latency.value_at_quantile(quantile) as f64 / 1e9
}
