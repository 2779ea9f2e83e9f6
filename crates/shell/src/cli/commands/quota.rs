//! Quotas, which are ordinary nodes: `/zookeeper/quota/PATH` has one child that holds the limits
//! of `PATH`, and one in which the server counts its use.

use std::collections::BTreeMap;
use std::fmt;

use zoolet_protocol::{ErrorCode, path};

use crate::cli::api::NewNode;
use crate::cli::arguments::{Arguments, missing_option};
use crate::cli::console::{err, out};
use crate::cli::failure::{Failure, Outcome, unless};
use crate::cli::session::Session;

const QUOTAS: &str = "/zookeeper/quota";
const LIMITS: &str = "zookeeper_limits";
const USAGE: &str = "zookeeper_stats";
const UNLIMITED: i64 = -1;
/// Each option, and the figure that it stands for.
const FIGURES: [(&str, &str); 4] =
    [("n", "count"), ("b", "bytes"), ("N", "countHardLimit"), ("B", "byteHardLimit")];

/// The data of either child.
struct Figures(BTreeMap<String, i64>);

impl Figures {
    fn read(session: &Session, node: &str) -> Outcome<Self> {
        let data = session.data(node, false)?.0.unwrap_or_default();
        let figure = |pair: &str| {
            let (name, value) = pair.split_once('=')?;
            Some((name.to_owned(), value.trim_end_matches('=').parse().ok()?))
        };
        Ok(Self(String::from_utf8_lossy(&data).split([',', ';']).filter_map(figure).collect()))
    }

    fn get(&self, name: &str) -> i64 {
        self.0.get(name).copied().unwrap_or(UNLIMITED)
    }

    fn set(&mut self, option: &str, value: i64) {
        let named = FIGURES.iter().filter(|(known, _)| *known == option);
        self.0.extend(named.map(|(_, name)| ((*name).to_owned(), value)));
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "count={},bytes={}", self.get("count"), self.get("bytes"))?;
        let later = self.0.iter().filter(|(name, _)| !["count", "bytes"].contains(&name.as_str()));
        // Servers before 3.7 stop reading at the stray `=`.
        for (index, (name, value)) in later.enumerate() {
            write!(f, "{};{name}={value}", if index == 0 { "=" } else { "" })?;
        }
        Ok(())
    }
}

fn child(path: &str, name: &str) -> String {
    format!("{QUOTAS}{path}/{name}")
}

pub fn list(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let path = arguments.operands[0];
    err(format_args!("absolute path is {}", child(path, LIMITS)));
    let read = |name| Figures::read(session, &child(path, name));
    match unless(ErrorCode::NO_NODE, read(LIMITS).and_then(|limits| Ok((limits, read(USAGE)?))))? {
        Some((limits, usage)) => {
            out(format_args!("Output quota for {path} {limits}\nOutput stat for {path} {usage}"));
        }
        None => err(format_args!("quota for {path} does not exist.")),
    }
    Ok(())
}

pub fn set(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let (option, value) = arguments.only_option()?.ok_or_else(|| {
        missing_option(
            "[-n num soft quota, -b bytes soft quota, -N num hard quota, -B bytes hard quota]",
        )
    })?;
    let path = *arguments.operands.first().ok_or(Failure::Misuse)?;
    let value = match check_limit(path, option, value) {
        Ok(value) => value,
        // Apache's shell exits with 0 after these.
        Err(complaint) => {
            err(complaint);
            return Ok(());
        }
    };
    if !session.exists(path)? {
        return Err(Failure::Invalid(format!("{path} does not exist.")));
    }
    check_not_nested(session, path)?;

    let limits_node = child(path, LIMITS);
    let existing = unless(ErrorCode::NO_NODE, Figures::read(session, &limits_node))?;
    let is_new = existing.is_none();
    let unlimited = || Figures(FIGURES.map(|(_, name)| (name.to_owned(), UNLIMITED)).into());
    let mut limits = existing.unwrap_or_else(unlimited);
    limits.set(option, value);
    if is_new {
        create(session, path, &limits)?;
    } else {
        session.set_data(&limits_node, limits.to_string().as_bytes(), -1)?;
    }
    warn_if_exceeded(&limits, &Figures::read(session, &child(path, USAGE))?);
    Ok(())
}

