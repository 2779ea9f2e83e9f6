//! The commands about the session: its logins, its watches and its end.

use zoolet_protocol::{ErrorCode, Request, Response, WatchMode, WatcherType};

use crate::cli::api::{ask, check_path};
use crate::cli::arguments::Arguments;
use crate::cli::console::out;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::session::Session;

pub fn add_auth(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    session.add_auth(arguments.operands[0], arguments.operands.get(1).map(|text| text.as_bytes()));
    Ok(())
}

pub fn who_am_i(session: &Session, _: &Arguments<'_>) -> Outcome {
    ask!(session, None, Request::WhoAmI, Response::Identities { identities } => {
        out("Auth scheme: User");
        for identity in identities.into_iter().flatten() {
            let (scheme, user) = (identity.scheme, identity.user);
            out(format_args!("{}: {}", scheme.unwrap_or_default(), user.unwrap_or_default()));
        }
    })
}

pub fn add_watch(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let mode = match arguments.value("m").map(str::to_ascii_uppercase).as_deref() {
        None | Some("PERSISTENT_RECURSIVE") => WatchMode::RECURSIVE,
        Some("PERSISTENT") => WatchMode::PERSISTENT,
        Some(_) => return Err(Failure::Misuse),
    };
    let path = arguments.operands[0];
    let on_server = session.on_server(path).map_err(|cause| Failure::Fatal(cause.to_string()))?;
    ask!(session, Some(path), Request::AddWatch { path: on_server, mode }, Response::Number { .. } => ())
}

pub fn remove_watches(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let kinds = [
        ("c", WatcherType::CHILDREN),
        ("d", WatcherType::DATA),
        ("p", WatcherType::PERSISTENT),
        ("r", WatcherType::RECURSIVE),
    ];
    let chosen = kinds.into_iter().find(|(flag, _)| arguments.has(flag));
    let (path, kind) = (arguments.operands[0], chosen.map_or(WatcherType::ANY, |(_, kind)| kind));
    check_path(path)?;
    let outcome = session.remove_watches(path, kind, arguments.has("l"));
    outcome.map_err(|code| Failure::Server(code, Some(path.to_owned())))
}

pub fn sync(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    match session.call(&Request::Sync { path: session.on_server(arguments.operands[0])? }) {
        Ok(_) => out("Sync is OK"),
        Err(ErrorCode(code)) => out(format_args!("Sync has failed. rc={code}")),
    }
    Ok(())
}

pub fn close(session: &Session, _: &Arguments<'_>) -> Outcome {
    session.close();
    Ok(())
}
