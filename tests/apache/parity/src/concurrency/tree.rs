//! Sets up and reads a whole tree, though an election may end any connection.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use zoolet_protocol::{ErrorCode, OpCode, Request, Response, Stat};
use zoolet_test_support::requests::{self, get_children, get_data};
use zoolet_test_support::{Client, PATIENCE};

const RETRY_INTERVAL: Duration = Duration::from_millis(20);
const PIPELINED_MAX: usize = 256;

/// The data and Stat of each path.
pub(super) type Tree = BTreeMap<String, (Vec<u8>, Stat)>;

pub(super) fn create(members: &[SocketAddr], path: &str) -> Result<()> {
    with_session(members, |client| {
        let error = client.call(&requests::create(path, b""))?.header.error;
        ensure!(matches!(error, ErrorCode::OK | ErrorCode::NODE_EXISTS), "create: {error:?}");
        Ok(())
    })
}

/// What a member has after a sync, but for `/zookeeper`, which shows its own zoo.cfg.
pub(super) fn read(members: &[SocketAddr]) -> Result<Tree> {
    with_session(members, |client| {
        sync(client)?;
        let (mut tree, mut unread) = (Tree::new(), vec![String::from("/")]);
        while !unread.is_empty() {
            let paths = unread.split_off(unread.len().saturating_sub(PIPELINED_MAX));
            paths.iter().try_for_each(|path| client.send(&get_data(path, false)).map(drop))?;
            for path in &paths {
                match client.reply()?.response(OpCode::GET_DATA) {
                    Ok(Response::Data { data, stat }) => {
                        tree.insert(path.clone(), (data.unwrap_or_default().into(), stat));
                    }
                    // Its session has expired since it was listed.
                    Err(ErrorCode::NO_NODE) => {}
                    other => bail!("getData {path}: {other:?}"),
                }
            }
            let is_parent =
                |path: &&String| tree.get(*path).is_some_and(|it| it.1.num_children > 0);
            for parent in paths.iter().filter(is_parent) {
                unread
                    .extend(children(client, parent)?.into_iter().filter(|it| it != "/zookeeper"));
            }
        }
        Ok(tree)
    })
}

pub(super) fn sync(client: &mut Client) -> Result<()> {
    let error = client.call(&Request::Sync { path: Some("/".into()) })?.header.error;
    ensure!(error == ErrorCode::OK, "sync: {error:?}");
    Ok(())
}

fn children(client: &mut Client, parent: &str) -> Result<Vec<String>> {
    let path = |name| format!("{}/{name}", parent.trim_end_matches('/'));
    match client.call(&get_children(parent, false))?.response(OpCode::GET_CHILDREN) {
        Ok(Response::Children { names }) => {
            Ok(names.into_iter().flatten().flatten().map(String::from).map(path).collect())
        }
        other => bail!("getChildren {parent}: {other:?}"),
    }
}

/// Begins again on the next member whenever the connection fails.
pub(super) fn with_session<T>(
    members: &[SocketAddr],
    work: impl Fn(&mut Client) -> Result<T>,
) -> Result<T> {
    let (started, mut turn) = (Instant::now(), 0);
    loop {
        let client = Client::connect(members[turn % members.len()]);
        match client.map_err(Into::into).and_then(|mut client| work(&mut client)) {
            Err(error) if error.is::<std::io::Error>() && started.elapsed() < PATIENCE => turn += 1,
            outcome => return outcome,
        }
        thread::sleep(RETRY_INTERVAL);
    }
}
