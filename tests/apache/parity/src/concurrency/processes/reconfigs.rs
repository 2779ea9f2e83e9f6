//! An operator who keeps changing which members vote, observe, or are not listed at all.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use zoolet_protocol::{ErrorCode, OpCode, Request, Response, Zxid};
use zoolet_test_support::requests::get_data;

use super::members::SILENCE;
use super::short_sessions;
use crate::concurrency::tree::{sync, with_session};
use crate::ensemble::{MemberId, Ports};

/// With fewer, one fault would end the quorum.
pub(super) const VOTERS_MIN: MemberId = 3;

/// Returns the zxids of the reconfigs that were acknowledged.
pub(super) fn run(ports: &Ports, seed: u64, is_over: &AtomicBool) -> Result<Vec<Zxid>> {
    let (mut rng, mut acknowledged) = (Rng::with_seed(seed), Vec::new());
    while !is_over.load(Ordering::Relaxed) {
        let member = ports.client_address(rng.u8(1..=Ports::MEMBER_MAX));
        match reconfigure(member, &random_lines(ports, &mut rng)) {
            Ok((ErrorCode::OK, zxid)) => acknowledged.push(zxid),
            // Whether it gets through is up to the faults.
            Ok((ErrorCode::NEW_CONFIG_NO_QUORUM | ErrorCode::RECONFIG_IN_PROGRESS, _)) | Err(_) => {
            }
            Ok((ErrorCode::SESSION_EXPIRED, _)) => {}
            Ok((error, _)) => bail!("reconfig: {error:?}"),
        }
        thread::sleep(SILENCE.mul_f64(2.0 * rng.f64()));
    }
    Ok(acknowledged)
}

fn random_lines(ports: &Ports, rng: &mut Rng) -> String {
    let mut ids: Vec<_> = (1..=Ports::MEMBER_MAX).collect();
    rng.shuffle(&mut ids);
    let voters = rng.u8(VOTERS_MIN..=Ports::MEMBER_MAX);
    let line = |(place, id)| {
        let role = if place < voters { "participant" } else { "observer" };
        let [quorum, election, client] = ports.of(id);
        format!("server.{id}=127.0.0.1:{quorum}:{election}:{role};127.0.0.1:{client}")
    };
    (0..rng.u8(voters..=Ports::MEMBER_MAX)).zip(ids).map(line).collect::<Vec<_>>().join(",")
}

fn reconfigure(member: SocketAddr, lines: &str) -> io::Result<(ErrorCode, Zxid)> {
    let members = Some(lines.into());
    let request = Request::Reconfig { joining: None, leaving: None, members, config_id: -1 };
    let header = short_sessions::open(member)?.call(&request)?.header;
    Ok((header.error, header.zxid))
}

/// Each member must have the last reconfig that was acknowledged, or a later one.
pub(super) fn check(members: &[SocketAddr], acknowledged: &[Zxid]) -> Result<()> {
    ensure!(acknowledged.is_sorted(), "reconfigs are out of order: {acknowledged:?}");
    for (id, member) in (1..).zip(members) {
        let version = with_session(&[*member], |client| {
            sync(client)?;
            match client.call(&get_data("/zookeeper/config", false))?.response(OpCode::GET_DATA) {
                Ok(Response::Data { stat, .. }) => Ok(stat.mzxid),
                other => bail!("getData /zookeeper/config: {other:?}"),
            }
        })?;
        let lost = acknowledged.last().filter(|last| **last > version);
        ensure!(lost.is_none(), "member {id} has the reconfig {version}, and not {lost:?}");
    }
    Ok(())
}
