//! A connection that has sent a four-letter word: one answer, and the end.

use std::sync::Arc;

use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::Stream;
use crate::engine::{Admission, EndpointState};
use crate::monitor;

pub(super) async fn answer(mut stream: impl Stream, word: String, mask: i64, admission: Admission) {
    let Some(endpoint) = admission.endpoint().filter(|at| at.state() == EndpointState::Running)
    else {
        return;
    };
    let (engine, member, asked) = (Arc::clone(&admission.engine), endpoint.member, word.clone());
    let peer = admission.peer().ip();
    let write = move || monitor::four_letter(engine.report(member), &asked, mask, peer);
    let (answer, turn) = match monitor::is_long(&word) {
        true => match admission.engine.turn_to_list().await {
            // Clients must not wait while a million watches are listed.
            Ok(turn) => (tokio::task::spawn_blocking(write).await.ok().flatten(), Some(turn)),
            Err(reason) => (Some(format!("{word} is not executed because {reason}.\n")), None),
        },
        false => (write(), None),
    };
    let Some(answer) = answer else {
        return admission.log_refusal(format_args!("{word:?} is not a four-letter word"));
    };
    // `imok` reveals no write, and a health check must not wait for the disk.
    if word == "ruok" || admission.engine.synced().await.is_ok() {
        let send = async { stream.write_all(answer.as_bytes()).await.and(stream.flush().await) };
        _ = timeout(admission.engine.config.limits.handshake_timeout, send).await;
        drop((answer, turn, admission));
        _ = super::sign_off(stream).await;
    }
}
