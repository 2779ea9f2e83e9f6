//! Two workers share a queue. One gives up on a job, and the other gets it.
//!
//! Start a server, then: `cargo run --package zoolet-recipes --example queue`

use zoolet_recipes::queue::{Consumer, Producer};
use zoolet_recipes::zookeeper_client::Client;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let address = std::env::var("ZOOKEEPER_CONNECT").unwrap_or("127.0.0.1:2181".into());
    let client = Client::connect(&address).await?;
    let mut producer = Producer::open(&client, "/examples/jobs").await?;
    producer.put_all(["wash", "dry", "fold"]).await?;

    let mut quitter = Consumer::open(&Client::connect(&address).await?, "/examples/jobs").await?;
    let abandoned = quitter.take().await?;
    println!("the first worker takes {} and quits", abandoned.data().escape_ascii());
    drop(abandoned);

    let mut worker = Consumer::open(&Client::connect(&address).await?, "/examples/jobs").await?;
    for _ in 0..3 {
        let job = worker.take().await?;
        println!("the second worker does {}", job.data().escape_ascii());
        job.ack().await?;
    }
    Ok(())
}
