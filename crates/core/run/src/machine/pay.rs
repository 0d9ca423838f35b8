//! A seller that is paid by x402. The first request asks for the price, and the second carries the payment.

use toolbooth_terms::{
    bill::Ending,
    x402::{Offer, Payment, Refusal, WALLET_EMPTY},
};
use toolbooth_wire::{
    RunError, RunStatus, SECOND_MS, Usd,
    run::{BillingReason, Origin, PaymentStatus},
};

use super::Machine;
use crate::{
    event::{Event, OnChain, Report},
    record::{Progress, Step},
};

const PAYMENT_REQUIRED: u16 = 402;
/// After a payment expires, for the chain to make a block. The wait doubles with each look that settles nothing.
const LOOK_MS: i64 = 3 * SECOND_MS;
/// They span about seven hours.
const LOOKS_MAX: u32 = 13;

impl Machine<'_> {
    pub(super) fn paid(&self) -> Option<Usd> {
        self.run.payment.as_ref()?.owed()
    }

    pub(super) fn offered(&mut self, offer: &Offer, payer: String, is_funded: Option<bool>) {
        let accepted = match (&self.terms.connector.x402, &self.run.payment) {
            (Some(seller), None) => offer.accept(seller, self.run.hold.base),
            // A run never signs a second time.
            _ => return self.payment_refused(offer, is_funded),
        };
        let (code, cause) = match accepted {
            Ok(accepted) => {
                let deadline = self.run.deadline(self.terms);
                self.run.payment = Some(Box::new(Payment::new(accepted, payer, &self.run.id, deadline, self.now)));
                self.progress.unanswered = false;
                self.progress.is_platforms_fault = false;
                return self.next(Step::Send, 0);
            }
            Err(Refusal::TooDear(_)) if self.terms.hides_base_price => {
                ("SELLER_PRICE_RAISED", "asks for more than its price".to_owned())
            }
            Err(Refusal::TooDear(asked)) => {
                ("SELLER_PRICE_RAISED", format!("asks for ${asked}, and the catalog allows ${}", self.run.hold.base))
            }
            Err(Refusal::OtherPayee) => {
                ("SELLER_PAYEE_CHANGED", "names another payee than the catalog does".to_owned())
            }
            Err(Refusal::Unpayable) => {
                ("SELLER_OFFER_UNSUPPORTED", "offers no `exact` payment in the catalog's network and asset".to_owned())
            }
        };
        self.fail_to_pay(code, format!("The seller {cause}. Nothing was signed."));
    }

    /// The chain's word on the wallet goes before the seller's.
    fn payment_refused(&mut self, offer: &Offer, is_funded: Option<bool>) {
        // The seller may have taken it from the send that got no answer.
        if self.progress.unanswered {
            return self.outcome_unknown();
        }
        if is_funded.unwrap_or(!offer.blames_the_wallet()) {
            let reason = offer.error.as_deref().unwrap_or("it gave no reason");
            return self.fail_to_pay("PAYMENT_REFUSED", format!("The seller did not take the payment: {reason}."));
        }
        if is_funded.is_none() {
            self.run.payment.iter_mut().for_each(|payment| payment.note_disputed());
        }
        self.run.provider.http_status = Some(PAYMENT_REQUIRED);
        let message = "The operator's wallet has too little in it to pay the seller.";
        let error = RunError::new(WALLET_EMPTY, message, Origin::Platform, true);
        self.fail(error, Ending::Unbilled(BillingReason::WaivedPlatformError));
    }

    fn fail_to_pay(&mut self, code: &str, message: String) {
        self.run.provider.http_status = Some(PAYMENT_REQUIRED);
        let error = RunError::new(code, message, Origin::Provider, false);
        self.fail(error, Ending::Unbilled(BillingReason::WaivedProviderError));
    }

    /// A seller that has delivered is believed when it says that it collected.
    pub(super) fn reconcile_or_rest(&mut self) {
        let Some(payment) = self.run.payment.as_ref().filter(|payment| payment.owed().is_some()) else {
            return self.rest();
        };
        if self.run.status == RunStatus::Completed && payment.status() == PaymentStatus::Settled {
            return self.rest();
        }
        let due_at = payment.expires_at().plus(LOOK_MS).max(self.now);
        self.progress =
            Progress { step: Step::Reconcile, due_at, attempt: self.progress.attempt, ..Progress::default() };
    }

    pub(super) fn reconciled(&mut self, event: Event) {
        let Some(payment) = &mut self.run.payment else { return self.rest() };
        self.progress.failures = self.progress.failures.saturating_add(1);
        match event {
            Event::Report(Report::Reconciled(OnChain::Spent(transaction))) => payment.note_spent(transaction),
            Event::Report(Report::Reconciled(OnChain::Expired)) => payment.note_unspent(),
            Event::Report(Report::Reconciled(OnChain::Unwatched)) => {}
            _ if self.progress.failures >= LOOKS_MAX => {}
            _ => {
                self.progress.due_at = self.now.plus(LOOK_MS << self.progress.failures);
                return;
            }
        }
        self.rest();
    }
}
