//! The request and the inputs that a Bazaar entry describes.

use serde_json::{Map, Value, json};
use toolbooth_terms::connector::{BodyFormat, Method, Parameter, Place, RequestSpec};
use toolbooth_wire::json;
use url::Url;

use super::{MALFORMED, Reason, UNBUILDABLE, schema};
use crate::{members, names, tidy};

/// The gateway sends these itself.
const OWN_HEADERS: [&str; 4] = ["x-payment", "payment-signature", "content-type", "accept"];
const CREDENTIAL_WORDS: [&str; 5] = ["auth", "key", "token", "secret", "cookie"];

#[derive(Default)]
pub struct Request {
    spec: RequestSpec,
    properties: Map<String, Value>,
    required: Vec<String>,
    example: Map<String, Value>,
    /// The seller names no field of its query or body, so any may be needed.
    is_open: bool,
}

/// Sellers write `queryParams` as `query_params` too.
fn member<'a>(object: &'a Value, name: &str) -> &'a Value {
    object.get(name).unwrap_or(&object[names::snake(name)])
}

/// One of the places that inputs go to.
struct Part<'a> {
    schema: Value,
    example: &'a Value,
}

impl<'a> Part<'a> {
    /// Version 1 has a map of fields under `old_name`. Version 2 has a schema and an example under `name`.
    fn of(item: &'a Value, entry: &'a Value, name: &str, old_name: &str) -> Self {
        let bazaar = &item["extensions"]["bazaar"];
        if bazaar.is_null() {
            let fields = member(&entry["outputSchema"]["input"], old_name);
            let is_schema = fields["type"] == "object" && fields["properties"].is_object();
            return Self {
                schema: if is_schema { fields.clone() } else { json!({"properties": fields}) },
                example: &Value::Null,
            };
        }
        let example = member(&bazaar["info"]["input"], name);
        let mut schema = member(&bazaar["schema"]["properties"]["input"]["properties"], name).clone();
        if members(&schema["properties"]).next().is_none() && example.is_object() {
            schema =
                json!({"properties": members(example).map(|(name, _)| (name.clone(), json!({}))).collect::<Value>()});
        }
        Self { schema, example }
    }
}

/// The name in `:name` or `{name}`.
fn placeholder(segment: &str) -> Option<&str> {
    let in_braces = segment.strip_prefix("%7B").and_then(|rest| rest.strip_suffix("%7D"));
    let name = segment.strip_prefix(':').or(in_braces)?;
    (!name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter)))
        .then_some(name)
}

impl Request {
    pub fn of(url: &Url, item: &Value, entry: &Value) -> Result<Self, Reason> {
        let bazaar = &item["extensions"]["bazaar"];
        let about = if bazaar.is_null() { &entry["outputSchema"]["input"] } else { &bazaar["info"]["input"] };
        let body_type = member(about, "bodyType").as_str();
        let part = |name: &str, old_name: &str| Part::of(item, entry, name, old_name);
        let body = part("body", "bodyFields");
        let usual_method = if body_type.is_some() { "POST" } else { "GET" };
        let method = about["method"].as_str().unwrap_or(usual_method).to_uppercase();

        let mut request = Self::default();
        request.spec.method = serde_json::from_value::<Method>(method.into()).map_err(|_| MALFORMED)?;
        request.add_path(url, bazaar["routeTemplate"].as_str(), &part("pathParams", "pathParams"));
        request.add_headers(&part("headers", "headerFields"))?;
        let placed = request.properties.len();
        request.add_fields(&part("queryParams", "queryParams"), Place::Query);
        request.is_open = request.properties.len() == placed;
        if request.spec.method.has_body() {
            request.add_body(&body, body_type);
        }
        request.add_fixed_query(url)?;
        Ok(request)
    }

