//! What one request can reach, and how it asks an account.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use serde::de::DeserializeOwned;
use toolbooth_auth::{Actor, secrets::Token};
use toolbooth_platform::{Env, fair::Party, runtime::Background};
use toolbooth_protocol::{Answer, Command, DEADLINE_MS, FromAccount, Message, Object, ToAccount, transport};
use toolbooth_wire::{ApiError, Code, admin::LocationHint, json, rights::Rights};

use crate::{body_memory::BodyMemory, credentials::Credentials, incoming::Incoming, principal::Principal};

pub struct Gateway {
    pub env: Env,
    pub background: Box<dyn Background>,
    pub request: Incoming,
    /// The scheme, host and port that it was called by.
    pub origin: String,
    pub body: BodyMemory,
    caller: Cell<Option<Party>>,
    /// What to tell accounts if the answers that they have given do not reach the caller.
    if_unanswered: RefCell<Vec<Message>>,
}

impl Gateway {
    pub fn new(env: Env, background: Box<dyn Background>, request: Incoming) -> Self {
        let origin = request.url.origin().ascii_serialization();
        Self {
            env,
            background,
            request,
            origin,
            caller: Cell::default(),
            body: BodyMemory::default(),
            if_unanswered: RefCell::default(),
        }
    }

    pub fn note_caller(&self, caller: &Principal) {
        self.caller.set(caller.party());
    }

    /// Whose share of the isolate is used for the account's data. Whoever follows a link uses the account's.
    pub fn party_in(&self, account_id: &str) -> Party {
        self.caller.get().unwrap_or_else(|| Party::of(account_id))
    }

    pub async fn ask<T: DeserializeOwned>(
        &self,
        account_id: &str,
        actor: &Actor,
        command: Command,
    ) -> Result<T, ApiError> {
        Ok(self.send(&Message::new(account_id, actor, command), None).await?.body)
    }

    /// `location` is where the account is to live, if this may be its first message.
    pub async fn send<T: DeserializeOwned>(
        &self,
        message: &Message,
        location: Option<LocationHint>,
    ) -> Result<Answer<T>, ApiError> {
        let text = json::text(&ToAccount::Message(message));
        self.send_as(message, text, location, || ()).await
    }

    /// `text` is the whole of the message. `let_go` is called if its answer is deferred.
    async fn send_as<T: DeserializeOwned>(
        &self,
        Message { account_id, actor, wait_ms, .. }: &Message,
        text: String,
        location: Option<LocationHint>,
        let_go: impl FnOnce(),
    ) -> Result<Answer<T>, ApiError> {
        let deadline_ms = DEADLINE_MS.saturating_add((*wait_ms).into());
        // The runtime keeps a request for only 30 s after its client has gone, so a wait must end then.
        let caller = (*wait_ms > 0).then(|| self.request.raw());
        let to = Object::Account(account_id, location);
        let post = |text: String| transport::call_for::<FromAccount<T>>(&self.env, to, text, deadline_ms, caller);
        let mut reply = post(text).await;
        if let Ok(FromAccount::Deferred(token)) = reply {
            let_go();
            self.body.release_input();
            reply = post(json::text(&ToAccount::<()>::Collect(token))).await;
        }
        let answer = reply.and_then(|reply| match reply {
            FromAccount::Answer(answer) => Ok(answer),
            FromAccount::Deferred(_) => Err(self.env.bug("an answer was deferred twice")),
        });

        let known = self.env.local::<Credentials>();
        match &answer {
            Ok(answer) if answer.changed_access => known.forget(account_id),
            Ok(_) if matches!(actor, Actor::Delegate { .. }) => {
                known.live.keep(account_id, actor, (), 0, self.env.now())
            }
            Err(error) if error.code == Code::Unauthorized => known.live.forget(account_id, actor),
            _ => {}
        }
        answer
    }

    /// Sends a message whose answer is for the caller, and may tell it how a keyless call has ended.
    ///
    /// If the request has a large input and must wait, `let_go` is called to drop whatever still holds that input.
    pub async fn send_for_caller<T: DeserializeOwned>(
        &self,
        mut message: Message,
        let_go: impl FnOnce(),
    ) -> Result<Answer<T>, ApiError> {
        let abandon = message.command.if_unanswered();
        message.request_id = abandon.as_ref().map(|_| self.env.nonce::<8>()).transpose()?;
        let buys = matches!(message.command, Command::Invoke(_) | Command::StartBatch(_));
        message.is_deferrable = buys && message.wait_ms > 0 && self.body.has_large_input();
        let text = json::text(&ToAccount::Message(&message));
        // Only the text is needed from here on.
        message.command = Command::Check;

        let answer = self.send_as(&message, text, None, let_go).await;
        if let Some(abandon) = abandon
            && answer.as_ref().err().is_none_or(ApiError::is_outage)
        {
            let abandon = Message::new(&message.account_id, &message.actor, abandon);
            self.if_unanswered.borrow_mut().push(Message { request_id: message.request_id, ..abandon });
        }
        answer
    }

    /// Does the work. If the caller is not going to have its answer, then accounts hear that they delivered nothing.
    /// It takes a closure because a future would be stored twice, once as the argument and once while it is awaited.
    pub async fn answering<T>(&self, work: impl AsyncFnOnce() -> Result<T, ApiError>) -> Result<T, ApiError> {
        let earlier = self.if_unanswered.borrow().len();
        let answer = work().await;
        if self.if_unanswered.borrow().len() > earlier && (answer.is_err() || self.request.raw().has_hung_up()) {
            let messages = self.if_unanswered.borrow_mut().split_off(earlier);
            for message in &messages {
                self.send::<()>(message, None).await.ok();
            }
        }
        answer
    }

    /// For the holder of one of its tokens. A delegation whose account is gone has ended already.
    pub async fn end_delegation(&self, Token { account_id, id, hash, .. }: Token) -> Result<(), ApiError> {
        match self.ask(&account_id, &Actor::Admin, Command::EndDelegation { id, hash }).await {
            Err(error) if error.code == Code::AccountNotFound => Ok(()),
            ended => ended,
        }
    }

    /// `None` for a caller with no credential, or one that its account does not answer for.
    pub async fn rights_of(&self, principal: &Principal) -> Option<Rc<Rights>> {
        let Principal::Key { account_id, actor } = principal else { return None };
        let known = self.env.local::<Credentials>();
        if let Some(rights) = known.rights.get(account_id, actor, self.env.now()) {
            return rights;
        }
        let asked: Option<Rc<Rights>> = self.ask(account_id, actor, Command::Rights).await.ok();
        known.rights.keep(account_id, actor, asked.clone(), json::text(&asked).len(), self.env.now());
        asked
    }

    pub fn is_known_live(&self, account_id: &str, actor: &Actor) -> bool {
        self.env.local::<Credentials>().live.get(account_id, actor, self.env.now()).is_some()
    }

    /// Refuses a key or token that has ended, for a request that would not otherwise reach its account.
    pub async fn check_live(&self, principal: &Principal) -> Result<(), ApiError> {
        let Principal::Key { account_id, actor } = principal else { return Ok(()) };
        if !self.is_known_live(account_id, actor) {
            self.ask::<()>(account_id, actor, Command::Check).await?;
            self.env.local::<Credentials>().live.keep(account_id, actor, (), 0, self.env.now());
        }
        Ok(())
    }
}
