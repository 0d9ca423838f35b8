//! Gathers a step's value from its calls' results. Each result is read once, and only what the job reads of it is kept.

use std::collections::BTreeMap;

use toolbooth_jmespath::Reader;
use toolbooth_platform::memory;
use toolbooth_protocol::{CallOutcome, JobCommand, JobUse, ResultPlace, StepEnd, StepReport, StoredResult, pieces_of};
use toolbooth_run::Sequel;
use toolbooth_terms::reply::{Content, select::Selection};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, RunError, RunStatus, json, limits::JOB_VALUE_BYTES_MAX, run::Origin,
};

use super::{
    account::{JobAccount, Running},
    values::{BYTES_PER_STEP, CALL_BYTES, Line},
};
use crate::{links::Links, plan::Uses, work::Work};

const ERRORS_MAX: usize = 3;
/// The lines are stored once they come to this much.
const WRITTEN_BYTES: usize = 128 * 1024;

/// What gathering needs of a step.
pub struct Gathering {
    pub uses: Uses,
    pub has_list: bool,
    pub has_pages: bool,
    pub links: Links,
}

/// How the items have ended so far.
#[derive(Default)]
struct Endings {
    /// By item: `None` if its last call completed, and otherwise its place in `errors`.
    items: BTreeMap<usize, Option<usize>>,
    /// The first of each code.
    errors: Vec<RunError>,
    last_run_id: Option<String>,
}

impl Endings {
    fn add(&mut self, outcome: &CallOutcome, error: Option<RunError>) {
        let place = error.map(|error| {
            self.errors.iter().position(|known| known.code == error.code).unwrap_or_else(|| {
                self.errors.push(error);
                self.errors.len().saturating_sub(1)
            })
        });
        self.items.insert(outcome.place.item, place);
        self.last_run_id = outcome.run.as_ref().map(|run| run.id.clone());
    }

    fn report(self, step: &Gathering) -> StepReport {
        let has_failed = !self.items.is_empty() && self.items.values().all(Option::is_some);
        let is_last_word = |place: &usize| self.items.values().any(|own| *own == Some(*place));
        let errors = self.errors.iter().enumerate().filter(|(place, _)| is_last_word(place));
        StepReport {
            end: if has_failed { StepEnd::Failed } else { StepEnd::Completed },
            run_id: self.last_run_id.filter(|_| !step.has_list && !step.has_pages),
            errors: errors.take(ERRORS_MAX).map(|(_, error)| error.clone()).collect(),
            hint: None,
        }
    }
}

/// With which item and run it is about.
fn error_of(outcome: &CallOutcome, step: &Gathering) -> Option<RunError> {
    let mut error = match (&outcome.error, outcome.status) {
        (_, RunStatus::Completed) if outcome.has_result || step.uses.need.is_none() => return None,
        (_, RunStatus::Completed) => {
            let hint = Hint::new(HintCode::RetryWithNewKey, "To get it again, make a new call, which is billed.");
            RunError::blocked(Code::NoResult, "The result has expired or been erased.", hint)
        }
        (Some(error), _) => error.clone(),
        (None, status) => RunError::new(&json::name(&status), "The run ended with no result.", Origin::Client, false),
    };
    let details = error.details.get_or_insert_default();
    details.extend(step.has_list.then(|| ("index".to_owned(), outcome.place.item.into())));
    details.extend(outcome.run.as_ref().map(|run| ("run_id".to_owned(), run.id.as_str().into())));
    if outcome.run.as_ref().is_some_and(|run| run.sequel == Sequel::Unknown) {
        let advice = "It is a write that may have happened, so it is neither retried nor resumed. Check it first.";
        error.hints = vec![Hint::new(HintCode::CheckBeforeRetry, advice)];
    }
    Some(error)
}

