//! Logins and encryption: SASL DIGEST-MD5 and TLS.
