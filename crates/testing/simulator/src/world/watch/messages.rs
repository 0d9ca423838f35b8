//! Tells the auditor what each caller has asked, and judges the account's answer.

use toolbooth_account::MessageId;
use toolbooth_auth::Actor;
use toolbooth_protocol::{
    Answer, BatchReceipt, BatchView, Command, DEADLINE_MS, Detail, Message, connection::ConnectionCommand,
};
use toolbooth_run::{Receipt, seq_of};
use toolbooth_wire::{ApiError, Code, routes::Operation, rule::Otherwise};

use super::{Seen, Watch, body};
use crate::{
    Checked,
    acts::{Act, Order},
    auditor::retries::{self, Work},
    storage::Written,
    world::{network::LAG_MS_MAX, state::Asked},
};

/// The longest that an event waits for others to share its commit.
const GATHERED_MS_MAX: u64 = 4 + LAG_MS_MAX.unsigned_abs();

fn batch_work(id: &str) -> Work {
    Work::Batch(i64::from_str_radix(&id["bat_".len() + 16..], 16).expect("an id ends in its number"))
}

fn run_work(id: &str) -> Work {
    Work::Run(seq_of(id).expect("an id ends in its number"))
}

/// Whether the message is the one that carries the act out, and not one that the edge sends before or after.
fn carries_out(message: &Message, act: &Act) -> bool {
    match (&message.command, act) {
        (Command::Invoke(_) | Command::StartBatch(_) | Command::CapSession { .. }, _) => true,
        (Command::SetCredential { .. } | Command::Exchange(_), _) => true,
        (Command::Connection(command), _) => matches!(**command, ConnectionCommand::Finish { .. }),
        (
            Command::Perform { operation, .. },
            Act::Invoke(_) | Act::StartBatch(_) | Act::ReadRun(..) | Act::ReadResult(..),
        ) => {
            message.actor != Actor::Admin
                && matches!(
                    (operation, act),
                    (Operation::GetRun, Act::ReadRun(..)) | (Operation::GetResult, Act::ReadResult(..))
                )
        }
        (command, _) => matches!(command, Command::Perform { .. }),
    }
}

impl Watch<'_, '_> {
    /// Returns what a caller is asking by this message, if one is.
    pub(super) fn before(&mut self, seen: &Seen, tag: u64) -> Checked<Option<(Asked, bool)>> {
        let (Seen::Message(_, message), Some(request)) = (seen, self.state.requests.get(&tag)) else { return Ok(None) };
        require!(request.account_id == self.account_id, "{:?} reached another account", request.act);
        let mut act = request.act.clone();
        let customer = &self.state.accounts[self.account_id];
        let has_old_token = act.agent().is_some_and(|agent| customer.client.token(agent) != request.token)
            || customer.replaced_tokens.contains(&request.token);
        let mut original = None;
        if let (Act::Invoke(order), Command::Invoke(call)) = (&mut act, &message.command) {
            order.idempotency_key.clone_from(&call.purchase.idempotency_key);
            original = customer.auditor.original(order).map(|(run_id, same)| same.then(|| run_id.to_owned()));
            original = original.filter(|_| call.awaited_approval.is_none());
        }
        if let (Some(agent), Some(fingerprint)) = (act.agent(), act.keyless_fingerprint()) {
            self.note_expired(self.state.accounts[self.account_id].auditor.retries.owed(agent, &fingerprint))?;
        }
        let asked = Asked {
            act,
            request_id: message.request_id.clone(),
            at: self.now,
            wait_ms: message.wait_ms,
            is_deferrable: message.is_deferrable,
            original,
        };
        Ok(Some((asked, has_old_token)))
    }

    /// Tells the auditor what a keyless request can no longer be given.
    fn note_expired(&mut self, owed: Vec<Work>) -> Checked {
        for work in owed {
            let auditor = &self.state.customer(self.account_id).auditor;
            let (ended_at, is_erased) = match auditor.runs.iter().find(|(id, _)| run_work(id) == work) {
                Some((_, run)) => (run.ended_at, run.is_erased),
                None => {
                    let id = auditor.batches.ids.iter().find(|id| batch_work(id) == work).ok_or("no batch")?.clone();
                    let view = BatchView { offset: 0, select: None, detail: Detail::Usual };
                    let receipt = self.read::<BatchReceipt>(Command::ReadBatch { id, view })?;
                    (receipt.map_err(|error| error.to_string())?.batch.completed_at, false)
                }
            };
            if is_erased || ended_at.is_some_and(|end| end.plus(self.state.retention_ms) <= self.now) {
                self.state.customer(self.account_id).auditor.retries.expire(&work);
            }
        }
        Ok(())
    }

