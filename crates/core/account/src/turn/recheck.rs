//! A run that has waited is checked again before it is sent, so that a switch stops spending at once.

use toolbooth_run::{Event, Run};
use toolbooth_sql::TransactionError;
use toolbooth_terms::Terms;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    run::{RunError, RunStatus},
};

use super::{Turn, approve::needs_approval};
use crate::{
    access::who::{Bearer, Maker},
    money::loss_bounds::{Fit, Risk},
    runs::table::Active,
};

impl Turn<'_> {
    /// Returns whether the run may go on now. If not, it has been ended or parked.
    pub(super) fn recheck(&mut self, seq: i64) -> Result<bool, TransactionError> {
        self.traffic.end_doubt(seq);
        let Some(Active { run, terms }) = self.state.runs.active(seq) else { return Ok(true) };
        if run.status != RunStatus::Ready {
            return Ok(true);
        }
        let refusal = match self.still_fits(run, terms) {
            Ok(Fit::Now) => return Ok(true),
            Ok(Fit::Later) => {
                self.traffic.park(seq);
                return Ok(false);
            }
            Ok(Fit::Never(refusal)) => *refusal,
            Err(TransactionError::Refused(refusal)) => refusal.into(),
            Err(failure) => return Err(failure),
        };
        let message = format!("{} The run was not sent.", refusal.message);
        self.apply(seq, Event::Withdrawn(Box::new(RunError { message, ..refusal })))?;
        Ok(false)
    }

    fn still_fits(&self, run: &Run, terms: &Terms) -> Result<Fit, TransactionError> {
        let bearer = self.bearer_of(run.into())?;
        self.check_still_allowed(&bearer, run, terms)?;
        match Risk::of(&run.hold, &run.plan.tariff, terms) {
            Some(risk) => Ok(self.fit(&bearer, risk, terms)?),
            None => Ok(Fit::Now),
        }
    }

    fn check_still_allowed(&self, bearer: &Bearer, run: &Run, terms: &Terms) -> Result<(), TransactionError> {
        self.check_not_suspended()?;
        if self.traffic.disabled().surely_has(terms, self.now) {
            let message = format!("The operator has disabled `{}`.", terms.tool_id);
            let hint = Hint::new(HintCode::FindTool, "Use another tool for the task.");
            return Err(ApiError::new(Code::ToolNotExecutable, message, hint).into());
        }
        bearer.key().check_allowed(&terms.tool_id, &terms.provider)?;
        if !run.hold.own_key {
            self.check_grant(terms)?;
        }
        if needs_approval(bearer, run, terms) {
            let hint =
                Hint::new(HintCode::RetryWithNewKey, "Send the call again with a new key, which asks the owner.");
            return Err(ApiError::new(Code::ApprovalRequired, "The call now needs the owner's approval.", hint).into());
        }
        self.check_not_in_debt(run)?;
        let limits = self.state.standings(self.now).up_to(run.seq).limits(bearer, run.session_id.as_deref())?;
        Ok(limits.check_still_covers(run)?)
    }

    fn check_not_in_debt(&self, run: &Run) -> Result<(), ApiError> {
        let debt = self.state.wallet().debt_usd;
        if debt.is_zero() || run.reserved().is_zero() {
            return Ok(());
        }
        let hint = Hint::new(HintCode::TopUp, "Add money to the account, then send the call with a new key.");
        Err(ApiError::new(
            Code::InsufficientBalance,
            format!("Money was taken back, and the account owes {debt}."),
            hint,
        ))
    }

    pub(super) fn bearer_of(&self, maker: Maker<'_>) -> Result<Bearer, TransactionError> {
        let key = self.state.keys.get(maker.key_id)?;
        key.check_live(self.now)?;
        if maker.app_id.is_none() {
            return Ok(Bearer::new(key, None));
        }
        match self.state.delegations.app_of(maker)? {
            Some(app) => Ok(Bearer::new(key, Some(app))),
            None => Err(ApiError::unauthorized("The app has been disconnected.").into()),
        }
    }
}
