//! Applying one setting. Where it comes from decides whether it has an effect, which other
//! settings it beats, and what becomes of a bad value.

use zoolet_state::Groups;

use super::directories::NEEDS_DATA_DIR;
use super::keys::{self, Key, Scope};
use super::parse::{Parsed, unsupported};
use super::raw::Source;
use super::reading::{Meaning, Reading};
use super::{Config, ConfigError, ensemble, ignored, quorum};

/// A warning if the setting deserves one, or why it is refused.
type Outcome = Parsed<Option<String>>;

impl Config {
    /// Applies a setting and logs any warning. Messages about it begin with `place`.
    pub(super) fn apply(
        &mut self,
        source: Source,
        place: &str,
        key: &str,
        value: &str,
    ) -> Result<(), ConfigError> {
        let subject = format!("{place}{}", key.escape_debug());
        let name = name_of(key);
        match self.read(source, key, value) {
            Ok(None) => {}
            Ok(Some(warning)) => {
                tracing::warn!("{subject}: {warning}");
                if nearest(name) == Some("dataDir") {
                    let reason = format!("{warning} ({NEEDS_DATA_DIR})");
                    self.raw.mistyped_data_dir = Some(ConfigError::new(subject, reason));
                }
            }
            Err(reason) if self.is_judged_with_its_port(source, name) => {
                self.raw.port_errors.insert(name.into(), ConfigError::new(subject, reason));
            }
            Err(reason) => return Err(ConfigError::new(subject, reason)),
        }
        self.derive();
        Ok(())
    }

    /// Until the start, it is not known whether a server is a real member.
    fn is_judged_with_its_port(&self, source: Source, name: &str) -> bool {
        quorum::is_guard(name) || (source != Source::Set && self.is_port_open_for(name).is_some())
    }

    pub(super) fn read(&mut self, source: Source, key: &str, value: &str) -> Outcome {
        let name = name_of(key);
        let Some(kind) = Kind::of(name) else { return read_unused(source, key) };
        if let Some(advice) = misplaced(source, kind.scope(), key) {
            return Ok(Some(format!("has no effect here, as in Apache ZooKeeper; {advice}")));
        }
        if self.raw.sources.get(name).is_some_and(|&earlier| earlier > source) {
            return Ok(None);
        }
        self.raw.sources.insert(name.into(), source);
        self.raw.port_errors.remove(name);
        match kind {
            Kind::Listed(_, key) => self.read_listed(source, key, value),
            Kind::Server(id) => self.put_server(id, value).map(|()| None),
            Kind::Group => {
                Ok(self.put_group(name, value).err().map(|why| format!("{why}; ignored")))
            }
            Kind::SuperUser => keys::put_super_user(self, name, value).map(|()| None),
            // Apache too goes on without a provider that it cannot load. Its ACLs admit nobody.
            Kind::Provider => match keys::add_provider(self, value) {
                Err(reason) if source != Source::Set => Ok(Some(reason)),
                added => added.map(|()| None),
            },
        }
    }

    fn read_listed(&mut self, source: Source, &(_, reading, store): &Key, value: &str) -> Outcome {
        let is_lenient = source != Source::Set;
        let meaning =
            if is_lenient { reading.meaning(value) } else { Meaning::AsWritten(value.into()) };
        let stored = match meaning {
            Meaning::AsWritten(text) => store(self, &text),
            Meaning::Fallback(text) => {
                store(self, text)?;
                return Ok(Some(format!("{value:?} is read as {text}, as in Apache ZooKeeper")));
            }
        };
        let Err(reason) = stored else { return Ok(stray_syntax(value)) };
        match (reading, reading.default()) {
            (Reading::EnsembleOnly, _) => Ok(Some(format!("{reason}; ignored"))),
            (Reading::Optional | Reading::OptionalFlag, _) if is_lenient => Ok(Some(reason)),
            (_, Some(default)) if is_lenient => {
                store(self, default).map(|()| Some(format!("{reason}; using the default")))
            }
            _ => Err(reason),
        }
    }
}

