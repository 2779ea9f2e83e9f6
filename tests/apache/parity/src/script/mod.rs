//! One line of a script, parsed.

mod arguments;
mod request;
pub(crate) mod word;

use anyhow::{Context, Result};
use zoolet_protocol::{ConnectRequest, SessionId, Zxid};

use arguments::Arguments;
pub(crate) use request::Call;

/// What one client does next.
#[derive(Debug)]
pub(crate) struct Step<'a> {
    pub client: &'a str,
    pub action: Action<'a>,
}

#[derive(Debug)]
pub(crate) enum Action<'a> {
    /// Hangs up if need be, and shakes hands on a new connection.
    Connect(Handshake<'a>),
    /// Hangs up without ending the session.
    Drop,
    /// Waits for an event that no request causes.
    Wait,
    /// Sends bytes that are no request, and waits for the connection to close.
    Bytes(Vec<u8>),
    /// Sends requests in one write, and waits for all their replies.
    Calls(Vec<Call>),
}

#[derive(Debug)]
pub(crate) struct Handshake<'a> {
    pub request: ConnectRequest<'static>,
    /// The client whose session is resumed.
    pub resumes: Option<&'a str>,
    /// Whether the request's password stands in for that session's own.
    pub overrides_password: bool,
    /// Bytes left off the end.
    pub cut: usize,
}

impl<'a> Step<'a> {
    pub fn parse(line: &'a str) -> Result<Self> {
        let (client, text) = line.split_once(": ").context("a step is CLIENT: ACTION")?;
        let (verb, mut arguments) = Arguments::split(text);
        let action = match verb {
            "connect" => Action::Connect(handshake(None, &mut arguments)?),
            "resume" => {
                let owner = arguments.take("of").unwrap_or(client);
                Action::Connect(handshake(Some(owner), &mut arguments)?)
            }
            "drop" => Action::Drop,
            "wait" => Action::Wait,
            "bytes" => Action::Bytes(
                word::parse(arguments.take_first().unwrap_or("null"))?.context("no bytes")?,
            ),
            _ => {
                let calls = text.split(" & ").zip(1..).map(|(text, xid)| Call::parse(text, xid));
                return Ok(Self { client, action: Action::Calls(calls.collect::<Result<_>>()?) });
            }
        };
        arguments.finish()?;
        Ok(Self { client, action })
    }
}

fn handshake<'a>(resumes: Option<&'a str>, arguments: &mut Arguments<'_>) -> Result<Handshake<'a>> {
    let password = arguments.take("password");
    let request = ConnectRequest {
        protocol_version: arguments.number("protocolVersion", 0)?,
        last_zxid_seen: Zxid(arguments.number("lastZxid", 0)?),
        timeout_ms: arguments.number("timeout", 40_000)?,
        session: SessionId(arguments.number("session", 0)?),
        password: word::parse(password.unwrap_or("%00*16"))?.map(Into::into),
        read_only: match arguments.take("readOnly") {
            Some("absent") => None,
            value => Some(value == Some("1")),
        },
    };
    let cut = arguments.number("cut", 0)?;
    Ok(Handshake { request, resumes, overrides_password: password.is_some(), cut })
}
