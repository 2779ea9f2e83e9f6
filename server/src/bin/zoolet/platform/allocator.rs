//! The allocator on Linux. glibc's keeps the memory of a tree that has been dropped, and the one in
//! the static binaries needs more memory for the same tree.

use std::convert::Infallible;
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Gives unused memory back to the system once a second. By itself mimalloc does so only while it
/// allocates, so an idle server would keep all of it.
pub async fn release_unused_memory() -> Infallible {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        mimalloc::collect(true);
    }
}
