//! Three members in processes of their own, with the same zoo.cfg for zoolet and for Apache.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use tempfile::TempDir;
use zoolet_test_support::Client;

use super::ensemble::{find_leader, retry, time_failover};
use super::footprint::SETTLING;
use super::requests::{RATE, rounds, set_own_nodes};
use crate::load::Load;
use crate::servers::{Contender, Running, UNTHROTTLED};
use crate::trial::Trial;

const SIZE: usize = 3;
/// Three JVMs share the cores while they compile.
const JIT_WARM_UP_ROUNDS: usize = 50;

/// From empty directories, until each member has granted a session.
pub fn start(contender: Contender) -> Result<Trial> {
    Ok(Trial::new(1, 7, move || {
        let mut members = Members::configure(contender)?;
        let started = Instant::now();
        members.start()?;
        Ok(started.elapsed().as_secs_f64())
    }))
}

/// The member that was killed comes back after each round, so the others' JVMs are warm.
pub fn failover(contender: Contender) -> Result<Trial> {
    let mut members = Members::configure(contender)?;
    Ok(Trial::new(2, 7, move || {
        let mut sessions = members.start()?;
        let leader = find_leader(&members.addresses)?;
        let follower = (leader + 1) % SIZE;
        time_failover(&mut sessions[follower], members.addresses[follower], || {
            members.running[leader] = None;
            Ok(())
        })
    }))
}

pub fn synced(contender: Contender) -> Result<Trial> {
    let mut members = Members::configure(contender)?;
    members.start()?;
    let work = set_own_nodes(members.running().next().expect("all run"))?;
    let load = Load::spread(&members.addresses, 8)?;
    let warm_up = if contender.is_apache() { JIT_WARM_UP_ROUNDS } else { 1 };
    let cpu = move || members.running().map(Running::cpu).sum();
    Ok(rounds((load, 128), work, warm_up, cpu, RATE))
}

pub fn idle(contender: Contender) -> Result<Trial> {
    Ok(Trial::new(0, 3, move || {
        let mut members = Members::configure(contender)?;
        let _sessions = members.start()?;
        std::thread::sleep(SETTLING);
        members.running().map(Running::resident_bytes).sum::<Result<f64>>()
    }))
}

struct Members {
    contender: Contender,
    /// For clients.
    addresses: Vec<SocketAddr>,
    running: [Option<Running>; SIZE],
    home: TempDir,
}

impl Members {
    fn configure(contender: Contender) -> Result<Self> {
        // All are held at once, so that they differ.
        let listeners = (0..3 * SIZE).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listeners = listeners.collect::<Result<Vec<_>, _>>()?;
        let free = listeners.iter().map(TcpListener::local_addr);
        let mut addresses = free.collect::<Result<Vec<_>, _>>()?;
        let peers = addresses.split_off(SIZE);
        let line = |(id, ports): (usize, &[SocketAddr])| {
            format!("server.{id}={}:{}\n", ports[0], ports[1].port())
        };
        let lines: String = (1..).zip(peers.chunks(2)).map(line).collect();
        let (running, home) = (Default::default(), tempfile::tempdir()?);
        let members = Self { contender, addresses, running, home };
        for (index, address) in members.addresses.iter().enumerate() {
            let data = members.config(index).with_extension("");
            fs::create_dir(&data)?;
            fs::write(data.join("myid"), (index + 1).to_string())?;
            let (data, host, port) = (data.display(), address.ip(), address.port());
            let config = format!(
                "tickTime=2000\ninitLimit=10\nsyncLimit=5\nadmin.enableServer=false\n\
                 {UNTHROTTLED}\ndataDir={data}\nclientPortAddress={host}\nclientPort={port}\n{lines}"
            );
            fs::write(members.config(index), config)?;
        }
        Ok(members)
    }

    fn config(&self, index: usize) -> PathBuf {
        self.home.path().join(format!("{}.cfg", index + 1))
    }

    /// Starts those that do not run, and returns a new session with each member.
    fn start(&mut self) -> Result<Vec<Client>> {
        for index in 0..SIZE {
            if self.running[index].is_none() {
                let (config, address) = (self.config(index), self.addresses[index]);
                self.running[index] = Some(Running::member(self.contender, &config, address)?);
            }
        }
        self.addresses.iter().map(|address| retry(|| Ok(Client::connect(*address)?))).collect()
    }

    fn running(&self) -> impl Iterator<Item = &Running> {
        self.running.iter().flatten()
    }
}
