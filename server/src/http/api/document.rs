//! The OpenAPI document, written from the table.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::table::{Answer, Control, Field, Kind, Place, Route, Schemas, schemas};
use crate::controls::Data;
use crate::http::Refusal;

pub(super) const PATH: &str = "/api/openapi.json";

const ABOUT: &str = "A call returns when its effect is visible to clients. Session ids and zxids \
                     are `0x...` strings. A field named `ms`, or ending in `Ms`, is in \
                     milliseconds. The token is needed if the server has one.";

pub(super) fn document(controls: &[Control]) -> Value {
    let mut named = json!({});
    let refusal = content("Refused", refer(schemas::<Refusal>(), &mut named));
    let mut paths = json!({PATH: {"get": {
        "operationId": "openapi_document",
        "summary": "This document",
        "responses": {"200": content("OpenAPI 3.1", json!({"type": "object"})), "default": refusal},
    }}});
    for control in controls {
        let mut operation = operation(control, &mut named);
        operation["responses"]["default"] = refusal.clone();
        paths[control.route.path][control.route.method.name().to_lowercase()] = operation;
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "zoolet control routes",
            "description": ABOUT,
            "version": env!("CARGO_PKG_VERSION"),
        },
        "paths": paths,
        "components": {
            "schemas": named,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    })
}

fn operation(control @ Control { route, handler, .. }: &Control, named: &mut Value) -> Value {
    let mut item = || refer((handler.schemas)(), named);
    let response = match handler.answer {
        Answer::Nothing => json!({"description": "Done"}),
        Answer::One => content("The answer", item()),
        Answer::List => content("The list", json!({"type": "array", "items": item()})),
    };
    let mut operation = json!({"operationId": route.name, "summary": route.about});
    operation["responses"][success(control).as_str()] = response;
    let in_url = route.fields.iter().filter(|field| route.place(&field.name) != Place::Body);
    operation["parameters"] = in_url.map(|field| parameter(route, field)).collect();
    if let Some(body) = body(route, named) {
        operation["requestBody"] = body;
    }
    operation
}

/// The status with which a route tells of success.
pub(super) fn success(control: &Control) -> StatusCode {
    match control.handler.answer {
        Answer::Nothing => StatusCode::NO_CONTENT,
        _ if control.route.creates => StatusCode::CREATED,
        _ => StatusCode::OK,
    }
}

fn parameter(route: &Route, field: &Field) -> Value {
    json!({
        "name": field.name,
        "in": route.place(&field.name).name(),
        "description": field.about,
        "required": field.required,
        "schema": schema(&field.kind),
    })
}

fn body(route: &Route, named: &mut Value) -> Option<Value> {
    let fields: Vec<_> = route.fields_in(Place::Body).collect();
    let (required, schema) = if fields.first()?.kind == Kind::Data {
        (true, refer(schemas::<Data>(), named))
    } else if let Some(schemas) = route.body_schemas {
        (fields.iter().any(|field| field.required), refer(schemas(), named))
    } else {
        let required = fields.iter().filter(|field| field.required);
        let required: Vec<_> = required.map(|field| field.name.as_str()).collect();
        let mut object =
            json!({"type": "object", "required": required, "additionalProperties": false});
        for Field { name, kind, about, .. } in fields {
            object["properties"][name] = schema(kind);
            object["properties"][name]["description"] = about.as_str().into();
        }
        (!required.is_empty(), object)
    };
    Some(json!({"required": required, "content": {"application/json": {"schema": schema}}}))
}

fn schema(kind: &Kind) -> Value {
    match kind {
        Kind::Text | Kind::Session | Kind::Data => json!({"type": "string"}),
        Kind::Choice(words) => json!({"type": "string", "enum": words}),
        Kind::List => json!({"type": "array", "items": {"type": "string"}}),
        Kind::Count => json!({"type": "integer", "format": "int64", "minimum": 0}),
        Kind::Integer => json!({"type": "integer"}),
        Kind::Number => json!({"type": "number"}),
        Kind::Boolean => json!({"type": "boolean"}),
    }
}

/// Adds a type to the `named` schemas, and returns a reference to it. A string needs no name.
fn refer(schemas: Schemas, named: &mut Value) -> Value {
    let reference = match schemas[0].0.as_str() {
        "String" => return schema(&Kind::Text),
        name => json!({"$ref": format!("#/components/schemas/{name}")}),
    };
    for (name, schema) in schemas {
        named[name] = json!(schema);
    }
    reference
}

fn content(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}
