//! What a container was started with: its variables and its volumes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::platform;

/// In rising order of precedence, as on the JVM's command line.
const JVM_FLAGS: [&str; 3] = ["KAFKA_OPTS", "SERVER_JVMFLAGS", "JVMFLAGS"];

/// A line of a zoo.cfg or a Java property, and the variable that it came from.
#[derive(Clone)]
pub struct Setting {
    pub source: String,
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn new(source: &str, key: &str, value: &str) -> Self {
        Self { source: source.into(), key: key.into(), value: value.into() }
    }

    pub fn defaults(pairs: &[(&str, &str)]) -> Vec<Self> {
        pairs.iter().map(|(key, value)| Self::new("the image's default", key, value)).collect()
    }

    /// A line `KEY.N` for each of `values`, numbered from 1.
    pub fn numbered<'a>(
        source: &str,
        key: &str,
        values: impl Iterator<Item = &'a str>,
    ) -> Vec<Self> {
        let numbered = (1..).zip(values.filter(|value| !value.trim().is_empty()));
        numbered.map(|(id, value)| Self::new(source, &format!("{key}.{id}"), value)).collect()
    }
}

pub struct Environment {
    variables: BTreeMap<String, String>,
    is_volume: fn(&Path) -> bool,
}

impl Environment {
    pub fn of_process() -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let variables = std::env::vars_os().map(|(name, value)| (text(name), text(value)));
        Self::new(variables, platform::is_mount_point)
    }

    pub fn new(
        variables: impl Iterator<Item = (String, String)>,
        is_volume: fn(&Path) -> bool,
    ) -> Self {
        let mut environment = Self { variables: BTreeMap::new(), is_volume };
        variables.for_each(|(name, value)| environment.set(&name, &value));
        environment
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let value = value.trim();
        // Kubernetes sets ZOOKEEPER_CLIENT_PORT=tcp://... if a service is named zookeeper-client.
        match value.is_empty() || value.starts_with("tcp://") {
            true => self.variables.remove(name),
            false => self.variables.insert(name.into(), value.into()),
        };
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.variables.get(name).map(Into::into)
    }

    /// The variable, or what is in the file that `NAME_FILE` names, which is how secrets are mounted.
    pub fn get(&self, name: &str) -> Result<Option<String>> {
        let Some(path) = self.variables.get(&format!("{name}_FILE")) else {
            return Ok(self.variables.get(name).cloned());
        };
        let text = zoolet_security::read_text(path.as_ref())
            .with_context(|| format!("{name}_FILE: cannot read {path}"))?;
        Ok(Some(text.trim().into()))
    }

    /// A variable that says yes or no. To Bitnami's scripts, all that is not a yes is a no.
    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        match self.get(name)?.map(|value| value.to_lowercase()).as_deref() {
            None => Ok(None),
            Some("yes" | "true" | "1") => Ok(Some(true)),
            Some("no" | "false" | "0") => Ok(Some(false)),
            Some(other) => {
                tracing::warn!("{name}: {other:?} is not \"yes\", so it counts as \"no\"");
                Ok(Some(false))
            }
        }
    }

    /// A setting for each variable in `table` that is set.
    pub fn settings(&self, table: &[(&str, &str)]) -> Result<Vec<Setting>> {
        let mut settings = Vec::new();
        for (name, key) in table {
            settings.extend(self.get(name)?.map(|value| Setting::new(name, key, &value)));
        }
        Ok(settings)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&String, &String)> {
        self.variables.iter()
    }

    /// Whether a volume is mounted on `path`, or on a directory above it as far as `top`.
    pub fn has_volume(&self, path: &str, top: &str) -> bool {
        Path::new(path).ancestors().take_while(|path| path.starts_with(top)).any(self.is_volume)
    }

    /// The `-Dkey=value` words. Apache's scripts split them at spaces and know no quotes.
    pub fn java_properties(&self) -> Result<Vec<Setting>> {
        let mut settings = Vec::new();
        for name in JVM_FLAGS {
            let flags = self.get(name)?.unwrap_or_default();
            // In a compose file's list of variables, quotes around the value become a part of it.
            let unquoted = ['"', '\''].map(|quote| flags.strip_prefix(quote)?.strip_suffix(quote));
            let flags = unquoted.into_iter().flatten().next().unwrap_or(&flags);
            for word in flags.split_whitespace() {
                if word.starts_with(['"', '\'']) {
                    bail!("{name}: a flag begins with a quote, which is taken literally here");
                }
                let Some(property) = word.strip_prefix("-D") else { continue };
                let (key, value) = property.split_once('=').unwrap_or((property, ""));
                settings.push(Setting::new(name, key, value));
            }
        }
        Ok(settings)
    }
}
