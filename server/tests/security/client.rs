//! The client that `dump` and `zk-cli` share. `tests/apache/shell` runs it against Apache too.

use std::process::Command;

use zoolet::{Dump, Server};

use crate::certificates::{Holder, STORE_PASSWORD, Site, authority, leaf};
use crate::{create_for, serve, with};

type Properties = Vec<(String, String)>;

fn secure_address(server: &Server, host: &str) -> String {
    format!("{host}:{}", server.endpoints()[1].address.port())
}

/// What makes a client alice, with stores of `kind`.
fn as_alice(site: &Site, kind: &str) -> Properties {
    let key = site.authority.issue(leaf("alice")).store(kind, true);
    let trust = site.authority.store(kind, false);
    let properties = [
        ("client.secure", "true".to_owned()),
        ("ssl.keyStore.location", site.file(&format!("alice.{kind}"), key)),
        ("ssl.keyStore.password", STORE_PASSWORD.into()),
        ("ssl.trustStore.location", site.file(&format!("authority.{kind}"), trust)),
        ("ssl.trustStore.password", STORE_PASSWORD.into()),
    ];
    properties.map(|(name, value)| (format!("zookeeper.{name}"), value)).into()
}

/// The fixture, or the error.
fn dump(address: &str, properties: &Properties, more: &[(&str, &str)]) -> String {
    let mut dump = Dump::default();
    dump.no_acl = true;
    dump.client_properties.clone_from(properties);
    dump.client_properties.extend(more.iter().map(|&(name, value)| (name.into(), value.into())));
    let mut fixture = Vec::new();
    match dump.server(address, &mut fixture) {
        Ok(()) => String::from_utf8(fixture).unwrap(),
        Err(error) => error.to_string(),
    }
}

#[track_caller]
fn check(text: &str, part: &str) {
    assert!(text.contains(part), "{text}");
}

#[test]
fn a_certificate_from_any_store_opens_what_is_kept_for_it() {
    let site = Site::new();
    let server = serve(site.config("pem"));
    let mut plain = zoolet_test_support::Client::connect(server.address()).unwrap();
    plain.ok(&create_for("/alice", "x509", "CN=alice"));
    let large = "x".repeat(900_000);
    plain.ok(&zoolet_test_support::requests::create("/large", large.as_bytes()));
    for kind in ["pem", "p12", "jks"] {
        let fixture = dump(&secure_address(&server, "localhost"), &as_alice(&site, kind), &[]);
        assert!(fixture == format!("/alice: null\n/large: \"{large}\"\n"), "{fixture:.200}");
    }
}

#[test]
fn the_server_must_be_trusted_and_have_the_name() {
    let site = Site::new();
    let (server, alice) = (serve(site.config("pem")), as_alice(&site, "pem"));
    let [by_name, by_number] = ["localhost", "127.0.0.1"].map(|host| secure_address(&server, host));
    check(&dump(&by_number, &alice, &[]), "not valid for name");
    for unchecked in [
        ("zookeeper.ssl.hostnameVerification", "false"),
        ("zookeeper.ssl.endpoint.identification.algorithm", ""),
    ] {
        assert_eq!(dump(&by_number, &alice, &[unchecked]), "{}\n");
    }
    let trusting = |name: &str, holder: &Holder| {
        let store = site.file(name, holder.certificate_pem());
        dump(&by_name, &alice, &[("zookeeper.ssl.truststore.location", &store)])
    };
    assert_eq!(trusting("pinned.pem", &site.server), "{}\n");
    check(&trusting("other.pem", &Holder::self_signed(authority("other"))), "UnknownIssuer");
    check(&dump(&by_name, &alice, &[("zookeeper.ssl.trustStore.location", "")]), "must name");
}

#[test]
fn a_common_name_stands_in_for_missing_alternative_names() {
    let site = Site::new();
    for (name, expected) in [("LocalHost", "{}\n"), ("elsewhere", "NotValidForName")] {
        let mut params = leaf(name);
        params.subject_alt_names.clear();
        let key = site.file("named.pem", site.authority.issue(params).store("pem", true));
        let server = serve(with(site.config("pem"), &[("ssl.keyStore.location", &key)]));
        check(&dump(&secure_address(&server, "localhost"), &as_alice(&site, "pem"), &[]), expected);
    }
}

#[test]
fn a_sasl_login_comes_from_a_jaas_file() {
    let site = Site::new();
    let config = zoolet::Config::default().sasl_user("zo\"ë", "pässwörd");
    let server = serve(with(config, &[("sessionRequireClientSASLAuth", "true")]));
    let sections = r#"Client { M required username="zo\"ë" password="pässwörd"; };
        Guess { M required username="zo\"ë" password="guess"; };"#;
    let jaas = vec![("java.security.auth.login.config".into(), site.file("jaas.conf", sections))];
    let address = server.connect_string();
    assert_eq!(dump(&address, &jaas, &[]), "{}\n");
    check(&dump(&address, &jaas, &[("zookeeper.sasl.clientconfig", "Guess")]), "login was refused");
    check(
        &dump(&address, &jaas, &[("zookeeper.sasl.clientconfig", "None")]),
        "no section \"None\"",
    );
    check(&dump(&address, &jaas, &[("zookeeper.sasl.client", "false")]), "requires a login");
}

#[test]
fn both_commands_read_a_properties_file_from_any_editor() {
    let site = Site::new();
    let server = serve(site.config("pem"));
    let address = secure_address(&server, "localhost");
    let lines = as_alice(&site, "jks")
        .into_iter()
        .map(|(name, value)| format!("{name} = {} \r\n", value.replace('\\', "/")));
    let file = site.file("client.properties", format!("\u{feff}{}", lines.collect::<String>()));
    let printed = |arguments: &[&str]| {
        let output = Command::new(env!("CARGO_BIN_EXE_zoolet")).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(printed(&["dump", &address, "--client-configuration", &file]), "{}\n");
    let shell = ["zk-cli", "-server", &address, "-client-configuration", &file, "whoami"];
    check(&printed(&shell), "\nx509: CN=alice\n");
}
