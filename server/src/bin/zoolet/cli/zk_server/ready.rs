//! The words in Apache's log that Testcontainers modules and scripts wait for.

use std::net::SocketAddr;

use zoolet::Server;

/// zoolet keeps no audit log, whatever the settings say.
pub const LAST_LINE: &str = "ZooKeeper audit is disabled.";

/// In Apache's order. They belong on standard output, where Apache logs, once `server` is ready.
pub fn lines(server: &Server) -> String {
    let admin = server.admin_address().map(|admin| {
        format!("Started AdminServer on address {}, port {}\n", host(admin), admin.port())
    });
    let (admin, client) = (admin.unwrap_or_default(), server.address());
    let (host, port) = (host(client), client.port());
    format!(
        "{admin}binding to port {host}/{host}:{port}\n\
         PrepRequestProcessor (sid:0) started\n\
         {LAST_LINE}\n"
    )
}

/// Java writes the wildcard of both families in this way.
fn host(address: SocketAddr) -> String {
    match address.ip() {
        any if any.is_unspecified() => "0.0.0.0".into(),
        host => host.to_string(),
    }
}
