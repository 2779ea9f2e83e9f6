//! The arguments of one call. Each has already been checked against its field's kind.

use std::ops::Range;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde_json::{Map, Value};

use crate::{ControlError, SessionId};

#[derive(Default)]
pub struct Input {
    /// The fields that the entry declares one by one.
    pub single: Map<String, Value>,
    /// The fields that it takes from a type.
    pub gathered: Map<String, Value>,
    /// `None` is null data.
    pub data: Option<Vec<u8>>,
}

impl Input {
    /// Read an optional field as an `Option`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, ControlError> {
        let value = self.single.get(name).unwrap_or(&Value::Null);
        T::deserialize(value).map_err(|error| refusal(name, value, &error))
    }

    pub fn text(&self, name: &str) -> Result<String, ControlError> {
        self.get(name)
    }

    pub fn flag(&self, name: &str) -> Result<bool, ControlError> {
        Ok(self.get::<Option<_>>(name)?.unwrap_or(false))
    }

    pub fn session(&self, name: &str) -> Result<SessionId, ControlError> {
        self.get(name).map(SessionId)
    }

    pub fn time(&self, name: &str) -> Result<Option<Duration>, ControlError> {
        Ok(self.get::<Option<_>>(name)?.map(Duration::from_millis))
    }

    /// The places that the fields `offset` and `limit` pick from a list.
    pub fn page(&self, default_limit: usize) -> Result<Range<usize>, ControlError> {
        let start = self.get::<Option<usize>>("offset")?.unwrap_or(0);
        Ok(start..start.saturating_add(self.get::<Option<_>>("limit")?.unwrap_or(default_limit)))
    }

    /// Builds the type that the entry names in `with_query` or `with_body`.
    pub fn gather<T: DeserializeOwned>(&self) -> Result<T, ControlError> {
        let mut current = ("", &Value::Null);
        let fields = self.gathered.iter().map(|(name, value)| (name.as_str(), value));
        let built = T::deserialize(MapDeserializer::new(fields.inspect(|field| current = *field)));
        built.map_err(|error| refusal(current.0, current.1, &error))
    }
}

/// A number of the right kind can only be too large for its type. Text is refused by its type's
/// own parser, whose words are plain.
fn refusal(name: &str, value: &Value, error: &serde_json::Error) -> ControlError {
    ControlError::Invalid(match value {
        Value::Number(number) => format!("{name}: {number} is out of range"),
        _ => format!("{name}: {error}"),
    })
}
