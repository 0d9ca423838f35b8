//! What a seller asks for in a 402, and whether the catalog and the hold allow it.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolbooth_wire::{Usd, json, text::shorten};

use super::{Network, Seller, UNITS_PER_USD, chain_id, decoded_header, dollars};

/// Where version 2 has the offer. Version 1 has it in the body.
pub const OFFER_HEADER: &str = "payment-required";
pub const OFFER_BYTES_MAX: usize = 128 * 1024;
/// An entry is stored with the run, and goes back in a header.
const ECHO_BYTES_MAX: usize = 4 * 1024;
/// Node takes 16 KB of headers in all, and this goes beside the entry, in base64.
const EXTENSIONS_BYTES_MAX: usize = 8 * 1024;
const TIMEOUT_S_DEFAULT: u32 = 60;
const REASON_CHARS_MAX: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Offer {
    version: u64,
    accepts: Vec<Value>,
    resource_url: Option<String>,
    #[serde(default)]
    extensions: Map<String, Value>,
    /// Why the seller turned a payment down.
    pub error: Option<String>,
}

/// The entry of an offer that is paid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Accepted {
    pub units: u64,
    pub timeout_s: u32,
    /// The token's name and version in its EIP-712 domain.
    pub domain: (String, String),
    /// What the payment's header has beside the signed payload.
    pub envelope: Value,
}

/// From the least to the most telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// No entry is for the scheme, network and asset.
    Unpayable,
    OtherPayee,
    TooDear(Usd),
}

impl Offer {
    /// One that cannot be read has no entries.
    pub fn read(header: Option<&str>, body: &[u8]) -> Self {
        let from_header = header.and_then(|text| BASE64_STANDARD.decode(text.trim()).ok());
        let Ok(mut offer) = json::parse_body(from_header.as_deref().unwrap_or(body)) else { return Self::default() };
        let text =
            |at: &str, chars_max: usize| offer.pointer(at).and_then(Value::as_str).map(|text| shorten(text, chars_max));
        Self {
            version: offer.get("x402Version").and_then(Value::as_u64).unwrap_or_default(),
            resource_url: text("/resource/url", 2_000),
            error: text("/error", REASON_CHARS_MAX),
            extensions: offer
                .get_mut("extensions")
                .and_then(Value::as_object_mut)
                .map(std::mem::take)
                .map(echoed)
                .unwrap_or_default(),
            accepts: offer.get_mut("accepts").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default(),
        }
    }

    /// A payment that fails as it is settled has its reason in a receipt, and not in a new offer.
    pub fn with_receipt(mut self, header: Option<&str>) -> Self {
        let receipt = header.and_then(decoded_header);
        let reason = receipt.as_ref().and_then(|receipt| receipt.get("errorReason")?.as_str());
        self.error = reason.map(|reason| shorten(reason, REASON_CHARS_MAX)).or(self.error);
        self
    }

    /// Facilitators say `insufficient_funds`, or `invalid_exact_evm_insufficient_balance`.
    pub fn blames_the_wallet(&self) -> bool {
        let reason = self.error.as_deref().unwrap_or_default().to_lowercase().replace(' ', "_");
        ["insufficient_funds", "insufficient_balance"].iter().any(|words| reason.contains(words))
    }

    /// What an honest seller would ask.
    pub fn at_price(seller: &Seller, price: Usd) -> Self {
        let entry = json!({
            "scheme": "exact",
            "network": format!("eip155:{}", seller.chain_id),
            "asset": seller.asset,
            "payTo": seller.pay_to,
            "amount": price.exact().times(&UNITS_PER_USD.into()).to_string(),
            "extra": {"name": "USD Coin"},
        });
        Self { version: 2, accepts: vec![entry], ..Self::default() }
    }

    /// The cheapest entry that pays the catalog's payee no more than `ceiling`.
    pub fn accept(&self, seller: &Seller, ceiling: Usd) -> Result<Accepted, Refusal> {
        let judged: Vec<_> = self.accepts.iter().map(|entry| self.judge(entry, seller, ceiling)).collect();
        let refusal = judged.iter().filter_map(|entry| entry.as_ref().err()).max().copied();
        judged.into_iter().flatten().min_by_key(|accepted| accepted.units).ok_or(refusal.unwrap_or(Refusal::Unpayable))
    }