impl<A: JobAccount> Running<'_, A> {
    pub async fn gather(&self, step: &Gathering, work: &mut Work<'_>) -> Result<StepReport, ApiError> {
        let room = JOB_VALUE_BYTES_MAX.saturating_sub(self.standing.used.value_bytes);
        let mut reader = Reader::new(room);
        let mut endings = Endings::default();
        let mut pieces = 0;
        let mut next = Some(0);
        while let Some(from) = next {
            // It is taken anew for each page, so that other accounts' jobs have their turns.
            let _place = memory::for_gathering(self.env, self.party()).await?;
            let page = self.outcomes(None, None, from, step.uses.need.is_some()).await?;
            let mut text = String::new();
            for mut outcome in page.outcomes {
                let output = match outcome.result.take() {
                    Some(result) => self.output(result, &outcome, step, &mut reader, work).await?,
                    None => Some("null".to_owned()),
                };
                let Some(output) = output.filter(|_| reader.count(CALL_BYTES)) else {
                    return Err(JobUse::too_many_value_bytes());
                };
                let error = error_of(&outcome, step);
                let line = Line {
                    index: outcome.place.item,
                    page: outcome.place.page,
                    status: if outcome.status == RunStatus::Completed && error.is_some() {
                        RunStatus::Failed
                    } else {
                        outcome.status
                    },
                    run_id: outcome.run.as_ref().map(|run| run.id.as_str()),
                    empty: outcome.run.as_ref().is_some_and(|run| run.is_empty()),
                    error: error.as_ref().map(|error| error.code.as_str()),
                };
                line.write(&output, &mut text);
                drop(output);
                endings.add(&outcome, error);
                if text.len() >= WRITTEN_BYTES {
                    self.write(std::mem::take(&mut text), &mut pieces).await?;
                }
            }
            self.write(text, &mut pieces).await?;
            next = page.next;
        }
        work.add(JobUse { value_bytes: room.saturating_sub(reader.bytes_left()), ..JobUse::default() })?;
        Ok(endings.report(step))
    }

    async fn write(&self, text: String, pieces: &mut usize) -> Result<(), ApiError> {
        for piece in pieces_of(&text) {
            self.tell(JobCommand::Write(*pieces, piece.to_owned())).await?;
            *pieces = pieces.saturating_add(1);
        }
        Ok(())
    }

    /// As JSON. `None` if the job has no room for it.
    async fn output(
        &self,
        result: StoredResult,
        outcome: &CallOutcome,
        Gathering { uses, links, .. }: &Gathering,
        reader: &mut Reader,
        work: &mut Work<'_>,
    ) -> Result<Option<String>, ApiError> {
        let run_id = outcome.run.as_ref().map_or("", |run| &run.id);
        let as_string = |text: &str, reader: &mut Reader| reader.count(text.len()).then(|| json::text(&text));
        let is_whole = |pointers: &[String]| pointers.iter().any(String::is_empty);
        let is_only_a_file = result.content == Content::Text && is_whole(&uses.as_files) && !is_whole(&uses.as_values);
        if result.content == Content::Binary || is_only_a_file {
            return Ok(as_string(&links.to(run_id, None, &result.content_type), reader));
        }
        let (bytes, _memory) = match result.place {
            ResultPlace::Here(text) => (text.into_bytes(), None),
            ResultPlace::Blob(key) => {
                let memory = memory::for_result(self.env, self.party(), result.bytes).await?;
                (self.storage(self.env.read_blob_in_pieces(&key)).await?, Some(memory))
            }
        };
        work.pace(bytes.len() / BYTES_PER_STEP).await;
        let (Content::Json, Some(need)) = (result.content, &uses.need) else {
            return Ok(as_string(&String::from_utf8_lossy(&bytes), reader));
        };
        let pause = async || self.env.sleep(0).await;
        let mut json = self.with_links(bytes, (run_id, &outcome.tool_id), uses, links).await?;
        if let Some(Some(pointers)) = uses.selects.get(outcome.place.attempt) {
            json = Selection::new(pointers)?.apply(&json, &pause).await?;
        }
        if json.is_empty() {
            return Ok(Some("null".to_owned()));
        }
        let value = reader.read_part(&json, need, &pause).await;
        drop(json);
        Ok(value.and_then(|value| value.to_json(JOB_VALUE_BYTES_MAX)))
    }
}
