//! How often a plan fails, and how many runs it takes to tell.

const CONTROLS_MAX: usize = 60;

/// How many of a plan's runs have failed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub failed: usize,
    pub runs: usize,
    /// Those that an allowed failure has ended, before this one could come.
    pub excused: usize,
}

impl Tally {
    pub const ONCE: Self = Self { failed: 1, runs: 1, excused: 0 };

    pub fn is_steady(self) -> bool {
        self.failed == self.runs
    }

    /// Whether it has come in each run that got so far.
    pub fn is_sure(self) -> bool {
        self.failed > 1 && self.failed + self.excused == self.runs
    }

    /// In how many runs the failure comes with odds of about 19 to 1.
    pub fn runs_to_meet_it(self) -> usize {
        if self.is_steady() { 1 } else { (3 * self.runs).div_ceil(self.failed) }
    }

    /// So many clean runs would most likely show the failure, if it came as often with no fault. The
    /// first failure is left out, since the plan was picked for it.
    pub fn controls_needed(self) -> usize {
        let needed = (3 * self.runs).checked_div(self.failed - 1).unwrap_or(0);
        needed.min(CONTROLS_MAX).max(self.runs)
    }

    pub fn add(&mut self, has_failed: bool) {
        self.failed += usize::from(has_failed);
        self.runs += 1;
    }
}
