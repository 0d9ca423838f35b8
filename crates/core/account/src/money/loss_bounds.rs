//! The limits on what runs may lose the operator, and whether one more run fits under them.

use toolbooth_run::Run;
use toolbooth_terms::{Terms, bill::Hold, price::Tariff};
use toolbooth_wire::{
    Code, Hint, HintCode, Millis, RunError, Usd,
    account::{BudgetScope, Period},
    json,
};

use crate::purchases::Runs;

/// The most that a run can lose, as far as can be known before it is sent.
#[derive(Clone, Copy)]
pub struct Risk {
    amount: Usd,
    /// Its seller is paid before it answers.
    is_prepaid: bool,
}

/// What a promotion gives away is no risk, so that an account with no money can still use one.
fn amount_at_risk(hold: &Hold) -> Usd {
    match hold.promotion_id {
        _ if hold.own_key => Usd::ZERO,
        Some(_) => hold.base.min(hold.amount),
        None => hold.base,
    }
}

/// What those of the runs that have been sent could lose.
pub fn under_way<'a>(open_runs: impl Iterator<Item = &'a Run>) -> Usd {
    Usd::total(open_runs.filter(|run| run.started_at.is_some()).map(|run| amount_at_risk(&run.hold)))
}

/// The same for the x402 payments among them, if `risk` is one. Only those must fit in a day's allowance.
pub fn payments_under_way(risk: Risk, runs: &Runs, counts: impl Fn(&Run) -> bool) -> Usd {
    if !risk.is_prepaid {
        return Usd::ZERO;
    }
    let payments = runs.all_active().filter(|active| active.terms.connector.x402.is_some());
    under_way(payments.map(|active| &active.run).filter(|run| run.status.is_open() && counts(run)))
}

impl Risk {
    /// `None` if the operator cannot be billed for the run.
    pub fn of(hold: &Hold, tariff: &Tariff, terms: &Terms) -> Option<Self> {
        // Not by the hold, which a caller can make round to zero while the provider still bills.
        let has_a_rate = tariff.lines.iter().flatten().any(|line| !line.rate.is_zero());
        let risk = Self { amount: amount_at_risk(hold), is_prepaid: terms.connector.x402.is_some() };
        (has_a_rate && !hold.own_key).then_some(risk)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The account's allowance for the day.
    Day,
    /// What an account that made itself has put in.
    Lifetime,
    /// The budget of a key, an app or a member.
    Budget(BudgetScope, Period),
    /// The part of the day's allowance that one of those may use up.
    Share(BudgetScope),
    /// The same for the lifetime limit.
    LifetimeShare(BudgetScope),
}

pub struct LossBound {
    pub kind: Kind,
    pub limit: Usd,
    pub lost: Usd,
    /// What a new run must leave room for. It waits until there is some.
    pub under_way: Usd,
    pub resets_at: Option<Millis>,
}

pub enum Fit {
    Now,
    /// Once runs that are under way have ended.
    Later,
    Never(Box<RunError>),
}

impl LossBound {
    fn left(&self) -> Usd {
        self.limit.saturating_sub(self.lost)
    }

    /// The day's allowance is small beside a balance. Were every run to fit in it, no costly tool could be called.
    fn must_cover(&self, risk: Risk) -> bool {
        match self.kind {
            Kind::Day | Kind::Share(_) => risk.is_prepaid,
            Kind::Lifetime | Kind::Budget(..) => true,
            // A spender that has lost nothing can put the whole balance on one call.
            Kind::LifetimeShare(_) => !self.lost.is_zero(),
        }
    }

    fn rules_out(&self, risk: Risk) -> bool {
        let is_used_up = self.left().is_zero() && !self.lost.is_zero();
        is_used_up || (self.must_cover(risk) && risk.amount > self.left())
    }

    fn is_crowded(&self, risk: Risk) -> bool {
        !self.under_way.is_zero() && self.under_way.saturating_add(risk.amount) > self.left()
    }

    fn refusal(&self, risk: Risk, provider: &str) -> RunError {
        let wait = self.resets_at.map(|at| format!(", or wait until {at}")).unwrap_or_default();
        let (name, hint, advice) = match self.kind {
            Kind::Day => ("the account's daily allowance".to_owned(), HintCode::AskOperator, "Ask the operator"),
            Kind::Lifetime => ("the account's lifetime limit".to_owned(), HintCode::TopUp, "Pay more in"),
            Kind::Budget(scope, period) => {
                let name = format!("the {}'s {} budget", json::name(&scope), json::name(&period));
                (name, HintCode::AskOwner, "Ask the account's owner to raise it")
            }
            Kind::Share(scope) => {
                let name = format!("the {}'s share of the account's daily allowance", json::name(&scope));
                (name, HintCode::AskOperator, "Ask the operator")
            }
            Kind::LifetimeShare(scope) => {
                let name = format!("the {}'s share of the account's lifetime limit", json::name(&scope));
                (name, HintCode::TopUp, "Pay more in")
            }
        };
        let Self { limit, lost, .. } = self;
        let message = format!(
            "Provider cost that went uncharged is {lost}, which leaves {name} of {limit} no room for this call."
        );
        let own_key = if risk.is_prepaid {
            String::new()
        } else {
            format!(" The account's own key for `{provider}` still works.")
        };
        let hint = Hint::new(hint, format!("{advice}{wait}.{own_key}")).with("resets_at", self.resets_at);
        RunError::blocked(Code::LossLimitReached, message, hint)
    }
}

pub fn fit(bounds: &[LossBound], risk: Risk, provider: &str) -> Fit {
    // The one that holds the call back longest is the one to name.
    let ruling = bounds.iter().filter(|bound| bound.rules_out(risk));
    match ruling.max_by_key(|bound| bound.resets_at.unwrap_or(Millis(i64::MAX))) {
        Some(bound) => Fit::Never(Box::new(bound.refusal(risk, provider))),
        None if bounds.iter().any(|bound| bound.is_crowded(risk)) => Fit::Later,
        None => Fit::Now,
    }
}
