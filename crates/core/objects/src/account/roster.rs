//! The accounts that are awake in this isolate, for a node that wants to stop.

use std::{
    cell::RefCell,
    rc::{Rc, Weak},
};

use super::AccountObject;

#[derive(Default)]
pub struct Roster(RefCell<Vec<Weak<AccountObject>>>);

impl Roster {
    pub(super) fn add(&self, account: &Rc<AccountObject>) {
        let mut accounts = self.0.borrow_mut();
        if accounts.len() == accounts.capacity() {
            accounts.retain(|account| account.strong_count() > 0);
        }
        accounts.push(Rc::downgrade(account));
    }

    /// How many runs would lose their provider's answer, or be kept waiting, if the isolate ended now.
    pub fn runs_to_finish(&self) -> usize {
        let count = |object: Rc<AccountObject>| object.account.borrow().runs_to_finish(object.env.now());
        self.0.borrow().iter().filter_map(Weak::upgrade).map(count).sum()
    }
}
