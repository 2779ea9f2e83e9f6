//! The commands that read nodes.

use base64::prelude::{BASE64_STANDARD, Engine};
use zoolet_protocol::{Request, Response};

use crate::cli::api::{ask, check_path, strings};
use crate::cli::arguments::Arguments;
use crate::cli::console::{err, out};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::format::{self, print_stat_if_asked};
use crate::cli::session::Session;

const LS_HELP: &str =
    "usage: ls [options] path\n -?   help\n -R   recurse\n -s   stat\n -w   watch";

/// Before 3.5, any word after the path asked for a watch.
fn wants_watch(arguments: &Arguments<'_>, command: &str, options: &str) -> bool {
    let in_old_form = arguments.operands.len() > 1;
    if in_old_form {
        err(format_args!(
            "'{command} path [watch]' has been deprecated. \
             Please use '{command} {options} path' instead."
        ));
    }
    in_old_form || arguments.has("w")
}

pub fn get(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let watch = wants_watch(arguments, "get", "[-s] [-w]");
    let (data, stat) = session.data(arguments.operands[0], watch)?;
    let data = data.as_deref().unwrap_or(b"null");
    if arguments.has("x") {
        out(format::hex_dump(data));
    } else if arguments.has("b") {
        out(BASE64_STANDARD.encode(data));
    } else {
        out(String::from_utf8_lossy(data));
    }
    print_stat_if_asked(arguments, &stat);
    Ok(())
}

pub fn list(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    if arguments.has("?") {
        out(LS_HELP);
    }
    let path = arguments.operands.first().ok_or(Failure::Misuse)?;
    let watch = wants_watch(arguments, "ls", "[-w]");
    if arguments.has("R") {
        return session.walk(path, watch, |path| out(path));
    }
    let (names, stat) = session.children(path, watch)?;
    out(format::list(&names));
    print_stat_if_asked(arguments, &stat);
    Ok(())
}

pub fn stat(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let watch = wants_watch(arguments, "stat", "[-w]");
    out(format::stat(&session.stat(arguments.operands[0], watch)?));
    Ok(())
}

pub fn get_acl(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let path = arguments.operands[0];
    let request = Request::GetAcl { path: session.on_server(path)? };
    ask!(session, Some(path), request, Response::Acl { acl, stat } => {
        acl.iter().flatten().for_each(|entry| out(format::acl_entry(entry)));
        print_stat_if_asked(arguments, &stat);
    })
}

pub fn count_descendants(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let path = arguments.operands[0];
    let request = Request::GetAllChildrenNumber { path: session.on_server(path)? };
    ask!(session, Some(path), request, Response::Number { number } => out(number))
}

/// As in Apache's client, the prefix and the paths are the server's, whatever the chroot.
pub fn ephemerals(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let prefix = arguments.operands.first().copied().unwrap_or("/");
    check_path(prefix)?;
    let request = Request::GetEphemerals { prefix: Some(prefix.into()) };
    ask!(session, None, request, Response::Ephemerals { paths } => out(format::list(&strings(paths))))
}
