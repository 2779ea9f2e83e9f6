//! Taking a leader's entries and snapshots, and handing the sound ones to openraft.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use openraft::LogIdOptionExt;
use openraft::raft::{AppendEntriesRequest, SnapshotResponse, StreamAppendResult};
use tokio::time::{Instant, timeout};

use crate::machine::{Contents, Header, RaftSnapshot, SnapshotData};
use crate::member::Member;
use crate::net::{Link, Receiver, SnapshotPart, within};
use crate::types::{Types, Vote};

/// A leader with nothing to append connects again when it has something.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// No log gets this far, and counting on from here could overflow.
pub(super) const COUNT_MAX: u64 = u64::MAX / 2;

pub(super) async fn append(member: &Arc<Member>, link: Link) -> io::Result<()> {
    let Link { receiver, mut sender } = link;
    let requests =
        stream::unfold((Arc::clone(member), receiver), move |(member, mut receiver)| async move {
            let request = within(IDLE_TIMEOUT, receiver.receive()).await;
            match request.and_then(check_append) {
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
    // As in Apache, what is still on its way from a leader is lost with that leader.
    let own = Arc::clone(member);
    let requests = requests.take_until(async move { own.leader_lost.notified().await });
    let mut results = pin!(member.raft.stream_append(requests));
    while let Some(Ok(result)) = results.next().await {
        let result: StreamAppendResult<Types> = result.map_err(Into::into);
        within(member.settings.patience(), sender.reply(&result)).await?;
    }
    Ok(())
}

/// openraft takes for granted that a request makes sense.
fn check_append(request: AppendEntriesRequest<Types>) -> io::Result<AppendEntriesRequest<Types>> {
    check_leader(request.vote)?;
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

fn check_leader(leader: Vote) -> io::Result<()> {
    let is_sound = leader.committed && leader.leader_id.voted_for <= u8::MAX.into();
    match is_sound && leader.leader_id.term < COUNT_MAX {
        true => Ok(()),
        false => Err(io::Error::new(ErrorKind::InvalidData, "it is no leader")),
    }
}

pub(super) async fn take_snapshot(member: &Member, mut link: Link, leader: Vote) -> io::Result<()> {
    check_leader(leader)?;
    let (header, file) = receive_snapshot(member, &mut link.receiver, leader).await?;
    let mut installing = pin!(install_snapshot(member, leader, header, file));
    loop {
        let installed = timeout(member.settings.ping_interval(), &mut installing).await;
        let installed = installed.ok().transpose()?;
        link.sender.reply(&installed).await?;
        if installed.is_some() {
            return Ok(());
        }
    }
}

/// It goes through a file, so that only the tree takes memory.
async fn receive_snapshot(
    member: &Member,
    receiver: &mut Receiver,
    leader: Vote,
) -> io::Result<(Header, File)> {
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
            SnapshotPart::End => return Ok((*header, file)),
            SnapshotPart::Header(_) => return Err(malformed()),
        }
    }
}

async fn install_snapshot(
    member: &Member,
    leader: Vote,
    header: Header,
    file: File,
) -> io::Result<SnapshotResponse<Types>> {
    let read = member.snapshots.read(Contents::File(file), &header.notes).await?;
    tracing::info!("received a snapshot from member {}", leader.leader_id.voted_for);
    let (meta, contents) = (header.meta.clone(), Contents::Read(read.into()));
    let snapshot = RaftSnapshot { meta, snapshot: SnapshotData { header, contents } };
    member.raft.install_full_snapshot(leader, snapshot).await.map_err(io::Error::other)
}
