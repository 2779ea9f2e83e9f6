//! What a server sent, as text. Two frames get the same text only if they differ in nothing but
//! clock times, session ids and the passwords that follow from those.

use zoolet_protocol::{
    Buf, ConnectResponse, DecodeError, Encode, ErrorCode, List, OpResult, Reader, ReplyHeader,
    Response, SessionId, Stat, Str, WatchEvent,
};
use zoolet_test_support::Frame;

use crate::script::Call;
use crate::script::word::Word;

/// Renders frames, and numbers sessions in the order they were granted.
#[derive(Debug, Default)]
pub(crate) struct Renderer {
    sessions: Vec<(SessionId, Vec<u8>)>,
}

impl Renderer {
    pub fn handshake(&mut self, bytes: &[u8]) -> String {
        lossless(bytes, Reader::new(bytes).read(), |reply: &ConnectResponse<'_>| {
            let password = reply.password.as_deref().unwrap_or_default();
            if reply.session.0 != 0 && self.number(reply.session).is_none() {
                self.sessions.push((reply.session, password.to_vec()));
            }
            let password = match self.number(reply.session) {
                Some(number) if self.sessions[number - 1].1 == password => {
                    format!("({} bytes)", password.len())
                }
                _ => buffer(&reply.password),
            };
            format!(
                "session={} timeout={} password={password} protocolVersion={} readOnly={}",
                self.session(reply.session),
                reply.timeout_ms,
                reply.protocol_version,
                reply.read_only.map_or("absent".into(), |flag| u8::from(flag).to_string()),
            )
        })
    }

    pub fn event(frame: &Frame) -> String {
        let ReplyHeader { zxid, error, .. } = frame.header;
        let body =
            lossless(&frame.body, Reader::new(&frame.body).read(), |event: &WatchEvent<'_>| {
                let text = format!("{} {}", event.kind, string(&event.path));
                match (error, event.state) {
                    (ErrorCode::OK, WatchEvent::CONNECTED) => text,
                    (error, state) => format!("{text} error={error} state={state}"),
                }
            });
        format!("event zxid={} {body}", zxid.0)
    }

    pub fn reply(&self, call: &Call, frame: &Frame) -> String {
        let ReplyHeader { xid, zxid, error } = frame.header;
        let xid = if xid == call.xid { String::new() } else { format!(" xid={xid}") };
        let response = match error {
            ErrorCode::OK => Response::decode(call.op, &mut Reader::new(&frame.body)),
            _ => Ok(Response::Empty),
        };
        let body = lossless(&frame.body, response, |response| self.response(response));
        format!("{error} zxid={}{xid} {body}", zxid.0).trim_end().to_owned()
    }

    fn response(&self, response: &Response<'_>) -> String {
        match response {
            Response::Empty => String::new(),
            Response::Path { path } => string(path),
            Response::Created { path, stat } => format!("{} {}", string(path), self.stat(stat)),
            Response::Stat { stat } => self.stat(stat),
            Response::Data { data, stat } => format!("{} {}", buffer(data), self.stat(stat)),
            Response::Acl { acl, stat } => {
                let acl = list(acl, |entry| {
                    format!("{}:{}:{}", entry.perms, string(&entry.scheme), string(&entry.id))
                });
                format!("{acl} {}", self.stat(stat))
            }
            Response::Children { names } | Response::Ephemerals { paths: names } => {
                list(names, string)
            }
            Response::Children2 { names, stat } => {
                format!("{} {}", list(names, string), self.stat(stat))
            }
            Response::Multi { results } => {
                let entries = results.0.iter().map(|result| match result {
                    OpResult::Done(op, response) => format!("| {op} {}", self.response(response)),
                    OpResult::Failed(error) => format!("| {error}"),
                });
                entries.map(|entry| entry.trim_end().to_owned()).collect::<Vec<_>>().join(" ")
            }
            Response::Sasl { token } => buffer(token),
            Response::Number { number } => number.to_string(),
            Response::Identities { identities } => {
                list(identities, |who| format!("{}:{}", string(&who.scheme), string(&who.user)))
            }
            other => format!("{other:?}"),
        }
    }

    /// The fields that are not zero.
    fn stat(&self, stat: &Stat) -> String {
        let numbers = [
            ("czxid", stat.czxid.0),
            ("mzxid", stat.mzxid.0),
            ("pzxid", stat.pzxid.0),
            ("version", stat.version.into()),
            ("cversion", stat.cversion.into()),
            ("aversion", stat.aversion.into()),
            ("length", stat.data_length.into()),
            ("children", stat.num_children.into()),
        ];
        let numbers = numbers.iter().filter(|(_, value)| *value != 0);
        let mut fields: Vec<_> = numbers.map(|(name, value)| format!("{name}={value}")).collect();
        if stat.ephemeral_owner.0 != 0 {
            fields.push(format!("owner={}", self.session(stat.ephemeral_owner)));
        }
        let times = [("ctime", stat.ctime), ("mtime", stat.mtime)];
        fields
            .extend(times.iter().filter(|(_, time)| *time != 0).map(|(name, _)| name.to_string()));
        format!("{{{}}}", fields.join(" "))
    }

    fn number(&self, id: SessionId) -> Option<usize> {
        self.sessions.iter().position(|(known, _)| *known == id).map(|index| index + 1)
    }

    fn session(&self, id: SessionId) -> String {
        self.number(id).map_or_else(|| id.0.to_string(), |number| format!("#{number}"))
    }
}

/// Shows the bytes themselves unless `decoded` accounts for every one of them.
fn lossless<T: Encode>(
    bytes: &[u8],
    decoded: Result<T, DecodeError>,
    show: impl FnOnce(&T) -> String,
) -> String {
    let exact = decoded.ok().filter(|value| {
        let mut again = Vec::with_capacity(bytes.len());
        value.encode(&mut again);
        again == bytes
    });
    exact.map_or_else(|| format!("malformed {}", Word(Some(bytes))), |value| show(&value))
}

fn string(text: &Str<'_>) -> String {
    Word(text.as_deref().map(str::as_bytes)).to_string()
}

fn buffer(bytes: &Buf<'_>) -> String {
    Word(bytes.as_deref()).to_string()
}

fn list<T>(items: &List<T>, show: impl Fn(&T) -> String) -> String {
    match items {
        Some(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(" ")),
        None => "null".into(),
    }
}
