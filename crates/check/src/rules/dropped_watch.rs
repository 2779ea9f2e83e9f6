//! A watch fired, its node was read again without one, and a later change went unheard.

use zoolet_protocol::EventType;
use zoolet_protocol::path::parent_of;
use zoolet_trace::Step;

use crate::call::{Call, Key, Read, Wake, Write};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::History;
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "dropped-watch",
    fix: Fix {
        plain: "A watch fires once: set it again with the read, or use addWatch.",
        curator: "Use a CuratorCache.",
        kazoo: "Use a DataWatch or a ChildrenWatch.",
    },
};

/// A few stand for all, since they run the same code.
const WATCHERS_MAX: usize = 4;

#[derive(Default)]
pub struct DroppedWatch {
    /// For a node or, with `true`, for its listing.
    spent: Recent<(Key, bool), Vec<Spent>, 3000>,
}

struct Spent {
    fired: Step,
    reread: Option<Step>,
}

impl Rule for DroppedWatch {
    fn woken(&mut self, wake: &Wake<'_>, _: &History) {
        let watched = (wake.key, wake.change == EventType::NODE_CHILDREN_CHANGED);
        if wake.change == EventType::NODE_DELETED {
            self.spent.remove(watched);
            return;
        }
        let spent = self.spent.get_or_insert_with(watched, Vec::new);
        spent.retain(|it| it.fired.session() != wake.session);
        if spent.len() == WATCHERS_MAX {
            spent.remove(spent.iter().position(|it| it.reread.is_none()).unwrap_or(0));
        }
        spent.push(Spent { fired: wake.step, reread: None });
    }

    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, _: &History, _: &mut Cases) {
        if !self.spent.is_empty()
            && let Some(spent) = self.spent.get_mut((call.key, read.is_listing()))
            && let Some(own) = spent.iter().position(|it| it.fired.session() == call.session)
        {
            match read.has_watch {
                true => drop(spent.remove(own)),
                false => spent[own].reread = Some(call.step()),
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, cases: &mut Cases) {
        if !self.spent.is_empty() && call.is_ok() {
            self.note_change(call, !matches!(write, Write::SetData { .. }), history, cases);
        }
    }
}

impl DroppedWatch {
    fn note_change(
        &mut self,
        call: &Call<'_>,
        is_child: bool,
        history: &History,
        cases: &mut Cases,
    ) {
        let path = if is_child { parent_of(call.path) } else { call.path };
        let Some(spent) = self.spent.get_mut((Key::of(path), is_child)) else { return };
        let is_unheard = |it: &mut Spent| it.reread.is_some() && it.fired.session() != call.session;
        for Spent { fired, reread } in spent.extract_if(.., is_unheard) {
            let session = fired.session();
            if history.session(session).is_some_and(|session| session.is_connected()) {
                cases.add(&ABOUT, Level::Warning, path, || {
                    Story::new(format!(
                        "Session {session} did not set its watch on {path} again, and missed a change."
                    ))
                    .at(fired, path, "the watch is spent")
                    .at(reread, path, "read with no watch")
                    .at(call.step(), call.path, "unheard")
                });
            }
        }
    }
}
