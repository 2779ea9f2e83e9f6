//! The controls of a real member work, or are refused. None makes the members differ.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Map, Value, json};
use zoolet::control_table::{self, Control, Kind, Place};
use zoolet::{Config, ControlError, Role, Server};
use zoolet_protocol::{CreateMode, SessionId};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, create_as};

use crate::support::{Ensemble, sync, until};

/// Any other control, such as a new one, must be refused.
const WORKING: &str = "\
    sessions watches expire expire_owner disconnect partitions resume_expiry faults clear_faults \
    notices held journal report wait_for_node wait_for_no_node wait_for_children wait_for_watch \
    wait_for_fault wait_for_held wait_for_session wait_for_journal endpoints endpoint add_endpoint \
    stop_endpoint refuse_endpoint silence_endpoint start_endpoint restart members stats \
    oldest_release checkpoint checkpoints delete_checkpoint node child_index count_descendants \
    subtree search";

/// Calls it with what it requires, and returns the status and the answer.
fn call(server: &Server, Control { route, .. }: &Control, session: SessionId) -> (u16, String) {
    let (mut target, mut query, mut body) = (route.path.to_owned(), String::new(), Map::new());
    for field in route.fields.iter().filter(|it| it.required || it.name == "timeoutMs") {
        let value = match (&field.kind, &*field.name) {
            (Kind::Data, _) => continue,
            (Kind::Session, _) => json!(session.to_string()),
            (Kind::Choice(words), _) => json!(words[0]),
            (Kind::List, _) => json!(["world:anyone:r"]),
            (Kind::Text, "path") => json!("/owned"),
            (Kind::Text, "index") => json!("0"),
            (Kind::Text, _) => json!("kept"),
            (_, "index") => json!(0),
            _ => json!(1),
        };
        let (name, text) = (&field.name, value.to_string().replace('"', ""));
        match route.place(name) {
            Place::Path => target = target.replace(&format!("{{{name}}}"), &text),
            Place::Query => query += &format!("{name}={text}&"),
            Place::Body => drop(body.insert(name.clone(), value)),
        }
    }
    if route.fields.iter().any(|field| field.kind == Kind::Data) {
        body.insert("data".into(), json!("{}"));
    }
    let (method, body) = (route.method.name().to_uppercase(), Value::from(body).to_string());
    let mut stream = TcpStream::connect(server.control_address().unwrap()).unwrap();
    let head = format!("Authorization: Bearer t\r\nContent-Length: {}", body.len());
    write!(stream, "{method} {target}?{query} HTTP/1.0\r\n{head}\r\n\r\n{body}").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer)
}

fn owner_of(path: &str, mut client: Client) -> Client {
    client.ok(&create_as(path, b"", CreateMode::EPHEMERAL));
    client
}

#[test]
fn every_route_works_or_names_the_simulation() {
    // Beside member 2, the first follows and the last leads.
    for id in [1, 3] {
        let mut ensemble = Ensemble::new(3, "");
        let config = Config::from_file(ensemble.write_settings(id)).unwrap().control_token("t");
        let server = Server::with_config(config.control_listen(([127, 0, 0, 1], 0).into()));
        let server = server.unwrap();
        ensemble.launch([2]);
        let connect = || until("it serves", || Client::connect(server.address()).ok());
        connect().ok(&create("/before", b""));
        assert!(matches!(&server.members()[..], [own] if own.id == id));

        let mut client = owner_of("/owned", connect());
        for control in control_table::controls() {
            let (name, before) = (control.route.name, server.stats().zxid);
            let (status, answer) = call(&server, &control, client.session);
            if WORKING.split_whitespace().any(|working| working == name) {
                let has_waited = name.starts_with("wait_for") && [404, 408].contains(&status);
                assert!(status < 300 || has_waited, "{name}: {answer}");
            } else {
                assert!(status == 409 && answer.contains("--ensemble 3"), "{name}: {answer}");
                assert_eq!(server.stats().zxid, before, "{name}");
            }
            server.start_endpoint(0).unwrap();
            if name.starts_with("expire") {
                client = owner_of("/owned", connect());
            }
        }
        sync(&mut ensemble.connect(2));
        for path in ["/", "/before"] {
            let [own, other] = [&server, ensemble.member(2)].map(|it| it.node(path).unwrap());
            assert_eq!(own, other);
        }
    }
}

#[test]
fn any_member_expires_a_session_and_only_its_own_disconnects_it() {
    let mut ensemble = Ensemble::formed("");
    for id in 1..=3 {
        let mut client = owner_of("/owned", ensemble.connect(2));
        sync(&mut ensemble.connect(id));
        if id != 2 {
            let refusal = ensemble.member(id).disconnect(client.session).unwrap_err();
            assert!(refusal.to_string().contains("last used member 2"), "{refusal}");
        }
        assert_eq!(ensemble.member(id).expire_owner("/owned"), Ok(client.session));
        assert!(matches!(ensemble.member(id).node("/owned"), Err(ControlError::NotFound(_))));
        assert!(client.is_closed());
    }

    let session = ensemble.connect(1).session;
    ensemble.stop([2, 3]);
    until("it has noticed", || (ensemble.role(1) == Role::Looking).then_some(()));
    let refusal = ensemble.member(1).expire(session).unwrap_err();
    assert!(refusal.to_string().contains("no quorum"), "{refusal}");
}

#[test]
fn a_control_that_returns_nothing_panics_and_leaves_the_member_running() {
    let ensemble = Ensemble::formed("");
    let controls: [fn(&Server); _] = [|it| it.pause_expiry(), |it| it.begin_outage(None)];
    for control in controls {
        let panic = catch_unwind(AssertUnwindSafe(|| control(ensemble.member(1)))).unwrap_err();
        assert!(panic.downcast::<String>().unwrap().contains("--ensemble 3"));
    }
    let refusal = ensemble.member(1).replace_tree("{}").unwrap_err();
    assert!(refusal.to_string().contains("--ensemble 3"), "{refusal}");
    ensemble.connect(1).ok(&create("/after", b""));
}
