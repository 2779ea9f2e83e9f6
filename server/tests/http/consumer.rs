//! The textbook queue consumer has a race that `hold` makes it lose every time.

use std::time::Duration;

use anyhow::Result;
use zookeeper_client::{Client, EventType, OneshotWatcher};
use zoolet::{Fault, Server};

const PATIENCE: Duration = Duration::from_secs(60);

/// Returns the watch that it then sleeps on, if the queue is empty.
async fn textbook_consumer(client: &Client) -> Result<Option<OneshotWatcher>> {
    if !client.list_children("/queue").await?.is_empty() {
        return Ok(None);
    }
    let (_, watcher) = client.list_and_watch_children("/queue").await?;
    Ok(Some(watcher))
}

async fn corrected_consumer(client: &Client) -> Result<Option<OneshotWatcher>> {
    let (messages, watcher) = client.list_and_watch_children("/queue").await?;
    Ok(messages.is_empty().then_some(watcher))
}

/// Runs a consumer, and puts a message in the queue while its first listing is on the way back.
async fn race<T>(server: &Server, consumer: impl Future<Output = Result<T>>) -> Result<T> {
    server.create_node("/queue", "")?;
    server.add_fault(Fault::hold().after_applying().op("getChildren").times(1))?;
    let controls = zoolet::Controls::clone(server);
    let producer = tokio::task::spawn_blocking(move || {
        let empty_listing = controls.wait_for_held(None, PATIENCE)?;
        controls.create_node("/queue/message", "")?;
        controls.release(empty_listing.id)
    });
    let outcome = consumer.await;
    producer.await??;
    outcome
}

#[tokio::test]
async fn the_textbook_consumer_sleeps_on_a_full_queue() -> Result<()> {
    let server = Server::start()?;
    let client = Client::connect(&server.connect_string()).await?;

    let sleeps_on = race(&server, textbook_consumer(&client)).await?;

    // Its watch is still set, so it has missed the message, and nothing will wake it.
    let queue = server.node("/queue")?;
    assert!(sleeps_on.is_some() && queue.children.len() == 1 && queue.watchers.len() == 1);
    Ok(())
}

#[tokio::test]
async fn the_corrected_consumer_is_woken() -> Result<()> {
    let server = Server::start()?;
    let client = Client::connect(&server.connect_string()).await?;

    let sleeps_on = race(&server, corrected_consumer(&client)).await?;

    assert_eq!(sleeps_on.unwrap().changed().await.event_type, EventType::NodeChildrenChanged);
    Ok(())
}
