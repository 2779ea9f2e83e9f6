//! The addresses that serve the tree.

use super::{Control, Field, Input, Kind, View, get, post};
use crate::{ControlError, Controls};

const ENDPOINTS: View = View::Table(&["index", "address", "running", "state", "name", "member"]);

pub fn controls() -> Vec<Control> {
    let endpoint = || Field::required("index", Kind::Text, "The endpoint's index, or its name");
    vec![
        get("/api/endpoints", "endpoints")
            .about("List the endpoints")
            .lists(ENDPOINTS, |controls, _| Ok(controls.endpoints())),
        get("/api/endpoints/{index}", "endpoint")
            .about("Describe one endpoint")
            .with(endpoint())
            .returns(ENDPOINTS, |controls, input| controls.endpoint(&input.text("index")?)),
        post("/api/endpoints", "add_endpoint")
            .about("Open a named endpoint on a free port, and get its address")
            .creates()
            .with(Field::required("name", Kind::Text, "What rules and other controls call it"))
            .with(Field::optional("member", Kind::Count, "The ensemble's member that it leads to"))
            .returns(View::Field("address"), |controls, input| {
                let name = input.text("name")?;
                match input.get("member")? {
                    Some(member) => controls.add_member_endpoint(&name, member),
                    None => controls.add_endpoint(&name),
                }
            }),
        post("/api/endpoints/{index}/stop", "stop_endpoint")
            .about("Drop an endpoint's clients, and each new one; it still answers HTTP")
            .with(endpoint())
            .does(|controls, input| controls.stop_endpoint(index(controls, input)?)),
        post("/api/endpoints/{index}/refuse", "refuse_endpoint")
            .about("Make an endpoint refuse clients, as a dead server's port does")
            .with(endpoint())
            .does(|controls, input| controls.refuse_endpoint(index(controls, input)?)),
        post("/api/endpoints/{index}/silence", "silence_endpoint")
            .about("Make an endpoint accept connections and never answer, as a hung server does")
            .with(endpoint())
            .does(|controls, input| controls.silence_endpoint(index(controls, input)?)),
        post("/api/endpoints/{index}/start", "start_endpoint")
            .about("Let a stopped, refusing or silent endpoint serve clients again")
            .with(endpoint())
            .does(|controls, input| controls.start_endpoint(index(controls, input)?)),
        post("/api/restart", "restart")
            .about("Drop every connection, as a restart does; ports, data and sessions stay")
            .does(|controls, _| Ok(controls.restart())),
        post("/api/outage/begin", "begin_outage")
            .about("Take the whole server down: every endpoint refuses, and no session times out")
            .with(Field::optional("ms", Kind::Count, "End the outage by itself after this long"))
            .does(|controls, input| controls.try_begin_outage(input.time("ms")?)),
        post("/api/outage/end", "end_outage")
            .about("End an outage; each session has a full timeout to come back")
            .does(|controls, _| controls.end_outage()),
    ]
}

fn index(controls: &Controls, input: &Input) -> Result<usize, ControlError> {
    Ok(controls.endpoint(&input.text("index")?)?.index)
}
