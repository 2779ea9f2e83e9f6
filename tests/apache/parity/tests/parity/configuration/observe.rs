//! What a client can see of a server's settings.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::time::Duration;

use zoolet_protocol::{Acl, CreateMode, Perms, Request};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, get_data};

/// Answers, by the name of what was asked.
pub type Observations = BTreeMap<String, String>;

pub fn observe(address: SocketAddr, directory: &Path) -> Observations {
    let word = |word| four_letter_word(address, word).unwrap_or_default();
    let mut seen = Observations::new();
    for (key, value) in word("conf").lines().filter_map(|line| line.split_once('=')) {
        let value = match key {
            "dataDirSize" | "dataLogSize" => continue,
            "clientPort" | "secureClientPort" if value != "-1" => "open".into(),
            _ => value.replace(directory.to_str().unwrap(), "$DIR"),
        };
        seen.insert(key.into(), value);
    }
    for name in ["conf", "ruok", "mntr", "isro"] {
        let answer = word(name);
        let is_answered = !answer.is_empty() && !answer.contains("not in the whitelist");
        seen.insert(name.into(), is_answered.to_string());
    }
    seen.insert("requests".into(), requests(address).join(" "));
    seen
}

fn four_letter_word(address: SocketAddr, word: &str) -> io::Result<String> {
    let mut socket = TcpStream::connect(address)?;
    socket.set_read_timeout(Some(Duration::from_secs(10)))?;
    socket.write_all(word.as_bytes())?;
    let mut answer = String::new();
    socket.read_to_string(&mut answer)?;
    Ok(answer)
}

/// The outcomes of requests that depend on a setting, up to the one that ends the connection.
fn requests(address: SocketAddr) -> Vec<String> {
    let guarded = |path: &'static str, scheme, id| Request::Create {
        path: Some(path.into()),
        data: None,
        acl: vec![Acl::new(Perms::ALL, scheme, id)].into(),
        mode: CreateMode::PERSISTENT,
    };
    let requests = [
        guarded("/ip", "ip", "192.0.2.1"),
        // skipACL
        get_data("/ip", false),
        // The providers
        guarded("/digest", "digest", "bob:x"),
        guarded("/sasl", "sasl", "bob"),
        // extendedTypesEnabled
        Request::CreateTtl {
            path: Some("/ttl".into()),
            data: None,
            acl: vec![Acl::OPEN].into(),
            mode: CreateMode::TTL,
            ttl_ms: 60_000,
        },
        // jute.maxbuffer
        create("/small", &[0; 1500]),
        create("/large", &[0; 3000]),
    ];
    let Ok(mut client) = Client::connect(address) else { return vec!["no session".into()] };
    let replies = requests.iter().map_while(|request| client.call(request).ok());
    replies.map(|reply| format!("{:?}", reply.header.error)).collect()
}
