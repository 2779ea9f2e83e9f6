//! Following: one connection to the leader, for this member's batches and its signs of life.

use std::convert::Infallible;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tokio::sync::{Notify, mpsc};
use tokio::time::interval;
use zoolet_state::Role;

use super::serving::{End, serve};
use crate::member::{Member, NewFollower};
use crate::net::{Link, Purpose, ToFollower, ToLeader, within};
use crate::types::Vote;

/// Also returns whether the leader got as far as to let it join.
pub(super) async fn follow(
    member: &Member,
    leader: Vote,
    new_followers: &mut mpsc::Receiver<NewFollower>,
) -> (End, bool) {
    let (id, term) = (leader.leader_id.voted_for, leader.leader_id.term);
    let was_welcomed = AtomicBool::new(false);
    let following = async {
        let purpose = Purpose::Follow { term, imported: member.imported() };
        let link = member.dialer.dial(id, &member.address_of(id), purpose).await;
        talk(member, id as u8, link.map_err(End::lost)?, &was_welcomed).await
    };
    let turning_away = async { while new_followers.recv().await.is_some() {} };
    let end = tokio::select! {
        Err(end) = following => end,
        () = member.store.until_term_after(term) => End::lost("there is a new election"),
        () = turning_away => unreachable!("the member holds the sender"),
    };
    let end = match end {
        End::Lost(why) => End::Lost(format!("member {id} no longer leads this one: {why}")),
        failed => failed,
    };
    (end, was_welcomed.into_inner())
}

async fn talk(
    member: &Member,
    leader_id: u8,
    Link { mut receiver, mut sender }: Link,
    was_welcomed: &AtomicBool,
) -> Result<Infallible, End> {
    let (to_leader, mut outgoing) = mpsc::channel(1);
    let (welcome, sync_limit) = (Notify::new(), member.settings.sync_limit);
    let receiving = async {
        loop {
            let limit =
                if was_welcomed.load(Relaxed) { sync_limit } else { member.settings.patience() };
            if let ToFollower::Welcome = within(limit, receiver.reply()).await? {
                was_welcomed.store(true, Relaxed);
                welcome.notify_one();
            }
            // The leader sends its entries over a connection of its own.
            if member.heard.borrow().is_none_or(|(_, when)| when.elapsed() > limit) {
                return Err::<Infallible, _>(io::Error::other("its entries do not get here"));
            }
        }
    };
    let sending = async {
        let mut pings = interval(member.settings.ping_interval());
        loop {
            let message = tokio::select! {
                Some(message) = outgoing.recv() => message,
                _ = pings.tick() => {
                    ToLeader::Ping(member.host.heard_sessions().iter().map(|id| id.0).collect())
                }
            };
            if let Err(error) = sender.send(&message).await {
                return error;
            }
        }
    };
    let serving = async {
        welcome.notified().await;
        loop {
            if let Err(end) = serve(member, leader_id, &to_leader).await {
                return end;
            }
            member.host.take_role(Role::Looking, leader_id);
        }
    };
    Err(tokio::select! {
        Err(error) = receiving => End::lost(error),
        error = sending => End::lost(error),
        end = serving => end,
    })
}
