//! `/commands` and `/metrics`, and which port serves which.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::spawn_blocking;
use zoolet_state::MemberIndex;

use super::routes::{Routes, route};
use super::{Refusal, access};
use crate::engine::{Admission, EndpointState, Engine};
use crate::monitor::commands::{COMMANDS, Command, refusal};
use crate::monitor::{is_long, is_withheld, prometheus};

/// With the caller's address, unless it may see every command.
type Caller = (Arc<Engine>, MemberIndex, Option<IpAddr>);
type Context = State<Caller>;

/// A long answer, which keeps its turn until it has been sent.
struct Listing {
    json: String,
    _turn: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Listing {
    fn as_ref(&self) -> &[u8] {
        self.json.as_bytes()
    }
}

pub(super) async fn respond(
    admission: &Admission,
    request: Request,
    routes: Routes,
) -> Result<Response, Refusal> {
    let (engine, endpoint) = (&admission.engine, admission.endpoint());
    let has_token = access::has_token(&engine.config, request.headers());
    if !has_token {
        access::check_monitoring(&engine.config, routes, request.headers())?;
    }
    // Such a port is open only for the controls, and a health check must not pass there.
    if endpoint
        .is_some_and(|it| matches!(it.state(), EndpointState::Refusing | EndpointState::Silent))
    {
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "this endpoint is down"));
    }
    let mut router = Router::new().route("/metrics", get(metrics));
    if routes != Routes::Metrics {
        router = router
            .route("/commands", get(index))
            .route("/commands/", get(index))
            .route("/commands/{name}", get(command));
    }
    let member = endpoint.map(|endpoint| endpoint.member).unwrap_or_default();
    let sees_all = has_token || routes == Routes::Admin;
    let context = (Arc::clone(engine), member, (!sees_all).then(|| admission.peer().ip()));
    Ok(route(router.with_state(context), request).await)
}

async fn metrics(State((engine, member, _)): Context) -> impl IntoResponse {
    ([(CONTENT_TYPE, prometheus::CONTENT_TYPE)], prometheus::exposition(engine.report(member)))
}

async fn index() -> Html<String> {
    let names = COMMANDS.iter().map(|command| command.names[0]);
    Html(names.map(|name| format!("<a href=\"/commands/{name}\">{name}</a>\n<br/>\n")).collect())
}

async fn command(State(context): Context, Path(name): Path<String>) -> impl IntoResponse {
    let (status, body) = match answer(context, name.clone()).await {
        Ok(listing) => (StatusCode::OK, Bytes::from_owner(listing)),
        Err((status, error)) => (status, refusal(&name, error).into()),
    };
    (status, [(CONTENT_TYPE, "application/json")], body)
}

async fn answer(
    (engine, member, peer): Caller,
    name: String,
) -> Result<Listing, (StatusCode, String)> {
    // Apache's status, too.
    let unknown = || (StatusCode::OK, format!("Unknown command: {name}"));
    let command = Command::named(&name).ok_or_else(unknown)?;
    let withheld = |word: &&&str| peer.is_some_and(|peer| is_withheld(&engine.config, word, peer));
    if let Some(word) = command.names.iter().find(withheld) {
        let error = format!("on this port, {word} must be in 4lw.commands.whitelist");
        return Err((StatusCode::FORBIDDEN, error));
    }
    let turn = match command.names.iter().any(|word| is_long(word)) {
        true => Some(engine.turn_to_list().await),
        false => None,
    };
    let turn = turn.transpose().map_err(|reason| (StatusCode::SERVICE_UNAVAILABLE, reason))?;
    // Clients must not wait while a million watches are listed.
    let list = move || Listing { json: command.answer(engine.report(member), &name), _turn: turn };
    let listing = spawn_blocking(list).await;
    listing.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}
