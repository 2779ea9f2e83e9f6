//! `/commands` and `/metrics`, and which port serves which.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse};
use axum::routing::get;

use super::commands::{COMMANDS, Command, refusal};
use super::{prometheus, words};
use crate::config::Config;
use crate::engine::Engine;

/// These show paths whatever their ACLs, or session ids, which are all it takes to join a session.
const REVEALING: [&str; 4] = ["cons", "dump", "wchc", "wchp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Port {
    Client,
    /// `admin.serverPort`.
    Admin,
    /// `metricsProvider.httpPort`.
    Metrics,
}

type Context = State<(Arc<Engine>, Port)>;

pub(crate) fn routes(engine: Arc<Engine>, port: Port) -> Router {
    let mut router = Router::new().route("/metrics", get(metrics));
    if port != Port::Metrics {
        router = router
            .route("/commands", get(index))
            .route("/commands/", get(index))
            .route("/commands/{name}", get(command));
    }
    router.with_state((engine, port))
}

async fn metrics(State((engine, _)): Context) -> impl IntoResponse {
    ([(CONTENT_TYPE, prometheus::CONTENT_TYPE)], prometheus::exposition(&engine))
}

async fn index() -> Html<String> {
    let names = COMMANDS.iter().map(|command| command.names[0]);
    Html(names.map(|name| format!("<a href=\"/commands/{name}\">{name}</a>\n<br/>\n")).collect())
}

async fn command(State((engine, port)): Context, Path(name): Path<String>) -> impl IntoResponse {
    let (status, body) = match Command::named(&name) {
        // Apache's status, too.
        None => (StatusCode::OK, refusal(&name, format!("Unknown command: {name}"))),
        Some(command) => match withheld_word(&engine.config, command, port) {
            None => (StatusCode::OK, command.answer(&engine)),
            Some(word) => {
                let error = format!("on this port, {word} must be in 4lw.commands.whitelist");
                (StatusCode::FORBIDDEN, refusal(command.names[0], error))
            }
        },
    };
    (status, [(CONTENT_TYPE, "application/json")], body)
}

/// The client port reveals no more than Apache would under the same zoo.cfg: what a four-letter
/// word tells, or an AdminServer that the same clients can reach.
fn withheld_word(config: &Config, command: &Command, port: Port) -> Option<&'static str> {
    let word = REVEALING.into_iter().find(|word| command.names.contains(word))?;
    let admin_is_in_reach = config.monitoring.admin.is_some_and(|admin| {
        let host = admin.address.ip();
        host.is_unspecified() || config.endpoints().iter().all(|one| one.address.ip() == host)
    });
    (port == Port::Client && !admin_is_in_reach && !words::is_whitelisted(config, word))
        .then_some(word)
}
