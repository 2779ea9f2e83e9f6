//! Reading, searching and changing nodes.

use serde_json::{Value, json};
use zoolet::{Config, ErrorCode, NodeData, Precondition, Server};
use zoolet_protocol::{CreateMode, EventType, Request, WatchMode};
use zoolet_test_support::requests::*;

use crate::support::*;

fn names(node: &Value) -> Vec<&str> {
    node["children"]
        .as_array()
        .unwrap()
        .iter()
        .map(|child| child["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_node_is_shown_with_its_owner_and_watchers() {
    let server = Server::start().unwrap();
    let mut client = connect(&server);
    client.ok(&create_as("/a b", b"<text>", CreateMode::EPHEMERAL));
    client.ok(&exists("/a b", true));
    client.ok(&get_children("/", true));
    client.ok(&Request::AddWatch { path: Some("/".into()), mode: WatchMode::RECURSIVE });
    let (session, stat) = (client.session.to_string(), client.node("/a b").unwrap().1);

    let expected = json!({
        "path": "/a b", "data": "<text>", "acl": ["world:anyone:cdrwa"],
        "kind": "ephemeral", "owner": session, "ttlMs": null, "children": [],
        "fingerprint": server.node("/a b").unwrap().fingerprint,
        "stat": {
            "czxid": "0x2", "mzxid": "0x2", "pzxid": "0x2",
            "ctime": stat.ctime, "mtime": stat.mtime,
            "version": 0, "cversion": 0, "aversion": 0, "ephemeralOwner": session,
            "dataLength": 6, "numChildren": 0,
        },
        "watchers": [
            {"session": session, "path": "/", "kind": "recursive"},
            {"session": session, "path": "/a b", "kind": "data"},
        ],
    });
    assert_eq!(get(&server, "/api/tree?path=/a%20b"), expected);
    let child = json!({"name": "a b", "kind": "ephemeral", "dataLength": 6, "numChildren": 0, "owner": session});
    assert_eq!(get(&server, "/api/tree")["children"][0], child);
}

#[test]
fn data_that_is_not_text_comes_as_base64() {
    let server = with_fixture(Config::default(), "/bin: {base64: AP8=, ttlMs: 99999}\n/null: null");
    let node = get(&server, "/api/tree?path=/bin");
    assert_eq!((node.get("data"), &node["base64"]), (None, &json!("AP8=")));
    assert_eq!((&node["kind"], &node["ttlMs"]), (&json!("ttl"), &json!(99999)));
    assert_eq!(get(&server, "/api/tree?path=/null").get("data"), Some(&Value::Null));
}

#[test]
fn sequential_children_come_in_sequence_order_page_by_page() {
    let order = ["a", "z", "y-0000000001", "b-0000000002", "x-0000000010", "a-0000000100"];
    let fixture: String = order.iter().rev().map(|name| format!("/q/{name}:\n")).collect();
    let server = with_fixture(Config::default(), &fixture);
    for (offset, limit) in [(0, 9), (0, 2), (2, 3), (5, 1), (4, 9), (6, 1), (9, 9), (1, 0)] {
        let page = get(&server, &format!("/api/tree?path=/q&offset={offset}&limit={limit}"));
        assert_eq!(names(&page), order[offset.min(6)..(offset + limit).min(6)]);
        assert_eq!(page["stat"]["numChildren"], 6);
    }
    for (index, name) in order.iter().enumerate() {
        assert_eq!(get(&server, &format!("/api/tree/index?path=/q/{name}"))["index"], index);
    }
}

#[test]
fn a_listing_is_one_page_unless_more_is_asked_for() {
    let fixture: String = (0..1001).map(|number| format!("/q/{number:010}:\n")).collect();
    let server = with_fixture(Config::default(), &fixture);
    assert_eq!(names(&get(&server, "/api/tree?path=/q")).last(), Some(&"0000000999"));
    call(&server, "GET /api/tree?limit=100001", "").is_refusal(400, "limit: at most 100000");
}

#[test]
fn a_search_says_whether_it_found_all() {
    let server = with_fixture(Config::default(), "/Écu/a:\n/b/écus:\n/c:");
    let all = json!({"paths": ["/b/écus", "/Écu", "/Écu/a"], "complete": true});
    assert_eq!(get(&server, "/api/tree/search?text=%C3%A9CU&limit=3"), all);
    let some = get(&server, "/api/tree/search?text=cu&limit=2");
    assert_eq!((some["paths"].as_array().unwrap().len(), &some["complete"]), (2, &json!(false)));
}

#[test]
fn edits_pass_over_acls_and_reach_watchers() {
    let server = Server::start().unwrap();
    let mut client = connect(&server);
    client.ok(&Request::AddWatch { path: Some("/a".into()), mode: WatchMode::PERSISTENT });

    done(&server, "POST /api/tree?path=/a", r#"{"data": "one"}"#);
    done(&server, "PUT /api/tree/acl?path=/a&version=0", r#"{"acl": ["world:anyone:r"]}"#);
    assert_eq!(client.outcome(&set_data("/a", b"")), ErrorCode::NO_AUTH);
    done(&server, "PUT /api/tree?path=/a&version=0", r#"{"base64": "AP8="}"#);
    assert_eq!(client.node("/a").unwrap().0, b"\0\xff");
    done(&server, "DELETE /api/tree?path=/a&version=1", "");

    let heard: Vec<_> = client.events().into_iter().map(|(kind, _)| kind).collect();
    assert_eq!(
        heard,
        [EventType::NODE_CREATED, EventType::NODE_DATA_CHANGED, EventType::NODE_DELETED]
    );
}

#[test]
fn a_refused_edit_changes_nothing() {
    let server = with_fixture(Config::default(), "/a: old\n/a/b:");
    let before = server.node("/a").unwrap();
    let (new, huge) = (r#"{"data": "new"}"#, json!({"data": "x".repeat(1 << 20)}).to_string());
    for (line, body, status, words) in [
        ("PUT /api/tree?path=/a&version=1", new, 409, "BadVersion"),
        ("PUT /api/tree?path=/a&verison=1", new, 400, "unknown field `verison`"),
        ("PUT /api/tree?path=/a", "{}", 400, "either data or base64"),
        ("PUT /api/tree?path=/a", r#"{"base64": "*"}"#, 400, "base64: "),
        ("PUT /api/tree?path=/a", &huge, 400, "jute.maxbuffer"),
        ("PUT /api/tree?path=/x", new, 404, "no node /x"),
        ("PUT /api/tree/acl?path=/a", r#"{"acl": ["all"]}"#, 400, "acl: entry 1"),
        (
            "PUT /api/tree/acl?path=/a&version=1",
            r#"{"acl": ["world:anyone:r"]}"#,
            409,
            "BadVersion",
        ),
        ("POST /api/tree?path=/a", new, 409, "NodeExists"),
        ("POST /api/tree?path=/a/x/y", new, 404, "no parent"),
        ("POST /api/tree?path=a", new, 400, "path: "),
        ("DELETE /api/tree?path=/a", "", 409, "NotEmpty"),
        ("DELETE /api/tree?path=/a/b&version=1", "", 409, "BadVersion"),
        ("DELETE /api/tree?path=/zookeeper/quota", "", 400, "built in"),
        ("DELETE /api/tree", "", 400, "missing field `path`"),
        ("DELETE /api/tree?path=/a&recursive=true&version=1", "", 409, "BadVersion"),
        ("DELETE /api/tree?path=/a&recursive=true&maxDescendants=0", "", 409, "more than 0"),
        ("DELETE /api/tree?path=/a/b&maxDescendants=0", "", 400, "needs recursive"),
        ("DELETE /api/tree?path=/&recursive=true", "", 400, "built in"),
        ("DELETE /api/tree?path=/a/b&czxid=new", "", 400, "czxid: \"new\" is not a zxid"),
        ("DELETE /api/tree?path=/a/b&fingerprint=1", "", 400, "fingerprint: \"1\" is not a"),
        ("GET /api/tree/subtree?path=/x", "", 404, "no node /x"),
        ("POST /api/tree?path=/a/x/y&parents=true", &huge, 400, "jute.maxbuffer"),
        ("GET /api/tree/index?path=/", "", 400, "no parent"),
        ("GET /api/tree/descendants?path=/x", "", 404, "no node /x"),
        ("GET /api/tree?path=/x", "", 404, "no node /x"),
    ] {
        call(&server, line, body).is_refusal(status, words);
    }
    assert_eq!(server.node("/a").unwrap(), before);
}

#[test]
fn a_search_keeps_the_closest_matches() {
    let jobs: String = (0..750).map(|number| format!("/a/job-{number:010}/part:\n")).collect();
    let server = with_fixture(Config::default(), &format!("{jobs}/z/Job:\n/job:"));
    let ranked = get(&server, "/api/tree/search?text=/job&limit=4&ranked=true");
    let best = ["/job", "/z/Job", "/a/job-0000000000", "/a/job-0000000001"];
    assert_eq!(ranked, json!({"paths": best, "complete": false}));
    assert_eq!(server.search("/job", 4).unwrap().paths, best);
    let sorted = get(&server, "/api/tree/search?text=/job&limit=3");
    assert_eq!(sorted["paths"], json!([best[2], best[0], best[1]]));
}

#[test]
fn a_czxid_tells_a_node_from_a_later_one_of_its_name() {
    let server = with_fixture(Config::default(), "/a: first");
    let seen = server.node("/a").unwrap().stat.czxid;
    server.delete_node("/a", None).unwrap();
    server.create_node("/a", "second").unwrap();
    for (method, more) in [("PUT", ""), ("DELETE", ""), ("DELETE", "&recursive=true")] {
        let line = format!("{method} /api/tree?path=/a&version=0&czxid={seen}{more}");
        call(&server, &line, r#"{"data": ""}"#).is_refusal(409, "created again");
    }
    let node = server.node("/a").unwrap();
    assert_eq!(node.data.unwrap(), b"second");
    done(&server, &format!("PUT /api/tree?path=/a&czxid={}", node.stat.czxid), r#"{"data": null}"#);
    assert_eq!(server.node("/a").unwrap().data, None);
}

#[test]
fn a_fingerprint_tells_nodes_apart_that_have_the_same_czxid_and_version() {
    let server = with_fixture(Config::default(), "/a: first");
    let seen = server.node("/a").unwrap();
    server.replace_tree("/a: other").unwrap();
    let now = server.node("/a").unwrap().stat;
    assert_eq!((now.czxid, now.version), (seen.stat.czxid, seen.stat.version));
    for (line, body) in [
        ("PUT /api/tree?", r#"{"data": ""}"#),
        ("PUT /api/tree/acl?", r#"{"acl": ["world:anyone:r"]}"#),
        ("DELETE /api/tree?", ""),
        ("DELETE /api/tree?recursive=true&", ""),
    ] {
        let line = |fingerprint| format!("{line}path=/a&fingerprint={fingerprint}");
        server.replace_tree("/a: other").unwrap();
        call(&server, &line(seen.fingerprint), body).is_refusal(409, "has changed");
        done(&server, &line(server.node("/a").unwrap().fingerprint), body);
    }
}

#[test]
fn a_version_that_comes_round_again_after_a_restore_is_not_taken_for_unchanged() {
    let server = with_fixture(Config::default(), "/a: first");
    server.checkpoint("start").unwrap();
    server.set_data("/a", "seen", None).unwrap();
    let unchanged = || Precondition::unchanged_since(&server.node("/a").unwrap().stat);
    let stale = unchanged();
    server.restore("start").unwrap();
    server.set_data("/a", "unseen", None).unwrap();
    assert!(server.delete_node("/a", stale).is_err());
    server.delete_node("/a", unchanged()).unwrap();
}

#[test]
fn an_edit_takes_the_version_of_what_it_changes() {
    let server = Server::start().unwrap();
    let acl = ["world:anyone:cdrw"];
    server.create_recursively("/a/b", NodeData::NULL).unwrap();
    server.set_data("/a/b", "one", Some(0)).unwrap();
    assert!(server.set_data("/a/b", "two", Some(0)).is_err());
    assert!(server.set_acl("/a/b", &acl, Some(1)).is_err());
    let unchanged = Precondition::unchanged_since(&server.node("/a/b").unwrap().stat);
    server.set_acl("/a/b", &acl, unchanged.version(0)).unwrap();
    server.set_data("/a/b", "two", unchanged).unwrap();
    assert!(server.set_acl("/a/b", &acl, unchanged).is_err());
    assert_eq!(server.delete_recursively("/a", None, None), Ok(2));
}

#[test]
fn a_subtrees_fingerprint_covers_every_node_in_it_and_no_other() {
    let server = with_fixture(Config::default(), "/a/b/c:\n/a/d:");
    let listed = get(&server, "/api/tree/subtree?path=/a&limit=3");
    assert_eq!((&listed["count"], &listed["paths"]), (&json!(4), &json!(["/a", "/a/b", "/a/b/c"])));
    let unchanged = || Precondition::fingerprint(server.subtree("/a", 0).unwrap().fingerprint);
    let replace = |old, new| server.delete_node(old, None).and(server.create_node(new, ""));
    let changes: [&dyn Fn() -> _; 4] = [
        &|| replace("/a/d", "/a/e"),
        &|| replace("/a/b/c", "/a/b/c"),
        &|| server.set_data("/a/b/c", "new", None),
        &|| server.set_acl("/a/b/c", &["world:anyone:r"], None),
    ];
    for change in changes {
        let seen = unchanged();
        change().unwrap();
        let refusal = server.delete_recursively("/a", seen, None).unwrap_err();
        assert_eq!(refusal.to_string(), "/a or a node below it has changed since it was read");
    }
    let seen = unchanged();
    server.create_node("/ab", "").unwrap();
    assert_eq!(server.delete_recursively("/a", seen, None).unwrap(), 4);
}

#[test]
fn a_branch_is_created_with_its_parents_and_deleted_as_a_whole() {
    let server = Server::start().unwrap();
    let ctl = |arguments| zoolet(&format!("ctl --server {} {arguments}", server.address()));
    printed(&mut ctl("create /a/b/c leaf --parents"));
    assert_eq!(printed(&mut ctl("get /a/b/c")), "leaf");
    let mut client = connect(&server);
    client.ok(&create_as("/a/owned", b"", CreateMode::EPHEMERAL));
    fails(&mut ctl("create /a/owned/x/y --parents"), "under an ephemeral node");
    client.ok(&Request::AddWatch { path: Some("/a/b".into()), mode: WatchMode::RECURSIVE });

    assert_eq!(printed(&mut ctl("count-descendants /a")), "3\n");
    printed(&mut ctl("delete /a --recursive --max-descendants 3"));
    let heard: Vec<_> = client.events().into_iter().map(|(_, path)| path).collect();
    assert_eq!(heard, ["/a/b/c", "/a/b"]);
    assert!(server.node("/a").is_err() && server.sessions()[0].ephemerals.is_empty());
}
