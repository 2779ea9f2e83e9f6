//! A standalone ZooKeeper-compatible server.
