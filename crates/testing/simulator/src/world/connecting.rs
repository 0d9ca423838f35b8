//! What a person does before the request that connects or disconnects. No fault touches it.

use serde_json::{Value, json};
use toolbooth_testbed::TestRequest;

use super::{
    edge::{SHELTERED, parameter, send},
    state::World,
};
use crate::{
    acts::{Act, Owner},
    client::{from_console, request},
    tools::Tool,
};

fn request_of(
    world: &World,
    account_id: &str,
    owner: Owner,
    (method, path): (&str, &str),
    body: &Value,
) -> TestRequest {
    let client = &world.state().accounts[account_id].client;
    match owner {
        Owner::Account => request(&client.owners_key, method, path, body),
        Owner::Member => from_console(&client.members_cookie, method, path, body),
    }
}

/// The request by which the provider sends the browser back. `None` if the flow could not be begun.
pub async fn connect(world: &World, account_id: &str, owner: Owner) -> Option<(Act, TestRequest)> {
    world.scheduler.set_tag(SHELTERED);
    let provider = Tool::Connected.provider();
    let beginning = request_of(world, account_id, owner, ("POST", "/v1/connections"), &json!({"provider": provider}));
    let begun = send(world, beginning).await;
    let state = parameter(begun.body["authorization_url"].as_str()?, "state");
    let grant = world.state().grantor.consent(account_id, owner);
    let path = format!("/connections/{provider}/callback?code={grant}&state={state}");
    Some((Act::Connect(owner, Some(grant)), from_console(&begun.cookie("connecting"), "GET", &path, &Value::Null)))
}

/// `None` if there is no such connection.
pub async fn disconnect(world: &World, account_id: &str, owner: Owner) -> Option<(Act, TestRequest)> {
    world.scheduler.set_tag(SHELTERED);
    let listed = send(world, request_of(world, account_id, owner, ("GET", "/v1/connections"), &Value::Null)).await.body;
    let is_it = |found: &&Value| found["kind"] == "oauth" && found["person_id"].is_null() == (owner == Owner::Account);
    let id = listed["connections"].as_array()?.iter().find(is_it)?["connection_id"].as_str()?;
    let ending = request_of(world, account_id, owner, ("DELETE", &format!("/v1/connections/{id}")), &Value::Null);
    Some((Act::Disconnect(owner), ending))
}
