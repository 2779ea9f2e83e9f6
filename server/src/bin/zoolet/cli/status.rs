//! `zoolet status`: a health check.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;

const ANSWER_BYTES_MAX: u64 = 4096;
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct Status {
    /// HOST:PORT, or a connect string, of which any one server must answer
    #[arg(env = "ZOOKEEPER_CONNECT", default_value = "localhost:2181")]
    server: String,

    /// How long to wait for each server
    #[arg(long, value_name = "MS", default_value_t = 5000)]
    timeout_ms: u64,

    /// Keep trying for this long, for a server that is still starting
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u32>,
}

impl Status {
    pub fn execute(&self) -> Result<()> {
        let timeout = Duration::from_millis(self.timeout_ms);
        let answer = match self.wait {
            None | Some(0) => self.ask(timeout)?,
            Some(seconds) => self
                .ask_until(Instant::now() + Duration::from_secs(seconds.into()), timeout)
                .with_context(|| format!("gave up after {seconds} s"))?,
        };
        Ok(io::stdout().write_all(answer.as_bytes())?)
    }

    fn ask_until(&self, deadline: Instant, timeout: Duration) -> Result<String> {
        let time_left = || deadline.saturating_duration_since(Instant::now());
        loop {
            match self.ask(timeout.min(time_left().max(RETRY_INTERVAL))) {
                Err(_) if !time_left().is_zero() => std::thread::sleep(RETRY_INTERVAL),
                outcome => return outcome,
            }
        }
    }

    fn ask(&self, timeout: Duration) -> Result<String> {
        let mut outcome = Err(anyhow!("no server is named"));
        for address in addresses(&self.server) {
            outcome = outcome.or_else(|_| probe(address, timeout, srvr_if_serving));
        }
        outcome
    }
}

/// Connects and asks `question`, with one deadline for all of it, the look-up of the name included.
pub fn probe<T: Send + 'static>(
    address: String,
    timeout: Duration,
    question: impl FnOnce(TcpStream) -> Result<T> + Send + 'static,
) -> Result<T> {
    let failure = format!("no ZooKeeper server answers at {address}");
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        sender.send(connect(&address, timeout).map_err(Into::into).and_then(question))
    });
    let timed_out = |_| Err(anyhow!("timed out after {} ms", timeout.as_millis()));
    receiver.recv_timeout(timeout).unwrap_or_else(timed_out).context(failure)
}

/// Reads give up some time after `probe` has, so that its threads do not pile up during a long wait.
fn connect(address: &str, timeout: Duration) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(timeout.saturating_add(Duration::from_secs(5))))?;
    Ok(stream)
}

/// The line of `srvr` that only a server that takes clients has.
pub fn mode(answer: &str) -> Result<&str> {
    let mode = answer.lines().find(|line| line.starts_with("Mode: "));
    mode.with_context(|| format!("the reply was {:?}", answer.lines().next().unwrap_or_default()))
}

pub fn is_without_quorum(answer: &str) -> bool {
    answer.starts_with("This ZooKeeper instance is not currently serving requests")
}

/// The one four-letter word that no whitelist can turn off.
pub fn srvr(mut stream: impl Read + Write) -> Result<String> {
    stream.write_all(b"srvr")?;
    let mut answer = Vec::new();
    stream.take(ANSWER_BYTES_MAX).read_to_end(&mut answer)?;
    let answer = String::from_utf8_lossy(&answer);
    ensure!(!answer.is_empty(), "the connection was closed");
    Ok(answer.into())
}

fn srvr_if_serving(stream: TcpStream) -> Result<String> {
    let answer = srvr(stream)?;
    mode(&answer)?;
    Ok(answer)
}

/// Takes `a:2181,b/chroot`, as clients do, and a bare port, as `--listen` does.
pub fn addresses(connect_string: &str) -> impl Iterator<Item = String> {
    let hosts = connect_string.split('/').next().unwrap_or_default();
    hosts.split(',').map(str::trim).filter(|host| !host.is_empty()).map(|host| match host {
        port if port.parse::<u16>().is_ok() => format!("localhost:{port}"),
        name if !name.contains(':') || name.ends_with(']') => format!("{name}:2181"),
        address => address.into(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_connect_string_gives_its_addresses() {
        let addresses: Vec<_> = super::addresses("a:1, b,[::1],[::1]:2,3,/app/x").collect();
        assert_eq!(addresses, ["a:1", "b:2181", "[::1]:2181", "[::1]:2", "localhost:3"]);
    }
}
