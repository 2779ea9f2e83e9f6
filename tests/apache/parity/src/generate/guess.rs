//! The generator's picture of the tree. It never hears a reply, so this is a guess.

use fastrand::Rng;

/// More nodes would make it rare for two requests to meet.
const SURE_MAX: usize = 14;
const DOUBTFUL_MAX: usize = 6;

#[derive(Clone, Default)]
pub(super) struct Guess {
    /// Nodes that should exist and take children, and how many each has had.
    sure: Vec<(String, u32)>,
    /// Nodes that may not. Nothing is built on them, so one wrong guess does not breed more.
    doubtful: Vec<String>,
}

impl Guess {
    pub fn pick(&self, rng: &mut Rng, sure_only: bool) -> Option<String> {
        let doubtful = self.doubtful.iter().filter(|_| !sure_only);
        let paths: Vec<_> = self.sure.iter().map(|(path, _)| path).chain(doubtful).collect();
        rng.choice(paths).cloned()
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths().any(|known| known == path)
    }

    pub fn is_leaf(&self, path: &str) -> bool {
        !self.paths().any(|known| is_below(known, path))
    }

    /// `parent` is empty for the root.
    pub fn create(&mut self, parent: &str, path: &str, sequential: bool, is_sure: bool) {
        let number = match self.sure.iter_mut().find(|(known, _)| known == parent) {
            Some((_, children)) => std::mem::replace(children, *children + 1),
            None if parent.is_empty() && !sequential => 0,
            None => return,
        };
        if sequential {
            self.doubt(&format!("{path}{number:010}"));
        } else if !is_sure || self.sure.len() >= SURE_MAX {
            self.doubt(path);
        } else if !self.has(path) {
            self.sure.push((path.into(), 0));
        }
    }

    pub fn doubt(&mut self, path: &str) {
        self.forget(path);
        self.doubtful.insert(0, path.into());
        self.doubtful.truncate(DOUBTFUL_MAX);
    }

    pub fn doubt_differences(&mut self, other: &Self) {
        let differs = |path: &&String| self.has(path) != other.has(path);
        let paths: Vec<_> = self.paths().chain(other.paths()).filter(differs).cloned().collect();
        paths.iter().for_each(|path| self.doubt(path));
    }

    pub fn forget(&mut self, path: &str) {
        self.sure.retain(|(known, _)| known != path);
        self.doubtful.retain(|known| known != path);
    }

    fn paths(&self) -> impl Iterator<Item = &String> {
        self.sure.iter().map(|(path, _)| path).chain(&self.doubtful)
    }
}

fn is_below(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.starts_with('/'))
}
