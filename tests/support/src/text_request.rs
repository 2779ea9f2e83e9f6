//! Requests in plain text.

use std::io::{Write, read_to_string};
use std::net::{SocketAddr, TcpStream};

use crate::PATIENCE;

/// Sends a four-letter word or an HTTP request, and reads until the server closes the connection.
pub fn ask(address: SocketAddr, question: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(question.as_bytes()).unwrap();
    read_to_string(stream).unwrap()
}