    fn judge(&self, entry: &Value, seller: &Seller, ceiling: Usd) -> Result<Accepted, Refusal> {
        let text = |at: &str| entry.pointer(at).and_then(Value::as_str);
        let is_payable = text("/scheme") == Some("exact")
            && text("/extra/assetTransferMethod").is_none_or(|method| method == "eip3009")
            && text("/network").and_then(chain_id) == Some(seller.chain_id)
            && text("/asset").is_some_and(|asset| asset.eq_ignore_ascii_case(&seller.asset));
        let (amount, mut envelope) = match self.version {
            1 if is_payable => {
                (text("/maxAmountRequired"), json!({"x402Version": 1, "scheme": "exact", "network": text("/network")}))
            }
            2 if is_payable => (text("/amount"), self.envelope_of(entry)),
            _ => return Err(Refusal::Unpayable),
        };
        if !text("/payTo").is_some_and(|payee| payee.eq_ignore_ascii_case(&seller.pay_to)) {
            return Err(Refusal::OtherPayee);
        }
        let digits = amount.filter(|text| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()));
        let units: u64 = digits.ok_or(Refusal::Unpayable)?.parse().map_err(|_| Refusal::TooDear(Usd::MAX))?;
        let asked = dollars(units).unwrap_or(Usd::MAX);
        if asked > ceiling {
            return Err(Refusal::TooDear(asked));
        }
        if json::text(&envelope).len() > ECHO_BYTES_MAX {
            return Err(Refusal::Unpayable);
        }
        if let (2, Some(fields), false) = (self.version, envelope.as_object_mut(), self.extensions.is_empty()) {
            fields.insert("extensions".to_owned(), self.extensions.clone().into());
        }
        let usual_name = Network::known(seller.chain_id).map(|network| network.usdc_name);
        let name = text("/extra/name").or(usual_name).ok_or(Refusal::Unpayable)?;
        let timeout_s = entry.get("maxTimeoutSeconds").and_then(Value::as_u64);
        Ok(Accepted {
            units,
            timeout_s: timeout_s.map_or(TIMEOUT_S_DEFAULT, |seconds| seconds.try_into().unwrap_or(u32::MAX)),
            domain: (shorten(name, 100), shorten(text("/extra/version").unwrap_or("2"), 100)),
            envelope,
        })
    }

    fn envelope_of(&self, entry: &Value) -> Value {
        match &self.resource_url {
            Some(url) => json!({"x402Version": 2, "resource": {"url": url}, "accepted": entry}),
            None => json!({"x402Version": 2, "accepted": entry}),
        }
    }
}

/// A payment of version 2 must have the seller's extensions. Where they are too much for a header, the largest go.
fn echoed(extensions: Map<String, Value>) -> Map<String, Value> {
    let mut by_size: Vec<(usize, (String, Value))> =
        extensions.into_iter().map(|entry| (json::text(&entry).len(), entry)).collect();
    by_size.sort_by_key(|(bytes, _)| *bytes);
    let mut total = 0usize;
    let fits = |(bytes, _): &(usize, _)| {
        total = total.saturating_add(*bytes);
        total <= EXTENSIONS_BYTES_MAX
    };
    by_size.into_iter().take_while(fits).map(|(_, entry)| entry).collect()
}

#[cfg(test)]
mod tests {
    use super::{super::BASE, *};

    #[test]
    fn whatever_is_offered_only_the_catalogs_network_asset_and_payee_are_paid_within_the_ceiling() {
        let seller = Seller { chain_id: 8453, asset: BASE.usdc.to_owned(), pay_to: format!("0x{}", "aB".repeat(20)) };
        let mut random = fastrand::Rng::with_seed(1);
        let mut paid = 0;
        for _ in 0..3_000 {
            let version = random.u64(1..=2);
            let mut pick = |right: [&str; 2], wrong: &[&str]| {
                let is_right = random.u8(..4) > 0;
                (random.choice(if is_right { &right[..] } else { wrong }).unwrap().to_string(), is_right)
            };
            let fields = [
                ("scheme", pick(["exact", "exact"], &["upto", ""])),
                ("network", pick(["base", "eip155:8453"], &["base-sepolia", "eip155:1", "solana"])),
                ("asset", pick([BASE.usdc, &BASE.usdc.to_lowercase()], &["0x00", ""])),
                ("payTo", pick([&seller.pay_to, &seller.pay_to.to_lowercase()], &[BASE.usdc, ""])),
                (
                    if version == 1 { "maxAmountRequired" } else { "amount" },
                    pick(["2000", "1"], &["2001", "-1", "+5", "0.5", "1e3", "", "99999999999999999999999"]),
                ),
            ];
            let entry: Value = fields.iter().map(|(name, (value, _))| (*name, value.as_str())).collect();
            let offer =
                Offer::read(None, json!({"x402Version": version, "accepts": [null, entry]}).to_string().as_bytes());
            let accepted = offer.accept(&seller, "0.002".parse().unwrap());
            assert_eq!(accepted.is_ok(), fields.iter().all(|(_, (_, is_right))| *is_right), "{entry}");
            paid += usize::from(accepted.is_ok());
        }
        assert!(paid > 300);
    }
}
