//! Plays a scenario. What clients do is left to the player of scripts.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::io::{ErrorKind, Write};

use anyhow::{Context, Result, bail};
use zoolet_protocol::{ReplyHeader, frame};
use zoolet_test_support::Client;

use super::layout::TICK;
use super::monitor::{self, Status, await_modes, poll, status};
use super::step::{Step, Turn};
use super::{Control, Ensemble, Layout, MemberId, Ports};
use crate::Coverage;
use crate::player::{Player, Seen};
use crate::render::Renderer;
use crate::script::{self, Action, Call};

/// Returns what each step saw.
pub(super) fn play(
    ensemble: &mut dyn Ensemble,
    layout: &Layout,
    lines: &[&str],
) -> Result<Vec<Seen>> {
    let ports = ensemble.ports().clone();
    let steps = lines.iter().map(|line| Step::parse(line, &ports).context(format!("at {line:?}")));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    let first_mode = |member: MemberId| match member.cmp(&layout.voters) {
        Ordering::Less => (member, "follower"),
        Ordering::Equal => (member, "leader"),
        Ordering::Greater => (member, "observer"),
    };
    await_modes(ensemble, &layout.members().map(first_mode).collect::<Vec<_>>())?;

    let mut coverage = Coverage::default();
    let mut player = ScenarioPlayer {
        clients: Player::new(ports.client_address(1), &mut coverage),
        ensemble,
        members: HashMap::new(),
        unanswered: HashMap::new(),
        isolated: HashSet::new(),
    };
    let answers = steps.iter().zip(lines).map(|(step, line)| {
        let seen = player.step(step).with_context(|| format!("at {line:?}"))?;
        Ok(seen.iter().map(|text| ports.abbreviate(&zxids_in_hex(text))).collect())
    });
    answers.collect()
}

/// What a client has sent, and has yet to read the answer to.
enum Unanswered {
    Handshake,
    Calls(Vec<Call>),
}

struct ScenarioPlayer<'a> {
    ensemble: &'a mut dyn Ensemble,
    clients: Player<'a>,
    /// Where each client connects.
    members: HashMap<&'a str, MemberId>,
    unanswered: HashMap<&'a str, Unanswered>,
    isolated: HashSet<MemberId>,
}

impl<'a> ScenarioPlayer<'a> {
    fn step(&mut self, step: &'a Step<'a>) -> Result<Seen> {
        let mut seen = Vec::new();
        match *step {
            Step::Control(control, member) => {
                match control {
                    Control::Isolate | Control::Lag => self.isolated.insert(member),
                    Control::Rejoin | Control::CatchUp => self.isolated.remove(&member),
                    Control::Stop | Control::Start => false,
                };
                self.ensemble.control(control, member)?;
            }
            Step::Restart(first) => self.ensemble.restart(first)?,
            Step::Until(ref modes) => {
                await_modes(self.ensemble, modes)?;
                self.await_followers()?;
                let zxid = |&(member, _)| Some((member, status(self.ensemble, member).zxid?));
                let zxids = modes.iter().filter_map(zxid);
                seen.extend(zxids.map(|(member, zxid)| format!("{member} at zxid={zxid}")));
            }
            Step::Pass(ticks) => self.ensemble.pass(TICK * ticks)?,
            Step::Ask(member, path) if path.starts_with('/') => {
                seen = monitor::command(self.ensemble.admin_address(member), path)?;
            }
            Step::Ask(member, word) => {
                seen = monitor::word(self.ensemble.ports().client_address(member), word)?;
            }
            Step::Client { name, member, ref turn, ref line } => {
                self.members.extend(member.map(|member| (name, member)));
                let member = *self.members.get(name).context("a first step is CLIENT@MEMBER")?;
                self.clients.address = self.ensemble.ports().client_address(member);
                match turn {
                    Turn::Whole => seen = self.exchange(name, line)?,
                    Turn::Send => {
                        self.send(line)?;
                        // By the time it has answered this, the member has read that.
                        status(self.ensemble, member);
                    }
                    Turn::Receive => seen = self.receive(name)?,
                }
                self.await_followers()?;
            }
        }
        Ok(seen)
    }

