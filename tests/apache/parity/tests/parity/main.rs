//! Only the tests in `apache` need a JVM.

mod apache;
mod binary;
mod configuration;
mod differential;
mod racing;
mod saboteur;
mod scenarios;
mod transcripts;
