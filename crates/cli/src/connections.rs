//! People's own accounts at providers, and the account's.

use std::{io::IsTerminal, path::Path};

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::{
    answer::Answer,
    failure::{Exit, Failure, Outcome, bad_request},
    gateway::Gateway,
    page::Page,
    show::{self, Column, Screen, inert, plain},
    text_file,
};

const PATH: [&str; 2] = ["v1", "connections"];
const ID_PREFIX: &str = "con_";
const CONNECTIONS: &[Column] = &[
    ("connection", "/connection_id"),
    ("provider", "/provider"),
    ("name", "/name"),
    ("signed in as", "/identity"),
    ("kind", "/kind"),
    ("status", "/status"),
    ("whose", "/person_id"),
];
const CONNECTION: &[Column] = &[
    ("Connection id", "/connection_id"),
    ("Provider", "/provider"),
    ("Name", "/name"),
    ("Kind", "/kind"),
    ("Person id", "/person_id"),
];

#[derive(Args)]
pub struct New {
    provider: String,
    /// Such as work, to tell it from your other accounts there [default: default]
    #[arg(long)]
    name: Option<String>,
    /// Let all of the account's keys and apps use it
    #[arg(long)]
    shared: bool,
    /// Store a key or a token from standard input. For several, give a line of JSON with `secrets` and `variables`
    #[arg(long)]
    with_key: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List yours and the account's or, with `manage`, everyone's
    List(Page),
    /// Print the link that connects a provider, or store a key for it
    Add(New),
    /// End a connection, and revoke it at its provider
    Remove {
        /// A name stands only for your own or the account's
        #[arg(value_name = "NAME|ID")]
        connection: String,
        /// If several have that name
        #[arg(long)]
        provider: Option<String>,
    },
}

/// Which connection a call of a found or described tool would use. `None` if it uses none.
pub fn of_tool(tool: &Value) -> Option<String> {
    let connection = &tool["connection"];
    let Some(name) = connection["name"].as_str() else {
        if connection["choices"].is_array() {
            return Some(format!("one of {}", plain(&connection["choices"])));
        }
        return (tool["needs_connection"] == true).then(|| "needed".to_owned());
    };
    let about = connection["identity"].as_str().into_iter().chain((connection["shared"] == true).then_some("shared"));
    let about: Vec<&str> = about.collect();
    Some(if about.is_empty() { name.to_owned() } else { format!("{name} ({})", about.join(", ")) })
}

fn console_page(gateway: &Gateway) -> String {
    format!("{}/#/connections", gateway.url)
}

/// Only an owner's key can change connections, but a member can in the console.
fn or_in_console(mut failure: Failure, link: &str) -> Failure {
    if failure.body["error"]["code"] == "FORBIDDEN" {
        let message = format!("A member can do this in the console: {link}");
        failure.body["error"]["hints"] = json!([{"code": "CONNECT", "message": message, "params": {"url": link}}]);
    }
    failure
}

/// As the fields of a request. A refusal never quotes it.
fn read_key() -> Outcome<Value> {
    let text = if std::io::stdin().is_terminal() {
        rpassword::prompt_password("Key: ")?
    } else {
        text_file::read(Path::new("-"))?
    };
    match text.trim() {
        "" => Err(bad_request("Standard input has no key.")),
        fields if fields.starts_with('{') => match fields.parse::<Value>() {
            Ok(mut given) => {
                Ok(["secret", "secrets", "variables"].map(|name| (name, given[name].take())).into_iter().collect())
            }
            Err(error) => Err(bad_request(format!("Standard input is not valid JSON: {error}."))),
        },
        key => Ok(json!({"secret": key})),
    }
}

