//! The reconfig request. Its checks come in Apache's order, and with Apache's errors: what is an
//! uncaught exception there reaches the client as `MarshallingError`.

use std::collections::BTreeMap;

use encoding_rs::UTF_8;
use java_properties::PropertiesIter;
use zoolet_protocol::{ErrorCode, OpCode, Perms, Request};

use crate::access::Identities;
use crate::call::{Call, Outcome};
use crate::database::Change;
use crate::effects::Effects;
use crate::ensemble::{GroupError, Groups, MEMBERS_MAX, Membership, ServerSpec, SpecError};
use crate::ids::MemberIndex;
use crate::member::{Member, Role};
use crate::now::Now;
use crate::state::State;
use crate::tree::CONFIG_PATH;

const BAD: ErrorCode = ErrorCode::BAD_ARGUMENTS;
const UNCAUGHT: ErrorCode = ErrorCode::MARSHALLING_ERROR;

impl State {
    /// To be followed by [`State::drop_out`] and [`State::regroup`].
    pub(super) fn reconfigure(
        &mut self,
        call: Call,
        request: &Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'static> {
        let planned = self.plan_reconfig(self.caller(call), request);
        self.commit_reconfig(planned, now, effects, |state, change, effects| {
            state.commit_write(call, OpCode::RECONFIG, change, now, effects)
        })
    }

    /// Has `commit` write the config node or the error, and then takes on the new members.
    pub(crate) fn commit_reconfig<E: Effects>(
        &mut self,
        planned: Result<Membership, ErrorCode>,
        now: Now,
        effects: &mut E,
        commit: impl FnOnce(&mut Self, Change<'static>, &mut E) -> Outcome<'static>,
    ) -> Outcome<'static> {
        if let Ok(membership) = &planned {
            let configured = &self.the_ensemble().settings.membership;
            effects.record_membership(Some(membership.to_stored(configured)));
        }
        let outcome = commit(self, config_change(&planned), effects);
        if let Ok(membership) = planned {
            self.adopt(membership, now);
        }
        outcome
    }

    pub(crate) fn plan_reconfig(
        &self,
        caller: &Identities,
        request: &Request<'_>,
    ) -> Result<Membership, ErrorCode> {
        let in_touch = self.member_indexes().filter(|index| self.is_in_touch(*index));
        let in_touch: Vec<_> = in_touch.map(|index| self.member(index).id).collect();
        self.plan_members(&self.the_ensemble().membership, &in_touch, caller, request)
    }

    /// What a reconfig makes of the `present` members, of which those `in_touch` hear the leader.
    pub(crate) fn plan_members(
        &self,
        present: &Membership,
        in_touch: &[u8],
        caller: &Identities,
        request: &Request<'_>,
    ) -> Result<Membership, ErrorCode> {
        let Request::Reconfig { joining, leaving, members, config_id } = request else {
            unreachable!("it is called for a reconfig");
        };
        let ensemble = self.the_ensemble();
        if ![-1, present.version].contains(config_id) {
            return Err(ErrorCode::BAD_VERSION);
        }
        let mut next = Membership { version: self.zxid().0 + 1, ..present.clone() };
        let voters_min = if ensemble.settings.standalone_enabled { 2 } else { 1 };
        let node = self.tree().get(CONFIG_PATH).ok_or(ErrorCode::NO_NODE);
        let access = node.and_then(|node| caller.require(Perms::WRITE, node.acl(), &self.settings));
        // Apache has no limit on ids or their number, so it would go on to the check of the ACL.
        let over_limit = access.err().unwrap_or(BAD);
        match members.as_deref() {
            Some(members) => {
                next = Membership { version: next.version, ..whole(members, over_limit)? };
                if next.voter_count() < voters_min && next.voter_count() < next.servers.len() {
                    return Err(UNCAUGHT);
                }
            }
            None if !next.groups.is_empty() => return Err(BAD),
            None => amend(&mut next.servers, joining.as_deref(), leaving.as_deref(), over_limit)?,
        }
        // A simulation keeps the members that have left.
        let kept = self.members.iter().filter(|it| !next.servers.contains_key(&it.id));
        let kept = if self.is_replica() { 0 } else { kept.count() };
        if next.voter_count() < voters_min {
            return Err(BAD);
        }
        if next.servers.len() + kept > MEMBERS_MAX {
            return Err(over_limit);
        }
        if !next.is_quorum(in_touch.iter().copied()) {
            return Err(ErrorCode::NEW_CONFIG_NO_QUORUM);
        }
        access.map(|()| next)
    }

