//! Opening a connection: TCP, TLS, the session's handshake and the logins.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use zoolet_protocol::{
    ConnectRequest, ConnectResponse, ErrorCode, OpCode, Reader, Request, Response, SessionId, Zxid,
};

use super::transport::{self, Receiver, Reply, Sender};
use super::{ClientOptions, ConnectString};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// What resumes a session on another connection. The default asks for a new session.
#[derive(Clone, Default)]
pub struct SessionKey {
    id: SessionId,
    password: Option<Vec<u8>>,
    /// A server that is behind this turns the client away.
    pub last_zxid_seen: Zxid,
}

pub struct Connection {
    pub sender: Sender,
    pub receiver: Receiver,
    pub key: SessionKey,
    /// What the server granted. Zero if the session that was to be resumed has expired.
    pub session_timeout: Duration,
    pub is_read_only: bool,
}

impl Connection {
    /// Connects to the first server that answers.
    pub fn open(to: &ConnectString, options: &ClientOptions, key: &SessionKey) -> io::Result<Self> {
        let mut failures = Vec::new();
        for (host, addresses) in to.servers() {
            for address in addresses.map_err(|error| failures.push(error)).into_iter().flatten() {
                match Self::open_at(host, address, options, key) {
                    Ok(connection) => return Ok(connection),
                    Err(error) => failures.push(error),
                }
            }
        }
        // A name often has a second address where nobody listens, and that is the lesser news.
        let is_refusal = |error: &io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
        let failure = failures.into_iter().min_by_key(is_refusal);
        Err(failure.unwrap_or_else(|| io::Error::other("no server is named")))
    }

    fn open_at(
        host: &str,
        address: SocketAddr,
        options: &ClientOptions,
        key: &SessionKey,
    ) -> io::Result<Self> {
        let mut socket = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
        let patience = Some(options.session_timeout.max(Duration::from_secs(1)));
        socket.set_nodelay(true)?;
        socket.set_read_timeout(patience)?;
        socket.set_write_timeout(patience)?;
        let tls = options.tls.as_ref().map(|tls| tls.handshake(host, &mut socket)).transpose()?;
        let (mut sender, mut receiver) = transport::split(socket, tls)?;
        sender.queue_frame(&ConnectRequest {
            protocol_version: 0,
            last_zxid_seen: key.last_zxid_seen,
            timeout_ms: options.session_timeout.as_millis().try_into().unwrap_or(i32::MAX),
            session: key.id,
            password: Some(key.password.as_deref().unwrap_or(&[0; 16]).into()),
            read_only: Some(options.read_only),
        });
        sender.flush()?;
        let frame = receiver.frame()?;
        let granted: ConnectResponse<'_> = Reader::new(&frame).read().map_err(io::Error::other)?;
        let password = granted.password.map(Into::into);
        Ok(Self {
            sender,
            receiver,
            key: SessionKey { id: granted.session, password, last_zxid_seen: key.last_zxid_seen },
            session_timeout: Duration::from_millis(granted.timeout_ms.try_into().unwrap_or(0)),
            is_read_only: granted.read_only == Some(true),
        })
    }

    /// Sends a request and reads its reply. Nothing else may be on its way, nor any watch set.
    pub fn call(&mut self, request: &Request<'_>) -> io::Result<Reply> {
        self.sender.queue(request);
        self.sender.flush()?;
        self.receiver.reply()
    }

    /// Logs in as `addauth` does. A refusal is an error of the kind `PermissionDenied`.
    pub fn add_auth(&mut self, scheme: &str, credential: Option<&[u8]>) -> io::Result<()> {
        let (scheme, credential) = (Some(scheme.into()), credential.map(Into::into));
        match self.call(&Request::Auth { kind: 0, scheme, credential })?.header.error {
            ErrorCode::OK => Ok(()),
            error => Err(login_refused(error)),
        }
    }

    /// Logs in by SASL if `options` name a user, and tells whether they do. A refusal is an error
    /// of the kind `PermissionDenied`.
    pub fn log_in_by_sasl(&mut self, options: &ClientOptions) -> io::Result<bool> {
        let Some(credentials) = &options.sasl else { return Ok(false) };
        let answer = credentials.answer(&self.exchange(&[])?).map_err(login_refused)?;
        match answer.is_confirmed_by(&self.exchange(&answer.token)?) {
            true => Ok(true),
            false => Err(login_refused("the server does not know the password")),
        }
    }

    fn exchange(&mut self, token: &[u8]) -> io::Result<Vec<u8>> {
        let reply = self.call(&Request::Sasl { token: Some(token.into()) })?;
        if reply.header.error != ErrorCode::OK {
            return Err(login_refused(reply.header.error));
        }
        match reply.response(OpCode::SASL)? {
            Response::Sasl { token: Some(token) } => Ok(token.into()),
            _ => Err(login_refused("the password is wrong, or the server has no SASL users")),
        }
    }
}

fn login_refused(cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, format!("the login was refused: {cause}"))
}
