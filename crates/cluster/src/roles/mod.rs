//! A member looks for a leader, then follows or leads until that ends, and looks again.

mod answering;
mod election;
mod following;
mod founding;
mod last_reconfig;
mod leading;
mod looking;
mod membership;
mod replicating;
mod serving;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::mpsc;
use zoolet_state::Role;

pub(crate) use self::answering::answer_peers;
use self::looking::Found;
use self::serving::End;
use crate::member::{Member, NewFollower};

/// Returns only if the member cannot go on.
pub(crate) async fn play(
    member: &Arc<Member>,
    new_followers: &mut mpsc::Receiver<NewFollower>,
) -> io::Result<Infallible> {
    let (mut last_led, mut shunned) = (None, None);
    loop {
        member.is_looking.store(true, Relaxed);
        let found = looking::look(member, new_followers, last_led, shunned.take()).await?;
        member.is_looking.store(false, Relaxed);
        let end = match found {
            Found::Leader(leader) => {
                let (end, was_welcomed) = following::follow(member, leader, new_followers).await;
                if member.heard.borrow().is_some_and(|(last, _)| last == leader) {
                    member.leader_lost.notify_waiters();
                }
                shunned = (!was_welcomed).then_some(leader);
                end
            }
            Found::Leadership(vote, first) => {
                last_led = Some(vote);
                leading::lead(member, vote, first.map(|first| *first), new_followers).await
            }
        };
        member.host.take_role(Role::Looking, member.settings.id);
        match end {
            End::Lost(why) => tracing::info!("looking for a leader: {why}"),
            End::Failed(error) => return Err(error),
        }
    }
}
