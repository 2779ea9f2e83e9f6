//! What a script for an older release leaves out: the departures in docs/emulation.md, and the
//! opcodes that the release lacks. It sends those only alone, since their refusal can overtake.

use zoolet::Release::{self, *};

use super::values::{QUOTA_LIMITS, QUOTA_USAGE};

const NEWER_OPS: &[(&str, Release)] = &[
    ("create2", V3_5),
    ("createContainer", V3_5),
    ("createTTL", V3_5),
    ("checkWatches", V3_5),
    ("removeWatches", V3_5),
    ("reconfig", V3_5),
    ("addWatch", V3_6),
    ("setWatches2", V3_6),
    ("multiRead", V3_6),
    ("getEphemerals", V3_6),
    ("getAllChildrenNumber", V3_6),
    ("whoAmI", V3_7),
];

#[derive(Clone, Copy)]
pub(super) struct Scope {
    release: Release,
    skips_acls: bool,
    /// In 3.6 to 3.8 some watches tell of nodes that their owner may not read. So a script has
    /// either those watches, or such nodes.
    pub keeps_nodes_readable: bool,
}

impl Scope {
    pub fn new(profile: &crate::Profile, seed: u64) -> Self {
        let (release, skips_acls) = (profile.release, profile.skips_acls());
        let leaks = (V3_6..=V3_8).contains(&release) && !skips_acls;
        Self { release, skips_acls, keeps_nodes_readable: leaks && seed.is_multiple_of(2) }
    }

    pub fn lacking_ops(self) -> Vec<&'static str> {
        NEWER_OPS.iter().filter(|(_, first)| self.release < *first).map(|(op, _)| *op).collect()
    }

    pub fn has(self, op: &str) -> bool {
        !self.lacking_ops().contains(&op)
    }

    /// What a new session may give as its password. 3.4 never answers a null.
    pub fn passwords(self) -> &'static [&'static str] {
        if self.release == V3_4 {
            &["%00*16", "\"\"", "x"]
        } else {
            &["%00*16", "null", "\"\"", "x"]
        }
    }

    /// The limits and the usage that the release can parse. Anything else stops it.
    pub fn quota_texts(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self.release < V3_7 {
            true => (&QUOTA_LIMITS[..6], &QUOTA_USAGE[..3]),
            false => (QUOTA_LIMITS, QUOTA_USAGE),
        }
    }

    pub fn admits(self, request: &str) -> bool {
        let parts: Vec<_> = request.split(" | ").map(op_and_path).collect();
        let op = parts[0].0;
        let is_leak = match self.release {
            V3_6 | V3_7 => request.contains(" mode=1") || request.contains(" recursive="),
            V3_8 => op.starts_with("setWatches"),
            _ => false,
        };
        let is_departure = |&(inner, path): &(&str, &str)| match self.release {
            V3_4 if inner == "create" && path == "/zookeeper/config" => true,
            V3_4 | V3_5
                if path.starts_with("/%20/") || path.starts_with("/zookeeper/quota/a/b") =>
            {
                true
            }
            V3_9 => false,
            _ if op == "addWatch" => path == "null",
            _ if op == "check" => self.release < V3_8,
            _ if op == "checkWatches" => !path.starts_with('/') && path.contains('/'),
            _ => op == "multi" && path == "null",
        };
        let stops_3_4 =
            (self.skips_acls && request.contains(":null")) || request == "sasl token=null";
        self.has(op)
            && !parts.iter().any(is_departure)
            && (!is_leak || self.skips_acls || self.keeps_nodes_readable)
            && !(self.release == V3_4 && stops_3_4)
            && !(self.release < V3_9 && request.contains("digest:u:p%0A"))
    }
}

fn op_and_path(request: &str) -> (&str, &str) {
    let mut words = request.split(' ');
    (words.next().unwrap_or_default(), words.next().unwrap_or_default())
}
