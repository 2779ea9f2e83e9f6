//! HTTP on the client port: the control routes under /api, the monitoring routes and the inspector.

mod access;
pub(crate) mod api;
mod inspector;
mod monitoring;
mod refusal;
mod routes;

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::config::Limits;
use crate::controls::Controls;
use crate::engine::Admission;
use refusal::Refusal;
pub(crate) use routes::Routes;
use routes::route;

/// The request line and headers.
const HEAD_BYTES_MAX: usize = 64 << 10;

/// Serves one connection, until it closes or stays silent for too long.
pub(crate) async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    admission: Admission,
    routes: Routes,
) {
    admission.note_http();
    let (answering, caller_left) = (watch::Sender::new(false), CancellationToken::new());
    let service = service_fn(|request: Request<_>| {
        let (admission, answering, caller_left) = (&admission, &answering, &caller_left);
        async move {
            answering.send_replace(true);
            let response = respond(admission, request.map(Body::new), routes, caller_left).await;
            answering.send_replace(false);
            response.ok_or("the port does not answer HTTP")
        }
    });
    // hyper reads nothing while it answers, and only a read can tell that the caller has left.
    let (mut reader, writer) = tokio::io::split(stream);
    let (input, mut read_ahead) = tokio::io::duplex(HEAD_BYTES_MAX);
    let end_waits = || {
        caller_left.cancel();
        // Letting go of the lock wakes the waits.
        drop(admission.engine.lock());
    };
    let read = async {
        _ = tokio::io::copy(&mut reader, &mut read_ahead).await;
        drop(read_ahead);
        end_waits();
        // A caller that has closed only its own side, as `nc` does, still gets its answer.
        std::future::pending().await
    };
    let served = http1::Builder::new()
        .max_buf_size(HEAD_BYTES_MAX)
        .half_close(true)
        .serve_connection(TokioIo::new(tokio::io::join(input, writer)), service);
    tokio::select! {
        biased;
        () = read => {}
        served = served => if let Err(error) = served {
            tracing::debug!("HTTP from {}: {error}", admission.peer());
        },
        () = stalled(answering.subscribe(), admission.engine.config.limits.handshake_timeout) => {}
    }
    if *answering.borrow() {
        end_waits();
    }
}

/// Waits until the client has taken too long to read a response and send its next request's head.
async fn stalled(mut answering: watch::Receiver<bool>, patience: Duration) {
    while timeout(patience, answering.changed()).await.is_ok() || *answering.borrow() {}
}

/// `None` if the connection is to be closed without an answer.
async fn respond(
    admission: &Admission,
    request: Request,
    routes: Routes,
    caller_left: &CancellationToken,
) -> Option<Response> {
    let engine = &admission.engine;
    let is_as_apache = engine.config.deployed && engine.config.control_token.is_none();
    let mut response = match (routes, request.uri().path().split('/').nth(1)) {
        // Even where they are off, since `ctl` and the adapters pass the reason on.
        (Routes::Client | Routes::Control, Some("api")) => {
            control(admission, request, routes, caller_left).await.into_response()
        }
        (Routes::Client, _) if is_as_apache => {
            admission.log_refusal("with a zoo.cfg, HTTP on a client port needs a control token");
            return None;
        }
        (Routes::Admin | Routes::Metrics, _) | (_, Some("commands" | "metrics")) => {
            monitoring::respond(admission, request, routes).await.into_response()
        }
        _ => route(inspector::routes(), request).await,
    };
    if engine.synced().await.is_err() {
        let reason = "the data directory cannot be written; see the server's log";
        response = Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, reason).into_response();
    }
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    Some(response)
}

/// The only way to the control routes, so none of them can miss the access rules.
async fn control(
    admission: &Admission,
    request: Request,
    routes: Routes,
    caller_left: &CancellationToken,
) -> Result<Response, Refusal> {
    let engine = &admission.engine;
    access::check_controls(&engine.config, routes, request.headers(), admission.peer())?;
    if let Some(endpoint) = admission.endpoint().filter(|_| may_close_a_port(&request)) {
        engine.lock().endpoints().keep_open_for_controls(endpoint);
    }
    let (mut head, body) = request.into_parts();
    let body = read_body(body, &engine.config.limits).await?;
    head.extensions
        .insert(Controls { engine: Arc::clone(engine), caller_left: caller_left.clone() });
    let request = Request::from_parts(head, body.into());
    // A control may wait for the disk or list a million nodes, and clients must not wait with it.
    let runtime = tokio::runtime::Handle::current();
    let call = move || runtime.block_on(route(api::router(), request));
    match tokio::task::spawn_blocking(call).await {
        Ok(response) => Ok(refusal::in_json(response).await),
        Err(error) => Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)),
    }
}

/// No other call, such as an open inspector's, may change what a test's clients meet in an outage.
fn may_close_a_port(request: &Request) -> bool {
    let areas = ["/api/endpoints/", "/api/members/", "/api/outage/"];
    request.method() == Method::POST && areas.iter().any(|it| request.uri().path().starts_with(it))
}

async fn read_body(body: Body, limits: &Limits) -> Result<Bytes, Refusal> {
    let Limits { http_body_bytes: bytes_max, handshake_timeout: patience, .. } = *limits;
    let too_large = || {
        let reason = format!("the body is over {bytes_max} bytes (zoolet.maxHttpBodyBytes)");
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    if body.size_hint().lower() > bytes_max as u64 {
        return Err(too_large());
    }
    match timeout(patience, axum::body::to_bytes(body, bytes_max)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(error)) => match error.into_inner() {
            error if error.is::<http_body_util::LengthLimitError>() => Err(too_large()),
            error => Err(Refusal::new(StatusCode::BAD_REQUEST, error)),
        },
        Err(_) => {
            let ms = patience.as_millis();
            let reason = format!("the body took over {ms} ms (zoolet.handshakeTimeoutMs)");
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, reason))
        }
    }
}
