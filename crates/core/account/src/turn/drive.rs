//! Moves a run along: begins its steps, and puts what comes of them through the state machine.

use std::rc::Rc;

use toolbooth_run::{Event, OnChain, Report, Run, Step, WATCHDOG_MS, advance};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{Terms, files::StoredFile};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, json, run::RunStatus};

use super::Turn;
use crate::{
    access::who::Who,
    effect::{Awaited, CallInput, Credential, Effect, ProviderCall, Ticket, pieces_folder},
    runs::{
        table::Active,
        traffic::{Due, Flight},
    },
};

impl Turn<'_> {
    pub(super) fn attend_run(&mut self, seq: i64, due: Due) -> Result<(), TransactionError> {
        match due {
            Due::Lost => self.apply(seq, Event::Lost),
            Due::Overdue => self.apply(seq, Event::Overdue),
            Due::Unreported => {
                self.traffic.end_flight(seq);
                // A provider's silence is reported, so this silence is the gateway's.
                self.apply(seq, Event::Report(Report::Stalled))
            }
            Due::Recheck => self.recheck(seq).map(drop),
            Due::Begin => {
                if !self.recheck(seq)? {
                    return Ok(());
                }
                let Some(Active { mut run, terms }) = self.state.runs.active(seq).cloned() else { return Ok(()) };
                let is_first = run.started_at.is_none();
                self.begin_step(&mut run, &terms, None)?;
                self.state.runs.update(&run, None)?;
                if is_first {
                    // There may be room for the next too.
                    self.traffic.wake_parked(&self.state.runs);
                }
                Ok(())
            }
        }
    }

    pub(super) fn stop(&mut self, run: &Run) -> Result<(), TransactionError> {
        let terms = self.state.runs.terms().get(&run.terms_id)?;
        if run.status == RunStatus::Running && !run.is_stoppable(&terms) {
            let message = "The run has been sent, and its tool cannot be stopped.";
            let hint = Hint::new(HintCode::PollRun, "Wait for it to end.").with("run_id", &run.id);
            return Err(ApiError::new(Code::RunNotStoppable, message, hint).into());
        }
        if run.status.is_open() {
            self.apply(run.seq, Event::Stop)?;
        }
        Ok(())
    }

    /// Marks the run's step as begun, and asks for it to be carried out. The caller stores the run, and gives the
    /// input if it is not stored yet.
    pub(super) fn begin_step(&mut self, run: &mut Run, terms: &Rc<Terms>, input: Option<&str>) -> Result<(), SqlError> {
        let is_first = run.started_at.is_none();
        let Some((step, attempt)) = run.begin_step(self.now) else { return Ok(()) };
        let ticket = Ticket { run: run.seq, attempt };
        let deadline = run.step_deadline(terms, self.now);
        self.begun.push(Flight {
            run: run.seq,
            attempt,
            give_up_at: deadline.plus(WATCHDOG_MS),
            bytes: run.bytes_to_send(),
        });

        if let (Step::StoreInput, Some(blob), Some(text)) = (step, &run.input_blob, input) {
            self.effects.push(Effect::StoreInput { ticket, blob: blob.clone(), text: text.to_owned() });
            return Ok(());
        }
        self.traffic.depart(run, terms, is_first, self.now);
        let account_id = self.state.profile.id();
        let call = ProviderCall {
            ticket,
            account_id: account_id.to_owned(),
            run_id: run.id.clone(),
            terms: terms.clone(),
            step,
            input: self.call_input(run, step, input)?,
            files: self.call_files(run, step)?,
            credential: self.credential(run, terms)?,
            payment: run.payment.clone(),
            hold: run.hold.base,
            deadline,
            output_blob: run.step_output_key(terms, account_id),
        };
        self.effects.push(Effect::Call(Box::new(call)));
        Ok(())
    }

    /// The billable request is made from the caller's input, and every later one from what the provider said.
    fn call_input(&self, run: &Run, step: Step, unstored: Option<&str>) -> Result<CallInput, SqlError> {
        if step != Step::Send {
            let references = run.progress.as_ref().map(|progress| &progress.references);
            return Ok(CallInput::Here(json::text(&references)));
        }
        if let Some(blob) = &run.input_blob {
            return Ok(CallInput::Blob(blob.clone()));
        }
        match unstored {
            Some(text) => Ok(CallInput::Here(text.to_owned())),
            None => Ok(CallInput::Here(self.state.runs.input(run.seq)?)),
        }
    }

    /// That the caller may read them was checked when the call was priced.
    fn call_files(&self, run: &Run, step: Step) -> Result<Option<Vec<StoredFile>>, SqlError> {
        let handles = if step == Step::Send { run.plan.file_handles.as_slice() } else { &[] };
        let files = self.stored_files(&Who::Admin, handles)?;
        Ok((files.len() == handles.len()).then_some(files))
    }

    fn credential(&self, run: &Run, terms: &Terms) -> Result<Credential, SqlError> {
        let connector = &terms.connector;
        // A tool that takes no key still calls the host that the account has stored with its own.
        let has_own_host = connector.auth.is_none()
            && !connector.variables.is_empty()
            && self.state.provider_keys.has(&terms.provider);
        if run.hold.own_key || has_own_host {
            return Ok(Credential::Own(self.state.provider_keys.sealed(&terms.provider)?));
        }
        Ok(connector.auth.as_ref().map_or(Credential::None, |auth| Credential::Operator(auth.secret.clone())))
    }

    /// Puts an event through the state machine, and stores and settles what comes of it.
    pub fn apply(&mut self, seq: i64, event: Event) -> Result<(), TransactionError> {
        let Some(Active { mut run, terms }) = self.state.runs.active(seq).cloned() else { return Ok(()) };
        let was_open = run.status.is_open();
        let frees_payment =
            run.step() == Some(Step::Reconcile) && matches!(event, Event::Report(Report::Reconciled(OnChain::Expired)));
        let was_sold = self.sale(&run, &terms).is_some();
        let may_have_stored = event.may_have_stored();
        let was_lost = matches!(event, Event::Lost);
        let step_blob = run.step_output_key(&terms, self.state.profile.id());
        if let Some(rest_ms) = event.asked_rest_ms(self.now) {
            self.traffic.pause(&run, &terms, rest_ms, self.now);
        }

        let output = advance(&mut run, &terms, event, self.now);

        if may_have_stored && let Some(blob) = step_blob {
            self.discard_unless_result(Some(&run), &blob)?;
            if was_lost {
                self.state.trash.add(&pieces_folder(&blob))?;
            }
        }
        let has_ended = was_open && !run.status.is_open();
        if has_ended {
            run.expires_at = Some(self.expiry());
        }
        self.state.runs.update(&run, output.as_deref())?;
        self.effects.push(Effect::Changed(Awaited::Run(seq)));
        if has_ended {
            self.settle(&run, &terms)?;
        }
        if let Some(sale) = self.sale(&run, &terms).filter(|_| !was_sold) {
            self.state.outbox.report_sale(sale, self.now)?;
        }
        if frees_payment {
            self.take_back_payment(&run, &terms)?;
        }
        Ok(())
    }

    /// A reply to an attempt that was given up leaves a blob that nothing refers to.
    pub fn discard_late_reply(&mut self, seq: i64, blob: &str) -> Result<(), SqlError> {
        let run = self.state.runs.by_seq(seq)?;
        self.discard_unless_result(run.as_ref(), blob)
    }

    fn discard_unless_result(&mut self, run: Option<&Run>, blob: &str) -> Result<(), SqlError> {
        if run.and_then(Run::output_blob) == Some(blob) {
            return Ok(());
        }
        self.state.trash.add(blob)
    }
}
