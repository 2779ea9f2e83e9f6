//! A few ensembles at a time: each mostly waits, but too many would starve each other.

use std::sync::Mutex;
use std::thread;

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().expect(name))
}

/// Prints each failure when it comes, and returns how many there were.
pub fn count_failures<T>(
    cases: impl Iterator<Item = T> + Send,
    run: impl Fn(T) -> anyhow::Result<()> + Sync,
) -> usize {
    let cases = Mutex::new(cases);
    let lane = || {
        let failures =
            std::iter::from_fn(|| cases.lock().unwrap().next()).filter_map(|case| run(case).err());
        failures.inspect(|error| println!("{error:#}\n")).count()
    };
    thread::scope(|scope| {
        let lanes: Vec<_> = (0..setting("LANES", 3)).map(|_| scope.spawn(lane)).collect();
        lanes.into_iter().map(|lane| lane.join().unwrap()).sum()
    })
}
