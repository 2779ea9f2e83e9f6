//! The voters of the last reconfig, kept apart from the data.
//!
//! A member that has lost its data would otherwise go by the voters of its settings, and a few of
//! those could form a second ensemble beside the real one.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use tokio::task::spawn_blocking;
use zoolet_state::Membership;

use crate::member::Member;
use crate::net::{Dialer, is_wildcard};
use crate::types::{Address, MemberId};

/// Runs while the member serves, so that it saves none that its log has long replaced.
pub(super) async fn keep_saved(member: &Member) -> io::Result<Infallible> {
    let mut applied = member.applied.clone();
    loop {
        let version = applied.borrow_and_update().membership_version;
        let latest = Some(member.host.membership().0).filter(Membership::is_from_reconfig);
        let directory = Arc::clone(&member.directory);
        if directory.reconfig().ok().as_ref() != Some(&latest) {
            let saving = spawn_blocking(move || directory.save_reconfig(latest.as_ref()));
            saving.await?.map_err(io::Error::other)?;
        }
        let changed = applied.wait_for(|it| it.membership_version != version).await;
        changed.map_err(io::Error::other)?;
    }
}

/// For a member that has no log: `None` if its settings have the saved voters, and else those,
/// with the addresses that its settings lack.
pub(super) fn other_voters(member: &Member) -> io::Result<Option<BTreeMap<MemberId, Address>>> {
    if member.store.last_log_id().is_some() {
        return Ok(None);
    }
    let saved = member.directory.reconfig().map_err(io::Error::other)?;
    let differs = |saved: &Membership| !saved.voters().eq(member.host.membership().0.voters());
    Ok(saved.filter(differs).map(|saved| {
        let address = |id| {
            let address = Dialer::address_of(&saved.servers[&id].peer_addresses[0]);
            let is_listed = member.settings.addresses.contains_key(&id);
            if is_listed || is_wildcard(&address) { Address::new() } else { address }
        };
        saved.voters().map(|id| (id.into(), address(id))).collect()
    }))
}
