//! What the programs under test share: getting through lost connections and sessions.

use std::time::Duration;

use zookeeper_client::{Acls, Client, CreateMode, CreateOptions, Error};
use zoolet::Server;
use zoolet_protocol::Request;
use zoolet_test_support::Client as PlainClient;

pub fn open(mode: CreateMode) -> CreateOptions<'static> {
    mode.with_acls(Acls::anyone_all())
}

/// The client reports a reset or a read timeout as `Custom`.
pub fn is_lost(error: &Error) -> bool {
    matches!(error, Error::ConnectionLoss | Error::Custom(_))
}

pub async fn connect(server: &Server) -> Client {
    loop {
        let connector = Client::connector().with_session_timeout(Duration::from_secs(6));
        if let Ok(client) = connector.connect(&server.connect_string()).await {
            return client;
        }
    }
}

/// Repeats `work` until it is through, with a new session if the old one has ended.
pub async fn persist<T>(
    server: &Server,
    client: &mut Client,
    mut work: impl AsyncFnMut(&Client) -> Result<T, Error>,
) -> T {
    loop {
        match work(client).await {
            Ok(value) => return value,
            Err(error) if is_lost(&error) => {}
            Err(Error::SessionExpired) => *client = connect(server).await,
            Err(error) => panic!("{error}"),
        }
    }
}

/// A client that never reconnects by itself.
pub fn connect_plainly(server: &Server) -> PlainClient {
    let tries = std::iter::repeat_with(|| PlainClient::connect(server.address()));
    tries.take(100).flatten().next().expect("the server runs")
}

/// Repeats `request` in new sessions until it is answered.
pub fn call(server: &Server, client: &mut PlainClient, request: &Request<'_>) {
    while client.call(request).is_err() {
        *client = connect_plainly(server);
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}
