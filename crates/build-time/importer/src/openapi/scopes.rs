//! The least scopes that a document allows for an operation.
//!
//! A document does not say which scope includes which. So one counts as narrower if fewer operations take it.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use toolbooth_wire::connection::is_scope;

use super::document::Operation;

/// Slack's document has it for operations that need none.
const NO_SCOPE: &str = "none";

/// All of them are needed together.
pub type Scopes<'a> = BTreeSet<&'a str>;

/// What some scopes let a token do. The lesser is the safer.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Reach {
    writes: usize,
    operations: usize,
}

#[derive(Default)]
pub struct Ranking<'a>(HashMap<&'a str, Reach>);

pub fn scopes_in<'a>(written: impl Iterator<Item = &'a Value>) -> Scopes<'a> {
    let words = written.filter_map(Value::as_str).flat_map(str::split_whitespace);
    words.filter(|scope| is_scope(scope) && *scope != NO_SCOPE).collect()
}

impl<'a> Ranking<'a> {
    /// The operation takes any one of `alternatives`.
    pub fn count(&mut self, operation: &Operation<'_>, alternatives: Vec<Scopes<'a>>) {
        let writes = !["GET", "HEAD", "OPTIONS"].contains(&operation.method.as_str());
        for scope in alternatives.into_iter().flatten().collect::<Scopes<'a>>() {
            let reach = self.0.entry(scope).or_default();
            reach.writes += usize::from(writes);
            reach.operations += 1;
        }
    }

    fn reach(&self, scopes: &Scopes<'a>) -> Reach {
        let mut total = Reach::default();
        for reach in scopes.iter().filter_map(|scope| self.0.get(scope)) {
            total.writes += reach.writes;
            total.operations += reach.operations;
        }
        total
    }

    pub fn least(&self, alternatives: Vec<Scopes<'a>>) -> Scopes<'a> {
        alternatives.into_iter().min_by_key(|scopes| self.reach(scopes)).unwrap_or_default()
    }

    /// What a first connection asks for, since some providers refuse a request with no scope. It is what the most
    /// tools need, of those that allow no write if there are such.
    pub fn first(&self, needs: impl Iterator<Item = Scopes<'a>>) -> Scopes<'a> {
        let mut tools: HashMap<Scopes<'a>, usize> = HashMap::new();
        for scopes in needs.filter(|scopes| !scopes.is_empty()) {
            *tools.entry(scopes).or_default() += 1;
        }
        let cost = |(scopes, count): &(Scopes<'a>, usize)| {
            let reach = self.reach(scopes);
            // Most people could not grant it, and so could not connect at all.
            let is_for_admins = scopes.iter().any(|scope| scope.to_lowercase().contains("admin"));
            (is_for_admins, reach.writes > 0, std::cmp::Reverse(*count), reach, scopes.clone())
        };
        tools.into_iter().min_by_key(cost).map(|(scopes, _)| scopes).unwrap_or_default()
    }
}
