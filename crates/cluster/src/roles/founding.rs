//! The first leader puts the tree that it has started with into the log, for all to begin from.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};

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
        commit(Command::Seed { offset, bytes: bytes.into() }).await?;
        offset += count;
    }
    let zxid = member.imported().zxid;
    let epoch = imports.values().map(|it| it.epoch).max().unwrap_or(0);
    let seed = Imported { epoch, ..member.imported() };
    let vouches = |id| imports.get(&id).is_some_and(|it| it.is_from_voter && it.zxid <= zxid);
    let is_from_quorum = member.voters().is_quorum(vouches);
    let founding = Founding { cluster: fastrand::u64(..), seed, is_from_quorum };
    commit(Command::Found { founding, notes: notes.into() }).await?;
    match zxid {
        0 => tracing::info!("formed a new ensemble"),
        _ => tracing::info!("formed a new ensemble from this member's data, up to {}", Zxid(zxid)),
    }
    Ok(())
}
