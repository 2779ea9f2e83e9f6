//! What else connects to a port between members.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};

use zoolet_test_support::requests::create;
use zoolet_test_support::{PATIENCE, raise_open_file_limit};

use crate::process::Process;
use crate::support::{Ensemble, sync};

const MAGIC: &[u8] = b"zoolet\0\x01";
/// The purposes of a hello, in postcard.
const STATUS: &[u8] = &[0, 0, 0];
const REPLICATE: &[u8] = &[2];

fn frame(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes(), body].concat()
}

/// From member 9, which no zoo.cfg lists, to member 3.
fn hello(cluster: &[u8], purpose: &[u8]) -> Vec<u8> {
    [MAGIC, &frame(&[&[9, 3], cluster, purpose].concat())].concat()
}

/// An ensemble whose leader, member 3, has a log to read. Member 1 does not run.
struct Target {
    leader: Process,
    ensemble: Ensemble,
}

impl Target {
    fn new() -> Self {
        let mut ensemble = Ensemble::new(3, "");
        let leader = Process::start(&ensemble, 3);
        ensemble.launch([2]);
        leader.connect();
        Self { leader, ensemble }
    }

    fn send(&self, bytes: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.ensemble.quorum_port(3))).unwrap();
        stream.set_read_timeout(Some(PATIENCE / 2)).unwrap();
        // The member may have closed it already.
        _ = stream.write_all(bytes);
        stream
    }

    /// Its id as a hello has it: a byte that says that there is one, and a varint.
    fn cluster(&self) -> Vec<u8> {
        let status = until_closed(self.send(&hello(&[0], STATUS))).split_off(5);
        status[..2 + status[1..].iter().position(|byte| *byte < 0x80).unwrap()].to_vec()
    }

    /// A member can still join, too.
    fn assert_unharmed(mut self) {
        self.ensemble.launch([1]);
        self.ensemble.connect(1).ok(&create("/after", b""));
        let log = self.leader.log();
        assert!(!log.contains("panicked"), "{log}");
    }
}

#[track_caller]
fn until_closed(mut stream: TcpStream) -> Vec<u8> {
    let mut answer = Vec::new();
    if let Err(error) = stream.read_to_end(&mut answer) {
        assert!(!matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut));
    }
    answer
}

#[test]
fn the_log_says_who_has_connected() {
    let target = Target::new();
    let over = |bytes: u32| bytes.to_be_bytes().to_vec();
    let replicate = hello(&target.cluster(), REPLICATE);
    for (bytes, words) in [
        (b"\xff\xff\xff\xff\xff\xff\0\0".to_vec(), "it is an Apache ZooKeeper server"),
        (b"zoolet\0\x7f".to_vec(), "another protocol version"),
        (b"\x16\x03\x01\0\x10\x01\0\0".to_vec(), "it speaks TLS, and sslQuorum is not set"),
        (b"GET / HTTP/1.1\r\n".to_vec(), "it is no zoolet member"),
        ([MAGIC, &over(4097)].concat(), "a frame is over the limit of 4096 bytes"),
        ([MAGIC, &frame(&[9, 3, 0, 99])].concat(), "a frame is malformed"),
        ([MAGIC, &frame(&[9, 4, 0, 2])].concat(), "member 9 looks for member 4 here"),
        ([MAGIC, &frame(&[3, 3, 0, 2])].concat(), "two members have the id 3"),
        (hello(&[0], REPLICATE), "members 9 and 3 have the data of different ensembles"),
        ([replicate.clone(), over(u32::MAX)].concat(), "a leader: a frame is over the limit"),
        ([replicate, frame(&[0xff; 20])].concat(), "a leader: a frame is malformed"),
    ] {
        until_closed(target.send(&bytes));
        target.leader.wait_for_log(words);
    }
    target.assert_unharmed();
}

#[test]
fn truncated_and_random_frames_cost_no_client_its_connection() {
    let (target, mut random) = (Target::new(), fastrand::Rng::with_seed(29));
    let (mut client, cluster) = (target.leader.connect(), target.cluster());
    // A snapshot from the leader of term 1, and a follower in that term.
    let purposes: [&[u8]; _] = [STATUS, REPLICATE, &[3, 1, 9, 1], &[4, 1, 0, 0, 0]];
    let hellos = purposes.map(|purpose| hello(&cluster, purpose));
    let mut inputs: Vec<_> = (0..hellos[0].len()).map(|end| hellos[0][..end].to_vec()).collect();
    for round in 0..500 {
        let length = random.usize(..200);
        let noise: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(length).collect();
        let (start, framed) = (hellos.get(round % 5).map_or(MAGIC, |it| &it[..]), frame(&noise));
        inputs.push(match random.u8(..4) {
            0 => [start, &noise].concat(),
            1 => [start, &framed[..random.usize(..framed.len())]].concat(),
            _ => [start, &framed].concat(),
        });
    }
    for input in inputs {
        let stream = target.send(&input);
        _ = stream.shutdown(Shutdown::Write);
        until_closed(stream);
    }
    sync(&mut client);
    target.assert_unharmed();
}

#[test]
fn large_frames_and_connections_have_limits() {
    raise_open_file_limit().unwrap();
    let target = Target::new();
    let (mut client, replicate) = (target.leader.connect(), hello(&target.cluster(), REPLICATE));

    let large = [&replicate[..], &(60_u32 << 20).to_be_bytes()].concat();
    let streams: Vec<_> = (0..5).map(|_| target.send(&large)).collect();
    target.leader.wait_for_log("too many large frames come at once");
    client.ok(&create("/large", &[7; 1_000_000]));
    drop(streams);

    let streams: Vec<_> = (0..257).map(|_| target.send(&replicate)).collect();
    target.leader.wait_for_log("there are 256 connections already");
    sync(&mut client);
    drop(streams);

    let mut silent: Vec<_> = (0..300).map(|_| target.send(b"")).collect();
    until_closed(silent.swap_remove(0));
    target.assert_unharmed();
}

#[test]
fn a_member_whose_lines_name_another_ensemble_takes_no_part_in_it() {
    let (ours, mut theirs) = (Ensemble::formed(""), Ensemble::formed(""));
    ours.connect(1).ok(&create("/ours", b""));
    let mut client = ours.connect(1);
    theirs.connect(1).ok(&create("/theirs", b""));
    theirs.stop([1]);

    theirs.settings = format!("{}\n{}", ours.line(2), ours.line(3));
    let stray = Process::start(&theirs, 1);
    stray.wait_for_log("members 1 and 3 have the data of different ensembles");
    assert!(!stray.serves());
    sync(&mut client);
    assert_eq!(client.children("/"), ["ours", "zookeeper"]);
    drop(stray);

    theirs.settings.clear();
    theirs.start([1]);
    assert_eq!(theirs.connect(1).children("/"), ["theirs", "zookeeper"]);
}
