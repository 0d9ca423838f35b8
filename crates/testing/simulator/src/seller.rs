//! An x402 seller that may raise its price, name another payee, take the money and fail, or hang; and its chain.

use fastrand::Rng;
use toolbooth_account::effect::ProviderCall;
use toolbooth_run::{OnChain, Report};
use toolbooth_terms::x402::{Offer, Seller};
use toolbooth_wire::Millis;

use crate::{Checked, Pico, usd};

/// One run's dealings.
#[derive(Default)]
pub struct Sale {
    /// In the tool's units, if the offer was one that may be paid.
    fair_price: Option<u32>,
    nonce: Option<String>,
    /// The units of the payment that the account has let go.
    pub paid: Option<u32>,
    pub is_collected: bool,
    pub found_wallet_empty: bool,
}

impl Sale {
    pub fn offer(&mut self, call: &ProviderCall, rate: Pico, units: u32, random: &mut Rng) -> Report {
        let mut seller: Seller = call.terms.connector.x402.clone().expect("the tool is sold by x402");
        let mut asked = units;
        let fate = random.u8(..10);
        match fate {
            0 => asked += 1,
            1 => seller.pay_to = "0xc".to_owned(),
            2 => seller.chain_id = 1,
            3 => asked = asked.div_ceil(2),
            _ => {}
        }
        if call.payment.is_none() {
            self.fair_price = (fate > 2).then_some(asked);
        }
        let offer = Box::new(Offer::at_price(&seller, usd(rate * Pico::from(asked))));
        self.found_wallet_empty |= call.payment.is_some() && !self.is_collected;
        Report::Offered { offer, payer: String::new(), is_funded: Some(!self.found_wallet_empty) }
    }

    /// A payment is leaving, whether or not it arrives.
    pub fn departs(&mut self, call: &ProviderCall, rate: Pico) -> Checked {
        let Some(payment) = &call.payment else { return Ok(()) };
        let id = &call.run_id;
        require!(self.nonce.replace(payment.nonce().to_owned()).is_none(), "{id} sent a second payment");
        let fair = self.fair_price.map(|units| rate * Pico::from(units));
        require!(fair == Some(Pico::from(payment.units()) * 1_000_000), "{id} signed for what it must not");
        self.paid = self.fair_price;
        Ok(())
    }

    pub fn on_chain(&self, call: &ProviderCall, now: Millis, random: &mut Rng) -> Report {
        let has_expired = call.payment.as_ref().is_some_and(|payment| payment.expires_at() <= now);
        match random.u8(..5) {
            0 => Report::Unreachable,
            _ if self.is_collected => Report::Reconciled(OnChain::Spent(None)),
            _ if has_expired => Report::Reconciled(OnChain::Expired),
            _ => Report::Unreachable,
        }
    }
}
