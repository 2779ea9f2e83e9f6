//! Ten participants arrive one by one, and none passes until all are there.
//!
//! Start a server, then: `cargo run --package zoolet-recipes --example barrier`

use tokio::task::JoinSet;
use zoolet_recipes::barrier::Barrier;
use zoolet_recipes::zookeeper_client::Client;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let address = std::env::var("ZOOKEEPER_CONNECT").unwrap_or("127.0.0.1:2181".into());
    let mut participants = JoinSet::new();
    for number in 1..=10 {
        let client = Client::connect(&address).await?;
        let barrier = Barrier::create(&client, "/queue_barrier", 10).await?;
        participants.spawn(async move {
            println!("{number} arrives");
            let passage = barrier.wait().await?;
            println!("{number} passes");
            passage.leave().await
        });
    }
    while let Some(outcome) = participants.join_next().await {
        outcome??;
    }
    Ok(())
}