fn check_limit(path: &str, option: &str, value: &str) -> Result<i64, String> {
    let counts_nodes = option.eq_ignore_ascii_case("n");
    let value = if counts_nodes { value.parse::<i32>().map(i64::from) } else { value.parse() };
    match value {
        _ if path.starts_with(QUOTAS) => {
            Err(format!("cannot set a quota under the path: {QUOTAS}"))
        }
        Err(_) => Err("NumberFormatException happens when parsing the option value".into()),
        Ok(..=0) if counts_nodes => Err("the num quota must be greater than zero".into()),
        Ok(..0) => Err("the bytes quota must be greater than or equal to zero".into()),
        Ok(value) => Ok(value),
    }
}

/// The proper ancestors of `path`, from the top down, without `/`.
fn ancestors(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash]).filter(|above| !above.is_empty())
}

fn check_not_nested(session: &Session, path: &str) -> Outcome {
    let nested = |relation, other: &str| {
        Err(Failure::Invalid(format!("{path} has a {relation} {other} which has a quota")))
    };
    let mut below = None;
    let search = session.walk(&format!("{QUOTAS}{path}"), false, |node| {
        let owner = path::split(&node[QUOTAS.len()..]).filter(|(_, name)| *name == LIMITS);
        if let Some((owner, _)) = owner.filter(|(owner, _)| *owner != path) {
            below.get_or_insert_with(|| owner.to_owned());
        }
    });
    unless(ErrorCode::NO_NODE, search)?;
    if let Some(descendant) = below {
        return nested("child", &descendant);
    }
    for ancestor in ancestors(path) {
        if session.exists(&child(ancestor, LIMITS))? {
            return nested("parent", ancestor);
        }
    }
    Ok(())
}

fn create(session: &Session, path: &str, limits: &Figures) -> Outcome {
    let limits_node = child(path, LIMITS);
    for parent in ancestors(&limits_node) {
        if !session.exists(parent)? {
            unless(ErrorCode::NODE_EXISTS, session.create(parent, NewNode::open(None)))?;
        }
    }
    session.create(&limits_node, NewNode::open(Some(limits.to_string().as_bytes())))?;
    session.create(&child(path, USAGE), NewNode::open(Some(b"count=0,bytes=0"))).map(drop)
}

fn warn_if_exceeded(limits: &Figures, usage: &Figures) {
    for (soft, hard) in [("count", "countHardLimit"), ("bytes", "byteHardLimit")] {
        let used = usage.get(soft);
        if [soft, hard].iter().any(|name| (0..used).contains(&limits.get(name))) {
            out(format_args!(
                "[Warning]: the {soft} quota you create is less than the existing {soft}:{used}"
            ));
        }
    }
}

pub fn delete(session: &Session, arguments: &Arguments<'_>) -> Outcome {
    let (option, path) = (arguments.only_option()?, arguments.operands[0]);
    let limits_node = child(path, LIMITS);
    let Some(mut limits) = unless(ErrorCode::NO_NODE, Figures::read(session, &limits_node))? else {
        out(format_args!("Quota does not exist for {path}"));
        return Ok(());
    };
    if let Some((option, _)) = option {
        limits.set(option, UNLIMITED);
        return session.set_data(&limits_node, limits.to_string().as_bytes(), -1).map(drop);
    }
    session.delete(&limits_node, -1)?;
    unless(ErrorCode::NO_NODE, session.delete(&child(path, USAGE), -1))?;
    for parent in ancestors(&limits_node).rev().take_while(|parent| *parent != QUOTAS) {
        if session.stat(parent, false)?.num_children > 0 {
            break;
        }
        session.delete(parent, -1)?;
    }
    Ok(())
}
