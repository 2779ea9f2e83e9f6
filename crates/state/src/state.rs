//! The whole state, and the questions that it answers. Modules above this one change it.

use zoolet_protocol::{SessionId, Zxid};

use crate::database::Database;
use crate::ensemble::Ensemble;
use crate::ids::MemberIndex;
use crate::leader::Leader;
use crate::member::Member;
use crate::sessions::Session;
use crate::settings::Settings;
use crate::tree::Tree;

#[derive(Debug)]
pub struct State {
    pub(crate) settings: Settings,
    pub(crate) leader: Leader,
    pub(crate) members: Vec<Member>,
    pub(crate) ensemble: Option<Box<Ensemble>>,
}

impl State {
    /// As of the latest transaction.
    #[inline]
    pub fn database(&self) -> &Database {
        &self.leader.database
    }

    /// As the clients of `member` see it.
    #[inline(always)]
    pub fn view(&self, member: MemberIndex) -> &Database {
        self.members[member.0].copy.as_ref().map_or(&self.leader.database, |copy| &copy.database)
    }

    /// The zxid of the latest transaction.
    #[inline]
    pub fn zxid(&self) -> Zxid {
        self.leader.database.zxid
    }

    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.leader.database.tree
    }

    /// Whether it is global or local to a member, as with the next two.
    pub fn session(&self, id: SessionId) -> Option<&Session> {
        let local = || self.members.iter().find_map(|member| member.local_session(id));
        self.leader.database.session(id).or_else(local)
    }

    /// In no particular order.
    pub fn session_ids(&self) -> impl Iterator<Item = SessionId> {
        let local = self.members.iter().flat_map(Member::local_session_ids);
        self.database().sessions().map(|(id, _)| id).chain(local)
    }

    pub fn session_count(&self) -> usize {
        let local: usize = self.members.iter().map(Member::local_session_count).sum();
        self.database().sessions().len() + local
    }

    #[inline]
    pub fn member(&self, index: MemberIndex) -> &Member {
        &self.members[index.0]
    }

    #[inline]
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    #[inline]
    pub fn member_indexes(&self) -> impl Iterator<Item = MemberIndex> + use<> {
        (0..self.members.len()).map(MemberIndex)
    }

    pub fn find_member(&self, id: u8) -> Option<MemberIndex> {
        self.members.iter().position(|member| member.id == id).map(MemberIndex)
    }

    /// The member through which the session was last opened.
    pub fn owner_of(&self, session: SessionId) -> MemberIndex {
        self.leader.tracker.owner(session).or_else(|| self.local_owner(session)).unwrap_or_default()
    }

    /// When the session expires unless it is heard from, on the steady clock.
    pub fn deadline_ms(&self, session: SessionId) -> Option<i64> {
        self.leader.tracker.deadline_ms(session)
    }
}
