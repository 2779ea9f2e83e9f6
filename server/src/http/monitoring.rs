//! `/commands` and `/metrics`, and which port serves which.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use tokio::task::spawn_blocking;

use super::{Refusal, Routes, access};
use crate::config::Config;
use crate::engine::{Admission, EndpointState, Engine};
use crate::monitor::commands::{COMMANDS, Command, refusal};
use crate::monitor::{is_whitelisted, prometheus};
use crate::state::MemberIndex;

/// These show paths whatever their ACLs, or session ids, which are all it takes to join a session.
const REVEALING: [&str; 4] = ["cons", "dump", "wchc", "wchp"];

/// With whether the caller gets the revealing commands, whatever the whitelist says.
type Context = State<(Arc<Engine>, MemberIndex, bool)>;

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
    let context = (Arc::clone(engine), member, has_token || routes == Routes::Admin);
    Ok(super::route(router.with_state(context), request).await)
}

async fn metrics(State((engine, member, _)): Context) -> impl IntoResponse {
    ([(CONTENT_TYPE, prometheus::CONTENT_TYPE)], prometheus::exposition(engine.report(member)))
}

async fn index() -> Html<String> {
    let names = COMMANDS.iter().map(|command| command.names[0]);
    Html(names.map(|name| format!("<a href=\"/commands/{name}\">{name}</a>\n<br/>\n")).collect())
}

async fn command(
    State((engine, member, sees_all)): Context,
    Path(name): Path<String>,
) -> impl IntoResponse {
    let asked = name.clone();
    let (status, body) = match Command::named(&name) {
        // Apache's status, too.
        None => (StatusCode::OK, refusal(&name, format!("Unknown command: {name}"))),
        Some(command) => match withheld_word(&engine.config, command).filter(|_| !sees_all) {
            // Clients must not wait while a million watches are listed.
            None => {
                match spawn_blocking(move || command.answer(engine.report(member), &asked)).await {
                    Ok(answer) => (StatusCode::OK, answer),
                    Err(error) => {
                        (StatusCode::INTERNAL_SERVER_ERROR, refusal(&name, error.to_string()))
                    }
                }
            }
            Some(word) => {
                let error = format!("on this port, {word} must be in 4lw.commands.whitelist");
                (StatusCode::FORBIDDEN, refusal(command.names[0], error))
            }
        },
    };
    (status, [(CONTENT_TYPE, "application/json")], body)
}

fn withheld_word(config: &Config, command: &Command) -> Option<&'static str> {
    let word = REVEALING.into_iter().find(|word| command.names.contains(word));
    word.filter(|word| !is_whitelisted(config, word))
}
