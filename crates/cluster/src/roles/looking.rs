//! Without a leader: asking the others how they stand, and holding an election when that fits.
//!
//! openraft's own timer would wait out a timeout after every crash. Like Apache's members, these
//! notice a closed connection at once, and wait `syncLimit` only when another falls silent.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;
use std::{fs, io};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use openraft::async_runtime::WatchReceiver;
use openraft::raft::VoteRequest;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use zoolet_state::{MEMBERS_MAX, Role};

use super::election::{Chance, Poll};
use super::last_reconfig;
use crate::identity::Floor;
use crate::member::{Member, NewFollower};
use crate::net::{Dialer, Purpose, Status, is_wildcard, within};
use crate::types::{Address, MemberId, Vote};

const POLL_PAUSE: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(250));
/// How long an election gets before the next. It doubles, for slow disks and networks.
const ELECTION_TIME: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(3));
/// How long a quorum waits for the other members, as in Apache.
const STRAGGLER_WAIT: Duration = Duration::from_millis(200);
/// After this, or up to twice this, a member no longer leaves the election to a better one.
const DEFERENCE: Duration = Duration::from_secs(1);
/// A leader that could not be followed is ignored for this long, so that there can be another.
const SHUNNING: Duration = Duration::from_millis(2500);
/// After this, the log says what the member waits for.
const QUIET: Duration = Duration::from_secs(1);

pub(super) enum Found {
    Leader(Vote),
    Leadership(Vote, Option<Box<NewFollower>>),
}

/// `last_led` is a leadership that has lost its followers, and goes on only if one comes back.
pub(super) async fn look(
    member: &Member,
    new_followers: &mut mpsc::Receiver<NewFollower>,
    last_led: Option<Vote>,
    shunned: Option<Vote>,
) -> io::Result<Found> {
    let since = Instant::now();
    member.raft.runtime_config().heartbeat(member.may_lead());
    let (mut heard, mut metrics) = (member.heard.subscribe(), member.raft.server_metrics());
    let is_fresh = |heard: &Option<(Vote, Instant)>| {
        heard.is_some_and(|(leader, when)| {
            when > since + if Some(leader) == shunned { SHUNNING } else { Duration::ZERO }
        })
    };
    let mut campaigning = pin!(campaign(member));
    loop {
        if let Some(vote) = member.leadership().filter(|vote| Some(*vote) != last_led) {
            return Ok(Found::Leadership(vote, None));
        }
        tokio::select! {
            Ok(Some((leader, _))) = async { heard.wait_for(is_fresh).await.map(|it| *it) } => {
                return Ok(Found::Leader(leader));
            }
            Some(first) = new_followers.recv() => {
                if let Some(vote) = member.leadership().filter(|it| it.leader_id.term == first.term) {
                    return Ok(Found::Leadership(vote, Some(first.into())));
                }
            }
            Ok(()) = metrics.changed() => {}
            Err(error) = &mut campaigning => return Err(error),
        }
    }
}

