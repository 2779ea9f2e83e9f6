//! Waiting for something to happen. A wait that runs out is refused with 408, and says what it saw.

use std::time::Duration;

use super::faults::{FAULTS, HELD};
use super::sessions::{SESSIONS, WATCHES};
use super::{Control, Field, Input, Kind, Route, View, get};
use crate::{ControlError, JournalFilter};

const TIMEOUT_DEFAULT: Duration = Duration::from_secs(10);

pub fn controls() -> Vec<Control> {
    let path = || Field::required("path", Kind::Text, "The node");
    vec![
        wait("/api/wait/node", "wait_for_node")
            .about("Wait until a node exists")
            .with(path())
            .returns(View::Node, |controls, input| {
                controls.wait_for_node(&input.text("path")?, timeout(input)?)
            }),
        wait("/api/wait/no-node", "wait_for_no_node")
            .about("Wait until a node is gone")
            .with(path())
            .does(|controls, input| {
                controls.wait_for_no_node(&input.text("path")?, timeout(input)?)
            }),
        wait("/api/wait/children", "wait_for_children")
            .about("Wait until a node has exactly this many children")
            .with(path())
            .with(Field::required("count", Kind::Count, "How many"))
            .returns(View::Node, |controls, input| {
                let (path, count) = (input.text("path")?, input.get("count")?);
                controls.wait_for_children(&path, count, timeout(input)?)
            }),
        wait("/api/wait/watch", "wait_for_watch")
            .about("Wait until a client watches a node")
            .with(path())
            .returns(WATCHES, |controls, input| {
                controls.wait_for_watch(&input.text("path")?, timeout(input)?)
            }),
        wait("/api/wait/fault", "wait_for_fault")
            .about("Wait until a fault rule has fired")
            .with(Field::required("id", Kind::Count, "The rule"))
            .with(Field::optional("fired", Kind::Count, "How often, at least: once unless given"))
            .returns(FAULTS, |controls, input| {
                let fired = input.get::<Option<_>>("fired")?.unwrap_or(1);
                controls.wait_for_fault(input.get("id")?, fired, timeout(input)?)
            }),
        wait("/api/wait/held", "wait_for_held")
            .about("Wait until something is held, and get the oldest such item")
            .with(Field::optional("rule", Kind::Count, "Only what the rule with this id holds"))
            .returns(HELD, |controls, input| {
                controls.wait_for_held(input.get("rule")?, timeout(input)?)
            }),
        wait("/api/wait/session", "wait_for_session")
            .about("Wait until a session is connected, and get the newest such session")
            .with(Field::optional(
                "endpoint",
                Kind::Text,
                "Only at this endpoint, by name or index",
            ))
            .returns(SESSIONS, |controls, input| {
                let endpoint: Option<String> = input.get("endpoint")?;
                controls.wait_for_session(endpoint.as_deref(), timeout(input)?)
            }),
        wait("/api/wait/journal", "wait_for_journal")
            .about("Wait until the journal has an entry that fits, and get the first such entry")
            .with_query::<JournalFilter>()
            .returns(View::Journal, |controls, input| {
                controls.wait_for_journal(&input.gather()?, timeout(input)?)
            }),
    ]
}

fn wait(path: &'static str, name: &'static str) -> Route {
    let about = "How long to wait (10 seconds unless given, and 10 minutes at most)";
    get(path, name).with(Field::optional("timeoutMs", Kind::Count, about))
}

fn timeout(input: &Input) -> Result<Duration, ControlError> {
    Ok(input.time("timeoutMs")?.unwrap_or(TIMEOUT_DEFAULT))
}
