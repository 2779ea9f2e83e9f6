//! Secrets show up nowhere that an onlooker can read.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::Command;

use zoolet::Config;
use zoolet_protocol::{ErrorCode, Request};
use zoolet_test_support::{Client, Zoolet, ask};

use crate::certificates::{STORE_PASSWORD, Site};
use crate::{create_for, identities, sasl, with};

/// The digest of `root:root-secret`.
const SUPER_HASH: &str = "AsnqPUX/ZSu9+TZj/BYKrt5FUls=";
const TOKEN: &str = "token-secret";

/// Every password here has `-secret` in it, but for the stores'.
#[track_caller]
fn check_is_clean(place: &str, text: &str) {
    for secret in ["-secret", STORE_PASSWORD, SUPER_HASH, "PRIVATE KEY"] {
        assert!(!text.contains(secret), "{place} shows {secret}: {text}");
    }
}

fn get(address: SocketAddr, path: &str, token: &str) -> String {
    ask(address, format!("GET {path} HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n"))
}

#[test]
fn no_log_journal_or_report_holds_a_secret() {
    let site = Site::new();
    let jaas = site.file("jaas.conf", "Server { M required user_bob=\"bob-secret\"; };");
    let log = site.file("log", "");
    let mut command = Command::new(env!("CARGO_BIN_EXE_zoolet"));
    command.args(["--listen=127.0.0.1:0", "--sasl-user=al=al-secret", "--control-token", TOKEN]);
    command.args(site.keys("p12").map(|(key, value)| format!("--set={key}={value}")));
    command.arg(format!("--set=java.security.auth.login.config={jaas}"));
    command.arg(format!("--set=DigestAuthenticationProvider.superDigest=root:{SUPER_HASH}"));
    command.arg("--set=SASLAuthenticationProvider.superPassword=super-secret");
    command.arg("--set=unknown.password=unknown-secret");
    let server =
        Zoolet::spawn(command.env("RUST_LOG", "trace").stderr(File::create(&log).unwrap()));

    let auth = |scheme: &'static str| Request::Auth {
        kind: 0,
        scheme: Some(scheme.into()),
        credential: Some(b"root:root-secret".into()),
    };
    let connect = || Client::connect(server.address).unwrap();
    let mut client = connect();
    assert_eq!(sasl::log_in(&mut client, "bob", "bob-secret"), ErrorCode::OK);
    client.ok(&auth("digest"));
    assert_eq!(identities(&mut client), ["digest:root", "sasl:bob", "super:"]);
    client.ok(&create_for("/guarded", "auth", ""));
    // People type a password where the name belongs.
    assert_eq!(sasl::log_in(&mut connect(), "al-secret", "al"), ErrorCode::AUTH_FAILED);
    assert_eq!(connect().outcome(&auth("unknown")), ErrorCode::AUTH_FAILED);

    for word in ["conf", "envi", "cons", "dump", "stat", "mntr"] {
        let answer = ask(server.address, word);
        assert!(answer.lines().count() > 1, "{word}: {answer}");
        check_is_clean(word, &answer);
    }
    let commands = ["conf", "envi", "cons", "dump"].map(|word| format!("/commands/{word}"));
    for path in commands.iter().map(String::as_str).chain(["/api/journal", "/api/sessions"]) {
        let answer = get(server.address, path, TOKEN);
        assert!(answer.starts_with("HTTP/1.0 200"), "{path}: {answer}");
        check_is_clean(path, &answer);
    }
    check_is_clean("a refusal", &get(server.address, "/api/journal", "wrong-secret"));
    drop(server);
    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("SASL login failed"), "{log}");
    check_is_clean("the log", &log);
}

#[test]
fn a_config_can_be_printed() {
    let config = Site::new().config("jks").sasl_user("bob", "bob-secret").control_token(TOKEN);
    let digest = format!("root:{SUPER_HASH}");
    let config = with(config, &[("DigestAuthenticationProvider.superDigest", &digest)]);
    check_is_clean("Debug", &format!("{config:?}"));
}

#[test]
fn a_refusal_quotes_no_secret() {
    let site = Site::new();
    for text in ["Server { M required user_a=\"a-secret; };", "Server { M a-secret; };"] {
        let file = site.file("jaas.conf", text);
        let config = with(Config::default(), &[("java.security.auth.login.config", &file)]);
        check_is_clean("a JAAS error", &crate::refusal(config));
    }
    let misspelt = Config::default().set("ssl.keyStore.pasword", "a-secret").unwrap_err();
    check_is_clean("a key's error", &misspelt.to_string());
}
