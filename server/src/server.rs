//! Starting and stopping a server.

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Deref;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::check::AccountFile;
use crate::cluster::Member;
use crate::config::{Config, Transport};
use crate::controls::Controls;
use crate::engine::{Audit, Endpoints, Engine};
use crate::error::{Cause, Error};
use crate::net::{self, SideAddresses, SidePorts};

/// A running server. It has a thread of its own, needs no async runtime, and stops when dropped.
///
/// It dereferences to its [`Controls`].
///
/// ```
/// let server = zoolet::Server::start()?;
/// println!("point your client at {}", server.connect_string());
/// assert!(server.sessions().is_empty());
/// # Ok::<(), zoolet::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct Server {
    controls: Controls,
    side_addresses: SideAddresses,
    stop: CancellationToken,
    failure: watch::Receiver<Option<Error>>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl Server {
    /// Starts a server in memory, on a free port of 127.0.0.1.
    ///
    /// # Errors
    ///
    /// If the system has no port or thread to give.
    pub fn start() -> Result<Self, Error> {
        Self::with_config(Config::default())
    }

    /// Starts a server, and returns once it accepts clients.
    ///
    /// # Errors
    ///
    /// If settings contradict each other, a port is taken, or a file cannot be loaded.
    pub fn with_config(mut config: Config) -> Result<Self, Error> {
        config.fit_to_member()?;
        config.fit_to_release();
        config.check()?;
        let stop = CancellationToken::new();
        let (report_start, started) = mpsc::channel();
        let (report_failure, failure) = watch::channel(None);
        let stopped = stop.clone();
        let thread = thread::Builder::new().name("zoolet".into()).spawn(move || {
            run(config, &report_start, &stopped).inspect_err(|error| {
                report_failure.send_replace(Some(error.clone()));
            })
        });
        let thread = thread.map_err(Cause::Thread)?;
        match started.recv() {
            Ok((engine, side_addresses)) => Ok(Self {
                controls: Controls { engine, caller_left: CancellationToken::new() },
                side_addresses,
                stop,
                failure,
                thread: Some(thread),
            }),
            Err(_) => Err(join(thread).err().unwrap_or_else(|| Cause::Panic.into())),
        }
    }

    /// The address of the first endpoint.
    pub fn address(&self) -> SocketAddr {
        self.endpoints()[0].address
    }

    /// The address of the port that [`Config::control_listen`] asked for.
    pub fn control_address(&self) -> Option<SocketAddr> {
        self.side_addresses.control
    }

    /// The address of the AdminServer's port, if it is open.
    pub fn admin_address(&self) -> Option<SocketAddr> {
        self.side_addresses.admin
    }

    /// Whether `audit.enable` is set. The lines go to `tracing`, with the target `zoolet::audit`.
    pub fn is_audited(&self) -> bool {
        self.controls.engine.audit.is_some()
    }

    /// What to give a client on this machine: the configured endpoints, as `host:port,host:port`. A port that
    /// takes only TLS is left out, unless there is no other.
    pub fn connect_string(&self) -> String {
        let mut endpoints: Vec<_> =
            self.controls.engine.lock().endpoints().configured().cloned().collect();
        if endpoints[0].transport != Transport::Tls {
            endpoints.retain(|endpoint| endpoint.transport != Transport::Tls);
        }
        let reachable = endpoints.iter().map(|endpoint| endpoint.port.address).map(|address| {
            match address.ip().is_unspecified() {
                true => SocketAddr::from((Ipv4Addr::LOCALHOST, address.port())).to_string(),
                false => address.to_string(),
            }
        });
        reachable.collect::<Vec<_>>().join(",")
    }

    /// Waits for the server to give up, as it does when its disk or an internal check fails. It has then closed its
    /// ports, and acknowledged nothing that was not synced.
    pub async fn failed(&self) -> Error {
        let mut failure = self.failure.clone();
        let error = failure.wait_for(Option::is_some).await.ok().and_then(|error| error.clone());
        error.unwrap_or_else(|| Cause::Panic.into())
    }

    /// Closes every connection and port, and syncs the log. Dropping the server does the same, but
    /// cannot report an error.
    ///
    /// # Errors
    ///
    /// If the server had failed, or the last sync does.
    pub fn stop(mut self) -> Result<(), Error> {
        self.halt()
    }

    /// Does not wait.
    pub(crate) fn ask_to_stop(&self) {
        self.stop.cancel();
    }

    fn halt(&mut self) -> Result<(), Error> {
        self.stop.cancel();
        self.thread.take().map_or(Ok(()), join)
    }
}

