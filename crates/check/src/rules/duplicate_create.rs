//! A sequential create lost its reply, the same one was sent again, and both nodes stayed or were
//! consumed.

use std::sync::Arc;

use foldhash::HashMap;
use zoolet_protocol::SessionId;
use zoolet_trace::{Fate, Step};

use crate::call::{Call, Key, Read, ReadKind, Write, hash, kept};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Cause, Ephemeral, History, Removal};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "duplicate-create",
    fix: Fix {
        plain: "Put a unique id in the name, and look for it before you try again.",
        curator: "Use create().withProtection().",
        kazoo: "Do not pass create(sequence=True) to retry without that look.",
    },
};

const LOST_MAX: usize = 10_000;

#[derive(Default)]
pub struct DuplicateCreate {
    /// By the first node, while its client lives.
    lost: HashMap<Key, Lost>,
    /// The first node, by the second.
    seconds: HashMap<Key, Key>,
    /// The hashes of each client's sequential creates.
    sent: Recent<u64, (), 14_000>,
    /// The first node, by that hash.
    unanswered: HashMap<u64, Key>,
    /// The creates whose replies the gate holds.
    held: HashMap<SessionId, Vec<Key>>,
}

struct Lost {
    client: SessionId,
    request: u64,
    parent: Key,
    is_ephemeral: bool,
    /// The second may be no retry: the client sends this very request at other times too, or it may
    /// have come from another.
    is_unsure: bool,
    /// The end of its connection, if the reply was held until then.
    disconnect: Option<Step>,
    /// The first, and then the second.
    copies: Vec<Copy>,
}

struct Copy {
    path: Arc<str>,
    key: Key,
    created: Step,
    is_answered: bool,
    /// These two are by its own client.
    is_read: bool,
    is_deleted: bool,
}

impl Rule for DuplicateCreate {
    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, _: &History, _: &mut Cases) {
        if self.lost.is_empty() || !call.is_ok() {
            return;
        }
        if read.is_listing() {
            self.note_listing(call);
        } else if let Some(copy) = self.own_copy(call) {
            copy.is_read |= read.kind == ReadKind::Data;
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, cases: &mut Cases) {
        match write {
            Write::Create { name, data, mode } if mode.is_sequential() && call.is_ok() => {
                let request = hash((call.client, name, data, mode.0));
                self.create(call, request, mode.is_ephemeral(), history, cases);
            }
            Write::Delete { .. } if !self.lost.is_empty() && call.is_ok() => {
                self.own_copy(call).into_iter().for_each(|copy| copy.is_deleted = true);
            }
            _ => {}
        }
    }

    fn released(&mut self, session: SessionId) {
        for first in self.held.remove(&session).unwrap_or_default() {
            self.forget(first);
        }
    }

    fn disconnected(&mut self, step: Step) {
        for first in self.held.remove(&step.session()).unwrap_or_default() {
            if let Some(lost) = self.lost.get_mut(&first) {
                lost.disconnect = Some(step);
                self.unanswered.insert(lost.request, first);
            }
        }
    }

    fn removed(&mut self, node: &Ephemeral, _: Removal, _: &History, _: &mut Cases) {
        if self.lost.get(&node.key).is_some_and(|lost| lost.copies.len() == 1) {
            self.forget(node.key);
        }
    }

    fn ended(&mut self, session: SessionId, how: Removal, history: &History, cases: &mut Cases) {
        if how.cause == Cause::Close && !self.lost.is_empty() {
            let client = history.client_of(session);
            let own = self.lost.iter().filter(|(_, lost)| lost.client == client);
            for first in own.map(|(first, _)| *first).collect::<Vec<_>>() {
                self.forget(first).into_iter().for_each(|lost| lost.judge(cases));
            }
        }
    }

    fn conclude(&self, _: &History, cases: &mut Cases) {
        self.lost.values().for_each(|lost| lost.judge(cases));
    }
}

