//! The allocator on Linux. glibc's keeps the memory of a tree that has been dropped, and the one in
//! the static binaries needs more memory for the same tree.

use std::thread;
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// From this call on, gives unused memory back to the system once a second. By itself mimalloc does
/// so only while it allocates, so an idle server would keep all of it.
pub fn release_unused_memory() {
    thread::spawn(|| {
        loop {
            thread::sleep(Duration::from_secs(1));
            mimalloc::collect(true);
        }
    });
}
