//! Tools from an MCP server's `tools/list`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolbooth_terms::{
    connector::{Auth, OAuth2},
    mcp::McpCall,
};
use toolbooth_wire::json::pointer_to;

use crate::{
    Connect, DESCRIPTION_CHARS_MAX, Draft, DraftTool, Folder, TITLE_CHARS_MAX, connection, items, members, names, tidy,
    wording,
};

#[derive(Default)]
pub struct Server {
    /// Without it, the one that an earlier import was given.
    pub url: Option<String>,
    pub name: Option<String>,
    pub auth: Option<Auth>,
    /// It is known to take calls with no handshake.
    pub stateless: bool,
}

/// The `auth` of a server that people connect as `discovered` says.
pub fn connection(discovered: OAuth2, folder: &Folder) -> Result<Auth, String> {
    // A client's secret is for the authorization server that gave it, and must go to no other.
    if let (Some(known), Some(found)) = (folder.issuer(), &discovered.issuer)
        && known != *found
    {
        return Err(format!(
            "The server's authorization server was {known}, and is now {found}. If that is right, unset any client \
             that you have for the old one, put the new one as `issuer` in provider.yaml, and import again."
        ));
    }
    // They differ from those of the same provider's API, which may be set for another authorization server.
    let oauth = OAuth2 { client_id: names::setting(&folder.provider, "mcp client id"), ..discovered };
    Ok(Auth { secret: names::setting(&folder.provider, "mcp client secret"), oauth2: Some(oauth), ..Auth::default() })
}

/// The tools in a saved `tools/list`: the whole JSON-RPC reply, its result, or just the list.
pub fn saved_tools(bytes: &[u8]) -> Result<Vec<Value>, String> {
    let saved = crate::read(bytes)?;
    let list = ["/result/tools", "/tools", ""].into_iter().find_map(|at| saved.pointer(at)?.as_array());
    list.cloned().ok_or("This is not a `tools/list`: it has no list under `tools`.".to_owned())
}

/// The inputs that a server wants in headers too, by the header's name after `Mcp-Param-`.
fn mirrored(schema: &Value, at: &str, headers: &mut BTreeMap<String, String>) {
    for (name, property) in members(&schema["properties"]) {
        let at = pointer_to(at, name);
        headers.extend(property["x-mcp-header"].as_str().map(|header| (header.to_owned(), at.clone())));
        mirrored(property, &at, headers);
    }
}

/// Closed where the server does not say otherwise, because only a closed schema can be priced.
fn input_schema(schema: &Value) -> Result<Value, String> {
    let mut keywords = schema.as_object().ok_or("It has no `inputSchema`.")?.clone();
    keywords.entry("type").or_insert("object".into());
    let says_more = ["anyOf", "oneOf", "allOf", "$ref", "if", "patternProperties", "unevaluatedProperties"]
        .iter()
        .any(|key| keywords.contains_key(*key));
    let is_declared = |name: &Value| name.as_str().is_some_and(|name| schema["properties"].get(name).is_some());
    if keywords.contains_key("properties") && !says_more && items(&schema["required"]).iter().all(is_declared) {
        keywords.entry("additionalProperties").or_insert(false.into());
    }
    Ok(keywords.into())
}

fn tool(listed: &Value, name: &str, path: &str, stateless: bool, folder: &Folder) -> Result<Value, String> {
    if listed["execution"]["taskSupport"] == "required" {
        return Err("It runs only as an MCP task.".to_owned());
    }
    let mut headers = BTreeMap::new();
    mirrored(&listed["inputSchema"], "", &mut headers);
    let headers =
        headers.into_iter().map(|(header, at)| Ok((header, at.try_into()?))).collect::<Result<_, String>>()?;
    let title = [&listed["title"], &listed["annotations"]["title"]]
        .into_iter()
        .find_map(|title| wording(title, TITLE_CHARS_MAX));
    let title = title.unwrap_or_else(|| names::in_words(name));
    // `tidy` leaves the list's own members alone, so the empty input stays.
    let takes_nothing = items(&listed["inputSchema"]["required"]).is_empty();
    Ok(tidy(json!({
        "title": title,
        "description": wording(&listed["description"], DESCRIPTION_CHARS_MAX).unwrap_or(title.clone()),
        "input_schema": input_schema(&listed["inputSchema"])?,
        "send_defaults": (!folder.has_first_form(name)).then_some("priced"),
        "examples": takes_nothing.then(|| json!([{"title": "With no input", "input": {}}])),
        "output": listed.get("outputSchema").map(|schema| json!({"description": "An MCP result. The schema is that of its structuredContent.", "schema": schema})),
        "request": {"method": "POST", "path": path, "mcp": McpCall { tool: name.to_owned(), stateless, headers }},
        "effects": (listed["annotations"]["readOnlyHint"] == true).then_some("read"),
    })))
}

pub fn draft(listed: &[Value], server: &Server, folder: &Folder) -> Result<Draft, String> {
    let url = server
        .url
        .as_deref()
        .or(folder.base_url())
        .ok_or("A saved list does not say where the server is. Give its address with --base-url.")?;
    toolbooth_compiler::check_base_url(url, false)?;
    let named: BTreeMap<&str, &Value> = listed.iter().filter_map(|tool| Some((tool["name"].as_str()?, tool))).collect();
    let operations: Vec<_> = named.keys().map(|name| ((*name).to_owned(), vec![names::snake(name)])).collect();
    let name = server.name.as_ref().unwrap_or(&folder.provider);
    let note = server.auth.as_ref().and_then(|auth| connection::note(&folder.provider, auth));
    let mut draft = Draft {
        provider: tidy(json!({"name": name, "base_url": url.trim_end_matches('/'), "auth": server.auth})),
        tools: Vec::new(),
        skipped: Vec::new(),
        connect: if note.is_some() { Connect::Always } else { Connect::Never },
        notes: note.into_iter().collect(),
        operations: named.keys().map(|name| (*name).to_owned()).collect(),
        base_url: Some(url.to_owned()),
    };
    if named.len() < listed.len() {
        draft.notes.push("Some entries of the list have no name, or another's.".to_owned());
    }
    for ((operation, listed), name) in named.into_iter().zip(names::choose(&operations)) {
        match tool(listed, operation, if url.ends_with('/') { "/" } else { "" }, server.stateless, folder) {
            Ok(source) => {
                draft.tools.push(DraftTool { operation: operation.to_owned(), name, source: source.to_string() })
            }
            Err(reason) => draft.skipped.push((operation.to_owned(), reason)),
        }
    }
    Ok(draft)
}
