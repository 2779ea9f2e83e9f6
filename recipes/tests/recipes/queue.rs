use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::pin;

use futures_util::future::join_all;
use tokio::sync::Notify;
use zookeeper_client::{Acl, Acls, AuthId, Client, CreateMode, Permission};
use zoolet_recipes::queue::{Consumer, Delivery, Producer};
use zoolet_recipes::{BATCH_MAX, Error, MESSAGE_BYTES_MAX, PATH_BYTES_MAX};

use crate::Fixture;
use crate::fixture::{assert_waits, drop_after, numbered, patiently, text};

on_both_servers!(
    messages_come_in_order_and_leave_nothing_behind,
    a_waiting_consumer_is_woken_even_after_a_lost_connection,
    a_claimed_message_comes_back_however_the_claim_ends,
    rival_consumers_each_take_in_order,
    eight_consumers_lose_nothing_when_some_are_killed,
    a_dropped_take_loses_nothing,
    a_dropped_put_is_not_mistaken_for_the_next,
    the_largest_requests_fit_and_larger_are_refused,
    a_bad_message_is_named_and_blocks_no_other,
    an_unreadable_message_does_not_spoil_its_batch,
    a_chroot_is_respected,
);

async fn consumer(fixture: &Fixture) -> (Client, Consumer) {
    let client = fixture.client().await;
    let consumer = Consumer::open(&client, &fixture.path).await.unwrap();
    (client, consumer)
}

pub async fn producer(fixture: &Fixture) -> Producer {
    Producer::open(&fixture.client().await, &fixture.path).await.unwrap()
}

pub async fn drain(consumer: &mut Consumer, count: usize) -> Vec<String> {
    let mut messages = Vec::new();
    while messages.len() < count {
        let batch = consumer.take_many(count - messages.len()).await.unwrap();
        messages.extend(batch.iter().map(|delivery| text(delivery.data())));
        Delivery::ack_all(batch).await.unwrap();
    }
    messages
}

async fn messages_come_in_order_and_leave_nothing_behind(fixture: &Fixture) {
    let mut messages = numbered("message", 2 * BATCH_MAX + 7);
    messages.push(String::new());
    producer(fixture).await.put_all(&messages).await.unwrap();
    let (client, mut consumer) = consumer(fixture).await;
    assert!(consumer.take_many(0).await.unwrap().is_empty());
    assert_eq!(drain(&mut consumer, messages.len()).await, messages);
    assert!(client.list_children(&fixture.path).await.unwrap().is_empty());
    fixture.until_children(&format!("{}.producers", fixture.path), 0).await;
}

async fn a_waiting_consumer_is_woken_even_after_a_lost_connection(fixture: &Fixture) {
    let (client, mut consumer) = consumer(fixture).await;
    let mut take = pin!(consumer.take());
    assert_waits(&mut take).await;
    fixture.disconnect(&client).await;
    producer(fixture).await.put("late").await.unwrap();
    assert_eq!(take.await.unwrap().data(), b"late");
}

async fn a_claimed_message_comes_back_however_the_claim_ends(fixture: &Fixture) {
    producer(fixture).await.put("job").await.unwrap();
    let (mut client, mut first) = consumer(fixture).await;
    let mut held = first.take().await.unwrap();
    for ending in ["release", "drop", "expiry"] {
        let (next_client, mut next) = consumer(fixture).await;
        let mut take = pin!(next.take());
        assert_waits(&mut take).await;
        match ending {
            "release" => held.release().await.unwrap(),
            "drop" => drop(held),
            _ => {
                fixture.expire(&client).await;
                assert_eq!(held.ack().await, Err(Error::SessionEnded));
            }
        }
        (client, held) = (next_client, take.await.unwrap());
        assert_eq!((held.data(), held.sequence()), (&b"job"[..], 0), "after {ending}");
    }
}

