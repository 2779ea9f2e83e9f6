//! Random reads, and requests about watches.

use super::requests::Requests;
use super::values::BUILT_IN_PATHS;

impl Requests {
    fn read_path(&mut self) -> String {
        if self.chance(6) { self.pick(BUILT_IN_PATHS).into() } else { self.path() }
    }

    fn watch_path(&mut self) -> String {
        let path = self.read_path();
        self.watched.insert(0, path.clone());
        self.watched.truncate(4);
        path
    }

    /// A request that leaves the tree alone.
    pub fn read(&mut self) -> String {
        let text = match self.rng.u8(..24) {
            0..8 => {
                let op = self.pick(&["exists", "getData", "getChildren", "getChildren2"]);
                format!("{op} {}", self.read_path())
            }
            8..14 => {
                let op = self.pick(&["exists", "getData", "getChildren", "getChildren2"]);
                format!("{op} {} watch={}", self.watch_path(), self.pick(&[1, 1, 1, 255]))
            }
            14 | 15 => format!("getACL {}", self.read_path()),
            16 => format!("{} {}", self.pick(&["sync", "getAllChildrenNumber"]), self.read_path()),
            17 => format!("getEphemerals {}", self.read_path()),
            18 => self.pick(&["ping", "whoAmI", "getEphemerals /"]).into(),
            19 => self.multi_read(),
            _ => self.watch_request(),
        };
        self.perhaps_damaged(text)
    }

    fn multi_read(&mut self) -> String {
        let mut text = String::from("multiRead");
        for _ in 0..self.rng.u8(..4) {
            // Apache appends stray bytes if a path is null, or if every operation is a write.
            let path = Some(self.read_path()).filter(|path| path != "null").unwrap_or("/".into());
            let op = self.pick(&["getData", "getChildren"]);
            text += &format!(" | {op} {path} watch={}", self.rng.u8(..2));
            if self.odd() {
                text += self.pick(&[" | exists /a", " | getChildren2 /a", " | delete /a"]);
            }
        }
        text
    }

    fn watch_request(&mut self) -> String {
        let out_of_range = self.odd().then(|| self.pick(&[-1, 0, 2, 6]));
        match self.rng.u8(..8) {
            0..3 => format!(
                "addWatch {} mode={}",
                self.watch_path(),
                out_of_range.unwrap_or(self.rng.i32(0..2))
            ),
            3 => self.set_watches(),
            _ => {
                let recent = self.rng.choice(&self.watched).cloned();
                format!(
                    "{} {} type={}",
                    self.pick(&["checkWatches", "removeWatches"]),
                    recent.unwrap_or_else(|| self.path()),
                    out_of_range.unwrap_or(self.rng.i32(1..=5)),
                )
            }
        }
    }

    pub fn set_watches(&mut self) -> String {
        let (op, lists) = self.pick(&[("setWatches", 3), ("setWatches2", 5)]);
        let mut text =
            format!("{op} since={}", self.zxid - self.pick(&[0, 1, 2, 5, 20, 100, 10_000]));
        for name in &["data", "exist", "child", "persistent", "recursive"][..lists] {
            let paths: Vec<_> = (0..self.rng.u8(..3)).map(|_| self.watch_path()).collect();
            if self.odd() && self.chance(30) {
                text += &format!(" {name}=null");
            } else if !paths.is_empty() {
                text += &format!(" {name}={}", paths.join(","));
            }
        }
        text
    }
}
