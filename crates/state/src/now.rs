//! The time, which the caller supplies.

/// The present, in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Since 1970. It stamps nodes, and may jump.
    pub wall_ms: i64,
    /// Since the server started. It times sessions.
    pub steady_ms: i64,
}
