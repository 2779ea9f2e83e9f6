//! Apache's data directory: the transaction log, snapshots and recovery.
