//! One operation as a tool's source.

use serde_json::{Value, json};
use toolbooth_terms::connector::{BodyFormat, Method, RequestSpec};
use toolbooth_wire::limits::SOURCE_BYTES_MAX;

use super::{
    body::Body,
    document::{Document, Operation, is_true},
    inputs::Inputs,
    schema::{Converter, Purpose},
    security::Security,
};
use crate::{DESCRIPTION_CHARS_MAX, TITLE_CHARS_MAX, items, members, names, tidy, wording};

/// A reply's schema only informs, so a larger one is left out.
const OUTPUT_SCHEMA_BYTES_MAX: usize = 8 * 1024;

/// Some documents tell operations apart by a query or a fragment in the path.
fn request(operation: &Operation<'_>) -> Result<RequestSpec, String> {
    let method: Method = serde_json::from_value(operation.method.clone().into())
        .map_err(|_| format!("{} requests cannot be sent.", operation.method))?;
    let path = operation.path.split('#').next().unwrap_or_default();
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let mut request =
        RequestSpec { method, path: format!("/{}", path.strip_prefix('/').unwrap_or(path)), ..RequestSpec::default() };
    let fixed = url::form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.starts_with('{'));
    request.set.query.extend(fixed.map(|(name, value)| (name.into_owned(), value.into())));
    Ok(request)
}

fn output(document: &Document, operation: &Operation<'_>) -> Option<Value> {
    let (_, response) = members(document.at(operation.node, &["responses"]).ok()?)
        .filter(|(status, _)| status.starts_with('2'))
        .min_by_key(|(status, _)| *status)?;
    let response = document.resolve(response).ok()?;
    let media = members(&response["content"])
        .find(|(media_type, _)| media_type.contains("json"))
        .map_or(response, |(_, media)| media);
    let mut schemas = Converter::new(document, Purpose::Output, OUTPUT_SCHEMA_BYTES_MAX);
    let written =
        media.get("schema").and_then(|schema| document.resolve(schema).ok()).filter(|schema| schema.is_object());
    let schema = written.and_then(|schema| schemas.convert(schema).and_then(|root| schemas.finish(root)).ok());
    // The shortest say only `OK` or `Success`.
    let description = wording(&response["description"], 300).filter(|text| text.split_whitespace().count() > 2);
    Some(tidy(json!({"description": description, "schema": schema})))
}

/// A document does not say where to, and downloads are most often on some other host.
fn is_redirected(document: &Document, operation: &Operation<'_>) -> bool {
    let responses = document.at(operation.node, &["responses"]).unwrap_or(&Value::Null);
    !operation.keeps_first_form && ["302", "303", "307"].iter().any(|status| responses.get(status).is_some())
}

/// Adds to `bytes` what its schemas took, even if it fails.
pub fn source<'a>(
    document: &'a Document,
    security: &Security<'a>,
    operation: &Operation<'a>,
    base_url: Option<String>,
    bytes: &mut usize,
) -> Result<Value, String> {
    let schemas = Converter::new(document, Purpose::Input, SOURCE_BYTES_MAX);
    let mut inputs = Inputs::new(schemas, security, request(operation)?, security.needed_by(operation)?);
    inputs.keeps_first_form = operation.keeps_first_form;
    let gathered = gather(document, operation, &mut inputs);
    *bytes += inputs.schemas.bytes;
    let (input_schema, example) = gathered?;
    if inputs.request.body.format == BodyFormat::Multipart
        && inputs.request.body.from.is_some()
        && inputs.request.body.files.is_empty()
        && input_schema.to_string().contains(r#""format":"binary""#)
    {
        return Err("Its form has files inside a choice of schemas.".to_owned());
    }
    let node = operation.node;
    let id = node["operationId"].as_str().map(names::in_words);
    let summary = wording(&node["summary"], DESCRIPTION_CHARS_MAX).or(id).unwrap_or_else(|| operation.label());
    let mut tags: Vec<String> = items(&node["tags"]).iter().filter_map(|tag| wording(tag, TITLE_CHARS_MAX)).collect();
    if is_true(&node["deprecated"]) {
        tags.push("deprecated".to_owned());
    }
    let first_line = summary.lines().next().map(|line| line.trim_end_matches('.'));
    let title = wording(&first_line.into(), TITLE_CHARS_MAX).unwrap_or_else(|| operation.label());
    let sent = security.together(inputs.secrets);
    let is_usual = sent == *security.usual();
    let secrets: Vec<&String> = security.entries(&sent).map(|auth| &auth.secret).collect();
    let scopes = security.scopes(operation, &sent);
    let mut source = tidy(json!({
        "title": title,
        "description": wording(&node["description"], DESCRIPTION_CHARS_MAX).unwrap_or(summary),
        "tags": tags,
        "input_schema": input_schema,
        "send_defaults": (!operation.keeps_first_form).then_some("priced"),
        "examples": example.map(|input| json!([{"title": "The required inputs", "input": input}])),
        "output": output(document, operation),
        "base_url": base_url,
        "keyless": (!is_usual && secrets.is_empty()).then_some(true),
        "secrets": (!is_usual).then_some(secrets),
        "scopes": scopes,
        "request": inputs.request,
        "response": is_redirected(document, operation).then(|| json!({"redirect_hosts": ["*"]})),
    }));
    // Even if it has none, since it would otherwise need the provider's.
    if security.is_connection(&sent) {
        source["scopes"] = scopes.into();
    }
    Ok(source)
}

fn gather<'a>(
    document: &'a Document,
    operation: &Operation<'a>,
    inputs: &mut Inputs<'a, '_>,
) -> Result<(Value, Option<Value>), String> {
    let parameters = document.parameters(operation)?;
    let method = inputs.request.method;
    let mut body = Body::of(document, operation, &parameters)?;
    if matches!(method, Method::Get | Method::Head) {
        if body.as_ref().is_some_and(Body::is_required) {
            return Err(format!("It needs a body, which a {} request cannot have.", operation.method));
        }
        body = None;
    }
    match &mut body {
        Some(body) => body.declare(inputs, &parameters),
        None if method.has_body() => inputs.request.body.format = BodyFormat::None,
        None => {}
    }
    inputs.add_parameters(&parameters)?;
    let name = names::snake(operation.node["operationId"].as_str().unwrap_or_default());
    if method == Method::Patch || name.split('_').any(|word| ["update", "modify", "patch"].contains(&word)) {
        inputs.schemas.purpose = Purpose::Update;
    }
    if let Some(body) = body {
        body.add_to(inputs)?;
    }
    inputs.finish()
}
