//! What a document's OAuth flows become.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Fetched, Options, draft};
use crate::{Connect, Folder};

/// A provider's folder, and the notes of the last import into it.
#[derive(Default)]
struct Shelf {
    files: BTreeMap<String, String>,
    notes: String,
}

impl Shelf {
    fn import(mut self, document: &Value, connect: Option<Connect>) -> Result<Self, String> {
        let files = self.files.iter().map(|(name, text)| (name.clone(), text.clone().into_bytes()));
        let folder = Folder::new("p", files.collect())?;
        let main = Fetched { url: "file:///api.json".parse().unwrap(), bytes: document.to_string().into_bytes() };
        let options = Options { connect, ..Options::default() };
        let draft = draft(&main, Box::new(|_| Err(String::new())), &options, &folder)?;
        let imported = folder.import(draft, true)?;
        assert_eq!(imported.skipped, []);
        self.files.extend(imported.files);
        self.notes = imported.notes.join("\n");
        Ok(self)
    }

    fn source(&self, name: &str) -> Value {
        crate::read(self.files[&format!("{name}.yaml")].as_bytes()).unwrap()
    }
}

fn first(document: &Value) -> Shelf {
    Shelf::default().import(document, None).unwrap()
}

fn code_flow(host: &str) -> Value {
    let flow = json!({"authorizationUrl": format!("{host}/ask"), "tokenUrl": format!("{host}/token")});
    json!({"type": "oauth2", "flows": {"authorizationCode": flow}})
}

/// Each operation is its method and name, and its requirements.
fn document(schemes: Value, operations: &[(&str, Value)]) -> Value {
    let path = |(operation, security): &(&str, Value)| {
        let (method, name) = operation.split_once(' ').unwrap();
        (format!("/{name}"), json!({method: {"operationId": name, "security": security}}))
    };
    json!({
        "openapi": "3.0.3",
        "servers": [{"url": "https://api.p.invalid/v1"}],
        "components": {"securitySchemes": schemes},
        "paths": operations.iter().map(path).collect::<Value>(),
    })
}

#[test]
fn a_flows_addresses_may_be_relative_in_either_version() {
    let cases = [
        ("/o/ask", "https://api.p.invalid/o/ask"),
        ("ask", "https://api.p.invalid/v1/ask"),
        ("//id.p.invalid/ask", "https://id.p.invalid/ask"),
        ("/ask?response_type=code&audience=https://p.invalid", "https://api.p.invalid/ask?audience=https://p.invalid"),
    ];
    for (written, expected) in cases {
        let flow = json!({"type": "oauth2", "flow": "accessCode", "authorizationUrl": written, "tokenUrl": "../token"});
        let old = json!({
            "swagger": "2.0", "host": "api.p.invalid", "basePath": "/v1",
            "securityDefinitions": {"o": flow}, "paths": {"/a": {"get": {}}},
        });
        let new = document(
            json!({"o": {"type": "oauth2", "flows": {"authorizationCode": flow}}}),
            &[("get a", json!([{"o": []}]))],
        );
        for shelf in [first(&old), first(&new)] {
            let oauth = json!({"token_url": "https://api.p.invalid/token", "client_id": "P_CLIENT_ID", "authorization_url": expected});
            assert_eq!(shelf.source("provider")["auth"]["oauth2"], oauth);
            assert!(shelf.notes.contains("ORIGIN/connections/p/callback"));
            assert!(shelf.notes.contains("set P_CLIENT_ID and P_CLIENT_SECRET"));
        }
    }
}

#[test]
fn each_tool_has_the_least_scopes_and_a_first_connection_only_reads() {
    let implicit =
        json!({"type": "oauth2", "flows": {"implicit": {"authorizationUrl": "https://accounts.google.com/ask"}}});
    let schemes = json!({"a": implicit, "b": code_flow("https://accounts.google.com")});
    let any_of = |scopes: &[&str]| scopes.iter().map(|scope| json!({"a": [scope], "b": [scope]})).collect::<Value>();
    let operations = [
        ("get list", any_of(&["all", "modify", "read"])),
        ("get drafts", any_of(&["all", "compose", "modify", "read"])),
        ("post send", any_of(&["all", "compose", "modify", "send"])),
        ("post draft", any_of(&["all", "modify", "compose"])),
        ("delete purge", any_of(&["all"])),
        ("get users", any_of(&["admin.read"])),
        ("get teams", any_of(&["admin.read"])),
        ("get logs", any_of(&["admin.read"])),
        ("get ping", any_of(&["none"])),
    ];
    let shelf = first(&document(schemes, &operations));
    let scopes = ["list", "drafts", "send", "draft", "purge", "ping"].map(|tool| shelf.source(tool)["scopes"].clone());
    assert_eq!(json!(scopes), json!([["read"], ["read"], ["send"], ["compose"], ["all"], []]));
    let provider = shelf.source("provider");
    assert_eq!(provider["auth"]["oauth2"]["scopes"], json!(["read"]));
    assert_eq!(provider["auth"]["oauth2"]["authorization_parameters"]["access_type"], "offline");
    assert!(provider["other_auth"].is_null());
}

