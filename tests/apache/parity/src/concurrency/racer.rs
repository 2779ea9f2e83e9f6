//! One session of a race. It notes what happens, and judges nothing.

use std::io::{ErrorKind, Write};
use std::net::{Shutdown, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use zoolet_protocol::{
    ConnectRequest, ErrorCode, EventType, OpCode, OpResult, Request, RequestHeader, Response,
    SessionId, Zxid, frame,
};
use zoolet_test_support::requests::{create, get_data, multi};
use zoolet_test_support::{Client, Frame, PATIENCE};

use super::history::{Answer, Call, Expects, Heard, Operation, REGISTERS, Reply, Session, receipt};

const BURST_REQUESTS_MAX: usize = 8;
/// The client hangs up in the middle of one burst in so many.
const BURSTS_PER_DROP: u32 = 12;
/// The least pause before another attempt to connect.
const BACKOFF: Duration = Duration::from_millis(1);

/// A race against an empty server or ensemble.
#[derive(Debug)]
pub struct Race<'a> {
    /// Each attempt to connect picks one at random.
    pub members: &'a [SocketAddr],
    /// What the clients' choices follow from. Their timing does not.
    pub seed: u64,
    /// Sessions, each on a thread of its own.
    pub clients: usize,
    /// Batches of pipelined requests for each client.
    pub bursts: usize,
    /// Anything worse ends the race as an error.
    pub expects: Expects,
    /// Whether a leader that is cut off still answers a `sync` and a handshake, as Apache's does.
    pub has_stale_leaders: bool,
    /// How long the clients wait.
    pub pace: Pace,
}

/// By default, clients never rest, and wait for each answer as long as a test may.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// The longest rest between two batches.
    pub rest_max: Duration,
    /// Every second client leaves a member that is silent for so long, with its requests still on
    /// their way. The others stay, and so show a request that is never answered.
    pub timeout: Option<Duration>,
}

struct Racer<'a> {
    race: &'a Race<'a>,
    number: usize,
    timeout: Option<Duration>,
    client: Client,
    connection: usize,
    session: Session,
    /// What a client library would remember.
    last_zxid: Zxid,
    watching: [bool; REGISTERS.len()],
    versions: [i32; REGISTERS.len()],
}

/// Goes on after its last batch while `is_prolonged`.
pub(super) fn run(
    race: &Race<'_>,
    number: usize,
    mut rng: Rng,
    is_prolonged: &AtomicBool,
) -> Result<Session> {
    let timeout = race.pace.timeout.filter(|_| number % 2 == 1);
    // Apart, because the number of attempts to connect depends on timing.
    let mut member_rng = rng.fork();
    let mut racer = Racer {
        race,
        number,
        timeout,
        client: connect(race, &mut member_rng, None, Zxid(0), timeout)?,
        connection: 0,
        session: Session::default(),
        last_zxid: Zxid(0),
        watching: Default::default(),
        versions: Default::default(),
    };
    for _ in (0..).take_while(|burst| *burst < race.bursts || is_prolonged.load(Ordering::Relaxed))
    {
        thread::sleep(race.pace.rest_max.mul_f64(member_rng.f64()));
        let count = rng.usize(1..=BURST_REQUESTS_MAX);
        let operations: Vec<_> = (0..count).map(|_| racer.choose(&mut rng)).collect();
        let awaited = if rng.u32(..BURSTS_PER_DROP) == 0 { rng.usize(..count) } else { count };
        let hangs_up = rng.bool();
        if racer.exchange(&operations, awaited)? && awaited == count {
            continue;
        }
        // Either the old connection goes first, or the server has to close it.
        if hangs_up {
            let _ = racer.client.socket().shutdown(Shutdown::Both);
        }
        racer.reconnect(&mut member_rng)?;
    }
    Ok(racer.session)
}

/// Tries members until one answers a handshake, for the session of `old` or for a new one.
fn connect(
    race: &Race<'_>,
    rng: &mut Rng,
    old: Option<&Client>,
    last_zxid: Zxid,
    timeout: Option<Duration>,
) -> Result<Client> {
    let request = ConnectRequest {
        last_zxid_seen: last_zxid,
        timeout_ms: 40_000,
        session: old.map_or(SessionId(0), |old| old.session),
        password: Some(old.map_or(&[0; 16][..], |old| &old.password).into()),
        read_only: Some(false),
        ..ConnectRequest::default()
    };
    let started = Instant::now();
    loop {
        // Both waits grow, so that clients neither outrun nor overload a busy machine.
        let waited = started.elapsed();
        let attempt =
            Client::open(race.members[rng.usize(..race.members.len())]).and_then(|client| {
                client.socket().set_read_timeout(
                    timeout.map(|least| least.max(waited / 4)).or(Some(PATIENCE)),
                )?;
                client.handshake(&request)
            });
        match attempt {
            Err(_) if started.elapsed() < PATIENCE => thread::sleep(BACKOFF.max(waited / 16)),
            outcome => return outcome.context("no member takes the client"),
        }
    }
}

