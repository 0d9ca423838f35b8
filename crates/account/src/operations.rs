//! Routes each message to the code that answers it.

use serde::Serialize;
use toolbooth_auth::Actor;
use toolbooth_run::Event;
use toolbooth_sql::Fault;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, json, run::RunStatus};

use crate::{
    Handled, Turn, Waiting,
    message::{Answer, Op},
};

fn done(value: &impl Serialize) -> Result<Handled, Fault> {
    Ok(Handled::Done(Answer::Json(json::raw(value))))
}

fn reading(run: i64, wait_ms: u32) -> Result<Handled, Fault> {
    Ok(Handled::Run(Waiting { run, wait_ms, until_submitted: false, replayed: false, is_first: false }))
}

impl Turn<'_> {
    pub fn operate(&mut self, actor: &Actor, op: Op) -> Result<Handled, Fault> {
        let (now, settings, wait_ms) = (self.now, self.settings, op.wait_ms());
        let who = self.books.authenticate(actor, op.needs(), now)?;
        let books = &mut *self.books;
        match op {
            Op::Create { .. } | Op::Inspect => done(&books.inspect(settings, now)),
            Op::Change(change) => {
                books.change(&change);
                done(&books.inspect(settings, now))
            }
            Op::Grant { id, granted } => {
                books.grant(id, granted)?;
                done(&books.inspect(settings, now))
            }
            Op::Credit(credit) => done(&books.credit(&credit, now)?),
            Op::Refund { run_id, refund } => done(&books.refund(books.readable_run(&who, &run_id)?, &refund, now)?),
            Op::Audit => done(&books.audit(now)?),

            Op::CreateKey { key_id, hash, key } => done(&books.create_key(key_id, hash, key, now)?),
            Op::Keys(query) => done(&books.list_keys(&query)?),
            Op::RevokeKey { key_id } => done(&books.revoke_key(&key_id, now)?),
            Op::SetAllowList { key_id, list } => done(&books.set_allow_list(&key_id, list)?),
            Op::OpenPass { id, hash, consent } => done(&books.open_pass(who.key()?, id, hash, consent, now)?),
            Op::Exchange(offer) => done(&books.exchange(offer, now)?),
            Op::EndPass { id } => done(&books.end_pass(&id)?),
            Op::Apps => done(&books.list_apps(&who, now)?),
            Op::RevokeApp { id } => {
                books.revoke_app(&who, &id)?;
                done(&books.list_apps(&who, now)?)
            }
            Op::Budgets => done(&books.list_budgets(now)?),
            Op::SetBudget { scope, id, budget } => done(&books.set_budget(scope, id, budget, now)?),
            Op::Credentials => done(&books.list_credentials()?),
            Op::SetCredential { provider, sealed } => {
                books.set_credential(provider, sealed.as_deref(), now)?;
                done(&books.list_credentials()?)
            }

            Op::Wallet => done(&books.wallet()),
            Op::Ledger(query) => done(&books.list_ledger(&query)?),
            Op::Usage(query) => done(&books.usage(&query, now)?),

            Op::Check(_) => done(&()),
            Op::Whoami(query) => done(&books.whoami(who.key()?, query.session_id.as_deref(), now)?),
            Op::Run { run_id, .. } => reading(books.readable_run(&who, &run_id)?.seq, wait_ms),
            Op::Runs(filter) => done(&books.list_runs(&who, &filter, now)?),
            Op::Result { run_id } => {
                Ok(Handled::Done(Answer::Result(books.result(&books.readable_run(&who, &run_id)?, now)?)))
            }
            Op::Erase { run_id } => {
                let mut run = books.readable_run(&who, &run_id)?;
                run.check_ended()?;
                books.erase(&mut run)?;
                reading(run.seq, 0)
            }
            Op::Stop { run_id } => {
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
            Op::Invoke(call) => {
                let until_submitted = call.wait_ms.is_none();
                let (run, replayed) = self.invoke(&who, *call)?;
                Ok(Handled::Run(Waiting { run, wait_ms, until_submitted, replayed, is_first: !replayed }))
            }
        }
    }
}
