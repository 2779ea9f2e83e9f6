//! The first leader puts the tree that it has started with into the log, for all to begin from.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};
use std::sync::atomic::Ordering::Relaxed;

use tokio::task::spawn_blocking;
use zoolet_protocol::Zxid;
use zoolet_state::Image;
use zoolet_storage::snapshot;

use crate::member::Member;
use crate::types::{Command, Founding, Imported, MemberId};

const SEED_PART_BYTES: u64 = 1 << 20;

/// `imports` are those of the leader and its followers.
pub(super) async fn found(
    member: &Member,
    imports: &BTreeMap<MemberId, Imported>,
) -> io::Result<()> {
    let zxid = member.imported().zxid;
    let vouches = |id| imports.get(&id).is_some_and(|it| it.epoch > 0 && it.zxid <= zxid);
    let is_from_quorum = member.voters().is_quorum(vouches);
    let begun = if is_from_quorum { 0 } else { member.applied.borrow().seed_zxid };
    let voting = imports.iter().filter(|(id, _)| member.voters().contains(**id));
    let latest = voting.map(|(_, import)| import.zxid).fold(begun, i64::max);
    if latest > zxid {
        member.resigned_term.store(member.store.term(), Relaxed);
        let why = format!("the member with the data up to zxid {} must lead first", Zxid(latest));
        return Err(io::Error::other(why));
    }

    let (Image { snapshot, notes }, _) = member.host.image();
    let mut file = member.snapshots.scratch_file()?;
    let writing = spawn_blocking(move || {
        snapshot::write(&snapshot, &mut file)?;
        file.rewind().map(|()| file)
    });
    let (file, mut offset) = (writing.await??, 0);
    let commit = async |command| member.raft.client_write(command).await.map_err(io::Error::other);
    loop {
        let mut bytes = Vec::new();
        let count = (&file).take(SEED_PART_BYTES).read_to_end(&mut bytes)? as u64;
        if count == 0 {
            break;
        }
        commit(Command::Seed { zxid, offset, bytes: bytes.into() }).await?;
        offset += count;
    }
    let seed = Imported { zxid, epoch: imports.values().map(|it| it.epoch).max().unwrap_or(0) };
    let founding = Founding { cluster: fastrand::u64(..), seed, is_from_quorum };
    commit(Command::Found { founding, notes: notes.into() }).await?;
    match zxid {
        0 => tracing::info!("formed a new ensemble"),
        _ => tracing::info!("formed a new ensemble from this member's data, up to {}", Zxid(zxid)),
    }
    Ok(())
}
