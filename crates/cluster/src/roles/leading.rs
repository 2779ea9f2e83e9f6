//! Leading: putting every member's batches into the log, for as long as a quorum follows.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{Instant, sleep_until, timeout};
use zoolet_protocol::SessionId;
use zoolet_state::Role;

use super::founding::found;
use super::membership::keep_membership;
use super::serving::{End, serve};
use crate::member::{Member, NewFollower};
use crate::net::{Link, ToFollower, ToLeader, within};
use crate::types::{Command, Imported, MemberId, Vote};

#[derive(Debug)]
struct Follower {
    task: AbortHandle,
    imported: Imported,
    /// Once it serves.
    role: Option<Role>,
}

/// What the leader shares with the task of each follower.
struct Leadership {
    member: Arc<Member>,
    followers: watch::Sender<BTreeMap<u8, Follower>>,
    has_begun: watch::Sender<bool>,
}

pub(super) async fn lead(
    member: &Arc<Member>,
    vote: Vote,
    first: Option<NewFollower>,
    new_followers: &mut mpsc::Receiver<NewFollower>,
) -> End {
    member.raft.runtime_config().heartbeat(true);
    let (member, term) = (Arc::clone(member), vote.leader_id.term);
    let own = Arc::new(Leadership {
        member,
        followers: watch::Sender::default(),
        has_begun: watch::Sender::new(false),
    });
    let end = tokio::select! {
        () = own.member.store.until_term_after(term) => End::lost("there is a new election"),
        never = own.attend_followers(term, first, new_followers) => match never {},
        end = own.while_followed(term) => end,
    };
    own.member.has_straggler.store(false, Relaxed);
    match end {
        End::Lost(why) => End::Lost(format!("this member no longer leads: {why}")),
        failed => failed,
    }
}

impl Leadership {
    async fn attend_followers(
        self: &Arc<Self>,
        term: u64,
        mut next: Option<NewFollower>,
        new_followers: &mut mpsc::Receiver<NewFollower>,
    ) -> Infallible {
        let mut tasks = JoinSet::new();
        loop {
            if let Some(NewFollower { id, imported, link, .. }) = next.filter(|it| it.term == term)
            {
                let task = tasks.spawn(Arc::clone(self).attend(id, link));
                self.change_followers(|all| {
                    let earlier = all.insert(id, Follower { task, imported, role: None });
                    earlier.into_iter().for_each(|earlier| earlier.task.abort());
                });
            }
            next = tokio::select! {
                next = new_followers.recv() => next,
                Some(ended) = tasks.join_next_with_id() => {
                    let ended: Id = ended.map_or_else(|error| error.id(), |(id, ())| id);
                    self.change_followers(|all| all.retain(|_, it| it.task.id() != ended));
                    None
                }
            };
        }
    }

    fn change_followers(&self, change: impl FnOnce(&mut BTreeMap<u8, Follower>)) {
        self.followers.send_modify(change);
        let followers = self.followers.borrow();
        let serving = followers.iter().filter_map(|(id, follower)| Some((*id, follower.role?)));
        let serving: Vec<_> = serving.collect();
        self.member.has_straggler.store(serving.len() < followers.len(), Relaxed);
        self.member.host.set_learners(serving);
    }

    fn set_role(&self, id: u8, role: Option<Role>) {
        self.change_followers(|all| all.get_mut(&id).into_iter().for_each(|it| it.role = role));
    }

    async fn attend(self: Arc<Self>, id: u8, link: Link) {
        let Err(error) = self.talk_to(id, link).await;
        tracing::info!("member {id} no longer follows: {error}");
    }

