//! Knows which connection each call must be made with.

use std::collections::HashMap;

use toolbooth_wire::{Millis, run::Run};

use crate::{
    acts::{Act, Order, Owner},
    tools::Tool,
};

pub const REQUIRED: &str = "CONNECTION_REQUIRED";

/// One that is connected anew stays the same. One that is made after a disconnection is another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Connection {
    pub owner: Owner,
    serial: usize,
}

#[derive(Default)]
pub struct Connections {
    /// For [`Tool::Connected`], each with the number of its grant.
    granted: HashMap<Owner, (Connection, usize)>,
    /// For [`Tool::Keyed`].
    key: Option<Connection>,
    acts: usize,
    member_connected_at: Millis,
}

impl Connections {
    /// Whether the member may have put another account behind it since then.
    pub fn has_changed(&self, used: Option<Connection>, since: Millis) -> bool {
        used.is_some_and(|used| used.owner == Owner::Member) && self.member_connected_at > since
    }

    pub fn applied(&mut self, act: &Act, now: Millis) {
        if matches!(act, Act::Connect(Owner::Member, _)) {
            self.member_connected_at = now;
        }
        self.acts += 1;
        let new = |owner: Owner| Connection { owner, serial: self.acts };
        match *act {
            Act::SetOwnKey(is_set) => self.key = is_set.then(|| self.key.unwrap_or(new(Owner::Account))),
            Act::Connect(owner, Some(grant)) => self.granted.entry(owner).or_insert((new(owner), grant)).1 = grant,
            Act::Disconnect(owner) => drop(self.granted.remove(&owner)),
            _ => {}
        }
    }

    /// A batch keeps to the account's connection once it has chosen it, so only there is the receipt believed.
    pub fn for_new(&self, run: &Run, order: &Order) -> Option<Connection> {
        let is_kept_to = order.is_of_batch() && run.connection.as_ref().is_some_and(|used| used.shared);
        let [own, shared] = [Owner::Member, Owner::Account].map(|owner| self.granted.get(&owner).map(|found| found.0));
        match order.tool {
            Tool::Keyed => self.key,
            Tool::Connected if !order.is_members() => shared,
            Tool::Connected if is_kept_to => shared.or(own),
            Tool::Connected => own.or(shared),
            _ => None,
        }
    }

    /// The grants that a call of this order may have found dead.
    pub fn grants_for(&self, order: &Order, chosen: Connection) -> impl Iterator<Item = usize> {
        let may_be_used = move |other: &Connection| *other == chosen || (order.is_of_batch() && order.is_members());
        self.granted.values().filter(move |(other, _)| may_be_used(other)).map(|(_, grant)| *grant)
    }

    pub fn against(&self, used: Option<Connection>) -> Option<&'static str> {
        let mut all = self.granted.values().map(|found| found.0).chain(self.key);
        used.is_some_and(|used| !all.any(|other| other == used)).then_some(REQUIRED)
    }
}
