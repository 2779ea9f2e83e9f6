//! What differs between operating systems, as far as only the command line needs it.
//! `unix` and `windows` offer the same items.

#[cfg(target_os = "linux")]
mod allocator;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use allocator::release_unused_memory;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Other systems keep their own allocator.
#[cfg(not(target_os = "linux"))]
pub async fn release_unused_memory() -> std::convert::Infallible {
    std::future::pending().await
}
