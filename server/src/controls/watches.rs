//! Listing watches. A long list is read in slices, while clients go on.

use std::ops::Range;

use serde::Serialize;
use zoolet_protocol::SessionId;
use zoolet_state::{MemberIndex, WatchKind};
use zoolet_trace::hex;

use super::Controls;
use crate::engine::Core;

/// A watch that has been set, and has not been used up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct WatchInfo {
    /// Who set it.
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub session: SessionId,
    /// The node that it is on.
    pub path: String,
    /// What it fires on.
    pub kind: WatchKind,
}

impl Controls {
    /// The watches of all sessions, sorted by session and path.
    pub fn watches(&self) -> Vec<WatchInfo> {
        self.watches_in(0..usize::MAX)
    }

    /// Those of the [`watches`](Self::watches) whose places are in `page`.
    pub fn watches_in(&self, page: Range<usize>) -> Vec<WatchInfo> {
        let member_count = self.engine.lock().state().members().len();
        let mut watchers = Vec::new();
        for member in (0..member_count).map(MemberIndex) {
            let sessions = self.engine.report(member).watching_sessions();
            watchers.extend(sessions.into_iter().map(|session| (session, member)));
        }
        watchers.sort_unstable();
        let all =
            watchers.into_iter().flat_map(|(session, member)| self.watches_of(session, member));
        all.skip(page.start).take(page.len()).collect()
    }

    pub(super) fn watches_of(
        &self,
        session: SessionId,
        member: MemberIndex,
    ) -> impl Iterator<Item = WatchInfo> {
        let watches = self.engine.report(member).watches_of(session);
        watches.map(move |(path, kind)| WatchInfo { session, path: String::from(&*path), kind })
    }
}

/// The watches on `path` and the recursive ones above it, on every member.
pub(super) fn watches_over<'a>(core: &'a Core, path: &'a str) -> impl Iterator<Item = WatchInfo> {
    let watches = core.state().members().iter().flat_map(move |member| member.watches().over(path));
    watches.map(|(session, path, kind)| WatchInfo { session, path: path.into(), kind })
}
