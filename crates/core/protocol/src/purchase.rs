//! A run or a batch that the edge has priced, and asks an account to buy.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolbooth_run::Sequel;
use toolbooth_terms::{Plan, reply::Content};
use toolbooth_wire::{
    ApiError, RunError, RunStatus, Usd,
    batch::{Batch, BatchMode},
    invoke::{InvokeRequest, Reuse},
    run::Channel,
};

use crate::job::NewJob;

/// Of the idempotency key that the edge makes up for a model which gave none.
pub const MADE_UP_KEY_PREFIX: &str = "auto-mcp-";

/// The detail of a refusal that asks for an invoke to be sent again with its terms.
pub const LACKS_TERMS: &str = "lacks_terms";

pub fn is_made_up(idempotency_key: &str, channel: Channel) -> bool {
    channel == Channel::Mcp && idempotency_key.starts_with(MADE_UP_KEY_PREFIX)
}

/// What tells a retry from a new purchase, for a run and a batch alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Purchase {
    pub idempotency_key: String,
    pub fingerprint: String,
    /// Random hexadecimal, for the id of what is bought.
    pub nonce: String,
    pub channel: Channel,
    pub traceparent: Option<String>,
}

impl Purchase {
    pub fn is_keyless(&self) -> bool {
        is_made_up(&self.idempotency_key, self.channel)
    }
}

/// What few calls ask for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallOptions {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reuse: Option<Reuse>,
}

impl CallOptions {
    pub fn of(request: &InvokeRequest) -> Self {
        Self { connection: request.connection.clone(), reuse: request.reuse() }
    }

    fn is_empty(&self) -> bool {
        self.connection.is_none() && self.reuse.is_none()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invoke {
    pub purchase: Purchase,
    /// Unless the message is deferrable, the receipt of a new run leaves it out, and the edge puts it in.
    pub input: Box<RawValue>,
    pub max_cost_usd: Option<Usd>,
    pub session_id: Option<String>,
    #[serde(default, skip_serializing_if = "CallOptions::is_empty")]
    pub options: CallOptions,
    /// An async tool is waited for only until its provider has the task.
    pub until_submitted: bool,
    /// It has no idempotency key of the caller's, and has waited for this approval. If another such request has used
    /// the approval meanwhile, they are one call.
    pub awaited_approval: Option<String>,
    /// The tool, if the operator has set no key for it. That outranks a fault in the input.
    pub unkeyed_tool: Option<String>,
    /// The edge's refusal comes along, because a known idempotency key outranks it.
    pub admission: Result<Admission, ApiError>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewBatch {
    pub purchase: Purchase,
    pub mode: BatchMode,
    pub max_total_usd: Usd,
    pub select: Option<Vec<String>>,
    /// As for an [`Invoke`], a known idempotency key outranks the edge's refusal.
    pub admission: Result<AdmittedCalls, ApiError>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Admission {
    /// A digest of `terms`.
    pub terms_id: String,
    /// `None` if the account is thought to have them.
    pub terms: Option<Rc<RawValue>>,
    pub plan: Plan,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AdmittedCalls {
    /// By their digest.
    pub terms: BTreeMap<String, Rc<RawValue>>,
    pub calls: Vec<AdmittedCall>,
    /// In place of calls.
    pub job: Option<NewJob>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AdmittedCall {
    pub call: PlannedCall,
    pub input: Box<RawValue>,
    pub lacks_operator_key: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AcceptedBatch {
    pub batch_id: String,
    pub replayed: bool,
}

/// A batch, with the results that the edge has yet to shape into outputs.
#[derive(Debug, Serialize, Deserialize)]
pub struct BatchReceipt {
    pub batch: Batch,
    pub select: Option<Vec<String>>,
    pub results: Vec<CallResult>,
    /// By their calls' index, for [`Detail::Rows`].
    pub inputs: Vec<(usize, StoredResult)>,
    /// A job's.
    pub output: Option<StoredResult>,
    /// It can be had as a table.
    pub has_rows: bool,
}

/// How much of a batch is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// A job has no line for each call.
    Usual,
    Calls,
    /// A list of calls has their inputs too, and results of any size.
    Rows,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BatchView {
    pub offset: usize,
    /// It takes the place of the batch's own.
    pub select: Option<Vec<String>>,
    pub detail: Detail,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallResult {
    pub index: usize,
    pub result: StoredResult,
    /// The call's own.
    pub select: Option<Vec<String>>,
}

/// One call of a batch. Unlike the rest it is stored, with its input beside it until it begins.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlannedCall {
    pub tool_id: String,
    pub terms_id: String,
    pub plan: Plan,
    pub fingerprint: String,
    pub max_cost: Option<Usd>,
    pub session_id: Option<String>,
    pub select: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "CallOptions::is_empty")]
    pub options: CallOptions,
    /// Only the newest blocked runs are kept, so the batch has its own copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked: Option<Blocked>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<CallPlace>,
    /// An earlier run stands for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reused: Option<EndedRun>,
}

/// Of a call in its job's step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallPlace {
    pub item: usize,
    /// 0 for the step's own call, and then its fallbacks.
    pub attempt: usize,
    pub page: u32,
    /// Equal for calls of one tool with one input, at any price.
    pub likeness: String,
}

/// It is stored with a call that it stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndedRun {
    pub id: String,
    pub status: RunStatus,
    pub sequel: Sequel,
}

impl EndedRun {
    pub fn is_empty(&self) -> bool {
        self.status == RunStatus::Completed && self.sequel == Sequel::TryAnother
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blocked {
    /// `None` if it was refused before it became a run.
    pub run_id: Option<String>,
    pub error: RunError,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredResult {
    pub content: Content,
    pub content_type: String,
    pub bytes: usize,
    pub place: ResultPlace,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResultPlace {
    Here(String),
    Blob(String),
}
