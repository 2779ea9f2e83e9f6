//! The commands that change nodes.

use base64::prelude::Engine;
use zoolet_protocol::{CreateMode, ErrorCode, path};

use crate::cli::api::NewNode;
use crate::cli::arguments::Arguments;
use crate::cli::console::{err, out};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::format::{parse_acl, print_stat_if_asked};
use crate::cli::session::Session;

const TTL_MS_MAX: i64 = (1 << 40) - 1;
const DEFAULT_DELETES_PER_BATCH: &str = "1000";

pub fn create(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let (mode, ttl_ms) = create_mode(arguments)?;
    let data = arguments.operands.get(1).map(|data| data.as_bytes());
    let mut node = NewNode { mode, ttl_ms, ..NewNode::open(data) };
    if let Some(acl) = arguments.operands.get(2) {
        node.acl = parse_acl(acl);
    }
    let created = session.create(arguments.operands[0], node).inspect_err(|failure| {
        if failure.is(ErrorCode::INVALID_ACL) {
            err(failure.as_client_words_it());
        }
    })?;
    err(format_args!("Created {created}"));
    Ok(())
}

fn create_mode(arguments: &Arguments<'_>) -> Outcome<(CreateMode, i64)> {
    let [ephemeral, sequential, container] = ["e", "s", "c"].map(|flag| arguments.has(flag));
    let ttl_ms = arguments.value("t").map(str::parse::<i64>);
    let refuse = |message: &str| Err(Failure::invalid(message));
    match ttl_ms {
        _ if container && (ephemeral || sequential) => refuse(
            "-c cannot be combined with -s or -e. Containers cannot be ephemeral or sequential.",
        ),
        None if container => Ok((CreateMode::CONTAINER, 0)),
        None if ephemeral && sequential => Ok((CreateMode::EPHEMERAL_SEQUENTIAL, 0)),
        None if ephemeral => Ok((CreateMode::EPHEMERAL, 0)),
        None if sequential => Ok((CreateMode::PERSISTENT_SEQUENTIAL, 0)),
        None => Ok((CreateMode::PERSISTENT, 0)),
        Some(Err(_)) => refuse("-t argument must be a long value"),
        Some(_) if ephemeral => refuse("TTLs cannot be used with Ephemeral znodes"),
        Some(_) if container => refuse("TTLs cannot be used with Container znodes"),
        Some(Ok(ms @ 1..=TTL_MS_MAX)) if sequential => Ok((CreateMode::TTL_SEQUENTIAL, ms)),
        Some(Ok(ms @ 1..=TTL_MS_MAX)) => Ok((CreateMode::TTL, ms)),
        Some(Ok(_)) => {
            refuse(&format!("ttl must be positive and cannot be larger than: {TTL_MS_MAX}"))
        }
    }
}

pub fn set(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let text = arguments.operands[1];
    let data = match arguments.has("b") {
        true => base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT
            .decode(text)
            .map_err(|error| Failure::Fatal(format!("the data is not base64: {error}")))?,
        false => text.into(),
    };
    let stat = session.set_data(arguments.operands[0], &data, arguments.version()?)?;
    print_stat_if_asked(arguments, &stat);
    Ok(())
}

pub fn set_acl(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let (top, acl) = (arguments.operands[0], parse_acl(arguments.operands[1]));
    let version = arguments.version()?;
    if !arguments.has("R") {
        print_stat_if_asked(arguments, &session.set_acl(top, &acl, version)?);
        return Ok(());
    }
    session.walk(top, false, |path| {
        if let Err(failure) = session.set_acl(path, &acl, version) {
            out(failure.as_client_words_it());
        }
    })
}

pub fn delete(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    if arguments.operands.len() > 1 {
        err(
            "'delete path [version]' has been deprecated. Please use 'delete [-v version] path' instead.",
        );
    }
    session.delete(arguments.operands[0], arguments.version()?)
}

pub fn delete_all(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let batch = arguments.value("b").unwrap_or(DEFAULT_DELETES_PER_BATCH).parse::<i32>();
    let batch = batch.map_err(|_| Failure::invalid("-b argument must be an int value"))?;
    // The whole subtree is listed first, so nothing goes if a part of it may not be read.
    let mut paths = vec![arguments.operands[0].to_owned()];
    let mut listed = 0;
    while let Some(parent) = paths.get(listed).cloned() {
        paths.extend(
            session.children(&parent, false)?.0.iter().map(|name| path::join(&parent, name)),
        );
        listed += 1;
    }
    paths.reverse();
    let Ok(batch @ 1..) = usize::try_from(batch) else {
        return paths.iter().try_for_each(|path| session.delete(path, -1));
    };
    if !paths.chunks(batch).all(|paths| session.delete_together(paths).unwrap_or(false)) {
        err("Failed to delete some node(s) in the subtree!");
    }
    Ok(())
}
