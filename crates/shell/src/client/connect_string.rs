//! `host:port,host:port/chroot`.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};

const DEFAULT_PORT: u16 = 2181;

/// The servers to try, and the node that stands for `/`.
#[derive(Clone, Debug)]
pub struct ConnectString {
    /// The servers, as they were written.
    pub hosts: String,
    /// Empty if there is none.
    pub chroot: String,
}

impl ConnectString {
    pub fn new(text: &str) -> Self {
        let (hosts, chroot) = text.split_at(text.find('/').unwrap_or(text.len()));
        Self { hosts: hosts.to_owned(), chroot: chroot.trim_end_matches('/').to_owned() }
    }

    /// The server's path for one of the client's.
    pub fn server_path(&self, path: &str) -> String {
        match path {
            "/" if !self.chroot.is_empty() => self.chroot.clone(),
            _ => format!("{}{path}", self.chroot),
        }
    }

    /// The client's path for one of the server's. One outside the chroot stays as it is.
    pub fn client_path<'a>(&self, path: &'a str) -> &'a str {
        match path.strip_prefix(&self.chroot) {
            Some("") => "/",
            Some(below) if below.starts_with('/') => below,
            _ => path,
        }
    }

    /// Each host's name, and its addresses, which are looked up only when it is reached.
    pub(super) fn servers(&self) -> impl Iterator<Item = (&str, io::Result<Vec<SocketAddr>>)> {
        self.hosts.split(',').map(str::trim).filter(|host| !host.is_empty()).map(|host| {
            let (name, addresses) = match host.rsplit_once(':').filter(|_| !host.ends_with(']')) {
                Some((name, _port)) => (name, host.to_socket_addrs()),
                None => (host, format!("{host}:{DEFAULT_PORT}").to_socket_addrs()),
            };
            (name.trim_matches(['[', ']']), addresses.map(Iterator::collect))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chroot_is_added_and_taken_off_by_whole_names() {
        let app = ConnectString::new("a:1/app");
        assert_eq!(["/", "/x"].map(|path| app.server_path(path)), ["/app", "/app/x"]);
        assert_eq!(["/app", "/app/x", "/apple"].map(|p| app.client_path(p)), ["/", "/x", "/apple"]);
        let none = ConnectString::new("a:1/");
        assert_eq!((&*none.server_path("/"), none.client_path("/")), ("/", "/"));
    }

    #[test]
    fn a_host_may_lack_its_port() {
        let servers = ConnectString::new("127.0.0.1, [::1],[::1]:2,/app");
        let seen = servers.servers().map(|(name, found)| format!("{name} {}", found.unwrap()[0]));
        assert_eq!(
            seen.collect::<Vec<_>>(),
            ["127.0.0.1 127.0.0.1:2181", "::1 [::1]:2181", "::1 [::1]:2"]
        );
    }
}
