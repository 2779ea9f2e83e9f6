//! The members of a simulated ensemble, and the ways in which they can fail.

use std::net::SocketAddr;

use serde::Serialize;
use zoolet_protocol::Zxid;
use zoolet_state::{Election, Lag, MemberIndex, Role};
use zoolet_trace::{EventKind, hex};

use super::Controls;
use crate::engine::{Core, MemberChange};
use crate::error::ControlError;

/// One server of a simulated ensemble.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct MemberInfo {
    /// The `N` of its `server.N`.
    pub id: u8,
    /// What it takes itself to be. An isolated leader says so until it notices, also beside a new one.
    pub role: Role,
    /// Where it takes clients.
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub address: SocketAddr,
    /// The last that it has applied.
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub zxid: Zxid,
    /// Whether it is cut off from the other members.
    pub isolated: bool,
    /// Whether it has been told to trail the leader.
    pub lagging: bool,
    /// How many transactions it has yet to apply.
    pub behind: u64,
    /// How many sessions are connected to it.
    pub sessions: usize,
}

impl Controls {
    /// The members, by id. A standalone server is one member, with the id 1. A real member lists
    /// only itself.
    pub fn members(&self) -> Vec<MemberInfo> {
        let core = &*self.engine.lock();
        let is_configured =
            |id| core.state().ensemble().is_none_or(|it| it.membership.servers.contains_key(&id));
        let members = core.state().member_indexes().map(|index| {
            let member = core.state().member(index);
            MemberInfo {
                id: member.id,
                role: member.role,
                address: core.member_address(index),
                zxid: core.state().view(index).zxid(),
                isolated: member.is_isolated(),
                lagging: member.is_lagging(),
                behind: member.missing_transactions(),
                sessions: member.client_count(),
            }
        });
        let mut members: Vec<_> = members
            .filter(|member| member.role != Role::Stopped || is_configured(member.id))
            .collect();
        members.sort_by_key(|member| member.id);
        members
    }

    /// Kills a member: its clients are dropped, and its ports refuse TCP. If it led, or the others
    /// are now too few, they drop their clients too.
    ///
    /// # Errors
    ///
    /// If the server is no ensemble, or has no such member. So it is with all the member controls.
    pub fn stop_member(&self, id: u8) -> Result<(), ControlError> {
        self.change_member("stop_member", id, MemberChange::Stop)
    }

    /// Starts a stopped member. It catches up before it serves.
    ///
    /// # Errors
    ///
    /// If there is no such member, or another program has taken its port.
    pub fn start_member(&self, id: u8) -> Result<(), ControlError> {
        self.change_member("start_member", id, MemberChange::Start)
    }

    /// Cuts a member off from the others, though not from its clients. It serves reads from what it
    /// has, and lets writes wait, until it notices after `syncLimit` ticks. If it led, the others
    /// elect a new leader.
    ///
    /// # Errors
    ///
    /// If there is no such member, or it is the only voter.
    pub fn isolate_member(&self, id: u8) -> Result<(), ControlError> {
        self.change_member("isolate_member", id, MemberChange::Isolate)
    }

    /// Ends an isolation. A member that has not noticed it, and has missed no election, keeps its
    /// clients.
    ///
    /// # Errors
    ///
    /// If there is no such member.
    pub fn rejoin_member(&self, id: u8) -> Result<(), ControlError> {
        self.change_member("rejoin_member", id, MemberChange::Rejoin)
    }

    /// Makes a member trail the leader, so that it serves old data and late events. A write or a
    /// sync through it is answered when it has caught up that far.
    ///
    /// # Errors
    ///
    /// If there is no such member, or it is the leader.
    pub fn lag_member(&self, id: u8, lag: Lag) -> Result<(), ControlError> {
        if lag.has_needless_seed() {
            return Err(ControlError::invalid("seed", "needs ms, the longest time to trail by"));
        }
        self.change_member("lag_member", id, MemberChange::Lag(lag))
    }

    /// Ends a member's lag. On return it has applied everything, unless it is isolated.
    ///
    /// # Errors
    ///
    /// If there is no such member.
    pub fn catch_up_member(&self, id: u8) -> Result<(), ControlError> {
        self.change_member("catch_up_member", id, MemberChange::CatchUp)
    }

    /// Holds an election that this member wins. Every member drops its clients.
    ///
    /// # Errors
    ///
    /// If there is no such member, it is stopped, isolated or has no vote, or there is no quorum.
    pub fn elect_member(&self, id: u8) -> Result<(), ControlError> {
        self.change_member("elect_member", id, MemberChange::Elect)
    }

    /// Says how the next election goes, whatever causes it. Those after it go by the defaults.
    ///
    /// # Errors
    ///
    /// If the server is no ensemble, or the winner is none of its voters.
    pub fn plan_election(&self, election: Election) -> Result<(), ControlError> {
        let core = &mut *self.engine.lock_for("plan_election")?;
        let membership = &core.state().ensemble().ok_or_else(no_ensemble)?.membership;
        if let Some(id) = election.winner.filter(|id| !membership.is_voter(*id)) {
            return Err(ControlError::invalid("winner", format!("there is no voter {id}")));
        }
        core.plan_election(election)
    }

    fn change_member(
        &self,
        control: &'static str,
        id: u8,
        change: MemberChange,
    ) -> Result<(), ControlError> {
        self.engine.refuse_on_real_member(control)?;
        let core = &mut *self.engine.lock();
        core.trace_member(id, EventKind::Control { name: control });
        core.change_member(find(core, id)?, change)
    }
}

pub(super) fn find(core: &Core, id: u8) -> Result<MemberIndex, ControlError> {
    core.state().ensemble().ok_or_else(no_ensemble)?;
    core.state().find_member(id).ok_or_else(|| ControlError::not_found(format_args!("member {id}")))
}

fn no_ensemble() -> ControlError {
    ControlError::Conflict("the server is standalone; start it with --ensemble 3".into())
}
