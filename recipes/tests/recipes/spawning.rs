//! The compiler cannot always prove that a future is `Send`, and users would be the first to know.

use zoolet_recipes::Error;
use zoolet_recipes::barrier::Barrier;
use zoolet_recipes::broadcast::{Publisher, Subscriber};
use zoolet_recipes::fifo::Fifo;
use zoolet_recipes::queue::{Consumer, Delivery, Producer};

use crate::Fixture;
use crate::fixture::{numbered, patiently};

#[tokio::test]
async fn every_call_can_be_spawned() {
    let fixture = Fixture::zoolet();
    let (client, texts) = (fixture.client().await, numbered("message", 3));
    let task = tokio::spawn(async move {
        let mut producer = Producer::open(&client, "/queue").await?;
        producer.put("first").await?;
        producer.put_all(texts.iter().map(|text| &text[1..])).await?;
        let mut consumer = Consumer::open(&client, "/queue").await?;
        consumer.take().await?.ack().await?;
        let batch = consumer.take_many(2).await?;
        Delivery::ack_all(batch.into_iter().filter(|each| !each.data().is_empty())).await?;
        consumer.take().await?.release().await?;

        let mut subscriber = Subscriber::open(&client, "/broadcast").await?;
        let mut publisher = Publisher::open(&client, "/broadcast").await?;
        publisher.publish_all(texts.iter().map(|text| &text[1..])).await?;
        publisher.publish("last").await?;
        let received = subscriber.receive().await?;
        subscriber.unsubscribe().await?;

        Barrier::create(&client, "/barrier", 1).await?;
        Barrier::open(&client, "/barrier").await?.wait().await?.leave().await?;
        let turn = Fifo::open(&client, "/fifo").await?.enter().await?;
        tokio::select! {
            cause = turn.lost() => return Err(cause),
            _ = client.sync("/") => {}
        }
        turn.leave().await?;
        Ok::<_, Error>(received)
    });
    assert_eq!(patiently(task).await.unwrap().unwrap(), b"essage-00000");
}
