//! The remote servers of the MCP Registry. It lists neither tools nor prices, so each server is asked for its tools.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolbooth_terms::connector::Auth;
use toolbooth_wire::text::digest;
use url::Url;

use super::{DUPLICATE, Dropped, MALFORMED, Reach, Reason, TITLE_CHARS_MAX, plain_text};
use crate::{Draft, Folder, items, mcp, members, names};

const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";
const NAME_CHARS_MAX: usize = 23;

pub struct Remote {
    provider_id: String,
    /// The registry checks that its publisher owns the part before the slash.
    name: String,
    url: Url,
    auth: Option<Auth>,
}

/// A header that the server needs and that has no fixed value, such as `Bearer {key}`.
fn auth(remote: &Value, provider_id: &str) -> Result<Option<Auth>, Reason> {
    let is_needed = |header: &&Value| {
        header["isRequired"] == true
            || members(&header["variables"]).any(|(_, variable)| variable["isRequired"] == true)
    };
    let needed: Vec<&Value> = items(&remote["headers"]).iter().filter(is_needed).collect();
    let header = match needed[..] {
        [] => return Ok(None),
        [only] => only,
        _ => return Err("needs several headers"),
    };
    let name = header["name"].as_str().ok_or(MALFORMED)?;
    let usual_prefix = if name.eq_ignore_ascii_case("authorization") { "Bearer " } else { "" };
    let prefix =
        header["value"].as_str().and_then(|value| value.split_once('{')).map_or(usual_prefix, |(before, _)| before);
    let secret = names::setting(provider_id, "api key");
    Ok(Some(Auth { secret, header: Some(name.to_owned()), prefix: prefix.to_owned(), ..Auth::default() }))
}

fn address(remote: &Value, reach: Reach) -> Result<Url, Reason> {
    let mut text = remote["url"].as_str().ok_or(MALFORMED)?.to_owned();
    for (name, variable) in members(&remote["variables"]) {
        if let Some(default) = variable["default"].as_str() {
            text = text.replace(&format!("{{{name}}}"), default);
        }
    }
    if text.contains(['{', '?']) {
        return Err("its address has a variable or a query");
    }
    reach.admit(&text)
}

impl Remote {
    fn read(item: &Value, reach: Reach) -> Result<Self, Reason> {
        let server = item.get("server").unwrap_or(item);
        let name = plain_text(&server["name"], TITLE_CHARS_MAX * 3).ok_or(MALFORMED)?;
        let standing = &item["_meta"][OFFICIAL];
        if standing["status"].as_str().is_some_and(|status| status != "active") {
            return Err("deprecated or deleted");
        }
        if standing["isLatest"] == false {
            return Err("an older version");
        }
        let remotes = items(&server["remotes"]);
        let lack = if remotes.is_empty() { "not remote" } else { "no Streamable HTTP" };
        let remote = remotes.iter().find(|remote| remote["type"] == "streamable-http").ok_or(lack)?;
        let short: String =
            names::snake(name.rsplit('/').next().unwrap_or_default()).chars().take(NAME_CHARS_MAX).collect();
        let provider_id = format!("mcp-{short}-{}", digest(&name, 10));
        Ok(Self { url: address(remote, reach)?, auth: auth(remote, &provider_id)?, provider_id, name })
    }

    pub fn provider_id(&self) -> &str {
        &self.provider_id
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// For asking it for its tools.
    pub fn server(&self) -> mcp::Server {
        mcp::Server { auth: self.auth.clone(), ..mcp::Server::default() }
    }

    pub fn draft(&self, tools: &[Value], server: &mcp::Server, folder: &Folder) -> Result<Draft, String> {
        let mut draft = mcp::draft(tools, server, folder)?;
        for (key, value) in [("name", self.name.as_str()), ("listed_in", "MCP Registry"), ("access", "granted")] {
            draft.provider[key] = json!(value);
        }
        Ok(draft)
    }
}

pub fn remotes(list: &[Value], reach: Reach, dropped: &mut Dropped) -> Vec<Remote> {
    let mut by_name: BTreeMap<String, Remote> = BTreeMap::new();
    for item in list {
        let Some(remote) = dropped.unless_dropped(Remote::read(item, reach)) else { continue };
        if by_name.insert(remote.name.clone(), remote).is_some() {
            dropped.count(DUPLICATE, 1);
        }
    }
    by_name.into_values().collect()
}
