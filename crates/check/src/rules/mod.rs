//! The rules, one in each file. A new one needs a line in `rules!` below.

mod absences;
mod depositions;

use zoolet_protocol::SessionId;
use zoolet_trace::{Event, Step};

use crate::call::{Call, Read, Wake, Write};
use crate::cases::Cases;
use crate::history::{Ephemeral, History, Removal};
use crate::rule::Rule;

mod borrowed_ephemeral;
mod deposed_writer;
mod dropped_watch;
mod duplicate_create;
mod herd;
mod leak;
mod livelock;
mod lost_ephemeral;
mod lost_update;
mod lost_watch;
mod near_limit;
mod orphan_entry;
mod polling;
mod stale_restore;

/// Makes all the rules one [`Rule`]. Unlike a list of trait objects, it costs a request nothing for
/// each rule that has no interest in it.
macro_rules! rules {
    ($($file:ident::$rule:ident,)*) => {
        pub const NAMES: &[&str] = &[$($file::ABOUT.name),*];

        #[derive(Default)]
        pub struct Rules {
            $($file: $file::$rule,)*
        }

        impl Rule for Rules {
            #[inline(always)]
            fn request(&mut self, event: &Event<'_>, history: &History, cases: &mut Cases) {
                $(self.$file.request(event, history, cases);)*
            }

            #[inline(always)]
            fn read(&mut self, call: &Call<'_>, read: Read, history: &History, cases: &mut Cases) {
                $(self.$file.read(call, read, history, cases);)*
            }

            #[inline(always)]
            fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, cases: &mut Cases) {
                $(self.$file.write(call, write, history, cases);)*
            }

            fn checked(&mut self, call: &Call<'_>, version: i32, history: &History, cases: &mut Cases) {
                $(self.$file.checked(call, version, history, cases);)*
            }

            fn woken(&mut self, wake: &Wake<'_>, history: &History) {
                $(self.$file.woken(wake, history);)*
            }

            fn released(&mut self, session: SessionId) {
                $(self.$file.released(session);)*
            }

            fn opened(&mut self, session: SessionId, history: &History) {
                $(self.$file.opened(session, history);)*
            }

            fn recognized(&mut self, session: SessionId, history: &History) {
                $(self.$file.recognized(session, history);)*
            }

            fn disconnected(&mut self, step: Step) {
                $(self.$file.disconnected(step);)*
            }

            fn removed(&mut self, node: &Ephemeral, how: Removal, history: &History, cases: &mut Cases) {
                $(self.$file.removed(node, how, history, cases);)*
            }

            fn ended(&mut self, session: SessionId, how: Removal, history: &History, cases: &mut Cases) {
                $(self.$file.ended(session, how, history, cases);)*
            }

            fn conclude(&self, history: &History, cases: &mut Cases) {
                $(self.$file.conclude(history, cases);)*
            }
        }
    };
}

rules! {
    duplicate_create::DuplicateCreate,
    orphan_entry::OrphanEntry,
    lost_ephemeral::LostEphemeral,
    borrowed_ephemeral::BorrowedEphemeral,
    deposed_writer::DeposedWriter,
    livelock::Livelock,
    lost_update::LostUpdate,
    dropped_watch::DroppedWatch,
    lost_watch::LostWatch,
    stale_restore::StaleRestore,
    polling::Polling,
    herd::Herd,
    leak::Leak,
    near_limit::NearLimit,
}
