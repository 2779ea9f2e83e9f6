//! Answering the connections of other members, whatever this one's role.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::{self, ErrorKind, Write};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use openraft::LogIdOptionExt;
use openraft::raft::{AppendEntriesRequest, StreamAppendResult, VoteRequest};
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::Instant;
use zoolet_state::MEMBERS_MAX;

use crate::machine::{Contents, RaftSnapshot, SnapshotData};
use crate::member::{Member, NewFollower};
use crate::net::{Budget, Hello, Link, Ports, Purpose, Receiver, SnapshotPart, within};
use crate::types::{Address, MemberId, Types, Vote};

const CONNECTIONS_MAX: usize = 256;
/// Of the connections that have sent no hello yet, the oldest makes way for a new one. So idle
/// strangers keep no member out.
const UNNAMED_MAX: usize = 128;
/// A leader with nothing to append connects again when it has something.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// No log gets this far, and counting on from here could overflow.
const COUNT_MAX: u64 = u64::MAX / 2;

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
                    Some((link, hello)) => answer(&member, link, hello, &room).await,
                    None => Ok(()),
                }
            };
            if let Err(error) = answering.await {
                note_failure(&member, peer, &error);
            }
        });
    };
    let own_address = || member.host.membership().1.peer_addresses.swap_remove(0);
    loop {
        let address = ports.address.clone();
        tokio::select! {
            () = ports.serve(&welcome) => unreachable!("it never returns"),
            Ok(()) = async { applied.wait_for(|_| own_address() != address).await.map(drop) } => {}
        }
        ports = Ports::unbound(&member.settings, own_address());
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
    mut link: Link,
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
            note_looking(member, hello.from.into(), is_news, address).await;
            link.sender.reply(&member.status()).await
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
        (Purpose::Replicate, Some(floor)) => append(member, link, floor.term).await,
        (Purpose::Snapshot(leader), Some(floor)) => {
            check_leader(leader, floor.term)?;
            let snapshot = receive_snapshot(member, &mut link.receiver, leader).await?;
            let installed = member.raft.install_full_snapshot(leader, snapshot).await;
            link.sender.reply(&installed.map_err(io::Error::other)?).await
        }
    }
}

/// Why the sender is none of this ensemble's other members.
fn stranger(member: &Member, Hello { from, to, cluster, purpose }: &Hello) -> Option<String> {
    let own = member.settings.id;
    // One that has no data yet may ask and follow, but can change nothing.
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

async fn append(member: &Arc<Member>, link: Link, floor_term: u64) -> io::Result<()> {
    let Link { receiver, mut sender } = link;
    let requests =
        stream::unfold((Arc::clone(member), receiver), move |(member, mut receiver)| async move {
            let request = within(IDLE_TIMEOUT, receiver.receive()).await;
            match request.and_then(|request| check_append(request, floor_term)) {
                Ok(request) => {
                    if request.vote.leader_id.term >= member.store.term() {
                        member.heard.send_replace(Some((request.vote, Instant::now())));
                    }
                    Some((request, (member, receiver)))
                }
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    member.warn_once(format!("closed a connection from a leader: {error}"));
                    None
                }
                Err(_) => None,
            }
        });
    let mut results = pin!(member.raft.stream_append(requests));
    while let Some(Ok(result)) = results.next().await {
        let result: StreamAppendResult<Types> = result.map_err(Into::into);
        within(member.settings.patience(), sender.reply(&result)).await?;
    }
    Ok(())
}

/// openraft takes for granted that a request makes sense.
fn check_append(
    request: AppendEntriesRequest<Types>,
    floor_term: u64,
) -> io::Result<AppendEntriesRequest<Types>> {
    check_leader(request.vote, floor_term)?;
    let mut last = request.prev_log_id;
    let mut is_sound = last.is_none_or(|last| last.index < COUNT_MAX);
    for entry in &request.entries {
        is_sound = is_sound && entry.log_id.index == last.next_index() && Some(entry.log_id) > last;
        last = Some(entry.log_id);
    }
    let term = request.vote.leader_id.term;
    match is_sound && last.is_none_or(|last| last.leader_id.term <= term) {
        true => Ok(request),
        false => Err(io::Error::new(ErrorKind::InvalidData, "its entries are out of order")),
    }
}

fn check_leader(leader: Vote, floor_term: u64) -> io::Result<()> {
    let is_sound = leader.committed && leader.leader_id.voted_for <= u8::MAX.into();
    match is_sound && (floor_term..COUNT_MAX).contains(&leader.leader_id.term) {
        true => Ok(()),
        false => Err(io::Error::new(ErrorKind::InvalidData, "it is no leader, or a deposed one")),
    }
}

/// It goes through a file, so that only the tree takes memory.
async fn receive_snapshot(
    member: &Member,
    receiver: &mut Receiver,
    leader: Vote,
) -> io::Result<RaftSnapshot> {
    let mut next = async || within(member.settings.patience(), receiver.receive()).await;
    let malformed = || io::Error::other("a snapshot is malformed");
    let SnapshotPart::Header(header) = next().await? else { return Err(malformed()) };
    let last = header.meta.last_log_id.ok_or_else(malformed)?;
    if last.index > COUNT_MAX || last.leader_id.term > leader.leader_id.term {
        return Err(malformed());
    }
    let mut file = member.snapshots.scratch_file()?;
    // Whole paths take more room than the names in the tree do.
    let mut room = (member.settings.tree_bytes_max as u64).saturating_mul(16).max(1 << 30);
    loop {
        match next().await? {
            SnapshotPart::Bytes(bytes) => {
                let too_large =
                    || io::Error::other("a snapshot is too large (zoolet.maxTreeBytes)");
                room = room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
                file.write_all(&bytes).map_err(io::Error::other)?;
            }
            SnapshotPart::End => break,
            SnapshotPart::Header(_) => return Err(malformed()),
        }
    }
    let read = member.snapshots.read(Contents::File(file), &header.notes).await?;
    tracing::info!("received a snapshot from member {}", leader.leader_id.voted_for);
    let (meta, contents) = (header.meta.clone(), Contents::Read(read.into()));
    Ok(RaftSnapshot { meta, snapshot: SnapshotData { header: *header, contents } })
}
