//! Sessions that leave an ephemeral node and go silent, so that expiries meet the faults too.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use zoolet_protocol::{ConnectRequest, CreateMode};
use zoolet_test_support::Client;
use zoolet_test_support::requests::create_as;

pub(super) const PARENT: &str = "/short";
pub(super) const TIMEOUT: Duration = Duration::from_millis(300);

pub(super) fn run(members: &[SocketAddr], seed: u64, is_over: &AtomicBool) {
    let mut rng = Rng::with_seed(seed);
    while !is_over.load(Ordering::Relaxed) {
        // Whether it gets through is up to the faults.
        let _ = open(members[rng.usize(..members.len())]).and_then(|mut client| {
            client.call(&create_as(&format!("{PARENT}/"), b"", CreateMode::EPHEMERAL_SEQUENTIAL))
        });
        thread::sleep(TIMEOUT / 2);
    }
}

/// A member grants it only once a majority has logged it.
pub(super) fn open(member: SocketAddr) -> io::Result<Client> {
    let client = Client::open(member)?;
    client.socket().set_read_timeout(Some(4 * TIMEOUT))?;
    client.handshake(&ConnectRequest {
        timeout_ms: TIMEOUT.as_millis() as i32,
        password: Some([0; 16][..].into()),
        read_only: Some(false),
        ..ConnectRequest::default()
    })
}
