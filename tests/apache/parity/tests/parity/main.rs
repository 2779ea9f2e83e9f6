//! Only the tests in `apache` need a JVM.

mod apache;
mod binary;
mod configuration;
mod differential;
#[cfg(unix)]
mod lanes;
#[cfg(target_os = "linux")]
mod member_faults;
#[cfg(unix)]
mod member_scenarios;
mod racing;
mod saboteur;
mod scenarios;
mod transcripts;
