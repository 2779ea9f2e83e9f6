//! Sessions, their watches and their expiry.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Control, Field, Kind, View, get, post};
use crate::SessionFilter;

pub const SESSIONS: View = View::Table(&[
    "id",
    "timeoutMs",
    "address",
    "endpoint",
    "partitioned",
    "ephemerals",
    "watches",
    "endpointName",
]);
pub const WATCHES: View = View::Table(&["session", "kind", "path"]);

/// The session that owned a node.
#[derive(Serialize, ToSchema)]
struct Owner {
    session: String,
}

pub fn controls() -> Vec<Control> {
    let id = || Field::required("id", Kind::Session, "The session, such as 0x100000c5d6e0001");
    vec![
        get("/api/sessions", "sessions")
            .about("List the sessions, with their ephemerals and watches")
            .with_query::<SessionFilter>()
            .lists(SESSIONS, |controls, input| controls.sessions_with(&input.gather()?)),
        get("/api/watches", "watches")
            .about("List the watches, by session and path")
            .with(Field::optional("offset", Kind::Count, "How many watches to pass over"))
            .with(Field::optional("limit", Kind::Count, "How many to list: all unless given"))
            .lists(WATCHES, |controls, input| Ok(controls.watches_in(input.page(usize::MAX)?))),
        post("/api/sessions/{id}/expire", "expire")
            .about("End a session: its ephemerals go, and its client is told")
            .with(id())
            .does(|controls, input| controls.expire(input.session("id")?)),
        post("/api/tree/expire-owner", "expire_owner")
            .about("End the session that owns an ephemeral node, and get its id")
            .with(Field::required("path", Kind::Text, "The node").in_query())
            .returns(View::Field("session"), |controls, input| {
                Ok(Owner { session: controls.expire_owner(&input.text("path")?)?.to_string() })
            }),
        post("/api/sessions/{id}/disconnect", "disconnect")
            .about("Close a session's connection; the client may come back")
            .with(id())
            .does(|controls, input| controls.disconnect(input.session("id")?)),
        post("/api/sessions/{id}/partition", "partition")
            .about("Cut a session off: it hears nothing, and cannot reconnect until it is healed")
            .with(id())
            .does(|controls, input| controls.partition(input.session("id")?)),
        post("/api/sessions/{id}/heal", "heal")
            .about("End a session's partition")
            .with(id())
            .does(|controls, input| controls.heal(input.session("id")?)),
        get("/api/partitions", "partitions")
            .about("List the sessions that are cut off, also those that have expired since")
            .lists(View::Lines, |controls, _| {
                Ok(controls.partitions().iter().map(ToString::to_string).collect())
            }),
        post("/api/expiry/pause", "pause_expiry")
            .about("Let no session time out, as while you sit at a breakpoint")
            .does(|controls, _| controls.try_pause_expiry()),
        post("/api/expiry/resume", "resume_expiry")
            .about("Let sessions time out again, each after a full timeout")
            .does(|controls, _| Ok(controls.resume_expiry())),
    ]
}
