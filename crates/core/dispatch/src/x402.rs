//! Reads a seller's offer, signs the payment that the account has stored, and asks the chain what became of it.

use std::{cell::RefCell, rc::Rc};

use serde_json::Value;
use toolbooth_evm::{
    Signer,
    chain::{self, Block},
};
use toolbooth_platform::{Env, Exchange, Outgoing};
use toolbooth_protocol::ProviderCall;
use toolbooth_run::{OnChain, Report, Unsent};
use toolbooth_terms::{
    request::HttpRequest,
    x402::{KEY_SETTING, NODE_SETTING, OFFER_BYTES_MAX, OFFER_HEADER, Offer, Payment, RECEIPT_HEADERS, Seller},
};
use toolbooth_wire::json;

const BALANCE_MS: i64 = 3_000;
/// A block lists its transactions.
const NODE_REPLY_BYTES_MAX: usize = 1024 * 1024;

/// The isolate's, with its key's text. Working out the address costs as much as a signature.
#[derive(Default)]
struct KnownSigner(RefCell<Option<(String, Rc<Signer>)>>);

fn signer(env: &Env) -> Option<Rc<Signer>> {
    let key = env.setting(KEY_SETTING)?;
    let known = env.local::<KnownSigner>();
    let mut known = known.0.borrow_mut();
    if known.as_ref().is_none_or(|(known_key, _)| *known_key != key) {
        *known = Signer::new(&key).map(|signer| (key, Rc::new(signer)));
    }
    known.as_ref().map(|(_, signer)| signer.clone())
}

pub fn add_payment(env: &Env, call: &ProviderCall, request: &mut HttpRequest) -> Result<(), Report> {
    let Some(seller) = &call.terms.connector.x402 else { return Ok(()) };
    let signer = signer(env).ok_or(Report::NotSent(Unsent::NoCredential))?;
    let Some(payment) = &call.payment else { return Ok(()) };
    let signature = signer.sign(payment, seller).ok_or(Report::NotSent(Unsent::NoCredential))?;
    let (name, value) = payment.header(seller, &signature);
    request.headers.retain(|(other, _)| *other != name);
    request.headers.push((name, value));
    Ok(())
}

/// For a 402.
pub async fn offered(env: &Env, call: &ProviderCall, mut exchange: Exchange) -> Report {
    let header = exchange.header(OFFER_HEADER);
    let body = if header.is_none() { exchange.body.read_up_to(OFFER_BYTES_MAX).await } else { None };
    let receipt = RECEIPT_HEADERS.iter().find_map(|name| exchange.header(name));
    drop(exchange);
    let offer = Box::new(Offer::read(header.as_deref(), &body.unwrap_or_default()).with_receipt(receipt.as_deref()));
    let payer = signer(env).map(|signer| signer.address().to_owned()).unwrap_or_default();
    Report::Offered { offer, payer, is_funded: is_funded(env, call).await }
}

/// Whether the wallet has enough for the call's payment. `None` if it has none, or the chain does not say.
async fn is_funded(env: &Env, call: &ProviderCall) -> Option<bool> {
    let (payment, seller) = call.payment.as_ref().zip(call.terms.connector.x402.as_ref())?;
    let node = env.setting(NODE_SETTING)?;
    let asking = async {
        if chain::quantity(&ask(env, &node, chain::ask_chain_id()).await?)? != seller.chain_id {
            return None;
        }
        Some(chain::quantity(&ask(env, &node, chain::ask_balance(payment, seller)?).await?)? >= payment.units())
    };
    env.within(BALANCE_MS, asking).await?
}

pub async fn reconcile(env: &Env, call: &ProviderCall) -> Report {
    let (Some(node), Some(payment), Some(seller)) =
        (env.setting(NODE_SETTING), &call.payment, &call.terms.connector.x402)
    else {
        return Report::Reconciled(OnChain::Unwatched);
    };
    look_up(env, &node, payment, seller).await.map_or(Report::Unreachable, Report::Reconciled)
}

/// `None` if it is too early to say, or the node did not answer.
async fn look_up(env: &Env, node: &str, payment: &Payment, seller: &Seller) -> Option<OnChain> {
    // Another chain would say that nothing was ever spent.
    if chain::quantity(&ask(env, node, chain::ask_chain_id()).await?)? != seller.chain_id {
        env.log_failure("reconcile_failed", format!("{NODE_SETTING} is not for chain {}", seller.chain_id));
        return Some(OnChain::Unwatched);
    }
    let block = Block::read(&ask(env, node, chain::ask_latest_block()).await?)?;
    if chain::quantity(&ask(env, node, block.ask_whether_used(payment, seller)?).await?)? == 0 {
        return block.is_past(payment).then_some(OnChain::Expired);
    }
    let logs = ask(env, node, block.ask_for_use(payment, seller)?).await;
    Some(OnChain::Spent(logs.as_ref().and_then(chain::first_transaction)))
}

async fn ask(env: &Env, node: &str, call: Value) -> Option<Value> {
    let headers = [("content-type", "application/json".to_owned())];
    let request = Outgoing::new("POST", node, &headers, Some(json::text(&call).into()));
    let (_, body) = env.fetch_small(request, NODE_REPLY_BYTES_MAX).await?;
    serde_json::from_slice::<Value>(&body).ok()?.get_mut("result").map(Value::take)
}
