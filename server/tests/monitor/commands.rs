use std::net::TcpListener;

use serde_json::json;

use super::*;

/// A side port does not tell what it got for port 0, so one is found for it.
pub fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

/// Those that the index links to.
pub fn names(address: SocketAddr) -> Vec<String> {
    let index = get(address, "/commands").1;
    let links = index.split("href=\"/commands/").skip(1);
    links.map(|link| link.split('"').next().unwrap().into()).collect()
}

#[test]
fn commands_give_the_same_figures_as_the_words() {
    let server = Server::start().unwrap();
    let client = busy_client(server.address());
    let (command, id) = (|name| command(server.address(), name), client.session.0);
    assert_eq!(command("stat")["server_stats"]["packets_received"], 9);
    assert_eq!(command("srvr")["node_count"], 7);
    assert_eq!(command("mntr")["watch_count"], 4);
    assert_eq!(command("conf")["client_port"], server.address().port());
    assert_eq!(command("cons")["connections"][0]["session_id"], id);
    assert_eq!(command("dump")["session_id_to_ephemeral_paths"], json!({id.to_string(): ["/e"]}));
    assert_eq!(command("wchp")["path_to_session_ids"], json!({"/a": [id], "/r": [id]}));
    assert_eq!(command("wchc")["command"], "watches");
}

#[test]
fn the_json_is_spaced_as_health_checks_grep_for_it() {
    let server = Server::start().unwrap();
    let expected = "{\n  \"command\" : \"ruok\",\n  \"error\" : null\n}";
    assert_eq!(get(server.address(), "/commands/ruok"), (200, expected.into()));
    let stat = get(server.address(), "/commands/stat").1;
    assert!(stat.contains("\n    \"server_state\" : \"standalone\""), "{stat}");
}

#[test]
fn no_command_changes_anything() {
    let server = Server::start().unwrap();
    let _client = busy_client(server.address());
    for name in ["srst", "crst", "stmk", "snapshot"] {
        assert_eq!(command(server.address(), name)["error"], format!("Unknown command: {name}"));
    }
    assert_eq!(figure(server.address(), "packets_received"), 9.);
}

#[test]
fn the_side_ports_serve_their_own_routes_and_no_others() {
    let (admin, metrics) = (free_address(), free_address());
    let ports =
        format!("admin.serverPort={} metricsProvider.httpPort={}", admin.port(), metrics.port());
    let server = start(Config::default(), &ports);
    let statuses = |address| {
        ["/metrics", "/commands/ruok", "/api/sessions", "/"].map(|path| get(address, path).0)
    };
    assert_eq!(statuses(admin), [200, 200, 404, 404]);
    assert_eq!(statuses(metrics), [200, 404, 404, 404]);
    assert!(get(server.address(), "/metrics").1.contains("\nznode_count 5\n"));
    assert!(!ask(admin, "ruok\r\n\r\n").contains("imok"));
}

#[test]
fn a_taken_admin_port_stops_the_start_only_if_it_was_chosen() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let error = Server::with_config(Config::default().set("admin.serverPort", &port).unwrap());
    let error = error.unwrap_err().to_string();
    assert!(error.contains(&port) && error.contains("admin.serverPort"), "{error}");

    // Either this takes the default port, or something else has it already.
    let _taken = TcpListener::bind("127.0.0.1:8080");
    let server = start(deployed(), "admin.enableServer=true");
    assert!(ask(server.address(), "srvr").contains("Mode: standalone"));
}

#[test]
fn the_client_port_lists_sessions_only_as_far_as_the_whitelist_does() {
    let statuses = |address| {
        ["stat", "cons", "dump", "watches", "wchp"]
            .map(|name| get(address, &format!("/commands/{name}")).0)
    };
    let admin = free_address();
    let settings = format!("4lw.commands.whitelist=wchc admin.serverPort={}", admin.port());
    let server = start(Config::default(), &settings);
    assert_eq!(statuses(server.address()), [200, 403, 403, 200, 403]);
    assert_eq!(statuses(admin), [200; 5]);
}

#[test]
fn no_report_holds_a_secret_or_a_nodes_data() {
    let config = Config::default().control_token("hunter2").sasl_user("bob", "hunter2");
    let secrets =
        "ssl.keyStore.password=hunter2 DigestAuthenticationProvider.superDigest=su:hunter2";
    let server = start(config, secrets);
    let (address, mut client) = (server.address(), busy_client(server.address()));
    let credential = Some(b"bob:hunter2"[..].into());
    client.ok(&Request::Auth { kind: 0, scheme: Some("digest".into()), credential });
    client.ok(&create_as("/secret", b"hunter2", CreateMode::EPHEMERAL));

    let paths = names(address).into_iter().map(|name| format!("/commands/{name}"));
    let pages = paths.chain(["/metrics".into()]).map(|path| get(address, &path).1);
    let reports: Vec<_> = pages.chain(WORDS.map(|word| ask(address, word))).collect();
    assert!(reports.len() > 30 && reports.concat().contains("/secret"));
    assert!(!reports.concat().contains("hunter2"));
}

#[test]
fn a_fifth_listing_waits_until_one_of_four_unread_ones_is_given_up() {
    let server = start(Config::default(), "zoolet.handshakeTimeoutMs=60000");
    let mut client = Client::connect(server.address()).unwrap();
    // More than the system's buffers take.
    for index in 0..20 {
        client.outcome(&exists(&format!("/{index}{}", "x".repeat(500_000)), true));
    }
    let send = |question: &str| {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        stream.write_all(question.as_bytes()).unwrap();
        stream
    };
    let http = "GET /commands/wchp HTTP/1.0\r\n\r\n";
    let mut unread = Vec::from(["wchp", "wchc", http, http].map(send));
    unread.iter().for_each(|stream| assert_eq!(stream.peek(&mut [0]).unwrap(), 1));

    let fifth = send("dump");
    assert_eq!(command(server.address(), "ruok")["error"], Value::Null);
    client.ok(&create_as("/late", b"", CreateMode::EPHEMERAL));
    unread.pop();
    assert!(std::io::read_to_string(fifth).unwrap().contains("/late"));
}
