//! Requests in plain text.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream};

use crate::PATIENCE;

/// Sends a four-letter word or an HTTP request, and reads until the server closes the connection.
pub fn ask(address: SocketAddr, question: impl AsRef<[u8]>) -> String {
    try_ask(address, question).unwrap()
}

/// As [`ask`], for a server that may refuse or reset the connection.
pub fn try_ask(address: SocketAddr, question: impl AsRef<[u8]>) -> io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(question.as_ref())?;
    io::read_to_string(stream)
}
