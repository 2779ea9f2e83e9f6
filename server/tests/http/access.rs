//! The control routes pass over ACLs, so each rule on who may use them is tested.

use zoolet::{Config, Server};
use zoolet_test_support::ask;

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

const MONITORING: [&str; 4] = ["/metrics", "/commands", "/commands/ruok", "/commands/dump"];

fn monitoring(server: &Server, headers: &[&str]) -> [u16; 4] {
    MONITORING.map(|path| call_with(server, &format!("GET {path}"), headers, "").status)
}

fn with_login() -> Config {
    let config = Config::default().sasl_user("bob", "secret");
    config.set("sessionRequireClientSASLAuth", "true").unwrap()
}

#[test]
fn under_a_zoo_cfg_the_client_port_closes_on_http_as_apaches_does() {
    let open = [("admin.enableServer", "true"), ("admin.serverPort", "0")];
    let open = open.iter().fold(from_zoo_cfg(), |it, (key, value)| it.set(key, value).unwrap());
    for config in [from_zoo_cfg(), open] {
        let server = Server::with_config(config).unwrap();
        for path in MONITORING.iter().chain(&["/", "/inspector/app.js", "/other"]) {
            let request = format!("GET {path} HTTP/1.0\r\nHost: zookeeper\r\n\r\n");
            assert_eq!(ask(server.address(), &request), "", "{path}");
        }
        if let Some(admin) = server.admin_address() {
            let answer = ask(admin, "GET /commands/dump HTTP/1.0\r\nHost: zookeeper\r\n\r\n");
            assert!(answer.starts_with("HTTP/1.0 200"), "{answer}");
        }
    }
}

#[test]
fn a_zoo_cfg_a_login_or_no_admin_server_keeps_monitoring_for_the_token() {
    let no_admin_server = || Config::default().set("admin.enableServer", "false").unwrap();
    for config in [from_zoo_cfg, with_login, no_admin_server] {
        for config in [config(), config().control_listen(ANY_PORT)] {
            let server = with_token(config);
            assert_eq!(monitoring(&server, &[HOST]), [401; 4]);
            assert_eq!(monitoring(&server, &[HOST, TOKEN]), [200; 4]);
            assert_eq!(call(&server, "GET /", "").status, 200);
        }
    }
    for config in [from_zoo_cfg().control_listen(ANY_PORT), with_login(), no_admin_server()] {
        assert_eq!(monitoring(&Server::with_config(config).unwrap(), &[HOST]), [403; 4]);
    }
}

#[test]
fn a_required_login_has_no_way_round_it_on_the_client_port() {
    let server = Server::with_config(with_login()).unwrap();
    refuses(&server, &[HOST], 403, "clients must log in");
    for word in ["cons", "dump", "wchc", "wchp"] {
        assert!(ask(server.address(), word).contains("not in the whitelist"), "{word}");
    }
    assert_eq!(ask(server.address(), "ruok"), "imok");
    admits(&with_token(with_login()), &[HOST, TOKEN]);
    admits(&Server::with_config(with_login().control_listen(ANY_PORT)).unwrap(), &[HOST]);
}

#[test]
fn a_foreign_host_may_monitor_only_a_server_that_is_meant_for_it() {
    const FOREIGN: &str = "Host: zookeeper:2181";
    let local = with_token(Config::default().set("admin.serverPort", "0").unwrap());
    assert_eq!(monitoring(&local, &[HOST]), [200; 4]);
    assert_eq!(monitoring(&local, &[FOREIGN]), [403; 4]);
    assert_eq!(monitoring(&local, &[FOREIGN, TOKEN]), [200; 4]);
    let scrape = format!("GET /metrics HTTP/1.0\r\n{FOREIGN}\r\n\r\n");
    assert!(ask(local.admin_address().unwrap(), &scrape).starts_with("HTTP/1.0 403"));

    let exposed = Server::with_config(Config::default().listen("0.0.0.0:0".parse().unwrap()));
    assert_eq!(monitoring(&exposed.unwrap(), &[FOREIGN]), [200; 4]);
}
