//! Checks on names and requests that need no price.

use toolbooth_terms::{
    connector::{BodyFormat, Connector, Place, RequestSpec, TASK_ID, Variable},
    pagination::PageStyle,
    request::{is_header_text, placeholders},
};
use toolbooth_wire::{json::pointer_to, limits::DURATION_MS_MAX};

use crate::{
    report::{Findings, suggestion},
    schema::{Schema, defaults::is_defaulted, facts::ARRAY},
};

const COST_DELAY_MS_MAX: u32 = 30_000;

pub fn is_id(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-".contains(&byte);
    text.bytes().all(allowed) && text.starts_with(|first: char| first.is_ascii_alphanumeric())
}

pub fn header_name(name: &str, at: &str, findings: &mut Findings) {
    const TRANSPORT: [&str; 5] = ["host", "content-length", "transfer-encoding", "connection", "upgrade"];
    let is_token =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte));
    if !is_token || TRANSPORT.contains(&name.to_lowercase().as_str()) {
        findings.error(at, format!("`{name}` cannot be used as a header name."));
    }
}

/// `certain` says whether a name in the path always has a value.
fn request(spec: &RequestSpec, at: &str, certain: impl Fn(&str) -> Result<(), String>, findings: &mut Findings) {
    let path_at = format!("{at}/path");
    let names = placeholders(&spec.path).count();
    let balanced = spec.path.matches('{').count() == names && spec.path.matches('}').count() == names;
    if !(spec.path.is_empty() || spec.path.starts_with('/')) || spec.path.contains(['?', '#', '\\']) || !balanced {
        findings.error(
            &path_at,
            "A path starts with `/`, pairs its braces and has no query. Put fixed values in `set.query`.",
        );
    }
    if spec.path.split('/').any(|segment| [".", ".."].contains(&segment.to_lowercase().replace("%2e", ".").as_str())) {
        findings.error(&path_at, "A path cannot have `.` or `..` in it.");
    }
    for cause in placeholders(&spec.path).filter_map(|name| certain(name).err()) {
        findings.error(&path_at, cause);
    }
    for (name, value) in &spec.set.headers {
        let at = pointer_to(&format!("{at}/set/headers"), name);
        header_name(name, &at, findings);
        if value.as_str().map_or(value.is_object() || value.is_array(), |text| !is_header_text(text)) {
            findings.error(&at, "A header's value is printable ASCII on one line.");
        }
    }
    if let Some(name) = &spec.idempotency_header {
        header_name(name, &format!("{at}/idempotency_header"), findings);
    }
    for input in spec.parameters.keys().filter(|input| spec.place_of(input) == Place::Header) {
        header_name(spec.wire_name(input), &pointer_to(&format!("{at}/parameters"), input), findings);
    }
    let has_body = !spec.set.body.is_empty()
        || spec.body.from.is_some()
        || spec.parameters.values().any(|p| p.place == Some(Place::Body));
    if has_body && !spec.method.has_body() && spec.method != toolbooth_terms::connector::Method::Delete {
        findings.error(at, "GET, HEAD and OPTIONS requests cannot have a body.");
    }
    if matches!(spec.body.format, BodyFormat::Text | BodyFormat::Binary) && spec.body.from.is_none() {
        findings.error(&format!("{at}/body"), "A text or binary body needs `from`, the input that holds it.");
    }
    let part_types = spec.parameters.values().filter_map(|parameter| parameter.content_type.as_ref());
    if part_types.chain(&spec.body.content_type).any(|text| !is_header_text(text)) {
        findings.error(&format!("{at}/body/content_type"), "A content type is printable ASCII on one line.");
    }
}

fn reply_reading(connector: &Connector, findings: &mut Findings) {
    let shown = connector.response.headers.iter().map(|name| (name, "/response/headers"));
    let paging = connector.pagination.iter().filter_map(|pages| Some((pages.next_header.as_ref()?, "/pagination")));
    for (name, at) in shown.chain(paging) {
        header_name(name, at, findings);
        if ["cookie", "authorization"].iter().any(|word| name.to_lowercase().contains(word)) {
            findings.error(at, format!("`{name}` can hold a credential, so a run never shows it."));
        }
    }
    for host in &connector.response.redirect_hosts {
        if host != "*" && !Variable::can_be_listed(host.strip_prefix("*.").unwrap_or(host)) {
            findings.error("/response/redirect_hosts", format!("`{host}` is not a host, `*.` and a domain, or `*`."));
        }
    }
}