/// A key that zoolet reads.
#[derive(Clone, Copy)]
enum Kind {
    Listed(Scope, &'static Key),
    /// `server.N`.
    Server(i64),
    /// `group.N` and `weight.N`.
    Group,
    /// `superUser.SUFFIX`.
    SuperUser,
    /// `authProvider.SUFFIX`.
    Provider,
}

impl Kind {
    fn of(name: &str) -> Option<Self> {
        let listed = keys::all().find(|(_, key)| key.0 == name);
        (listed.map(|(scope, key)| Self::Listed(scope, key)))
            .or_else(|| ensemble::server_id(name).map(Self::Server))
            .or(Groups::is_key(name).then_some(Self::Group))
            .or(name.starts_with("superUser.").then_some(Self::SuperUser))
            .or(name.starts_with("authProvider.").then_some(Self::Provider))
    }

    fn scope(self) -> Scope {
        match self {
            Self::Listed(scope, _) => scope,
            Self::Server(_) | Self::Group => Scope::File,
            Self::SuperUser | Self::Provider => Scope::Property,
        }
    }
}

fn name_of(key: &str) -> &str {
    key.strip_prefix("zookeeper.").unwrap_or(key)
}

/// If Apache would not look for `key` in `source`, says how to write it.
fn misplaced(source: Source, scope: Scope, key: &str) -> Option<String> {
    let name = name_of(key);
    let is_prefixed = name != key;
    let (takes_effect, form) = match (source, scope) {
        (Source::Set, _) | (_, Scope::Zoolet) => return None,
        (_, Scope::UnprefixedProperty) => (source == Source::Property && !is_prefixed, "-D"),
        (Source::Property, Scope::Property) => (is_prefixed, "-Dzookeeper."),
        (Source::Property, Scope::File) => (false, ""),
        (Source::File, _) => (!is_prefixed, ""),
    };
    let place = if form.is_empty() { "in the zoo.cfg" } else { "on the command line" };
    (!takes_effect).then(|| format!("write {form}{} {place}", name.escape_debug()))
}

/// Judges a key that zoolet does not read.
fn read_unused(source: Source, key: &str) -> Outcome {
    let name = name_of(key);
    let is_for_the_jvm = source == Source::Property && name == key && !key.starts_with("zoolet.");
    if let Some(warning) = ignored::warning(name) {
        return Ok(Some(warning.into()));
    }
    if is_for_the_jvm || ignored::is_harmless(name) {
        return Ok(None);
    }
    let nearest = nearest(name);
    let hint = nearest.map(|key| format!("; did you mean {key}?")).unwrap_or_default();
    if source == Source::Set && matches!(nearest, Some("dataDir" | "dataLogDir")) {
        return Err(format!("unknown key{hint}"));
    }
    match ignored::security_feature(name) {
        Some(feature) if source == Source::Set || quorum::is_guard(name) => {
            unsupported(feature).map_err(|reason| reason + &hint)
        }
        _ => Ok(Some(format!("unknown key, ignored{hint}"))),
    }
}

fn nearest(name: &str) -> Option<&'static str> {
    let name: String = name.to_lowercase().chars().take(80).collect();
    let known = keys::all().map(|(_, key)| key.0).chain(ignored::names());
    let distances = known.map(|key| (strsim::osa_distance(&name, &key.to_lowercase()), key));
    distances.min().filter(|(distance, key)| distance * 3 <= key.len()).map(|(_, key)| key)
}

/// Warns of quotes and trailing comments. Java keeps them in the value, so zoolet must too, or it
/// would open another `dataDir` than Apache did.
fn stray_syntax(value: &str) -> Option<String> {
    let is_quoted = value.starts_with(['"', '\'']);
    let has_comment = value.split_whitespace().skip(1).any(|word| word.starts_with('#'));
    let what = is_quoted.then_some("a quote").or(has_comment.then_some("what follows # on a line"));
    what.map(|what| format!("{what} is part of the value, as in Java"))
}
