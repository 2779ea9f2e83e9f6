import socket
import ssl

import pytest

from clients import PATIENCE_SECONDS, store
from credentials import ALICE, PKCS12_OPTIONS, SASL_PROVIDER


@pytest.fixture
def serve_tls(serve, home):
    def start(key="server.pem", trust="trust.pem", keys=None, port_key="secureClientPort", **more):
        stores = store("keyStore", home / key) | store("trustStore", home / trust)
        return serve(stores | (keys or {}), port_key=port_key, **more)

    return start


@pytest.mark.parametrize("kind", ["pem", "p12", "jks"])
def test_mutual_tls_with_each_kind_of_store(serve_tls, java, kazoo, kind):
    address = serve_tls(f"server.{kind}", f"trust.{kind}")
    assert java.identify(address, tls=True, key=f"alice.{kind}", trust=f"trust.{kind}") == ALICE
    assert kazoo.identify(address, tls=True, key="alice.pem") == ALICE


@pytest.mark.parametrize(
    "key", ["server-3des.pem", "server-aes.pem", "server-pkcs12.jks", *PKCS12_OPTIONS]
)
def test_other_key_stores(request, serve_tls, kazoo, key):
    if key in ("server-aes.pem", "server-3des.p12") and request.config.getoption("--apache"):
        request.applymarker(pytest.mark.xfail(reason="Java cannot decrypt this key"))
    assert kazoo.identify(serve_tls(key), tls=True, key="alice.pem") == ALICE


@pytest.mark.parametrize("protocol", ["TLSv1.2", "TLSv1.3"])
def test_who_is_trusted(serve_tls, java, kazoo, protocol):
    address = serve_tls(keys={"ssl.enabledProtocols": protocol})
    for client, refusal in [(java, "CONNECTIONLOSS"), (kazoo, "ConnectionDropped")]:
        assert client.identify(address, tls=True, key="pinned.pem") == "x509:CN=pinned"
        assert client.identify(address, tls=True, key="plain.pem") == "x509:CN=plain"
        assert client.identify(address, tls=True, key="stranger.pem") == refusal
        assert client.identify(address, tls=True, key="plain-stranger.pem") == refusal
        assert client.identify(address, tls=True) == refusal
        assert client.identify(address) == refusal


def test_a_wanted_certificate_may_be_missing_but_not_untrusted(serve_tls, java):
    address = serve_tls(keys={"ssl.clientAuth": "want"})
    assert java.identify(address, tls=True, key="alice.pem") == ALICE
    assert java.identify(address, tls=True) == "anonymous"
    assert java.identify(address, tls=True, key="stranger.pem") == "CONNECTIONLOSS"


def test_a_wanted_certificate_needs_no_trust_store(serve, home, java):
    keys = store("keyStore", home / "server.pem") | {"ssl.clientAuth": "want"}
    address = serve(keys, port_key="secureClientPort")
    assert java.identify(address, tls=True) == "anonymous"
    assert java.identify(address, tls=True, key="alice.pem") == "anonymous"


def test_a_trusted_certificate_from_openssl(serve_tls, kazoo):
    assert kazoo.identify(serve_tls(trust="trust-openssl.pem"), tls=True, key="alice.pem") == ALICE


def test_a_version_1_certificate_signed_with_sha1(serve_tls, home):
    # Neither Java nor kazoo can be made to show one.
    context = ssl.create_default_context(cafile=home / "ca.crt")
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.load_cert_chain(home / "sha1.pem")
    host, port = serve_tls().split(":")
    plain = socket.create_connection((host, port), PATIENCE_SECONDS)
    with context.wrap_socket(plain, server_hostname=host) as stream:
        stream.sendall(b"srvr")
        assert stream.recv(100).startswith(b"Zookeeper version")


def test_an_unwanted_certificate_gives_no_identity(serve_tls, java):
    address = serve_tls(keys={"ssl.clientAuth": "none"})
    assert java.identify(address, tls=True, key="alice.pem") == "anonymous"


def test_a_unified_port_takes_both_and_sasl_too(serve_tls, jaas, java, kazoo):
    # Apache adds this provider by itself only for a secureClientPort.
    x509 = {"authProvider.2": "org.apache.zookeeper.server.auth.X509AuthenticationProvider"}
    address = serve_tls(
        keys=SASL_PROVIDER | x509 | {"client.portUnification": "true"},
        port_key="clientPort",
        properties=jaas,
    )
    for client in [java, kazoo]:
        assert client.identify(address) == "anonymous"
        both = client.identify(address, login="Bob", tls=True, key="alice.pem")
        assert both == f"sasl:bob {ALICE}"