    fn add(&mut self, name: &str, part: &Part<'_>, is_required: bool, place: Place) {
        let is_taken = self.properties.contains_key(name);
        let input = if is_taken { format!("{name}_{}", json::name(&place)) } else { name.to_owned() };
        self.properties.insert(input.clone(), schema::cleaned(&part.schema["properties"][name]));
        self.example.extend(part.example.get(name).map(|value| (input.clone(), value.clone())));
        if is_required {
            self.required.push(input.clone());
        }
        if is_taken || self.spec.place_of(&input) != place {
            let parameter =
                Parameter { place: Some(place), name: is_taken.then(|| name.to_owned()), ..Parameter::default() };
            self.spec.parameters.insert(input, parameter);
        }
    }

    fn add_fields(&mut self, part: &Part<'_>, place: Place) {
        let required = schema::required_names(&part.schema);
        for (name, _) in members(&schema::cleaned(&part.schema)["properties"]) {
            self.add(name, part, required.contains(name), place);
        }
    }

    fn add_path(&mut self, url: &Url, template: Option<&str>, part: &Part<'_>) {
        let mut address = url.clone();
        if let Some(template) = template.filter(|template| template.starts_with('/')) {
            address.set_path(template);
        }
        let spelled = |segment: &str| placeholder(segment).map_or(segment.to_owned(), |name| format!("{{{name}}}"));
        self.spec.path = address.path().split('/').map(spelled).collect::<Vec<_>>().join("/");
        for name in address.path().split('/').filter_map(placeholder) {
            if !self.properties.contains_key(name) {
                self.add(name, part, true, Place::Path);
            }
        }
    }

    fn add_headers(&mut self, part: &Part<'_>) -> Result<(), Reason> {
        for name in schema::required_names(&part.schema) {
            let lower = name.to_lowercase();
            if CREDENTIAL_WORDS.iter().any(|word| lower.contains(word)) {
                return Err("needs a key as well");
            }
            if !OWN_HEADERS.contains(&lower.as_str()) {
                self.add(&name, part, true, Place::Header);
            }
        }
        Ok(())
    }

    fn add_body(&mut self, part: &Part<'_>, body_type: Option<&str>) {
        self.spec.body.format = match body_type {
            Some("text") => BodyFormat::Text,
            Some("form-data" | "multipart-form-data") => BodyFormat::Multipart,
            _ => BodyFormat::Json,
        };
        let is_text = self.spec.body.format == BodyFormat::Text;
        if is_text || part.schema["type"] == "array" {
            let whole = if is_text { json!({"type": "string"}) } else { part.schema.clone() };
            let example = tidy(json!({"request_body": part.example}));
            self.add(
                "request_body",
                &Part { schema: json!({"properties": {"request_body": whole}}), example: &example },
                true,
                Place::Body,
            );
            self.spec.body.from = Some("request_body".to_owned());
            self.is_open = false;
            return;
        }
        let placed = self.properties.len();
        self.add_fields(part, Place::Body);
        self.is_open = self.properties.len() == placed;
    }

    fn add_fixed_query(&mut self, url: &Url) -> Result<(), Reason> {
        for (name, value) in url.query_pairs().filter(|(name, _)| !self.properties.contains_key(name.as_ref())) {
            // Under `set`, it would name a secret or the hold.
            if value.starts_with('$') {
                return Err(UNBUILDABLE);
            }
            self.spec.set.query.insert(name.into_owned(), value.into());
        }
        Ok(())
    }

    pub fn method(&self) -> String {
        json::name(&self.spec.method)
    }

    pub fn path(&self) -> &str {
        &self.spec.path
    }

    pub fn spec(&self) -> &RequestSpec {
        &self.spec
    }

    pub fn input_schema(&self) -> Value {
        let closed = (!self.is_open).then_some(false);
        tidy(
            json!({"type": "object", "required": self.required, "additionalProperties": closed, "properties": self.properties}),
        )
    }

    pub fn example(&self) -> Option<&Map<String, Value>> {
        self.required.iter().all(|name| self.example.contains_key(name)).then_some(&self.example)
    }
}
