//! Two subscribers each get all three messages, in order.
//!
//! Start a server, then: `cargo run --package zoolet-recipes --example broadcast`

use zoolet_recipes::broadcast::{Publisher, Subscriber};
use zoolet_recipes::zookeeper_client::Client;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let address = std::env::var("ZOOKEEPER_CONNECT").unwrap_or("127.0.0.1:2181".into());
    let mut subscribers = Vec::new();
    for name in ["east", "west"] {
        let client = Client::connect(&address).await?;
        subscribers.push((name, Subscriber::open(&client, "/examples/news").await?));
    }

    let client = Client::connect(&address).await?;
    let mut publisher = Publisher::open(&client, "/examples/news").await?;
    publisher.publish_all(["ready", "set", "go"]).await?;

    for (name, mut subscriber) in subscribers {
        for _ in 0..3 {
            println!("{name} hears {}", subscriber.receive().await?.escape_ascii());
        }
        subscriber.unsubscribe().await?;
    }
    Ok(())
}