async fn rival_consumers_each_take_in_order(fixture: &Fixture) {
    let messages = numbered("message", 600);
    producer(fixture).await.put_all(&messages).await.unwrap();
    let shares = join_all([1, 7, 30, 100].map(|batch_size| async move {
        let (mut consumer, mut share) = (consumer(fixture).await.1, Vec::new());
        while share.len() < 150 {
            let wanted = usize::min(batch_size, 150 - share.len());
            share.extend(drain(&mut consumer, wanted).await);
        }
        share
    }))
    .await;
    assert!(shares.iter().all(|share| share.is_sorted()), "{shares:?}");
    let mut taken = shares.concat();
    taken.sort();
    assert_eq!(taken, messages);
}

async fn eight_consumers_lose_nothing_when_some_are_killed(fixture: &Fixture) {
    const MESSAGES: usize = 10_000;
    let messages = numbered("message", MESSAGES);
    producer(fixture).await.put_all(&messages).await.unwrap();

    #[derive(Default)]
    struct Tally {
        deliveries: BTreeMap<String, usize>,
        orphaned: Vec<String>,
        acked: Vec<String>,
        kills: usize,
    }
    let (tally, finished) = (&RefCell::new(Tally::default()), &Notify::new());
    let work = |batch_size: usize| async move {
        let (mut client, mut worker) = consumer(fixture).await;
        loop {
            let batch = worker.take_many(batch_size).await.unwrap();
            let taken: Vec<_> = batch.iter().map(|delivery| text(delivery.data())).collect();
            let killed = {
                let mut tally = tally.borrow_mut();
                for message in &taken {
                    *tally.deliveries.entry(message.clone()).or_default() += 1;
                }
                let killed = tally.acked.len() >= (tally.kills + 1) * 1000;
                tally.kills += usize::from(killed);
                killed
            };
            if killed {
                // It dies with the messages in hand, and a new consumer takes its place.
                tally.borrow_mut().orphaned.extend(taken);
                fixture.expire(&client).await;
                (client, worker) = consumer(fixture).await;
            } else {
                Delivery::ack_all(batch).await.unwrap();
                tally.borrow_mut().acked.extend(taken);
                if tally.borrow().acked.len() >= MESSAGES {
                    finished.notify_one();
                }
            }
        }
    };
    tokio::select! {
        _ = join_all([1, 5, 20, 50, 50, 100, 100, 100].map(work)) => {}
        () = finished.notified() => {}
    }

    let Tally { mut deliveries, orphaned, mut acked, kills } = tally.take();
    acked.sort();
    assert!(acked == messages, "each message is acknowledged exactly once");
    assert!(kills >= 8, "{kills} kills");
    orphaned.iter().for_each(|message| *deliveries.get_mut(message).unwrap() -= 1);
    assert!(deliveries.values().all(|&count| count == 1), "only a death repeats a delivery");
    fixture.until_children(&fixture.path, 0).await;
}

async fn a_dropped_take_loses_nothing(fixture: &Fixture) {
    let mut producer = producer(fixture).await;
    let ((_, mut fickle), (_, mut steady)) = (consumer(fixture).await, consumer(fixture).await);
    for polls in 1.. {
        producer.put_all(["a", "b"]).await.unwrap();
        let finished = drop_after(polls, fickle.take_many(2)).await.is_some();
        let mut taken = drain(&mut steady, 2).await;
        taken.sort();
        assert_eq!(taken, ["a", "b"], "after {polls} polls");
        if finished {
            break;
        }
    }
}

async fn a_dropped_put_is_not_mistaken_for_the_next(fixture: &Fixture) {
    let mut producer = producer(fixture).await;
    assert_eq!(drop_after(1, producer.put("dropped")).await, None);
    producer.put("next").await.unwrap();
    assert_eq!(drain(&mut consumer(fixture).await.1, 2).await, ["dropped", "next"]);
}

