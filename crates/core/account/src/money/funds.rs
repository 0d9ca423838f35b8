//! Decides whether there is money for a call. Each check answers with the reason why there is not.

use toolbooth_terms::bill::Hold;
use toolbooth_wire::{
    Code, Hint, HintCode, Millis, RunError, Usd, account::BudgetStanding, json, ledger::Wallet, run::Origin,
};

use super::standings::Limits;

/// What the account can spend at one moment.
pub struct Funds {
    pub limits: Limits,

    pub wallet: Wallet,
    pub takes_cards: bool,
}

/// What a call needs.
pub struct Claim<'a> {
    pub hold: &'a Hold,

    /// The caller's own cap.
    pub max_cost: Usd,
}

struct Shortfall {
    code: Code,
    message: String,
    hint: Hint,
    /// It may pass by itself, when open runs end.
    is_passing: bool,
}

impl Funds {
    /// Why there is no money for the call, if there is none.
    pub fn block(&self, claim: &Claim<'_>) -> Option<RunError> {
        let Shortfall { code, message, hint, is_passing } = *self.check(claim).err()?;
        let mut error = RunError::new(&json::name(&code), message, Origin::Client, is_passing);
        error.hints.push(hint.with("required_usd", claim.hold.amount));
        Some(error)
    }

    fn check(&self, claim: &Claim<'_>) -> Result<(), Box<Shortfall>> {
        self.check_caps(claim)?;
        self.check_budgets(claim.hold.amount)?;

        self.check_balance(claim.hold)
    }

    fn check_caps(&self, claim: &Claim<'_>) -> Result<(), Box<Shortfall>> {
        let needed = claim.hold.amount;
        if let Some(cap) = self.limits.per_call
            && needed > cap
        {
            let advice = "A budget caps each call. Ask for less, or ask the account's owner.";
            return Err(Box::new(Shortfall {
                code: Code::MaxCostExceeded,
                message: format!("The call may cost {needed}, and a budget allows {cap} a call."),
                hint: Hint::new(HintCode::AskOwner, advice).with("per_call_usd", cap),
                is_passing: false,
            }));
        }
        if needed > claim.max_cost {
            let advice = format!("Set `max_cost_usd` to {needed} or more, or ask for less.");
            return Err(Box::new(Shortfall {
                code: Code::MaxCostExceeded,
                message: format!("The call may cost {needed}, which is over `max_cost_usd` of {}.", claim.max_cost),
                hint: Hint::new(HintCode::RaiseMaxCost, advice),
                is_passing: false,
            }));
        }
        Ok(())
    }

    fn check_budgets(&self, needed: Usd) -> Result<(), Box<Shortfall>> {
        let fits_later = |budget: &BudgetStanding| needed <= budget.limit_usd.saturating_sub(budget.spent_usd);
        let short = self.limits.standings.iter().filter(|budget| needed > budget.remaining_usd);
        // The one that holds the call back longest is the one to name.
        let longest = short.max_by_key(|budget| (!fits_later(budget), budget.resets_at.unwrap_or(Millis(i64::MAX))));
        match longest {
            Some(budget) => Err(Box::new(over_budget(budget, needed, fits_later(budget)))),
            None => Ok(()),
        }
    }

    fn check_balance(&self, hold: &Hold) -> Result<(), Box<Shortfall>> {
        if hold.reserved() <= self.wallet.available_usd {
            return Ok(());
        }
        let debt = self.wallet.debt_usd;
        let message = if debt.is_zero() {
            format!("The call needs a hold of {}, which the available balance does not cover.", hold.amount)
        } else {
            format!("The account owes {debt}, which must be paid before another paid call.")
        };
        let hint = if self.takes_cards {
            let advice = "To get a payment link for the account's owner, POST /v1/top-ups with an `amount_usd`. Once it is paid, repeat the call with the same key.";
            Hint::new(HintCode::TopUp, advice).with("url", "/v1/top-ups")
        } else {
            Hint::new(HintCode::TopUp, "Have the operator credit the account, then repeat the call with the same key.")
        };
        let is_passing = hold.amount <= self.wallet.net().surplus();
        Err(Box::new(Shortfall { code: Code::InsufficientBalance, message, hint, is_passing }))
    }
}

pub fn retry_soon(advice: &str) -> Hint {
    Hint::new(HintCode::RetryWithSameKey, advice).with("retry_after_ms", 1_000)
}

fn over_budget(budget: &BudgetStanding, needed: Usd, fits_later: bool) -> Shortfall {
    let hint = if fits_later {
        retry_soon("Open runs hold the rest. Try again when they end.")
    } else if budget.set_by_caller {
        Hint::new(HintCode::AskOwner, "You put this cap on the session. Stop here, or ask the account's owner.")
    } else if let Some(reset) = budget.resets_at {
        Hint::new(HintCode::AskOwner, format!("Wait until {reset}, or ask the account's owner to raise it."))
    } else {
        Hint::new(HintCode::AskOwner, "Ask the account's owner to raise it.")
    };
    let scope = json::name(&budget.scope);
    let period = json::name(&budget.period);
    let BudgetStanding { remaining_usd: left, limit_usd: limit, resets_at, .. } = budget;
    Shortfall {
        code: Code::BudgetExceeded,
        message: format!("The call may cost {needed}, and {left} is left of the {scope}'s {period} budget of {limit}."),
        hint: hint.with("budget", budget).with("remaining_usd", left).with("resets_at", resets_at),
        is_passing: fits_later,
    }
}
