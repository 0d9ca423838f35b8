//! Regular expressions, matched at a cost that the meter can count.

use std::sync::{Mutex, OnceLock};

use jsonschema::{PatternOptions, error::ValidationErrorKind};
use regex_automata::{
    Input,
    hybrid::dfa::{Cache, DFA},
    nfa::thompson,
};
use serde_json::json;
use toolbooth_wire::limits::BACKTRACKED_BYTES_MAX;

use crate::meter::{self, spend};

const AUTOMATON_BYTES_MAX: usize = 2 * 1024 * 1024;
const STATES_BYTES_MAX: usize = 256 * 1024;
/// Making a state takes time in step with its size.
const STATE_BYTES_PER_STEP: usize = 3;
const BYTES_READ_AT_ONCE: usize = 64;
const BYTES_READ_PER_STEP: usize = 4;
/// Most text needs few backtracks, and pays only for the first of these.
const BACKTRACK_LIMITS: [usize; 3] = [100, 2_000, 40_000];

pub struct Pattern {
    source: String,
    /// Each must give its answer. `None` if the pattern needs more than an automaton.
    automata: Option<Vec<(Automaton, bool)>>,
    backtrackers: [OnceLock<Option<jsonschema::Validator>>; BACKTRACK_LIMITS.len()],
}

impl Pattern {
    pub fn new(source: &str) -> Option<Self> {
        let automaton = |(part, wanted): (String, bool)| Some((Automaton::new(&part)?, wanted));
        let automata = conditions(source).into_iter().map(automaton).collect();
        let pattern = Self { source: source.to_owned(), automata, backtrackers: Default::default() };
        if pattern.backtracks() {
            pattern.backtracker(0)?;
        }
        Some(pattern)
    }

    pub fn backtracks(&self) -> bool {
        self.automata.is_none()
    }

    pub fn accepts(&self, text: &str) -> bool {
        self.by_automata(text).unwrap_or_else(|| self.by_backtracking(text))
    }

    fn by_automata(&self, text: &str) -> Option<bool> {
        for (automaton, wanted) in self.automata.as_ref()? {
            if automaton.finds(text)? != *wanted {
                return Some(false);
            }
        }
        Some(true)
    }

    fn backtracker(&self, round: usize) -> Option<&jsonschema::Validator> {
        let limit = *BACKTRACK_LIMITS.get(round)?;
        self.backtrackers.get(round)?.get_or_init(|| backtracker(&self.source, limit)).as_ref()
    }

    fn by_backtracking(&self, text: &str) -> bool {
        if text.len() > BACKTRACKED_BYTES_MAX {
            meter::exhaust();
            return false;
        }
        let steps_per_backtrack = text.len().div_ceil(16);

        for (round, limit) in BACKTRACK_LIMITS.into_iter().enumerate() {
            // A lookaround reads on without backtracking, and may do so at each byte.
            let steps = limit.saturating_add(text.len()).saturating_mul(steps_per_backtrack);
            let Some(backtracker) = self.backtracker(round) else { break };
            if !spend(steps) {
                break;
            }
            if let Some(matches) = verdict(backtracker, text) {
                return matches;
            }
        }
        meter::exhaust();
        false
    }
}

/// The memory that a pattern compiles to. `None` if it is not valid, is too large or needs to backtrack.
pub fn automaton_bytes(source: &str) -> Option<usize> {
    let mut bytes = 0usize;
    for (part, _) in conditions(source) {
        bytes = bytes
            .checked_add(Automaton::new(&part)?.dfa.get_nfa().memory_usage())
            .filter(|sum| *sum <= AUTOMATON_BYTES_MAX)?;
    }
    Some(bytes)
}

pub fn backtracker(source: &str, backtracks_max: usize) -> Option<jsonschema::Validator> {
    let engine = PatternOptions::fancy_regex().backtrack_limit(backtracks_max);
    jsonschema::options().with_pattern_options(engine).build(&json!({"pattern": source})).ok()
}

