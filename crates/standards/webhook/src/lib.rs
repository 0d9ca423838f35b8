//! What is posted to a webhook, and when it is tried again. The operator's and the accounts' are the same in this.

mod slack;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::BASE64_STANDARD,
};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Sha256;
use toolbooth_wire::{Millis, SECOND_MS, webhook::WebhookFormat};

/// Waits double from 15 s, so the last try comes about half an hour after the first.
const TRIES_MAX: u32 = 8;
pub const FIRST_RETRY_MS: i64 = 15 * SECOND_MS;

/// Where events go. Its address can be as secret as its secret.
#[derive(Serialize, Deserialize)]
pub struct Endpoint {
    pub url: String,
    pub format: WebhookFormat,
    /// Only the standard format is signed.
    pub secret: Option<String>,
}

pub struct Post {
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

/// An event as it is stored, which is the body of the standard format.
pub fn event(kind: impl Serialize, data: &Value, now: Millis) -> String {
    json!({"type": kind, "timestamp": now, "data": data}).to_string()
}

/// `None` if the try that has just been made was the last.
pub fn next_try(tries_made: u32, now: Millis) -> Option<Millis> {
    (tries_made < TRIES_MAX).then(|| now.plus(FIRST_RETRY_MS << tries_made.saturating_sub(1)))
}

pub fn new_secret(random: [u8; 24]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(random))
}

/// The official libraries decode a secret from base64, with or without `whsec_` and padding. They refuse any other, so
/// one that has no prefix and is not base64 signs as the text that it is.
fn key(secret: &str) -> Option<Vec<u8>> {
    let lenient = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let base64 = GeneralPurpose::new(&alphabet::STANDARD, lenient.with_decode_allow_trailing_bits(true));
    match secret.strip_prefix("whsec_") {
        Some(encoded) => base64.decode(encoded).ok(),
        None => Some(base64.decode(secret).unwrap_or_else(|_| secret.into())),
    }
}

impl Endpoint {
    /// `id` is the same on every try. `None` if the secret is not valid.
    pub fn post(&self, id: &str, event: &str, now: Millis) -> Option<Post> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        if self.format == WebhookFormat::Slack {
            return Some(Post { headers, body: slack::message(&serde_json::from_str(event).ok()?).to_string() });
        }

        let seconds = (now.0 / SECOND_MS).to_string();
        let mac = Hmac::<Sha256>::new_from_slice(&key(self.secret.as_ref()?)?).ok()?;
        let signature = mac.chain_update(format!("{id}.{seconds}.{event}")).finalize().into_bytes();
        headers.extend([
            ("webhook-id", id.to_owned()),
            ("webhook-timestamp", seconds),
            ("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature))),
        ]);
        Some(Post { headers, body: event.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_webhook_has_one_signature() {
        // HMAC-SHA256 of `msg_1.1700000000.{}`, from Python's `hmac`.
        const BY_SECRET_KEY: &str = "v1,TpMXpgJuEDtGUWHqKf6XWi0wxEzYiEcb+5b+I3hEmU4=";
        const BY_HOOK_SECRET: &str = "v1,9p69y0/gE+Vxz+huwys+rNEkv53MLFDgEM3yMeUkg9A=";
        let cases = [
            ("whsec_c2VjcmV0LWtleQ==", Some(BY_SECRET_KEY)),
            ("whsec_c2VjcmV0LWtleQ", Some(BY_SECRET_KEY)),
            ("c2VjcmV0LWtleQ==", Some(BY_SECRET_KEY)),
            ("c2VjcmV0LWtleQ", Some(BY_SECRET_KEY)),
            ("hook secret", Some(BY_HOOK_SECRET)),
            ("whsec_hook secret", None),
        ];
        for (secret, expected) in cases {
            let endpoint =
                Endpoint { url: String::new(), format: WebhookFormat::Standard, secret: Some(secret.to_owned()) };
            let signature = endpoint
                .post("msg_1", "{}", Millis(1_700_000_000_999))
                .and_then(|mut post| Some(post.headers.pop()?.1));
            assert_eq!(signature.as_deref(), expected, "{secret}");
        }
    }
}
