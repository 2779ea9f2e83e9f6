//! Proxies between members, which can cut the way from any one to any other.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};
use std::thread;
use std::time::Duration;

use super::MemberId;

/// What is wrong with the way from one member to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cut {
    /// Bytes wait and are not lost, as with TCP on a network that drops packets for a while.
    Hold,
    /// The connections that the one has dialled are closed, and so is each new one.
    Refuse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    ApacheQuorum,
    ApacheElection,
    Zoolet,
}

/// One member's way to a port of another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    pub from: MemberId,
    pub to: MemberId,
    pub port: u16,
    pub protocol: Protocol,
}

/// The proxies close on drop.
#[derive(Debug, Default)]
pub(crate) struct Network {
    shared: Arc<Shared>,
    ports: Vec<u16>,
}

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    isolated: HashSet<MemberId>,
    cuts: HashSet<(Cut, MemberId, MemberId)>,
    accepted: Vec<(Route, Weak<TcpStream>)>,
    is_closed: bool,
}

impl State {
    fn isolates(&self, from: MemberId, to: MemberId) -> bool {
        self.isolated.contains(&from) || self.isolated.contains(&to)
    }

    fn holds(&self, from: MemberId, to: MemberId) -> bool {
        !self.is_closed && (self.isolates(from, to) || self.cuts.contains(&(Cut::Hold, from, to)))
    }

    fn refuses(&self, route: Route) -> bool {
        self.is_closed || self.cuts.contains(&(Cut::Refuse, route.from, route.to))
    }
}

impl Network {
    /// Holds all that a member sends and is sent, or ends that.
    pub(super) fn set_isolated(&self, member: MemberId, is_isolated: bool) {
        self.shared.change(|state| match is_isolated {
            true => state.isolated.insert(member),
            false => state.isolated.remove(&member),
        });
    }

    /// Starts a proxy, and returns its port.
    pub(super) fn proxy(&mut self, route: Route) -> io::Result<u16> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        self.ports.push(port);
        let shared = self.shared.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten().map(Arc::new) {
                let mut state = shared.lock();
                if state.is_closed {
                    break;
                } else if !state.refuses(route) {
                    state.accepted.push((route, Arc::downgrade(&near)));
                    let shared = shared.clone();
                    thread::spawn(move || shared.relay(&near, route));
                }
            }
        });
        Ok(port)
    }
}

#[cfg(target_os = "linux")]
impl Network {
    pub fn cut(&self, cut: Cut, from: MemberId, to: MemberId) {
        self.shared.change(|state| state.cuts.insert((cut, from, to)));
    }

    pub fn is_cut(&self, from: MemberId, to: MemberId) -> bool {
        self.shared.lock().cuts.iter().any(|cut| (cut.1, cut.2) == (from, to))
    }

    pub fn mend_cuts(&self, is_mended: impl Fn(MemberId, MemberId) -> bool) {
        self.shared.change(|state| state.cuts.retain(|(_, from, to)| !is_mended(*from, *to)));
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.shared.change(|state| state.is_closed = true);
        for port in &self.ports {
            // This wakes the thread that accepts.
            let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, *port));
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic")
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) {
        let mut state = self.lock();
        change(&mut state);
        state.accepted.retain(|(_, near)| near.strong_count() > 0);
        let refused = state.accepted.iter().filter(|(route, _)| state.refuses(*route));
        for near in refused.filter_map(|(_, near)| near.upgrade()) {
            let _ = near.shutdown(Shutdown::Both);
        }
        self.changed.notify_all();
    }

    fn relay(&self, near: &TcpStream, route: Route) -> io::Result<()> {
        let is_isolated = self.lock().isolates(route.from, route.to);
        self.wait_until_open(route.from, route.to);
        // Such a dial would never have got through, nor would the entries sent behind it.
        if is_isolated && route.protocol == Protocol::Zoolet {
            return Ok(());
        }
        let far = connect(route)?;
        if route.protocol == Protocol::ApacheElection {
            forward_greeting(near, &far)?;
        }
        let (near, far) = ((route.from, near), (route.to, &far));
        thread::scope(|scope| {
            scope.spawn(|| self.pump(near, far));
            self.pump(far, near);
        });
        Ok(())
    }

    /// An error ends the connection like an end of input, and is held like one.
    fn pump(
        &self,
        (sender, mut from): (MemberId, &TcpStream),
        (receiver, mut to): (MemberId, &TcpStream),
    ) {
        let _ = to.set_nodelay(true);
        let mut chunk = [0; 4096];
        loop {
            let count = from.read(&mut chunk).unwrap_or(0);
            self.wait_until_open(sender, receiver);
            if count == 0 || to.write_all(&chunk[..count]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    }

    fn wait_until_open(&self, from: MemberId, to: MemberId) {
        drop(self.changed.wait_while(self.lock(), |state| state.holds(from, to)));
    }
}

/// Apache's follower retries a new leader that does not listen yet. The proxy has accepted its
/// connection already, so it must do that in the follower's place.
fn connect(route: Route) -> io::Result<TcpStream> {
    let mut retries = if route.protocol == Protocol::ApacheQuorum { 20 } else { 0 };
    loop {
        match TcpStream::connect((Ipv4Addr::LOCALHOST, route.port)) {
            Err(_) if retries > 0 => retries -= 1,
            outcome => return outcome,
        }
        thread::sleep(Duration::from_millis(100));
    }
}

/// A greeting is a version, the sender's id and its address, which the peer would call back past
/// the proxy. The id alone is the older form of greeting, and is still accepted.
fn forward_greeting(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    let (mut version, mut id, mut address_bytes) = ([0; 8], [0; 8], [0; 4]);
    from.read_exact(&mut version)?;
    from.read_exact(&mut id)?;
    from.read_exact(&mut address_bytes)?;
    io::copy(&mut from.take(u32::from_be_bytes(address_bytes).into()), &mut io::sink())?;
    to.write_all(&id)
}
