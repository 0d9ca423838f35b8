//! Takes a message from the edge to its answer: its memory, its wait, and the parts of the archive that it needs.

use std::rc::Rc;

use futures::channel::oneshot;
use toolbooth_account::{Effect, Event, Segments};
use toolbooth_platform::{
    Claim, Lease, Request,
    fair::Party,
    memory::{self, MIB, Memory, SMALL_BYTES_MAX},
};
use toolbooth_protocol::{Answer, DEADLINE_MS, FromAccount, Message, ToAccount, transport};
use toolbooth_wire::{ApiError, Code};

use super::{AccountObject, account_settings, deferred::Unanswered};

/// For one message, and about what that many take.
const SEGMENTS_MAX: usize = 5;
const SEGMENTS_BYTES: usize = 3 * MIB;

impl AccountObject {
    fn party(&self) -> Party {
        Party::of(&self.state.id())
    }

    /// Edges all over the world can send to one object, and none of them knows what the others have under way.
    async fn memory_for(&self, request: &dyn Request) -> Result<Option<Lease>, ApiError> {
        let amount = request.announced_bytes().unwrap_or(0) as usize;
        if amount <= SMALL_BYTES_MAX {
            return Ok(None);
        }
        let until = self.env.now().plus(2 * DEADLINE_MS);
        let claim = Claim::new(self.party(), amount, until);
        memory::lease(&self.env, &self.env.local::<Memory>().large_messages, claim).await.map(Some)
    }

    pub(super) async fn reply_to(self: &Rc<Self>, request: &dyn Request) -> Result<FromAccount, ApiError> {
        let memory = self.memory_for(request).await?;
        match transport::receive(&self.env, request).await? {
            ToAccount::Message(message) => self.answer(message, memory).await,
            ToAccount::Collect(token) => {
                let gone = || ApiError::unavailable("The gateway's storage restarted while the request waited.");
                let ending = self.ending_of(self.deferred.collect(&token).ok_or_else(gone)?).await;
                self.answer_in(ending).map(FromAccount::Answer)
            }
        }
    }

    /// For a message from the object itself. Nothing else arrives with it, so it is taken at once.
    pub(super) async fn answer_own(self: &Rc<Self>, message: Box<Message>) -> Result<Answer, ApiError> {
        let unanswered = self.add_message(message, &Segments::default(), |event| {
            self.add_event(event);
            self.step(None);
        });
        self.answer_in(self.ending_of(unanswered).await)
    }

    async fn answer(
        self: &Rc<Self>,
        mut message: Box<Message>,
        mut memory: Option<Lease>,
    ) -> Result<FromAccount, ApiError> {
        if !self.has_valid_settings {
            account_settings(&self.env)?;
        }
        let token = message.is_deferrable.then(|| self.env.nonce::<12>()).transpose()?;
        let mut segments = Segments::default();
        let mut segments_memory = None;
        loop {
            let unanswered = self.hand_in(message, &segments, memory.as_ref().or(segments_memory.as_ref()));
            if token.is_some() {
                self.until_inbox_is_taken().await;
            }
            // A message that waits holds no memory.
            if self.askers.borrow().contains_key(&unanswered.id) {
                (memory, segments_memory, segments) = Default::default();
                if let Some(token) = token {
                    self.deferred.keep(token.clone(), unanswered, self.env.now());
                    return Ok(FromAccount::Deferred(token));
                }
            }
            let blob;
            (message, blob) = match self.ending_of(unanswered).await {
                Some(Effect::FetchSegment(_, message, blob)) => (message, blob),
                ending => return self.answer_in(ending).map(FromAccount::Answer),
            };
            if segments_memory.is_none() {
                segments_memory = Some(memory::for_stored_read(&self.env, self.party(), SEGMENTS_BYTES).await?);
            }
            self.fetch_segment(blob, &mut segments).await?;
        }
    }

    /// One that needs a lease of memory is too large to wait in the inbox.
    fn hand_in(self: &Rc<Self>, message: Box<Message>, segments: &Segments, memory: Option<&Lease>) -> Unanswered {
        self.add_message(message, segments, |event| {
            if memory.is_some() {
                self.add_event(event);
                self.step(memory);
            } else {
                self.submit(event);
            }
        })
    }

    fn add_message(&self, message: Box<Message>, segments: &Segments, add: impl FnOnce(Event)) -> Unanswered {
        let id = self.last_message.get().wrapping_add(1);
        self.last_message.set(id);
        let waits_until = (message.wait_ms > 0).then(|| self.env.now().plus(message.wait_ms));
        let (asker, ending) = oneshot::channel();
        self.askers.borrow_mut().insert(id, asker);
        add(Event::Message(id, message, segments.clone()));
        Unanswered { id, ending, waits_until }
    }

    async fn until_inbox_is_taken(&self) {
        if !self.inbox.borrow().is_empty() {
            let (listener, is_taken) = oneshot::channel();
            self.step_listeners.borrow_mut().push(listener);
            is_taken.await.ok();
        }
    }

    async fn ending_of(self: &Rc<Self>, Unanswered { id, mut ending, waits_until }: Unanswered) -> Option<Effect> {
        if let Some(until) = waits_until {
            if let Some(effect) = self.env.within(until.since(self.env.now()), &mut ending).await {
                return effect.ok();
            }
            self.submit(Event::WaitOver(id));
        }
        ending.await.ok()
    }

    fn answer_in(&self, ending: Option<Effect>) -> Result<Answer, ApiError> {
        match ending {
            Some(Effect::Answer(_, Err(error))) if error.code == Code::InternalError => {
                Err(self.env.bug(toolbooth_wire::json::text(&error.details)))
            }
            Some(Effect::Answer(_, answer)) => answer,
            _ => Err(self.env.bug("a message was left with no answer")),
        }
    }

    async fn fetch_segment(&self, blob: String, segments: &mut Segments) -> Result<(), ApiError> {
        if segments.count() >= SEGMENTS_MAX {
            return Err(ApiError::unavailable("The request needs too much of the archive at once."));
        }
        let reading = self.env.try_storage(self.env.read_blob_in_pieces(&blob));
        let bytes = self.connections.errand(reading).await;
        segments.add(blob, &bytes.ok_or_else(|| ApiError::unavailable("The archive could not be read."))?)
    }
}