async fn campaign(member: &Member) -> io::Result<Infallible> {
    let (since, deference) = (Instant::now(), DEFERENCE.mul_f32(1.0 + fastrand::f32()));
    let (mut pause, mut election_time) = (POLL_PAUSE.0, ELECTION_TIME.0);
    let (mut is_news, mut is_read_only, mut could_win_since) = (true, false, None);
    let mut explained = String::new();
    let initialize_file = &member.settings.initialize_file;
    let other_voters = last_reconfig::other_voters(member)?;
    loop {
        // Each time, since an answer from a stale log replaces what it was told.
        member.told_addresses.send_modify(|told| {
            for (id, address) in other_voters.iter().flatten() {
                told.entry(*id).or_insert_with(|| address.clone());
            }
        });
        if is_news && member.identity.floor().is_some() {
            // It must not count again after the data is lost.
            _ = fs::remove_file(initialize_file);
        }
        let (poll, silent) = tokio::select! {
            answers = poll(member, is_news, since.elapsed()) => answers,
            () = member.news.notified(), if !is_news => continue,
        };
        is_news = false;
        let clusters: BTreeSet<_> = poll.statuses.values().filter_map(|it| it.cluster).collect();
        match Vec::from_iter(clusters)[..] {
            [] => {}
            [cluster] => member.identity.set_cluster(cluster).await?,
            _ => {
                member.warn_once("the other members belong to different ensembles".into());
                sleep(POLL_PAUSE.1).await;
                continue;
            }
        }
        take_addresses(member, &poll);
        let would_found = poll.has_no_log() && poll.own().floor.is_none();
        let obstacle =
            would_found.then(|| obstacle_to_founding(member, other_voters.is_some())).flatten();
        if poll.own().floor.is_none()
            && obstacle.is_none()
            && let Some(floor) = poll.floor()
        {
            take_floor(member, floor).await?;
            is_news = true;
            continue;
        }

        let chance = poll.chance();
        could_win_since =
            (chance != Chance::None).then(|| could_win_since.unwrap_or(Instant::now()));
        let wait = match chance {
            // One that is about to start may have the data to begin with.
            Chance::Best if poll.is_unseeded() && !poll.has_all(&poll.own().voters) => {
                STRAGGLER_WAIT
            }
            Chance::Best => Duration::ZERO,
            _ => deference,
        };
        if could_win_since.is_some_and(|then| then.elapsed() >= wait) {
            hold_election(member, &poll).await;
            sleep(election_time.mul_f32(1.0 + fastrand::f32() / 2.0)).await;
            election_time = (election_time * 2).min(ELECTION_TIME.1);
            continue;
        }

        let is_stuck = !poll.has_quorum() || since.elapsed() > QUIET;
        let has_lost_tree =
            || member.applied.borrow().founding.is_none() && member.directory.has_imported();
        if member.settings.read_only_mode && is_stuck && !is_read_only && !has_lost_tree() {
            is_read_only = true;
            member.host.take_role(Role::ReadOnly, member.settings.id);
        }
        let explanation = explain(&poll, &silent, obstacle.as_deref());
        if since.elapsed() > QUIET && explanation != explained {
            tracing::warn!("this member is not serving: {explanation}");
            explained = explanation;
        }
        let was_woken = timeout(pause, member.news.notified()).await.is_ok();
        pause = if was_woken { POLL_PAUSE.0 } else { (pause * 2).min(POLL_PAUSE.1) };
    }
}

fn obstacle_to_founding(member: &Member, was_reconfigured: bool) -> Option<String> {
    if member.directory.has_imported() {
        return Some(format!(
            "it has lost its log, {}, and no member that answers has one. Check dataLogDir. To go \
             on without this member's data, move version-2 out of its dataDir and dataLogDir, and \
             restart it.",
            member.directory.log_store().display()
        ));
    }
    if was_reconfigured {
        return Some(format!(
            "it has no log, and the last reconfig has other voters than its settings. If no member \
             has a log, put the lines of {} into each zoo.cfg or delete that file, and restart.",
            member.directory.reconfig_file().display()
        ));
    }
    let may_found = member.settings.founds_when_empty
        || member.imported().zxid != 0
        || member.settings.initialize_file.exists();
    let advice = "it has no data, and db.autocreate is false. To form a new ensemble, create a \
                  file named initialize in each dataDir.";
    (!may_found).then(|| advice.into())
}

/// A member that has missed a reconfig may not know who votes, where, or its own new address.
fn take_addresses(member: &Member, poll: &Poll) {
    let latest = poll.latest();
    let is_needed = |id, (address, is_from_log): &(Address, bool)| {
        let is_unknown = member.dialer.configured_address(id).is_none();
        (*is_from_log || is_unknown) && !is_wildcard(address)
    };
    let needed = latest.addresses.iter().filter(|(id, it)| is_needed(**id, it));
    let needed = needed.take(2 * MEMBERS_MAX).map(|(id, (address, _))| (*id, address.clone()));
    let voters = latest.voters.ids().take(2 * MEMBERS_MAX).map(|id| (id, Address::new()));
    if latest.last > poll.own().last {
        let mut told: BTreeMap<_, _> = voters.collect();
        told.extend(needed);
        member.told_addresses.send_replace(told);
    }
}

