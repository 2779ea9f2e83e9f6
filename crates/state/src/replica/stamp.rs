//! What the leader adds to a batch: all that its result depends on, other than the database.
//!
//! Members may differ in their clocks and settings, as during a rolling restart. With the leader's
//! in the log, they still come to the same result.

use std::mem::swap;

use zoolet_protocol::{Buf, Encode, Reader, Str};

use super::{OWN, item};
use crate::ensemble::Membership;
use crate::now::Now;
use crate::release::Release;
use crate::state::State;

#[derive(Debug)]
pub(super) struct Stamp {
    pub(super) time_ms: i64,
    release: Release,
    /// In the order of [`State::stamped_switches`].
    switches: [bool; SWITCHES],
    /// Zero or no limit, since members differ in the memory that a tree takes.
    tree_bytes_max: usize,
    container_unused_ms_max: i64,
    any_sasl_user: Option<String>,
    /// For a reconfig: the members as the leader knows them, and those that are in touch with it.
    pub(super) members: Option<(Membership, Vec<u8>)>,
}

const SWITCHES: usize = 9;

impl Stamp {
    pub(super) fn read(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let (time_ms, release) = (reader.read().ok()?, reader.read::<i32>().ok()?);
        let release = *Release::ALL.get(usize::try_from(release).ok()?)?;
        let switches: i32 = reader.read().ok()?;
        let (is_full, container_unused_ms_max) = (reader.read().ok()?, reader.read().ok()?);
        let any_sasl_user = reader.read::<Str<'_>>().ok()?.map(String::from);
        let members = match reader.read::<Str<'_>>().ok()? {
            Some(text) => {
                Membership::parse(&text).zip(reader.read::<Buf<'_>>().ok()?.map(Vec::from))
            }
            None => None,
        };
        Some(Self {
            time_ms,
            release,
            switches: std::array::from_fn(|bit| switches >> bit & 1 == 1),
            tree_bytes_max: if is_full { 0 } else { usize::MAX },
            container_unused_ms_max,
            any_sasl_user,
            members,
        })
    }
}

impl State {
    /// The stamp that this member gives `batch` as the leader.
    pub fn stamp(&mut self, batch: &[u8], now: Now) -> Vec<u8> {
        let is_full = |state: &Self| state.database().bytes() >= state.settings.tree_bytes_max;
        if is_full(self) {
            self.leader.database.acls.sweep();
        }
        let switches = self.stamped_switches().into_iter().rev();
        let switches = switches.fold(0, |bits, switch| bits << 1 | i32::from(*switch));
        let (settings, mut stamp) = (&self.settings, Vec::new());
        ((now.wall_ms, settings.release as i32), (switches, is_full(self))).encode(&mut stamp);
        (settings.container_unused_ms_max, settings.any_sasl_user.as_deref()).encode(&mut stamp);
        if item::has_reconfig(batch) {
            let learners = self.replica().learners.iter().map(|(id, _)| *id);
            let in_touch: Vec<u8> = learners.chain([self.member(OWN).id]).collect();
            (&*self.the_ensemble().membership.to_string(), &*in_touch).encode(&mut stamp);
        } else {
            None::<&str>.encode(&mut stamp);
        }
        stamp
    }

    /// Puts the stamp's settings in force. A second call undoes that.
    pub(super) fn swap_settings(&mut self, stamp: &mut Stamp) {
        for (own, stamped) in self.stamped_switches().into_iter().zip(&mut stamp.switches) {
            swap(own, stamped);
        }
        let settings = &mut self.settings;
        swap(&mut settings.release, &mut stamp.release);
        swap(&mut settings.tree_bytes_max, &mut stamp.tree_bytes_max);
        swap(&mut settings.container_unused_ms_max, &mut stamp.container_unused_ms_max);
        swap(&mut settings.any_sasl_user, &mut stamp.any_sasl_user);
    }

    /// Their order is a part of the log's format.
    fn stamped_switches(&mut self) -> [&mut bool; SWITCHES] {
        let (own, ensemble) = (&mut self.settings, self.ensemble.as_mut());
        let ensemble = &mut ensemble.expect("it is a replica").settings;
        [
            &mut own.ttl_nodes,
            &mut own.enforce_quota,
            &mut own.skip_acl,
            &mut own.reconfig_enabled,
            &mut own.digest_scheme,
            &mut own.sasl_scheme,
            &mut own.x509_scheme,
            &mut ensemble.upgrades_sessions,
            &mut ensemble.standalone_enabled,
        ]
    }
}
