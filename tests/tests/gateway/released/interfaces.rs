//! Routes, fields, MCP tools, flags and catalog keys.

use std::{collections::BTreeMap, path::Path, process::Command};

use serde_json::{Value, json};
use toolbooth_tests::{
    Client, Gateway,
    process::{cli, root, xtask},
};

use super::{
    Release,
    narrowing::{Comparison, Flow},
};

pub const SOURCE_KINDS: [&str; 4] = ["operator", "provider", "taxonomy", "tool"];

pub async fn mcp_tools(client: &Client) -> Value {
    let listing = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    client.post("/mcp", listing).await.ok()["result"]["tools"].clone()
}

pub fn source_schema(kind: &str) -> Value {
    std::fs::read_to_string(root().join(format!("schemas/{kind}.schema.json"))).unwrap().parse().unwrap()
}

/// The help of both programs and all their subcommands, by command line.
pub fn help_pages() -> BTreeMap<String, String> {
    let mut pages = BTreeMap::new();
    add_help(&cli(), "toolbooth", &mut pages);
    add_help(&xtask(), "xtask", &mut pages);
    pages
}

fn add_help(program: &Path, line: &str, pages: &mut BTreeMap<String, String>) {
    let mut command = Command::new(program);
    // A help page shows the values of its variables.
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TOOLBOOTH_")) {
        command.env_remove(name);
    }
    let output = command.args(line.split(' ').skip(1)).arg("-h").output().unwrap();
    assert!(output.status.success(), "{line}");
    let help = String::from_utf8(output.stdout).unwrap();
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in commands.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help") {
        add_help(program, &format!("{line} {name}"), pages);
    }
    pages.insert(line.to_owned(), help);
}

/// The flags, arguments, variables and listed values of a help page.
fn offered(help: &str) -> Vec<String> {
    let mut offered = Vec::new();
    for line in help.lines().map(str::trim).filter(|line| line.starts_with(['-', '<', '['])) {
        let (names, description) = line.split_once("  ").unwrap_or((line, ""));
        offered.extend(names.split([',', ' ']).filter(|name| name.starts_with('-')).map(String::from));
        for label in ["[env: ", "[possible values: "] {
            let Some((_, rest)) = description.split_once(label) else { continue };
            offered.extend(rest.split(']').next().unwrap().split(", ").map(|value| format!("{label}{value}]")));
        }
    }
    offered
}

/// What the usage line says must be given.
fn required(help: &str) -> usize {
    let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap();
    usage.split(' ').filter(|word| word.starts_with('<')).count()
}

fn operation_losses(old_document: &Value, new_document: &Value, path: &str, method: &str) -> Vec<String> {
    let at = format!("{method} {path}");
    let old = &old_document["paths"][path][method];
    let new = &new_document["paths"][path][method];
    if new.is_null() {
        return vec![format!("{at} is gone")];
    }
    let sent = Comparison { old: old_document, new: new_document, flow: Flow::Sent };
    let received = Comparison { flow: Flow::Received, ..sent };
    let mut losses = sent.losses(&parameters(old), &parameters(new), &at);
    let body = |holder: &Value| holder["content"]["application/json"]["schema"].clone();
    losses.extend(sent.losses(&body(&old["requestBody"]), &body(&new["requestBody"]), &at));
    for (status, response) in old["responses"].as_object().unwrap() {
        match new["responses"].get(status) {
            Some(now) => losses.extend(received.losses(&body(response), &body(now), &format!("{at} {status}"))),
            None => losses.push(format!("{at} never answers {status}")),
        }
    }
    if old["operationId"] != new["operationId"] {
        losses.push(format!("{at} has another operationId"));
    }
    let ways_in = |operation: &Value| operation["security"].as_array().unwrap().clone();
    let closed = ways_in(old).into_iter().filter(|way| !ways_in(new).contains(way));
    losses.extend(closed.map(|way| format!("{at} no longer takes {way}")));
    losses
}

/// An operation's parameters, as the schema of one object.
fn parameters(operation: &Value) -> Value {
    let mut schema = json!({"properties": {}, "required": []});
    for parameter in operation["parameters"].as_array().unwrap() {
        let name = parameter["name"].as_str().unwrap();
        schema["properties"][name] = parameter["schema"].clone();
        if parameter["required"] == true {
            schema["required"].as_array_mut().unwrap().push(name.into());
        }
    }
    schema
}

#[tokio::test]
async fn no_route_or_field_is_removed_or_narrowed() {
    let new = Gateway::shared().anonymous().get("/openapi.json").await.ok();
    for release in Release::all() {
        let old = release.json("openapi.json");
        let mut losses = Vec::new();
        for (path, methods) in old["paths"].as_object().unwrap() {
            for method in methods.as_object().unwrap().keys() {
                losses.extend(operation_losses(&old, &new, path, method));
            }
        }
        assert_eq!(losses, [""; 0]);
    }
}

#[tokio::test]
async fn no_mcp_tool_or_argument_is_removed_or_narrowed() {
    let tools = mcp_tools(&Gateway::shared().anonymous()).await;
    for release in Release::all() {
        for old in release.json("mcp-tools.json").as_array().unwrap() {
            let name = old["name"].as_str().unwrap();
            let new = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).expect(name);
            let comparison = Comparison { old, new, flow: Flow::Sent };
            assert_eq!(comparison.losses(&old["inputSchema"], &new["inputSchema"], name), [""; 0]);
        }
    }
}

#[test]
fn no_catalog_key_is_removed_or_narrowed() {
    for release in Release::all() {
        for kind in SOURCE_KINDS {
            let old = &release.json("source-schemas.json")[kind];
            let new = &source_schema(kind);
            assert_eq!(Comparison { old, new, flow: Flow::Sent }.losses(old, new, kind), [""; 0]);
        }
    }
}

#[test]
fn no_command_or_flag_is_removed_or_newly_required() {
    let pages = help_pages();
    for release in Release::all() {
        for (line, old) in release.json("help.json").as_object().unwrap() {
            let old = old.as_str().unwrap();
            let new = pages.get(line).expect(line);
            let lost: Vec<String> = offered(old).into_iter().filter(|name| !offered(new).contains(name)).collect();
            assert_eq!(lost, [""; 0], "{line}");
            assert!(required(new) <= required(old), "{line} requires more");
        }
    }
}
