//! Histories that real clients make only by chance, or slowly. `tests/clients/rules` has the others.

mod limits;
mod lookalikes;
mod script;
mod ties;
