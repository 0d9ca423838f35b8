//! Invoke, up to the hold: idempotency, permission and money, in that order and in one transaction.

use std::rc::Rc;

use toolbooth_run::{Progress, Run, Step, run_id};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{
    Terms,
    bill::{Deal, Hold},
    price::{Rule, Tariff},
};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    account::BudgetStanding,
    contract::Access,
    invoke::MAX_COST_DEFAULT,
    json,
    limits::{ACCOUNT_BYTES_MAX, BLOCKED_RUNS_KEPT, OPEN_RUNS_MAX, ROW_PAYLOAD_BYTES_MAX},
    run::{Origin, ProviderResponse, RunError, RunStatus},
    time::DAY_MS,
};

use crate::{
    Turn,
    books::Active,
    budgets::Limits,
    keys::{Key, Who, forbidden},
    message::Invoke,
};

impl Turn<'_> {
    /// Returns the run's number, and whether it is a replay.
    pub fn invoke(&mut self, who: &Who, call: Invoke) -> Result<(i64, bool), TransactionError> {
        let key = who.key()?;
        if let Some(original) = self.original(who, &call)? {
            return Ok((original, true));
        }
        if let Some(tool_id) = call.unkeyed_tool.as_ref().filter(|id| !self.books.own_keys.contains(provider_of(id))) {
            let message =
                format!("`{tool_id}` cannot run: the operator has set no key for `{}`.", provider_of(tool_id));
            return Err(ApiError::new(Code::ToolNotExecutable, message, bring_a_key(provider_of(tool_id)))
                .with("tool_id", tool_id)
                .into());
        }
        let admission = call.admission.as_ref().map_err(ApiError::clone)?;
        let terms = self.books.learn_terms(&admission.terms_id, admission.terms.get())?;
        let deal = self.permit(key, &call, &terms)?;
        let hold = Hold::new(&terms.price, &admission.plan.tariff, deal)
            .ok_or_else(|| ApiError::invalid("input", "makes the maximum price too large to hold"))?;
        let limits = self.books.limits(key, call.session_id.as_deref(), self.now)?;
        let asked = call.max_cost_usd.unwrap_or(MAX_COST_DEFAULT);
        let block = self.block(&terms, &hold, &admission.plan.tariff, asked, &limits);

        let (seq, input) = (self.books.last_run.saturating_add(1), call.input.get());
        let run = Run {
            seq,
            id: run_id(seq, &call.nonce),
            status: RunStatus::Ready,
            terms_id: admission.terms_id.clone(),
            idempotency_key: call.idempotency_key,
            fingerprint: call.fingerprint,
            caller: key.caller(),
            app_id: who.app_id().map(String::from),
            channel: call.channel,
            session_id: call.session_id,
            created_at: self.now,
            started_at: None,
            completed_at: None,
            max_cost: limits.per_call.map_or(asked, |cap| cap.min(asked)),
            hold,
            plan: admission.plan.clone(),
            progress: None,
            provider: ProviderResponse::default(),
            error: None,
            retry_after_ms: None,
            bill: None,
            refunded: Usd::ZERO,
            input_blob: None,
            output: None,
            next_page: None,
            expires_at: None,
            erased: false,
        };
        match block {
            Some(error) => self.record_blocked(run, &terms, error, input)?,
            None => self.open(run, &terms, input)?,
        }
        Ok((seq, false))
    }

    fn original(&self, who: &Who, call: &Invoke) -> Result<Option<i64>, TransactionError> {
        let select = "SELECT record FROM runs WHERE idempotency_key = ? AND blocked = 0";
        let Some(run) = self.books.sql.record::<Run>(select, &[(&call.idempotency_key).into()])? else {
            return Ok(None);
        };
        if who.may_read(&run) && run.fingerprint == call.fingerprint {
            return Ok(Some(run.seq));
        }
        let hint = Hint::new(HintCode::UseNewKey, "Give each new request its own idempotency key.");
        let conflict =
            ApiError::new(Code::IdempotencyKeyConflict, "That idempotency key belongs to another request.", hint);
        let original = Hint::new(HintCode::PollRun, "Or read the run that has the key.").with("run_id", &run.id);
        Err(if who.may_read(&run) { conflict.also(original).with("run_id", &run.id) } else { conflict }.into())
    }

    /// Whether this key may run the tool at all, and on whose provider key.
    fn permit(&self, key: &Key, call: &Invoke, terms: &Terms) -> Result<Deal, ApiError> {
        let (books, Terms { tool_id, provider, .. }) = (&*self.books, terms);
        if books.state.suspended {
            let hint = Hint::new(HintCode::AskOperator, "Ask the operator to lift the suspension.");
            return Err(ApiError::new(Code::Forbidden, "The account is suspended.", hint).with("suspended", true));
        }
        key.check_allowed(tool_id, provider)?;
        if key.info.budget.per_session_usd.is_some() && call.session_id.is_none() {
            return Err(ApiError::invalid("session_id", "is required, because this key has a cap for each session"));
        }
        let takes_key = terms.connector.auth.is_some();
        let own_key = takes_key && books.own_keys.contains(provider);
        if !own_key
            && terms.access == Access::Granted
            && ![tool_id, provider].iter().any(|id| books.state.grants.contains(*id))
        {
            let mut error = forbidden(format!("`{tool_id}` needs the operator's grant."), "").with("tool_id", tool_id);
            error.hints =
                vec![Hint::new(HintCode::AskOperator, "Ask the operator to grant this tool or its provider.")];
            return Err(if takes_key { error.also(bring_a_key(provider)) } else { error });
        }
        if books.open_runs().count() >= OPEN_RUNS_MAX {
            let hint = Hint::new(HintCode::RetryWithSameKey, "Wait for some to end.").with("retry_after_ms", 1_000);
            return Err(ApiError::new(
                Code::TooManyOpenRuns,
                format!("The account is at its limit of {OPEN_RUNS_MAX} open runs."),
                hint,
            ));
        }
        if books.sql.size_bytes() >= ACCOUNT_BYTES_MAX {
            let hint = Hint::new(HintCode::AskOperator, "Ask the operator for a new account.");
            return Err(ApiError::new(
                Code::LimitReached,
                format!("The account is at its limit of {ACCOUNT_BYTES_MAX} stored bytes."),
                hint,
            ));
        }
        Ok(if own_key { Deal::OwnKey } else { self.deal(terms) })
    }

    fn deal(&self, terms: &Terms) -> Deal {
        let Some((id, daily)) = terms.price.promotion.as_ref().and_then(|p| Some((&p.id, p.per_account_daily_calls?)))
        else {
            return Deal::Standard;
        };
        let today = self.now.day_start();
        let finished = self.books.state.promoted.of(today).get(id).copied().unwrap_or(0) as usize;
        let open =
            self.books.open_runs().filter(|run| run.created_at >= today && run.hold.promotion_id.as_ref() == Some(id));
        if finished.saturating_add(open.count()) < daily as usize { Deal::Promoted } else { Deal::Standard }
    }

    /// Why there is no money for the call, if there is none.
    fn block(&self, terms: &Terms, hold: &Hold, tariff: &Tariff, asked: Usd, limits: &Limits) -> Option<RunError> {
        let needed = hold.amount;
        if let Some(cap) = limits.per_call.filter(|cap| needed > *cap) {
            let hint =
                Hint::new(HintCode::AskOwner, "A budget caps each call. Ask for less, or ask the account's owner.");
            let message = format!("The call may cost {needed}, and a budget allows {cap} a call.");
            return Some(blocked(Code::MaxCostExceeded, message, hint.with("per_call_usd", cap), needed, false));
        }
        if needed > asked {
            let hint =
                Hint::new(HintCode::RaiseMaxCost, format!("Set `max_cost_usd` to {needed} or more, or ask for less."));
            let message = format!("The call may cost {needed}, which is over `max_cost_usd` of {asked}.");
            return Some(blocked(Code::MaxCostExceeded, message, hint, needed, false));
        }
        let fits_later = |budget: &&BudgetStanding| needed <= budget.limit_usd.saturating_sub(budget.spent_usd);
        let short = limits.standings.iter().filter(|budget| needed > budget.remaining_usd);
        // The one that holds the call back longest is the one to name.
        if let Some(budget) =
            short.max_by_key(|budget| (!fits_later(budget), budget.resets_at.unwrap_or(Millis(i64::MAX))))
        {
            return Some(over_budget(budget, needed, fits_later(&budget)));
        }
        // Not by the hold, which a caller can make round to zero while the provider still bills.
        let may_cost = !hold.own_key && tariff.lines.iter().flatten().any(|line| !line.rate.is_zero());
        if let Some(error) = may_cost.then(|| self.over_loss_allowance(terms, hold)).flatten() {
            return Some(error);
        }
        let wallet = self.books.wallet();
        (hold.reserved() > wallet.available_usd).then(|| {
            let hint = Hint::new(
                HintCode::TopUp,
                "Have the operator credit the account, then repeat the call with the same key.",
            );
            let message = format!("The call needs a hold of {needed}, which the available balance does not cover.");
            blocked(Code::InsufficientBalance, message, hint, needed, needed <= wallet.balance_usd)
        })
    }

    /// A stop that the operator will absorb counts as its hold until the provider says what it cost.
    fn over_loss_allowance(&self, terms: &Terms, hold: &Hold) -> Option<RunError> {
        let (settled, allowance) =
            (self.books.state.loss.of(self.now.day_start()), self.books.loss_allowance(self.settings));
        let absorbed = self.books.active.values().filter(|Active { run, terms }| {
            run.status == RunStatus::Stopping && !run.hold.own_key && terms.price.rules.stop == Rule::Absorb
        });
        let loss = settled.saturating_add(Usd::total(absorbed.map(|active| active.run.hold.base)));
        let reaches = |loss: Usd| !loss.is_zero() && loss >= allowance;
        if !reaches(loss) {
            return None;
        }
        let resets_at = self.now.day_start().plus(DAY_MS);
        let hint = match reaches(settled) {
            true => Hint::new(
                HintCode::AskOperator,
                format!(
                    "Wait until {resets_at}, ask the operator, or use the account's own key for `{}`.",
                    terms.provider
                ),
            ),
            false => {
                Hint::new(HintCode::RetryWithSameKey, "Runs that are stopping count in full. Try again when they end.")
                    .with("retry_after_ms", 1_000)
            }
        };
        let message = format!("Today's uncharged provider cost has reached the account's allowance of {allowance}.");
        Some(blocked(
            Code::LossLimitReached,
            message,
            hint.with("resets_at", resets_at),
            hold.amount,
            !reaches(settled),
        ))
    }

    fn record_blocked(
        &mut self,
        mut run: Run,
        terms: &Rc<Terms>,
        error: RunError,
        input: &str,
    ) -> Result<(), SqlError> {
        (run.status, run.error, run.completed_at) = (RunStatus::Blocked, Some(error), Some(self.now));
        run.expires_at = Some(self.now.plus(self.settings.retention_ms));
        self.books.insert_run(&run, terms, Some(input).filter(|input| input.len() <= ROW_PAYLOAD_BYTES_MAX))?;
        self.books.schedule_sweep(self.settings, self.now);
        if self.books.state.blocked_runs < BLOCKED_RUNS_KEPT {
            let state = self.books.state_mut();
            state.blocked_runs = state.blocked_runs.saturating_add(1);
            return Ok(());
        }
        self.books.sql.run("DELETE FROM runs WHERE seq = (SELECT min(seq) FROM runs WHERE blocked = 1)", &[])
    }

    /// The run is stored already begun where it can be, which saves a write.
    fn open(&mut self, mut run: Run, terms: &Rc<Terms>, input: &str) -> Result<(), SqlError> {
        let in_row = input.len() <= ROW_PAYLOAD_BYTES_MAX;
        let step = if in_row { Step::Send } else { Step::StoreInput };
        run.progress = Some(Progress { step, due_at: self.now, ..Progress::default() });
        run.input_blob = (!in_row).then(|| run.blob_key(&self.books.state.id, "input"));
        if !in_row || self.may_jump_in(terms) {
            self.begin(&mut run, terms, Some(input))?;
        }
        self.books.insert_run(&run, terms, in_row.then_some(input))
    }
}

