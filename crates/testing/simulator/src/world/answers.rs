//! Agents' requests that wait for their answer, which may or may not reach them.

use toolbooth_account::{
    Handled, Segments, Waiting,
    effect::Awaited,
    message::{AcceptedBatch, AccountCommand, Answer, BatchReceipt, Message},
};
use toolbooth_run::seq_of;
use toolbooth_wire::{ApiError, Code};

use super::{Event, World, message};
use crate::{Checked, auditor::retries::Asked, callers::Request};

pub enum Wait {
    Run(Waiting),
    /// With its id.
    Batch(Awaited, String),
}

fn parsed<T: serde::de::DeserializeOwned>(answer: &Answer) -> Checked<T> {
    let Answer::Json(body) = answer else { return Err("the answer is not JSON".to_owned()) };
    serde_json::from_str(body.get()).map_err(|error| error.to_string())
}

fn batch_work(id: &str) -> Awaited {
    Awaited::Batch(i64::from_str_radix(&id["bat_".len() + 16..], 16).expect("an id ends in its number"))
}

fn read_batch(id: &str) -> AccountCommand {
    AccountCommand::Batch { id: id.to_owned(), offset: 0, select: None }
}

impl World<'_> {
    /// Tells the auditor what a keyless request can no longer be given.
    pub(super) fn note_expired(&mut self, request: &Request) -> Checked {
        let (Some(agent), Some(fingerprint)) = (request.agent, request.keyless_fingerprint()) else { return Ok(()) };
        for work in self.auditor.retries.owed(agent, fingerprint) {
            let run = self.auditor.runs.iter().find(|(id, _)| seq_of(id).map(Awaited::Run).as_ref() == Some(&work));
            let (ended_at, is_erased) = match run {
                Some((_, run)) => (run.ended_at, run.is_erased),
                None => {
                    let id = self.auditor.batches.ids.iter().find(|id| batch_work(id) == work).ok_or("no batch")?;
                    (self.fetch::<BatchReceipt>(read_batch(id))?.batch.completed_at, false)
                }
            };
            if is_erased || ended_at.is_some_and(|end| end.plus(self.settings.retention_ms) <= self.now) {
                self.auditor.retries.expire(&work);
            }
        }
        Ok(())
    }

    /// For a request that the account has taken.
    pub(super) fn note_taken(&mut self, request: &Request, handled: &Handled) -> Checked {
        let (Some(agent), Some(request_id)) = (request.agent, &request.id) else { return Ok(()) };
        let (work, is_new, wait) = match (&request.op, handled) {
            (_, Handled::Run(waiting)) => {
                let newest = self.auditor.run_ids.last().and_then(|id| seq_of(id));
                (Awaited::Run(waiting.run), Some(waiting.run) > newest, Wait::Run(waiting.clone()))
            }
            (_, Handled::Delayed { answer, awaited, .. }) => {
                let AcceptedBatch { batch_id, replayed } = parsed(answer)?;
                (awaited.clone(), !replayed, Wait::Batch(awaited.clone(), batch_id))
            }
            (AccountCommand::Result { run_id }, _) => {
                self.auditor.retries.answered(agent, request_id, &Awaited::Run(seq_of(run_id).unwrap_or(0)), true);
                return Ok(());
            }
            _ => return Ok(()),
        };
        if let Some(fingerprint) = request.keyless_fingerprint() {
            let asked = Asked { agent, fingerprint, request_id, at: self.now };
            if is_new {
                let is_open = self.account.is_open(&work, self.now);
                self.auditor.retries.bought(asked, is_open.then_some(work))?;
            } else {
                self.auditor.retries.joined(asked, &work)?;
                self.tally.note(if request.job.is_some() { "keyless batches joined" } else { "keyless runs joined" });
            }
        }
        let delay = self.random.i64(0..9_000) >> self.random.u8(..4);
        self.after(delay, Event::Answer(Box::new(request.clone()), wait));
        Ok(())
    }

    fn send(&mut self, request: &Request, op: AccountCommand) -> Checked<Result<Handled, ApiError>> {
        let message = Message { request_id: request.id.clone(), ..message(request.actor.clone(), op) };
        Ok(self.archive.handle(&mut self.account, message, self.now)?.0)
    }

    /// Returns whether the account has heard that the request's caller is gone.
    pub(super) fn abandon(&mut self, request: &Request) -> Checked<bool> {
        let (Some(request_id), Some(abandon)) = (&request.id, request.op.if_unanswered()) else { return Ok(false) };
        let is_heard = self.send(request, abandon)?.is_ok();
        if is_heard {
            self.auditor.retries.abandoned(request_id);
        }
        Ok(is_heard)
    }

    pub(super) fn answer(&mut self, request: &Request, wait: &Wait) -> Checked {
        let (Some(agent), Some(request_id)) = (request.agent, &request.id) else { return Ok(()) };
        let fate = self.random.u8(..8);
        let is_gone = fate < 2 && self.abandon(request)?;
        let (work, is_answered) = match wait {
            Wait::Run(waiting) => {
                let refusal =
                    self.account.answer(waiting, &Segments::default(), self.now).err().map(|error| error.code);
                let has_ended = self.auditor.switches.has_ended(agent.0, agent.1, self.now);
                require!(has_ended == (refusal == Some(Code::Unauthorized)), "{agent:?} waited, and got {refusal:?}");
                (Awaited::Run(waiting.run), !has_ended)
            }
            Wait::Batch(work, id) => (work.clone(), self.send(request, read_batch(id))?.is_ok()),
        };
        if is_answered && !is_gone {
            self.auditor.retries.answered(agent, request_id, &work, !self.account.is_open(&work, self.now));
        }
        if fate == 2 {
            self.abandon(request)?;
        }
        Ok(())
    }
}
