//! What find says of its answer: how the words match, and the hints on what to do next.

use serde_json::{Map, Value};
use toolbooth_search::{Ordinal, words::is_filler};
use toolbooth_wire::{
    Hint, HintCode,
    find::{Confidence, Match},
};

use crate::record::Record;

const COMPARED_MAX: usize = 3;
const DIFFERENCES_MAX: usize = 3;

pub struct Found {
    pub tool: Ordinal,
    pub record: Record,
    pub score: f32,
    pub matched_words: Vec<String>,
}

pub struct Answer<'a> {
    pub found: &'a [Found],
    pub confidence: Confidence,
    pub has_contracts: bool,
    pub is_foreign: bool,
    /// Empty unless nothing specific fits.
    pub general_ids: Vec<String>,
}

impl Answer<'_> {
    pub fn judge(&self, mut words: Vec<String>, mut hints: Vec<Hint>) -> (Match, Vec<Hint>) {
        if self.is_foreign {
            hints.push(Hint::new(HintCode::AskInEnglish, "Tools are described in English. Ask again in English."));
        }
        let Some(first) = self.found.first() else {
            hints.extend(self.for_nothing(&words));
            return (Match::None, hints);
        };
        let first_id = &first.record.schedule.tool_id;
        let is_fallback = first.matched_words.is_empty() && self.general_ids.contains(first_id);
        words.retain(|word| !first.matched_words.contains(word));
        if !words.is_empty() {
            let message = if is_fallback {
                "No specific tool fits. The first candidate is a general one, which may find the answer.".to_owned()
            } else {
                format!("The first candidate does not match: {}. Check that it fits.", words.join(", "))
            };
            hints.push(Hint::new(HintCode::UnmatchedWords, message).with("words", &words));
        }
        if self.confidence != Confidence::High && self.found.len() > 1 {
            hints.push(self.comparison(first_id));
        } else if !self.has_contracts {
            hints.push(Hint::describe(first_id, "Describe a candidate for its input schema and price."));
        }
        (if words.is_empty() && !first.matched_words.is_empty() { Match::Exact } else { Match::Partial }, hints)
    }

    fn for_nothing(&self, words: &[String]) -> Vec<Hint> {
        let mut message = "No tool fits. Do not force an unrelated one: POST /v1/feedback to ask for it.".to_owned();
        if !self.general_ids.is_empty() {
            message += " If information would help, the general tools in `general_tool_ids` can look for it.";
        }
        let mut feedback = Hint::new(HintCode::SendFeedback, message).with("kind", "tool_request");
        if !self.general_ids.is_empty() {
            feedback = feedback.with("general_tool_ids", &self.general_ids);
        }
        let mut hints = vec![feedback];
        if !words.is_empty() {
            hints.push(
                Hint::new(HintCode::UnmatchedWords, format!("Nothing fits: {}.", words.join(", ")))
                    .with("words", words),
            );
        }
        hints
    }

    fn comparison(&self, first_id: &str) -> Hint {
        let compared = self.found.get(..COMPARED_MAX).unwrap_or(self.found);
        let wordings: Vec<String> = compared.iter().map(wording).collect();
        let marks: Vec<Vec<&str>> = wordings.iter().map(|wording| marks(wording)).collect();
        let mut differences = Map::new();
        let mut said = Vec::new();
        for (found, own) in compared.iter().zip(&marks) {
            let is_shared = |word: &str| marks.iter().all(|others| has(others, word));
            let telling: Vec<&str> =
                own.iter().copied().filter(|word| !is_shared(word)).take(DIFFERENCES_MAX).collect();
            said.push(if telling.is_empty() { "the plain form".to_owned() } else { telling.join(" ") });
            differences.insert(found.record.schedule.tool_id.clone(), Value::from(telling));
        }
        let message = format!("The first candidates differ in: {}. Choose, then describe that one.", said.join("; "));
        Hint::describe(first_id, message).with("differences", differences)
    }
}

/// The words that could tell a tool from its neighbours: those of its title, and then those of its id.
fn wording(found: &Found) -> String {
    [&found.record.title().unwrap_or_default(), " ", &found.record.schedule.tool_id].concat().to_lowercase()
}

fn marks(wording: &str) -> Vec<&str> {
    let mut marks: Vec<&str> = Vec::new();
    for word in wording.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if !has(&marks, word) && !is_filler(word) {
            marks.push(word);
        }
    }
    marks
}

fn has(marks: &[&str], word: &str) -> bool {
    marks.iter().any(|mark| mark.trim_end_matches('s') == word.trim_end_matches('s'))
}