impl Deref for Server {
    type Target = Controls;

    fn deref(&self) -> &Controls {
        &self.controls
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Err(error) = self.halt() {
            tracing::error!("the server had failed: {error}");
        }
    }
}

fn join(thread: JoinHandle<Result<(), Error>>) -> Result<(), Error> {
    thread.join().map_err(|_| Cause::Panic)?
}

/// The engine, and the addresses of the ports that serve HTTP alone.
type Started = (Arc<Engine>, SideAddresses);

/// The server's thread. One thread serves every connection, because they all need the one tree.
fn run(
    config: Config,
    report_start: &mpsc::Sender<Started>,
    stop: &CancellationToken,
) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Cause::Thread)?;
    let audit = Audit::new(&config, None);
    let launched = runtime.block_on(async { launch(config) });
    let ((engine, side_addresses), member) =
        launched.inspect_err(|_| audit.iter().for_each(Audit::note_failed_start))?;
    let account = AccountFile::create().map_err(Cause::Account)?;
    engine.audit.iter().for_each(Audit::note_start);
    _ = report_start.send((Arc::clone(&engine), side_addresses));
    let ended = async { drop(stop.run_until_cancelled(engine.failed()).await) };
    match member {
        Some(member) => runtime.block_on(member.run(&engine, ended)),
        None => runtime.block_on(ended),
    }
    let controls = Controls { engine: Arc::clone(&engine), caller_left: CancellationToken::new() };
    if let Some(Err(error)) = account.map(|file| file.write(&controls)) {
        tracing::error!("{}", Cause::Account(error));
    }
    engine.stop();
    // This ends every task, and so closes every socket.
    drop(runtime);
    let closed = engine.close();
    engine.audit.iter().for_each(Audit::note_stop);
    engine.failure().map_or(closed.map_err(Error::from), Err)
}

/// Binds the ports before it loads anything, so that a taken one is reported at once.
fn launch(config: Config) -> Result<(Started, Option<Member>), Error> {
    let (endpoints, mut opened) = Endpoints::bind(&config)?;
    let side_ports = SidePorts::bind(&config)?;
    let member = config.ensemble.own_id.map(|id| Member::bind(&config, id)).transpose()?;
    let needs_tls = endpoints.iter().any(|endpoint| endpoint.transport != Transport::Plain);
    if !needs_tls && config.tls.key_store.location.is_some() {
        tracing::warn!("TLS is off, as neither secureClientPort nor client.portUnification is set");
    }
    let acceptor = needs_tls.then(|| net::acceptor(&config.tls)).transpose()?;
    let engine = Engine::open(config, endpoints)?;
    let started = (Arc::clone(&engine), side_ports.addresses());
    side_ports.serve(&engine);
    tokio::spawn(Arc::clone(&engine).run_timers());
    tokio::spawn(Arc::clone(&engine).follow_log());
    tokio::spawn(async move {
        while let Some(endpoint) = opened.recv().await {
            let (engine, acceptor) = (Arc::clone(&engine), acceptor.clone());
            let welcome =
                move |stream, admission| net::welcome(stream, admission, acceptor.clone());
            tokio::spawn(async move {
                net::accept(&endpoint.port, &engine, Some(&endpoint), welcome).await
            });
        }
    });
    Ok((started, member))
}
