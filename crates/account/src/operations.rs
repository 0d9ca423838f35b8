//! Routes each message to the code that answers it.

use serde::Serialize;
use toolbooth_auth::Actor;
use toolbooth_run::Event;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, json, run::RunStatus};

use crate::{
    Handled, Turn, Waiting,
    message::{AccountCommand, Answer},
};

fn done(value: &impl Serialize) -> Result<Handled, TransactionError> {
    Ok(Handled::Done(Answer::Json(json::raw(value))))
}

fn reading(run: i64, wait_ms: u32) -> Result<Handled, TransactionError> {
    Ok(Handled::Run(Waiting { run, wait_ms, until_submitted: false, replayed: false, is_first: false }))
}

impl Turn<'_> {
    pub fn operate(&mut self, actor: &Actor, op: AccountCommand) -> Result<Handled, TransactionError> {
        let (now, settings, wait_ms) = (self.now, self.settings, op.wait_ms());
        let who = self.books.authenticate(actor, op.needs(), now)?;
        let books = &mut *self.books;
        match op {
            AccountCommand::Create { .. } | AccountCommand::Inspect => done(&books.inspect(settings, now)),
            AccountCommand::Change(change) => {
                books.change(&change);
                done(&books.inspect(settings, now))
            }
            AccountCommand::Grant { id, granted } => {
                books.grant(id, granted)?;
                done(&books.inspect(settings, now))
            }
            AccountCommand::Credit(credit) => done(&books.credit(&credit, now)?),
            AccountCommand::Refund { run_id, refund } => {
                done(&books.refund(books.readable_run(&who, &run_id)?, &refund, now)?)
            }
            AccountCommand::Audit => done(&books.audit(now)?),

            AccountCommand::CreateKey { key_id, hash, key } => done(&books.create_key(key_id, hash, key, now)?),
            AccountCommand::Keys(query) => done(&books.list_keys(&query)?),
            AccountCommand::RevokeKey { key_id } => done(&books.revoke_key(&key_id, now)?),
            AccountCommand::SetAllowList { key_id, list } => done(&books.set_allow_list(&key_id, list)?),
            AccountCommand::Delegate { id, hash, consent } => {
                done(&books.open_pass(who.key()?, id, hash, consent, now)?)
            }
            AccountCommand::Exchange(offer) => done(&books.exchange(offer, now)?),
            AccountCommand::EndDelegation { id } => done(&books.end_delegation(&id)?),
            AccountCommand::Apps => done(&books.list_apps(&who, now)?),
            AccountCommand::RevokeApp { id } => {
                books.revoke_app(&who, &id)?;
                done(&books.list_apps(&who, now)?)
            }
            AccountCommand::Budgets => done(&books.list_budgets(now)?),
            AccountCommand::SetBudget { scope, id, budget } => done(&books.set_budget(scope, id, budget, now)?),
            AccountCommand::Credentials => done(&books.list_credentials()?),
            AccountCommand::SetCredential { provider, sealed } => {
                books.set_credential(provider, sealed.as_deref(), now)?;
                done(&books.list_credentials()?)
            }

            AccountCommand::Wallet => done(&books.wallet()),
            AccountCommand::Ledger(query) => done(&books.list_ledger(&query)?),
            AccountCommand::Usage(query) => done(&books.usage(&query, now)?),

            AccountCommand::Check(_) => done(&()),
            AccountCommand::Whoami(query) => done(&books.whoami(who.key()?, query.session_id.as_deref(), now)?),
            AccountCommand::Run { run_id, .. } => reading(books.readable_run(&who, &run_id)?.seq, wait_ms),
            AccountCommand::Runs(filter) => done(&books.list_runs(&who, &filter, now)?),
            AccountCommand::Result { run_id } => {
                Ok(Handled::Done(Answer::Result(books.result(&books.readable_run(&who, &run_id)?, now)?)))
            }
            AccountCommand::Erase { run_id } => {
                let mut run = books.readable_run(&who, &run_id)?;
                run.check_ended()?;
                books.erase(&mut run)?;
                reading(run.seq, 0)
            }
            AccountCommand::Stop { run_id } => {
                let run = books.readable_run(&who, &run_id)?;
                if run.status == RunStatus::Running && !run.is_stoppable(&*books.terms(&run.terms_id)?) {
                    let hint = Hint::new(HintCode::PollRun, "Wait for it to end.").with("run_id", &run.id);
                    return Err(ApiError::new(
                        Code::RunNotStoppable,
                        "The run has been sent, and its tool cannot be stopped.",
                        hint,
                    )
                    .into());
                }
                if run.status.is_open() {
                    self.apply(run.seq, Event::Stop)?;
                }
                reading(run.seq, 0)
            }
            AccountCommand::Invoke(call) => {
                let until_submitted = call.wait_ms.is_none();
                let (run, replayed) = self.invoke(&who, *call)?;
                Ok(Handled::Run(Waiting { run, wait_ms, until_submitted, replayed, is_first: !replayed }))
            }
        }
    }
}
