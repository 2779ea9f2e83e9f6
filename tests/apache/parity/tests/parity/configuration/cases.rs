//! The cases that `configuration/keys.txt` stands for.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Keeps every port on loopback and `conf` allowed. A case's own settings come later, and win.
const BASE: [&str; 9] = [
    "dataDir=$DIR/data",
    "clientPort=0",
    "clientPortAddress=127.0.0.1",
    "metricsProvider.httpHost=127.0.0.1",
    "metricsProvider.httpPort=0",
    "-Dzookeeper.admin.enableServer=false",
    "-Dzookeeper.admin.serverAddress=127.0.0.1",
    "-Dzookeeper.admin.serverPort=0",
    "-Dzookeeper.4lw.commands.whitelist=conf",
];

const BATCH_CASES: usize = 16;

/// Each setting is a `-D` flag or a line of the zoo.cfg.
#[derive(Clone)]
pub struct Case {
    /// From the paragraph's `with` line.
    context: Vec<String>,
    tried: Vec<String>,
    /// If the case may share a server, its place among its key's cases.
    form: Option<usize>,
}

/// A case, written into a directory.
pub struct Launch {
    pub zoo_cfg: PathBuf,
    pub properties: Vec<(String, String)>,
}

impl Case {
    pub fn joined(batch: &[Self]) -> Self {
        Self {
            tried: batch.iter().flat_map(|case| case.tried.clone()).collect(),
            ..batch[0].clone()
        }
    }

    pub fn name(&self) -> String {
        let key = |setting: &String| setting.split('=').next().unwrap().to_owned();
        let context = self.context.last().map(|last| format!(" (with {})", key(last)));
        self.tried.join(" & ") + &context.unwrap_or_default()
    }

    pub fn write(&self, directory: &Path) -> Launch {
        let own = self.context.iter().chain(&self.tried).map(String::as_str);
        let (mut lines, mut properties) = (String::new(), Vec::new());
        for setting in BASE.into_iter().chain(own) {
            let setting = setting.replace("$DIR", directory.to_str().unwrap());
            match setting.strip_prefix("-D").and_then(|flag| flag.split_once('=')) {
                Some((name, value)) => properties.push((name.into(), value.into())),
                None => lines += &(setting + "\n"),
            }
        }
        let jaas = "Server { org.apache.zookeeper.server.auth.DigestLoginModule required \
                    user_bob=\"secret\"; };";
        fs::write(directory.join("jaas.conf"), jaas).unwrap();
        fs::write(directory.join("dynamic.cfg"), "server.1=127.0.0.1:2888:3888").unwrap();
        fs::write(directory.join("zoo.cfg"), lines).unwrap();
        Launch { zoo_cfg: directory.join("zoo.cfg"), properties }
    }
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    let (mut context, mut is_independent) = (Vec::new(), false);
    for line in include_str!("../../../configuration/keys.txt").lines() {
        if line.is_empty() {
            context.clear();
        } else if line == "together" {
            is_independent = true;
        } else if let Some(settings) = line.strip_prefix("with ") {
            context = settings.split(' ').map(String::from).collect();
        } else if !line.starts_with('#') {
            let (keys, values) = line.split_once(" =").expect(line);
            let values = values_to_try(values);
            for key in keys.split(' ') {
                for (form, tried) in settings_to_try(key, &values).into_iter().enumerate() {
                    let form = is_independent.then_some(form);
                    cases.push(Case { context: context.clone(), tried, form });
                }
            }
        }
    }
    cases
}

/// Puts cases in batches that one server can try at once. A batch has each key once at most.
pub fn batches(
    cases: impl Iterator<Item = Case>,
    needs_own_server: impl Fn(&Case) -> bool,
) -> Vec<Vec<Case>> {
    let mut batches = Vec::new();
    let mut by_form = BTreeMap::<_, Vec<_>>::new();
    for case in cases {
        match case.form.filter(|_| !needs_own_server(&case)) {
            Some(form) => by_form.entry(form).or_default().push(case),
            None => batches.push(vec![case]),
        }
    }
    batches.extend(by_form.values().flat_map(|cases| cases.chunks(BATCH_CASES).map(Vec::from)));
    batches
}

/// `text` is what follows a line's first `=`. The first value is a good one.
fn values_to_try(text: &str) -> Vec<String> {
    let listed = text.trim_start_matches('=').split('|');
    let mut values: Vec<_> = listed.map(|value| value.trim().to_owned()).collect();
    if !text.starts_with('=') {
        let good = &values[0];
        let mistyped = if good == "true" { "yes".into() } else { format!("{good}x") };
        values.extend([String::new(), mistyped, format!("{good} # note")]);
    }
    values
}

fn settings_to_try(key: &str, values: &[String]) -> Vec<Vec<String>> {
    let name = key.trim_start_matches("-D");
    let (property, unprefixed) = (format!("-Dzookeeper.{name}"), format!("-D{name}"));
    let (usual, unusual) =
        if name == key { (&property, &unprefixed) } else { (&unprefixed, &property) };
    let (good, other) = (&values[0], &values[1]);

    let mut cases = vec![
        vec![format!("zookeeper.{name}={good}")],
        vec![format!("{unusual}={good}")],
        vec![format!("{name}={good}"), format!("{usual}={other}")],
    ];
    for value in values {
        cases.extend([vec![format!("{name}={value}")], vec![format!("{usual}={value}")]]);
    }
    cases
}
