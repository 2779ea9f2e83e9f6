//! Each request of each recipe is lost in turn, and then each reply.

use std::pin::pin;

use zookeeper_client::Client;
use zoolet::Fault;
use zoolet_recipes::Error;
use zoolet_recipes::barrier::Barrier;
use zoolet_recipes::broadcast::{Publisher, Subscriber};
use zoolet_recipes::fifo::Fifo;
use zoolet_recipes::queue::{Consumer, Producer};

use crate::Fixture;
use crate::broadcast::{kept, receive};
use crate::fixture::{drop_after, patiently};
use crate::queue::{drain, producer};

async fn losing_each_message(scenario: impl AsyncFn(&Fixture, &Client)) {
    for fault in [Fault::drop_request(), Fault::drop_reply()] {
        for skip in 0.. {
            println!("{fault:?}, after {skip} requests");
            let (fixture, server) = Fixture::with_controls();
            let client = fixture.client().await;
            let fault = fault.clone().session(client.session_id().0).skip(skip).times(1);
            server.add_fault(fault).unwrap();
            patiently(scenario(&fixture, &client)).await;
            if server.faults()[0].fired == 0 {
                assert!(skip > 5, "the rule matches too little");
                break;
            }
        }
    }
}

async fn children_ever_and_now(fixture: &Fixture) -> (i32, i32) {
    let (_, stat) = fixture.client().await.get_data(&fixture.path).await.unwrap();
    ((stat.cversion + stat.num_children) / 2, stat.num_children)
}

#[tokio::test]
async fn queue() {
    losing_each_message(async |fixture, client| {
        let mut producer = Producer::open(client, &fixture.path).await.unwrap();
        producer.put_all(["a", "b"]).await.unwrap();
        producer.put("c").await.unwrap();
        let mut consumer = Consumer::open(client, &fixture.path).await.unwrap();
        consumer.take().await.unwrap().release().await.unwrap();
        assert_eq!(drain(&mut consumer, 3).await, ["b", "c", "a"]);
        assert_eq!(children_ever_and_now(fixture).await, (3, 0));
    })
    .await;
}

#[tokio::test]
async fn fifo() {
    losing_each_message(async |fixture, client| {
        let fifo = Fifo::open(client, &fixture.path).await.unwrap();
        let (first, second) = (fifo.enter().await.unwrap(), fifo.join().await.unwrap());
        let (second, left) = tokio::join!(second.wait(), first.leave());
        left.and(second.unwrap().leave().await).unwrap();
        assert_eq!(children_ever_and_now(fixture).await, (2, 0));
    })
    .await;
}

#[tokio::test]
async fn barrier() {
    losing_each_message(async |fixture, client| {
        let barrier = Barrier::create(client, &fixture.path, 2).await.unwrap();
        let pass = || async { barrier.wait().await?.leave().await };
        tokio::try_join!(pass(), pass()).unwrap();
        assert_eq!(children_ever_and_now(fixture).await, (2, 0));
    })
    .await;
}

#[tokio::test]
async fn broadcast() {
    losing_each_message(async |fixture, client| {
        let mut subscriber = Subscriber::open(client, &fixture.path).await.unwrap();
        let mut publisher = Publisher::open(client, &fixture.path).await.unwrap();
        publisher.publish("a").await.unwrap();
        publisher.publish("b").await.unwrap();
        assert_eq!(receive(&mut subscriber, 2).await, ["a", "b"]);
        subscriber.unsubscribe().await.unwrap();
        assert_eq!(kept(fixture).await, 0);
    })
    .await;
}

#[tokio::test]
async fn a_put_is_not_repeated_when_its_message_is_consumed_before_the_retry() {
    let (fixture, server) = Fixture::with_controls();
    let mut consumer = Consumer::open(&fixture.client().await, &fixture.path).await.unwrap();
    let mut producer = producer(&fixture).await;
    server.add_fault(Fault::drop_reply().op("setData").times(1)).unwrap();

    let mut put = pin!(producer.put("once"));
    assert_eq!(drop_after(1, &mut put).await, None);
    assert_eq!(patiently(drain(&mut consumer, 1)).await, ["once"]);
    put.await.unwrap();
    assert_eq!(server.faults()[0].fired, 1);
    assert_eq!(children_ever_and_now(&fixture).await, (1, 0));
}

#[tokio::test]
async fn a_repeated_release_leaves_the_next_claim_alone() {
    let (fixture, server) = Fixture::with_controls();
    producer(&fixture).await.put("job").await.unwrap();
    let client = fixture.client().await;
    let mut consumer = Consumer::open(&client, &fixture.path).await.unwrap();
    let mut release = pin!(consumer.take().await.unwrap().release());
    server.add_fault(Fault::drop_reply().op("delete").times(1)).unwrap();

    // The third poll sends the delete, after a sync and a look at the claim.
    assert_eq!(drop_after(3, &mut release).await, None);
    let mut next = Consumer::open(&fixture.client().await, &fixture.path).await.unwrap();
    let held = patiently(next.take()).await.unwrap();
    release.await.unwrap();
    held.ack().await.unwrap();
}

#[tokio::test]
async fn a_request_that_always_costs_the_connection_is_given_up() {
    let (fixture, server) = Fixture::with_controls();
    let mut producer = producer(&fixture).await;
    server.add_fault(Fault::drop_request().op("create")).unwrap();
    let outcome = patiently(producer.put("cursed")).await;
    assert_eq!(outcome, Err(Error::RequestKeepsFailing { path: fixture.path.clone() }));
    server.clear_faults();
    producer.put("fine").await.unwrap();
    assert_eq!(children_ever_and_now(&fixture).await, (1, 1));
}
