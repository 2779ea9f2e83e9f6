//! Who may use the control routes, which pass over every ACL, and who the monitoring routes.

use std::net::{IpAddr, SocketAddr};

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};

use super::{Refusal, Routes};
use crate::Config;

const DEPLOYED: &str = "the server runs with a zoo.cfg or Apache's defaults";
const LOGIN_REQUIRED: &str = "clients must log in";

pub(super) fn check_controls(
    config: &Config,
    routes: Routes,
    headers: &HeaderMap,
    peer: SocketAddr,
) -> Result<(), Refusal> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let off = |cause| {
        forbid(&format!(
            "the control routes are off, because {cause}; to use them, start the server with \
             --control-token or ZOOLET_CONTROL_TOKEN"
        ))
    };
    let host = text(HOST).unwrap_or_default();
    // A browser sends no Origin when it loads an image or follows a link.
    let is_foreign =
        headers.get("sec-fetch-site").is_some_and(|site| site.as_bytes().ends_with(b"-site"));
    if is_foreign || text(ORIGIN).is_some_and(|origin| !is_own_origin(origin, host)) {
        return forbid("a page from another Origin may not use the control routes");
    }
    if let Some(outcome) = check_token(config, headers) {
        outcome
    } else if config.deployed {
        off(DEPLOYED)
    } else if routes == Routes::Client && requires_login(config) {
        off(LOGIN_REQUIRED)
    } else if !listens_on_loopback(config) || !is_loopback(peer.ip()) {
        off("the server listens beyond loopback")
    } else if !names_loopback(host) {
        // Such a Host is how a page looks that has pointed its own name at this machine.
        forbid("without a control token, the Host must be localhost or a loopback address")
    } else {
        Ok(())
    }
}

/// For `/commands` and `/metrics`, unless the caller [has the token](has_token).
pub(super) fn check_monitoring(
    config: &Config,
    routes: Routes,
    headers: &HeaderMap,
) -> Result<(), Refusal> {
    let is_local = match routes {
        Routes::Admin => config.monitoring.admin.is_some_and(|it| is_loopback(it.address.ip())),
        Routes::Metrics => config.monitoring.metrics.is_some_and(|it| is_loopback(it.address.ip())),
        Routes::Client | Routes::Control => {
            if let Some(cause) = why_monitoring_is_off(config) {
                return check_token(config, headers).unwrap_or_else(|| {
                    forbid(&format!(
                        "this port has no /commands or /metrics, because {cause}; use \
                         admin.serverPort, metricsProvider.httpPort or a control token"
                    ))
                });
            }
            listens_on_loopback(config)
        }
    };
    // A server that is meant to be reached from elsewhere is scraped under any name.
    let is_foreign = headers.get(HOST).is_some_and(|host| !host.to_str().is_ok_and(names_loopback));
    if is_foreign && is_local && !config.deployed {
        return forbid(
            "this port is on loopback, so the Host must be localhost or a loopback address; \
             from elsewhere, send the control token or use a port beyond loopback",
        );
    }
    Ok(())
}

pub(super) fn has_token(config: &Config, headers: &HeaderMap) -> bool {
    check_token(config, headers).is_some_and(|outcome| outcome.is_ok())
}

fn why_monitoring_is_off(config: &Config) -> Option<&'static str> {
    if config.deployed {
        Some(DEPLOYED)
    } else if requires_login(config) {
        Some(LOGIN_REQUIRED)
    } else {
        config.is_admin_server_turned_off().then_some("the AdminServer is turned off")
    }
}

/// `None` if the server has no token.
fn check_token(config: &Config, headers: &HeaderMap) -> Option<Result<(), Refusal>> {
    let token = config.control_token.as_ref()?;
    let reason = match headers.get(AUTHORIZATION).and_then(|value| bearer(value.as_bytes())) {
        Some(guess) if token.matches(guess) => return Some(Ok(())),
        Some(_) => "the control token is wrong",
        None => "the control token is missing; send `Authorization: Bearer TOKEN`",
    };
    Some(Err(Refusal::new(StatusCode::UNAUTHORIZED, reason)))
}

fn forbid(reason: &str) -> Result<(), Refusal> {
    Err(Refusal::new(StatusCode::FORBIDDEN, reason))
}

fn requires_login(config: &Config) -> bool {
    !config.state.required_schemes.is_empty()
}

fn listens_on_loopback(config: &Config) -> bool {
    let endpoints = config.endpoints().into_iter().map(|endpoint| endpoint.address);
    endpoints.chain(config.control_listen).all(|address| is_loopback(address.ip()))
}

fn bearer(authorization: &[u8]) -> Option<&[u8]> {
    let (scheme, token) = authorization.split_at_checked("Bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"Bearer ").then(|| token.trim_ascii())
}

fn is_own_origin(origin: &str, host: &str) -> bool {
    let authority = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
    authority.is_some_and(|authority| authority.eq_ignore_ascii_case(host))
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        !host.contains('@')
            && (name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback))
    })
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}
