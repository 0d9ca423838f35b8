//! Holds calls with no idempotency key to the rule: each joins an identical one from the same credential whose end has
//! not been delivered and that nobody is waiting for, and is otherwise a new purchase.

use toolbooth_wire::Millis;

use crate::{Checked, acts::Agent};

/// No host gives up sooner.
const PATIENCE_MS: i64 = 4_500;

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    Run(i64),
    Batch(i64),
}

struct Listener {
    request_id: String,
    since: Millis,
    /// A failed write may have made the account forget it.
    is_certain: bool,
}

struct Entry {
    work: Work,
    agent: Agent,
    fingerprint: String,
    /// The request that made it.
    maker: String,
    listener: Option<Listener>,
    /// The request that was told its end.
    delivered_to: Option<String>,
    has_expired: bool,
}

impl Entry {
    fn listener(&self, now: Millis) -> Option<&Listener> {
        self.listener.as_ref().filter(|listener| now.since(listener.since) < PATIENCE_MS)
    }

    fn is_owed(&self, agent: Agent, fingerprint: &str) -> bool {
        self.agent == agent && self.fingerprint == fingerprint && self.delivered_to.is_none() && !self.has_expired
    }
}

/// A keyless request.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub agent: Agent,
    pub fingerprint: &'a str,
    pub request_id: &'a str,
    pub at: Millis,
}

#[derive(Default)]
pub struct Retries {
    entries: Vec<Entry>,
}

impl Retries {
    pub fn owed(&self, agent: Agent, fingerprint: &str) -> Vec<Work> {
        self.entries.iter().filter(|entry| entry.is_owed(agent, fingerprint)).map(|entry| entry.work.clone()).collect()
    }

    pub fn expire(&mut self, work: &Work) {
        self.entries.iter_mut().filter(|entry| entry.work == *work).for_each(|entry| entry.has_expired = true);
    }

    /// `work` is `None` for a run that was blocked.
    pub fn bought(&mut self, asked: Asked<'_>, work: Option<Work>) -> Checked {
        let Asked { agent, fingerprint, request_id, at } = asked;
        let is_unheeded = |entry: &&Entry| entry.is_owed(agent, fingerprint) && entry.listener(at).is_none();
        let passed_over = self.entries.iter().find(is_unheeded).map(|entry| &entry.work);
        require!(passed_over.is_none(), "{request_id} was a new purchase, though {passed_over:?} was not delivered");
        self.entries.extend(work.map(|work| Entry {
            work,
            agent,
            fingerprint: fingerprint.to_owned(),
            maker: request_id.to_owned(),
            listener: Some(listener(asked)),
            delivered_to: None,
            has_expired: false,
        }));
        Ok(())
    }

    pub fn joined(&mut self, asked: Asked<'_>, work: &Work) -> Checked {
        let Asked { agent, fingerprint, request_id, at } = asked;
        let owed = self.entries.iter_mut().find(|entry| entry.work == *work && entry.is_owed(agent, fingerprint));
        let entry = owed.ok_or_else(|| format!("{request_id} joined {work:?}, which was not owed to it"))?;
        let is_taken = entry.listener(at).is_some_and(|listener| listener.is_certain);
        require!(!is_taken, "{request_id} joined {work:?}, which another request was waiting for");
        entry.listener = Some(listener(asked));
        Ok(())
    }

    pub fn answered(&mut self, agent: Agent, request_id: &str, work: &Work, has_ended: bool) {
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.work == *work && entry.agent == agent) else {
            return;
        };
        entry.listener = None;
        if has_ended {
            entry.delivered_to.get_or_insert_with(|| request_id.to_owned());
        }
    }

    pub fn abandoned(&mut self, request_id: &str) {
        for entry in &mut self.entries {
            entry.listener.take_if(|listener| listener.request_id == request_id);
            let has_made_it = entry.maker == request_id && matches!(entry.work, Work::Run(_));
            entry.delivered_to.take_if(|receiver| receiver == request_id || has_made_it);
        }
    }

    pub fn write_failed(&mut self) {
        self.entries.iter_mut().flat_map(|entry| &mut entry.listener).for_each(|listener| listener.is_certain = false);
    }

    /// It ends every request, and the account forgets to whom it has delivered what.
    pub fn restarted(&mut self) {
        for entry in &mut self.entries {
            entry.listener = None;
            entry.delivered_to.iter_mut().for_each(String::clear);
        }
    }
}

fn listener(asked: Asked<'_>) -> Listener {
    Listener { request_id: asked.request_id.to_owned(), since: asked.at, is_certain: true }
}
