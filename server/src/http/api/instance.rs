//! Telling one start of a server from the next, which gives out the same ids for rules, held items
//! and endpoints. Each answer names the instance, and a request that names another is refused.

use axum::Extension;
use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::Refusal;
use crate::controls::Controls;

const HEADER: HeaderName = HeaderName::from_static("zoolet-instance");

pub(super) async fn check(
    Extension(controls): Extension<Controls>,
    request: Request,
    next: Next,
) -> Response {
    let own = HeaderValue::from(controls.engine.instance);
    let mut response = if request.headers().get(HEADER).is_some_and(|named| named != own) {
        let reason = "the server has restarted since you last looked, so nothing was done";
        Refusal::new(StatusCode::CONFLICT, reason).into_response()
    } else {
        next.run(request).await
    };
    response.headers_mut().insert(HEADER, own);
    response
}