    /// Books a message that the account has taken or refused. Returns the order, if it is one.
    pub(super) fn took_message(
        &mut self,
        id: MessageId,
        message: &Message,
        asked: Option<(Asked, bool)>,
        refusal: Option<Code>,
        written: &[Written],
    ) -> Checked<Option<Order>> {
        if let (Command::LearnOfPayment(news), None) = (&message.command, refusal) {
            self.hear_of_payment(news, "webhooks that counted");
        }
        let Some((asked, has_old_token)) = asked else { return Ok(None) };
        let (act, now) = (asked.act.clone(), self.now);
        let customer = self.state.accounts.get_mut(self.account_id).unwrap();
        let auditor = &mut customer.auditor;
        if let Some((key, app)) =
            act.agent().filter(|_| message.actor != Actor::Admin && refusal != Some(Code::Unavailable))
        {
            let is_shut_out = auditor.switches.shuts_out(key, app, now);
            require!(
                has_old_token || is_shut_out == (refusal == Some(Code::Unauthorized)),
                "{key} and {app:?} got {refusal:?}"
            );
        }
        if let (Command::Abandon(_), Some(request_id)) = (&message.command, &message.request_id) {
            if refusal.is_none() {
                auditor.retries.abandoned(request_id);
            }
            // The account remembers that much even if its write fails.
            if matches!(refusal, None | Some(Code::Unavailable)) {
                customer.gone.insert(request_id.clone());
            }
        }
        let is_purpose = carries_out(message, &act);
        if let (Act::Invoke(order), Some(Code::Forbidden)) = (&act, refusal) {
            require!(auditor.switches.against(order, now).is_some(), "{order:?} was forbidden without cause");
            if auditor.switches.breaks(order, Otherwise::Deny) {
                self.state.tally.note("calls denied by a rule");
            }
        }
        if act.agent().is_some() && message.actor != Actor::Admin && refusal != Some(Code::Unauthorized) {
            let act = match (&message.command, is_purpose) {
                (_, true) | (Command::ReadBatch { .. }, _) => Some(act.clone()),
                (Command::Perform { operation: Operation::GetRun | Operation::GetResult, subject, .. }, _) => {
                    let is_run = matches!(message.command, Command::Perform { operation: Operation::GetRun, .. });
                    act.agent().map(|agent| if is_run { Act::ReadRun } else { Act::ReadResult }(agent, subject.clone()))
                }
                _ => None,
            };
            customer.asked.extend(act.map(|act| (id, Asked { act, ..asked })));
        }
        // An invoke's wait can fail after its run has been stored.
        let has_bought = written.iter().any(|change| matches!(change, Written::Asked(_) | Written::NewBatch(_)));
        if !is_purpose || (refusal.is_some() && !has_bought) {
            return Ok(if let (Act::Invoke(order), true) = (act, is_purpose) { Some(order) } else { None });
        }

        auditor.applied(&act, now);
        if auditor.is_in_debt() {
            self.state.tally.note("requests in debt");
        }
        let new_batch =
            written.iter().find_map(|change| if let Written::NewBatch(id) = change { Some(id) } else { None });
        match (&act, new_batch, &message.command) {
            (Act::CapSession(agent, session, total), ..) => auditor.capped(*agent, session, *total)?,
            (Act::Renew(app), ..) => drop(customer.replaced_tokens.insert(customer.client.tokens[app].clone())),
            (Act::StartBatch(job), Some(id), Command::StartBatch(new)) => {
                let idempotency_key = new.purchase.idempotency_key.clone();
                auditor.batches.accepted(id.clone(), &crate::acts::Job { idempotency_key, ..job.clone() })?;
                self.state.tally.note("batches");
            }
            (Act::StartBatch(_), ..) => self.state.tally.note("batch replays"),
            _ => {}
        }
        if let (Some(agent), Some(fingerprint), Some(request_id)) =
            (act.agent(), act.keyless_fingerprint(), &message.request_id)
        {
            let request = retries::Asked { agent, fingerprint: &fingerprint, request_id, at: now };
            let seq =
                written.iter().find_map(|change| if let Written::Asked(seq) = change { Some(*seq) } else { None });
            let is_batch = matches!(act, Act::StartBatch(_));
            let is_new =
                if is_batch { new_batch.is_some() } else { seq > auditor.run_ids.last().and_then(|id| seq_of(id)) };
            let is_blocked = seq.is_none() && written.iter().any(|change| matches!(change, Written::Run(_)));
            match seq.map(if is_batch { Work::Batch } else { Work::Run }) {
                work if is_new || is_blocked => auditor.retries.bought(request, work)?,
                Some(work) => {
                    auditor.retries.joined(request, &work)?;
                    self.state.tally.note(if is_batch { "keyless batches joined" } else { "keyless runs joined" });
                }
                None => {}
            }
            if customer.gone.contains(request_id) {
                auditor.retries.abandoned(request_id);
            }
        }
        Ok(if let Act::Invoke(order) = act { Some(order) } else { None })
    }

