//! The zookeeper-client crate against a server in this process.

use std::time::Duration;

use zookeeper_client::{
    Acls, AddWatchMode, Client, CreateMode, CreateOptions, Error, EventType, MultiReadResult,
    MultiWriteError, MultiWriteResult, SessionState, WatchedEvent,
};
use zoolet::Server;
use zoolet_test_support::PATIENCE;

const TIMEOUT: Duration = Duration::from_secs(30);
const PERSISTENT: CreateOptions = CreateMode::Persistent.with_acls(Acls::anyone_all());
const EPHEMERAL: CreateOptions = CreateMode::Ephemeral.with_acls(Acls::anyone_all());
const SEQUENTIAL: CreateOptions = CreateMode::PersistentSequential.with_acls(Acls::anyone_all());

type Outcome = anyhow::Result<()>;

/// A server, and two sessions on it.
async fn start() -> anyhow::Result<(Server, Client, Client)> {
    let server = Server::start()?;
    let connector = Client::connector().with_session_timeout(TIMEOUT);
    let client = connector.clone().connect(&server.connect_string()).await?;
    let other = connector.connect(&server.connect_string()).await?;
    Ok((server, client, other))
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("nothing arrived")
}

async fn expect(event: impl Future<Output = WatchedEvent>, kind: EventType, path: &str) {
    let event = soon(event).await;
    assert_eq!((event.event_type, event.path.as_str()), (kind, path));
}

#[tokio::test]
async fn sessions() -> Outcome {
    let (_server, client, owner) = start().await?;
    assert_eq!(owner.session_timeout(), TIMEOUT);
    owner.create("/owned", b"", &EPHEMERAL).await?;
    assert_eq!(owner.list_ephemerals("/").await?, ["/owned"]);
    let (_, stat, watch) = client.get_and_watch_data("/owned").await?;
    assert_eq!(stat.ephemeral_owner, owner.session_id().0);
    drop(owner);
    expect(watch.changed(), EventType::NodeDeleted, "/owned").await;
    Ok(())
}

#[tokio::test]
async fn crud() -> Outcome {
    let (_server, client, _) = start().await?;
    let (created, _) = client.create("/node", b"", &PERSISTENT).await?;
    assert_eq!(client.check_stat("/node").await?, Some(created));
    assert_eq!(client.create("/node", b"", &PERSISTENT).await, Err(Error::NodeExists));
    let written = client.set_data("/node", b"one", Some(0)).await?;
    assert_eq!((written.version, written.data_length), (1, 3));
    assert_eq!(client.set_data("/node", b"two", Some(0)).await, Err(Error::BadVersion));
    assert_eq!(client.get_data("/node").await?, (b"one".to_vec(), written));

    client.create("/node/n-", b"", &SEQUENTIAL).await?;
    assert_eq!(client.list_children("/node").await?, ["n-0000000000"]);
    assert_eq!(client.count_descendants_number("/node").await?, 1);
    assert_eq!(client.delete("/node", None).await, Err(Error::NotEmpty));
    client.delete("/node/n-0000000000", Some(0)).await?;
    client.delete("/node", Some(1)).await?;
    assert_eq!(client.get_data("/node").await, Err(Error::NoNode));
    Ok(())
}

#[tokio::test]
async fn watches() -> Outcome {
    let (_server, client, other) = start().await?;
    let (_, creation) = client.check_and_watch_stat("/node").await?;
    other.create("/node", b"", &PERSISTENT).await?;
    expect(creation.changed(), EventType::NodeCreated, "/node").await;

    let (_, _, data) = client.get_and_watch_data("/node").await?;
    let (_, children) = client.list_and_watch_children("/node").await?;
    let mut subtree = client.watch("/node", AddWatchMode::PersistentRecursive).await?;
    let written = other.set_data("/node", b"new", None).await?;
    other.create("/node/child", b"", &PERSISTENT).await?;
    let change = WatchedEvent::new(EventType::NodeDataChanged, "/node").with_zxid(written.mzxid);
    assert_eq!(soon(data.changed()).await, change);
    expect(children.changed(), EventType::NodeChildrenChanged, "/node").await;
    assert_eq!(soon(subtree.changed()).await, change);
    expect(subtree.changed(), EventType::NodeCreated, "/node/child").await;
    Ok(())
}

#[tokio::test]
async fn multi() -> Outcome {
    let (_server, client, _) = start().await?;
    let mut writer = client.new_multi_writer();
    writer.add_create("/node", b"one", &PERSISTENT)?;
    writer.add_set_data("/node", b"two", Some(0))?;
    writer.add_check_version("/node", 1)?;
    let results = writer.commit().await?;
    let stat = client.check_stat("/node").await?.expect("the node");
    assert_eq!(results[1..], [MultiWriteResult::SetData { stat }, MultiWriteResult::Check]);

    writer.add_delete("/node", None)?;
    writer.add_check_version("/absent", 0)?;
    let refusal = MultiWriteError::OperationFailed { index: 1, source: Error::NoNode };
    assert_eq!(writer.commit().await, Err(refusal));

    let mut reader = client.new_multi_reader();
    reader.add_get_data("/node")?;
    reader.add_get_children("/absent")?;
    assert!(matches!(
        &reader.commit().await?[..],
        [MultiReadResult::Data { data, .. }, MultiReadResult::Error { err: Error::NoNode }]
            if data == b"two"
    ));
    Ok(())
}

#[tokio::test]
async fn reconnect() -> Outcome {
    let (server, client, other) = start().await?;
    client.create("/kept", b"", &EPHEMERAL).await?;
    let (_, _, data) = client.get_and_watch_data("/kept").await?;
    let (_, creation) = client.check_and_watch_stat("/later").await?;

    server.disconnect(client.session_id().0)?;
    other.set_data("/kept", b"meanwhile", None).await?;
    expect(data.changed(), EventType::NodeDataChanged, "/kept").await;
    assert_eq!(client.list_ephemerals("/").await?, ["/kept"]);
    other.create("/later", b"", &PERSISTENT).await?;
    expect(creation.changed(), EventType::NodeCreated, "/later").await;
    Ok(())
}

#[tokio::test]
async fn expiry() -> Outcome {
    let (server, client, other) = start().await?;
    client.create("/lost", b"", &EPHEMERAL).await?;
    let mut states = client.state_watcher();
    server.expire(client.session_id().0)?;
    while !soon(states.changed()).await.is_terminated() {}
    assert_eq!(client.state(), SessionState::Expired);
    assert_eq!(other.check_stat("/lost").await?, None);
    Ok(())
}
