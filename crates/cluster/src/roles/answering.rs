//! Answering the connections of other members, whatever this one's role.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use openraft::raft::VoteRequest;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::Instant;
use zoolet_state::{MEMBERS_MAX, PeerAddress};

use super::replicating::{COUNT_MAX, append, take_snapshot};
use crate::member::{Member, NewFollower};
use crate::net::{Budget, Hello, Link, Ports, Purpose, is_wildcard, split, within};
use crate::types::{Address, MemberId, Types};

const CONNECTIONS_MAX: usize = 256;
/// Of the connections that have sent no hello yet, the oldest makes way for a new one. So idle
/// strangers keep no member out.
const UNNAMED_MAX: usize = 128;

/// Listens at this member's address, also when a reconfig changes that.
pub(crate) async fn answer_peers(member: &Arc<Member>, mut ports: Ports) -> Infallible {
    let (room, mut applied) = (Arc::new(Semaphore::new(CONNECTIONS_MAX)), member.applied.clone());
    let budget = Budget::new(member.settings.frame_bytes_max());
    let unnamed = Mutex::new(VecDeque::<oneshot::Sender<()>>::new());
    let welcome = |stream, peer: SocketAddr| {
        let (place, displaced) = oneshot::channel();
        let mut unnamed = unnamed.lock();
        unnamed.retain(|place| !place.is_closed());
        if unnamed.len() >= UNNAMED_MAX {
            unnamed.pop_front();
        }
        unnamed.push_back(place);
        let (member, room, budget) = (Arc::clone(member), Arc::clone(&room), budget.clone());
        tokio::spawn(async move {
            let answering = async {
                match greet(&member, stream, &budget, displaced).await? {
                    Some((link, hello)) => answer(&member, (link, peer), hello, &room).await,
                    None => Ok(()),
                }
            };
            if let Err(error) = answering.await {
                note_failure(&member, peer, &error);
            }
        });
    };
    let mut told = member.told_addresses.subscribe();
    loop {
        let address = ports.address.clone();
        let has_moved = || own_address(member) != address;
        tokio::select! {
            () = ports.serve(&welcome) => unreachable!("it never returns"),
            () = async { drop(applied.wait_for(|_| has_moved()).await) } => {}
            () = async { while told.changed().await.is_ok() && !has_moved() {} } => {}
        }
        ports = Ports::unbound(&member.settings, own_address(member));
    }
}

/// That of its line, unless the others have moved it while it was away.
fn own_address(member: &Member) -> PeerAddress {
    let line = member.host.membership().1.peer_addresses.swap_remove(0);
    let told = member.told_addresses.borrow().get(&member.id()).cloned();
    match told.as_deref().and_then(split) {
        Some((host, port)) if port != line.quorum_port => {
            PeerAddress { host: host.into(), quorum_port: port, election_port: port }
        }
        _ => line,
    }
}

fn note_failure(member: &Member, peer: SocketAddr, error: &io::Error) {
    let text = format!("closed a connection from {} on a port between members: {error}", peer.ip());
    match error.kind() {
        ErrorKind::Other | ErrorKind::InvalidData => member.warn_once(text),
        _ => tracing::debug!("{text}"),
    }
}

async fn greet(
    member: &Member,
    stream: TcpStream,
    budget: &Budget,
    displaced: oneshot::Receiver<()>,
) -> io::Result<Option<(Link, Hello)>> {
    let hosts = || {
        let lines = member.host.membership().0.servers.into_values();
        lines.flat_map(|line| line.peer_addresses).map(|address| address.host).collect()
    };
    let greeting = Link::accept(stream, &member.settings, hosts, budget);
    tokio::select! {
        biased;
        greeted = within(member.settings.patience(), greeting) => greeted,
        _ = displaced => Err(io::Error::other(format!("{UNNAMED_MAX} others wait to say who they are"))),
    }
}