    async fn talk_to(&self, id: u8, mut link: Link) -> io::Result<Infallible> {
        let (mut has_begun, mut is_welcomed) = (self.has_begun.subscribe(), false);
        let (settings, mut answered) = (&self.member.settings, Instant::now());
        loop {
            let limit = if is_welcomed { settings.sync_limit } else { settings.patience() };
            let reply = tokio::select! {
                biased;
                _ = async { has_begun.wait_for(|has| *has).await.map(drop) }, if !is_welcomed => {
                    is_welcomed = true;
                    ToFollower::Welcome
                }
                // The follower counts from the same reply. So what it has sent is not taken up once
                // it has dropped its clients.
                () = sleep_until(answered + limit) => {
                    return Err(io::Error::other(format!("it has sent no ping for {limit:.1?}")));
                }
                message = link.receiver.receive() => match message? {
                    ToLeader::Ping(sessions) => {
                        self.member.host.touch(&Vec::from_iter(sessions.into_iter().map(SessionId)));
                        ToFollower::Pong
                    }
                    message => {
                        self.take_up(id, message).await?;
                        continue;
                    }
                },
            };
            answered = Instant::now();
            within(limit, link.sender.reply(&reply)).await?;
        }
    }

    /// From a follower, or from the leader itself.
    async fn take_up(&self, id: u8, message: ToLeader) -> io::Result<()> {
        let is_own = id == self.member.settings.id;
        let command = match message {
            ToLeader::Join { nonce } if is_own => Command::Lead { member: id, nonce },
            ToLeader::Join { nonce } => {
                self.set_role(id, None);
                Command::Join { member: id, nonce }
            }
            ToLeader::Batch(batch) => {
                let stamp = self.member.host.stamp(&batch.items).into();
                Command::Batch { member: id, batch, stamp }
            }
            ToLeader::Serving { .. } if is_own => {
                self.has_begun.send_replace(true);
                return Ok(());
            }
            ToLeader::Serving { is_observer } => {
                self.set_role(id, Some(if is_observer { Role::Observer } else { Role::Follower }));
                return Ok(());
            }
            ToLeader::Ping(_) => return Ok(()),
        };
        self.member.raft.client_write_ff(command, None).await.map_err(io::Error::other)
    }

    fn is_followed_by(&self, id: MemberId) -> bool {
        let follows = |id: u8| self.followers.borrow().contains_key(&id);
        id == self.member.id() || id.try_into().is_ok_and(follows)
    }

    async fn until_quorum_is(&self, wanted: bool) {
        let mut changes = self.followers.subscribe();
        while self.member.voters().is_quorum(|id| self.is_followed_by(id)) != wanted {
            _ = timeout(self.member.settings.ping_interval(), changes.changed()).await;
        }
    }

    async fn while_followed(&self, term: u64) -> End {
        let member = &*self.member;
        if timeout(member.settings.patience(), self.until_quorum_is(true)).await.is_err() {
            return End::lost("too few members have come to follow it");
        }
        let (to_self, mut own_messages) = mpsc::channel(1);
        let taking_up = async {
            while let Some(message) = own_messages.recv().await
                && self.take_up(member.settings.id, message).await.is_ok()
            {}
        };
        let serving = async {
            // Only then has it applied all that earlier leaders have committed.
            _ = member.applied.clone().wait_for(|applied| applied.term == term).await;
            if member.applied.borrow().founding.is_none() {
                let imports = self.imports();
                found(member, &imports).await.map_err(End::lost)?;
            }
            serve(member, member.settings.id, &to_self).await
        };
        let keeping = async {
            _ = self.has_begun.subscribe().wait_for(|has| *has).await;
            keep_membership(member, |id| self.is_followed_by(id)).await;
        };
        tokio::select! {
            served = serving => served.err().unwrap_or_else(|| End::lost("a batch of its own was lost")),
            () = taking_up => End::lost("the log takes no entries"),
            () = keeping => End::lost("it has no vote any more"),
            () = self.until_quorum_is(false) => End::lost("too few members follow it"),
        }
    }

    fn imports(&self) -> BTreeMap<MemberId, Imported> {
        let followers = self.followers.borrow();
        let imports = followers.iter().map(|(id, follower)| ((*id).into(), follower.imported));
        imports.chain([(self.member.id(), self.member.imported())]).collect()
    }
}
