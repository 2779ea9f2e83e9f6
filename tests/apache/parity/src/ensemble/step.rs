//! One line of a scenario, parsed.

use anyhow::{Context, Result, bail, ensure};

use super::{Control, MemberId, Ports};

#[derive(Debug)]
pub(super) enum Step<'a> {
    Control(Control, MemberId),
    /// Restarts the whole ensemble, this member first.
    Restart(MemberId),
    /// Waits until the members are in these modes.
    Until(Vec<(MemberId, &'a str)>),
    /// Lets so many ticks pass.
    Pass(u32),
    /// A four-letter word, or the path of a command.
    Ask(MemberId, &'a str),
    /// A step of a script. `member` is where the client connects from here on.
    Client {
        name: &'a str,
        member: Option<MemberId>,
        turn: Turn,
        line: String,
    },
}

/// Which half of an exchange a client's step is.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Whole,
    Send,
    Receive,
}

impl<'a> Step<'a> {
    pub fn parse(line: &'a str, ports: &Ports) -> Result<Self> {
        if let Some((client, action)) = line.split_once(": ") {
            return Self::client(client, action, ports);
        }
        Ok(match line.split(' ').collect::<Vec<_>>()[..] {
            ["stop", id] => Self::Control(Control::Stop, member(id)?),
            ["start", id] => Self::Control(Control::Start, member(id)?),
            ["isolate", id] => Self::Control(Control::Isolate, member(id)?),
            ["rejoin", id] => Self::Control(Control::Rejoin, member(id)?),
            ["lag", id] => Self::Control(Control::Lag, member(id)?),
            ["catch-up", id] => Self::Control(Control::CatchUp, member(id)?),
            ["restart", first] => Self::Restart(member(first)?),
            ["pass", ticks] => Self::Pass(ticks.parse()?),
            ["ask", id, question] => Self::Ask(member(id)?, question),
            ["until", ref modes @ ..] => {
                let modes = modes.iter().map(|word| {
                    let (id, mode) = word.split_once('=').context("until needs MEMBER=MODE")?;
                    Ok((member(id)?, mode))
                });
                Self::Until(modes.collect::<Result<_>>()?)
            }
            _ => bail!("no such step"),
        })
    }

    fn client(client: &'a str, action: &str, ports: &Ports) -> Result<Self> {
        let (name, member) = match client.split_once('@') {
            Some((name, id)) => (name, Some(member(id)?)),
            None => (client, None),
        };
        let (turn, action) = match action.strip_prefix("send ") {
            Some(action) => (Turn::Send, action),
            None if action == "receive" => (Turn::Receive, action),
            None => (Turn::Whole, action),
        };
        let words = action.split(' ').map(|word| match word.split_once("=0x") {
            Some((field, digits)) => Ok(format!("{field}={}", i64::from_str_radix(digits, 16)?)),
            None => Ok(ports.expand(word)),
        });
        let line = format!("{name}: {}", words.collect::<Result<Vec<_>>>()?.join(" "));
        Ok(Self::Client { name, member, turn, line })
    }
}

fn member(id: &str) -> Result<MemberId> {
    let id = id.parse()?;
    ensure!((1..=Ports::MEMBER_MAX).contains(&id), "no member {id}");
    Ok(id)
}
