//! Paying a seller for one call by x402, versions 1 and 2, in the scheme `exact`. The wallet's key is not known here.

mod offer;
mod payment;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{Exact, Usd, json};

pub use self::{
    offer::{OFFER_BYTES_MAX, OFFER_HEADER, Offer, Refusal},
    payment::{Payment, RECEIPT_HEADERS},
};

/// The secret that holds the wallet's private key.
pub const KEY_SETTING: &str = "TOOLBOOTH_X402_KEY";
/// The secret that holds the address of a node of the chain.
pub const NODE_SETTING: &str = "TOOLBOOTH_X402_RPC_URL";
/// The error of a run that the operator's wallet could not pay for.
pub const WALLET_EMPTY: &str = "WALLET_EMPTY";
/// A token is taken to be a dollar with six decimals, as USDC is.
const UNITS_PER_USD: u64 = 1_000_000;

/// A chain on which USDC is known.
pub struct Network {
    pub chain_id: u64,
    /// As version 1 has it.
    pub name: &'static str,
    pub usdc: &'static str,
    /// In its EIP-712 domain.
    usdc_name: &'static str,
}

pub const BASE: Network =
    Network { chain_id: 8453, name: "base", usdc: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", usdc_name: "USD Coin" };
pub const BASE_SEPOLIA: Network = Network {
    chain_id: 84532,
    name: "base-sepolia",
    usdc: "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
    usdc_name: "USDC",
};

impl Network {
    pub fn known(chain_id: u64) -> Option<Self> {
        [BASE, BASE_SEPOLIA].into_iter().find(|network| network.chain_id == chain_id)
    }
}

/// Of `base`, or of `eip155:8453`.
pub fn chain_id(network: &str) -> Option<u64> {
    let named = [BASE, BASE_SEPOLIA].into_iter().find(|known| known.name.eq_ignore_ascii_case(network));
    named.map(|known| known.chain_id).or_else(|| network.strip_prefix("eip155:")?.parse().ok())
}

/// `0x` and so many bytes in hexadecimal.
fn is_hex(text: &str, bytes: usize) -> bool {
    text.strip_prefix("0x").and_then(|digits| hex::decode(digits).ok()).is_some_and(|decoded| decoded.len() == bytes)
}

/// The protocol's headers are JSON in base64.
fn decoded_header(text: &str) -> Option<Value> {
    json::parse_body(&BASE64_STANDARD.decode(text.trim()).ok()?).ok()
}

pub fn is_address(text: &str) -> bool {
    is_hex(text, 20)
}

pub fn is_transaction(text: &str) -> bool {
    is_hex(text, 32)
}

pub fn dollars(units: u64) -> Option<Usd> {
    Usd::rounded(&Exact::from(units), &Exact::from(UNITS_PER_USD))
}

/// All that the catalog lets the wallet sign for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seller {
    pub chain_id: u64,
    pub asset: String,
    pub pay_to: String,
}
