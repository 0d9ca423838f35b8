//! The JSON-RPC calls that tell whether a payment was spent.

use serde_json::{Value, json};
use toolbooth_terms::x402::{Payment, Seller, is_transaction};

use crate::{hex_text, hex_word, keccak};

/// Of `authorizationState(address,bytes32)`.
const STATE_SELECTOR: [u8; 4] = [0xe9, 0x4a, 0x01, 0x02];
/// Of `balanceOf(address)`.
const BALANCE_SELECTOR: [u8; 4] = [0x70, 0xa0, 0x82, 0x31];
const USED_EVENT: &str = "AuthorizationUsed(address,bytes32)";
/// Public nodes refuse a search of many more.
const SEARCHED_BLOCKS: u64 = 499;

pub struct Block {
    number: u64,
    seconds: u64,
}

fn call(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

pub fn quantity(result: &Value) -> Option<u64> {
    u64::from_str_radix(result.as_str()?.strip_prefix("0x")?, 16).ok()
}

pub fn ask_chain_id() -> Value {
    call("eth_chainId", json!([]))
}

pub fn ask_latest_block() -> Value {
    call("eth_getBlockByNumber", json!(["latest", false]))
}

pub fn ask_balance(payment: &Payment, seller: &Seller) -> Option<Value> {
    let data = [&BALANCE_SELECTOR[..], &hex_word(payment.payer())?].concat();
    Some(call("eth_call", json!([{"to": seller.asset, "data": hex_text(data)}, "latest"])))
}

pub fn first_transaction(logs: &Value) -> Option<String> {
    logs.pointer("/0/transactionHash")?.as_str().filter(|hash| is_transaction(hash)).map(String::from)
}

impl Block {
    pub fn read(result: &Value) -> Option<Self> {
        Some(Self { number: quantity(result.get("number")?)?, seconds: quantity(result.get("timestamp")?)? })
    }

    /// No later block can spend it.
    pub fn is_past(&self, payment: &Payment) -> bool {
        self.seconds >= payment.valid_before()
    }

    /// The answer is 1 if it has been used by this block, and 0 if not.
    pub fn ask_whether_used(&self, payment: &Payment, seller: &Seller) -> Option<Value> {
        let data = [&STATE_SELECTOR[..], &hex_word(payment.payer())?, &hex_word(payment.nonce())?].concat();
        Some(call("eth_call", json!([{"to": seller.asset, "data": hex_text(data)}, format!("{:#x}", self.number)])))
    }

    pub fn ask_for_use(&self, payment: &Payment, seller: &Seller) -> Option<Value> {
        let topics = [keccak(USED_EVENT), hex_word(payment.payer())?, hex_word(payment.nonce())?].map(hex_text);
        let [from, to] =
            [self.number.saturating_sub(SEARCHED_BLOCKS), self.number].map(|number| format!("{number:#x}"));
        Some(call(
            "eth_getLogs",
            json!([{"address": seller.asset, "topics": topics, "fromBlock": from, "toBlock": to}]),
        ))
    }
}
