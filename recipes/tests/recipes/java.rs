//! The programs in tests/examples and Apache's shell, on the stock Java client and the binary.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use zoolet_recipes::barrier::Barrier;
use zoolet_recipes::queue::{Consumer, Producer};
use zoolet_test_support::apache_classpath;

use crate::Fixture;
use crate::fifo::join;
use crate::fixture::{assert_waits, numbered, patiently, text};
use crate::program::Program;
use crate::queue::drain;

const QUEUE: &str = "/zookeeper/queue";

fn example(fixture: &Fixture, arguments: &[&str]) -> Program {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/examples/run");
    Program::start(fixture, script, arguments)
}

fn binary_with(path: &str) -> Fixture {
    let mut fixture = Fixture::zoolet_binary();
    fixture.path = path.into();
    fixture
}

fn sorted_after(prefix: &str, output: &str) -> Vec<String> {
    let lines = output.lines().map(|line| line.strip_prefix(prefix).expect(line));
    let mut lines: Vec<_> = lines.map(String::from).collect();
    lines.sort();
    lines
}

#[tokio::test]
#[ignore = "needs a JDK and Maven"]
async fn the_classic_pair_delivers_each_message_once_across_the_idle_spell() {
    let (fixture, started) = (binary_with(QUEUE), Instant::now());
    let (consumer, producers) =
        (example(&fixture, &["Consumer", "200"]), example(&fixture, &["Producer", "25"]));
    let (took, put) =
        patiently(async { tokio::join!(consumer.output(), producers.output()) }).await;
    assert!(started.elapsed() > Duration::from_secs(10), "the producers did not idle");

    let mut expected = Vec::new();
    for producer in 1..=4 {
        let own: Vec<_> = (1..=50).map(|n| format!("producer {producer} message {n}")).collect();
        let label = format!("took producer {producer} ");
        let taken = took.lines().filter(|line| line.starts_with(&label));
        assert_eq!(taken.map(|line| &line["took ".len()..]).collect::<Vec<_>>(), own);
        expected.extend(own);
    }
    expected.sort();
    assert_eq!(sorted_after("put ", &put), expected);
    patiently(fixture.until_children(QUEUE, 0)).await;
}

#[tokio::test]
#[ignore = "needs a JDK and Maven"]
async fn java_and_rust_share_one_queue() {
    patiently(async {
        let fixture = binary_with(QUEUE);
        let client = fixture.client().await;
        let mut producer = Producer::open(&client, QUEUE).await.unwrap();
        let mut consumer = Consumer::open(&client, QUEUE).await.unwrap();

        // Java passes over a message that Rust holds, and gets it once Rust lets go.
        producer.put_all(["held", "free"]).await.unwrap();
        let held = consumer.take().await.unwrap();
        let mut java = example(&fixture, &["Consumer", "202"]);
        assert_eq!(java.line().await, "took free");
        assert_waits(java.line()).await;
        held.release().await.unwrap();
        assert_eq!(java.line().await, "took held");

        // Then both produce, and both consume, at the same time.
        let mut sent = numbered("rust", 200);
        let produce = async {
            let mut java = example(&fixture, &["Producer", "25", "0"]);
            let first = java.line().await;
            for message in &sent {
                producer.put(message).await.unwrap();
            }
            sorted_after("put ", &format!("{first}\n{}", java.output().await))
        };
        let consume = async {
            let mut taken = Vec::new();
            for _ in 0..200 {
                taken.extend(drain(&mut consumer, 1).await);
            }
            taken
        };
        let (java_sent, mut taken, java_took) = tokio::join!(produce, consume, java.output());
        sent.extend(java_sent);
        taken.extend(sorted_after("took ", &java_took));
        sent.sort();
        taken.sort();
        assert_eq!(taken, sent);
    })
    .await;
}

#[tokio::test]
#[ignore = "needs a JDK and Maven"]
async fn java_and_rust_share_one_fifo() {
    patiently(async {
        let fixture = binary_with("/queue_fifo");
        let first = join(&fixture).await.1.wait().await.unwrap();
        let mut second = example(&fixture, &["Fifo"]);
        assert_eq!(second.line().await, "joined as number 1");
        let mut third = Box::pin(join(&fixture).await.1.wait());
        tokio::join!(assert_waits(second.line()), assert_waits(&mut third));

        first.leave().await.unwrap();
        assert_eq!(second.line().await, "my turn; press Enter to end it");
        assert_waits(&mut third).await;
        assert_eq!(second.with_input(b"\n").await.output().await, "left\n");
        third.await.unwrap().leave().await.unwrap();
    })
    .await;
}

#[tokio::test]
#[ignore = "needs a JDK and Maven"]
async fn java_and_rust_share_one_barrier() {
    patiently(async {
        let fixture = binary_with("/queue_barrier");
        let mut javas = [(); 2].map(|()| example(&fixture, &["Barrier", "4"]));
        for java in &mut javas {
            assert_eq!(java.line().await, "arrived; waiting for 4");
        }
        let barrier = Barrier::open(&fixture.client().await, &fixture.path).await.unwrap();
        let mut slow = Box::pin(barrier.wait());
        tokio::select! {
            _ = &mut slow => panic!("three passed"),
            () = fixture.until_children(&fixture.path, 3) => {}
        }
        tokio::join!(assert_waits(&mut slow), assert_waits(javas[0].line()));

        // Rust opens the barrier and is gone at once.
        barrier.wait().await.unwrap().leave().await.unwrap();
        assert_eq!(join_all(javas.map(Program::output)).await, ["passed\n"; 2]);
        slow.await.unwrap().leave().await.unwrap();

        // Java opens it and is gone before a slow Rust participant looks again.
        let client = fixture.client().await;
        client.set_data(&fixture.path, b"2", None).await.unwrap();
        let barrier = Barrier::open(&client, &fixture.path).await.unwrap();
        let mut slow = Box::pin(barrier.wait());
        assert_waits(&mut slow).await;
        assert!(example(&fixture, &["Barrier"]).output().await.ends_with("2\npassed\n"));
        slow.await.unwrap();
    })
    .await;
}

#[tokio::test]
#[ignore = "needs a JDK and Maven"]
async fn apaches_shell_works() {
    let fixture = Fixture::zoolet_binary();
    let main = "org.apache.zookeeper.ZooKeeperMain";
    let arguments = ["-cp", apache_classpath(), main, "-server", &fixture.address];
    let commands = "ls /\ncreate /note first\nget /note\nset /note second\nget /note\n\
                    stat /note\ncreate /kept last\nls /\ndelete /note\nls /\nquit\n";
    let mut shell =
        Program::start(&fixture, "java", &arguments).with_input(commands.as_bytes()).await;
    let outcome = patiently(shell.finish()).await;
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    assert!(outcome.stderr.contains("Created /note"), "{outcome:?}");

    let mut lines = outcome.stdout.lines();
    let listings = ["[kept, note, zookeeper]", "[kept, zookeeper]"];
    let before = ["[zookeeper]", "first", "second", "dataVersion = 1", "dataLength = 6"];
    for expected in before.into_iter().chain(listings) {
        assert!(lines.any(|line| line == expected), "no {expected:?} in {}", outcome.stdout);
    }
    let (data, _) = fixture.client().await.get_data("/kept").await.unwrap();
    assert_eq!(text(&data), "last");
}