    /// Waits until those that hear the leader have applied its last transaction, so that no step
    /// races the one before.
    fn await_followers(&mut self) -> Result<()> {
        let reachable = |member: &MemberId| !self.isolated.contains(member);
        let members: Vec<_> = (1..=Ports::MEMBER_MAX).filter(reachable).collect();
        poll(self.ensemble, |ensemble| {
            let all: Vec<Status> = members.iter().map(|id| status(ensemble, *id)).collect();
            let leader = all.iter().find(|status| status.mode == "leader");
            // The zxid that starts an epoch is no transaction.
            let last = leader.and_then(|leader| leader.zxid).filter(|zxid| *zxid as u32 != 0);
            last.is_none_or(|last| all.iter().filter_map(|status| status.zxid).all(|z| z == last))
        })
        .context("a follower does not catch up")
    }

    fn exchange(&mut self, name: &str, line: &'a str) -> Result<Seen> {
        let mut seen = self.clients.step(line)?;
        if let Some(granted) = seen.first_mut().filter(|text| text.starts_with("session=#")) {
            *granted += &format!(" member={}", self.clients.sessions[name].0.0 >> 56);
        }
        Ok(seen)
    }

    fn send(&mut self, line: &'a str) -> Result<()> {
        let script::Step { client, action } = script::Step::parse(line)?;
        let mut bytes = Vec::new();
        let unanswered = match action {
            Action::Connect(mut handshake) => {
                if let Some(owner) = handshake.resumes {
                    let (id, password) = self.clients.sessions.get(owner).context("no session")?;
                    handshake.request.session = *id;
                    handshake.request.password = Some(password.clone().into());
                }
                frame::put(&mut bytes, &handshake.request);
                self.clients.connections.insert(client, Client::open(self.clients.address)?);
                Unanswered::Handshake
            }
            Action::Calls(calls) => {
                calls.iter().for_each(|call| frame::put(&mut bytes, call));
                Unanswered::Calls(calls)
            }
            _ => bail!("only a handshake or requests can be sent"),
        };
        self.unanswered.insert(client, unanswered);
        let connection = self.clients.connections.get(client).context("not connected")?;
        Ok(connection.socket().write_all(&bytes)?)
    }

    fn receive(&mut self, name: &str) -> Result<Seen> {
        let unanswered = self.unanswered.remove(name).context("nothing was sent")?;
        let connection = self.clients.connections.get_mut(name).context("not connected")?;
        let renderer = &mut self.clients.renderer;
        let mut seen = Vec::new();
        let outcome = match unanswered {
            Unanswered::Handshake => {
                connection.read_frame().map(|reply| seen.push(renderer.handshake(&reply)))
            }
            Unanswered::Calls(calls) => calls.iter().try_for_each(|call| {
                let mut frame = connection.receive()?;
                while frame.header.xid == ReplyHeader::EVENT_XID {
                    seen.push(Renderer::event(&frame));
                    frame = connection.receive()?;
                }
                seen.push(renderer.reply(call, &frame));
                Ok(())
            }),
        };
        match outcome.map_err(|error| error.kind()) {
            Ok(()) => {}
            Err(ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => {
                seen.push("closed".into());
            }
            Err(kind) => bail!("the server neither answers nor hangs up: {kind}"),
        }
        Ok(seen)
    }
}

/// In hexadecimal, a zxid shows its epoch.
fn zxids_in_hex(text: &str) -> String {
    let parts = text.split("zxid=").enumerate().map(|(index, part)| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        match part[..part.len() - rest.len()].parse::<i64>() {
            Ok(zxid) if index > 0 => format!("{zxid:#x}{rest}"),
            _ => part.into(),
        }
    });
    parts.collect::<Vec<_>>().join("zxid=")
}
