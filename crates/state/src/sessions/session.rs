//! What is stored of a session: its timeout and its ephemeral nodes.

use foldhash::HashMap;
use subtle::ConstantTimeEq;
use triomphe::Arc;
use zoolet_protocol::SessionId;

use crate::hash_order::{HashOrder, hash};

/// A clone is cheap, so that a long list of ephemerals can be sorted outside the lock.
#[derive(Clone, Debug)]
pub struct Session {
    /// As last negotiated.
    pub timeout_ms: i32,
    ephemerals: Arc<Ephemerals>,
}

#[derive(Clone, Debug)]
struct Ephemerals {
    /// Each with its arrival number.
    paths: HashMap<Box<str>, u32>,
    order: HashOrder,
}

impl Session {
    pub(crate) fn new(timeout_ms: i32) -> Self {
        let ephemerals =
            Ephemerals { paths: HashMap::default(), order: HashOrder::with_buckets(16) };
        Self { timeout_ms, ephemerals: Arc::new(ephemerals) }
    }

    pub fn ephemeral_count(&self) -> usize {
        self.ephemerals.paths.len()
    }

    /// In the order of Apache's own set.
    pub fn ephemerals_as_kept(&self) -> Vec<&str> {
        let Ephemerals { paths, order } = &*self.ephemerals;
        let mut owned: Vec<_> = paths.iter().collect();
        owned.sort_by_cached_key(|(path, arrival)| order.rank(path, **arrival));
        owned.into_iter().map(|(path, _)| &**path).collect()
    }

    /// In the order in which Apache lists and deletes them: that of a clone of its set.
    pub fn ephemerals(&self) -> Vec<&str> {
        let mut paths = self.ephemerals_as_kept();
        // The clone has room for all, but a crowded bucket may still make it double.
        let mut clone = HashOrder::for_clone_of(paths.len());
        for (index, path) in paths.iter().enumerate() {
            clone.admit(path, paths[..index].iter().copied());
        }
        paths.sort_by_cached_key(|path| clone.bucket(hash(path)));
        paths
    }

    /// Returns how many bytes it had to copy, as does [`Session::disown`].
    pub(crate) fn own(&mut self, path: &str) -> u64 {
        let copied = self.shared_bytes();
        let Ephemerals { paths, order } = Arc::make_mut(&mut self.ephemerals);
        let arrival = order.admit(path, paths.keys().map(|path| &**path));
        paths.insert(path.into(), arrival);
        copied
    }

    pub(crate) fn disown(&mut self, path: &str) -> u64 {
        let copied = self.shared_bytes();
        Arc::make_mut(&mut self.ephemerals).paths.remove(path);
        copied
    }

    fn shared_bytes(&self) -> u64 {
        if self.ephemerals.is_unique() {
            return 0;
        }
        let paths = self.ephemerals.paths.keys();
        paths.map(|path| (size_of::<(Box<str>, u32)>() + path.len()) as u64).sum()
    }
}

/// Apache stores no password but derives it from the id, with Java's `Random`. A session can only
/// move between the two servers if zoolet does the same.
pub(crate) fn password(id: SessionId) -> [u8; 16] {
    const MULTIPLIER: u64 = 0x5_deec_e66d;
    let mut seed = id.0.cast_unsigned() ^ 0xb341_5c00 ^ MULTIPLIER;
    let mut password = [0; 16];
    for draw in password.chunks_exact_mut(4) {
        seed = seed.wrapping_mul(MULTIPLIER).wrapping_add(11);
        draw.copy_from_slice(&((seed >> 16) as u32).to_le_bytes());
    }
    password
}

pub(crate) fn is_password(id: SessionId, guess: Option<&[u8]>) -> bool {
    password(id).ct_eq(guess.unwrap_or_default()).into()
}
