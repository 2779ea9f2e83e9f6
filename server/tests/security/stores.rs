//! Key stores and trust stores, as users have them.

use der::{Any, Decode, Encode, Tag};
use rcgen::{CustomExtension, IsCa};
use zoolet::Server;

use crate::certificates::{Holder, STORE_PASSWORD, Site, authority, in_pieces, jks_seal, leaf};
use crate::{refusal, serve, with};

const KINDS: [&str; 3] = ["pem", "p12", "jks"];

#[track_caller]
fn check_serves(site: &Site, kind: &str, keys: &[(&str, &str)]) {
    let server = serve(with(site.config(kind), keys));
    let alice = site.authority.issue(leaf("alice"));
    assert_eq!(site.identify(&server, Some(&alice)), "x509:CN=alice");
}

#[test]
fn the_extension_or_the_type_names_the_format() {
    let site = Site::new();
    for (kind, name) in KINDS.into_iter().zip(["PEM", "PKCS12", "jks"]) {
        check_serves(&site, kind, &[]);
        let key = site.file("key.store", site.server.store(kind, true));
        check_serves(&site, kind, &[("ssl.keyStore.location", &key), ("ssl.keyStore.type", name)]);
    }
}

#[test]
fn pkcs12_and_jks_pass_under_each_other_s_name() {
    let site = Site::new();
    for (name, kind) in [("other.jks", "p12"), ("other.p12", "jks")] {
        let key = site.file(name, site.server.store(kind, true));
        check_serves(&site, "pem", &[("ssl.keyStore.location", &key)]);
    }
}

#[test]
fn text_files_may_come_from_any_editor() {
    let site = Site::new();
    let (key, certificate) = (site.server.key.serialize_pem(), site.server.certificate_pem());
    for text in [
        format!("\u{feff}{key}{certificate}").replace('\n', "\r\n"),
        format!("Bag Attributes\n  friendlyName: a\n{certificate}\n\n{key}").replace('\n', "  \n"),
        format!("{key}{}", certificate.trim_end()),
    ] {
        check_serves(&site, "pem", &[("ssl.keyStore.location", &site.file("edited.pem", text))]);
    }
    let file = site.file("password", format!("\u{feff}{STORE_PASSWORD}\r\n"));
    let keys = [("ssl.keyStore.password", "other"), ("ssl.keyStore.passwordPath", &file)];
    check_serves(&site, "jks", &keys);
}

#[test]
fn a_trust_store_may_hold_what_java_passes_over() {
    let site = Site::new();
    let section = |label: &str, parts: &[&[u8]]| pem::encode(&pem::Pem::new(label, parts.concat()));
    let (authority, trust_settings) = (&site.authority.chain[0], b"\x30\x02\x30\0");
    for text in [
        section("TRUSTED CERTIFICATE", &[authority, trust_settings]),
        section("X509 CERTIFICATE", &[authority]),
        section("ENCRYPTED PRIVATE KEY", &[b"unreadable"]) + &section("certificate", &[authority]),
    ] {
        let latin_1 = [b"# M\xfcller\n", text.as_bytes()].concat();
        check_serves(&site, "pem", &[("ssl.trustStore.location", &site.file("a.pem", latin_1))]);
    }
}

#[test]
fn a_pkcs12_store_may_come_in_pieces_as_firefox_writes_it() {
    let site = Site::new();
    let key = site.file("ber.p12", [site.server.pkcs12(true, in_pieces), vec![b'\n']].concat());
    check_serves(&site, "p12", &[("ssl.keyStore.location", &key)]);
}

