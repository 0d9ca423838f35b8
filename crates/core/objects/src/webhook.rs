//! Finds the webhook that an event is for. An alert for the operator goes by way of the directory.

use toolbooth_account::Outgoing;
use toolbooth_auth::secrets::Sealable;
use toolbooth_dispatch::webhook::post;
use toolbooth_platform::{Env, settings};
use toolbooth_protocol::{OperatorCommand, directory};
use toolbooth_webhook::Endpoint;
use toolbooth_wire::{alert::Alert, webhook::WebhookFormat};

/// `None` until it has been set up.
pub fn endpoint(env: &Env) -> Option<Endpoint> {
    let (url, secret) = (env.setting("TOOLBOOTH_WEBHOOK_URL")?, env.setting("TOOLBOOTH_WEBHOOK_SECRET"));
    let format = match env.setting("TOOLBOOTH_WEBHOOK_FORMAT") {
        Some(name) => serde_json::from_value(name.to_lowercase().into()).ok(),
        None => Some(WebhookFormat::for_address(&url)),
    };
    let Some(format) = format else {
        env.log_failure("setting_invalid", "TOOLBOOTH_WEBHOOK_FORMAT is neither `standard` nor `slack`");
        return None;
    };
    (format == WebhookFormat::Slack || secret.is_some()).then_some(Endpoint { url, format, secret })
}

/// Returns whether the alerts are taken care of. With no webhook set, they are dropped.
pub async fn raise(env: &Env, alerts: Vec<Alert>) -> bool {
    alerts.is_empty()
        || endpoint(env).is_none()
        || directory::ask::<()>(env, OperatorCommand::Raise(alerts)).await.is_ok()
}

pub async fn post_for_account(env: &Env, outgoing: &Outgoing) -> Result<u16, &'static str> {
    let owner = (outgoing.account_id.as_str(), outgoing.webhook_id.as_str());
    let endpoint = settings::secrets(env)
        .ok()
        .and_then(|secrets| secrets.unseal_record(Sealable::Webhook, owner, &outgoing.sealed));
    let endpoint = endpoint.ok_or("It was stored under another secret key. Add it again.")?;
    post(env, &endpoint, &outgoing.delivery_id, &outgoing.body).await
}
