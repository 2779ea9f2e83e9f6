//! Checking a request's path, query and body against the fields that its route declares. A refusal
//! names the field in plain words, because the inspector shows it in a form.

use axum::extract::RawPathParams;
use serde_json::{Map, Value};
use zoolet_trace::hex;

use super::table::{Field, Input, Kind, Place, Route};
use crate::controls::Data;
use crate::error::ControlError;
use crate::fixture::notation::decode_base64;

type Fields = Map<String, Value>;

pub(super) fn read(
    route: &Route,
    path: &RawPathParams,
    query: &[(String, String)],
    body: &[u8],
) -> Result<Input, ControlError> {
    let mut input = Input::default();
    let mut given = Fields::new();
    for (name, text) in path {
        given.insert(name.into(), from_text(find(route, Place::Path, name)?, text));
    }
    let takes_query = route.fields_in(Place::Query).next().is_some();
    for (name, text) in query {
        if takes_query || find(route, Place::Body, name).is_ok() {
            let value = from_text(find(route, Place::Query, name)?, text);
            if given.insert(name.clone(), value).is_some() {
                return Err(ControlError::invalid(name, "is given twice"));
            }
        }
    }
    match route.fields_in(Place::Body).next() {
        Some(Field { kind: Kind::Data, .. }) => input.data = data(object(body)?)?,
        Some(_) => {
            for (name, value) in object(body)? {
                find(route, Place::Body, &name)?;
                given.insert(name, value);
            }
        }
        None => {}
    }
    for field in route.fields.iter().filter(|field| field.kind != Kind::Data) {
        let Field { name, kind, .. } = field;
        match given.remove(name).filter(|value| !value.is_null()) {
            Some(value) => {
                let value = check(kind, value).map_err(|why| ControlError::invalid(name, why))?;
                let fields = if field.gathered { &mut input.gathered } else { &mut input.single };
                fields.insert(name.clone(), value);
            }
            None if field.required => return Err(invalid(format!("missing field `{name}`"))),
            None => {}
        }
    }
    Ok(input)
}

fn find<'a>(route: &'a Route, place: Place, name: &str) -> Result<&'a Field, ControlError> {
    match route.fields.iter().find(|field| field.name == name) {
        Some(field) if route.place(name) == place => Ok(field),
        Some(_) => {
            Err(ControlError::invalid(name, format!("goes in the {}", route.place(name).name())))
        }
        None => {
            let known: Vec<_> = route.fields_in(place).map(|field| field.name.as_str()).collect();
            Err(unknown(name, place, &known.join(", ")))
        }
    }
}

/// A URL has only text. What does not read as its kind stays text, for [`check`] to refuse.
fn from_text(field: &Field, text: &str) -> Value {
    let value = match field.kind {
        Kind::Count => text.parse::<u64>().ok().map(Value::from),
        Kind::Integer => text.parse::<i64>().ok().map(Value::from),
        Kind::Number => text.parse().ok().map(Value::Number),
        Kind::Boolean => text.parse().ok().map(Value::Bool),
        _ => None,
    };
    value.unwrap_or_else(|| text.into())
}

fn check(kind: &Kind, value: Value) -> Result<Value, String> {
    let is_list = || value.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    let (fits, wanted) = match kind {
        Kind::Text | Kind::Data => (value.is_string(), "a string"),
        Kind::Choice(words) => {
            (words.iter().any(|word| value == **word), &*format!("one of {}", words.join(", ")))
        }
        Kind::List => (is_list(), "a list of strings"),
        Kind::Count => (value.is_u64(), "a whole number from 0 to 2^64 - 1"),
        Kind::Integer => (value.is_i64(), "a whole number"),
        Kind::Number => (value.is_number(), "a number"),
        Kind::Boolean => (value.is_boolean(), "true or false"),
        Kind::Session => match value.as_str() {
            Some(text) => return hex::parse_session(text).map(|id| id.0.into()),
            None => (false, "a string"),
        },
    };
    if fits { Ok(value) } else { Err(format!("must be {wanted}")) }
}

/// The body is JSON under any Content-Type, since `curl -d` calls it a form. Pages on other sites
/// are kept out by their Origin. No body is an object with no fields.
fn object(body: &[u8]) -> Result<Fields, ControlError> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    if body.trim_ascii().is_empty() {
        return Ok(Fields::new());
    }
    match serde_json::from_slice(body) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err(invalid("the body must be a JSON object".into())),
        Err(error) => {
            let (line, column) = (error.line(), error.column());
            Err(invalid(format!("the body stops being JSON at line {line}, column {column}")))
        }
    }
}

/// `{"data": null}` is null data.
fn data(mut body: Fields) -> Result<Option<Vec<u8>>, ControlError> {
    let is_null = body.get("data").is_some_and(Value::is_null);
    let mut take = |name| match body.remove(name) {
        Some(Value::String(text)) => Ok(Some(text)),
        None | Some(Value::Null) => Ok(None),
        Some(_) => Err(ControlError::invalid(name, "must be a string")),
    };
    let given = Data { data: take("data")?, base64: take("base64")? };
    if let Some(name) = body.keys().next() {
        return Err(unknown(name, Place::Body, "data or base64"));
    }
    match (given.data, given.base64) {
        (None, None) if is_null => Ok(None),
        (Some(text), None) => Ok(Some(text.into())),
        (None, Some(text)) => {
            decode_base64(&text).map(Some).map_err(|why| ControlError::invalid("base64", why))
        }
        _ => Err(ControlError::invalid("data", "give either data or base64")),
    }
}

fn unknown(name: &str, place: Place, known: &str) -> ControlError {
    invalid(format!("unknown field `{name}`; the {} takes {known}", place.name()))
}

fn invalid(message: String) -> ControlError {
    ControlError::Invalid(message)
}