#[test]
fn an_authority_may_have_what_the_standard_frowns_on() {
    let mut params = authority("odd");
    // Go writes the year 1 if it is given no date, and Java puts no limit on a path's length.
    params.not_before = rcgen::date_time_ymd(1, 1, 1);
    params.is_ca = IsCa::NoCa;
    let long_path = b"\x30\x09\x01\x01\xff\x02\x04\x7f\xff\xff\xff".into();
    params.custom_extensions = vec![
        CustomExtension::from_oid_content(&[2, 25, u64::MAX], b"\x05\0".into()),
        CustomExtension::from_oid_content(&[2, 5, 29, 19], long_path),
    ];
    let mut site = Site::new();
    site.authority = Holder::self_signed(params);
    site.server = site.authority.issue(leaf("server"));
    for kind in KINDS {
        check_serves(&site, kind, &[]);
    }
}

#[test]
fn an_ec_key_may_lack_its_public_half_as_keytool_writes_it() {
    let site = Site::new();
    let mut info = Vec::<Any>::from_der(site.server.key.serialized_der()).unwrap();
    let mut key = Vec::<Any>::from_der(info[2].value()).unwrap();
    key.pop();
    info[2] = Any::new(Tag::OctetString, key.to_der().unwrap()).unwrap();
    let bare = info.to_der().unwrap();
    let text = pem::encode(&pem::Pem::new("PRIVATE KEY", bare)) + &site.server.certificate_pem();
    check_serves(&site, "pem", &[("ssl.keyStore.location", &site.file("bare.pem", text))]);
}

#[test]
fn with_nobody_to_trust_no_certificate_gives_an_identity() {
    let site = Site::new();
    let alice = site.authority.issue(leaf("alice"));
    for location in ["", &site.file("empty.pem", "")] {
        for (mode, expected) in [("want", ["", ""]), ("need", ["UnknownCA", "CertificateRequired"])]
        {
            let keys = [("ssl.trustStore.location", location), ("ssl.clientAuth", mode)];
            let server = serve(with(site.config("pem"), &keys));
            assert_eq!([Some(&alice), None].map(|holder| site.identify(&server, holder)), expected);
        }
    }
}

#[test]
fn a_store_that_cannot_serve_is_named_with_the_cause() {
    let site = Site::new();
    let other = site.authority.issue(leaf("other"));
    let key = site.server.key.serialize_pem();
    for (role, name, contents, cause) in [
        ("key", "a.pem", other.store("pem", false), "it holds no private key"),
        ("key", "a.jks", other.store("jks", false), "it holds no private key"),
        ("key", "a.pem", key.clone().into(), "it holds no certificate for its key"),
        ("key", "a.pem", (key + &other.certificate_pem()).into(), "does not belong to its key"),
        ("key", "a.p12", other.store("pem", true), "it cannot be read as JKS or as PKCS12"),
        ("key", "a.bcfks", Vec::new(), "set the type to PEM, PKCS12 or JKS"),
        ("trust", "a.p12", Vec::new(), "it cannot be read as JKS or as PKCS12"),
    ] {
        let (key, path) = (format!("ssl.{role}Store.location"), site.file(name, contents));
        let message = refusal(with(site.config("pem"), &[(&key, &path)]));
        assert!([&key, &path, cause].iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_wrong_password_is_called_that_and_not_shown() {
    let site = Site::new();
    for kind in ["p12", "jks"] {
        for key in ["ssl.keyStore.password", "ssl.trustStore.password"] {
            let message = refusal(with(site.config(kind), &[(key, "a-guess")]));
            assert!(message.contains("the password is wrong"), "{message}");
            assert!(!message.contains("a-guess"), "{message}");
        }
    }
}

#[test]
fn a_store_cut_short_anywhere_is_refused() {
    let site = Site::new();
    for kind in KINDS {
        let (config, whole) = (site.config(kind), site.server.store(kind, true));
        for length in (0..whole.len() - 30).step_by(7) {
            // A good checksum gets the damage as far as the parser.
            let cut = whole[..length].to_vec();
            site.file(&format!("key.{kind}"), if kind == "jks" { jks_seal(cut) } else { cut });
            assert!(Server::with_config(config.clone()).is_err(), "{length} bytes of {kind}");
        }
    }
}
