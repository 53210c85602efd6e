//! The OpenAPI document, made from the table that dispatch uses and the types of `ops`.

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};

use super::{
    api::ROUTES,
    route::{Body, Route},
};
use crate::ops::parts::word;

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut replies =
        settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for route in ROUTES.iter() {
        let (method, path) = route.method_and_path();
        paths[path][method.to_lowercase()] = operation(route, &mut replies);
    }
    let refusal = json!({
        "type": "object",
        "properties": {
            "ok": {"const": false},
            "error": {"type": "string", "description": "The place and the cause"},
            "hint": {"type": ["string", "null"], "description": "What to try"},
        },
        "required": ["ok", "error"],
    });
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
                "description": "Why not",
                "content": {"application/json": {"schema": refusal}},
            }},
            "schemas": replies.take_definitions(true),
        },
    })
}

fn operation(route: &Route, replies: &mut SchemaGenerator) -> Value {
    let own = route.operation.expect("it is an operation's route");
    let id = route.line.contains("{id}").then(|| {
        let about = "An id; for a decision, its first digits will do";
        json!({"name": "id", "in": "path", "description": about, "required": true, "schema": {"type": "string"}})
    });
    let query = route.query.properties.iter().map(|(name, schema)| {
        let mut parameter = json!({
            "name": name,
            "in": "query",
            "description": schema["description"].as_str().unwrap_or_default(),
            "required": route.query.required.contains(name),
        });
        // OpenAPI would otherwise spread an object's fields over the query.
        match route.query.takes(name, "object") {
            true => parameter["content"] = json!({"application/json": {"schema": schema}}),
            false => parameter["schema"] = schema.clone(),
        }
        parameter
    });
    let mut reply = (own.reply)(replies).to_value();
    if route.list.is_some() {
        let count = json!({"type": "integer"});
        let next = json!({"type": ["integer", "null"], "description": "The next page's `offset`"});
        let paging = json!({"total": count, "next": next, "at_commit": count});
        reply = json!({"allOf": [reply, {"properties": paging, "required": ["total", "next", "at_commit"]}]});
    }
    let (content, summary) = match route.file {
        Some((media_type, summary)) => (json!({media_type: {}}), summary),
        None => (json!({"application/json": {"schema": reply}}), own.summary),
    };
    let words =
        route.line.split(|ch: char| !ch.is_alphanumeric()).filter(|it| !matches!(*it, "" | "v1"));
    let mut operation = json!({
        "operationId": Vec::from_iter(words).join("_").to_lowercase(),
        "summary": summary,
        "description": format!("Needs the role `{}`.", word(route.role)),
        "parameters": Value::from_iter(id.into_iter().chain(query)),
        "responses": {
            "200": {"description": summary, "content": content},
            "default": {"$ref": "#/components/responses/Refusal"},
        },
    });
    let body = match &route.body {
        Body::Json(fields) => json!({"application/json": {"schema": fields.to_schema()}}),
        Body::File => json!({"application/octet-stream": {}}),
        Body::None | Body::Form | Body::Upload => return operation,
    };
    operation["requestBody"] = json!({"required": true, "content": body});
    operation
}
