//! The control routes pass over ACLs, so each rule on who may use them is tested.

use zoolet::{Config, Server};

use crate::support::*;

const HOST: &str = "Host: localhost:2181";
const TOKEN: &str = "Authorization: Bearer s3cret";

fn with_token(config: Config) -> Server {
    Server::with_config(config.control_token("s3cret")).unwrap()
}

fn from_zoo_cfg() -> Config {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "admin.enableServer=false\nzoolet.inMemory=true\n").unwrap();
    Config::from_file(file.path()).unwrap().listen(ANY_PORT)
}

#[track_caller]
fn admits(server: &Server, headers: &[&str]) {
    let answer = call_with(server, "PUT /api/checkpoints/a", headers, "");
    assert_eq!(answer.status, 204, "{answer:?}");
    server.delete_checkpoint("a").unwrap();
}

#[track_caller]
fn refuses(server: &Server, headers: &[&str], status: u16, words: &str) {
    for line in ["PUT /api/checkpoints/a", "GET /api/tree", "GET /api/openapi.json"] {
        call_with(server, line, headers, "").is_refusal(status, words);
    }
    assert!(server.checkpoints().is_empty());
}

#[test]
fn a_loopback_server_needs_no_token() {
    let server = Server::start().unwrap();
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:2181", "127.1.2.3", "[::1]:2181"] {
        admits(&server, &[&format!("Host: {host}")]);
    }
}

#[test]
fn a_token_once_set_is_always_required() {
    let server = with_token(Config::default());
    refuses(&server, &[HOST], 401, "token is missing");
    refuses(&server, &[HOST, "Authorization: Basic s3cret"], 401, "token is missing");
    assert!(call(&server, "GET /api/tree", "").head.contains("www-authenticate: bearer"));
    admits(&server, &[HOST, TOKEN]);
    admits(&server, &[HOST, "authorization: bearer s3cret"]);
}

#[test]
fn a_wrong_token_is_refused() {
    let server = with_token(Config::default());
    for guess in ["S3CRET", "s3cre", "s3cret2", "é"] {
        refuses(&server, &[HOST, &format!("Authorization: Bearer {guess}")], 401, "token is wrong");
    }
}

#[test]
fn a_foreign_origin_is_refused_even_with_the_token() {
    for server in [Server::start().unwrap(), with_token(Config::default())] {
        for origin in ["https://example.com", "http://localhost:3000", "null", "http://é"] {
            refuses(&server, &[HOST, TOKEN, &format!("Origin: {origin}")], 403, "Origin");
        }
        admits(&server, &[HOST, TOKEN, "Origin: http://localhost:2181"]);
    }
}

#[test]
fn a_foreign_host_is_refused_without_a_token() {
    let server = Server::start().unwrap();
    for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com", "0.0.0.0", ""] {
        let (origin, host) = (format!("Origin: http://{host}"), format!("Host: {host}"));
        refuses(&server, &[&host, &origin], 403, "Host");
    }
    refuses(&server, &[], 403, "Host");
    admits(&with_token(Config::default()), &["Host: zookeeper:2181", TOKEN]);
}

#[test]
fn a_zoo_cfg_turns_the_routes_off_unless_there_is_a_token() {
    refuses(&Server::with_config(from_zoo_cfg()).unwrap(), &[HOST, TOKEN], 403, "zoo.cfg");
    admits(&with_token(from_zoo_cfg()), &[HOST, TOKEN]);
}

#[test]
fn one_listener_beyond_loopback_turns_them_off_on_every_port() {
    let config = || Config::default().listen(ANY_PORT).listen("0.0.0.0:0".parse().unwrap());
    refuses(&Server::with_config(config()).unwrap(), &[HOST], 403, "beyond loopback");
    admits(&with_token(config()), &[HOST, TOKEN]);
}

#[test]
fn no_other_spelling_of_a_route_gets_round_the_rules() {
    let server = with_token(Config::default());
    for target in ["//api/tree", "/./api/tree", "/%61pi/tree", "/API/tree", "/x/../api/tree"] {
        assert_eq!(call(&server, &format!("GET {target}"), "").status, 404, "{target}");
    }
    call(&server, "GET http://localhost/api/tree", "").is_refusal(401, "token");
}

#[test]
fn an_image_on_another_site_is_refused_though_it_names_no_origin() {
    let server = Server::start().unwrap();
    for site in ["cross-site", "same-site"] {
        refuses(&server, &[HOST, &format!("Sec-Fetch-Site: {site}")], 403, "Origin");
    }
    admits(&server, &[HOST, "Sec-Fetch-Site: same-origin"]);
}

#[test]
fn a_foreign_host_gets_the_monitoring_commands_only_from_a_deployed_server() {
    let ask = |server| call_with(&server, "GET /commands/ruok", &["Host: zookeeper"], "").status;
    assert_eq!(ask(Server::start().unwrap()), 403);
    assert_eq!(ask(Server::with_config(from_zoo_cfg()).unwrap()), 200);
}
