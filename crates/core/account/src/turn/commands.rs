//! Routes each command to the code that answers it.

use serde::Serialize;
use toolbooth_auth::Actor;

use toolbooth_sql::TransactionError;
use toolbooth_wire::json;

use super::{Turn, retries::reaches_maker, waiting::Handled};
use crate::{
    access::who::Who,
    effect::{Awaited, Effect},
    message::{AccountCommand, Answer, Message, Page},
    runs::{retention, undelivered::Keyless},
};

fn done(value: &impl Serialize) -> Result<Handled, TransactionError> {
    Ok(Handled::Done(Answer::Json(json::raw(value))))
}

fn delayed(value: &impl Serialize, awaited: Awaited, wait_ms: u32) -> Result<Handled, TransactionError> {
    Ok(Handled::Delayed { answer: Answer::Json(json::raw(value)), awaited, wait_ms })
}

impl Turn<'_> {
    pub fn obey(&mut self, message: Message) -> Result<Handled, TransactionError> {
        let Message { actor, op: command, page, origin, operator, request_id, .. } = message;
        self.holder = actor.holder();
        self.request_id = request_id;
        let who = self.authorize(&actor, &command)?;
        let change = self.change_to_log(&who, operator.as_ref(), &command);
        let handled = self.carry_out(&who, command, page, origin.as_deref().unwrap_or_default())?;
        if let Some(change) = change {
            self.log_change(change)?;
        }
        Ok(handled)
    }

    fn authorize(&self, actor: &Actor, command: &AccountCommand) -> Result<Who, TransactionError> {
        let who = Who::authenticate(actor, &self.state.keys, &self.state.delegations, self.now)?;
        let member = who.member_at_console();
        if member.is_none() || !command.is_about_own_keys() {
            who.check(command.guard())?;
        }
        if let Some(key_id) = command.named_key() {
            self.state.keys.check_listed(key_id, member)?;
        }
        Ok(who)
    }

    fn carry_out(
        &mut self,
        who: &Who,
        command: AccountCommand,
        page: Option<Page>,
        origin: &str,
    ) -> Result<Handled, TransactionError> {
        let now = self.now;
        let wait_ms = command.wait_ms();
        let state = &mut *self.state;

        if command.is_switch() {
            self.traffic.doubt_waiting_runs(&state.runs);
        }
        if command.ends_access() {
            self.effects.push(Effect::AccessEnded);
        }
        match command {
            AccountCommand::Create { .. } | AccountCommand::Inspect => done(&self.inspect()),
            AccountCommand::Change(change) => done(&self.change_account(&change)),
            AccountCommand::Grant { id, granted } => done(&self.set_grant(id, granted)?),
            AccountCommand::Credit(credit) => done(&self.credit(&credit)?),
            AccountCommand::Adjust(adjustment) => done(&self.adjust(&adjustment)?),
            AccountCommand::Refund { run_id, refund } => {
                let run = state.runs.readable(who, &run_id)?;
                done(&self.refund(run, &refund)?)
            }
            AccountCommand::Audit => Ok(Handled::Done(self.audit(page)?)),

            AccountCommand::Export { cursor, secret_check } => {
                done(&state.exports.part(state.profile.id(), cursor.as_deref(), secret_check, now)?)
            }
            AccountCommand::EndExport => done(&state.exports.end_log()?),
            AccountCommand::Restore(_) => Ok(Handled::Done(self.audit_and_open(page)?)),
            AccountCommand::CreateKey { key_id, hash, key } => done(&self.create_key(who, key_id, hash, key)?),
            AccountCommand::Keys(query) => done(&state.keys.list(&query, who.member_at_console(), now)?),
            AccountCommand::RevokeKey { key_id } => done(&self.revoke_key(&key_id)?),
            AccountCommand::Members(command) => Ok(Handled::Done(Answer::Json(self.obey_about_members(who, command)?))),
            AccountCommand::SetAllowList { key_id, list } => done(&state.keys.set_allow_list(&key_id, list)?),
            AccountCommand::SetApprovalRule { key_id, rule } => done(&state.keys.set_approval_rule(&key_id, rule)?),
            AccountCommand::Approvals(query) => done(&state.approvals.list_pending(&query, now)?),
            AccountCommand::Approval { id } => {
                let approval = state.approvals.readable(who, &id, now)?;
                done(&state.approvals.with_input(approval)?)
            }
            AccountCommand::AwaitApproval { id, .. } => {
                state.approvals.readable(who, &id, now)?;
                delayed(&(), Awaited::Approval(id), wait_ms)
            }
            AccountCommand::Decide { id, decision } => done(&self.decide(who, &id, decision)?),
            AccountCommand::Delegate { id, hash, consent } => {
                let delegation = who.bearer()?.delegate(id, hash, consent, now)?;
                done(&state.delegations.add(&delegation, now)?)
            }
            AccountCommand::Exchange(offer) => done(&state.delegations.exchange(offer, &state.keys, now)?),
            AccountCommand::EndDelegation { id, hash } => match hash {
                Some(hash) => done(&state.delegations.end_for_holder(&id, &hash, now)?),
                None => done(&state.delegations.end(&id)?),
            },
            AccountCommand::Apps => done(&self.list_apps(who)?),
            AccountCommand::RevokeApp { id } => done(&self.revoke_app(who, &id)?),
            AccountCommand::Budgets => done(&self.list_budgets()?),
            AccountCommand::SetBudget { scope, id, budget } => done(&self.set_budget(who, scope, id, budget)?),
            AccountCommand::ChangeBudget { scope, id, change } => done(&self.change_budget(who, scope, id, change)?),
            AccountCommand::CapSession { session_id, budget } => done(&self.cap_session(who, session_id, budget)?),
            AccountCommand::Credentials => done(&state.provider_keys.list()?),
            AccountCommand::SetCredential { provider, sealed } => {
                match sealed {
                    Some(sealed) => state.provider_keys.set(provider, &sealed, now)?,
                    None => state.provider_keys.remove(&provider)?,
                }
                done(&state.provider_keys.list()?)
            }

            AccountCommand::Changes(query) => done(&state.changes.list(&query)?),
            AccountCommand::Wallet => done(&state.wallet()),
            AccountCommand::Ledger(query) => done(&state.ledger.list(&query)?),
            AccountCommand::TopUps(command) => Ok(Handled::Done(Answer::Json(self.obey_about_top_ups(who, command)?))),
            AccountCommand::Statement(month_start) => Ok(Handled::Done(self.statement(month_start, page)?)),
            AccountCommand::Usage(query) => Ok(Handled::Done(self.usage(&query, page)?)),

            AccountCommand::Check(_) => done(&()),
            AccountCommand::Whoami(query) => done(&self.whoami(who.bearer()?, query.session_id.as_deref())?),
            AccountCommand::Invoke(call) => Ok(Handled::Run(self.invoke(who, *call, wait_ms, origin)?)),
            AccountCommand::Abandon { idempotency_key, fingerprint } => {
                done(&self.abandon(&idempotency_key, &fingerprint)?)
            }
            AccountCommand::Rights => done(&self.rights(who.bearer()?)?),
            AccountCommand::Run { run_id, .. } => {
                let run = state.runs.readable(who, &run_id)?;
                Ok(Handled::Run(self.wait_for(who, &run, wait_ms)))
            }
            AccountCommand::Runs(filter) => done(&state.runs.list(who, &filter, now)?),
            AccountCommand::Result { run_id } => {
                let run = state.runs.readable(who, &run_id)?;
                let result = state.runs.result(&run, now)?;
                self.deliver_now(Keyless::of_run(&run).filter(|_| reaches_maker(who, &run)), true)?;
                Ok(Handled::Done(Answer::Result(result)))
            }
            AccountCommand::LinkedResult { run_id, holder } => {
                Ok(Handled::Done(Answer::Result(self.linked_result(&run_id, holder.as_ref())?)))
            }
            AccountCommand::Erase { run_id } => {
                let mut run = state.runs.readable(who, &run_id)?;
                run.check_ended()?;
                retention::erase(&mut run, &mut state.runs, &mut state.trash)?;
                Ok(Handled::Run(self.wait_for(who, &run, 0)))
            }
            AccountCommand::Stop { run_id } => {
                let run = state.runs.readable(who, &run_id)?;
                self.stop(&run)?;
                Ok(Handled::Run(self.wait_for(who, &run, 0)))
            }

            AccountCommand::Files(command) => Ok(Handled::Done(Answer::Json(self.obey_about_files(who, command)?))),

            AccountCommand::Batches(query) => done(&state.batches.list(who, &query)?),
            AccountCommand::StartBatch(new) => {
                let (seq, accepted) = self.accept_batch(who, *new, origin)?;
                delayed(&accepted, Awaited::Batch(seq), wait_ms)
            }
            AccountCommand::AwaitBatch { id, .. } => {
                delayed(&(), Awaited::Batch(state.batches.readable(who, &id)?.seq), wait_ms)
            }
            AccountCommand::StopBatch { id } => {
                let batch = state.batches.readable(who, &id)?;
                done(&self.stop_batch(batch)?)
            }
            AccountCommand::Batch { id, offset, select } => {
                let mut batch = state.batches.readable(who, &id)?;
                batch.select = select.or(batch.select);
                let work = batch.keyless().filter(|_| reaches_maker(who, &batch));
                let receipt = state.batches.receipt(batch, offset, &state.runs, now)?;
                self.deliver_now(work, !receipt.batch.status.is_open())?;
                done(&receipt)
            }
        }
    }
}
