//! Which routes a port has, and handing a request to them.

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

/// What a port serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Routes {
    /// All of them, as far as the access rules allow beside clients.
    Client,
    /// All of them, on the port of `--control-listen`.
    Control,
    /// `admin.serverPort`.
    Admin,
    /// `metricsProvider.httpPort`.
    Metrics,
}

pub(super) async fn route(router: Router, request: Request) -> Response {
    let Ok(response) = TowerToHyperService::new(router).call(request).await;
    response
}
