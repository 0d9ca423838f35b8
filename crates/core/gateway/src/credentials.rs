//! What the isolate remembers of credentials, for requests that would not otherwise reach their account.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use toolbooth_auth::Actor;
use toolbooth_wire::{Millis, SECOND_MS, rights::Rights};

const KEPT_MS: i64 = 30 * SECOND_MS;
const KEPT_BYTES_MAX: usize = 1024 * 1024;
/// About what an entry takes beside its value.
const ENTRY_BYTES: usize = 500;

#[derive(Default)]
pub struct Credentials {
    /// Those that were live a moment ago.
    pub live: Remembered<()>,
    /// `None` for a credential whose account did not say.
    pub rights: Remembered<Option<Rc<Rights>>>,
}

impl Credentials {
    /// The isolate that changed something need not wait to hear of it.
    pub fn forget(&self, account_id: &str) {
        self.live.by_account.borrow_mut().remove(account_id);
        self.rights.by_account.borrow_mut().remove(account_id);
    }
}

type ByActor<T> = HashMap<Actor, (T, Millis)>;

#[derive(Default)]
pub struct Remembered<T> {
    by_account: RefCell<HashMap<String, ByActor<T>>>,
    /// It counts what has been forgotten too, until all is.
    bytes: Cell<usize>,
}

impl<T: Clone> Remembered<T> {
    pub fn get(&self, account_id: &str, actor: &Actor, now: Millis) -> Option<T> {
        let (value, until) = self.by_account.borrow().get(account_id)?.get(actor).cloned()?;
        (now < until).then_some(value)
    }

    pub fn keep(&self, account_id: &str, actor: &Actor, value: T, bytes: usize, now: Millis) {
        let mut by_account = self.by_account.borrow_mut();
        if self.bytes.get() >= KEPT_BYTES_MAX {
            by_account.clear();
            self.bytes.set(0);
        }
        let earlier =
            by_account.entry(account_id.to_owned()).or_default().insert(actor.clone(), (value, now.plus(KEPT_MS)));
        let entry_bytes = if earlier.is_none() { ENTRY_BYTES } else { 0 };
        self.bytes.set(self.bytes.get().saturating_add(bytes).saturating_add(entry_bytes));
    }

    pub fn forget(&self, account_id: &str, actor: &Actor) {
        self.by_account.borrow_mut().get_mut(account_id).map(|actors| actors.remove(actor));
    }
}
