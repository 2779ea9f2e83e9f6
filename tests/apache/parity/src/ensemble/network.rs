//! Proxies between Apache's members, which can hold back all that one member sends and is sent.
//!
//! Bytes wait and are not lost, as with TCP on a network that drops packets for a while.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use super::MemberId;

/// Its threads last as long as the process.
#[derive(Debug, Default)]
pub(super) struct Network {
    isolated: Mutex<HashSet<MemberId>>,
    changed: Condvar,
}

/// One member's way to a port of another.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub from: MemberId,
    pub to: MemberId,
    pub port: u16,
    pub is_election: bool,
}

impl Network {
    pub fn set_isolated(&self, member: MemberId, is_isolated: bool) {
        let mut isolated = self.isolated.lock().expect("no panic");
        match is_isolated {
            true => isolated.insert(member),
            false => isolated.remove(&member),
        };
        self.changed.notify_all();
    }

    /// Starts a proxy, and returns its port.
    pub fn proxy(self: &Arc<Self>, route: Route) -> io::Result<u16> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        let network = self.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let network = network.clone();
                thread::spawn(move || network.relay(&near, route));
            }
        });
        Ok(port)
    }

    fn relay(&self, near: &TcpStream, route: Route) -> io::Result<()> {
        self.wait_until_open(route);
        let far = connect(route)?;
        if route.is_election {
            forward_greeting(near, &far)?;
        }
        thread::scope(|scope| {
            for (from, to) in [(near, &far), (&far, near)] {
                scope.spawn(move || {
                    // An error ends the connection like an end of input.
                    let _ = self.pump(from, to, route);
                    self.wait_until_open(route);
                    to.shutdown(Shutdown::Both)
                });
            }
        });
        Ok(())
    }

    fn pump(&self, mut from: &TcpStream, mut to: &TcpStream, route: Route) -> io::Result<()> {
        to.set_nodelay(true)?;
        let mut chunk = [0; 4096];
        while let count @ 1.. = from.read(&mut chunk)? {
            self.wait_until_open(route);
            to.write_all(&chunk[..count])?;
        }
        Ok(())
    }

    fn wait_until_open(&self, Route { from, to, .. }: Route) {
        let isolated = self.isolated.lock().expect("no panic");
        drop(self.changed.wait_while(isolated, |set| set.contains(&from) || set.contains(&to)));
    }
}

/// A follower retries a new leader that does not listen yet. The proxy has accepted its
/// connection already, so it must do that in the follower's place.
fn connect(route: Route) -> io::Result<TcpStream> {
    let mut retries = if route.is_election { 0 } else { 20 };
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
