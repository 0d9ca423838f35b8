//! The OpenAPI 3.1 document, generated from the routes and the wire types.

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};
use toolbooth_wire::{
    account::Scope,
    batch::{BatchRequest, JobQuote},
    discover::DiscoveryRefusal,
    error::Refusal,
    retrieve::RetrievalRefusal,
    routes::{Guard, Operation, ROUTES, Route, Shape},
    run::Run,
};

fn in_json(schema: impl Into<Value>) -> Value {
    json!({"application/json": {"schema": schema.into()}})
}

fn parameters(route: &Route, query: Option<&Value>) -> Vec<Value> {
    let mut all: Vec<Value> = route
        .placeholders()
        .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}}))
        .collect();
    for (name, schema) in query.and_then(|query| query.get("properties")?.as_object()).into_iter().flatten() {
        all.push(json!({"name": name, "in": "query", "explode": false, "schema": without_null(schema.clone())}));
    }
    if route.operation.buys() {
        let headers = [
            (
                "Idempotency-Key",
                "Makes a retry safe: the same key and request return the first run or batch.",
                "^[A-Za-z0-9._:-]{1,200}$",
            ),
            ("Prefer", "`wait=N` waits up to N seconds, from 0 to 60, for it to end.", "^wait=[0-9]{1,2}$"),
            (
                "traceparent",
                "W3C Trace Context. It goes in the run and its log line.",
                "^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$",
            ),
        ];
        all.extend(headers.map(|(name, description, pattern)| json!({"name": name, "in": "header", "description": description, "schema": {"type": "string", "pattern": pattern}})));
    }
    all
}

/// A query string cannot say null: the parameter is left out.
fn without_null(mut schema: Value) -> Value {
    for keyword in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(keyword) {
            choices.retain(|choice| {
                !choice.is_null() && choice != "null" && choice.get("type").is_none_or(|kind| kind != "null")
            });
        }
    }
    schema
}

fn add_types(content: &mut Value, media_types: &[&str]) {
    if let Some(content) = content.as_object_mut() {
        content.extend(media_types.iter().map(|name| ((*name).to_owned(), json!({}))));
    }
}

fn responses(route: &Route, shape: &Shape, replies: &mut SchemaGenerator) -> Map<String, Value> {
    let described = |description: &str, content: Value| json!({"description": description, "content": content});
    let mut success = in_json((shape.reply)(replies));
    let refusal = match route.operation {
        Operation::Discover | Operation::SearchCatalog => replies.subschema_for::<DiscoveryRefusal>(),
        Operation::RetrieveTools => replies.subschema_for::<RetrievalRefusal>(),
        _ => replies.subschema_for::<Refusal>(),
    };
    let mut more = Vec::new();
    match route.operation {
        Operation::Invoke => {
            let either = in_json(json!({"anyOf": [replies.subschema_for::<Run>(), refusal]}));
            more.push(("202", described("The run is still going.", success.clone())));
            more.extend(
                ["402", "409"].map(|status| (status, described("A blocked run, or a refusal.", either.clone()))),
            );
        }
        Operation::StartBatch => more.push(("202", described("The batch is still going.", success.clone()))),
        Operation::GetTool | Operation::Catalog => {
            more.push(("304", json!({"description": "It still has the ETag in `If-None-Match`."})))
        }
        Operation::Quote => {
            success = in_json(json!({"anyOf": [(shape.reply)(replies), replies.subschema_for::<JobQuote>()]}))
        }
        Operation::GetResult | Operation::GetBatchResult => {
            let whole = json!({"description": "With no parameter, the whole of it."});
            success = json!({"application/json": {"schema": {"anyOf": [(shape.reply)(replies), whole]}}, "*/*": {}});
        }
        Operation::ExportBlob => success = json!({"application/octet-stream": {}}),
        Operation::GetUsage => add_types(&mut success, &["text/csv"]),
        Operation::GetStatement | Operation::GetAccountStatement => add_types(&mut success, &["text/csv", "text/html"]),
        _ => {}
    }
    let all = [("200", described("Done.", success))]
        .into_iter()
        .chain(more)
        .chain([("default", described("A refusal.", in_json(refusal)))]);
    all.map(|(status, response)| (status.to_owned(), response)).collect()
}

fn operation(route: &Route, requests: &mut SchemaGenerator, replies: &mut SchemaGenerator) -> Value {
    let shape = route.operation.shape();
    let request = shape.request.map(|schema| Value::from(schema(requests)));
    let in_query = route.has_query();
    let (tag, security) = match route.guard {
        Guard::Open => ("catalog", json!([{}, {"key": []}])),
        Guard::AnyKey if route.operation == Operation::SetSessionBudget => {
            ("account", json!([{"key": [Scope::Manage]}, {"key": [Scope::Invoke]}]))
        }
        Guard::AnyKey => ("account", json!([{"key": []}])),
        Guard::Scope(scope) => ("account", json!([{"key": [scope]}])),
        Guard::Admin => ("operator", json!([{"adminToken": []}])),
    };
    let name = format!("{:?}", route.operation);
    let id: String =
        name.chars().enumerate().map(|(index, c)| if index == 0 { c.to_ascii_lowercase() } else { c }).collect();
    let query = if in_query { request.as_ref() } else { None };
    let mut operation = json!({
        "operationId": id,
        "summary": shape.summary,
        "tags": [tag],
        "security": security,
        "parameters": parameters(route, query),
        "responses": responses(route, &shape, replies),
    });
    let content = match request {
        _ if route.operation.takes_file() => {
            Some(json!({"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}))
        }
        Some(schema) if route.operation == Operation::Quote => {
            let mut job = requests.subschema_for::<BatchRequest>();
            job.insert("required".to_owned(), json!(["steps"]));
            Some(in_json(json!({"anyOf": [schema, job]})))
        }
        Some(schema) if !in_query => Some(in_json(schema)),
        _ => None,
    };
    if let (Some(content), Some(fields)) = (content, operation.as_object_mut()) {
        fields.insert("requestBody".to_owned(), json!({"required": true, "content": content}));
    }
    operation
}

pub fn document(origin: &str) -> Value {
    // A type can read more than it writes, so requests are spelled out in place and only replies have names.
    let mut requests = SchemaSettings::draft2020_12()
        .for_deserialize()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let mut replies = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let mut paths: Map<String, Value> = Map::new();
    for route in ROUTES {
        if let Value::Object(methods) = paths.entry(route.path).or_insert(json!({})) {
            methods.insert(route.method.to_lowercase(), operation(route, &mut requests, &mut replies));
        }
    }
    let bearer = |description: &str| json!({"type": "http", "scheme": "bearer", "description": description});
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Toolbooth",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Find a third-party API tool, describe it, and invoke it under a spending cap. /llms.txt is a short guide.",
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "servers": [{"url": origin}],
        "paths": paths,
        "components": {
            "schemas": replies.take_definitions(true),
            "securitySchemes": {"key": bearer("An API key or an OAuth access token."), "adminToken": bearer("TOOLBOOTH_ADMIN_TOKEN")},
        },
    })
}
