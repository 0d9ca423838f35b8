//! A tool's inputs as they are gathered from an operation's parameters and body, and where each is sent.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use toolbooth_terms::connector::{BodyFormat, KEY_PLACEHOLDER, Parameter, Place, RequestSpec, Style};
use toolbooth_wire::json;

use super::{
    document::{Version, is_true, place_and_name},
    schema::{Converter, describe},
    security::{Role, Security, Selection},
    segments::{Placeholder, is_said_to_span},
};
use crate::{items, members, tidy};

/// The specification says to ignore the first three as parameters. The runtime sets the rest.
const NOT_PARAMETERS: [&str; 9] = [
    "accept",
    "content-type",
    "authorization",
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
    "accept-encoding",
];

/// How many of a schema's choices are looked at, since references can loop.
const CHOICES_MAX: usize = 200;

pub struct Input {
    /// The provider's name for it.
    pub name: String,
    pub place: Place,
    pub style: Option<Style>,
    /// Of its part in a multipart body.
    pub content_type: Option<String>,
    pub is_required: bool,
    pub schema: Value,
    pub example: Option<Value>,
}

pub struct Inputs<'a, 's> {
    pub schemas: Converter<'a>,
    pub security: &'s Security<'a>,
    pub request: RequestSpec,
    pub secrets: Selection,
    pub keeps_first_form: bool,
    properties: Map<String, Value>,
    required: Vec<String>,
    example: Map<String, Value>,
}

pub fn is_bytes(schema: &Value) -> bool {
    schema["format"] == "binary"
        || (schema.get("contentMediaType").is_some() && schema.get("contentEncoding").is_none())
}

/// The kinds of value that a schema allows, as far as its top and its choices say.
pub fn kinds<'a>(schemas: &Converter<'a>, schema: &'a Value) -> HashSet<&'a str> {
    let mut kinds = HashSet::new();
    let mut pending = vec![schema];
    for _ in 0..CHOICES_MAX {
        let Some(schema) = pending.pop() else { break };
        let Ok(schema) = schemas.document.resolve(schema) else { continue };
        kinds.extend(items(&schema["type"]).iter().chain([&schema["type"]]).filter_map(Value::as_str));
        if schema.get("properties").is_some() {
            kinds.insert("object");
        }
        if is_bytes(schema) {
            kinds.insert("file");
        }
        pending
            .extend(["allOf", "anyOf", "oneOf"].iter().flat_map(|keyword| items(&schema[keyword])).take(CHOICES_MAX));
        let item = schema.get("items").and_then(|item| schemas.document.resolve(item).ok());
        if item.is_some_and(|item| is_bytes(item) || item["type"] == "file") {
            kinds.insert("files");
        }
    }
    kinds
}

/// How a parameter, or a form's field, in OpenAPI 3 becomes text in a query.
pub fn query_style(encoding: &Value, kinds: &HashSet<&str>) -> Result<Option<Style>, String> {
    let style = encoding["style"].as_str().unwrap_or("form");
    let explodes = encoding.get("explode").map_or(style == "form", is_true);
    Ok(match style {
        _ if !kinds.is_empty() && !kinds.contains("array") && !kinds.contains("object") => None,
        "deepObject" => Some(Style::Brackets),
        "form" | "spaceDelimited" | "pipeDelimited" if explodes => kinds.contains("object").then_some(Style::Repeat),
        "form" | "simple" => Some(Style::Comma),
        "spaceDelimited" => Some(Style::Space),
        "pipeDelimited" => Some(Style::Pipe),
        other => return Err(format!("A parameter has the style `{other}`, which a query cannot have.")),
    })
}

/// The same for OpenAPI 2.
pub fn collection_style(parameter: &Value) -> Option<Style> {
    match parameter["collectionFormat"].as_str() {
        _ if parameter["type"] != "array" => None,
        Some("multi") => None,
        Some("ssv") => Some(Style::Space),
        Some("tsv") => Some(Style::Tab),
        Some("pipes") => Some(Style::Pipe),
        Some("brackets") => Some(Style::Brackets),
        _ => Some(Style::Comma),
    }
}

