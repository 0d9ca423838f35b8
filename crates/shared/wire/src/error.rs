//! Refusals, and the hints that tell an agent what to do next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::encode;

/// Why a request was refused or a run was blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidRequest,
    InputInvalid,
    ExpressionFailed,
    PriceNotClientSettable,
    PricingVersionRequired,
    Unauthorized,
    InsufficientBalance,
    Forbidden,
    NotFound,
    AccountNotFound,
    KeyNotFound,
    ToolNotFound,
    RunNotFound,
    BatchNotFound,
    ApprovalNotFound,
    FileNotFound,
    NoResult,
    MethodNotAllowed,
    IdempotencyKeyConflict,
    ReferenceConflict,
    ToolNotExecutable,
    ToolVersionChanged,
    PricingChanged,
    MaxCostExceeded,
    BudgetExceeded,
    BatchTotalExceeded,
    LossLimitReached,
    ApprovalRequired,
    ApprovalDenied,
    ConnectionRequired,
    ConnectionAmbiguous,
    AlreadyDecided,
    AlreadyUploaded,
    AlreadyExists,
    RunNotStoppable,
    RunStillOpen,
    LimitReached,
    RequestTooLarge,
    RateLimited,
    TooManyOpenRuns,
    Unavailable,
    NotConfigured,
    GatewayTimeout,
    InternalError,
}

impl Code {
    pub fn http_status(self) -> u16 {
        use Code::*;
        match self {
            InvalidRequest | InputInvalid | ExpressionFailed | PriceNotClientSettable | PricingVersionRequired => 400,
            Unauthorized => 401,
            InsufficientBalance => 402,
            Forbidden => 403,
            NotFound | AccountNotFound | KeyNotFound | ToolNotFound | RunNotFound | BatchNotFound
            | ApprovalNotFound | FileNotFound | NoResult => 404,
            MethodNotAllowed => 405,
            IdempotencyKeyConflict
            | ReferenceConflict
            | ToolNotExecutable
            | ToolVersionChanged
            | PricingChanged
            | MaxCostExceeded
            | BudgetExceeded
            | BatchTotalExceeded
            | LossLimitReached
            | ApprovalRequired
            | ApprovalDenied
            | ConnectionRequired
            | ConnectionAmbiguous
            | AlreadyDecided
            | AlreadyUploaded
            | AlreadyExists
            | RunNotStoppable
            | RunStillOpen
            | LimitReached => 409,
            RequestTooLarge => 413,
            RateLimited | TooManyOpenRuns => 429,
            InternalError => 500,
            Unavailable | NotConfigured => 503,
            GatewayTimeout => 504,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum HintCode {
    AskInEnglish,
    AskOperator,
    AskOwner,
    Authenticate,
    CheckBeforeRetry,
    Connect,
    DescribeTool,
    FetchResult,
    FindTool,
    FixInput,
    FixRequest,
    ListRuns,
    NextPage,
    PollBatch,
    PollRun,
    RaiseMaxCost,
    ResumeJob,
    RetryLater,
    RetryWithNewKey,
    RetryWithSameKey,
    SendFeedback,
    TopUp,
    UnmatchedWords,
    UseNewKey,
    UseOwnKey,
}

/// A next step that a program can take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hint {
    pub code: HintCode,
    pub message: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub params: Map<String, Value>,
}

impl Hint {
    pub fn new(code: HintCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), params: Map::new() }
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.params.insert(name.to_owned(), encode::value(&value));
        self
    }

    pub fn describe(tool_id: &str, message: impl Into<String>) -> Self {
        Self::new(HintCode::DescribeTool, message).with("tool_id", tool_id)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, derive_more::Display)]
#[display("{}: {message}", encode::name(code))]
pub struct ApiError {
    pub code: Code,
    pub message: String,
    pub hints: Vec<Hint>,
    pub details: Box<Map<String, Value>>,
}

/// The body of every refusal.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub error: ApiError,
}

impl ApiError {
    /// Every refusal has a hint.
    pub fn new(code: Code, message: impl Into<String>, hint: Hint) -> Self {
        Self { code, message: message.into(), hints: vec![hint], details: Box::default() }
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), encode::value(&value));
        self
    }

    pub fn also(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }

    /// `problem` continues a sentence that starts with the field's name.
    pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Self {
        let hint = Hint::new(HintCode::FixRequest, format!("Correct `{field}` and send the request again."));
        Self::new(Code::InvalidRequest, format!("`{field}` {problem}."), hint.with("field", field)).with("field", field)
    }

    pub fn too_large(what: &str, bytes_max: usize) -> Self {
        let hint = Hint::new(HintCode::FixRequest, "Send less.").with("max_bytes", bytes_max);
        Self::new(Code::RequestTooLarge, format!("{what} is over the limit of {bytes_max} bytes."), hint)
            .with("max_bytes", bytes_max)
    }

    pub fn unauthorized(message: &str) -> Self {
        let hint = Hint::new(HintCode::Authenticate, "Send a valid credential as `Authorization: Bearer <key>`.");
        Self::new(Code::Unauthorized, message, hint)
    }

    /// Whether the request may have been carried out all the same.
    pub fn is_outage(&self) -> bool {
        matches!(self.code, Code::Unavailable | Code::GatewayTimeout | Code::InternalError)
    }

    /// The operator's log has the cause under the same id.
    pub fn internal(error_id: &str) -> Self {
        let hint = Hint::new(HintCode::AskOperator, format!("Give the operator the id {error_id}."));
        Self::new(Code::InternalError, "The gateway has met a bug of its own.", hint).with("error_id", error_id)
    }

    pub fn unavailable(message: &str) -> Self {
        let hint = Hint::new(HintCode::RetryLater, "Send the same request again shortly.").with("retry_after_ms", 1000);
        Self::new(Code::Unavailable, message, hint).with("retryable", true)
    }

    /// Says which call of a batch it is about.
    pub fn of_call(self, index: usize) -> Self {
        Self { message: format!("The call at index {index} is refused. {}", self.message), ..self }.with("index", index)
    }

    /// Says which step of a job it is about.
    pub fn of_step(self, id: &str) -> Self {
        Self { message: format!("In the step `{id}`: {}", self.message), ..self }.with("step", id)
    }

    /// The wait that a hint asks for.
    pub fn retry_after_ms(&self) -> Option<u64> {
        self.hints.iter().find_map(|hint| hint.params.get("retry_after_ms")?.as_u64())
    }
}

impl std::error::Error for ApiError {}

/// Refuses a number outside `1..=max`.
pub fn count_within(field: &str, given: Option<u32>, default: u32, max: u32) -> Result<u32, ApiError> {
    let count = given.unwrap_or(default);
    if (1..=max).contains(&count) { Ok(count) } else { Err(ApiError::invalid(field, format!("must be 1 to {max}"))) }
}

/// Refuses text that is blank, too long or holds control characters.
pub fn check_name(field: &str, text: &str) -> Result<(), ApiError> {
    let max = crate::limits::NAME_CHARS_MAX;
    if text.trim().is_empty() || text.chars().count() > max || text.chars().any(char::is_control) {
        return Err(ApiError::invalid(field, format!("must be 1 to {max} characters, with no control characters")));
    }
    Ok(())
}
