//! Three participants line up, and go one at a time in that order.
//!
//! Start a server, then: `cargo run --package zoolet-recipes --example fifo`

use tokio::task::JoinSet;
use zoolet_recipes::fifo::Fifo;
use zoolet_recipes::zookeeper_client::Client;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let address = std::env::var("ZOOKEEPER_CONNECT").unwrap_or("127.0.0.1:2181".into());
    let mut participants = JoinSet::new();
    for name in ["first", "second", "third"] {
        let client = Client::connect(&address).await?;
        let ticket = Fifo::open(&client, "/queue_fifo").await?.join().await?;
        participants.spawn(async move {
            let turn = ticket.wait().await?;
            println!("{name} goes, with fencing token {}", turn.fencing_token());
            turn.leave().await
        });
    }
    while let Some(outcome) = participants.join_next().await {
        outcome??;
    }
    Ok(())
}