impl<'a, 's> Inputs<'a, 's> {
    pub fn new(schemas: Converter<'a>, security: &'s Security<'a>, request: RequestSpec, secrets: Selection) -> Self {
        Self {
            schemas,
            security,
            request,
            secrets,
            keeps_first_form: false,
            properties: Map::new(),
            required: Vec::new(),
            example: Map::new(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.properties.contains_key(name)
    }

    /// Its own name, unless another input has that.
    pub fn free_name(&self, name: &str, place: Place) -> String {
        let placed = format!("{name}_{}", json::name(&place));
        let numbered = (2..).map(|number| format!("{placed}_{number}"));
        [name.to_owned(), placed.clone()].into_iter().chain(numbered).find(|name| !self.has(name)).unwrap_or_default()
    }

    pub fn add(&mut self, input: Input) {
        let name = self.free_name(&input.name, input.place);
        let is_whole_body = self.request.body.from.as_ref() == Some(&name);
        let is_usual_place = self.request.place_of(&name) == input.place;
        let is_renamed = input.name != name && !is_whole_body;
        let parameter = Parameter {
            place: (!is_usual_place).then_some(input.place),
            name: is_renamed.then_some(input.name),
            style: input.style,
            content_type: input.content_type,
        };
        if parameter != Parameter::default() {
            self.request.parameters.insert(name.clone(), parameter);
        }
        if input.is_required {
            let listed = input.schema.get("default").or(input.schema["enum"].get(0)).cloned();
            self.example.extend(input.example.or(listed).map(|example| (name.clone(), example)));
            self.required.push(name.clone());
        }
        self.properties.insert(name, input.schema);
    }

    /// The first example that one of these gives, if it is short.
    pub fn example(&mut self, parents: &[&'a Value]) -> Option<Value> {
        const EXAMPLE_BYTES_MAX: usize = 2_000;
        let document = self.schemas.document;
        let mut given = parents.iter().filter_map(|parent| document.resolve(parent).ok()).filter_map(|parent| {
            let named = || document.resolve(members(&parent["examples"]).next()?.1).ok()?.get("value");
            parent.get("example").or(parent.get("x-example")).or(parent["examples"].get(0)).or_else(named)
        });
        self.schemas.copy(given.next()?).ok().filter(|example| example.to_string().len() <= EXAMPLE_BYTES_MAX)
    }

    /// Deals with a parameter or field if it is a credential, and says whether it was.
    pub fn take_credential(
        &mut self,
        place: &str,
        name: &str,
        description: &Value,
        is_required: bool,
    ) -> Result<bool, String> {
        match self.security.role(place, name, description, &self.secrets) {
            Role::Input => return Ok(false),
            Role::OtherCredential if is_required => {
                let found = self.security.credential_at(place, name);
                let (index, auth) =
                    found.ok_or(format!("It needs a credential, `{name}`, that Toolbooth cannot place."))?;
                self.secrets.insert(index);
                if place == "formdata" {
                    self.request.set.body.insert(name.to_owned(), format!("${}", auth.secret).into());
                }
            }
            Role::OtherCredential => {}
            role @ (Role::Sent | Role::Key) => {
                if self.secrets.is_empty() {
                    self.secrets.clone_from(self.security.usual());
                }
                if role == Role::Key && is_required {
                    self.send_key_again(place, name);
                }
            }
        }
        Ok(true)
    }

    fn send_key_again(&mut self, place: &str, name: &str) {
        let set = &mut self.request.set;
        let fixed = match place {
            "header" => &mut set.headers,
            "query" => &mut set.query,
            _ => &mut set.body,
        };
        fixed.insert(name.to_owned(), KEY_PLACEHOLDER.into());
    }

    /// Path parameters come first, because the path calls them by their own names.
    pub fn add_parameters(&mut self, parameters: &[&'a Value]) -> Result<(), String> {
        let path = self.request.path.clone();
        for placeholder in Placeholder::all_in(&path) {
            self.add_placeholder(&placeholder, parameters)?;
        }
        for parameter in parameters {
            let (written, name) = place_and_name(parameter);
            let place = match written.as_str() {
                "query" => Place::Query,
                "header" => Place::Header,
                "cookie" => Place::Cookie,
                "path" | "body" | "formdata" => continue,
                other => return Err(format!("Its parameter `{name}` is in `{other}`, which is not a place.")),
            };
            let is_ignored = place == Place::Header && NOT_PARAMETERS.contains(&name.to_lowercase().as_str());
            if is_ignored && is_true(&parameter["required"]) {
                self.fix_media_header(&name, parameter);
            }
            let is_required = is_true(&parameter["required"]) && !is_ignored;
            let is_credential = self.take_credential(&written, &name, &parameter["description"], is_required)?;
            if !is_credential && !is_ignored {
                self.add_parameter(parameter, name, place)?;
            }
        }
        Ok(())
    }

    /// Some APIs pick their version by `Accept`, or want a `Content-Type` on every request, and say so with a parameter.
    fn fix_media_header(&mut self, name: &str, parameter: &'a Value) {
        let can_be_fixed = match name.to_lowercase().as_str() {
            "accept" => true,
            "content-type" => matches!(self.request.body.format, BodyFormat::Json | BodyFormat::None),
            _ => false,
        };
        let schema = self.schemas.document.resolve(parameter.get("schema").unwrap_or(parameter)).unwrap_or(parameter);
        let value = schema.get("default").or(schema["enum"].get(0)).and_then(Value::as_str);
        let Some(value) = value.filter(|_| can_be_fixed && !self.keeps_first_form) else { return };
        // The reply may still be of another type, as the document's own responses often say.
        let is_open_accept = name.eq_ignore_ascii_case("accept") && schema.get("enum").is_none();
        let fallback = if is_open_accept { ", */*;q=0.8" } else { "" };
        self.request.set.headers.insert(name.to_owned(), format!("{value}{fallback}").into());
    }

    fn add_placeholder(&mut self, placeholder: &Placeholder<'_>, parameters: &[&'a Value]) -> Result<(), String> {
        let declared_as = |wanted: &str| {
            parameters.iter().copied().find(|parameter| place_and_name(parameter) == ("path".into(), wanted.into()))
        };
        let as_written = declared_as(placeholder.written);
        let keeps_its_form = self.keeps_first_form && as_written.is_some();
        let name = if keeps_its_form { placeholder.written } else { placeholder.name };
        self.request.path = self.request.path.replace(&format!("{{{}}}", placeholder.written), &format!("{{{name}}}"));
        if self.has(name) {
            return Ok(());
        }
        let declared = as_written.or_else(|| declared_as(name));
        match declared {
            Some(parameter) => self.add_parameter(parameter, name.to_owned(), Place::Path)?,
            None => self.add(Input {
                name: name.to_owned(),
                place: Place::Path,
                style: None,
                content_type: None,
                is_required: true,
                schema: json!({"type": "string"}),
                example: None,
            }),
        }
        let parameter = declared.unwrap_or(&Value::Null);
        let schema = self.schemas.document.resolve(parameter.get("schema").unwrap_or(parameter))?;
        if !keeps_its_form && (placeholder.spans || is_said_to_span(parameter, schema)) {
            self.request.parameters.entry(name.to_owned()).or_default().style.get_or_insert(Style::Segments);
        }
        if let Some(pattern) = placeholder.pattern()
            && let Some(Value::Object(keywords)) = self.properties.get_mut(name)
        {
            keywords.entry("pattern").or_insert(pattern.into());
        }
        Ok(())
    }

    fn add_parameter(&mut self, parameter: &'a Value, name: String, place: Place) -> Result<(), String> {
        let content = members(&parameter["content"]).next();
        // In OpenAPI 2 a parameter is its own schema.
        let written = content.map(|(_, media)| &media["schema"]).or(parameter.get("schema")).unwrap_or(parameter);
        let kinds = kinds(&self.schemas, written);
        let spreads = is_true(&parameter["explode"]) && (kinds.contains("array") || kinds.contains("object"));
        let mut lead = |lead: String| {
            self.request.path = self.request.path.replace(&format!("{{{name}}}"), &format!("{lead}{{{name}}}"))
        };
        let style = match (content, place, parameter["style"].as_str()) {
            (Some((media, _)), ..) if media.contains("json") => Some(Style::Json),
            (Some((media, _)), ..) if kinds.contains("object") || kinds.contains("array") => {
                return Err(format!("Its parameter `{name}` is written as {media}."));
            }
            _ if self.schemas.document.version == Version::V2 => collection_style(parameter),
            (_, Place::Path, Some("matrix")) if spreads => Some(Style::Matrix),
            (_, Place::Path, Some(style @ ("matrix" | "label"))) => {
                lead(if style == "matrix" { format!(";{name}=") } else { ".".to_owned() });
                spreads.then_some(Style::Dots)
            }
            (_, Place::Path | Place::Header, _) => (spreads && kinds.contains("object")).then_some(Style::Pairs),
            _ => query_style(parameter, &kinds)?,
        };
        let mut schema = self.schemas.convert_shallow(written)?;
        describe(&mut schema, &parameter["description"]);
        let is_required = place == Place::Path || is_true(&parameter["required"]);
        let example = self.example(&[parameter, written]);
        self.add(Input { name, place, style, content_type: None, is_required, schema, example });
        Ok(())
    }

    /// The input schema, and an example if the document gives one for every required input.
    pub fn finish(&mut self) -> Result<(Value, Option<Value>), String> {
        let example = (self.example.len() == self.required.len()).then(|| std::mem::take(&mut self.example).into());
        let root = json!({"type": "object", "required": self.required, "additionalProperties": false, "properties": std::mem::take(&mut self.properties)});
        Ok((self.schemas.finish(tidy(root))?, example))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::openapi::{document::Document, schema::Purpose, security::Wishes};

    /// The path, and the style of the input, for one parameter named `p`.
    fn imported(version: &str, mut parameter: Value) -> Result<(String, Option<Style>), String> {
        parameter["name"] = "p".into();
        let document = Document::alone(&json!({"openapi": version}).to_string());
        let security = Security::of(
            &document,
            &[],
            &Wishes { provider: "p", base_url: "", scheme: None, is_simple: false, connect: crate::Connect::Never },
        )?;
        let path = if parameter["in"] == "path" { "/{p}" } else { "/" };
        let request = RequestSpec { path: path.to_owned(), ..RequestSpec::default() };
        let mut inputs =
            Inputs::new(Converter::new(&document, Purpose::Input, 10_000), &security, request, Selection::new());
        inputs.add_parameters(&[&parameter])?;
        let style = inputs.request.parameters.get("p").and_then(|parameter| parameter.style);
        Ok((inputs.request.path, style))
    }

    #[test]
    fn a_style_of_openapi_3_becomes_a_path_and_one_of_ours() {
        // Its place, type, style and `explode`.
        let cases = [
            ("query", "string", "pipeDelimited", false, "/", None),
            ("query", "array", "form", true, "/", None),
            ("query", "array", "form", false, "/", Some(Style::Comma)),
            ("query", "object", "form", true, "/", Some(Style::Repeat)),
            ("query", "object", "deepObject", true, "/", Some(Style::Brackets)),
            ("query", "array", "spaceDelimited", false, "/", Some(Style::Space)),
            ("query", "array", "pipeDelimited", false, "/", Some(Style::Pipe)),
            ("query", "array", "pipeDelimited", true, "/", None),
            ("header", "object", "simple", true, "/", Some(Style::Pairs)),
            ("path", "array", "simple", false, "/{p}", None),
            ("path", "string", "label", false, "/.{p}", None),
            ("path", "array", "label", true, "/.{p}", Some(Style::Dots)),
            ("path", "array", "matrix", false, "/;p={p}", None),
            ("path", "array", "matrix", true, "/{p}", Some(Style::Matrix)),
        ];
        for (place, kind, style, explode, path, expected) in cases {
            let parameter = json!({"in": place, "style": style, "explode": explode, "schema": {"type": kind}});
            assert_eq!(imported("3.0.0", parameter.clone()), Ok((path.to_owned(), expected)), "{parameter}");
        }
    }

    #[test]
    fn a_collection_format_of_openapi_2_becomes_a_style() {
        let cases = [
            (None, Some(Style::Comma)),
            (Some("multi"), None),
            (Some("ssv"), Some(Style::Space)),
            (Some("tsv"), Some(Style::Tab)),
            (Some("pipes"), Some(Style::Pipe)),
        ];
        for (format, expected) in cases {
            let parameter = json!({"in": "query", "type": "array", "collectionFormat": format});
            assert_eq!(imported("2.0", parameter), Ok(("/".to_owned(), expected)), "{format:?}");
        }
    }

    #[test]
    fn a_parameter_that_cannot_be_sent_says_why() {
        let object = json!({"type": "object"});
        let cases = [
            (json!({"in": "query", "style": "matrix", "schema": object}), "which a query cannot have"),
            (json!({"in": "query", "content": {"text/xml": {"schema": object}}}), "is written as text/xml"),
            (json!({"in": "nowhere"}), "which is not a place"),
        ];
        for (parameter, reason) in cases {
            let error = imported("3.0.0", parameter).unwrap_err();
            assert!(error.contains(reason), "{error}");
        }
    }
}
