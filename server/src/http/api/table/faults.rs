//! Fault rules, and the journal that shows them at work.

use super::{Control, Field, Kind, View, delete, get, post};
use crate::{Fault, JournalFilter};

pub const FAULTS: View = View::FullTable(&[
    "id",
    "fired",
    "action",
    "error",
    "delayMs",
    "op",
    "path",
    "session",
    "skip",
    "times",
    "probability",
    "seed",
]);
pub const HELD: View = View::FullTable(&["id", "rule", "kind", "session", "op", "path"]);

pub fn controls() -> Vec<Control> {
    let held = || Field::required("id", Kind::Count, "The held item");
    vec![
        post("/api/faults", "add_fault")
            .about("Add a fault rule, and get its id")
            .creates()
            .with_body::<Fault>()
            .returns(View::Field("id"), |controls, input| controls.add_fault(input.gather()?)),
        get("/api/faults", "faults")
            .about("List the fault rules, oldest first, and how often each has fired")
            .lists(FAULTS, |controls, _| Ok(controls.faults())),
        delete("/api/faults/{id}", "remove_fault")
            .about("Remove one fault rule")
            .with(Field::required("id", Kind::Count, "The id that the rule got when it was added"))
            .does(|controls, input| controls.remove_fault(input.get("id")?)),
        delete("/api/faults", "clear_faults")
            .about("Remove every fault rule, and release all that is held or delayed")
            .does(|controls, _| Ok(controls.clear_faults())),
        get("/api/notices", "notices")
            .about("Tell of each rule that never fired, and whether no client ever connected")
            .lists(View::Lines, |controls, _| Ok(controls.notices())),
        get("/api/held", "held")
            .about("List the requests, replies and events that are held or delayed")
            .lists(HELD, |controls, _| Ok(controls.held())),
        post("/api/held/{id}/release", "release")
            .about("Let a held item go on")
            .with(held())
            .does(|controls, input| controls.release(input.get("id")?)),
        post("/api/held/{id}/drop", "drop_held")
            .about("Lose a held item; its connection closes")
            .with(held())
            .does(|controls, input| controls.drop_held(input.get("id")?)),
        get("/api/journal", "journal")
            .about("List recent requests, results and events, oldest first")
            .with_query::<JournalFilter>()
            .lists(View::Journal, |controls, input| controls.journal(&input.gather()?)),
    ]
}
