//! The addresses that serve the tree, and the ways in which they can fail.

use std::net::SocketAddr;
use std::time::Duration;

use serde::Serialize;
use zoolet_state::MemberIndex;

use super::{Controls, members};
use crate::engine::clock::millis;
use crate::engine::{Endpoint, EndpointState};
use crate::error::ControlError;

const NAME_BYTES_MAX: usize = 128;

/// An address that serves the tree. The endpoints of a standalone server are not replicas.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct EndpointInfo {
    /// Its place among the endpoints, from 0.
    pub index: usize,
    /// Where it listens.
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub address: SocketAddr,
    /// Whether it serves ZooKeeper clients.
    pub running: bool,
    /// What a client meets there.
    pub state: EndpointState,
    /// What it was called when it was added.
    pub name: Option<String>,
    /// In an ensemble, the member that it leads to.
    pub member: Option<u8>,
}

impl EndpointInfo {
    pub(super) fn of(endpoint: &Endpoint) -> Self {
        Self {
            index: endpoint.index,
            address: endpoint.port.address,
            running: endpoint.state() == EndpointState::Running,
            state: endpoint.state(),
            name: endpoint.name.clone(),
            member: endpoint.member_id,
        }
    }
}

impl Controls {
    /// The endpoints, in the order in which they were configured or added.
    pub fn endpoints(&self) -> Vec<EndpointInfo> {
        self.engine.lock().endpoints().iter().map(|endpoint| EndpointInfo::of(endpoint)).collect()
    }

    /// The endpoint with this name, or with this index in decimal.
    ///
    /// # Errors
    ///
    /// If there is no such endpoint.
    pub fn endpoint(&self, name: &str) -> Result<EndpointInfo, ControlError> {
        Ok(EndpointInfo::of(self.engine.lock().endpoints().find(name)?))
    }

    /// Opens a free port beside the first endpoint. Give it to one client alone, and you can cut
    /// that client off and find its sessions, whatever sessions it opens.
    ///
    /// # Errors
    ///
    /// If the name is taken, or is not a letter followed by letters, digits, `-`, `_` and `.`; or
    /// if there are 1,000 endpoints.
    pub fn add_endpoint(&self, name: &str) -> Result<EndpointInfo, ControlError> {
        self.add_endpoint_of(name, MemberIndex(0))
    }

    /// As [`add_endpoint`](Self::add_endpoint), for one member of an ensemble.
    ///
    /// # Errors
    ///
    /// Also if there is no such member.
    pub fn add_member_endpoint(&self, name: &str, id: u8) -> Result<EndpointInfo, ControlError> {
        let member = members::find(&self.engine.lock(), id)?;
        self.add_endpoint_of(name, member)
    }

    /// Drops an endpoint's clients, and each new one as it arrives. Their sessions live on. The
    /// endpoint still accepts TCP, and answers HTTP.
    ///
    /// # Errors
    ///
    /// If there is no such endpoint.
    pub fn stop_endpoint(&self, index: usize) -> Result<(), ControlError> {
        self.engine.lock_on_any_server("stop_endpoint").set_endpoint(index, EndpointState::Stopped)
    }

    /// Drops an endpoint's clients and refuses TCP, as when a server has been killed. The port
    /// stays reserved, except on macOS. A port that has to stay open for controls over HTTP closes
    /// each client's connection instead.
    ///
    /// # Errors
    ///
    /// If there is no such endpoint.
    pub fn refuse_endpoint(&self, index: usize) -> Result<(), ControlError> {
        self.engine
            .lock_on_any_server("refuse_endpoint")
            .set_endpoint(index, EndpointState::Refusing)
    }

    /// Makes an endpoint answer nothing, as when a server hangs. Its connections stay open, and it
    /// accepts new ones.
    ///
    /// # Errors
    ///
    /// If there is no such endpoint.
    pub fn silence_endpoint(&self, index: usize) -> Result<(), ControlError> {
        self.engine
            .lock_on_any_server("silence_endpoint")
            .set_endpoint(index, EndpointState::Silent)
    }

    /// Lets a stopped, refusing or silent endpoint serve again. Its silent connections close.
    ///
    /// # Errors
    ///
    /// If there is no such endpoint, or another program has taken its port.
    pub fn start_endpoint(&self, index: usize) -> Result<(), ControlError> {
        self.engine.lock_on_any_server("start_endpoint").set_endpoint(index, EndpointState::Running)
    }

    /// Does what a restart does to clients: every connection closes, and each session has a full
    /// timeout to come back. Ports, data and sessions stay.
    pub fn restart(&self) {
        self.engine.lock_on_any_server("restart").restart();
    }

    /// Takes the whole server down, for `length` by its clock or else until
    /// [`end_outage`](Self::end_outage). Every endpoint refuses TCP, and no session expires.
    ///
    /// # Panics
    ///
    /// On a real member, which cannot keep the leader from expiring sessions.
    pub fn begin_outage(&self, length: Option<Duration>) {
        self.try_begin_outage(length).unwrap_or_else(|refusal| panic!("{refusal}"));
    }

    pub(crate) fn try_begin_outage(&self, length: Option<Duration>) -> Result<(), ControlError> {
        let core = &mut *self.engine.lock_for("begin_outage")?;
        let end_ms = length.map(|length| core.now().steady_ms.saturating_add(millis(length)));
        core.begin_outage(end_ms);
        Ok(())
    }

    /// Brings the server back. Each session has a full timeout to return.
    ///
    /// # Errors
    ///
    /// If another program has taken an endpoint's port.
    pub fn end_outage(&self) -> Result<(), ControlError> {
        self.engine.lock_for("end_outage")?.end_outage()
    }

    fn add_endpoint_of(
        &self,
        name: &str,
        member: MemberIndex,
    ) -> Result<EndpointInfo, ControlError> {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        if !is_plain || name.len() > NAME_BYTES_MAX || !name.starts_with(char::is_alphabetic) {
            let rule = format!(
                "use a letter first, and up to {NAME_BYTES_MAX} letters, digits, '-', '_' and '.'"
            );
            return Err(ControlError::invalid("name", rule));
        }
        Ok(EndpointInfo::of(
            &*self.engine.lock_on_any_server("add_endpoint").add_endpoint(name, member)?,
        ))
    }
}
