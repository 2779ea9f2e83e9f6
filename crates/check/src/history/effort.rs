//! The chance that a client has had to put something right.

use std::ops::{Add, Sub};

#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// Without those that a client library sends by itself.
    pub requests: u64,
    pub connected_ms: i64,
}

impl Effort {
    /// Whether a connected client has had the time to act.
    pub fn is_long(self) -> bool {
        self.connected_ms >= 500
    }
}

impl Add for Effort {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let connected_ms = self.connected_ms + other.connected_ms;
        Self { requests: self.requests + other.requests, connected_ms }
    }
}

impl Sub for Effort {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        let connected_ms = self.connected_ms - earlier.connected_ms;
        Self { requests: self.requests.saturating_sub(earlier.requests), connected_ms }
    }
}
