//! The settings of a real member.

use super::*;

const LINES: &str = "server.1=a.invalid:1:2;a.invalid:3 server.2=b.invalid:1:2;127.0.0.1:4";

/// A zoo.cfg of `key=value` words, as the start leaves it.
fn started(myid: Option<&[u8]>, words: &str) -> Result<Config, String> {
    let directory = tempfile::tempdir().unwrap();
    myid.inspect(|text| std::fs::write(directory.path().join("myid"), text).unwrap());
    let mut entries = words.split_whitespace().map(|word| word.split_once('=').unwrap());
    let base = Config::apache_defaults().data_dir(directory.path());
    let config = entries.try_fold(base, |config, (key, value)| config.file_entry(key, value));
    let config = config.and_then(|mut config| {
        config.fit_to_member()?;
        config.check().map(|()| config)
    });
    config.map_err(|error| error.to_string())
}

fn member(words: &str) -> Result<Config, String> {
    started(Some(b"2"), &format!("{LINES} {words}"))
}

#[test]
fn myid_picks_the_line_that_gives_the_client_port() {
    let texts: [&[u8]; _] = [b"2", b"2\n", b" 2 \r\n", b"\xef\xbb\xbf2\r\n", b"02\nmore\n"];
    for text in texts {
        let config = started(Some(text), LINES).unwrap();
        assert_eq!((config.ensemble.own_id, &*endpoints(&config)), (Some(2), "127.0.0.1:4 Plain"));
    }
    let error = started(Some(b"1"), LINES).unwrap_err();
    assert!(error.starts_with("server.1: cannot resolve \"a.invalid\""), "{error}");
    let error = member("server.2=b:1:2").unwrap_err();
    assert!(error.starts_with("clientPort: not set"), "{error}");
}

#[test]
fn a_bad_myid_is_refused_by_name() {
    let cases: [(Option<&[u8]>, _); _] = [
        (None, "myid: is missing. It holds the N"),
        (Some(b""), "myid: expected a number from 0 to 255, found \"\""),
        (Some(b"two"), "myid: expected a number from 0 to 255, found \"two\""),
        (Some(b"258"), "myid: expected a number from 0 to 255"),
        (Some(b"3"), "myid: is 3, but there is no line for server.3"),
    ];
    for (text, expected) in cases {
        let error = started(text, LINES).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let error =
        set("server.1=a:1:2 server.2=b:1:2").unwrap().fit_to_member().unwrap_err().to_string();
    assert!(error.starts_with("dataDir: is not in use") && error.ends_with("--ensemble 2"));
}

#[test]
fn a_member_that_no_other_could_dial_is_refused() {
    let error = member("server.2=b:0:0;4").unwrap_err();
    assert!(error.starts_with("server.2: its quorum port is 0"), "{error}");
    member("server.2=b:1:0;0").unwrap();
}

#[test]
fn only_a_real_member_refuses_a_guard_that_it_cannot_give() {
    for (words, expected) in [
        ("quorum.auth.serverRequireSasl=true", "SASL between members"),
        ("quorum.auth.learnerRequireSasl=TRUE quorum.auth.enableSasl=true", "SASL between members"),
        ("quorum.auth.serverRequireSasl=yes", "expected \"true\" or \"false\""),
        ("quorum.auth.serverRequireSASL=true", "did you mean quorum.auth.serverRequireSasl?"),
        ("sslQuorum=yes", "expected \"true\" or \"false\""),
        ("ssl.quorum.crl=true sslQuorum=true", "revocation"),
        ("ssl.quorum.ocsp=true sslQuorum=true", "OCSP"),
        ("ssl.quorum.context.supplier.class=a.B sslQuorum=true", "a Java class"),
        ("ssl.quorum.clientAuth=must sslQuorum=true", "expected \"none\""),
        (
            "ssl.quorum.truststore.password=hunter2 sslQuorum=true",
            "ssl.quorum.trustStore.password?",
        ),
    ] {
        let error = member(words).unwrap_err();
        assert!(error.starts_with(words.split('=').next().unwrap()), "{error}");
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");

        started(None, &format!("clientPort=1 {words}")).unwrap();
        let mut simulation =
            set(&format!("server.1=a:1:2 server.2=b:1:2 {words}")).unwrap().ensemble(2);
        simulation.fit_to_member().and(simulation.check()).unwrap();
    }
    member("ssl.quorum.crl=true quorum.auth.serverRequireSasl=false").unwrap();
}

#[test]
fn a_member_warns_of_each_key_that_it_does_not_heed() {
    let warnings = |words| member(words).unwrap().member_warnings(2);
    for (words, expected) in [
        ("quorum.auth.enableSasl=true", "quorum.auth.enableSasl is ignored"),
        ("oraclePath=/oracle", "oraclePath is ignored"),
        ("observerMasterPort=2191", "observerMasterPort is ignored"),
        ("portUnification=true", "portUnification has no effect"),
        ("sslQuorum=true ssl.quorum.clientAuth=want", "show no certificate"),
        ("leaderServes=no", "leaderServes is ignored"),
        ("peerType=observer", "peerType is ignored"),
        ("server.1=a:1:2|b:1:2", "only the first is used"),
        ("ssl.quorum.keyStore.location=key.pem", "TLS between members is off"),
    ] {
        assert!(matches!(&warnings(words)[..], [only] if only.contains(expected)), "{words}");
    }
    let heeded = "quorum.auth.enableSasl=false leaderServes=no leaderServes=yes \
                  peerType=observer server.2=b:1:2:observer;4";
    assert_eq!(warnings(heeded), [""; 0]);
}
