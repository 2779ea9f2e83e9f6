//! Only the tests in `apache` need a JVM.

mod apache;
mod differential;
mod racing;
mod saboteur;
mod transcripts;
