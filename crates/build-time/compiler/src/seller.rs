//! The keys under `x402`: whom the operator's wallet may pay for a tool.

use toolbooth_terms::x402::{BASE, Network, Seller, chain_id, is_address};

use crate::{
    price::source::PricingSource,
    report::Findings,
    source::{ProviderSource, ToolSource},
};

pub const NO_PAYEE: &str = "Its seller's address is pending. Put it in provider.yaml, as `x402: {pay_to: \"0x…\"}`.";

/// `None` for a tool that is not paid by x402. The payee is empty while it is pending.
pub fn of_tool(
    tool: &ToolSource,
    provider: &ProviderSource,
    sends_a_key: bool,
    findings: &mut Findings,
) -> Option<Seller> {
    let is_free = matches!(tool.pricing, Some(PricingSource::Free));
    if tool.x402.is_none() && (provider.x402.is_none() || sends_a_key || is_free) {
        return None;
    }
    let is_plain_call = tool.task.is_none() && tool.request.as_ref().is_none_or(|request| request.mcp.is_none());
    if sends_a_key || !is_plain_call || !provider.variables.is_empty() {
        findings.error(
            "/x402",
            "A tool that is paid by x402 is one plain request: it has no key, variable, `async` or `mcp`.",
        );
    }
    let (own, shared) = (tool.x402.clone().unwrap_or_default(), provider.x402.clone().unwrap_or_default());
    let Some(chain_id) = own.network.or(shared.network).map_or(Some(BASE.chain_id), |name| chain_id(&name)) else {
        findings.error("/x402/network", "`x402.network` is `base`, `base-sepolia` or `eip155:` and a chain's id.");
        return None;
    };
    let usdc = Network::known(chain_id).map(|network| network.usdc.to_owned());
    let asset = own.asset.or(shared.asset).or(usdc).unwrap_or_default();
    let pay_to = own.pay_to.or(shared.pay_to);
    for (key, address) in [("asset", Some(&asset)), ("pay_to", pay_to.as_ref())] {
        if address.is_some_and(|address| !is_address(address)) {
            findings.error(
                &format!("/x402/{key}"),
                format!("`x402.{key}` must be an address in quotes: 0x and 40 hexadecimal digits."),
            );
        }
    }
    Some(Seller { chain_id, asset, pay_to: pay_to.unwrap_or_default() })
}
