//! How likely it is that the first tool is the right one.

use crate::numbers::named_numbers;

named_numbers! {
    /// About one answer, or what each adds to the log-odds.
    Evidence {
        always,
        /// Over the best tool for another job, as a share of its own score and as a logarithm.
        relative_lead,
        lead,
        cosine,
        coverage,
        task_in_title,
        title_in_task,
        has_use_cases,
        /// The logarithm of the number of the task's words.
        length,
    }
}

impl Evidence {
    pub fn chance(&self, weights: &Self) -> f32 {
        1.0 / (1.0 + (-self.weighed_by(weights)).exp())
    }
}
