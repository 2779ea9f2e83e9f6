//! Looking at sessions, and making trouble for them.

use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use zoolet_protocol::SessionId;
use zoolet_state::NodeKind;
use zoolet_trace::hex;

use super::{Controls, WatchInfo, nodes};
use crate::engine::{Core, Guard};
use crate::error::ControlError;

/// How long a real member waits for the others to commit an expiry.
const EXPIRY_PATIENCE: Duration = Duration::from_secs(30);

/// A live session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SessionInfo {
    /// The id that its client knows too.
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub id: SessionId,
    /// As negotiated.
    pub timeout_ms: i32,
    /// The client's address, while it is connected.
    #[cfg_attr(feature = "http", schema(value_type = Option<String>))]
    pub address: Option<SocketAddr>,
    /// The index of the endpoint that it uses, while it is connected.
    pub endpoint: Option<usize>,
    /// Whether it is cut off until it is healed.
    pub partitioned: bool,
    /// The paths of its ephemeral nodes, sorted.
    pub ephemerals: Vec<String>,
    /// Its watches, sorted by path.
    pub watches: Vec<WatchInfo>,
    /// The name of the endpoint that it last used, if that has one.
    pub endpoint_name: Option<String>,
    /// In an ensemble, the member that it last used.
    pub member: Option<u8>,
    /// How many ephemeral nodes it has, listed or not.
    pub ephemeral_count: usize,
    /// How many watches it has, listed or not.
    pub watch_count: usize,
}

/// Which sessions to list, and how much of each. The default is all of everything.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::IntoParams))]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(feature = "http", into_params(parameter_in = Query))]
#[must_use]
pub struct SessionFilter {
    /// Only the sessions that last used the endpoint with this name or index.
    pub(crate) endpoint: Option<String>,
    /// How many sessions to pass over.
    pub(crate) offset: Option<usize>,
    /// At most this many sessions.
    pub(crate) limit: Option<usize>,
    /// At most this many ephemerals and this many watches of each.
    pub(crate) item_limit: Option<usize>,
}

impl SessionFilter {
    /// Only the sessions that last used the endpoint with this name, or this index in decimal.
    pub fn endpoint(self, name: impl Into<String>) -> Self {
        Self { endpoint: Some(name.into()), ..self }
    }

    /// Only the sessions whose places are in `page`.
    pub fn page(self, page: std::ops::Range<usize>) -> Self {
        Self { offset: Some(page.start), limit: Some(page.len()), ..self }
    }

    /// At most `count` ephemerals and `count` watches of each session.
    pub fn item_limit(self, count: usize) -> Self {
        Self { item_limit: Some(count), ..self }
    }
}

impl Controls {
    /// The live sessions, sorted by id. On a standalone server that is oldest first.
    pub fn sessions(&self) -> Vec<SessionInfo> {
        self.sessions_with(&SessionFilter::default()).expect("the default names no endpoint")
    }

    /// Those of the [`sessions`](Self::sessions) that `filter` picks.
    ///
    /// # Errors
    ///
    /// If it names an endpoint that there is not.
    pub fn sessions_with(&self, filter: &SessionFilter) -> Result<Vec<SessionInfo>, ControlError> {
        let mut ids: Vec<_> =
            sessions_at(&self.engine.lock(), filter.endpoint.as_deref())?.collect();
        ids.sort_unstable();
        let page = ids
            .into_iter()
            .skip(filter.offset.unwrap_or(0))
            .take(filter.limit.unwrap_or(usize::MAX));
        Ok(page
            .filter_map(|id| self.describe(id, filter.item_limit.unwrap_or(usize::MAX)))
            .collect())
    }

    /// Ends a session. On return its ephemeral nodes are gone, and the events are queued. Its
    /// client finds out when it reconnects.
    ///
    /// # Errors
    ///
    /// If there is no such session, or an ensemble has no leader.
    pub fn expire(&self, session: impl Into<SessionId>) -> Result<(), ControlError> {
        let session = session.into();
        having(self.engine.lock_on_any_server("expire"), session)?.expire(session)?;
        self.wait_for_expiry(session)
    }

    /// [Expires](Self::expire) the session that owns an ephemeral node, and returns its id.
    ///
    /// # Errors
    ///
    /// If there is no such node, it is not ephemeral, or an ensemble has no leader.
    pub fn expire_owner(&self, path: &str) -> Result<SessionId, ControlError> {
        nodes::check_path(path)?;
        let mut core = self.engine.lock_on_any_server("expire_owner");
        let node = core.state().tree().get(path).ok_or_else(|| nodes::missing(path))?;
        let NodeKind::Ephemeral(owner) = node.kind() else {
            let reason = format!("{path} is not ephemeral, so it has no owner");
            return Err(ControlError::Conflict(reason));
        };
        core.expire(owner)?;
        drop(core);
        self.wait_for_expiry(owner).map(|()| owner)
    }

    /// Closes a session's connection, if it has one. The session lives on.
    ///
    /// # Errors
    ///
    /// If there is no such session, or it uses another real member than this one.
    pub fn disconnect(&self, session: impl Into<SessionId>) -> Result<(), ControlError> {
        let session = session.into();
        let mut core = having(self.engine.lock_on_any_server("disconnect"), session)?;
        if let Some(id) = core.state().other_owner(session) {
            return Err(ControlError::Conflict(format!(
                "session {session} last used member {id}, which is another process; \
                 ask that member, or simulate them all with --ensemble"
            )));
        }
        core.disconnect(session, "a control disconnected it");
        Ok(())
    }

