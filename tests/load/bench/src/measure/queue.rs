//! The recipes' queue, from the first put until the last message is acknowledged.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use zoolet_recipes::queue::{Consumer, Delivery, Producer};
use zoolet_recipes::zookeeper_client::Client;

use crate::servers::{Contender, Keep, Running};
use crate::trial::Trial;

const SIDES: usize = 4;

pub fn one_by_one(contender: Contender) -> Result<Trial> {
    passes(contender, 4_000, 1)
}

pub fn in_batches(contender: Contender) -> Result<Trial> {
    passes(contender, 40_000, 100)
}

fn passes(contender: Contender, messages: usize, batch: usize) -> Result<Trial> {
    let server = Running::start(contender, Keep::InMemory)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (warm_up, mut round) = (if contender.is_apache() { 4 } else { 1 }, 0);
    Ok(Trial::new(warm_up, 5, move || {
        let server = &server;
        round += 1;
        let (address, path) = (server.address.to_string(), format!("/queue-{round}"));
        runtime.block_on(pass(&address, &path, messages, batch))
    }))
}

/// Returns messages per second.
async fn pass(address: &str, path: &str, messages: usize, batch: usize) -> Result<f64> {
    let mut members = Vec::new();
    for _ in 0..SIDES {
        let producer = Producer::open(&Client::connect(address).await?, path).await?;
        members.push((producer, Consumer::open(&Client::connect(address).await?, path).await?));
    }
    let started = Instant::now();
    let (report, mut reports) = mpsc::unbounded_channel();
    let mut tasks = JoinSet::new();
    for (index, (producer, consumer)) in members.into_iter().enumerate() {
        tasks.spawn(produce(producer, (index..messages).step_by(SIDES).collect(), batch));
        tasks.spawn(consume(consumer, batch, report.clone()));
    }
    let (mut seen, mut count) = (vec![false; messages], 0);
    while count < messages {
        tokio::select! {
            Some(ended) = tasks.join_next() => ended??,
            Some(numbers) = reports.recv() => for number in numbers {
                ensure!(!std::mem::replace(&mut seen[number], true), "message {number} came twice");
                count += 1;
            },
            else => bail!("the consumers have gone"),
        }
    }
    Ok(messages as f64 / started.elapsed().as_secs_f64())
}

async fn produce(mut producer: Producer, numbers: Vec<usize>, batch: usize) -> Result<()> {
    for numbers in numbers.chunks(batch) {
        let messages: Vec<_> = numbers.iter().map(|number| format!("{number:0100}")).collect();
        producer.put_all(messages).await?;
    }
    Ok(())
}

async fn consume(
    mut consumer: Consumer,
    batch: usize,
    report: mpsc::UnboundedSender<Vec<usize>>,
) -> Result<()> {
    loop {
        let deliveries = consumer.take_many(batch).await?;
        let number = |delivery: &Delivery| Ok(str::from_utf8(delivery.data())?.parse()?);
        let numbers = deliveries.iter().map(number).collect::<Result<_>>()?;
        Delivery::ack_all(deliveries).await?;
        report.send(numbers)?;
    }
}
