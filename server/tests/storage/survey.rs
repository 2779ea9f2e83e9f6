//! All that a client can see of a server's tree.

use std::collections::BTreeMap;

use zoolet_protocol::{OpCode, Request, Response, Stat, Zxid, path};
use zoolet_test_support::Client;
use zoolet_test_support::requests::get_data;

pub struct Survey {
    pub zxid: Zxid,
    /// Each node's Stat, and its data and ACL as text.
    pub nodes: BTreeMap<String, (Stat, String)>,
}

impl Survey {
    pub fn take(client: &mut Client) -> Self {
        let mut nodes = BTreeMap::new();
        let mut pending = vec!["/".to_owned()];
        while !pending.is_empty() {
            let paths = pending.split_off(pending.len().saturating_sub(200));
            for path in &paths {
                client.send(&get_data(path, false)).unwrap();
                client.send(&Request::GetAcl { path: Some(path.into()) }).unwrap();
            }
            let described: Vec<_> = paths.iter().map(|_| describe(client)).collect();
            for (path, (stat, text)) in paths.into_iter().zip(described) {
                if stat.num_children > 0 {
                    let names = client.children(&path);
                    pending.extend(names.iter().map(|name| path::join(&path, name)));
                }
                nodes.insert(path, (stat, text));
            }
        }
        Self { zxid: client.ok(&Request::Ping).header.zxid, nodes }
    }

    #[track_caller]
    pub fn assert_same_nodes(&self, expected: &Self) {
        for path in self.nodes.keys().chain(expected.nodes.keys()) {
            assert_eq!(self.nodes.get(path), expected.nodes.get(path), "{path}");
        }
    }

    /// One line a node. It depends on no `Debug` that may change.
    pub fn to_text(&self) -> String {
        let line = |(path, (stat, text)): (&String, &(Stat, String))| {
            let Stat { czxid, mzxid, pzxid, ctime, mtime, version, cversion, aversion, .. } = stat;
            let times = format!("{czxid} {mzxid} {pzxid} {ctime} {mtime}");
            let owner = stat.ephemeral_owner;
            format!("{path} {times} {version} {cversion} {aversion} {owner} {text}\n")
        };
        self.nodes.iter().map(line).collect()
    }
}

fn describe(client: &mut Client) -> (Stat, String) {
    let (data, acl) = (client.reply().unwrap(), client.reply().unwrap());
    let (Ok(Response::Data { data, stat }), Ok(Response::Acl { acl: Some(acl), .. })) =
        (data.response(OpCode::GET_DATA), acl.response(OpCode::GET_ACL))
    else {
        panic!("a node cannot be read: {data:?} {acl:?}");
    };
    let mut text = data.map_or("null".into(), |data| format!("'{}'", data.escape_ascii()));
    for entry in acl {
        text += &format!(" {}:{}:{}", entry.scheme.unwrap(), entry.id.unwrap(), entry.perms);
    }
    (stat, text)
}
