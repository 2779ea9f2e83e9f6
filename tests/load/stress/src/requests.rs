//! Sending requests in bulk.

use anyhow::{Result, ensure};
use zoolet_protocol::{ErrorCode, Request, RequestHeader, frame};
use zoolet_test_support::Client;

pub const MB: usize = 1_000_000;

pub fn framed(request: &Request<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::put(&mut bytes, &(RequestHeader { xid: 1, op: request.op() }, request));
    bytes
}

/// Makes requests that must all succeed, a hundred at a time.
pub fn pipeline<'a>(
    client: &mut Client,
    requests: impl IntoIterator<Item = Request<'a>>,
) -> Result<()> {
    let mut requests = requests.into_iter().peekable();
    while requests.peek().is_some() {
        let frames: Vec<_> = requests.by_ref().take(100).map(|request| framed(&request)).collect();
        std::io::Write::write_all(&mut client.socket(), &frames.concat())?;
        for _ in frames {
            let error = client.reply()?.header.error;
            ensure!(error == ErrorCode::OK, "a request met {error}");
        }
    }
    Ok(())
}
