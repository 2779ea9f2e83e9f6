//! The members of a simulated ensemble.

use super::{Control, Field, Kind, View, get, post};
use crate::{Election, Lag};

const MEMBERS: View =
    View::Table(&["id", "role", "address", "zxid", "behind", "lagging", "isolated", "sessions"]);

pub fn controls() -> Vec<Control> {
    let member = || Field::required("id", Kind::Count, "The member's number");
    vec![
        get("/api/members", "members")
            .about("List the members of the ensemble")
            .lists(MEMBERS, |controls, _| Ok(controls.members())),
        post("/api/members/{id}/stop", "stop_member")
            .about("Kill a member; if it led, the others elect a new leader")
            .with(member())
            .does(|controls, input| controls.stop_member(input.get("id")?)),
        post("/api/members/{id}/start", "start_member")
            .about("Start a stopped member")
            .with(member())
            .does(|controls, input| controls.start_member(input.get("id")?)),
        post("/api/members/{id}/isolate", "isolate_member")
            .about("Cut a member off from the others; it serves stale reads until syncLimit passes")
            .with(member())
            .does(|controls, input| controls.isolate_member(input.get("id")?)),
        post("/api/members/{id}/rejoin", "rejoin_member")
            .about("End a member's isolation")
            .with(member())
            .does(|controls, input| controls.rejoin_member(input.get("id")?)),
        post("/api/members/{id}/lag", "lag_member")
            .about("Make a member trail the leader: it serves old data and late events")
            .with(member())
            .with_body::<Lag>()
            .does(|controls, input| controls.lag_member(input.get("id")?, input.gather()?)),
        post("/api/members/{id}/catch-up", "catch_up_member")
            .about("End a member's lag, and let it apply all that it has missed")
            .with(member())
            .does(|controls, input| controls.catch_up_member(input.get("id")?)),
        post("/api/members/{id}/elect", "elect_member")
            .about("Hold an election that this member wins")
            .with(member())
            .does(|controls, input| controls.elect_member(input.get("id")?)),
        post("/api/election", "plan_election")
            .about("Say how the next election goes")
            .with_body::<Election>()
            .does(|controls, input| controls.plan_election(input.gather()?)),
    ]
}