    pub(super) fn judge_answer(&mut self, id: MessageId, answer: &Result<Answer, ApiError>) -> Checked {
        let customer = self.state.accounts.get_mut(self.account_id).unwrap();
        let Some(Asked { act, request_id, at, wait_ms, is_deferrable, original }) = customer.asked.remove(&id) else {
            return Ok(());
        };
        let agent @ (key, app) = act.agent().expect("only agents' messages are kept");
        let auditor = &mut customer.auditor;
        let refusal = answer.as_ref().err().map(|error| error.code);
        if refusal == Some(Code::Unavailable) {
            return Ok(());
        }
        let has_ended = auditor.switches.has_ended(key, app, self.now);
        require!(has_ended == (refusal == Some(Code::Unauthorized)), "{agent:?} waited, and got {refusal:?}");
        if has_ended {
            return Ok(());
        }

        let run = answer.as_ref().ok().and_then(body::<Receipt>).map(|receipt| receipt.run);
        if let Some(run) = &run {
            let is_on_time = match run.completed_at {
                Some(ended_at) => self.now == ended_at.max(at),
                None => {
                    self.now.0.abs_diff(at.plus(wait_ms).0) <= GATHERED_MS_MAX
                        || run.provider_response.task_id.is_some()
                }
            };
            let may_be_forsaken = is_deferrable && self.now.since(at) >= DEADLINE_MS;
            require!(
                is_on_time || may_be_forsaken,
                "a wait of {wait_ms} ms from {at} for {} ended at the wrong time",
                run.run_id
            );
            if self.now > at {
                self.state.tally.note("waits");
            }
        }
        match original {
            None => {}
            Some(None) => {
                require!(refusal == Some(Code::IdempotencyKeyConflict), "a changed request got {refusal:?}");
                self.state.tally.note("conflicts");
            }
            Some(Some(run_id)) => {
                require!(
                    run.as_ref().is_some_and(|run| run.run_id == run_id && run.replayed),
                    "a retry of {run_id} got {answer:?}"
                );
                self.state.tally.note("replays");
            }
        }
        if let Act::ReadRun(_, run_id) = &act {
            let is_own = auditor
                .runs
                .get(run_id)
                .is_some_and(|run| run.order.key == key && (app.is_none() || run.order.app == app));
            require!(is_own == run.is_some(), "{agent:?} got {refusal:?} for {run_id}");
            self.state.tally.note(if is_own { "reads of own runs" } else { "reads of others' runs" });
        }

        let batch = answer.as_ref().ok().and_then(body::<BatchReceipt>).map(|receipt| receipt.batch);
        let told = match (&act, run, batch) {
            (_, Some(run), _) => Some((run_work(&run.run_id), !run.status.is_open())),
            (_, _, Some(batch)) => Some((batch_work(&batch.batch_id), !batch.status.is_open())),
            (Act::ReadResult(_, run_id), ..) if refusal.is_none() => Some((run_work(run_id), true)),
            _ => None,
        };
        if let (Some((work, has_ended)), Some(request_id)) = (told, request_id.filter(|id| !customer.gone.contains(id)))
        {
            auditor.retries.answered(agent, &request_id, &work, has_ended);
        }
        Ok(())
    }
}
