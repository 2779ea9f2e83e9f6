//! Each hand-over wakes many sessions, and one wins.

use zoolet_protocol::path::parent_of;
use zoolet_protocol::{ErrorCode, EventType, SessionId, Zxid};
use zoolet_trace::Step;

use crate::call::{Call, Key, Read, Wake, Write};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Ephemeral, History, Removal};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "herd",
    fix: Fix {
        plain: "Queue up with sequential nodes, and watch only the one just ahead.",
        curator: "Use an InterProcessMutex or a LeaderLatch.",
        kazoo: "Use a Lock or an Election.",
    },
};

/// Fewer are no herd.
const WOKEN_MIN: u32 = 3;
/// Over two hand-overs or more.
const LOSERS_MIN: u32 = 5;

#[derive(Default)]
pub struct Herd {
    /// By the path that is watched.
    paths: Recent<Key, Watched, 3000>,
    /// What last woke each session, until it has lost.
    woken: Recent<SessionId, Key, 3000>,
}

#[derive(Default)]
struct Watched {
    /// The first event of the latest change, and how many there were.
    wake: Option<(Step, u32)>,
    /// When the first in this queue last went.
    handed_over: Zxid,
    last_lost: Zxid,
    hand_overs: u32,
    losers: u32,
}

impl Rule for Herd {
    fn woken(&mut self, wake: &Wake<'_>, _: &History) {
        if matches!(wake.change, EventType::NODE_DELETED | EventType::NODE_CHILDREN_CHANGED) {
            match &mut self.paths.get_or_insert_with(wake.key, Watched::default).wake {
                Some((first, count)) if first.zxid() == wake.step.zxid() => *count += 1,
                other => *other = Some((wake.step, 1)),
            }
            *self.woken.get_or_insert_with(wake.session, || wake.key) = wake.key;
        }
    }

    fn removed(&mut self, node: &Ephemeral, how: Removal, history: &History, _: &mut Cases) {
        if node.is_entry() && history.is_first(node) {
            self.paths.get_or_insert_with(node.parent, Watched::default).handed_over =
                how.step.zxid();
        }
    }

    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, history: &History, cases: &mut Cases) {
        if read.is_listing() && !self.woken.is_empty() {
            let was_handed_over =
                |it: &Watched| it.wake.is_some_and(|(step, _)| step.zxid() == it.handed_over);
            let is_waiting = |it: &Ephemeral| !history.is_first(it);
            if self.paths.get(call.key).is_some_and(was_handed_over)
                && history.owned_under(call.session, call.key).any(is_waiting)
            {
                self.lose(call, cases);
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, _: &History, cases: &mut Cases) {
        let has_lost = match call.result {
            Some(ErrorCode::NODE_EXISTS) => write.creates_ephemeral(),
            Some(ErrorCode::NO_NODE) => matches!(write, Write::Delete { .. }),
            _ => false,
        };
        if has_lost {
            self.lose(call, cases);
        }
    }
}

impl Herd {
    fn lose(&mut self, call: &Call<'_>, cases: &mut Cases) {
        let Some(&key) = self.woken.get(call.session) else { return };
        let mut paths = [call.path, parent_of(call.path)].into_iter();
        let Some(path) = paths.find(|path| Key::of(path) == key) else { return };
        self.woken.remove(call.session);
        let Some(watched) = self.paths.get_mut(key) else { return };
        let Some((wake, woken)) = watched.wake.filter(|(_, it)| *it >= WOKEN_MIN) else { return };
        watched.hand_overs += u32::from(watched.last_lost != wake.zxid());
        (watched.last_lost, watched.losers) = (wake.zxid(), watched.losers + 1);
        if watched.losers >= LOSERS_MIN && watched.hand_overs >= 2 {
            (watched.losers, watched.hand_overs) = (0, 0);
            cases.add(&ABOUT, Level::Warning, path, || {
                Story::new(format!(
                    "A hand-over at {path} woke {woken} sessions, and one could win."
                ))
                .at(wake, path, "the first of those events")
                .at(call.step(), call.path, "woken for nothing")
            });
        }
    }
}
