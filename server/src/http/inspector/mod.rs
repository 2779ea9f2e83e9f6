//! The inspector page. Its files hold no data: the page gets that from the control routes, and so
//! obeys their access rules.

use axum::Router;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::routing::get;

/// Nothing from outside, nothing inline, no string that becomes markup, and no frame around it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! files {
    ($($kind:literal: $($name:literal)*;)*) => {
        &[
            ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
            $($((concat!("/inspector/", $name), $kind, include_str!(concat!("page/", $name))),)*)*
        ]
    };
}

/// Each with its route and its media type.
const FILES: &[(&str, &str, &str)] = files! {
    "image/svg+xml": "icon.svg";
    "text/css; charset=utf-8": "theme.css" "layout.css";
    "text/javascript; charset=utf-8": "api.js" "app.js" "chart.js" "data.js" "dialog.js" "dom.js"
        "drafts.js" "edit.js" "endpoints.js" "faults.js" "finding.js" "journal.js" "links.js"
        "members.js" "node.js" "rule-form.js" "sessions.js" "timeline.js" "tree.js";
};

pub(super) fn routes() -> Router {
    FILES.iter().fold(Router::new(), |router, &(route, kind, text)| {
        let headers = [
            (CONTENT_TYPE, kind),
            (CONTENT_SECURITY_POLICY, POLICY),
            (REFERRER_POLICY, "no-referrer"),
        ];
        router.route(route, get((headers, text)))
    })
}
