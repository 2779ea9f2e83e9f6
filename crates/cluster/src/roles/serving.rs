//! Serving clients under a leader, which may be this member itself.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, interval, timeout};
use zoolet_protocol::Zxid;
use zoolet_state::{PeerType, Role};

use super::last_reconfig;
use crate::machine::Applied;
use crate::member::Member;
use crate::net::ToLeader;
use crate::types::{Batch, Founding};

/// A leader may drop an entry without a word, so the request to join is repeated.
const JOIN_INTERVAL: Duration = Duration::from_millis(500);

/// Why a member no longer follows or leads.
pub(super) enum End {
    Lost(String),
    /// It cannot go on at all.
    Failed(io::Error),
}

impl End {
    pub fn lost(why: impl ToString) -> Self {
        Self::Lost(why.to_string())
    }
}

/// Joins, takes clients, and sends their batches. It returns `Ok` if it must join anew.
pub(super) async fn serve(
    member: &Member,
    leader_id: u8,
    to_leader: &mpsc::Sender<ToLeader>,
) -> Result<(), End> {
    let send = async |message| to_leader.send(message).await.map_err(End::lost);
    let (nonce, mut applied) = (fastrand::u64(..), member.applied.clone());
    // Once its own join is applied, the member has all that was committed before.
    let joined = loop {
        send(ToLeader::Join { nonce }).await?;
        let is_joined = |it: &Applied| it.stream.is_some_and(|stream| stream.0 == nonce);
        if let Ok(joined) = timeout(JOIN_INTERVAL, applied.wait_for(is_joined)).await {
            break joined.map_err(End::lost)?.clone();
        }
    };
    let (Some(founding), Some((_, stream))) = (joined.founding, joined.stream) else {
        unreachable!("only an ensemble that has been founded has streams");
    };
    if !member.has_served.load(Relaxed) {
        finish_import(member, founding).await.map_err(End::Failed)?;
        member.has_served.store(true, Relaxed);
    }

    let is_observer = || member.host.membership().1.peer_type == PeerType::Observer;
    let (role, doing) = match is_observer() {
        _ if leader_id == member.settings.id => (Role::Leader, "leading".into()),
        true => (Role::Observer, format!("observing member {leader_id}")),
        false => (Role::Follower, format!("following member {leader_id}")),
    };
    member.host.take_role(role, leader_id);
    tracing::info!("member {} is serving, and is {doing}", member.settings.id);
    member.warnings.lock().clear();
    member.told_addresses.send_replace(Default::default());
    send(ToLeader::Serving { is_observer: role == Role::Observer }).await?;

    let has_new_type = |now: &Applied| {
        role != Role::Leader
            && is_observer() != (role == Role::Observer)
            && is_observer() != now.voters.contains(member.id())
            && now.voters.0.len() == 1
    };
    let is_over = |now: &Applied| {
        (now.stream, now.installs) != (joined.stream, joined.installs) || has_new_type(now)
    };
    tokio::select! {
        biased;
        _ = applied.wait_for(is_over) => Ok(()),
        Err(error) = last_reconfig::keep_saved(member) => Err(End::Failed(error)),
        Err(end) = send_batches(member, stream, to_leader) => Err(end),
    }
}

async fn send_batches(
    member: &Member,
    stream: u64,
    to_leader: &mpsc::Sender<ToLeader>,
) -> Result<Infallible, End> {
    let (mut sent, mut looks) = (0, interval(member.settings.ping_interval()));
    let mut progress = (0, Instant::now());
    loop {
        tokio::select! {
            items = member.host.next_batch() => {
                let applied = member.own_batches.load(Relaxed);
                if applied == sent {
                    progress = (applied, Instant::now());
                }
                let batch = Batch { stream, number: sent, items: items.into() };
                to_leader.send(ToLeader::Batch(batch)).await.map_err(End::lost)?;
                sent += 1;
            }
            _ = looks.tick() => match member.own_batches.load(Relaxed) {
                applied if applied == sent || applied != progress.0 => {
                    progress = (applied, Instant::now());
                }
                _ if progress.1.elapsed() > member.settings.patience() => {
                    return Err(End::lost("its clients' writes are not being committed"));
                }
                _ => {}
            },
        }
    }
}

/// Sets aside the files that the member has started from, if the ensemble has all that they hold.
async fn finish_import(member: &Member, founding: Founding) -> io::Result<()> {
    let (own, seed) = (Zxid(member.imported().zxid), Zxid(founding.seed.zxid));
    let is_its_own = member.directory.import().and_then(|it| it.cluster) == Some(founding.cluster);
    if own > seed && !founding.is_from_quorum && !is_its_own {
        return Err(io::Error::other(format!(
            "this member's data goes up to zxid {own}, but the ensemble was formed without it, from \
             zxid {seed}. To keep this data, stop all members, delete version-2 in the others' \
             directories and version-2/zoolet-member in this one's, and start this one first. To \
             drop it, delete version-2 here"
        )));
    }
    let directory = Arc::clone(&member.directory);
    spawn_blocking(move || directory.finish_import()).await?.map_err(io::Error::other)
}
