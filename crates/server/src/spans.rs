//! Takes out of workerd's spans all that could be a credential.
//!
//! They have each address whole, with any provider key, link or OAuth code in it, and the values of each SQL statement.
//! So only what is listed here is kept, and a later workerd cannot add to it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbooth_wire::routes;

const SERVER_KIND: u8 = 2;
const KEPT_ATTRIBUTES: [&str; 23] = [
    "cloudflare.durable_object.id",
    "cloudflare.durable_object.response.rows_read",
    "cloudflare.durable_object.response.rows_written",
    "cloudflare.entrypoint",
    "cloudflare.handler_type",
    "cloudflare.outcome",
    "cpu_time_ms",
    "db.operation.name",
    "db.system.name",
    "faas.trigger",
    "http.request.body.size",
    "http.request.method",
    "http.response.body.size",
    "http.response.status_code",
    "server.address",
    "server.port",
    "service.instance.id",
    "service.name",
    "telemetry.sdk.language",
    "telemetry.sdk.name",
    "url.scheme",
    "objectId",
    "wall_time_ms",
];

/// An OTLP request, in its JSON form.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Export {
    resource_spans: Vec<ResourceSpans>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResourceSpans {
    resource: Resource,
    scope_spans: Vec<ScopeSpans>,
}

#[derive(Serialize, Deserialize)]
struct Resource {
    attributes: Vec<Attribute>,
}

#[derive(Serialize, Deserialize)]
struct ScopeSpans {
    scope: Scope,
    spans: Vec<Span>,
}

#[derive(Serialize, Deserialize)]
struct Scope {
    name: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Span {
    trace_id: String,
    span_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    parent_span_id: String,
    name: String,
    kind: u8,
    flags: u32,
    start_time_unix_nano: String,
    end_time_unix_nano: String,
    attributes: Vec<Attribute>,
    status: Status,
}

/// Its message is left out, since an error can quote an address.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Status {
    code: u8,
}

#[derive(Serialize, Deserialize)]
struct Attribute {
    key: String,
    value: Value,
}

fn is_kept(attribute: &Attribute) -> bool {
    KEPT_ATTRIBUTES.contains(&attribute.key.as_str())
}

impl Span {
    fn text(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.key == key)?.value["stringValue"].as_str()
    }

    /// The path of a request to the gateway, as the API's table has it and so with no value in it.
    fn route(&self) -> Option<&'static str> {
        let path = self.text("url.path").filter(|_| self.kind == SERVER_KIND)?;
        let in_table = routes::resolve(self.text("http.request.method")?, path).ok().map(|(route, _)| route.path);
        in_table.or(["/mcp", "/mcp/connect", "/metrics", "/healthz"].into_iter().find(|known| *known == path))
    }

    fn scrub(&mut self) {
        let route = self.route();
        self.attributes.retain(is_kept);
        if let Some(route) = route {
            self.name = format!("{} {route}", self.name);
            self.attributes.push(Attribute { key: "http.route".to_owned(), value: json!({"stringValue": route}) });
        }
    }
}

impl Export {
    pub fn scrubbed(mut self) -> Self {
        for ResourceSpans { resource, scope_spans } in &mut self.resource_spans {
            resource.attributes.retain(is_kept);
            scope_spans.iter_mut().flat_map(|scope| &mut scope.spans).for_each(Span::scrub);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_listed_is_kept() {
        let text = |key: &str, value: &str| json!({"key": key, "value": {"stringValue": value}});
        let attributes =
            [text("http.request.method", "GET"), text("url.path", "/v1/runs/SECRET"), text("a.later.name", "SECRET")];
        let span = json!({
            "name": "GET", "kind": 2, "traceState": "SECRET", "events": [{"name": "SECRET"}], "attributes": attributes,
            "status": {"code": 2, "message": "SECRET"},
        });
        let export = json!({"resourceSpans": [{
            "resource": {"attributes": [text("process.command_line", "SECRET")]},
            "scopeSpans": [{"scope": {"name": "runtime"}, "spans": [span]}],
        }]});
        let kept = json!(serde_json::from_str::<Export>(&export.to_string()).unwrap().scrubbed());
        assert!(!kept.to_string().contains("SECRET"), "{kept}");
        let span = &kept["resourceSpans"][0]["scopeSpans"][0]["spans"][0];
        assert_eq!((&span["name"], &span["status"]), (&json!("GET /v1/runs/{run_id}"), &json!({"code": 2})));
    }
}