async fn answer(
    member: &Arc<Member>,
    (mut link, peer): (Link, SocketAddr),
    hello: Hello,
    room: &Semaphore,
) -> io::Result<()> {
    let Ok(_place) = room.try_acquire() else {
        let why = format!("there are {CONNECTIONS_MAX} connections already, which is the limit");
        _ = link.sender.refuse(&why).await;
        return Err(io::Error::other(why));
    };
    if let Some(why) = stranger(member, &hello) {
        _ = link.sender.refuse(&why).await;
        return Err(io::Error::other(why));
    }
    match (hello.purpose, member.identity.floor()) {
        (Purpose::Status { is_news, address }, _) => {
            let address = match split(&address).filter(|_| is_wildcard(&address)) {
                Some((_, port)) => SocketAddr::new(peer.ip().to_canonical(), port).to_string(),
                None => address,
            };
            note_looking(member, hello.from.into(), is_news, address).await;
            link.sender.reply(&member.status()).await
        }
        (Purpose::Follow { .. }, _)
            if member.raft_membership().get_node(&hello.from.into()).is_none() =>
        {
            link.sender.refuse("it does not know this member").await
        }
        (Purpose::Follow { term, imported }, _) => {
            _ = member.new_followers.try_send(NewFollower { id: hello.from, term, imported, link });
            Ok(())
        }
        (_, None) => link.sender.refuse("its directory was empty").await,
        (Purpose::Vote(request), Some(floor)) => {
            let term = request.vote.leader_id.term;
            if term <= floor.term || request.last_log_id < floor.last {
                return link.sender.refuse("it may have promised more before").await;
            }
            vote(member, request, &mut link).await
        }
        (Purpose::Replicate, _) => append(member, link).await,
        (Purpose::Snapshot(leader), _) => take_snapshot(member, link, leader).await,
    }
}

/// Why the sender is none of this ensemble's other members.
fn stranger(member: &Member, Hello { from, to, cluster, purpose }: &Hello) -> Option<String> {
    let own = member.settings.id;
    // One that has no data yet may ask, and follow a leader that has reached it.
    let is_newcomer =
        cluster.is_none() && matches!(purpose, Purpose::Status { .. } | Purpose::Follow { .. });
    if *to != member.id() {
        Some(format!("member {from} looks for member {to} here, but this is member {own}"))
    } else if *from == own {
        Some(format!("two members have the id {own}"))
    } else if !is_newcomer && member.identity.cluster().is_some_and(|it| Some(it) != *cluster) {
        Some(format!("members {from} and {own} have the data of different ensembles"))
    } else {
        None
    }
}

/// A leader reaches out at once to a member that looks for it.
async fn note_looking(member: &Member, id: MemberId, is_news: bool, address: Address) {
    if is_news {
        member.news.notify_one();
    }
    if member.leadership().is_none() {
        return;
    }
    if member.raft_membership().get_node(&id).is_some() {
        _ = member.raft.trigger().reset_backoff([id]).await;
        _ = member.raft.trigger().heartbeat().await;
    }
    let is_listed = member.host.membership().0.servers.contains_key(&(id as u8));
    let mut unlisted = member.unlisted.lock();
    let has_room = unlisted.len() < MEMBERS_MAX || unlisted.contains_key(&id);
    if !is_listed && member.settings.reconfig_enabled && has_room {
        unlisted.insert(id, (address, Instant::now()));
    }
}

async fn vote(member: &Member, mut request: VoteRequest<Types>, link: &mut Link) -> io::Result<()> {
    if request.vote.committed || request.vote.leader_id.term > COUNT_MAX {
        return Err(io::Error::other("a request for a vote is malformed"));
    }
    if !member.is_looking.load(Relaxed) {
        return link.sender.refuse("it has a leader").await;
    }
    // This waives the last leader's lease. No read depends on that, and the leader is known lost.
    request.leadership_transfer_from = member.store.vote();
    link.sender.reply(&member.raft.vote(request).await.map_err(io::Error::other)?).await
}
