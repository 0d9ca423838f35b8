//! An OpenAPI document: its references and operations.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use toolbooth_terms::pointer::Pointer;
use toolbooth_wire::text::shorten;
use url::Url;

use super::files::{Fetch, Fetched, Files};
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
    files: Files,
}

pub struct Operation<'a> {
    /// In capitals.
    pub method: String,
    pub path: &'a str,
    pub node: &'a Value,
    pub path_item: &'a Value,
    /// See [`crate::Folder::has_first_form`].
    pub keeps_first_form: bool,
}

impl Operation<'_> {
    pub fn label(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

impl Document {
    pub fn read(main: &Fetched, fetch: Fetch) -> Result<Self, String> {
        let (files, root) = Files::open(main, fetch)?;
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
        Ok(Self { root, version, files })
    }

    #[cfg(test)]
    pub fn alone(text: &str) -> Self {
        let main = Fetched { url: "file:///main".parse().unwrap(), bytes: text.into() };
        Self::read(&main, Box::new(|_| Err("There is no other file.".to_owned()))).unwrap()
    }

    /// The name of what a reference points to, and what is there. In the main file, the name is a JSON Pointer.
    pub fn target(&self, reference: &str) -> Result<(String, &Value), String> {
        let mut links_left = CHAIN_MAX;
        self.follow(reference, &mut links_left)
    }

    /// What is at the end of any references.
    pub fn resolve<'a>(&'a self, node: &'a Value) -> Result<&'a Value, String> {
        let mut links_left = CHAIN_MAX;
        self.follow_all(node, &mut links_left)
    }

    /// What is at the end of these keys. Split documents have references where the specification allows none.
    pub fn at<'a>(&'a self, mut node: &'a Value, keys: &[&str]) -> Result<&'a Value, String> {
        for key in keys {
            node = &self.resolve(node)?[key];
        }
        self.resolve(node)
    }

    /// For what an import can do without.
    pub fn optional(&self, keys: &[&str]) -> &Value {
        self.at(&self.root, keys).unwrap_or(&Value::Null)
    }

    fn follow_all<'a>(&'a self, mut node: &'a Value, links_left: &mut usize) -> Result<&'a Value, String> {
        while let Some(reference) = node["$ref"].as_str() {
            node = self.follow(reference, links_left)?.1;
        }
        Ok(node)
    }

    fn follow(&self, reference: &str, links_left: &mut usize) -> Result<(String, &Value), String> {
        if *links_left == 0 {
            return Err(format!("Its references loop, or chain past the limit of {CHAIN_MAX}."));
        }
        *links_left -= 1;
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let pointer = percent_decode_str(fragment).decode_utf8_lossy().into_owned();
        let is_main = address.is_empty() || address == self.files.home().as_str();
        let file_name = if is_main { String::new() } else { self.files.name(address) };
        let fault = |cause: &str| {
            let mark = if fragment.is_empty() { "" } else { "#" };
            format!("`{}` {cause}", shorten(&format!("{file_name}{mark}{fragment}"), 200))
        };
        let mut node = if is_main {
            &self.root
        } else {
            self.files.get(address).map_err(|cause| fault(&format!("cannot be read. {cause}")))?
        };
        let steps = Pointer::try_from(pointer.clone()).map_err(|_| fault("refers to nothing."))?.steps();
        for step in &steps {
            if child(node, step).is_none() {
                node = self.follow_all(node, links_left)?;
            }
            node = child(node, step).unwrap_or(&Value::Null);
        }
        if node.is_null() || (is_main && steps.is_empty()) {
            return Err(fault("refers to nothing."));
        }
        // A page that says "not found" reads as one YAML string.
        if node.is_string() && steps.is_empty() {
            return Err(fault("is plain text, not JSON or YAML."));
        }
        Ok((format!("{file_name}{pointer}"), node))
    }

    /// Also returns the paths and operations that cannot be read, and why.
    pub fn operations(&self) -> (Vec<Operation<'_>>, Vec<(String, String)>) {
        let mut operations = Vec::new();
        let mut unread = Vec::new();
        let paths = match self.object(&self.root["paths"]) {
            Ok(paths) => paths,
            Err(_) if self.root["paths"].is_null() => &Value::Null,
            Err(reason) => return (operations, vec![("paths".to_owned(), reason)]),
        };
        for (path, item) in members(paths).filter(|(path, _)| !path.starts_with("x-")) {
            let path_item = match self.object(item) {
                Ok(path_item) => path_item,
                Err(reason) => {
                    unread.push((path.clone(), reason));
                    continue;
                }
            };
            for (method, node) in members(path_item).filter(|(key, _)| METHODS.contains(&key.to_lowercase().as_str())) {
                let method = method.to_uppercase();
                match self.object(node) {
                    Ok(node) => operations.push(Operation { method, path, node, path_item, keeps_first_form: false }),
                    Err(reason) => unread.push((format!("{method} {path}"), reason)),
                }
            }
        }
        (operations, unread)
    }

    fn object<'a>(&'a self, node: &'a Value) -> Result<&'a Value, String> {
        let node = self.resolve(node)?;
        if node.is_object() { Ok(node) } else { Err("It is not written as an object.".to_owned()) }
    }

    /// The operation's own, and those of its path that it does not replace.
    pub fn parameters<'a>(&'a self, operation: &Operation<'a>) -> Result<Vec<&'a Value>, String> {
        let lists = [self.at(operation.node, &["parameters"])?, self.at(operation.path_item, &["parameters"])?];
        let declared = lists.into_iter().flat_map(|list| items(list).iter().rev());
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

    /// What a relative address in it starts from.
    pub fn home(&self) -> &Url {
        self.files.home()
    }
}

fn child<'a>(node: &'a Value, step: &str) -> Option<&'a Value> {
    match node {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => node.get(step),
    }
}

/// YAML reads a name such as `1` or `true` as something other than text.
pub fn text(value: &Value) -> String {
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