impl DuplicateCreate {
    fn create(
        &mut self,
        call: &Call<'_>,
        request: u64,
        is_ephemeral: bool,
        history: &History,
        cases: &mut Cases,
    ) {
        let mut is_routine = true;
        self.sent.get_or_insert_with(request, || is_routine = false);
        let copy = || Copy {
            path: kept(call.path),
            key: call.key,
            created: call.step(),
            is_answered: call.reply != Fate::Lost,
            is_read: false,
            is_deleted: false,
        };
        if let Some(first) = self.unanswered.get(&request)
            && let Some(lost) = self.lost.get_mut(first)
        {
            match &lost.copies[..] {
                [original] => {
                    lost.is_unsure |= !history.is_certain(call.client, original.created);
                    lost.copies.push(copy());
                    self.seconds.insert(call.key, *first);
                }
                copies => {
                    lost.is_unsure |= copies.iter().any(|it| it.is_answered && it.key != *first)
                }
            }
            return;
        }
        if call.reply == Fate::Sent {
            return;
        }
        if self.lost.len() >= LOST_MAX {
            return cases
                .note_unseen("more than 10,000 sequential creates that lost their replies");
        }
        match call.reply {
            Fate::Held => self.held.entry(call.session).or_default().push(call.key),
            _ => drop(self.unanswered.insert(request, call.key)),
        }
        let (client, parent, copies) = (call.client, call.parent(), vec![copy()]);
        let disconnect = None;
        let lost = Lost {
            client,
            request,
            parent,
            is_ephemeral,
            is_unsure: is_routine,
            disconnect,
            copies,
        };
        self.lost.insert(call.key, lost);
    }

    fn own_copy(&mut self, call: &Call<'_>) -> Option<&mut Copy> {
        let first = self.seconds.get(&call.key).unwrap_or(&call.key);
        let lost = self.lost.get_mut(first).filter(|lost| lost.client == call.client)?;
        lost.copies.iter_mut().find(|copy| copy.key == call.key)
    }

    /// A client that deletes one copy and then looks again has cleaned up. One that deletes both
    /// after one look is only taking everything down.
    fn note_listing(&mut self, call: &Call<'_>) {
        let is_cleaned = |lost: &Lost| {
            let mut deleted = lost.copies.iter().filter(|it| it.is_deleted);
            lost.parent == call.key
                && lost.client == call.client
                && deleted.next().is_some_and(|it| !it.is_read)
                && deleted.next().is_none()
        };
        while let Some((first, _)) = self.lost.iter().find(|(_, lost)| is_cleaned(lost)) {
            self.forget(*first);
        }
    }

    fn forget(&mut self, first: Key) -> Option<Lost> {
        let lost = self.lost.remove(&first)?;
        if self.unanswered.get(&lost.request) == Some(&first) {
            self.unanswered.remove(&lost.request);
        }
        lost.copies.iter().for_each(|copy| _ = self.seconds.remove(&copy.key));
        Some(lost)
    }
}

impl Lost {
    fn judge(&self, cases: &mut Cases) {
        let [first, second] = &self.copies[..] else { return };
        let is_proven = match (first.is_deleted, second.is_deleted) {
            (false, false) => true,
            _ if self.is_ephemeral => return,
            (true, true) => first.is_read == second.is_read,
            // It has either consumed one, or compared the two and cleaned up.
            _ if self.copies.iter().any(|it| it.is_deleted && it.is_read) => false,
            _ => return,
        };
        cases.add(&ABOUT, Level::error_if(is_proven && !self.is_unsure), &first.path, || {
            let session = second.created.session();
            Story::new(format!(
                "Session {session} sent a create again after its reply was lost, and so made both \
                 {} and {}.",
                first.path, second.path
            ))
            .at(first.created, &first.path, "applied, but the client never heard")
            .and(self.disconnect, "the reply is lost")
            .at(second.created, &second.path, "the same name and data again")
        });
    }
}
