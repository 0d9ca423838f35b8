//! The addresses that a document's operations are called at, and the variables in them.

use std::collections::BTreeMap;

use serde_json::Value;
use toolbooth_terms::{connector::Variable, request::placeholders};
use url::Url;

use super::{
    document::{Document, Operation, Version, text},
    files::is_on_the_web,
};
use crate::{items, names};

const VARIABLES_MAX: usize = 20;

pub struct Server {
    pub url: String,
    pub variables: BTreeMap<String, Variable>,
}

pub struct Servers<'a> {
    document: &'a Document,
    provider: &'a str,
    /// Otherwise each is replaced by its default.
    keeps_variables: bool,
}

impl<'a> Servers<'a> {
    pub fn new(document: &'a Document, provider: &'a str, keeps_variables: bool) -> Self {
        Self { document, provider, keeps_variables }
    }

    /// The likeliest to be the production API comes first.
    pub fn of(&self, operation: Option<&Operation<'_>>) -> Vec<Server> {
        let mut servers: Vec<Server> = match self.document.version {
            Version::V2 => self.fixed(&self.under_host(operation)).into_iter().collect(),
            _ => match self.listed(operation) {
                Some(listed) => listed.iter().filter_map(|server| self.read(server)).collect(),
                None => self.fixed("/").into_iter().collect(),
            },
        };
        servers.sort_by_key(|server| (!server.url.starts_with("https"), !server.url.contains("://api.")));
        servers
    }

    fn under_host(&self, operation: Option<&Operation<'_>>) -> String {
        let root = &self.document.root;
        let path = root["basePath"].as_str().unwrap_or_default().trim_start_matches('/');
        let schemes = items(operation.and_then(|operation| operation.node.get("schemes")).unwrap_or(&root["schemes"]));
        let is_plain = schemes.contains(&"http".into()) && !schemes.contains(&"https".into());
        match root["host"].as_str() {
            Some(host) => format!("{}://{host}/{path}", if is_plain { "http" } else { "https" }),
            None => format!("/{path}"),
        }
    }

    fn listed<'o>(&self, operation: Option<&Operation<'o>>) -> Option<&'o [Value]>
    where
        'a: 'o,
    {
        let own = operation.into_iter().flat_map(|operation| [operation.node, operation.path_item]);
        let lists = own.chain([&self.document.root]).filter_map(|parent| self.document.at(parent, &["servers"]).ok());
        lists.map(items).find(|servers| !servers.is_empty())
    }

    fn read(&self, server: &Value) -> Option<Server> {
        let template = server["url"].as_str()?;
        let declared = &server["variables"];
        if self.keeps_variables
            && let Some(server) = self.with_variables(template, declared)
        {
            return Some(server);
        }
        self.fixed(&with_defaults(template, declared, |_| true))
    }

    fn fixed(&self, written: &str) -> Option<Server> {
        if written.contains('{') {
            return None;
        }
        let url = Url::options().base_url(Some(self.document.home())).parse(written).ok().filter(is_on_the_web)?;
        Some(Server { url: url.as_str().trim_end_matches('/').to_owned(), variables: BTreeMap::new() })
    }

    /// `None` if no variable is left once the scheme, port and path have their defaults, or one could change the domain.
    fn with_variables(&self, template: &str, declared: &Value) -> Option<Server> {
        let host = template.split_once("://")?.1.split(['/', ':']).next()?;
        let in_host: Vec<&str> = placeholders(host).collect();
        let url = with_defaults(template, declared, |name| !in_host.contains(&name)).trim_end_matches('/').to_owned();
        let variables = self.variables_in(&url, declared);
        let is_usable = (1..=VARIABLES_MAX).contains(&variables.len())
            && toolbooth_compiler::check_base_url(&url, false).is_ok()
            && variables.values().flat_map(|variable| &variable.values).all(|value| Variable::can_be_listed(value));
        is_usable.then_some(Server { url, variables })
    }

    /// A default with no list of values is most often a stand-in like `your-company`, which must not be sent a key.
    pub fn variables_in(&self, url: &str, declared: &Value) -> BTreeMap<String, Variable> {
        let variable = |name: &str| {
            let values: Vec<String> = items(&declared[name]["enum"]).iter().map(text).collect();
            let default = declared[name].get("default").map(text).filter(|default| values.contains(default));
            (name.to_owned(), Variable { setting: names::setting(self.provider, name), default, values })
        };
        placeholders(url).map(variable).collect()
    }
}

/// An address of an authorization server can be relative to the API's.
pub fn oauth_url(written: &Value, base_url: &str) -> Option<String> {
    let written = written.as_str().map(str::trim).filter(|url| !url.is_empty())?;
    let url = if written.split('?').next()?.contains("://") {
        written.to_owned()
    } else if written.starts_with("//") {
        format!("{}:{written}", base_url.split(':').next()?)
    } else if written.starts_with('/') {
        let origin: Vec<&str> = base_url.split('/').take(3).collect();
        format!("{}{written}", origin.join("/"))
    } else if base_url.contains('{') {
        format!("{base_url}/{written}")
    } else {
        Url::parse(&format!("{base_url}/")).ok()?.join(written).ok()?.into()
    };
    toolbooth_compiler::check_token_url(&url, false).is_ok().then_some(url)
}

fn with_defaults(template: &str, declared: &Value, is_replaced: impl Fn(&str) -> bool) -> String {
    let mut url = template.to_owned();
    for name in placeholders(template).take(VARIABLES_MAX).filter(|name| is_replaced(name)) {
        if let Some(default) = declared[name].get("default") {
            url = url.replacen(&format!("{{{name}}}"), &text(default).replace('{', "%7B"), 1);
        }
    }
    url
}
