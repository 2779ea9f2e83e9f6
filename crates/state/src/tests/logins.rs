//! The settings that change who a login is.

use zoolet_protocol::{Acl, ErrorCode, Perms, Request};

use super::world::*;
use crate::{DigestAlgorithm, Settings};

fn readable_by<'a>(scheme: &'a str, id: &'a str) -> Request<'a> {
    set_acl("/a", vec![Acl::new(Perms::READ, scheme, id)])
}

fn ask_for_ensemble(name: &str) -> Request<'_> {
    let credential = Some(name.as_bytes().into());
    Request::Auth { kind: 0, scheme: Some("ensemble".into()), credential }
}

/// How reading `/a` ends for a new connection, after a SASL login if there is a `user`.
fn read_as(world: &mut World, user: Option<&str>) -> ErrorCode {
    let client = world.connect();
    if let Some(user) = user {
        world.state.log_in_by_sasl(client, user.into()).unwrap();
    }
    world.outcome(client, &get_data("/a", false))
}

#[test]
fn a_digest_id_is_made_with_the_chosen_hash() {
    let sha512 =
        "d5rdSdK9gH0HIvm54r9w2iMNYvor0k9H9eeA+vEVuNKqEseWMajVrBP7RiYZQZ4aKZ5rP9Er4dYWeiEJ5b1XUQ==";
    let sha3_512 =
        "M0c1YKdFuv+KgYNihP7dvS1p3weF1Azqaj02KqsxhrZGeiJQCTfRWs/bgRrAChAbn8mSw9f1vFcCUEmM54RYYw==";
    for (algorithm, hash) in [
        ("SHA1", "RYbu6l5aZwqon8VWmkcGvezdzfc="),
        ("SHA-256", "lh/UWcNZdWum7ZlLKb8d+B5iAz+4cYtt89t5HkHobpM="),
        ("SHA-384", "+/qQyXp4pbjn33DhJPIzlo+Ap0Vnu1IDvDGJKlApS8L20bqgP7f7uovOPmmqybPQ"),
        ("SHA-512", sha512),
        ("SHA3-256", "VgGOM0YBVfGzpAPl0eN3BIoS1Bf5JNzGPPw+WQBdOtk="),
        ("SHA3-384", "LUF82b/Qv58ehSDQoHcJ9fafI2B656sck1EycHE9erLTqRSr8zacqJpco3TirmC2"),
        ("SHA3-512", sha3_512),
    ] {
        let digest_algorithm = DigestAlgorithm::ALL.iter().find(|it| it.0 == algorithm).unwrap().1;
        let mut world = World::with(Settings { digest_algorithm, ..Settings::default() });
        let client = world.connect();
        let id = format!("ann:{hash}");
        world.ok(client, [create("/a", b""), readable_by("digest", &id), log_in("ann:wrong")]);
        assert_eq!(world.outcome(client, &get_data("/a", false)), ErrorCode::NO_AUTH);
        world.ok(client, [log_in("ann:pw"), get_data("/a", false)]);
    }
}

#[test]
fn with_digest_off_it_is_neither_a_login_nor_an_acl() {
    let mut world = World::with(Settings { digest_scheme: false, ..Settings::default() });
    let client = world.connect();
    world.ok(client, [create("/a", b"")]);
    assert_eq!(world.outcome(client, &readable_by("digest", "ann:x")), ErrorCode::INVALID_ACL);
    assert_eq!(world.outcome(client, &log_in("ann:pw")), ErrorCode::AUTH_FAILED);
}

#[test]
fn a_client_of_another_ensemble_is_dropped_without_a_reply() {
    let mut world = World::with(Settings {
        ensemble_scheme: true,
        ensemble_names: Some(vec!["a".into(), "b".into()]),
        ..Settings::default()
    });
    let client = world.connect();
    world.ok(client, ["a", "b", ""].map(ask_for_ensemble));
    world.heard(client);
    world.outcome(client, &ask_for_ensemble("c"));
    assert_eq!(world.heard(client), ["closed"]);
    assert!(world.is_live(client));

    let mut nameless = World::with(Settings { ensemble_scheme: true, ..Settings::default() });
    let client = nameless.connect();
    nameless.ok(client, [ask_for_ensemble("c")]);

    let mut plain =
        World::with(Settings { ensemble_names: Some(vec!["a".into()]), ..Settings::default() });
    let client = plain.connect();
    assert_eq!(plain.outcome(client, &ask_for_ensemble("a")), ErrorCode::AUTH_FAILED);
}

#[test]
fn every_super_user_key_counts() {
    let mut world = World::with(Settings {
        sasl_super_users: [("", "ann"), (".2", "bob")]
            .map(|(key, user)| (key.into(), user.into()))
            .into(),
        ..Settings::default()
    });
    let client = world.connect();
    world.ok(client, [create("/a", b""), readable_by("digest", "other:x")]);
    let outcomes = ["ann", "bob", "eve"].map(|user| read_as(&mut world, Some(user)));
    assert_eq!(outcomes, [ErrorCode::OK, ErrorCode::OK, ErrorCode::NO_AUTH]);
}

#[test]
fn one_id_can_stand_for_every_sasl_user() {
    let mut world = World::with(Settings {
        sasl_scheme: true,
        any_sasl_user: Some("anyone".into()),
        ..Settings::default()
    });
    let client = world.connect();
    world.ok(client, [create("/a", b""), readable_by("sasl", "anyone")]);
    assert_eq!(read_as(&mut world, Some("eve")), ErrorCode::OK);
    assert_eq!(read_as(&mut world, None), ErrorCode::NO_AUTH);
}
