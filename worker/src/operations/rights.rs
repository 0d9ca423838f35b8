//! The isolate's copies of what each credential may run.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use toolbooth_auth::Actor;
use toolbooth_wire::{Millis, rights::Rights, time::SECOND_MS};

const KEPT_MS: i64 = 30 * SECOND_MS;
const KEPT_BYTES_MAX: usize = 1024 * 1024;
/// About what an entry takes beside its lists.
const ENTRY_BYTES: usize = 500;

/// `None` for a credential whose account did not say.
type Known = (Option<Rc<Rights>>, Millis);

#[derive(Default)]
struct Copies {
    by_account: HashMap<String, HashMap<Actor, Known>>,
    bytes: usize,
}

thread_local! {
    static COPIES: RefCell<Copies> = RefCell::default();
}

pub fn known(account_id: &str, actor: &Actor, now: Millis) -> Option<Option<Rc<Rights>>> {
    let (rights, until) = COPIES.with_borrow(|copies| copies.by_account.get(account_id)?.get(actor).cloned())?;
    if now < until { Some(rights) } else { None }
}

pub fn keep(account_id: &str, actor: &Actor, rights: Option<Rc<Rights>>, now: Millis) {
    let bytes = toolbooth_wire::json::text(&rights).len().saturating_add(ENTRY_BYTES);
    COPIES.with_borrow_mut(|copies| {
        if copies.bytes >= KEPT_BYTES_MAX {
            *copies = Copies::default();
        }
        copies.bytes = copies.bytes.saturating_add(bytes);
        copies.by_account.entry(account_id.to_owned()).or_default().insert(actor.clone(), (rights, now.plus(KEPT_MS)));
    });
}

/// The isolate that changed something need not wait to hear of it.
pub fn forget(account_id: &str) {
    COPIES.with_borrow_mut(|copies| copies.by_account.remove(account_id));
}
