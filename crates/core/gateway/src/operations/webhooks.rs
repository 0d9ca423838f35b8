//! Adds and tests an account's own webhooks.

use toolbooth_auth::secrets::Sealable;
use toolbooth_dispatch::webhook::POST_MS;
use toolbooth_oauth::is_loopback;
use toolbooth_platform::{Env, settings};
use toolbooth_protocol::Command;
use toolbooth_webhook::{Endpoint, new_secret};
use toolbooth_wire::{
    ApiError,
    limits::WEBHOOK_URL_CHARS_MAX,
    webhook::{NewWebhook, WebhookEvent, WebhookFormat, WebhookInfo},
};
use url::Url;

use super::{call::Call, output::Output};
use crate::gateway::Gateway;

/// The runtime keeps it from private addresses each time that it is called.
fn checked_url(env: &Env, text: &str) -> Result<Url, ApiError> {
    let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none();
    let is_safe = |url: &Url| if is_loopback(url) { settings::is_development(env) } else { url.scheme() == "https" };
    let url =
        Url::parse(text.trim()).ok().filter(|url| is_plain(url) && is_safe(url) && text.len() <= WEBHOOK_URL_CHARS_MAX);
    let rule =
        format!("must be a public https:// address of up to {WEBHOOK_URL_CHARS_MAX} characters, with no user name");
    url.ok_or_else(|| ApiError::invalid("url", rule))
}

/// The webhook with its secret, and its endpoint sealed.
fn prepare(env: &Env, call: &Call) -> Result<(WebhookInfo, String), ApiError> {
    let new: NewWebhook = call.arguments()?;
    let url = checked_url(env, &new.url)?;
    let format = new.format.unwrap_or(WebhookFormat::for_address(url.as_str()));
    let secret = (format == WebhookFormat::Standard).then(|| env.random().map(new_secret)).transpose()?;
    let webhook = WebhookInfo {
        webhook_id: format!("whk_{}", env.nonce::<8>()?),
        name: new
            .name
            .filter(|name| !name.trim().is_empty())
            .unwrap_or_else(|| url.host_str().unwrap_or_default().to_owned()),
        origin: url.origin().ascii_serialization(),
        format,
        events: new.events.unwrap_or(WebhookEvent::USUAL.to_vec()),
        created_at: env.now(),
        secret: secret.clone(),
    };
    let (endpoint, owner) =
        (Endpoint { url: url.into(), format, secret }, (call.account()?.0, webhook.webhook_id.as_str()));
    let sealed = settings::secrets(env)?.seal_record(Sealable::Webhook, owner, &endpoint, env.random()?);
    Ok((webhook, sealed.ok_or_else(|| env.bug("a webhook could not be sealed"))?))
}

pub async fn create(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let (mut webhook, sealed) = call.checked(gateway, prepare(&gateway.env, call)).await?;
    let secret = webhook.secret.take();
    Ok(Output::of(&WebhookInfo { secret, ..call.ask(gateway, Command::AddWebhook { webhook, sealed }).await? }))
}

/// Another delivery may be under way before it.
pub async fn test(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    // Another delivery may be ahead of it.
    const WAIT_MS: u32 = 2 * POST_MS as u32;
    call.ask_and_wait(gateway, call.as_command(), WAIT_MS).await.map(Output::relayed)
}
