use std::pin::pin;

use futures_util::future::join_all;
use zookeeper_client::{Client, CreateMode};
use zoolet_recipes::Error;
use zoolet_recipes::barrier::Barrier;

use crate::Fixture;
use crate::fixture::assert_waits;

on_both_servers!(
    nobody_passes_until_the_last_arrives,
    a_fast_participant_does_not_strand_a_slow_one,
    those_who_die_or_give_up_no_longer_count,
    a_participant_that_only_counts_can_take_part,
    a_bad_count_is_refused_by_name,
);

pub async fn barrier(fixture: &Fixture, count: usize) -> (Client, Barrier) {
    let client = fixture.client().await;
    let barrier = Barrier::create(&client, &fixture.path, count).await.unwrap();
    (client, barrier)
}

async fn nobody_passes_until_the_last_arrives(fixture: &Fixture) {
    let pass = || async { barrier(fixture, 10).await.1.wait().await.unwrap().leave().await };
    // The second round shows that the first one's opening lets nobody through.
    for _ in 0..2 {
        let mut nine: Vec<_> = (0..9).map(|_| Box::pin(pass())).collect();
        tokio::select! {
            _ = futures_util::future::select_all(&mut nine) => panic!("one passed early"),
            () = fixture.until_children(&fixture.path, 9) => {}
        }
        assert_waits(futures_util::future::select_all(&mut nine)).await;
        nine.push(Box::pin(pass()));
        assert!(join_all(nine).await.iter().all(Result::is_ok));
    }
}

async fn a_fast_participant_does_not_strand_a_slow_one(fixture: &Fixture) {
    let ((client, slow), (_, fast)) = (barrier(fixture, 2).await, barrier(fixture, 2).await);
    let mut slow = pin!(slow.wait());
    assert_waits(&mut slow).await;
    fixture.disconnect(&client).await;
    // The slow one is not polled until the fast one has come and gone.
    fast.wait().await.unwrap().leave().await.unwrap();
    slow.await.unwrap();
}

async fn those_who_die_or_give_up_no_longer_count(fixture: &Fixture) {
    let ((client, dying), (_, living)) = (barrier(fixture, 2).await, barrier(fixture, 2).await);
    let (outcome, ()) = tokio::join!(dying.wait(), async {
        fixture.until_children(&fixture.path, 1).await;
        fixture.expire(&client).await;
    });
    assert_eq!(outcome.unwrap_err(), Error::SessionEnded);
    for _ in 0..2 {
        assert_waits(living.wait()).await;
        fixture.until_children(&fixture.path, 0).await;
    }
}

async fn a_participant_that_only_counts_can_take_part(fixture: &Fixture) {
    let (plain, path) = (fixture.client().await, &fixture.path);
    fixture.create(&plain, path, b"2", CreateMode::Persistent).await;
    fixture.create(&plain, &format!("{path}/host-1"), b"", CreateMode::Ephemeral).await;
    let _passage =
        Barrier::open(&fixture.client().await, path).await.unwrap().wait().await.unwrap();
    let (data, stat) = plain.get_data(path).await.unwrap();
    assert_eq!((&data[..], stat.num_children, stat.cversion), (&b"2"[..], 2, 2));
}

async fn a_bad_count_is_refused_by_name(fixture: &Fixture) {
    let (client, path) = (fixture.client().await, &fixture.path);
    let missing = Barrier::open(&client, path).await.unwrap_err();
    assert_eq!(missing, Error::Missing { path: path.clone() });
    assert!(matches!(Barrier::create(&client, path, 0).await, Err(Error::BadCount { .. })));

    fixture.create(&client, path, b"", CreateMode::Persistent).await;
    for found in ["", "0", "-1", "ten", "1.5"] {
        client.set_data(path, found.as_bytes(), None).await.unwrap();
        let error = Barrier::open(&client, path).await.unwrap_err();
        assert_eq!(error, Error::BadCount { path: path.clone(), found: found.into() });
    }
    client.set_data(path, "\u{feff} 10\r\n".as_bytes(), None).await.unwrap();
    let barrier = Barrier::open(&client, path).await.unwrap();
    assert_eq!(barrier.count(), 10);

    let differs = |expected, found| Error::CountDiffers { path: path.clone(), expected, found };
    assert_eq!(Barrier::create(&client, path, 3).await.unwrap_err(), differs(3, 10));
    let (outcome, _) = tokio::join!(barrier.wait(), async {
        fixture.until_children(path, 1).await;
        client.set_data(path, b"12", None).await.unwrap()
    });
    assert_eq!(outcome.unwrap_err(), differs(10, 12));
}