pub fn connector(connector: &Connector, schema: &Schema<'_>, findings: &mut Findings) {
    let names = schema.input_names();
    let root = schema.facts(&[]);
    let known = |name: &str| {
        if names.contains(&name) || root.required.contains(name) {
            Ok(())
        } else {
            Err(format!("The schema has no input `{name}`.{}", suggestion(name, names.iter().copied())))
        }
    };
    let certain = |name: &str| {
        known(name)?;
        let present = root.required.contains(name) || is_defaulted(&connector.defaults, &[name.to_owned()]);
        if !present {
            return Err(format!("The path takes `{name}`, so the schema must require it or give it a default."));
        }
        Ok(())
    };
    let spec = &connector.request;
    request(spec, "/request", certain, findings);
    if let Some(mcp) = &spec.mcp {
        let is_plain = spec.method == toolbooth_terms::connector::Method::Post
            && spec.body.format == BodyFormat::Json
            && root.kinds & ARRAY == 0;
        if !is_plain || connector.task.is_some() {
            findings.error(
                "/request/mcp",
                "An MCP tool is a POST with a JSON object for its input, and cannot be `async`.",
            );
        }
        mcp.headers.keys().for_each(|name| header_name(name, "/request/mcp/headers", findings));
    }
    reply_reading(connector, findings);
    let mut named: Vec<(&String, String)> =
        spec.parameters.keys().map(|name| (name, pointer_to("/request/parameters", name))).collect();
    named.extend(spec.body.from.iter().map(|name| (name, "/request/body/from".to_owned())));
    if root.kinds == ARRAY && !spec.method.has_body() {
        findings.error("/request/method", "An array input is the body, so the method must be POST, PUT or PATCH.");
    }
    if !(1..=DURATION_MS_MAX).contains(&connector.max_duration_ms) {
        findings.error("/max_duration_ms", format!("`max_duration_ms` must be 1 to {DURATION_MS_MAX}."));
    }
    if let Some(pagination) = &connector.pagination {
        named.extend(
            [&pagination.input].into_iter().chain(&pagination.size_input).map(|name| (name, "/pagination".to_owned())),
        );
        match pagination.style {
            _ if pagination.next_header.is_some() => {}
            PageStyle::Cursor if pagination.next.is_none() => {
                findings.error("/pagination", "Style `cursor` needs `next` or `next_header`.")
            }
            PageStyle::Offset | PageStyle::Page if pagination.items.is_none() => {
                findings.error("/pagination", "Styles `offset` and `page` need `items`.");
            }
            PageStyle::Page if certain(&pagination.input).is_err() => {
                findings.error(
                    "/pagination",
                    "Style `page` needs its input to have a default: the number of the first page.",
                );
            }
            _ => {}
        }
    }
    for (name, at) in named {
        if let Err(cause) = known(name) {
            findings.error(&at, cause);
        }
    }
    let Some(task) = &connector.task else { return };
    let kept = |name: &str| {
        let is_kept = name == TASK_ID || task.values.contains_key(name);
        if !is_kept {
            return Err(format!("The path takes `{name}`, which is neither `task_id` nor under `values`."));
        }
        Ok(())
    };
    for (key, spec) in [("poll", Some(&task.poll)), ("result", task.result.as_ref()), ("cancel", task.cancel.as_ref())]
    {
        if let Some(spec) = spec {
            request(spec, &format!("/async/{key}"), kept, findings);
        }
    }
    if task.succeeded.is_empty() {
        findings.error("/async/succeeded", "`succeeded` needs at least one status.");
    }
    if task.poll_ms == Some(0) || task.cost_after_ms.is_some_and(|delay| delay > COST_DELAY_MS_MAX) {
        findings.error(
            "/async",
            format!("`poll_ms` must be more than 0, and `cost_after_ms` at most {COST_DELAY_MS_MAX}."),
        );
    }
}
