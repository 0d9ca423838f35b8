//! A scripted x402 seller. It checks no signature; `tests/node/x402.js` has one that does.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{Reply, Script, Setup, catalog::merged, provider};

pub const WALLET_KEY: &str = "0x1111111111111111111111111111111111111111111111111111111111111111";
const PAYEE: &str = "0x00000000000000000000000000000000000000aa";
const USDC: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";

/// Adds the wallet, and `{seller}.flat` at $0.01 for each seller.
pub fn with_sellers(mut setup: Setup, sellers: &[&str]) -> Setup {
    for seller in sellers {
        let source = json!({"name": seller, "base_url": *provider::URL, "access": "shared", "x402": {"pay_to": PAYEE}});
        setup.sources.0.insert(format!("{seller}/provider.json"), source.to_string());
        setup.sources.tool(&format!("{seller}.flat"), json!({}));
    }
    setup.env("TOOLBOOTH_X402_KEY", WALLET_KEY)
}

/// A 402 that asks for $0.01, with `more` in its offer.
pub fn offer(more: Value) -> Reply {
    offer_at("10000", more)
}

/// `units` are millionths of a dollar.
pub fn offer_at(units: &str, more: Value) -> Reply {
    let entry = json!({"scheme": "exact", "network": "eip155:8453", "asset": USDC, "payTo": PAYEE, "amount": units});
    let offer = merged(json!({"x402Version": 2, "accepts": [entry]}), more);
    Reply::json("{}").status(402).header("payment-required", &BASE64_STANDARD.encode(offer.to_string()))
}

/// The reply, with a receipt which says that the seller has collected.
pub fn collected(reply: Reply) -> Reply {
    let receipt = json!({"success": true, "transaction": format!("0x{}", "ab".repeat(32)), "network": "eip155:8453"});
    reply.header("payment-response", &BASE64_STANDARD.encode(receipt.to_string()))
}

impl Script {
    /// It answers a request that has no payment with `offer`, and the others with `paid`.
    pub fn selling(offer: Reply, paid: impl IntoIterator<Item = Reply>) -> Self {
        Self::new([offer]).on(provider::PAID_STEP, paid)
    }

    /// The payments that it was sent, decoded.
    pub fn payments(&self) -> Vec<Value> {
        let headers =
            self.seen_at(provider::PAID_STEP).into_iter().map(|seen| seen.headers["payment-signature"].clone());
        headers.map(|header| serde_json::from_slice(&BASE64_STANDARD.decode(header).unwrap()).unwrap()).collect()
    }
}