fn provider_of(tool_id: &str) -> &str {
    tool_id.split('.').next().unwrap_or(tool_id)
}

fn bring_a_key(provider: &str) -> Hint {
    Hint::new(HintCode::UseOwnKey, format!("The owner can add the account's own key: PUT /v1/credentials/{provider}."))
}

fn blocked(code: Code, message: String, hint: Hint, needed: Usd, retryable: bool) -> RunError {
    RunError {
        hints: vec![hint.with("required_usd", needed)],
        ..RunError::new(&json::name(&code), message, Origin::Client, retryable)
    }
}

fn over_budget(budget: &BudgetStanding, needed: Usd, only_holds: bool) -> RunError {
    let hint = match budget.resets_at {
        _ if only_holds => Hint::new(HintCode::RetryWithSameKey, "Open runs hold the rest. Try again when they end.")
            .with("retry_after_ms", 1_000),
        Some(reset) => {
            Hint::new(HintCode::AskOwner, format!("Wait until {reset}, or ask the account's owner to raise it."))
        }
        None => Hint::new(HintCode::AskOwner, "Ask the account's owner to raise it."),
    };
    let (scope, period, left, limit) =
        (json::name(&budget.scope), json::name(&budget.period), budget.remaining_usd, budget.limit_usd);
    let message =
        format!("The call may cost {needed}, and {left} is left of the {scope}'s {period} budget of {limit}.");
    let hint = hint.with("budget", budget).with("remaining_usd", left).with("resets_at", budget.resets_at);
    blocked(Code::BudgetExceeded, message, hint, needed, only_holds)
}