    /// A server that joins is stopped until a test starts it. One that leaves goes on without a vote.
    fn adopt(&mut self, membership: Membership, now: Now) {
        for id in membership.servers.keys().copied() {
            let index = self.find_member(id).unwrap_or_else(|| {
                self.members.push(Member { role: Role::Stopped, ..Member::new(id, now) });
                let index = MemberIndex(self.members.len() - 1);
                self.copy_leader(index);
                index
            });
            self.members[index.0].is_observer = !membership.is_voter(id);
        }
        if self.moves_leader(&membership) {
            let leader = self.the_ensemble_mut().leader.take();
            let successor = self.member_indexes().find(|index| {
                let member = self.member(*index);
                Some(*index) != leader && member.is_reachable() && membership.is_voter(member.id)
            });
            let successor = successor.map(|index| self.member(index).id);
            let winner = &mut self.the_ensemble_mut().next_election.winner;
            *winner = winner.or(successor);
        }
        self.the_ensemble_mut().set_membership(membership);
    }

    /// Whether the followers would have to reach the leader at another address.
    fn moves_leader(&self, next: &Membership) -> bool {
        let Some(leader) = self.the_ensemble().leader else { return false };
        let addresses = |membership: &Membership| {
            let peers = &membership.servers.get(&self.member(leader).id)?.peer_addresses;
            Some(peers.iter().map(|peer| (peer.host.clone(), peer.quorum_port)).collect::<Vec<_>>())
        };
        addresses(next).is_some_and(|new| Some(new) != addresses(&self.the_ensemble().membership))
    }
}

/// The transaction of a reconfig that has been planned.
pub(crate) fn config_change(planned: &Result<Membership, ErrorCode>) -> Change<'static> {
    match planned {
        Ok(membership) => {
            let data = Some(membership.to_string().into_bytes().into());
            Change::SetData { path: CONFIG_PATH.into(), data, version: -1 }
        }
        Err(error) => Change::Failed(*error),
    }
}

/// Reads Java properties, in which a comma also ends a line.
fn whole(members: &str, over_limit: ErrorCode) -> Result<Membership, ErrorCode> {
    let (text, mut properties) = (members.replace(',', "\n"), BTreeMap::new());
    PropertiesIter::new_with_encoding(text.as_bytes(), UTF_8)
        .read_into(|key, value| drop(properties.insert(key, value)))
        .map_err(|_| UNCAUGHT)?;
    let version = properties.remove("version");
    if properties.keys().any(|key| !key.starts_with("server.") && !Groups::is_key(key)) {
        return Err(BAD);
    }
    if version.is_some_and(|version| i64::from_str_radix(&version, 16).is_err()) {
        return Err(UNCAUGHT);
    }
    let (mut membership, mut groups) = (Membership::default(), Groups::default());
    let code = |error| match error {
        GroupError::TwoGroups(_) | GroupError::NoGroup(_) => BAD,
        GroupError::NotANumber(_) | GroupError::NoWeight(_) => UNCAUGHT,
    };
    for (key, value) in &properties {
        match key.strip_prefix("server.") {
            Some(id) => membership.servers.extend([server(id, value, over_limit)?]),
            None => groups.put(key, value).map_err(code)?,
        }
    }
    membership.groups = groups.complete(membership.voters()).map_err(code)?;
    Ok(membership)
}

fn amend(
    servers: &mut BTreeMap<u8, ServerSpec>,
    joining: Option<&str>,
    leaving: Option<&str>,
    over_limit: ErrorCode,
) -> Result<(), ErrorCode> {
    for item in pieces(leaving.unwrap_or_default(), ',') {
        let leaver: i64 = item.parse().map_err(|_| UNCAUGHT)?;
        servers.retain(|id, _| i64::from(*id) != leaver);
    }
    for item in pieces(joining.unwrap_or_default(), ',') {
        let parts: Vec<_> = pieces(item, '=').collect();
        let [name, value] = parts[..] else { return Err(BAD) };
        let (id, spec) = server(name.rsplit('.').next().unwrap_or(name), value, over_limit)?;
        spec.client.as_ref().ok_or(BAD)?;
        servers.insert(id, spec);
    }
    Ok(())
}

fn pieces(list: &str, separator: char) -> impl Iterator<Item = &str> {
    list.split(separator).map(str::trim).filter(|piece| !piece.is_empty())
}

fn server(id: &str, value: &str, over_limit: ErrorCode) -> Result<(u8, ServerSpec), ErrorCode> {
    let id: i64 = id.parse().map_err(|_| UNCAUGHT)?;
    let spec: ServerSpec = value.trim().parse().map_err(|error| match error {
        SpecError::NotAPort(number) if number.parse::<i32>().is_ok() => UNCAUGHT,
        _ => BAD,
    })?;
    if spec.peer_addresses.iter().any(|peer| peer.quorum_port == peer.election_port) {
        return Err(BAD);
    }
    Ok((id.try_into().map_err(|_| over_limit)?, spec))
}
