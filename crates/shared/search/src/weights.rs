//! All that is fitted to data. `cargo xtask eval --leave-one-out` checks the choice, and prints the best for all sets.

use crate::{confidence::Evidence, traits::Traits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    /// What a cosine of 1 is worth in BM25 score.
    pub meaning: f32,
    /// What a tool's best step counts for, beside 1 for the whole query.
    pub step: f32,
    /// What is left of a tool's score for each better one that already serves its step.
    pub repeat: f32,
    /// What each is worth in BM25 score.
    pub traits: Traits,
    /// What each adds to the log-odds that the first tool is right.
    pub evidence: Evidence,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            meaning: 12.00,
            step: 1.57,
            repeat: 0.94,
            traits: Traits {
                keywords: 1.46,
                cosine: 25.16,
                coverage: 15.53,
                task_in_title: -1.79,
                title_in_task: 13.56,
                named_provider: 8.17,
                same_action: 5.94,
                opposite_action: -7.74,
                other_write: -2.66,
                lists_as_asked: 2.18,
                depth: 0.18,
            },
            evidence: Evidence {
                always: -4.55,
                relative_lead: -1.85,
                lead: 1.15,
                cosine: 0.79,
                coverage: 2.10,
                task_in_title: 1.36,
                title_in_task: 1.30,
                has_use_cases: 0.50,
                length: 0.23,
            },
        }
    }
}
