//! An OpenAPI document: its references, operations and servers.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use toolbooth_wire::text::shorten;
use url::Url;

use crate::{items, members};

const CHAIN_MAX: usize = 100;
const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    V2,
    V30,
    V31,
}

pub struct Document {
    pub root: Value,
    pub version: Version,
    /// Where it was fetched from, which relative servers start at.
    pub url: Option<Url>,
}

pub struct Operation<'a> {
    /// In capitals.
    pub method: String,
    pub path: &'a str,
    pub node: &'a Value,
    path_item: &'a Value,
}

impl Operation<'_> {
    pub fn label(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

impl Document {
    pub fn read(bytes: &[u8], url: Option<Url>) -> Result<Self, String> {
        let root = crate::read(bytes)?;
        // YAML reads an unquoted `2.0` as a number.
        let declared = root.get("openapi").or(root.get("swagger")).map(|version| version.to_string().replace('"', ""));
        let version = match declared
            .ok_or("This is not an OpenAPI document: it has neither `openapi` nor `swagger` at its top.")?
        {
            text if text == "2.0" || text == "2" => Version::V2,
            text if text.starts_with("3.0") || text == "3" => Version::V30,
            text if text.starts_with("3.1") => Version::V31,
            other => {
                return Err(format!(
                    "The document is OpenAPI {}. Versions 2.0, 3.0 and 3.1 can be imported.",
                    shorten(&other, 20)
                ));
            }
        };
        Ok(Self { root, version, url })
    }

    /// The JSON Pointer in a reference, and what is there.
    pub fn target(&self, reference: &str) -> Result<(String, &Value), String> {
        let shown = || shorten(reference, 200);
        let fragment = reference
            .strip_prefix('#')
            .ok_or_else(|| format!("`{}` is in another file. Bundle the document into one first.", shown()))?;
        let pointer = percent_decode_str(fragment).decode_utf8_lossy().into_owned();
        match self.root.pointer(&pointer) {
            Some(target) if !pointer.is_empty() => Ok((pointer, target)),
            _ => Err(format!("`{}` refers to nothing.", shown())),
        }
    }

    /// What is at the end of any references.
    pub fn resolve<'a>(&'a self, mut node: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..CHAIN_MAX {
            let Some(reference) = node["$ref"].as_str() else { return Ok(node) };
            node = self.target(reference)?.1;
        }
        Err(format!("Its references loop, or chain past the limit of {CHAIN_MAX}."))
    }

    /// Also returns the paths that cannot be read, and why.
    pub fn operations(&self) -> (Vec<Operation<'_>>, Vec<(String, String)>) {
        let mut operations = Vec::new();
        let mut unread = Vec::new();
        for (path, item) in members(&self.root["paths"]).filter(|(path, _)| !path.starts_with("x-")) {
            match self.resolve(item) {
                Err(reason) => unread.push((path.clone(), reason)),
                Ok(path_item) => operations.extend(
                    members(path_item)
                        .filter(|(key, _)| METHODS.contains(&key.to_lowercase().as_str()))
                        .map(|(method, node)| Operation { method: method.to_uppercase(), path, node, path_item }),
                ),
            }
        }
        (operations, unread)
    }

    /// The operation's own, and those of its path that it does not replace.
    pub fn parameters<'a>(&'a self, operation: &Operation<'a>) -> Result<Vec<&'a Value>, String> {
        let declared = [operation.node, operation.path_item]
            .into_iter()
            .flat_map(|holder| items(&holder["parameters"]).iter().rev());
        let mut seen = std::collections::HashSet::new();
        let mut parameters = Vec::new();
        for parameter in declared {
            let parameter = self.resolve(parameter)?;
            let (place, name) = place_and_name(parameter);
            if place.is_empty() || (name.is_empty() && place != "body") {
                return Err("One of its parameters has no `name` or no `in`.".to_owned());
            }
            let name = if place == "header" { name.to_lowercase() } else { name };
            if seen.insert((place, name)) {
                parameters.push(parameter);
            }
        }
        parameters.reverse();
        Ok(parameters)
    }

    /// The likeliest to be the production API comes first.
    pub fn servers(&self, operation: Option<&Operation<'_>>) -> Vec<String> {
        let written: Vec<String> = match (self.version, self.root["host"].as_str()) {
            (Version::V2, host) => {
                let path = self.root["basePath"].as_str().unwrap_or_default().trim_start_matches('/');
                let schemes =
                    operation.and_then(|operation| operation.node.get("schemes")).unwrap_or(&self.root["schemes"]);
                let is_plain = items(schemes).contains(&"http".into()) && !items(schemes).contains(&"https".into());
                vec![host.map_or(format!("/{path}"), |host| {
                    format!("{}://{host}/{path}", if is_plain { "http" } else { "https" })
                })]
            }
            _ => {
                let holders = operation
                    .into_iter()
                    .flat_map(|operation| [operation.node, operation.path_item])
                    .chain([&self.root]);
                let listed = holders.map(|holder| items(&holder["servers"])).find(|servers| !servers.is_empty());
                listed.map_or(vec!["/".to_owned()], |servers| servers.iter().map(with_defaults).collect())
            }
        };
        let mut urls: Vec<Url> = written
            .iter()
            .filter(|url| !url.contains('{'))
            .filter_map(|url| Url::options().base_url(self.url.as_ref()).parse(url).ok())
            .collect();
        urls.retain(|url| ["http", "https"].contains(&url.scheme()));
        urls.sort_by_key(|url| (url.scheme() != "https", !url.host_str().is_some_and(|host| host.starts_with("api."))));
        urls.iter().map(|url| url.as_str().trim_end_matches('/').to_owned()).collect()
    }
}

fn with_defaults(server: &Value) -> String {
    let url = server["url"].as_str().unwrap_or("{").to_owned();
    let defaults = members(&server["variables"]).filter_map(|(name, variable)| Some((name, variable.get("default")?)));
    defaults.take(CHAIN_MAX).fold(url, |url, (name, default)| {
        url.replacen(&format!("{{{name}}}"), &text(default).replace('{', "%7B"), CHAIN_MAX)
    })
}

/// YAML reads a name such as `1` or `true` as something other than text.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The place is in lower case.
pub fn place_and_name(parameter: &Value) -> (String, String) {
    (text(&parameter["in"]).to_lowercase(), text(&parameter["name"]))
}

/// Some documents quote their booleans.
pub fn is_true(flag: &Value) -> bool {
    *flag == true || flag.as_str().is_some_and(|text| ["true", "yes"].contains(&text.to_lowercase().as_str()))
}
