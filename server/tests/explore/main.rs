//! The explorer, on programs with planted bugs and on their corrections.

#[cfg(feature = "cli")]
mod adapter;
mod client;
#[cfg(all(unix, feature = "cli"))]
mod command;
mod planted;
mod search;
mod timing;
mod verdicts;

use std::time::Duration;

use zoolet::explore::{ExploreError, Explorer, FaultKind, FindingKind, Report};

/// Runs spend their time waiting, so many can share a core. The pause is long for a busy machine.
fn explorer() -> Explorer {
    Explorer::default()
        .jobs(32)
        .pause(Duration::from_millis(50))
        .time_limit(Duration::from_secs(600))
}

/// Without the faults that take seconds each.
fn quick_explorer() -> Explorer {
    let slow = [FaultKind::LongDisconnect, FaultKind::Silence, FaultKind::Partition];
    slow.into_iter().fold(explorer(), Explorer::skip)
}

/// With one fault of this kind in each run.
fn only(kind: FaultKind) -> Explorer {
    let others = [FaultKind::Disconnect, FaultKind::Expiry, FaultKind::Hold, FaultKind::Outage];
    others.into_iter().filter(|it| *it != kind).fold(quick_explorer(), Explorer::skip).max_faults(1)
}

fn plans_of(report: &Report) -> Vec<(FindingKind, String)> {
    println!("{report}");
    report.findings().iter().map(|it| (it.kind(), it.plan().to_string())).collect()
}

/// The report of an exploration that has found nothing, and must not pass.
fn unfinished(result: Result<Report, ExploreError>) -> String {
    let Err(ExploreError::Unfinished(report)) = result else { panic!("{}", result.unwrap()) };
    println!("{report}");
    report.to_string()
}
