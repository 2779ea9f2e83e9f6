//! A blocking client with no retries and no background work, so a test sees every frame.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use zoolet_protocol::{
    ConnectRequest, ConnectResponse, Encode, ErrorCode, EventType, OpCode, Reader, ReplyHeader,
    Request, RequestHeader, Response, SessionId, Stat, WatchEvent, frame,
};

use crate::PATIENCE;

/// A reply or an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Its header.
    pub header: ReplyHeader,
    /// The bytes after the header.
    pub body: Vec<u8>,
}

impl Frame {
    /// The body, read as the reply to `op`, or the header's error.
    pub fn response(&self, op: OpCode) -> Result<Response<'_>, ErrorCode> {
        match self.header.error {
            ErrorCode::OK => Ok(Response::decode(op, &mut Reader::new(&self.body))
                .unwrap_or_else(|error| panic!("not a reply to {op}: {error}: {self:?}"))),
            error => Err(error),
        }
    }

    /// The type and path, if this is a watch event.
    pub fn event(&self) -> Option<(EventType, String)> {
        (self.header.xid == ReplyHeader::EVENT_XID).then(|| {
            let event: WatchEvent<'_> = Reader::new(&self.body).read().expect("a watch event");
            (event.kind, event.path.unwrap_or_default().into_owned())
        })
    }
}

/// One connection, and the session it was granted.
#[derive(Debug)]
pub struct Client {
    stream: BufReader<TcpStream>,
    last_xid: i32,
    events: VecDeque<(EventType, String)>,
    /// Zero before the handshake, and after a refused resume.
    pub session: SessionId,
    /// The session's password.
    pub password: Vec<u8>,
    /// The granted session timeout.
    pub timeout_ms: i32,
}

impl Client {
    /// Connects and sends nothing.
    pub fn open(address: SocketAddr) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(Self {
            stream: BufReader::new(stream),
            last_xid: 0,
            events: VecDeque::new(),
            session: SessionId(0),
            password: Vec::new(),
            timeout_ms: 0,
        })
    }

    /// Opens a new session with a long timeout.
    pub fn connect(address: SocketAddr) -> io::Result<Self> {
        Self::connect_with(address, &hello(SessionId(0), &[0; 16]))
    }

    /// Takes this client's session to a new connection.
    pub fn resume(&self, address: SocketAddr) -> io::Result<Self> {
        Self::connect_with(address, &hello(self.session, &self.password))
    }

    /// Connects with exactly this handshake.
    pub fn connect_with(address: SocketAddr, request: &ConnectRequest<'_>) -> io::Result<Self> {
        Self::open(address)?.handshake(request)
    }

    /// Sends the handshake on a connection that has just been opened.
    pub fn handshake(mut self, request: &ConnectRequest<'_>) -> io::Result<Self> {
        self.send_frame(request)?;
        let reply = self.read_frame()?;
        let granted: ConnectResponse<'_> = Reader::new(&reply).read().map_err(io::Error::other)?;
        self.session = granted.session;
        self.password = granted.password.unwrap_or_default().into_owned();
        self.timeout_ms = granted.timeout_ms;
        Ok(self)
    }

    /// The socket, for bytes that no request would make.
    pub fn socket(&self) -> &TcpStream {
        self.stream.get_ref()
    }

    /// Sends any record as a frame.
    pub fn send_frame(&mut self, message: &impl Encode) -> io::Result<()> {
        let mut bytes = Vec::new();
        frame::put(&mut bytes, message);
        self.socket().write_all(&bytes)
    }

    /// Reads the body of the next frame.
    pub fn read_frame(&mut self) -> io::Result<Vec<u8>> {
        let mut prefix = [0; frame::PREFIX_BYTES];
        self.stream.read_exact(&mut prefix)?;
        let mut body = vec![0; u32::from_be_bytes(prefix) as usize];
        self.stream.read_exact(&mut body)?;
        Ok(body)
    }

    /// Sends a request without waiting, and returns its xid.
    pub fn send(&mut self, request: &Request<'_>) -> io::Result<i32> {
        self.last_xid += 1;
        self.send_frame(&(RequestHeader { xid: self.last_xid, op: request.op() }, request))?;
        Ok(self.last_xid)
    }

    /// Reads the next reply or event.
    pub fn receive(&mut self) -> io::Result<Frame> {
        let bytes = self.read_frame()?;
        let mut reader = Reader::new(&bytes);
        let header = reader.read().map_err(io::Error::other)?;
        Ok(Frame { header, body: reader.rest().to_vec() })
    }

    /// Reads the next reply, and keeps the events before it for [`Client::next_event`].
    pub fn reply(&mut self) -> io::Result<Frame> {
        loop {
            let frame = self.receive()?;
            match frame.event() {
                Some(event) => self.events.push_back(event),
                None => return Ok(frame),
            }
        }
    }

    /// Sends a request and waits for its reply.
    pub fn call(&mut self, request: &Request<'_>) -> io::Result<Frame> {
        self.send(request)?;
        self.reply()
    }

    /// The error code that a request meets.
    #[track_caller]
    pub fn outcome(&mut self, request: &Request<'_>) -> ErrorCode {
        self.call(request).expect("a reply").header.error
    }

    /// Makes a request that must succeed.
    #[track_caller]
    pub fn ok(&mut self, request: &Request<'_>) -> Frame {
        let reply = self.call(request).expect("a reply");
        assert_eq!(reply.header.error, ErrorCode::OK, "{} {:?}", request.op(), request.path());
        reply
    }

    /// The data and Stat of a node, or `None` if there is no such node.
    #[track_caller]
    pub fn node(&mut self, path: &str) -> Option<(Vec<u8>, Stat)> {
        let reply = self.call(&crate::requests::get_data(path, false)).expect("a reply");
        match reply.response(OpCode::GET_DATA) {
            Ok(Response::Data { data, stat }) => Some((data.unwrap_or_default().into(), stat)),
            Err(ErrorCode::NO_NODE) => None,
            other => panic!("getData {path}: {other:?}"),
        }
    }

    /// The names of a node's children, in the server's order.
    #[track_caller]
    pub fn children(&mut self, path: &str) -> Vec<String> {
        let reply = self.ok(&crate::requests::get_children(path, false));
        let names: Option<Vec<zoolet_protocol::Str<'_>>> =
            Reader::new(&reply.body).read().expect("a listing");
        names.into_iter().flatten().flatten().map(String::from).collect()
    }

    /// Waits for a watch event.
    #[track_caller]
    pub fn next_event(&mut self) -> (EventType, String) {
        match self.events.pop_front() {
            Some(event) => event,
            None => self.receive().expect("a frame").event().expect("an event, not a reply"),
        }
    }

    /// Every event that the server has queued so far. A ping flushes them out.
    #[track_caller]
    pub fn events(&mut self) -> Vec<(EventType, String)> {
        self.ok(&Request::Ping);
        self.events.drain(..).collect()
    }

    /// Waits for the server's next move, and tells whether that is to close the connection.
    pub fn is_closed(&mut self) -> bool {
        self.read_frame().is_err_and(|error| is_disconnect(&error))
    }
}

/// Whether the peer has closed the connection, which each system reports in its own way.
pub fn is_disconnect(error: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
}

fn hello(session: SessionId, password: &[u8]) -> ConnectRequest<'_> {
    ConnectRequest {
        timeout_ms: 40_000,
        session,
        password: Some(password.into()),
        read_only: Some(false),
        ..ConnectRequest::default()
    }
}
