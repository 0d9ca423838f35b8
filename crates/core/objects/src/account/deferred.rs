//! The answers to messages that were too large to keep while they wait. The edge comes back for each with a token.

use std::{cell::RefCell, collections::BTreeMap};

use futures::channel::oneshot;
use toolbooth_account::{Effect, MessageId};
use toolbooth_protocol::DEADLINE_MS;
use toolbooth_wire::Millis;

/// A message that the account has yet to answer.
pub struct Unanswered {
    pub id: MessageId,
    pub ending: oneshot::Receiver<Effect>,
    /// `None` if it does not wait.
    pub waits_until: Option<Millis>,
}

/// By token, each with the time by which its edge must be back.
#[derive(Default)]
pub struct Deferred(RefCell<BTreeMap<String, (Unanswered, Millis)>>);

impl Deferred {
    pub fn keep(&self, token: String, message: Unanswered, now: Millis) {
        self.0.borrow_mut().insert(token, (message, now.plus(DEADLINE_MS)));
    }

    pub fn collect(&self, token: &str) -> Option<Unanswered> {
        self.0.borrow_mut().remove(token).map(|(message, _)| message)
    }

    /// Drops those that nobody has come back for.
    pub fn drop_forsaken(&self, now: Millis) -> Vec<MessageId> {
        self.0.borrow_mut().extract_if(.., |_, (_, until)| now >= *until).map(|(_, (message, _))| message.id).collect()
    }
}
