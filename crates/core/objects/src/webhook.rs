//! The way of an alert to the operator: to the directory, and from there to the webhook.

use toolbooth_operator::webhook;
use toolbooth_platform::{Env, Outgoing};
use toolbooth_protocol::{OperatorCommand, directory};
use toolbooth_wire::alert::Alert;

const POST_MS: i64 = 10_000;

fn url_and_secret(env: &Env) -> Option<(String, String)> {
    env.setting("TOOLBOOTH_WEBHOOK_URL").zip(env.setting("TOOLBOOTH_WEBHOOK_SECRET"))
}

pub fn is_set_up(env: &Env) -> bool {
    url_and_secret(env).is_some()
}

/// Returns whether the alerts are taken care of. With no webhook set, they are dropped.
pub async fn raise(env: &Env, alerts: Vec<Alert>) -> bool {
    alerts.is_empty() || !is_set_up(env) || directory::ask::<()>(env, OperatorCommand::Raise(alerts)).await.is_ok()
}

/// Returns the status that the webhook answers with.
pub async fn post(env: &Env, alert: &webhook::Outgoing) -> Option<u16> {
    let (url, secret) = url_and_secret(env)?;
    let request = Outgoing::new("POST", &url, &alert.headers(&secret, env.now())?, Some(alert.body.clone().into()));
    Some(env.within(POST_MS, env.send(request)).await?.ok()?.status)
}
