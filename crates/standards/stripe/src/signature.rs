//! The `Stripe-Signature` header of a webhook.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use toolbooth_wire::{ApiError, Millis, SECOND_MS};

const HEADER: &str = "Stripe-Signature";
/// Either way. Stripe signs each retry anew.
const TOLERANCE_S: u64 = 300;

fn values<'a>(header: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = header.split(',').filter_map(|pair| pair.trim().split_once('='));
    pairs.filter(move |(own, _)| *own == name).map(|(_, value)| value)
}

/// While a secret is being replaced, the header has a signature for each.
pub fn check_signature(header: &str, body: &[u8], secret: &str, now: Millis) -> Result<(), ApiError> {
    let forged = || ApiError::invalid(HEADER, "is missing, or was not made with TOOLBOOTH_STRIPE_WEBHOOK_SECRET");
    let time = values(header, "t").next().ok_or_else(forged)?;
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).map_err(|_| forged())?;
    let mac = mac.chain_update(time).chain_update(".").chain_update(body);
    let mut signatures = values(header, "v1").filter_map(|signature| hex::decode(signature).ok());
    if !signatures.any(|signature| mac.clone().verify_slice(&signature).is_ok()) {
        return Err(forged());
    }
    let signed_at_s: i64 = time.parse().map_err(|_| forged())?;
    if signed_at_s.abs_diff(now.0 / SECOND_MS) > TOLERANCE_S {
        return Err(ApiError::invalid(HEADER, format!("must have been made within {TOLERANCE_S} s of now")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fresh_signature_of_the_very_body_passes() {
        let good = "v1=35495024f4ef3f94e5a93e22221544c4b75e9a42300cd965ab81cb85cd994e91";
        let cases = [
            (format!("t=1700000000,{good}"), "{}", 0, true),
            (format!("t=1700000000,v1=00,v0=11,{good}"), "{}", 300_000, true),
            (format!("t=1700000000,{good}"), "{}", 301_000, false),
            (format!("t=1700000000,{good}"), "{}", -301_000, false),
            (format!("t=1700000000,{good}"), "{ }", 0, false),
            (format!("t=1700000001,{good}"), "{}", 0, false),
            (format!("t=1700000000,{}", good.replace("v1", "v0")), "{}", 0, false),
            ("t=1700000000,v1=".to_owned(), "{}", 0, false),
            (String::new(), "{}", 0, false),
        ];
        for (header, body, age_ms, passes) in cases {
            let now = Millis(1_700_000_000_000).plus(age_ms);
            assert_eq!(check_signature(&header, body.as_bytes(), "whsec_test", now).is_ok(), passes, "{header}");
        }
    }
}
