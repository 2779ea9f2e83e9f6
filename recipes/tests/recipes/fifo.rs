use std::cell::RefCell;
use std::pin::pin;

use futures_util::future::join_all;
use zookeeper_client::{Client, CreateMode};
use zoolet_recipes::Error;
use zoolet_recipes::fifo::{Fifo, Ticket};

use crate::Fixture;
use crate::fixture::{assert_waits, drop_after, patiently};

on_both_servers!(
    turns_go_one_at_a_time_in_order_of_arrival,
    losing_a_predecessor_is_not_a_turn,
    a_lost_connection_keeps_the_turn_and_the_place,
    a_holder_learns_that_its_turn_is_lost,
    a_dropped_future_leaves_no_place_behind,
);

pub async fn join(fixture: &Fixture) -> (Client, Ticket) {
    let client = fixture.client().await;
    let ticket = Fifo::open(&client, &fixture.path).await.unwrap().join().await.unwrap();
    (client, ticket)
}

async fn turns_go_one_at_a_time_in_order_of_arrival(fixture: &Fixture) {
    let mut line = Vec::new();
    for number in 0..20 {
        line.push((number, join(fixture).await));
    }
    let (log, tokens) = (&RefCell::new(Vec::new()), &RefCell::new(Vec::new()));
    join_all(line.into_iter().rev().map(|(number, (client, ticket))| async move {
        let turn = ticket.wait().await.unwrap();
        log.borrow_mut().push(number);
        tokens.borrow_mut().push(turn.fencing_token());
        client.sync("/").await.unwrap();
        log.borrow_mut().push(number);
        turn.leave().await.unwrap();
    }))
    .await;
    assert_eq!(log.take(), (0..20).flat_map(|number| [number; 2]).collect::<Vec<_>>());
    assert!(tokens.take().is_sorted_by(|a, b| a < b));
}

async fn losing_a_predecessor_is_not_a_turn(fixture: &Fixture) {
    // The holder's name sorts last: only its number puts it first.
    let (holder, name) = (fixture.client().await, format!("{}/zebra-", fixture.path));
    fixture.create(&holder, &name, b"", CreateMode::EphemeralSequential).await;
    fixture.create(&holder, &format!("{name}notes"), b"", CreateMode::Persistent).await;
    let (middle_client, middle) = join(fixture).await;
    let mut last = pin!(join(fixture).await.1.wait());
    assert_waits(&mut last).await;

    fixture.expire(&middle_client).await;
    assert_eq!(middle.wait().await.unwrap_err(), Error::SessionEnded);
    assert_waits(&mut last).await;
    drop(holder);
    drop(last.await.unwrap());
}

async fn a_lost_connection_keeps_the_turn_and_the_place(fixture: &Fixture) {
    let ((holder, first), (waiter, second)) = (join(fixture).await, join(fixture).await);
    let turn = first.wait().await.unwrap();
    let mut second = pin!(second.wait());
    assert_waits(&mut second).await;
    fixture.disconnect(&holder).await;
    fixture.disconnect(&waiter).await;
    tokio::join!(assert_waits(turn.lost()), assert_waits(&mut second));
    turn.leave().await.unwrap();
    drop(second.await.unwrap());
}

async fn a_holder_learns_that_its_turn_is_lost(fixture: &Fixture) {
    let ((client, first), (other, second)) = (join(fixture).await, join(fixture).await);
    let turn = first.wait().await.unwrap();
    assert_eq!(tokio::join!(turn.lost(), fixture.expire(&client)).0, Error::SessionEnded);

    let turn = second.wait().await.unwrap();
    let name = other.list_children(&fixture.path).await.unwrap().remove(0);
    let path = format!("{}/{name}", fixture.path);
    let (cause, _) = tokio::join!(turn.lost(), other.delete(&path, None));
    assert_eq!(cause, Error::Missing { path });
}

async fn a_dropped_future_leaves_no_place_behind(fixture: &Fixture) {
    let fifo = Fifo::open(&fixture.client().await, &fixture.path).await.unwrap();
    for polls in 1.. {
        let finished = drop_after(polls, fifo.enter()).await.is_some();
        fifo.enter().await.unwrap().leave().await.unwrap();
        if finished {
            break;
        }
    }
}

#[tokio::test]
async fn each_waiter_watches_only_its_predecessor() {
    let (fixture, server) = Fixture::with_controls();
    let (client, _first) = join(&fixture).await;
    let waiters = [join(&fixture).await, join(&fixture).await, join(&fixture).await];
    let all_watch = async {
        while server.watches().len() < 3 {
            client.sync("/").await.unwrap();
        }
    };
    let waiting = pin!(join_all(waiters.map(|(_, ticket)| ticket.wait())));
    patiently(futures_util::future::select(waiting, pin!(all_watch))).await;

    let mut watched: Vec<_> = server
        .watches()
        .iter()
        .map(|watch| watch.path.rsplit('-').next().unwrap().to_owned())
        .collect();
    watched.sort();
    assert_eq!(watched, ["0000000000", "0000000001", "0000000002"]);
}
