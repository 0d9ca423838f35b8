//! What one request can reach, and how it asks an account.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use serde::de::DeserializeOwned;
use toolbooth_account::message::{AccountCommand, Answer, Message};
use toolbooth_auth::Actor;
use toolbooth_operator::OperatorCommand;
use toolbooth_wire::{ApiError, Code, Millis, rights::Rights, time::SECOND_MS};
use worker::{Context, Env, web_sys};

use super::{Principal, rights, unexpected};
use crate::runtime::{
    hop::{self, DEADLINE_MS, Object},
    now, random,
};

/// Where no object would otherwise be called, a key that was live this recently is taken to be live still.
const LIVENESS_MS: i64 = 30 * SECOND_MS;
const LIVE_ACCOUNTS_CACHED_MAX: usize = 2_000;

thread_local! {
    /// By account, then by actor.
    static LIVE_UNTIL: RefCell<HashMap<String, HashMap<Actor, Millis>>> = RefCell::default();
}

/// What one request can reach.
pub struct Gateway {
    pub env: Env,
    pub context: Context,
    /// The scheme, host and port that it was called by.
    pub origin: String,
    pub request: web_sys::Request,
    /// What to tell accounts if the answers that they have given do not reach the caller.
    if_unanswered: RefCell<Vec<Message>>,
}

impl Gateway {
    pub fn new(env: Env, context: Context, origin: String, request: web_sys::Request) -> Self {
        Self { env, context, origin, request, if_unanswered: RefCell::default() }
    }

    /// Sends a message whose answer is for the caller, and may tell it how a keyless call has ended.
    pub(super) async fn send_for_caller(&self, mut message: Message) -> Result<Answer, ApiError> {
        let Some(abandon) = message.op.if_unanswered() else { return self.send(&message).await };
        message.request_id = Some(hex::encode(random::<8>()?));
        let answer = self.send(&message).await;
        if answer.as_ref().err().is_none_or(ApiError::is_outage) {
            let abandon = Message::new(&message.account_id, &message.actor, abandon);
            self.if_unanswered.borrow_mut().push(Message { request_id: message.request_id, ..abandon });
        }
        answer
    }

    /// Does the work. If the caller is not going to have its answer, then accounts hear that they delivered nothing.
    pub async fn answering<T>(&self, work: impl Future<Output = T>, has_failed: impl FnOnce(&T) -> bool) -> T {
        let earlier = self.if_unanswered.borrow().len();
        let answer = work.await;
        if self.if_unanswered.borrow().len() > earlier && (has_failed(&answer) || self.request.signal().aborted()) {
            let messages = self.if_unanswered.borrow_mut().split_off(earlier);
            for message in &messages {
                self.send(message).await.ok();
            }
        }
        answer
    }

    pub async fn ask(&self, account_id: &str, actor: &Actor, op: AccountCommand) -> Result<Answer, ApiError> {
        self.send(&self.message(account_id, actor, op)).await
    }

    pub fn message(&self, account_id: &str, actor: &Actor, op: AccountCommand) -> Message {
        let has_links =
            matches!(op, AccountCommand::Invoke(_) | AccountCommand::Run { .. } | AccountCommand::StartBatch(_));
        Message { origin: has_links.then(|| self.origin.clone()), ..Message::new(account_id, actor, op) }
    }

    pub async fn send(&self, message: &Message) -> Result<Answer, ApiError> {
        let account_id = &message.account_id;
        let deadline_ms = DEADLINE_MS.saturating_add(message.op.wait_ms().into());
        // The runtime keeps a request for only 30 s after its client has gone, so a wait must end then.
        let hang_up = if message.op.wait_ms() > 0 { Some(hop::following(&self.request.signal())) } else { None };
        let answer = hop::call_unless(&self.env, Object::Account(account_id), message, deadline_ms, hang_up).await;
        if message.op.is_switch() || matches!(message.op, AccountCommand::SetCredential { .. }) {
            rights::forget(account_id);
        }

        match &answer {
            Ok(_) if message.op.ends_access() => forget_liveness(account_id),
            Ok(_) if matches!(message.actor, Actor::Delegate { .. }) => note_live(account_id, &message.actor),
            Err(error) if error.code == Code::Unauthorized => forget_actor(account_id, &message.actor),
            _ => {}
        }
        answer
    }

    /// For the holder of one of its tokens. A delegation whose account is gone has ended already.
    pub async fn end_delegation(&self, token: toolbooth_auth::secrets::Token) -> Result<(), ApiError> {
        match self
            .ask(
                &token.account_id,
                &Actor::Admin,
                AccountCommand::EndDelegation { id: token.id, hash: Some(token.hash) },
            )
            .await
        {
            Err(error) if error.code != Code::AccountNotFound => Err(error),
            _ => Ok(()),
        }
    }

    pub async fn ask_directory<T: DeserializeOwned>(&self, op: OperatorCommand) -> Result<T, ApiError> {
        hop::call(&self.env, Object::Directory, &op, DEADLINE_MS).await
    }

    /// For an operation whose answer the edge reads.
    pub async fn ask_for<T: DeserializeOwned>(
        &self,
        account_id: &str,
        actor: &Actor,
        op: AccountCommand,
    ) -> Result<T, ApiError> {
        decoded(self.ask(account_id, actor, op).await?)
    }

    /// `None` for a caller with no credential, or one that its account does not answer for.
    pub async fn rights_of(&self, principal: &Principal) -> Option<Rc<Rights>> {
        let Principal::Key { account_id, actor } = principal else { return None };
        if let Some(known) = rights::known(account_id, actor, now()) {
            return known;
        }
        let asked: Option<Rc<Rights>> = self.ask_for(account_id, actor, AccountCommand::Rights).await.ok();
        rights::keep(account_id, actor, asked.clone(), now());
        asked
    }

    /// Refuses a key or token that has ended, for a request that would not otherwise reach its account.
    pub async fn check_live(&self, principal: &Principal) -> Result<(), ApiError> {
        let Principal::Key { account_id, actor } = principal else { return Ok(()) };
        if !is_known_live(account_id, actor) {
            self.ask(account_id, actor, AccountCommand::Check(None)).await?;
            note_live(account_id, actor);
        }
        Ok(())
    }
}

pub fn is_known_live(account_id: &str, actor: &Actor) -> bool {
    let live_until = LIVE_UNTIL.with_borrow(|accounts| accounts.get(account_id)?.get(actor).copied());
    live_until.is_some_and(|until| now() < until)
}

fn note_live(account_id: &str, actor: &Actor) {
    LIVE_UNTIL.with_borrow_mut(|accounts| {
        if accounts.len() >= LIVE_ACCOUNTS_CACHED_MAX {
            accounts.clear();
        }
        let now = now();
        let actors = accounts.entry(account_id.to_owned()).or_default();
        actors.retain(|_, until| now < *until);
        actors.insert(actor.clone(), now.plus(LIVENESS_MS));
    });
}

fn forget_actor(account_id: &str, actor: &Actor) {
    LIVE_UNTIL.with_borrow_mut(|accounts| accounts.get_mut(account_id)?.remove(actor));
}

/// The isolate that revoked something need not wait to hear of it.
fn forget_liveness(account_id: &str) {
    LIVE_UNTIL.with_borrow_mut(|accounts| accounts.remove(account_id));
}

pub fn decoded<T: DeserializeOwned>(answer: Answer) -> Result<T, ApiError> {
    let Answer::Json(body) = answer else { return Err(unexpected()) };
    serde_json::from_str(body.get()).map_err(|_| unexpected())
}
