//! `kill -9` at random moments loses no acknowledged write. `ZOOLET_KILLS` sets how many.

use std::io;
use std::process::Stdio;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use fastrand::Rng;
use zoolet_protocol::ErrorCode;
use zoolet_test_support::requests::{create, delete, multi, set_data};
use zoolet_test_support::{Client, PATIENCE, Zoolet};

use crate::command;

const SETTINGS: [&str; 2] = ["snapCount=150", "autopurge.purgeInterval=1"];
const IN_FLIGHT: i32 = 32;
/// How many of its latest writes a writer keeps as nodes.
const KEPT: i32 = 100;

/// Write number N sets the version of the writer's node to N, and moves its window of children.
struct Writer {
    top: String,
    acknowledged: i32,
}

impl Writer {
    /// Returns how many writes the server has, and checks that each is whole.
    fn audit(&self, client: &mut Client) -> i32 {
        let count = client.node(&self.top).expect("the writer's node").1.version;
        assert!(count >= self.acknowledged, "{} acknowledged, {count} kept", self.acknowledged);
        let names = client.children(&self.top);
        let mut children: Vec<i32> = names.iter().map(|name| name.parse().unwrap()).collect();
        children.sort_unstable();
        assert_eq!(children, Vec::from_iter((count - KEPT + 1).max(1)..=count));
        count
    }

    fn write_until_killed(&mut self, client: &mut Client, acks: &Sender<()>) -> io::Result<()> {
        for number in self.acknowledged + 1.. {
            let [new, old] = [number, number - KEPT].map(|child| format!("{}/{child}", self.top));
            let mut writes = vec![set_data(&self.top, b""), create(&new, &[7; 500])];
            writes.extend((number > KEPT).then(|| delete(&old)));
            client.send(&multi(writes))?;
            if number - self.acknowledged >= IN_FLIGHT {
                assert_eq!(client.reply()?.header.error, ErrorCode::OK);
                self.acknowledged += 1;
                acks.send(()).unwrap();
            }
        }
        Ok(())
    }
}

#[test]
fn no_kill_loses_an_acknowledged_write() {
    let kills: usize = std::env::var("ZOOLET_KILLS").map_or(4, |text| text.parse().unwrap());
    let (data, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(1));
    let start = || Zoolet::spawn(&mut command(data.path(), &SETTINGS));
    let mut writers = ["/a", "/b", "/c"].map(|top| Writer { top: top.into(), acknowledged: 0 });
    let mut server = start();
    let mut clients = writers.each_ref().map(|writer| {
        let mut client = Client::connect(server.address).unwrap();
        client.ok(&create(&writer.top, b""));
        client
    });

    let mut within_snapshots = 0;
    for _ in 0..kills {
        let (ack, acks) = channel();
        std::thread::scope(|scope| {
            for (writer, client) in writers.iter_mut().zip(&mut clients) {
                scope.spawn(|| writer.write_until_killed(client, &ack).unwrap_err());
            }
            let flowing = (0..rng.usize(..400)).all(|_| acks.recv_timeout(PATIENCE).is_ok());
            // This waits for nothing. It picks the moment.
            std::thread::sleep(Duration::from_micros(rng.u64(..10_000)));
            server.child.kill().unwrap();
            assert!(flowing, "the writes have stopped");
        });
        server.child.wait().unwrap();
        within_snapshots += usize::from(data.path().join("version-2/unfinished.tmp").exists());
        if rng.u8(..4) == 0 {
            let mut recovering = command(data.path(), &SETTINGS);
            let mut recovering = recovering.stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(Duration::from_micros(rng.u64(..30_000)));
            recovering.kill().and_then(|()| recovering.wait()).unwrap();
        }
        server = start();
        for (writer, client) in writers.iter_mut().zip(&mut clients) {
            *client = client.resume(server.address).unwrap();
            writer.acknowledged = writer.audit(client);
        }
    }
    let writes: i32 = writers.iter().map(|writer| writer.acknowledged).sum();
    println!("{kills} kills, {within_snapshots} with a snapshot unfinished, {writes} writes kept");
    assert!(writes > 0);
}
