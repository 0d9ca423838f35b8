//! The auditor's own record of what is switched on and off.

use std::collections::{BTreeSet, HashMap};

use toolbooth_auth::ACCESS_MS;
use toolbooth_wire::{Millis, rule::Otherwise};

use crate::{
    acts::{Act, Order, Rule, Subject},
    tools::Tool,
};

#[derive(Default)]
pub struct Switches {
    is_suspended: bool,
    is_granted: bool,
    /// When each key ends, if it does.
    key_ends: HashMap<&'static str, Millis>,
    allow_lists: HashMap<&'static str, Vec<String>>,
    disconnected_apps: BTreeSet<&'static str>,
    rules: HashMap<Subject, Rule>,
    rules_set_at: Millis,
    token_ends: HashMap<&'static str, Millis>,
}

impl Switches {
    pub fn applied(&mut self, act: &Act, now: Millis) {
        match act {
            Act::Suspend(is_suspended) => self.is_suspended = *is_suspended,
            Act::Grant(is_granted) => self.is_granted = *is_granted,
            Act::RevokeKey(key) => self.end_key(key, Millis(0)),
            Act::SetAllowList(key, Some(tools)) => drop(self.allow_lists.insert(key, tools.clone())),
            Act::SetAllowList(key, None) => drop(self.allow_lists.remove(key)),
            Act::SetRule(subject, rule) => {
                self.rules.remove(subject);
                self.rules.extend(rule.map(|rule| (*subject, rule)));
                self.rules_set_at = now;
            }
            Act::RevokeApp(app) => drop(self.disconnected_apps.insert(app)),
            Act::Renew(app) => drop(self.token_ends.insert(app, now.plus(ACCESS_MS))),
            _ => {}
        }
    }

    pub fn end_key(&mut self, key: &'static str, at: Millis) {
        self.key_ends.insert(key, at);
    }

    pub fn has_ended(&self, key: &str, app: Option<&str>, now: Millis) -> bool {
        self.key_ends.get(key).is_some_and(|end| *end <= now)
            || app.is_some_and(|app| self.disconnected_apps.contains(app))
    }

    /// Whether a request from this caller must get 401.
    pub fn shuts_out(&self, key: &str, app: Option<&str>, now: Millis) -> bool {
        self.has_ended(key, app, now) || app.is_some_and(|app| self.token_ends[app] <= now)
    }

    /// The code with which a switch ends the order's run, if one does.
    pub fn against(&self, order: &Order, now: Millis) -> Option<&'static str> {
        if self.has_ended(order.key, order.app, now) {
            return Some("UNAUTHORIZED");
        }
        let is_allowed = self.allow_lists.get(order.key).is_none_or(|tools| tools.contains(&order.tool.id()));
        let lacks_grant = order.tool == Tool::Paced && !self.is_granted;
        (self.is_suspended || !is_allowed || lacks_grant || self.breaks(order, Otherwise::Deny)).then_some("FORBIDDEN")
    }

    fn rules_on(&self, order: &Order) -> impl Iterator<Item = &Rule> {
        let subjects = [
            Some(Subject::Account),
            order.is_members().then_some(Subject::Member),
            Some(Subject::Key(order.key)),
            order.app.map(Subject::App),
        ];
        let rules = subjects.into_iter().flatten().filter_map(|subject| self.rules.get(&subject));
        rules.filter(|rule| rule.tool.is_none_or(|tool| tool == order.tool))
    }

    /// Whether the order fails a rule of this kind.
    pub fn breaks(&self, order: &Order, kind: Otherwise) -> bool {
        self.rules_on(order).any(|rule| rule.otherwise == kind && rule.most_units.is_none_or(|most| order.units > most))
    }

    /// Whether a run's input is in object storage, where a rule that came after it cannot read it.
    pub fn cannot_recheck(&self, order: &Order, accepted_at: Millis) -> bool {
        order.is_large && self.rules_set_at >= accepted_at && self.rules_on(order).any(|rule| rule.most_units.is_some())
    }
}
