//! An operator who keeps changing which members vote, observe, or are not listed at all.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use zoolet_protocol::{ErrorCode, OpCode, Request, Response, Zxid};
use zoolet_test_support::requests::get_data;

use super::members::{SILENCE, wait_until};
use super::short_sessions;
use crate::concurrency::tree::{sync, with_session};
use crate::ensemble::{MemberId, Ports};

/// With fewer, one fault would end the quorum.
pub(super) const VOTERS_MIN: MemberId = 3;

/// Returns the zxids of the reconfigs that were acknowledged, of which there is at least one.
pub(super) fn run(ports: &Ports, seed: u64, is_over: &AtomicBool) -> Result<Vec<Zxid>> {
    let (mut rng, mut acknowledged) = (Rng::with_seed(seed), Vec::new());
    while !is_over.load(Ordering::Relaxed) {
        acknowledged.extend(attempt(ports, &mut rng)?);
        thread::sleep(SILENCE.mul_f64(2.0 * rng.f64()));
    }
    wait_until("a reconfig is acknowledged", || {
        if acknowledged.is_empty() {
            acknowledged.extend(attempt(ports, &mut rng)?);
        }
        Ok(!acknowledged.is_empty())
    })?;
    Ok(acknowledged)
}

/// Whether it gets through is up to the faults.
fn attempt(ports: &Ports, rng: &mut Rng) -> Result<Option<Zxid>> {
    let member = ports.client_address(rng.u8(1..=Ports::MEMBER_MAX));
    let members = Some(random_lines(ports, rng).into());
    let request = Request::Reconfig { joining: None, leaving: None, members, config_id: -1 };
    let Ok(reply) = short_sessions::open(member).and_then(|mut client| client.call(&request))
    else {
        return Ok(None);
    };
    match reply.header.error {
        ErrorCode::OK => Ok(Some(reply.header.zxid)),
        ErrorCode::NEW_CONFIG_NO_QUORUM
        | ErrorCode::RECONFIG_IN_PROGRESS
        | ErrorCode::SESSION_EXPIRED => Ok(None),
        error => bail!("reconfig: {error:?}"),
    }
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
