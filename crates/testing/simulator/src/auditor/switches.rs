//! The auditor's own record of what is switched on and off.

use std::collections::{BTreeSet, HashMap};

use toolbooth_account::message::AccountCommand;
use toolbooth_auth::ACCESS_MS;
use toolbooth_wire::Millis;

use crate::{callers::Order, tools::Tool};

#[derive(Default)]
pub struct Switches {
    is_suspended: bool,
    is_granted: bool,
    /// When each key ends, if it does.
    key_ends: HashMap<String, Millis>,
    allow_lists: HashMap<String, Vec<String>>,
    disconnected_apps: BTreeSet<String>,
    token_ends: HashMap<String, Millis>,
}

impl Switches {
    pub fn applied(&mut self, op: &AccountCommand, now: Millis) {
        match op {
            AccountCommand::Change(change) => self.is_suspended = change.suspended.unwrap_or(self.is_suspended),
            AccountCommand::Grant { granted, .. } => self.is_granted = *granted,
            AccountCommand::CreateKey { key_id, key, .. } => {
                self.key_ends.extend(key.expires_at.map(|end| (key_id.clone(), end)));
            }
            AccountCommand::RevokeKey { key_id } => {
                self.key_ends.insert(key_id.clone(), Millis(0));
            }
            AccountCommand::SetAllowList { key_id, list } => match &list.allowed_tools {
                Some(tools) => {
                    self.allow_lists.insert(key_id.clone(), tools.clone());
                }
                None => {
                    self.allow_lists.remove(key_id);
                }
            },
            AccountCommand::RevokeApp { id } => {
                self.disconnected_apps.insert(id.clone());
            }
            AccountCommand::Exchange(offer) => {
                self.token_ends.insert(offer.delegation_id.clone(), now.plus(ACCESS_MS));
            }
            _ => {}
        }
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
        if self.is_suspended || !is_allowed || lacks_grant { Some("FORBIDDEN") } else { None }
    }
}
