use zoolet_protocol::{
    Acl, CreateMode, ErrorCode, OpCode, OpResult, Request, Response, Results, WatchMode,
};

use super::world::*;

#[test]
fn a_failed_multi_leaves_no_trace_but_its_zxid() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/q", b"old"), ephemeral("/q/e"), get_children("/q", true)]);
    world.ok(client, ["/q/a", "/q/b", "/q/i", "/q/j"].map(|path| create(path, b"")));
    world.ok(client, [get_data("/q", true), add_watch("/", WatchMode::RECURSIVE)]);
    world.heard(client);
    let (before, zxid) = (dump(world.state.tree()), world.state.zxid());

    // Enough children to double the table, which would show in their order.
    let growth = std::iter::repeat_n(sequential("/q/n-"), 20);
    let rest = [delete("/q/e"), ephemeral("/f"), with_ttl("/t", 1), set_data("/q", b"new")];
    let request = multi(growth.chain(rest).chain([check("/q", 0)]));
    assert_eq!(world.outcome(client, &request), ErrorCode::BAD_VERSION);

    assert_eq!(dump(world.state.tree()), before);
    assert_eq!(world.heard(client), ["reply"]);
    assert_eq!(world.state.zxid().0, zxid.0 + 1);
    assert_eq!(world.state.member(client.member).watches().count_of(client.session), 2);
    assert_eq!(world.state.session(client.session).unwrap().ephemerals(), ["/q/e"]);
    assert_eq!(world.state.leader.reaper.next_run_ms(world.state.database(), world.now), None);
}

#[test]
fn a_failed_multi_names_the_culprit() {
    let mut world = World::new();
    let client = world.connect();
    let reply = world.call(client, &multi([create("/a", b""), create("/a", b""), delete("/a")]));
    let codes = [ErrorCode::OK, ErrorCode::NODE_EXISTS, ErrorCode::RUNTIME_INCONSISTENCY];
    let results = Results(codes.map(OpResult::Failed).into());
    assert_eq!(reply.response(OpCode::MULTI), Ok(Response::Multi { results }));
}

#[test]
fn each_operation_sees_the_earlier_ones() {
    let mut world = World::new();
    let client = world.connect();
    let steps = [
        create("/a", b""),
        sequential("/a/"),
        set_data("/a", b"1"),
        check("/a", 1),
        delete("/a/0000000000"),
        delete("/a"),
        create("/a", b"again"),
        check("/a", 0),
    ];
    world.ok(client, [multi(steps)]);
    assert_eq!(world.text("/a"), "again");
    let orphaning = multi([create("/a/b", b""), delete("/a")]);
    assert_eq!(world.outcome(client, &orphaning), ErrorCode::NOT_EMPTY);
}

/// This stops Apache, so no transcript can hold it.
#[test]
fn create_ttl_with_neither_ttl_nor_ttl_flags_is_refused() {
    let mut world = World::new();
    let client = world.connect();
    let (path, acl, mode) = (Some("/a".into()), Some(vec![Acl::OPEN]), CreateMode::PERSISTENT);
    let request = Request::CreateTtl { path, data: None, acl, mode, ttl_ms: -1 };
    assert_eq!(world.outcome(client, &request), ErrorCode::BAD_ARGUMENTS);
}
