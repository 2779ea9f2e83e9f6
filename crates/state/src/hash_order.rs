//! The order of a Java hash set, in which Apache lists children, ephemerals and identities.
//!
//! No such set is kept. Its order follows from the number of buckets and from the order in which
//! the members arrived, so sorting by those two gives it.

/// Java's `String.hashCode`.
pub(crate) fn hash(text: &str) -> u32 {
    let step = |hash: u32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    match text.is_ascii() {
        true => text.bytes().map(u16::from).fold(0, step),
        false => text.encode_utf16().fold(0, step),
    }
}

/// What there is to remember of a set's history.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HashOrder {
    buckets: u32,
    arrivals: u32,
}

impl HashOrder {
    /// A table of fewer buckets than this doubles when one of them gets crowded.
    const SMALL_TABLE: u32 = 64;
    const CROWDED_BUCKET: usize = 9;

    pub fn with_buckets(buckets: u32) -> Self {
        assert!(buckets.is_power_of_two(), "a bucket is picked by a mask");
        Self { buckets, arrivals: 0 }
    }

    /// The clone of a set with `count` members, as Java 17 sizes it.
    pub fn for_clone_of(count: usize) -> Self {
        let buckets = (count * 4 / 3 + 1).next_power_of_two();
        Self::with_buckets(buckets.try_into().unwrap_or(1 << 30))
    }

    /// A table that starts with 16 buckets, and doubles on becoming three quarters full.
    pub fn grown_to(count: usize) -> Self {
        Self::with_buckets(Self::for_clone_of(count).buckets.max(16))
    }

    pub fn buckets(self) -> u32 {
        self.buckets
    }

    pub fn bucket(self, hash: u32) -> u32 {
        (hash ^ (hash >> 16)) & (self.buckets - 1)
    }

    /// Notes that `name` joins `others`, and returns its arrival number.
    pub fn admit<'a>(&mut self, name: &str, others: impl ExactSizeIterator<Item = &'a str>) -> u32 {
        let count = others.len() + 1;
        if self.buckets < Self::SMALL_TABLE && count >= Self::CROWDED_BUCKET {
            let bucket = self.bucket(hash(name));
            let neighbours = others.filter(|other| self.bucket(hash(other)) == bucket).count();
            if neighbours + 1 >= Self::CROWDED_BUCKET {
                self.buckets *= 2;
            }
        }
        if count > self.buckets as usize / 4 * 3 && self.buckets < 1 << 30 {
            self.buckets *= 2;
        }
        self.arrivals = self.arrivals.wrapping_add(1);
        self.arrivals
    }

    /// Sorts members as the set lists them.
    pub fn rank(self, name: &str, arrival: u32) -> u64 {
        // Counted back from the newest, so that the arrival numbers may wrap.
        let age = self.arrivals.wrapping_sub(arrival);
        u64::from(self.bucket(hash(name))) << 32 | u64::from(!age)
    }
}

/// Adds to a list that is in the order of a Java `ConcurrentHashMap`.
pub(crate) fn insert_concurrent<T>(members: &mut Vec<T>, member: T, hash: impl Fn(&T) -> u32) {
    let table = HashOrder::grown_to(members.len());
    let bucket = table.bucket(hash(&member));
    members.insert(members.partition_point(|other| table.bucket(hash(other)) <= bucket), member);

    let grown = HashOrder::grown_to(members.len());
    if grown.buckets == table.buckets {
        return;
    }
    // When a bucket splits, the run at its end moves as it is. Those before it get reversed.
    for bucket in members.chunk_by_mut(|a, b| table.bucket(hash(a)) == table.bucket(hash(b))) {
        let runs = bucket.chunk_by(|a, b| grown.bucket(hash(a)) == grown.bucket(hash(b)));
        let before_last_run = bucket.len() - runs.last().map_or(0, <[T]>::len);
        bucket[..before_last_run].reverse();
    }
    members.sort_by_cached_key(|member| grown.bucket(hash(member)));
}