    /// Cuts a session off, as a network that loses every packet would. Its connection stays open
    /// and silent, and so does each that it opens, until [`heal`](Self::heal). It can expire
    /// meanwhile, and its client will not know.
    ///
    /// A client that opens a new session gets away. To keep it cut off, give it an
    /// [endpoint of its own](Self::add_endpoint), and [silence](Self::silence_endpoint) that.
    ///
    /// # Errors
    ///
    /// If there is no such session, or too many have been left partitioned.
    pub fn partition(&self, session: impl Into<SessionId>) -> Result<(), ControlError> {
        let session = session.into();
        having(self.engine.lock_for("partition")?, session)?.partition(session)
    }

    /// The sessions that are partitioned, those that have expired meanwhile included.
    pub fn partitions(&self) -> Vec<SessionId> {
        self.engine.lock().gate().partitioned.iter().copied().collect()
    }

    /// Ends a partition, also of a session that has expired. The silent connections close, so the
    /// client reconnects at once.
    ///
    /// # Errors
    ///
    /// If the session is neither live nor partitioned.
    pub fn heal(&self, session: impl Into<SessionId>) -> Result<(), ControlError> {
        let session = session.into();
        let core = &mut *self.engine.lock_for("heal")?;
        if !core.gate().partitioned.contains(&session) && core.state().session(session).is_none() {
            return Err(missing(session));
        }
        core.heal(|other| other == session);
        Ok(())
    }

    /// Keeps sessions from timing out, such as while a client sits at a breakpoint.
    /// [`expire`](Self::expire) still works.
    ///
    /// # Panics
    ///
    /// On a real member, since another may lead at any time.
    pub fn pause_expiry(&self) {
        self.try_pause_expiry().unwrap_or_else(|refusal| panic!("{refusal}"));
    }

    pub(crate) fn try_pause_expiry(&self) -> Result<(), ControlError> {
        self.engine.lock_for("pause_expiry").map(|mut core| core.pause_expiry(true))
    }

    /// Lets sessions time out again, each after a full timeout.
    pub fn resume_expiry(&self) {
        self.engine.lock_on_any_server("resume_expiry").pause_expiry(false);
    }

    /// A real member has only proposed it so far.
    fn wait_for_expiry(&self, session: SessionId) -> Result<(), ControlError> {
        let is_over = |core: &Core| match core.state() {
            state if !state.is_replica() || state.session(session).is_none() => Ok(Some(())),
            state if state.can_expire(session) => Ok(None),
            _ => Err(ControlError::Timeout(format!(
                "this member has lost its leader, so session {session} may or may not expire"
            ))),
        };
        let describe = |_: &Core| format!("the expiry of session {session} is not committed");
        self.engine.wait_for(EXPIRY_PATIENCE, is_over, describe)
    }

    /// `None` if the session has ended. The long lists are made outside the lock.
    pub(super) fn describe(&self, id: SessionId, items_max: usize) -> Option<SessionInfo> {
        let core = self.engine.lock();
        let (session, owner) = (core.state().session(id)?.clone(), core.state().owner_of(id));
        let (member, origin) = (core.state().member(owner), core.gate().origin(id));
        let connection = member.connection_of(id).map(|connection| core.connection(connection));
        let mut info = SessionInfo {
            id,
            timeout_ms: session.timeout_ms,
            address: connection.map(|connection| connection.peer),
            endpoint: connection.map(|connection| connection.endpoint.index),
            partitioned: core.gate().partitioned.contains(&id),
            ephemerals: Vec::new(),
            watches: Vec::new(),
            endpoint_name: origin.and_then(|origin| origin.endpoint.name.clone()),
            member: origin.and_then(|origin| origin.endpoint.member_id),
            ephemeral_count: session.ephemeral_count(),
            watch_count: member.watches().count_of(id),
        };
        drop(core);
        let mut ephemerals = session.ephemerals();
        ephemerals.sort_unstable();
        info.ephemerals.extend(ephemerals.into_iter().take(items_max).map(String::from));
        info.watches.extend(self.watches_of(id, owner).take(items_max.min(info.watch_count)));
        Some(info)
    }
}

/// The sessions that last used `endpoint`, or all of them, in no particular order.
pub(super) fn sessions_at<'a>(
    core: &'a Core,
    endpoint: Option<&str>,
) -> Result<impl Iterator<Item = SessionId> + use<'a>, ControlError> {
    let index =
        endpoint.map(|name| core.endpoints().find(name)).transpose()?.map(|found| found.index);
    let last_index = |id| core.gate().origin(id).map(|origin| origin.endpoint.index);
    let ids = core.state().session_ids();
    Ok(ids.filter(move |id| index.is_none() || index == last_index(*id)))
}

fn having(core: Guard<'_>, session: SessionId) -> Result<Guard<'_>, ControlError> {
    core.state().session(session).ok_or_else(|| missing(session))?;
    Ok(core)
}

fn missing(session: SessionId) -> ControlError {
    ControlError::not_found(format!("session {session}"))
}
