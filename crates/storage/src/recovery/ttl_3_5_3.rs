//! `emulate353TTLNodes`: the TTL nodes in a snapshot that ZooKeeper 3.5.3 wrote.
//!
//! That release stored a TTL as the node's owner, with the top bit set. Later ones set the top
//! byte, and would take such a node for the ephemeral of a dead session, and delete it.

use zoolet_state::{NodeKind, Snapshot};

/// Gives those nodes the owner that later releases use. Logs need no change: they hold the TTL.
pub(super) fn convert(snapshot: &mut Snapshot) {
    let mut found = Vec::new();
    snapshot.tree.walk_but_persistent_leaves(|path, node| {
        // A server whose id is 128 or more gives out negative session ids too.
        if let NodeKind::Ephemeral(owner) = node.kind()
            && owner.0 < 0
            && !snapshot.sessions.iter().any(|&(session, _)| session == owner)
        {
            found.push((path.to_owned(), (owner.0 & i64::MAX).min(NodeKind::TTL_MS_MAX)));
        }
    });
    for (path, ms) in found {
        let node = snapshot.tree.get_mut(&path).expect("the walk found it");
        node.edit_stored(|stored| stored.owner = NodeKind::Ttl { ms }.owner());
    }
}
