//! Random requests that mostly aim at nodes which exist.

use fastrand::Rng;

use super::guess::Guess;
use super::older::Scope;
use super::values::*;

/// A source of requests.
pub(super) struct Requests {
    pub rng: Rng,
    pub scope: Scope,
    /// Percent of arguments that are odd or invalid.
    oddness: u32,
    /// Percent of nodes that get an ACL other than the open one.
    guardedness: u32,
    tree: Guess,
    /// Set while writing a multi that is meant to succeed.
    careful: bool,
    pub watched: Vec<String>,
    /// About the server's zxid.
    pub zxid: i64,
}

impl Requests {
    pub fn new(mut rng: Rng, scope: Scope) -> Self {
        let (oddness, guardedness) = ([1, 4, 15][rng.usize(..3)], [0, 5, 30][rng.usize(..3)]);
        Self {
            rng,
            scope,
            oddness,
            guardedness,
            tree: Guess::default(),
            careful: false,
            watched: Vec::new(),
            zxid: 0,
        }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    pub fn odd(&mut self) -> bool {
        !self.careful && self.chance(self.oddness)
    }

    /// A well-formed path outside `/zookeeper`, which may well exist.
    pub fn likely_path(&mut self) -> String {
        let known = self.tree.pick(&mut self.rng, self.careful);
        known.filter(|_| self.careful || self.chance(90)).unwrap_or_else(|| {
            let depth = self.pick(&[1, 1, 2]);
            (0..depth).map(|_| format!("/{}", self.pick(&NAMES[..4]))).collect()
        })
    }

    pub fn path(&mut self) -> String {
        let path = self.likely_path();
        self.perhaps_odd(path)
    }

    fn perhaps_odd(&mut self, path: String) -> String {
        match self.odd().then(|| self.rng.u8(..3)) {
            None => path,
            Some(0) => self.pick(BUILT_IN_PATHS).into(),
            Some(1) => self.pick(MALFORMED_PATHS).into(),
            Some(_) => path + self.pick(ODD_SUFFIXES),
        }
    }

    fn version(&mut self) -> i32 {
        if self.careful {
            -1
        } else if self.odd() {
            self.pick(&[-2, i32::MAX, i32::MIN])
        } else {
            self.pick(&[-1, -1, -1, -1, 0, 0, 1, 2])
        }
    }

    fn acl(&mut self) -> String {
        if self.odd() && self.chance(20) {
            return self.pick(&["null", "[]"]).into();
        }
        let mut entries = Vec::new();
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            let grantees = if self.chance(3 * self.oddness) { ODD_GRANTEES } else { GRANTEES };
            entries.push(format!("{}:{}", self.pick(PERMS), self.pick(grantees)));
        }
        if self.chance(10) {
            entries.push(entries[0].clone());
        }
        if self.scope.keeps_nodes_readable {
            entries.push("1:world:anyone".into());
        }
        entries.join(",")
    }

    fn create(&mut self, in_multi: bool) -> String {
        let (mut op, mut flags) = match self.rng.u8(..20) {
            0 | 1 => ("createContainer", 4),
            2 | 3 => ("createTTL", self.pick(&[5, 6])),
            _ => (self.pick(&["create", "create2"]), self.pick(&[0, 0, 0, 0, 0, 1, 1, 2, 3])),
        };
        if !self.scope.has(op) {
            (op, flags) = ("create", flags % 4);
        }
        if self.odd() {
            op = self.pick(&["create", "create2", "createContainer", "createTTL"]);
            flags = self.rng.i32(-1..=7);
        }
        let parent = if self.chance(20) { String::new() } else { self.likely_path() };
        // Near the root the names are few, so that quotas and stray guesses find them.
        let names = if parent.is_empty() && self.chance(80) { &NAMES[..4] } else { NAMES };
        let mut path = format!("{parent}/{}", self.pick(names));
        while self.careful && self.tree.has(&path) {
            path += "a";
        }
        let sent_path = self.perhaps_odd(path.clone());
        let is_guarded = self.chance(self.guardedness) || self.odd();
        if sent_path == path {
            let is_sure = matches!(flags, 0 | 4) && op != "createTTL" && !is_guarded;
            self.tree.create(&parent, &path, matches!(flags, 2 | 3 | 6), is_sure);
        }

        let mut text = format!("{op} {sent_path} data={} flags={flags}", self.pick(DATA));
        if is_guarded {
            text += &format!(" acl={}", self.acl());
        }
        if op == "createTTL" && self.chance(50) {
            let ttl = self.pick(TTLS);
            // A negative ttl without TTL flags stops Apache.
            if ttl >= 0 || in_multi || matches!(flags, 5 | 6) {
                text += &format!(" ttl={ttl}");
            }
        }
        text
    }

    fn delete(&mut self) -> String {
        let (path, version) = (self.path(), self.version());
        match (self.tree.is_leaf(&path) && self.tree.has(&path), version) {
            (true, -1) if self.chance(70) => self.tree.forget(&path),
            (true, _) => self.tree.doubt(&path),
            (false, _) if self.careful => return format!("check {path}"),
            (false, _) => {}
        }
        format!("delete {path} version={version}")
    }

    fn set_data(&mut self) -> String {
        format!("setData {} data={} version={}", self.path(), self.pick(DATA), self.version())
    }

    /// A request that uses a zxid.
    pub fn write(&mut self) -> String {
        self.zxid += 1;
        let text = match self.rng.u8(..40) {
            0..14 => self.create(false),
            14..21 => self.delete(),
            21..29 => self.set_data(),
            29..32 => {
                let acl = if self.chance(2 * self.guardedness + 10) {
                    self.acl()
                } else {
                    "31:world:anyone".into()
                };
                format!("setACL {} acl={acl} version={}", self.path(), self.version())
            }
            32 if self.chance(20) => format!("reconfig leaving={}", self.pick(&["null", "1"])),
            _ => self.multi(),
        };
        self.perhaps_damaged(text)
    }

    fn multi(&mut self) -> String {
        let before = self.tree.clone();
        self.careful = self.chance(60);
        let mut text = String::from("multi");
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4, 8]) {
            let operation = match self.rng.u8(..10) {
                _ if self.odd() && self.chance(20) => {
                    self.pick(&["getData /a", "setACL /a", "exists /a", "multi", "999"]).into()
                }
                0..4 => self.create(true),
                4 | 5 => self.delete(),
                6 | 7 => self.set_data(),
                _ => format!("check {} version={}", self.path(), self.version()),
            };
            text += &format!(" | {operation}");
        }
        // A multi may fail for many reasons, so nothing that it creates is sure.
        let after = std::mem::replace(&mut self.tree, before);
        if std::mem::take(&mut self.careful) {
            self.tree.doubt_differences(&after);
        }
        text
    }

    pub fn perhaps_damaged(&mut self, text: String) -> String {
        if !self.odd() || self.chance(50) {
            return text;
        }
        let damage = match self.rng.u8(..6) {
            0..3 => format!("cut={}", self.pick(&[1, 2, 4, 5, 9, 13, 30, 1000])),
            3 => format!("cut=100000 extra={}", self.pick(BAD_LENGTHS)),
            4 => "extra=%00%01%02".into(),
            _ => format!("xid={}", self.pick(&[0, -2, -4, -8, i32::MAX, i32::MIN])),
        };
        match text.split_once(" | ") {
            Some((head, operations)) => format!("{head} {damage} | {operations}"),
            None => format!("{text} {damage}"),
        }
    }
}
