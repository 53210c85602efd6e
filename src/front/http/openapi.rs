//! The OpenAPI document, made from the table that dispatch uses.

use serde_json::{Map, Value, json};

use super::{
    api::ROUTES,
    route::{Body, Field, Route},
};
use crate::audit::word;

pub fn document() -> Value {
    let mut paths = json!({});
    for route in ROUTES {
        let (method, path) = route.method_and_path();
        paths[path][method.to_lowercase()] = operation(route);
    }
    let refusal =
        object(&[("ok", "boolean!", "False"), ("error", "string!", "The place and the cause")]);
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Knowable",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Answers have the shapes that the command line gives with --json. \
                What a token's reader may not see looks absent.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Refusal": {
                "description": "Why not, and under `hint` what to try",
                "content": {"application/json": {"schema": refusal}},
            }},
        },
    })
}

fn schema(kind: &str) -> Value {
    match kind.trim_end_matches('!') {
        "strings" => json!({"type": "array", "items": {"type": "string"}}),
        kind => json!({"type": kind}),
    }
}

fn object(fields: &[Field]) -> Value {
    let property = |(name, kind, about): &Field| {
        let mut property = schema(kind);
        property["description"] = json!(about);
        (name.to_string(), property)
    };
    let required = fields.iter().filter(|field| field.1.ends_with('!')).map(|field| field.0);
    let properties = Map::from_iter(fields.iter().map(property));
    json!({"type": "object", "properties": properties, "required": Value::from_iter(required)})
}

fn operation(route: &Route) -> Value {
    let parameter = |place: &str, (name, kind, about): &Field| {
        let (required, schema) = (kind.ends_with('!'), schema(kind));
        json!({"name": name, "in": place, "description": about, "required": required, "schema": schema})
    };
    let id = ("id", "string!", "An id; for a decision, its first digits will do");
    let id = route.line.contains("{id}").then(|| parameter("path", &id));
    let parameters = id.into_iter().chain(route.parameters().map(|it| parameter("query", it)));
    let content = match route.gives.contains('/') {
        true => json!({route.gives: {}}),
        false => {
            let keys = Vec::from_iter(route.gives.split(' '));
            json!({"application/json": {"schema": {"type": "object", "required": keys}}})
        }
    };
    let words =
        route.line.split(|ch: char| !ch.is_alphanumeric()).filter(|it| !matches!(*it, "" | "v1"));
    let mut operation = json!({
        "operationId": Vec::from_iter(words).join("_").to_lowercase(),
        "summary": route.summary,
        "description": format!("Needs the role `{}`.", word(route.role)),
        "parameters": Value::from_iter(parameters),
        "responses": {
            "200": {"description": route.summary, "content": content},
            "default": {"$ref": "#/components/responses/Refusal"},
        },
    });
    let body = match route.body {
        Body::Json(fields) => json!({"application/json": {"schema": object(fields)}}),
        Body::File => json!({"application/octet-stream": {}}),
        Body::None | Body::Form => return operation,
    };
    operation["requestBody"] = json!({"required": true, "content": body});
    operation
}
