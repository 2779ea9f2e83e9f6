//! The chroot of a connect string such as `localhost:2181/app`. The paths that the user gives, and
//! those that a search finds, are relative to it. Other answers show the server's own paths.

use anyhow::{Result, ensure};
use serde_json::Value;
use zoolet::control_table::{PAGE, PAGE_MAX, Route};

use super::arguments::Values;
use super::client::Client;
use super::show::items;

/// Empty if there is none.
pub struct Chroot<'a>(&'a str);

impl<'a> Chroot<'a> {
    pub fn of(connect_string: &'a str) -> Self {
        let chroot = connect_string.find('/').map_or("", |start| &connect_string[start..]);
        Self(chroot.trim_end().trim_end_matches('/'))
    }

    /// Puts the field `path` under the chroot.
    pub fn prefix(&self, route: &Route, values: &mut Values) -> Result<()> {
        let Self(chroot) = *self;
        let field = route.fields.iter().find(|field| field.name == "path");
        let Some(field) = field.filter(|_| !chroot.is_empty()) else { return Ok(()) };
        // A rule or a filter has a glob, and any other control has a node.
        let is_glob = field.gathered;
        let prefix = if is_glob { escape_glob(chroot) } else { chroot.into() };
        let path = match values.get("path").and_then(Value::as_str) {
            None if is_glob => return Ok(()),
            None | Some("/") => prefix,
            Some(glob) if is_glob && glob.starts_with("**") => format!("{prefix}/{glob}"),
            Some(path) => {
                ensure!(path.starts_with('/'), "path: {path:?} must begin with /");
                prefix + path
            }
        };
        values.insert("path".into(), path.into());
        Ok(())
    }

    /// The route searches the whole tree, so this asks for all it will give, and keeps its own part.
    pub fn search(&self, client: &Client, route: &Route, mut values: Values) -> Result<Value> {
        if self.0.is_empty() {
            return client.send(route, &values);
        }
        let limit = values.insert("limit".into(), PAGE_MAX.into());
        let limit = limit.and_then(|limit| limit.as_u64()).map_or(PAGE, |limit| limit as usize);
        let text = values["text"].as_str().unwrap_or_default().to_lowercase();
        let mut answer = client.send(route, &values)?;
        let inside = |path: &Value| {
            let path = path.as_str()?.strip_prefix(self.0)?;
            (path.starts_with('/') && path.to_lowercase().contains(&text)).then(|| path.into())
        };
        let mut paths: Vec<Value> = items(&answer["paths"]).iter().filter_map(inside).collect();
        if paths.len() > limit {
            paths.truncate(limit);
            answer["complete"] = false.into();
        }
        answer["paths"] = paths.into();
        Ok(answer)
    }
}

fn escape_glob(path: &str) -> String {
    let mut glob = String::new();
    for character in path.chars() {
        glob.extend(r"\*?[]".contains(character).then_some('\\'));
        glob.push(character);
    }
    glob
}
