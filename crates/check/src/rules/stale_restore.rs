//! After a fault, a client creates its ephemeral node again with data that it had since replaced.

use std::sync::Arc;

use zoolet_protocol::SessionId;
use zoolet_trace::Step;

use crate::call::{Call, Key, Write, hash};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Effort, Ephemeral, History, Removal};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "stale-restore",
    fix: Fix {
        plain: "Keep the node's latest data, and create it again with that.",
        curator: "Change it through PersistentNode.setData().",
        kazoo: "Have the listener read the same variable that set writes.",
    },
};

#[derive(Default)]
pub struct StaleRestore {
    /// The ephemeral nodes whose owners have replaced the data that they were created with.
    updates: Recent<Key, Update, 3000>,
}

struct Update {
    client: SessionId,
    path: Arc<str>,
    first_data: Option<u64>,
    step: Step,
    restored: Option<(Step, Effort)>,
}

impl Rule for StaleRestore {
    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, _: &mut Cases) {
        if (write.creates_ephemeral() && !self.updates.is_empty()
            || matches!(write, Write::SetData { .. }))
            && call.is_ok()
            && let Some(node) = history.ephemeral(call.key)
        {
            self.note_write(call, write, node, history);
        }
    }

    fn removed(&mut self, node: &Ephemeral, _: Removal, history: &History, cases: &mut Cases) {
        if self.updates.get(node.key).is_some_and(|it| it.restored.is_some())
            && let Some(update) = self.updates.remove(node.key)
        {
            update.judge(history, cases);
        }
    }

    fn conclude(&self, history: &History, cases: &mut Cases) {
        self.updates.values().for_each(|update| update.judge(history, cases));
    }
}

impl StaleRestore {
    fn note_write(
        &mut self,
        call: &Call<'_>,
        write: Write<'_>,
        node: &Ephemeral,
        history: &History,
    ) {
        let Call { client, session, key, .. } = *call;
        let earlier = self.updates.remove(key);
        let update = match write {
            Write::SetData { data, .. } => {
                let (path, first_data, step) = (Arc::clone(&node.path), node.data, call.step());
                let is_new =
                    node.owner == session && first_data != (!data.is_empty()).then(|| hash(data));
                is_new.then_some(Update { client, path, first_data, step, restored: None })
            }
            _ => earlier
                .filter(|it| it.client == client && it.first_data == node.data)
                .filter(|it| {
                    let fault = history.interruption(session);
                    it.step.session() != session
                        || fault.is_some_and(|(fault, _)| fault.seq() > it.step.seq())
                })
                .map(|it| Update { restored: Some((call.step(), history.effort(session))), ..it }),
        };
        update.into_iter().for_each(|update| self.updates.insert(key, update));
    }
}

impl Update {
    fn judge(&self, history: &History, cases: &mut Cases) {
        let (Some((restored, since)), path) = (self.restored, &*self.path) else { return };
        let session = restored.session();
        if (history.effort(session) - since).is_long() {
            cases.add(&ABOUT, Level::Warning, path, || {
                Story::new(format!(
                    "After a fault, session {session} created {path} again with data that its \
                     client had replaced."
                ))
                .at(self.step, path, "new data")
                .at(restored, path, "the old data")
            });
        }
    }
}
