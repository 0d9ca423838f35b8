//! The one authorization of a run. Signing it again gives the same, so it can be spent only once.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbooth_wire::{
    Millis, SECOND_MS, Usd, json,
    run::{PaymentInfo, PaymentStatus},
    text::digest,
};

use super::{Seller, decoded_header, dollars, is_transaction, offer::Accepted};
use crate::reply::Reply;

pub const RECEIPT_HEADERS: [&str; 2] = ["payment-response", "x-payment-response"];
/// A seller settles after its work, and its facilitator wants 6 s left by then.
const SETTLING_MS: i64 = 15 * SECOND_MS;
const LIFE_MS_MAX: i64 = 300 * SECOND_MS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Payment {
    accepted: Accepted,
    payer: String,
    nonce: String,
    expires_at: Millis,
    /// How often it may have left.
    departures: u32,
    status: PaymentStatus,
    transaction: Option<String>,
    /// The seller said that the wallet could not cover it, and there is only the seller's word for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_disputed: bool,
}

impl Payment {
    /// It lasts as long as the seller asks, but hardly longer than the run.
    pub fn new(mut accepted: Accepted, payer: String, run_id: &str, deadline: Millis, now: Millis) -> Self {
        // The seller takes payments with one id for one purchase, so it follows from the run, as the nonce does.
        if let Some(Value::Object(info)) = accepted.envelope.pointer_mut("/extensions/payment-identifier/info") {
            info.insert("id".to_owned(), format!("pay_{}", digest(["x402 id ", run_id].concat(), 32)).into());
        }
        let asked_ms = i64::from(accepted.timeout_s).saturating_mul(SECOND_MS);
        let life_ms = asked_ms.min(deadline.plus(SETTLING_MS).since(now)).min(LIFE_MS_MAX);
        Self {
            accepted,
            payer,
            nonce: format!("0x{}", digest(["x402 ", run_id].concat(), 64)),
            expires_at: now.plus(life_ms).floor(SECOND_MS),
            departures: 0,
            status: PaymentStatus::Pending,
            transaction: None,
            is_disputed: false,
        }
    }

    pub fn payer(&self) -> &str {
        &self.payer
    }

    pub fn nonce(&self) -> &str {
        &self.nonce
    }

    pub fn units(&self) -> u64 {
        self.accepted.units
    }

    pub fn domain(&self) -> &(String, String) {
        &self.accepted.domain
    }

    pub fn expires_at(&self) -> Millis {
        self.expires_at
    }

    /// In seconds, as the chain counts.
    pub fn valid_before(&self) -> u64 {
        self.expires_at.0.unsigned_abs() / 1_000
    }

    pub fn status(&self) -> PaymentStatus {
        self.status
    }

    pub fn is_disputed(&self) -> bool {
        self.is_disputed
    }

    pub fn note_disputed(&mut self) {
        self.is_disputed = true;
    }

    /// It will not be sent again, and its receipt is kept for good.
    pub fn forget_extensions(&mut self) {
        if let Some(fields) = self.accepted.envelope.as_object_mut() {
            fields.remove("extensions");
        }
    }

    pub fn depart(&mut self) {
        self.departures = self.departures.saturating_add(1);
    }

    /// Its last departure is known not to have happened.
    pub fn stay(&mut self) {
        self.departures = self.departures.saturating_sub(1);
    }

    /// Its amount, once it may have left. No reply proves that it was not spent.
    pub fn owed(&self) -> Option<Usd> {
        (self.departures > 0).then(|| dollars(self.units()).unwrap_or(Usd::MAX))
    }

    pub fn note_receipt(&mut self, reply: &Reply) {
        let header = RECEIPT_HEADERS.iter().find_map(|name| reply.header(name));
        let decoded = header.and_then(decoded_header);
        let Some(receipt) = decoded.filter(|receipt| receipt.get("success") == Some(&Value::Bool(true))) else {
            return;
        };
        if let Some(hash) = receipt.get("transaction").and_then(Value::as_str).filter(|hash| is_transaction(hash)) {
            self.note_spent(Some(hash.to_owned()));
        }
    }

    pub fn note_spent(&mut self, transaction: Option<String>) {
        self.status = PaymentStatus::Settled;
        self.transaction = transaction.or(self.transaction.take());
    }

    pub fn note_unspent(&mut self) {
        self.status = PaymentStatus::Unspent;
        self.transaction = None;
    }

    /// The request header that carries it, as a name and a value.
    pub fn header(&self, seller: &Seller, signature: &str) -> (String, String) {
        let authorization = json!({
            "from": self.payer,
            "to": seller.pay_to,
            "value": self.units().to_string(),
            "validAfter": "0",
            "validBefore": self.valid_before().to_string(),
            "nonce": self.nonce,
        });
        let mut fields = self.accepted.envelope.as_object().cloned().unwrap_or_default();
        let name = if fields.contains_key("accepted") { "payment-signature" } else { "x-payment" };
        fields.insert("payload".to_owned(), json!({"signature": signature, "authorization": authorization}));
        (name.to_owned(), BASE64_STANDARD.encode(json::text(&fields)))
    }

    /// For the receipt. `None` if it never left.
    pub fn info(&self, seller: &Seller) -> Option<PaymentInfo> {
        Some(PaymentInfo {
            status: self.status,
            network: format!("eip155:{}", seller.chain_id),
            asset: seller.asset.clone(),
            payer: self.payer.clone(),
            pay_to: seller.pay_to.clone(),
            amount_usd: self.owed()?,
            nonce: self.nonce.clone(),
            expires_at: self.expires_at,
            transaction: self.transaction.clone(),
        })
    }
}
