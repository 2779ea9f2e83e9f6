//! The order of getChildren. The transcripts hold longer listings from Apache.

use super::world::*;

#[test]
fn children_are_listed_by_java_hash() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/q", b"")]);
    world.ok(client, std::iter::repeat_n(sequential("/q/n-"), 5));
    assert_eq!(world.children(client, "/q"), [2, 1, 4, 3, 0].map(|n| format!("n-{n:010}")));
}

#[test]
fn a_name_that_comes_again_goes_last_among_those_with_its_hash() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, ["/q", "/q/Aa", "/q/BB"].map(|path| create(path, b"")));
    assert_eq!(world.children(client, "/q"), ["Aa", "BB"]);
    world.ok(client, [delete("/q/Aa"), create("/q/Aa", b"")]);
    assert_eq!(world.children(client, "/q"), ["BB", "Aa"]);
}

#[test]
fn the_order_remembers_how_many_children_there_once_were() {
    let mut world = World::new();
    let client = world.connect();
    let crowd = ["/q/1", "/q/2", "/q/3", "/q/4", "/q/5"];
    world.ok(client, ["/q", "/q/a", "/q/h"].map(|path| create(path, b"")));
    assert_eq!(world.children(client, "/q"), ["h", "a"]);
    world.ok(client, crowd.map(|path| create(path, b"")));
    world.ok(client, crowd.map(delete));
    assert_eq!(world.children(client, "/q"), ["a", "h"]);
}

#[test]
fn no_child_is_lost_among_a_thousand_with_one_hash() {
    let mut world = World::new();
    let client = world.connect();
    let name = |n: usize| (0..10).map(|bit| ["Aa", "BB"][n >> bit & 1]).collect::<String>();
    let names: Vec<_> = (0..1000).map(name).collect();
    world.ok(client, [create("/q", b"")]);
    for name in &names {
        world.ok(client, [create(&format!("/q/{name}"), b"")]);
    }
    assert_eq!(world.children(client, "/q"), names);
}

#[test]
fn the_sequence_number_sticks_at_its_largest() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/q", b"")]);
    let queue = world.state.leader.database.tree.get_mut("/q").unwrap();
    queue.edit_stored(|stored| stored.children_created = i32::MAX);
    world.ok(client, [sequential("/q/")]);
    assert_eq!(world.children(client, "/q"), ["2147483647"]);
    assert_eq!(world.outcome(client, &sequential("/q/")), zoolet_protocol::ErrorCode::NODE_EXISTS);
}

#[test]
fn a_listing_that_is_kept_up_to_date_equals_one_that_is_made_afresh() {
    let (mut asked_often, mut random) = (World::new(), fastrand::Rng::with_seed(1));
    let client = asked_often.connect();
    asked_often.ok(client, [create("/q", b"")]);
    let mut changes = Vec::new();
    for batch in [400, 1, 1, 2, 16, 17, 1, 30, 1, 200, 1, 3] {
        // It shares the listing, which the changes must leave alone.
        let before = asked_often.state.snapshot().tree;
        let names_before = before.encoded_names(before.get("/q").unwrap()).to_vec();
        for _ in 0..batch {
            let number = random.usize(..500);
            let path = format!("/q/{}{number}", "é".repeat(number % 20));
            toggle(&mut asked_often, client, &path);
            changes.push(path);
        }
        let mut asked_once = World::new();
        let other = asked_once.connect();
        asked_once.ok(other, [create("/q", b"")]);
        changes.iter().for_each(|path| toggle(&mut asked_once, other, path));
        assert_eq!(asked_often.children(client, "/q"), asked_once.children(other, "/q"));
        assert_eq!(before.encoded_names(before.get("/q").unwrap()), names_before);
    }
}

fn toggle(world: &mut World, client: Client, path: &str) {
    let change = if world.has(path) { delete(path) } else { create(path, b"") };
    world.ok(client, [change]);
}

#[test]
fn a_lookup_is_the_same_whichever_parent_changed_last() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, ["/q", "/qq", "/q/a", "/q/a/b"].map(|path| create(path, b"")));
    // The slot of the last parent goes to another node.
    world.ok(client, [delete("/q/a/b"), delete("/q/a"), create("/q/c", b"")]);
    for last in ["/q/x", "/y"] {
        world.ok(client, [create(last, b"")]);
        assert!(["/", "/q", "/qq", "/q/c"].iter().all(|path| world.has(path)));
        assert!(!["/q/a", "/q/", "/q//c", "//q", "/qc", "q"].iter().any(|path| world.has(path)));
    }
}
