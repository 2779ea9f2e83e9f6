//! Starting a member, keeping it in order, and stopping it.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::future::LocalBoxFuture;
use openraft::{Config, SnapshotPolicy, StepDownPolicy};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use zoolet_state::{MEMBERS_MAX, Role};
use zoolet_storage::MemberDirectory;

use crate::host::Host;
use crate::identity::Identity;
use crate::machine::{Applied, Machine, Snapshots};
use crate::member::{Member, NewFollower, Raft};
use crate::net::{Dialer, Ports};
use crate::roles;
use crate::settings::Settings;
use crate::store::Store;

/// Runs a member until `stop` is ready, or until it cannot go on.
///
/// Without the boxes, the caller's crate would compile all of openraft, and at its own level.
pub fn run(
    settings: Settings,
    opened: (Ports, MemberDirectory),
    host: Arc<dyn Host>,
    stop: LocalBoxFuture<'_, ()>,
) -> LocalBoxFuture<'_, io::Result<()>> {
    Box::pin(run_until(settings, opened, host, stop))
}

async fn run_until(
    settings: Settings,
    (ports, directory): (Ports, MemberDirectory),
    host: Arc<dyn Host>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let (new_followers, mut arrivals) = mpsc::channel(MEMBERS_MAX);
    let member = Arc::new(start(settings.into(), directory.into(), host, new_followers).await?);
    let outcome = tokio::select! {
        () = stop => Ok(()),
        never = roles::answer_peers(&member, ports) => match never {},
        Err(error) = roles::play(&member, &mut arrivals) => Err(error),
        Err(error) = take_snapshots(&member) => Err(error),
    };
    member.host.take_role(Role::Stopped, member.settings.id);
    let outcome = match outcome {
        Ok(()) => close(&member).await,
        failed => failed,
    };
    _ = member.raft.shutdown().await;
    // openraft words a failure of the disk at length.
    member.store.failure().map_or(outcome, |failure| Err(io::Error::other(failure)))
}

async fn start(
    settings: Arc<Settings>,
    directory: Arc<MemberDirectory>,
    host: Arc<dyn Host>,
    new_followers: mpsc::Sender<NewFollower>,
) -> io::Result<Member> {
    let store = Store::open(&directory)?;
    let identity = Identity::load(settings.id, &store)?;
    let snapshots =
        Snapshots::new(Arc::clone(&directory), store.clone(), settings.frame_bytes_max());
    let machine = Machine::open(
        (settings.id, settings.snap_count),
        Arc::clone(&host),
        identity.clone(),
        snapshots.clone(),
    )
    .await?;
    if directory.has_imported() {
        directory.withdraw_export().map_err(io::Error::other)?;
    }
    let (applied, own_batches) = (machine.applied.subscribe(), Arc::clone(&machine.own_batches));
    let dialer = Dialer {
        settings: Arc::clone(&settings),
        identity: identity.clone(),
        host: Arc::clone(&host),
    };
    let config = raft_config(&settings).into();
    let raft = Raft::new(settings.id.into(), config, dialer.clone(), store.clone(), machine).await;
    Ok(Member {
        raft: raft.map_err(io::Error::other)?,
        settings,
        host,
        store,
        identity,
        dialer,
        directory,
        snapshots,
        applied,
        own_batches,
        is_looking: true.into(),
        has_served: false.into(),
        has_straggler: false.into(),
        resigned_term: u64::MAX.into(),
        told_addresses: watch::Sender::default(),
        heard: watch::Sender::default(),
        leader_lost: Default::default(),
        news: Default::default(),
        new_followers,
        unlisted: Default::default(),
        warnings: Default::default(),
    })
}

fn raft_config(settings: &Settings) -> Config {
    // A leader takes no entries once its lease is out, so that must come after it has given up.
    let lease_ms = 2 * settings.patience().as_millis() as u64;
    Config {
        heartbeat_interval: settings.ping_interval().as_millis() as u64,
        election_timeout_min: lease_ms,
        election_timeout_max: lease_ms + 1,
        // `roles` decides when to hold an election, and when to step down.
        enable_elect: false,
        enable_leader_restore: Some(false),
        removed_leader_step_down: StepDownPolicy::Never,
        // A member's floor makes it safe to have lost its log.
        allow_log_reversion: Some(true),
        backoff: Some("5ms 10ms ...1s".into()),
        snapshot_policy: SnapshotPolicy::Never,
        max_in_snapshot_log_to_keep: settings.snap_count.min(200),
        install_snapshot_timeout: 24 * 3600 * 1000,
        api_channel_size: Some(256),
        ..Config::default()
    }
}

/// Also notices when openraft has stopped.
async fn take_snapshots(member: &Member) -> io::Result<Infallible> {
    let mut applied = member.applied.clone();
    loop {
        // The log goes with a snapshot. A straggler would then need that one, and the next.
        let Applied { is_snapshot_due, is_snapshot_overdue, .. } = *applied.borrow_and_update();
        if is_snapshot_due && (is_snapshot_overdue || !member.has_straggler.load(Relaxed)) {
            member.raft.trigger().snapshot().await.map_err(io::Error::other)?;
        }
        _ = timeout(member.settings.ping_interval(), applied.changed()).await;
        member.raft.with_raft_state(|_| ()).await.map_err(io::Error::other)?;
    }
}

/// Saves a snapshot for the next start, and one for Apache. That has all of the log, since this
/// member may not know yet that a write in it has been acknowledged.
async fn close(member: &Member) -> io::Result<()> {
    let Some(cluster) = member.identity.cluster().filter(|_| member.directory.has_imported())
    else {
        return Ok(());
    };
    let closing = member.raft.with_state_machine(|machine| Box::pin(machine.close()));
    let machine = closing.await.map_err(io::Error::other)??;
    _ = member.raft.shutdown().await;
    // The start of a log that it has lost would pass for all that it has acknowledged.
    let is_behind = member.identity.floor().is_some_and(|it| member.store.last_log_id() < it.last);
    if is_behind || !machine.apply_rest(member.store.clone()).await? {
        tracing::warn!("this member has not caught up, so it leaves no snapshot for Apache");
        return Ok(());
    }
    let (image, epoch) = member.host.image();
    member.directory.export(&image.snapshot, epoch, cluster).map_err(io::Error::other)
}