async fn take_floor(member: &Member, floor: Floor) -> io::Result<()> {
    // A vote for nobody takes openraft to that term, so that it deposes a leader of an earlier one.
    if floor.term > member.store.term() {
        let vote = Vote::new(floor.term, MemberId::MAX);
        let mut request = VoteRequest::new(vote, member.store.last_log_id());
        request.leadership_transfer_from = member.store.vote();
        member.raft.vote(request).await.map_err(io::Error::other)?;
    }
    member.identity.set_floor(floor).await
}

async fn hold_election(member: &Member, poll: &Poll) {
    // An error shows that openraft has stopped, or that a leader has come meanwhile.
    if member.store.last_log_id().is_some() {
        _ = member.raft.trigger().elect(false).await;
    } else {
        let voters = poll.own().voters.ids().map(|id| (id, Address::new()));
        _ = member.raft.initialize(voters.collect::<BTreeMap<_, _>>()).await;
    }
}

/// Asks every voter at once. Also gives why each of the others has not answered.
async fn poll(
    member: &Member,
    is_news: bool,
    looked_for: Duration,
) -> (Poll, BTreeMap<MemberId, String>) {
    let (membership, own_line) = member.host.membership();
    let mut others: BTreeSet<_> = membership.voters().map(Into::into).collect();
    others.extend(member.voters().ids());
    others.extend(member.told_addresses.borrow().keys());
    others.remove(&member.id());
    let own_address = Dialer::address_of(&own_line.peer_addresses[0]);
    let ask = |id| {
        let purpose = Purpose::Status { is_news, address: own_address.clone() };
        async move {
            let mut link = member.dialer.dial(id, &member.address_of(id), purpose).await?;
            within(member.settings.patience(), link.receiver.reply::<Status>()).await
        }
    };
    let mut asked: FuturesUnordered<_> =
        others.iter().map(|id| async move { (*id, ask(*id).await) }).collect();
    let mut silent: BTreeMap<_, _> = others.iter().map(|id| (*id, "it is silent".into())).collect();
    let mut poll = Poll { own_id: member.id(), statuses: [(member.id(), member.status())].into() };
    loop {
        // Before the founding, one that is slow to answer may be loading the data to begin with.
        let wait = match poll.is_unseeded() {
            true => Duration::MAX,
            false if poll.has_quorum() && poll.own().floor.is_some() => STRAGGLER_WAIT,
            false => looked_for.clamp(STRAGGLER_WAIT, DEFERENCE * 2),
        };
        match timeout(wait, asked.next()).await {
            Ok(Some((id, Ok(status)))) => {
                silent.remove(&id);
                poll.statuses.insert(id, status);
            }
            Ok(Some((id, Err(error)))) => drop(silent.insert(id, error.to_string())),
            Ok(None) | Err(_) => break,
        }
    }
    poll.statuses.insert(member.id(), member.status());
    (poll, silent)
}

fn explain(poll: &Poll, silent: &BTreeMap<MemberId, String>, obstacle: Option<&str>) -> String {
    let own = poll.own();
    let reason = if poll.statuses.values().any(|status| !status.is_looking) && own.floor.is_some() {
        "the others have a leader, which has not reached it. Do its settings list this member, \
         at an address that it can connect to?"
    } else if let Some(obstacle) = obstacle {
        obstacle
    } else if poll.is_unfounded() && poll.has_quorum() && own.floor.is_none() {
        "the members' settings list different voters."
    } else if poll.has_voted_alone() && own.floor.is_none() {
        "its directory was empty, and the latest log here has it as the only voter. If no member \
         has a later one, stop all, and copy that member's version-2 in place of this one's."
    } else if !poll.is_unfounded() && own.floor.is_none() {
        "its directory was empty, so it must hear from more of the others before it takes part, \
         lest acknowledged writes be lost."
    } else {
        "there is no quorum."
    };
    let others = silent.iter().map(|(id, why)| format!(" Member {id}: {why}."));
    [reason.to_owned()].into_iter().chain(others).collect()
}
