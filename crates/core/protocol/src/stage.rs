//! The messages by which a job's steps are worked out.
//!
//! That work waits for storage, so it is done beside the account, and asks the account for what it needs.

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use toolbooth_run::InnerFile;
use toolbooth_wire::{Hint, RunError, RunStatus};

use crate::{
    job::JobUse,
    purchase::{CallPlace, EndedRun, PlannedCall, StoredResult},
};

/// A row of a Durable Object has at most 2 MB.
const PIECE_BYTES_MAX: usize = 256 * 1024;

/// A text that a job stores, in pieces.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobPart {
    Plan,
    Data,
    /// Of the step with this number.
    Value(usize),
    Output,
}

pub fn pieces_of(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at_checked(text.floor_char_boundary(PIECE_BYTES_MAX))?;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// What is to be worked out next: a step's calls or its value or, after the last step, the job's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Stage {
    pub batch: i64,
    /// One past the last step for the output.
    pub step: usize,
}

/// Each is refused unless its stage is still due.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobCommand {
    /// Answers with a [`Standing`].
    Look,
    /// Answers with the piece of that number, if there is one.
    Read(JobPart, usize),
    /// Answers with an [`OutcomePage`] of the stage's calls or, with `of`, those of an earlier job's step.
    Outcomes {
        of: Option<Stage>,
        page: Option<u32>,
        from: usize,
        with_results: bool,
    },
    /// Answers with the stored files among these that the job's caller may read.
    MeasureFiles(Vec<String>),
    /// It is about to be stored.
    NoteFile {
        run_id: String,
        file: InnerFile,
    },
    /// Drops what an attempt that was cut short has left.
    StartAfresh,
    /// For the next round. None begins before `BeginRound`.
    AddCalls(Vec<RoundCall>),
    BeginRound {
        items: usize,
        tries: usize,
        skipped: usize,
        hint: Option<Hint>,
        used: JobUse,
    },
    /// Adds a piece to the step's value.
    Write(usize, String),
    EndStep {
        report: StepReport,
        used: JobUse,
    },
    EndJob(JobEnd),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Standing {
    pub account_id: String,
    pub batch_id: String,
    pub origin: String,
    /// By step.
    pub ends: Vec<Option<StepEnd>>,
    /// Those that the step has had: one for its first calls and their fallbacks, and one for each further page.
    pub rounds: u32,
    pub used: JobUse,
    /// Of its plan, as text.
    pub plan_bytes: usize,
    /// The steps with the same id in the jobs that this one resumes.
    pub earlier: Vec<Stage>,
}

/// It is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepEnd {
    Completed,
    /// Its value has what it did get.
    Failed,
    FailedWithoutValue,
    Skipped,
    /// A step that it reads has failed.
    CutOff,
}

impl StepEnd {
    pub fn has_value(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }

    /// Whether the steps that read it go on.
    pub fn is_sound(self) -> bool {
        matches!(self, Self::Completed | Self::Skipped)
    }
}

/// It is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepReport {
    pub end: StepEnd,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<RunError>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<Hint>,
}

impl From<StepEnd> for StepReport {
    fn from(end: StepEnd) -> Self {
        Self { end, run_id: None, errors: Vec::new(), hint: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoundCall {
    /// From the round's first position: all the first tries, then all the first fallbacks, and so on.
    pub offset: usize,
    pub call: PlannedCall,
    pub input: Option<Box<RawValue>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OutcomePage {
    pub outcomes: Vec<CallOutcome>,
    pub next: Option<usize>,
}

/// How a call has ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallOutcome {
    pub place: CallPlace,
    pub tool_id: String,
    pub status: RunStatus,
    pub error: Option<RunError>,
    /// `None` if it was blocked.
    pub run: Option<EndedRun>,
    pub next_page: Option<Value>,
    pub has_result: bool,
    pub result: Option<StoredResult>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobEnd {
    pub output: Option<JobOutput>,
    /// The output, unless it is in a blob.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub error: Option<RunError>,
    pub hint: Option<Hint>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct JobOutput {
    pub bytes: usize,
    /// It is a list of objects.
    pub is_table: bool,
}

pub fn job_output_key(account_id: &str, batch_id: &str) -> String {
    format!("{account_id}/{batch_id}/output")
}
