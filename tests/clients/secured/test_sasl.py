from credentials import SASL_PROVIDER


def test_a_login_is_optional_but_must_be_right(serve, jaas, java, kazoo):
    address = serve(SASL_PROVIDER, jaas)
    for client, refusal in [(java, "AUTHFAILED"), (kazoo, "AuthFailedError")]:
        assert client.identify(address, login="Bob") == "sasl:bob"
        assert client.identify(address) == "anonymous"
        assert client.identify(address, login="WrongPassword") == refusal
        assert client.identify(address, login="UnknownUser") == refusal


def test_names_and_passwords_need_not_be_ascii(serve, jaas, java):
    assert java.identify(serve(SASL_PROVIDER, jaas), login="Zoe") == "sasl:zoë"


def test_a_login_can_be_required(serve, jaas, java, kazoo):
    address = serve(SASL_PROVIDER | {"sessionRequireClientSASLAuth": "true"}, jaas)
    assert java.identify(address, login="Bob") == "sasl:bob"
    assert java.identify(address) == "SESSIONCLOSEDREQUIRESASLAUTH"
    assert java.identify(address, login="WrongPassword") == "AUTHFAILED"
    assert kazoo.identify(address, login="Bob") == "sasl:bob"
    assert kazoo.identify(address) == "SessionClosedRequireSaslError"
    assert kazoo.identify(address, login="WrongPassword") == "SessionClosedRequireSaslError"
