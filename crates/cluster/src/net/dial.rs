//! Opening a connection to another member.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpStream;
use zoolet_state::{Membership, PeerAddress, bracketed};

use super::link::{Link, within};
use super::messages::{Hello, Purpose};
use crate::host::Host;
use crate::identity::Identity;
use crate::settings::Settings;
use crate::types::{Address, MemberId};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Dialer {
    pub settings: Arc<Settings>,
    pub identity: Identity,
    pub host: Arc<dyn Host>,
}

impl Dialer {
    pub fn address_of(peer: &PeerAddress) -> Address {
        format!("{}:{}", bracketed(&peer.host), peer.quorum_port)
    }

    /// Where the settings say that a member is.
    pub fn configured_address(&self, id: MemberId) -> Option<Address> {
        self.settings.addresses.get(&id.try_into().ok()?).map(Self::address_of)
    }

    /// Where the last reconfig that this member has applied puts another.
    fn reconfigured_address(&self, id: MemberId) -> Option<Address> {
        let membership = Some(self.host.membership().0).filter(Membership::is_from_reconfig)?;
        let line = membership.servers.get(&id.try_into().ok()?)?;
        Some(Self::address_of(&line.peer_addresses[0])).filter(|address| !is_wildcard(address))
    }

    /// The name is resolved each time, since a member may come back at another address.
    pub async fn dial(&self, to: MemberId, address: &str, purpose: Purpose) -> io::Result<Link> {
        let address = match address {
            "" => self.configured_address(to),
            _ => Some(address.into()),
        };
        let mut address = address.ok_or_else(|| io::Error::other("the settings do not list it"))?;
        let hello = Hello { from: self.settings.id, to, cluster: self.identity.cluster(), purpose };
        // A member moves as it applies a reconfig, and its leader may die before it has logged that.
        let moved = self.reconfigured_address(to).filter(|it| *it != address);
        let limit = if moved.is_some() { CONNECT_TIMEOUT / 2 } else { CONNECT_TIMEOUT };
        let mut stream = within(limit, TcpStream::connect(&address)).await;
        if let Some(moved) = moved.filter(|_| stream.is_err()) {
            (stream, address) = (within(limit, TcpStream::connect(&moved)).await, moved);
        }
        let stream = stream.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot connect to {address}: {error}"))
        })?;
        let opening = Link::open(
            stream,
            split(&address).map_or("", |(host, _)| host),
            &hello,
            &self.settings,
        );
        within(self.settings.patience(), opening).await
    }
}

/// The host and the port.
pub(crate) fn split(address: &str) -> Option<(&str, u16)> {
    let (host, port) = address.rsplit_once(':')?;
    Some((host.trim_matches(['[', ']']), port.parse().ok()?))
}

/// A member's own line often says `0.0.0.0`, which tells another member nothing.
pub(crate) fn is_wildcard(address: &str) -> bool {
    split(address).is_some_and(|(host, _)| host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified()))
}