async fn the_largest_requests_fit_and_larger_are_refused(fixture: &Fixture) {
    let client = fixture.client().await;
    let path = format!("{:x<1$}", fixture.path, PATH_BYTES_MAX - client.path().len());
    let mut producer = Producer::open(&client, &path).await.unwrap();
    let refused = producer.put_all([vec![], vec![0; MESSAGE_BYTES_MAX + 1]]).await;
    assert_eq!(refused, Err(Error::MessageTooLarge { bytes: MESSAGE_BYTES_MAX + 1 }));

    let mut messages = vec!["m".repeat(1048); BATCH_MAX];
    messages.extend(vec!["L".repeat(MESSAGE_BYTES_MAX); 18]);
    producer.put_all(&messages).await.unwrap();
    let mut consumer = Consumer::open(&client, &path).await.unwrap();
    assert!(drain(&mut consumer, messages.len()).await == messages);

    for path in [format!("{path}x"), "/".into()] {
        let error = Consumer::open(&client, &path).await.unwrap_err();
        assert_eq!(error, Error::UnsuitablePath { path });
    }
    let error = Consumer::open(&client, "jobs").await.unwrap_err();
    assert!(matches!(error, Error::Refused { .. }), "{error}");
}

async fn a_bad_message_is_named_and_blocks_no_other(fixture: &Fixture) {
    let (client, mut consumer) = consumer(fixture).await;
    let (prefix, stranger) = (format!("{}/queue-", fixture.path), fixture.path.clone() + "/notes");
    for permission in [Permission::READ, Permission::CREATE | Permission::DELETE] {
        let acl = [Acl::new(permission, AuthId::anyone())];
        let options = CreateMode::PersistentSequential.with_acls(Acls::new(&acl));
        client.create(&prefix, b"locked", &options).await.unwrap();
    }
    fixture.create(&client, &stranger, b"no message", CreateMode::Persistent).await;
    producer(fixture).await.put("good").await.unwrap();

    for number in 0..2 {
        let error = consumer.take().await.unwrap_err();
        assert_eq!(error.to_string(), format!("{prefix}{number:010}: not authorized"));
    }
    assert_eq!(drain(&mut consumer, 1).await, ["good"]);
}

/// Adds a message that can be claimed and deleted, but not read.
pub async fn put_unreadable(client: &Client, queue: &str) {
    let acl = [Acl::new(Permission::CREATE | Permission::DELETE, AuthId::anyone())];
    let options = CreateMode::PersistentSequential.with_acls(Acls::new(&acl));
    client.create(&format!("{queue}/queue-"), b"secret", &options).await.unwrap();
}

async fn an_unreadable_message_does_not_spoil_its_batch(fixture: &Fixture) {
    let ((client, mut consumer), mut producer) = (consumer(fixture).await, producer(fixture).await);
    producer.put("before").await.unwrap();
    put_unreadable(&client, &fixture.path).await;
    producer.put("after").await.unwrap();

    let batch = consumer.take_many(10).await.unwrap();
    assert_eq!(batch.iter().map(|each| text(each.data())).collect::<Vec<_>>(), ["before", "after"]);
    let error = consumer.take_many(10).await.unwrap_err();
    assert_eq!(error.to_string(), format!("{}/queue-0000000001: not authorized", fixture.path));
}

async fn a_chroot_is_respected(fixture: &Fixture) {
    let client = fixture.client().await;
    fixture.create(&client, &fixture.path, b"", CreateMode::Persistent).await;
    let confined = client.clone().chroot(&fixture.path).unwrap();
    Producer::open(&confined, "/jobs").await.unwrap().put("inside").await.unwrap();
    let mut consumer = Consumer::open(&client, &format!("{}/jobs", fixture.path)).await.unwrap();
    assert_eq!(drain(&mut consumer, 1).await, ["inside"]);
}

#[tokio::test]
async fn draining_lists_the_queue_once() {
    let (fixture, server) = Fixture::with_controls();
    producer(&fixture).await.put_all(numbered("message", 200)).await.unwrap();
    // A delay of nothing changes nothing, but counts the requests that it matches.
    let listing = zoolet::Fault::delay(Default::default()).op("getChildren").path(&fixture.path);
    server.add_fault(listing).unwrap();
    let (_, mut consumer) = consumer(&fixture).await;
    for _ in 0..200 {
        patiently(drain(&mut consumer, 1)).await;
    }
    assert_eq!(server.faults()[0].fired, 1);
}