/// `None` if it ran out of backtracks.
pub fn verdict(backtracker: &jsonschema::Validator, text: &str) -> Option<bool> {
    match backtracker.validate(&text.into()) {
        Ok(()) => Some(true),
        Err(error) if matches!(error.kind(), ValidationErrorKind::Pattern { .. }) => Some(false),
        Err(_) => None,
    }
}

/// Patterns, each with whether it must be found. `^(?=a)(?!b)c` is `^a` and not `^b` and `^c`, none of which backtracks.
fn conditions(source: &str) -> Vec<(String, bool)> {
    let whole = || vec![(source.to_owned(), true)];
    let Some(mut rest) = source.strip_prefix('^') else { return whole() };
    let mut parts = Vec::new();
    while let Some(inside) = rest.strip_prefix("(?=").or_else(|| rest.strip_prefix("(?!")) {
        let Some((condition, after)) = split_outside_groups(inside, ')') else { return whole() };
        parts.push((format!("^(?:{condition})"), rest.starts_with("(?=")));
        rest = after;
    }
    if parts.is_empty() || split_outside_groups(rest, '|').is_some() {
        return whole();
    }
    parts.push((format!("^(?:{rest})"), true));
    parts
}

/// Splits at the first `mark` that is not escaped, in a class or in a group.
fn split_outside_groups(pattern: &str, mark: char) -> Option<(&str, &str)> {
    let mut depth = 0usize;
    let mut is_in_class = false;
    let mut characters = pattern.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' => is_in_class = true,
            ']' => is_in_class = false,
            _ if is_in_class => {}
            _ if character == mark && depth == 0 => return Some((pattern.get(..at)?, characters.as_str())),
            '(' => depth = depth.saturating_add(1),
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// It reads each byte once, and makes its states as they are needed.
struct Automaton {
    dfa: DFA,
    states: Mutex<Cache>,
}

impl Automaton {
    fn new(source: &str) -> Option<Self> {
        let config = DFA::config().cache_capacity(STATES_BYTES_MAX).skip_cache_capacity_check(true);
        let dfa = DFA::builder()
            .configure(config.unicode_word_boundary(true))
            .thompson(thompson::Config::new().nfa_size_limit(Some(AUTOMATON_BYTES_MAX)))
            .build(&jsonschema_regex::to_rust_regex(source).ok()?)
            .ok()?;
        Some(Self { states: Mutex::new(dfa.create_cache()), dfa })
    }

    /// `None` if it cannot tell, as at a word boundary beside a letter that is not ASCII.
    fn finds(&self, text: &str) -> Option<bool> {
        let states = &mut *self.states.lock().ok()?;
        let mut state = self.dfa.start_state_forward(states, &Input::new(text)).ok()?;
        for piece in text.as_bytes().chunks(BYTES_READ_AT_ONCE) {
            let made_before = self.bytes_made(states);
            for byte in piece {
                state = self.dfa.next_state(states, state, *byte).ok()?;
                if state.is_match() || state.is_dead() || state.is_quit() {
                    break;
                }
            }
            let made = self.bytes_made(states).saturating_sub(made_before);
            let has_steps = spend((made / STATE_BYTES_PER_STEP).saturating_add(piece.len() / BYTES_READ_PER_STEP));
            if state.is_quit() {
                return None;
            }
            if state.is_match() || state.is_dead() || !has_steps {
                return Some(state.is_match());
            }
        }
        Some(self.dfa.next_eoi_state(states, state).ok()?.is_match())
    }

    /// Of all the states ever made. They are thrown away whenever they fill their cache.
    fn bytes_made(&self, states: &Cache) -> usize {
        let capacity = STATES_BYTES_MAX.max(self.dfa.get_nfa().memory_usage());
        states.clear_count().wrapping_mul(capacity).wrapping_add(states.memory_usage())
    }
}
