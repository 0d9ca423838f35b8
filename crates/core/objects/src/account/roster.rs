//! The accounts that are awake in this isolate, for a node that wants to stop.

use std::{
    cell::RefCell,
    collections::HashMap,
    rc::{Rc, Weak},
};

use toolbooth_account::Account;
use toolbooth_wire::Millis;

/// By id, so that an instance which the runtime has given up is forgotten when the next one wakes.
#[derive(Default)]
pub struct Roster(RefCell<HashMap<String, Weak<RefCell<Account>>>>);

impl Roster {
    pub(super) fn add(&self, object_id: String, account: &Rc<RefCell<Account>>) {
        let mut accounts = self.0.borrow_mut();
        if accounts.len() == accounts.capacity() {
            accounts.retain(|_, account| account.strong_count() > 0);
        }
        accounts.insert(object_id, Rc::downgrade(account));
    }

    /// How many runs would lose their provider's answer, or be kept waiting, if the isolate ended now.
    pub fn runs_to_finish(&self, now: Millis) -> usize {
        self.0.borrow().values().filter_map(Weak::upgrade).map(|account| account.borrow().runs_to_finish(now)).sum()
    }
}
