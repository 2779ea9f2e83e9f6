//! The commands that show and change the members of an ensemble.

use zoolet_protocol::{Request, Response};

use crate::cli::api::ask;
use crate::cli::arguments::Arguments;
use crate::cli::console::out;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::format::print_stat_if_asked;
use crate::cli::session::Session;
use crate::client::read_properties;

/// No chroot applies to it.
const CONFIG: &str = "/zookeeper/config";

pub fn config(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let request = Request::GetData { path: Some(CONFIG.into()), watch: arguments.has("w") };
    ask!(session, Some(CONFIG), request, Response::Data { data, stat } => {
        let text = String::from_utf8_lossy(data.as_deref().unwrap_or(b"null"));
        out(if arguments.has("c") { client_view(&text).into() } else { text });
        print_stat_if_asked(arguments, &stat);
    })
}

/// The configuration's version, and then its connect string.
fn client_view(config: &str) -> String {
    let entries = || config.lines().filter_map(|line| line.split_once('='));
    let version = entries().find(|(key, _)| *key == "version").map_or("", |(_, value)| value);
    let servers = entries().filter(|(key, _)| key.starts_with("server."));
    let addresses: Vec<_> = servers.map(|(_, spec)| spec.split(';').nth(1).unwrap_or("")).collect();
    format!("{version} {}", addresses.join(","))
}

pub fn reconfig(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let [joining, leaving, members] =
        ["add", "remove", "members"].map(|name| arguments.value(name).map(str::to_lowercase));
    let file = arguments.value("file");
    let is_incremental = joining.is_some() || leaving.is_some();
    if !is_incremental && members.is_none() && file.is_none() {
        return Err(Failure::Misuse);
    }
    let config_id = i64::from_str_radix(arguments.value("v").unwrap_or("-1"), 16)
        .map_err(|_| Failure::invalid("-v must be followed by a long (configuration version)"))?;
    let members = match (members, file) {
        (Some(_), _) | (_, Some(_)) if is_incremental => Err(Failure::invalid(
            "Can't use -file or -members together with -add or -remove (mixing incremental and \
             non-incremental modes is not allowed)",
        )),
        (Some(_), Some(_)) => Err(Failure::invalid(
            "Can't use -file and -members together (conflicting non-incremental modes)",
        )),
        (None, Some(file)) => members_in(file).map(Some),
        (members, None) => Ok(members),
    }?;
    let [joining, leaving, members] = [joining, leaving, members].map(|text| text.map(Into::into));
    let request = Request::Reconfig { joining, leaving, members, config_id };
    ask!(session, None, request, Response::Data { data, stat } => {
        let config = String::from_utf8_lossy(data.as_deref().unwrap_or_default());
        out(format_args!("Committed new configuration:\n{config}"));
        print_stat_if_asked(arguments, &stat);
    })
}

fn members_in(file: &str) -> Outcome<String> {
    let entries = read_properties(file.as_ref())
        .map_err(|error| Failure::Invalid(format!("Error processing {file}: {error}")))?;
    let lines: Vec<_> = entries.iter().map(|(key, value)| format!("{key}={value}")).collect();
    Ok(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_configuration_gives_its_connect_string() {
        let config =
            "server.1=a:1:2:participant;0.0.0.0:3\nserver.2=b:1:2:observer;b:4\nversion=1f";
        assert_eq!(super::client_view(config), "1f 0.0.0.0:3,b:4");
    }
}