impl Racer<'_> {
    fn reconnect(&mut self, rng: &mut Rng) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            self.session.heard.push(Heard::Disconnect);
            let resumed =
                connect(self.race, rng, Some(&self.client), self.last_zxid, self.timeout)?;
            // A deposed leader knows no session that was opened after it was cut off, and only a
            // zxid from a reply would have kept this client away from it.
            if resumed.timeout_ms <= 0 && self.race.has_stale_leaders && self.last_zxid == Zxid(0) {
                thread::sleep(BACKOFF);
                continue;
            }
            self.client = resumed;
            if self.client.timeout_ms <= 0 {
                ensure!(
                    self.race.expects >= Expects::Expiries,
                    "session {} has expired",
                    self.number
                );
                self.session.expiries += 1;
                self.client = connect(self.race, rng, None, self.last_zxid, self.timeout)?;
            }
            self.connection += 1;
            self.exchange(&[Operation::RestoreWatches], 1)?;
            if self.session.calls.last().is_some_and(|call| call.reply.is_some()) {
                return Ok(());
            }
        }
        bail!("no connection lasts")
    }

    fn choose(&self, rng: &mut Rng) -> Operation {
        let register = rng.usize(..REGISTERS.len());
        match rng.u8(..9) {
            0 => Operation::Sync,
            1 | 2 => Operation::Write { register, version: -1 },
            3 | 4 => Operation::Write { register, version: self.versions[register] },
            _ => Operation::Read { register, watch: rng.bool() },
        }
    }

    /// Sends all in one write and reads `awaited` replies. Tells whether the connection lasted.
    fn exchange(&mut self, operations: &[Operation], awaited: usize) -> Result<bool> {
        let mut bytes = Vec::new();
        for &operation in operations {
            let index = self.session.calls.len();
            let receipt = receipt(self.number, index);
            let request = self.request(operation, &receipt);
            frame::put(
                &mut bytes,
                &(RequestHeader { xid: index as i32, op: request.op() }, request),
            );
            let (connection, sent) = (self.connection, Instant::now());
            self.session.calls.push(Call {
                operation,
                connection,
                sent,
                reply: None,
                failed: false,
                applied: None,
            });
        }
        // A write fails only on a closed connection, which the next read reports.
        let _ = self.client.socket().write_all(&bytes);
        let mut replies = 0;
        while replies < awaited {
            let frame = match self.client.receive() {
                Ok(frame) => frame,
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Ok(false),
                Err(_) if self.timeout.is_some() => return Ok(false),
                Err(_) => bail!("the server neither answers nor hangs up"),
            };
            if self.race.expects >= Expects::Expiries
                && let Some(call) = self.session.calls.get_mut(frame.header.xid as usize)
                && has_failed(call.operation, &frame)
            {
                call.failed = true;
                self.last_zxid = self.last_zxid.max(frame.header.zxid);
                replies += 1;
                continue;
            }
            let heard = self.note(&frame).with_context(|| format!("unexpected {frame:?}"))?;
            replies += usize::from(matches!(heard, Heard::Reply { .. }));
            self.session.heard.push(heard);
        }
        Ok(true)
    }

    fn request<'a>(&self, operation: Operation, receipt: &'a str) -> Request<'a> {
        match operation {
            Operation::Read { register, watch } => get_data(REGISTERS[register], watch),
            Operation::Write { register, version } => {
                let (path, data) =
                    (Some(REGISTERS[register].into()), Some(receipt.as_bytes().into()));
                multi([Request::SetData { path, data, version }, create(receipt, b"")])
            }
            Operation::Sync => Request::Sync { path: Some("/".into()) },
            Operation::RestoreWatches => {
                let watched = REGISTERS.into_iter().zip(self.watching).filter(|(_, on)| *on);
                let data = Some(watched.map(|(path, _)| Some(path.into())).collect());
                let (exist, child) = (Some(Vec::new()), Some(Vec::new()));
                Request::SetWatches { since: self.last_zxid, data, exist, child }
            }
        }
    }

    /// `None` for a frame that nothing in this workload explains.
    fn note(&mut self, frame: &Frame) -> Option<Heard> {
        let zxid = frame.header.zxid;
        if let Some((EventType::NODE_DATA_CHANGED, path)) = frame.event() {
            let register = REGISTERS.iter().position(|known| *known == path)?;
            self.watching[register] = false;
            return Some(Heard::Event { register, zxid });
        }
        let index = usize::try_from(frame.header.xid).ok()?;
        let call = self.session.calls.get_mut(index)?;
        let answer = match call.operation {
            Operation::Read { register, watch } => {
                let Response::Data { data, stat } = frame.response(OpCode::GET_DATA).ok()? else {
                    return None;
                };
                self.watching[register] |= watch;
                self.versions[register] = stat.version;
                Answer::Value {
                    value: String::from_utf8(data?.into()).ok()?,
                    version: stat.version,
                }
            }
            Operation::Write { .. } => written(frame)?,
            Operation::Sync | Operation::RestoreWatches => {
                (frame.header.error == ErrorCode::OK).then_some(Answer::Done)?
            }
        };
        call.reply = Some(Reply { received: Instant::now(), zxid, answer });
        self.last_zxid = zxid;
        Some(Heard::Reply { call: index })
    }
}

fn has_failed(operation: Operation, frame: &Frame) -> bool {
    frame.header.error != ErrorCode::OK
        || (matches!(operation, Operation::Write { .. }) && written(frame).is_none())
}

fn written(frame: &Frame) -> Option<Answer> {
    let Response::Multi { results } = frame.response(OpCode::MULTI).ok()? else { return None };
    match results.0.first()? {
        OpResult::Done(_, Response::Stat { stat }) => {
            Some(Answer::Written { version: stat.version })
        }
        OpResult::Failed(ErrorCode::BAD_VERSION) => Some(Answer::BadVersion),
        _ => None,
    }
}