impl New {
    fn link(&self, gateway: &Gateway) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("provider", &self.provider);
        query.extend_pairs(self.name.iter().map(|name| ("name", name)));
        query.extend_pairs(self.shared.then_some(("shared", "true")));
        format!("{}?{}", console_page(gateway), query.finish())
    }

    fn store_key(&self, gateway: &Gateway, screen: &Screen) -> Outcome {
        let mut body = read_key()?;
        // With none of them, the gateway would begin an OAuth flow that no browser could finish.
        if body.as_object().is_some_and(|fields| fields.values().all(Value::is_null)) {
            return Err(bad_request("The JSON must have `secret`, `secrets` or `variables`."));
        }
        body["provider"] = json!(self.provider);
        body["name"] = json!(self.name);
        body["shared"] = json!(self.shared.then_some(true));
        let stored =
            gateway.call("POST", &PATH, body).map_err(|failure| or_in_console(failure, &self.link(gateway)))?;
        screen.show(&stored, |stored| show::fields(&stored["connection"], CONNECTION))
    }

    /// Only the browser that begins an OAuth flow can finish it, so the console begins it.
    fn print_link(&self, gateway: &Gateway, screen: &Screen) -> Outcome {
        let page = gateway.call("GET", &PATH, json!({"limit": 1}))?.json;
        let forms = page["providers"].as_array().map_or(&[][..], Vec::as_slice);
        let Some(form) = forms.iter().find(|form| form["provider"] == self.provider.as_str()) else {
            let message = format!("No provider `{}` takes a connection or a key.", self.provider);
            return Err(Failure::new(Exit::NotFound, message));
        };
        let missing = &form["oauth"]["missing_settings"];
        if missing[0].is_string() {
            eprintln!("warning: Nobody can sign in there until the operator sets {}.", inert(&plain(missing)));
        }
        let link = self.link(gateway);
        screen.show(&Answer::of(json!({"url": link})), |_| {
            if form["oauth"].is_null() {
                eprintln!("It takes a key. Store one from here with --with-key, or in a browser:");
            } else {
                eprintln!("Open this in a browser, and sign in to connect:");
            }
            show::line(&link)
        })
    }
}

fn all(gateway: &Gateway) -> Outcome<Vec<Value>> {
    let mut connections = Vec::new();
    let mut cursor = Value::Null;
    loop {
        let page = gateway.call("GET", &PATH, json!({"cursor": cursor}))?.json;
        connections.extend(page["connections"].as_array().into_iter().flatten().cloned());
        cursor = page["next_cursor"].clone();
        if cursor.is_null() {
            return Ok(connections);
        }
    }
}

/// An owner sees colleagues' connections too, and must not end one of theirs by a name as common as `work`.
fn id_of(name: &str, provider: Option<&str>, gateway: &Gateway) -> Outcome<String> {
    let who = gateway.call("GET", &["v1", "whoami"], ())?.json;
    let is_meant = |connection: &Value| {
        let is_usable = connection["person_id"].is_null() || connection["person_id"] == who["caller"]["person_id"];
        is_usable && connection["name"] == name && provider.is_none_or(|id| connection["provider"] == id)
    };
    let meant: Vec<Value> = all(gateway)?.into_iter().filter(is_meant).collect();
    match &meant[..] {
        [] => Err(Failure::new(Exit::NotFound, format!("Neither you nor the account has a connection `{name}`."))),
        [only] => Ok(plain(&only["connection_id"])),
        several => {
            let told_apart = |one: &Value| format!("{} ({})", plain(&one["connection_id"]), plain(&one["provider"]));
            let ids: Vec<String> = several.iter().map(told_apart).collect();
            Err(bad_request(format!("Several are named `{name}`. Give --provider, or one of {}.", ids.join(", "))))
        }
    }
}

pub fn run(command: Option<Command>, gateway: &Gateway, screen: &Screen) -> Outcome {
    match command.unwrap_or(Command::List(Page::default())) {
        Command::List(page) => {
            let mut listed = gateway.call("GET", &PATH, page)?;
            // Only the table is made from these.
            let connections = listed.json.get_mut("connections").and_then(Value::as_array_mut).into_iter().flatten();
            for whose in connections.filter_map(|one| one.get_mut("person_id")).filter(|id| id.is_null()) {
                *whose = "the account's".into();
            }
            screen.list(&listed, "connections", CONNECTIONS)
        }
        Command::Add(new) if new.with_key => new.store_key(gateway, screen),
        Command::Add(new) => new.print_link(gateway, screen),
        Command::Remove { connection, provider } => {
            let id = match connection.trim() {
                id if id.starts_with(ID_PREFIX) => id.to_owned(),
                name => id_of(&name.to_lowercase(), provider.as_deref(), gateway)?,
            };
            let removed = gateway.call("DELETE", &["v1", "connections", &id], ());
            screen.record(&removed.map_err(|failure| or_in_console(failure, &console_page(gateway)))?, CONNECTION)
        }
    }
}
