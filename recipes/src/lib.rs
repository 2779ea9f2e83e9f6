//! Coordination recipes for any ZooKeeper server.
