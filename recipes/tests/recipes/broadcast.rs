use futures_util::future::join_all;
use zookeeper_client::Client;
use zoolet_recipes::Error;
use zoolet_recipes::broadcast::{Publisher, Subscriber};

use crate::Fixture;
use crate::fixture::{assert_waits, drop_after, numbered, text};

on_both_servers!(
    every_subscriber_gets_every_message_in_one_order,
    a_message_stays_until_the_slowest_has_read_it,
    a_subscriber_gets_nothing_from_before_its_time,
    a_dead_subscriber_holds_nothing_back,
    an_unreadable_message_is_one_error_in_its_place,
    a_dropped_receive_or_a_lost_connection_misses_nothing,
);

pub async fn subscriber(fixture: &Fixture) -> (Client, Subscriber) {
    let client = fixture.client().await;
    let subscriber = Subscriber::open(&client, &fixture.path).await.unwrap();
    (client, subscriber)
}

pub async fn publisher(fixture: &Fixture) -> Publisher {
    Publisher::open(&fixture.client().await, &fixture.path).await.unwrap()
}

pub async fn receive(subscriber: &mut Subscriber, count: usize) -> Vec<String> {
    let mut messages = Vec::new();
    for _ in 0..count {
        messages.push(text(&subscriber.receive().await.unwrap()));
    }
    messages
}

pub async fn kept(fixture: &Fixture) -> usize {
    let path = format!("{}/messages", fixture.path);
    fixture.client().await.list_children(&path).await.unwrap().len()
}

async fn every_subscriber_gets_every_message_in_one_order(fixture: &Fixture) {
    let mut subscribers = join_all((0..3).map(|_| subscriber(fixture))).await;
    let publishing = join_all(["a", "b"].map(|label| async move {
        let mut publisher = publisher(fixture).await;
        for batch in numbered(label, 300).chunks(20) {
            publisher.publish_all(batch).await.unwrap();
        }
    }));
    let receiving = join_all(subscribers.iter_mut().map(|(_, each)| receive(each, 600)));
    let (_, received) = tokio::join!(publishing, receiving);

    assert!(received.iter().all(|messages| *messages == received[0]));
    let (a, b) = received[0].iter().cloned().partition(|message| message.starts_with('a'));
    assert_eq!((a, b), (numbered("a", 300), numbered("b", 300)));
    assert_eq!(kept(fixture).await, 0);
}

async fn a_message_stays_until_the_slowest_has_read_it(fixture: &Fixture) {
    let ((_, mut fast), (_, mut slow)) = (subscriber(fixture).await, subscriber(fixture).await);
    let mut publisher = publisher(fixture).await;
    publisher.publish("first").await.unwrap();
    assert_eq!(receive(&mut fast, 1).await, ["first"]);
    assert_eq!(kept(fixture).await, 1);
    assert_eq!(receive(&mut slow, 1).await, ["first"]);
    assert_eq!(kept(fixture).await, 0);

    publisher.publish("second").await.unwrap();
    assert_eq!(receive(&mut fast, 1).await, ["second"]);
    slow.unsubscribe().await.unwrap();
    assert_eq!(kept(fixture).await, 0);
}

async fn a_subscriber_gets_nothing_from_before_its_time(fixture: &Fixture) {
    let mut publisher = publisher(fixture).await;
    publisher.publish("to nobody").await.unwrap();
    assert_eq!(kept(fixture).await, 0);
    let (_, mut early) = subscriber(fixture).await;
    publisher.publish("old").await.unwrap();
    let (_, mut late) = subscriber(fixture).await;
    publisher.publish("new").await.unwrap();
    assert_eq!(receive(&mut early, 2).await, ["old", "new"]);
    assert_eq!(kept(fixture).await, 1);
    assert_eq!(receive(&mut late, 1).await, ["new"]);
}

async fn a_dead_subscriber_holds_nothing_back(fixture: &Fixture) {
    let ((_, mut living), (client, mut dying)) =
        (subscriber(fixture).await, subscriber(fixture).await);
    publisher(fixture).await.publish("news").await.unwrap();
    receive(&mut living, 1).await;
    let swept = async {
        fixture.expire(&client).await;
        fixture.until_children(&format!("{}/messages", fixture.path), 0).await;
    };
    tokio::select! {
        more = living.receive() => panic!("{more:?}"),
        () = swept => {}
    }
    assert_eq!(dying.receive().await, Err(Error::SessionEnded));
}

async fn an_unreadable_message_is_one_error_in_its_place(fixture: &Fixture) {
    let (client, mut subscriber) = subscriber(fixture).await;
    let mut publisher = publisher(fixture).await;
    publisher.publish("before").await.unwrap();
    crate::queue::put_unreadable(&client, &format!("{}/messages", fixture.path)).await;
    publisher.publish("after").await.unwrap();

    assert_eq!(receive(&mut subscriber, 1).await, ["before"]);
    assert!(matches!(subscriber.receive().await, Err(Error::Refused { .. })));
    assert_eq!(receive(&mut subscriber, 1).await, ["after"]);
}

async fn a_dropped_receive_or_a_lost_connection_misses_nothing(fixture: &Fixture) {
    let (client, mut subscriber) = subscriber(fixture).await;
    let mut publisher = publisher(fixture).await;
    for polls in 1_usize.. {
        publisher.publish(polls.to_string()).await.unwrap();
        if let Some(message) = drop_after(polls, subscriber.receive()).await {
            assert_eq!(text(&message.unwrap()), polls.to_string());
            break;
        }
        assert_eq!(receive(&mut subscriber, 1).await, [polls.to_string()]);
    }
    assert_waits(subscriber.receive()).await;
    let (received, ()) = tokio::join!(receive(&mut subscriber, 1), async {
        fixture.disconnect(&client).await;
        publisher.publish("after").await.unwrap();
    });
    assert_eq!(received, ["after"]);
}
