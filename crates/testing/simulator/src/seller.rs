//! An x402 seller that may raise its price, name another payee, take the money and fail, or hang; and its chain.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_terms::x402::Payment;
use toolbooth_wire::Millis;

use crate::{Checked, Pico};

pub const ASSET: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
pub const PAYEE: &str = "0x00000000000000000000000000000000000000aa";
const PICOS_PER_UNIT: Pico = 1_000_000;

/// One run's dealings.
#[derive(Default)]
pub struct Sale {
    /// In the tool's units, if the offer was one that may be paid.
    fair_price: Option<u32>,
    has_departed: bool,
    /// The units of the payment that the account has let go.
    pub paid: Option<u32>,
    pub is_collected: bool,
    pub found_wallet_empty: bool,
}

impl Sale {
    /// Returns the header of a 402.
    pub fn offer(&mut self, is_paid: bool, rate: Pico, units: u32, random: &mut Rng) -> String {
        let (mut asked, mut payee, mut network) = (units, PAYEE, "eip155:8453");
        let fate = random.u8(..10);
        match fate {
            0 => asked += 1,
            1 => payee = ASSET,
            2 => network = "eip155:1",
            3 => asked = asked.div_ceil(2),
            _ => {}
        }
        if !is_paid {
            self.fair_price = (fate > 2).then_some(asked);
        }
        let amount = (rate * Pico::from(asked) / PICOS_PER_UNIT).to_string();
        let entry = json!({"scheme": "exact", "network": network, "asset": ASSET, "payTo": payee, "amount": amount});
        BASE64_STANDARD.encode(json!({"x402Version": 2, "accepts": [entry]}).to_string())
    }

    /// A payment is leaving the account, whether or not it arrives.
    pub fn departs(&mut self, run_id: &str, payment: &Payment, rate: Pico) -> Checked {
        require!(!std::mem::replace(&mut self.has_departed, true), "{run_id} sent a second payment");
        let fair = self.fair_price.map(|units| rate * Pico::from(units));
        require!(fair == Some(Pico::from(payment.units()) * PICOS_PER_UNIT), "{run_id} signed for what it must not");
        self.paid = self.fair_price;
        Ok(())
    }
}

#[derive(Default)]
pub struct Chain {
    /// By nonce, without its `0x`.
    collected: HashMap<String, bool>,
    /// As the seller that has just refused a payment found it.
    pub is_wallet_empty: bool,
}

impl Chain {
    /// Takes the header of a paid request.
    pub fn present(&mut self, header: &str, is_collected: bool) -> Checked {
        let payment: Value =
            serde_json::from_slice(&BASE64_STANDARD.decode(header).unwrap_or_default()).unwrap_or_default();
        let authorization = &payment["payload"]["authorization"];
        require!(authorization["to"] == PAYEE, "a payment names another payee: {payment}");
        let nonce = authorization["nonce"].as_str().unwrap_or_default().trim_start_matches("0x");
        require!(self.collected.insert(nonce.to_owned(), is_collected).is_none(), "the payment {nonce} came twice");
        Ok(())
    }

    pub fn answer(&self, call: &Value, now: Millis) -> Value {
        const BALANCE_OF: &str = "0x70a08231";
        let data = call["params"][0]["data"].as_str().unwrap_or_default();
        let number = |number: i64| json!(format!("{number:#x}"));
        json!({"result": match call["method"].as_str() {
            Some("eth_chainId") => number(8453),
            Some("eth_getBlockByNumber") => json!({"number": number(1_000), "timestamp": number(now.0 / 1_000)}),
            Some("eth_call") if data.starts_with(BALANCE_OF) => number(if self.is_wallet_empty { 0 } else { i64::MAX }),
            Some("eth_call") => number((self.collected.get(&data[data.len() - 64..]) == Some(&true)).into()),
            _ => json!([]),
        }})
    }
}