#[test]
fn a_token_that_goes_with_another_secret_or_is_of_a_second_flow_is_the_operators() {
    let key = json!({"type": "apiKey", "in": "header", "name": "X-App"});
    let schemes = json!({"rare": code_flow("https://b.invalid"), "main": code_flow("https://a.invalid"), "app": key});
    let operations = [
        ("get a", json!([{"main": ["read"]}])),
        ("get b", json!([{"main": ["read"]}])),
        ("get both", json!([{"main": ["read"], "app": []}])),
        ("get signed", json!([{"main": ["read"]}])),
        ("get second", json!([{"rare": ["read"]}])),
    ];
    let mut whole = document(schemes, &operations);
    whole["paths"]["/signed"]["get"]["parameters"] = json!([{"name": "api_secret", "in": "query", "required": true}]);
    let shelf = first(&whole);
    assert_eq!(shelf.source("provider")["auth"]["oauth2"]["token_url"], "https://a.invalid/token");
    let secrets = ["a", "both", "signed", "second"].map(|tool| shelf.source(tool)["secrets"].clone());
    assert_eq!(json!(secrets), json!([null, ["P_RARE", "P_APP"], ["P_RARE", "P_API_SECRET"], ["P_RARE"]]));
}

#[test]
fn a_way_that_needs_nobody_comes_first_until_the_maintainer_says_otherwise() {
    let mut both_flows = code_flow("https://a.invalid");
    both_flows["flows"]["clientCredentials"] = json!({"tokenUrl": "/token"});
    let with_key = json!({"o": code_flow("https://a.invalid"), "k": {"type": "apiKey", "in": "query", "name": "k"}});
    let documents = [
        document(json!({"o": both_flows}), &[("get a", json!([{"o": ["read"]}]))]),
        document(with_key, &[("get a", json!([{"o": ["read"]}, {"k": []}]))]),
    ];
    let is_connected = |shelf: &Shelf| shelf.source("provider")["auth"]["oauth2"]["authorization_url"].is_string();
    for whole in documents {
        let shelf = first(&whole);
        assert!(!is_connected(&shelf) && shelf.notes.contains("--oauth"));
        let keyed = shelf.files.clone();
        let shelf = shelf.import(&whole, None).unwrap();
        assert_eq!(shelf.files, keyed);
        let shelf = shelf.import(&whole, Some(Connect::Always)).unwrap().import(&whole, None).unwrap();
        assert!(is_connected(&shelf));
        assert_eq!(shelf.source("a")["scopes"], json!(["read"]));
        let shelf = shelf.import(&whole, Some(Connect::Never)).unwrap().import(&whole, None).unwrap();
        assert!(!is_connected(&shelf));
    }
    let flowless = document(json!({}), &[("get a", json!([]))]);
    assert!(Shelf::default().import(&flowless, Some(Connect::Always)).is_err());
}

#[test]
fn a_provider_that_was_imported_with_a_fixed_token_keeps_it() {
    let operations = [("get a", json!([{"o": ["all"]}, {"o": ["read"]}]))];
    let shelf = first(&document(json!({"o": {"type": "oauth2"}}), &operations));
    let before = shelf.files.clone();
    let shelf = shelf.import(&document(json!({"o": code_flow("https://a.invalid")}), &operations), None).unwrap();
    assert_eq!(shelf.files, before);
}

#[test]
fn a_token_url_moves_to_another_server_only_by_the_maintainers_hand() {
    let at = |host: &str| document(json!({"o": code_flow(host)}), &[("get a", json!([{"o": []}]))]);
    let (old, new) = (at("https://a.invalid"), at("https://b.invalid"));
    assert!(first(&old).import(&new, None).err().unwrap().contains("is now https://b.invalid/token"));

    let mut shelf = first(&old).import(&at("https://a.invalid/v2"), None).unwrap();
    let provider = shelf.files.get_mut("provider.yaml").unwrap();
    *provider = provider.replace("a.invalid/v2/token", "b.invalid/token");
    let moved = shelf.import(&new, None).unwrap();
    assert_eq!(moved.source("provider")["auth"]["oauth2"]["authorization_url"], "https://b.invalid/ask");
}
