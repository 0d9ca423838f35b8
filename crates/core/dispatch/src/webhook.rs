//! Posts an event to a webhook: the operator's, or an account's own.

use toolbooth_platform::{Env, Outgoing, settings};
use toolbooth_webhook::{Endpoint, Post};
use toolbooth_wire::SECOND_MS;

pub const POST_MS: i64 = 10 * SECOND_MS;

/// Returns the status that it answers with, or why there was none. It goes only to the public network, follows no
/// redirect and reads nothing of the reply.
pub async fn post(env: &Env, endpoint: &Endpoint, id: &str, event: &str) -> Result<u16, &'static str> {
    let Post { mut headers, body } = endpoint.post(id, event, env.now()).ok_or("Its secret is not valid.")?;
    headers.push(("user-agent", settings::user_agent(env)));
    let request = Outgoing::new("POST", &endpoint.url, &headers, Some(body.into()));
    let answer = env.within(POST_MS, env.send(request)).await.ok_or("It did not answer in time.")?;
    answer.map(|exchange| exchange.status).map_err(|_| "It could not be reached, or its address is not public.")
}
