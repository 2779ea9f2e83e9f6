//! TLS between members.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use zoolet_test_support::requests::{create, set_data};

use crate::process::Process;
use crate::support::{Ensemble, sync};

const STORES: &str = "ssl.quorum.keyStore.location={home}/key.pem\n\
                      ssl.quorum.trustStore.location={home}/trust.pem\n";
const HERE: &str = "127.0.0.1";

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// Writes a member's key store.
    fn certify(&self, ensemble: &Ensemble, id: u8, host: &str) {
        let (key, params) = (KeyPair::generate().unwrap(), CertificateParams::new([host.into()]));
        let certificate = params.unwrap().signed_by(&key, &self.0).unwrap();
        write(ensemble, id, "key.pem", &(key.serialize_pem() + &certificate.pem()));
    }
}

fn write(ensemble: &Ensemble, id: u8, name: &str, text: &str) {
    fs::create_dir_all(ensemble.directory(id)).unwrap();
    fs::write(ensemble.directory(id).join(name), text).unwrap();
}

/// Three members with stores, none of which runs yet.
fn certified(settings: &str) -> (Ensemble, Authority) {
    let (ensemble, authority) =
        (Ensemble::new(3, &format!("{STORES}{settings}")), Authority::new("a"));
    for id in 1..=3 {
        authority.certify(&ensemble, id, HERE);
        write(&ensemble, id, "trust.pem", &authority.0.pem());
    }
    (ensemble, authority)
}

#[test]
fn only_a_member_with_a_trusted_certificate_for_its_host_gets_in() {
    let (mut ensemble, authority) = certified("sslQuorum=true\nsnapCount=10");
    // A name does as well as the address that it resolves to.
    authority.certify(&ensemble, 2, "localhost");
    let members = [2, 1].map(|id| Process::start(&ensemble, id));
    let mut client = members[0].connect();
    for count in 0..40 {
        client.ok(&create(&format!("/{count}"), &[7; 100_000]));
    }
    let is_kept_out = |ensemble: &Ensemble, words: &str| {
        let third = Process::start(ensemble, 3);
        members.iter().for_each(|member| member.wait_for_log(words));
        assert!(!third.serves());
    };

    Authority::new("b").certify(&ensemble, 3, HERE);
    is_kept_out(&ensemble, "TLS has failed: invalid peer certificate: UnknownIssuer");
    authority.certify(&ensemble, 3, "127.0.0.9");
    is_kept_out(&ensemble, "is not for 127.0.0.1 (ssl.quorum.clientHostnameVerification)");
    let secure = std::mem::take(&mut ensemble.settings);
    is_kept_out(&ensemble, "has sslQuorum set, and takes only TLS");

    ensemble.settings = secure;
    authority.certify(&ensemble, 3, HERE);
    let third = Process::start(&ensemble, 3);
    assert_eq!(third.connect().node("/39").unwrap().0.len(), 100_000);
    third.wait_for_log("received a snapshot");
}

#[test]
fn a_member_checks_the_host_that_it_dials_unless_told_not_to() {
    let (mut ensemble, authority) =
        certified("sslQuorum=true\nssl.quorum.clientHostnameVerification=false\n");
    authority.certify(&ensemble, 2, "127.0.0.9");
    ensemble.launch([2]);
    let first = Process::start(&ensemble, 1);
    first.wait_for_log("is not for 127.0.0.1 (ssl.quorum.hostnameVerification)");
    assert!(!first.serves());
    drop(first);

    ensemble.settings = format!("{STORES}sslQuorum=true\nssl.quorum.hostnameVerification=false");
    ensemble.start([1, 3]);
}

#[test]
fn two_members_with_no_protocol_in_common_say_so() {
    let (mut ensemble, _) = certified("sslQuorum=true\nssl.quorum.enabledProtocols=TLSv1.3\n");
    let first = Process::start(&ensemble, 1);
    ensemble.settings += "ssl.quorum.enabledProtocols=TLSv1.2";
    ensemble.start([3, 2]);
    first.wait_for_log("TLS has failed: peer is incompatible");
    assert!(!first.serves());
}

#[test]
fn rolling_restarts_turn_tls_on_without_losing_the_quorum() {
    let (mut ensemble, _) = certified("");
    ensemble.start([3, 2, 1]);
    let steps = ["portUnification=true", "portUnification=true\nsslQuorum=true", "sslQuorum=true"];
    for (step, settings) in steps.into_iter().enumerate() {
        ensemble.settings = format!("{STORES}{settings}");
        for id in 1..=3 {
            ensemble.stop([id]);
            ensemble.start([id]);
            ensemble.connect(id).ok(&create(&format!("/{step}-{id}"), b""));
        }
    }
    assert_eq!(ensemble.connect(1).children("/").len(), 10);
}

#[test]
fn stores_are_replaced_under_load() {
    let (mut ensemble, _) = certified("sslQuorum=true\nsslQuorumReloadCertFiles=true");
    let leader = Process::start(&ensemble, 3);
    ensemble.launch([2]);
    let (mut writer, is_done) = (leader.connect(), AtomicBool::new(false));
    writer.ok(&create("/count", b""));
    let written = thread::scope(|scope| {
        let writing = scope.spawn(|| {
            let counts = (1..100_000).take_while(|count| *count == 1 || !is_done.load(Relaxed));
            counts.map(|_| writer.ok(&set_data("/count", b""))).count()
        });
        // The old stores stay in force while a new one is half written.
        write(&ensemble, 3, "key.pem", "-----BEGIN PRIVATE KEY-----\nMIGH");
        ensemble.launch([1]);
        sync(&mut ensemble.connect(1));
        leader.wait_for_log("the old TLS stores stay in force: ssl.quorum.keyStore.location");

        ensemble.stop([1]);
        let next = Authority::new("b");
        for id in 1..=3 {
            next.certify(&ensemble, id, HERE);
            write(&ensemble, id, "trust.pem", &next.0.pem());
        }
        ensemble.launch([1]);
        sync(&mut ensemble.connect(1));
        is_done.store(true, Relaxed);
        writing.join().unwrap()
    });
    assert_eq!(ensemble.connect(1).node("/count").unwrap().1.version as usize, written);
}

#[test]
fn a_store_that_cannot_be_used_stops_the_start_by_its_key() {
    for (settings, expected) in [
        ("ssl.quorum.keyStore.location=", "ssl.quorum.keyStore.location must be set"),
        ("ssl.quorum.trustStore.location=", "ssl.quorum.trustStore.location must name a store"),
        ("ssl.quorum.keyStore.type=BCFKS", "ssl.quorum.keyStore.location"),
        ("ssl.quorum.ciphersuites=TLS_RSA_WITH_NULL_MD5", "ssl.quorum.ciphersuites names none"),
    ] {
        let (mut ensemble, _) = certified(&format!("sslQuorum=true\n{settings}"));
        let error = ensemble.try_launch(1).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
