//! What an account is asked, and what it answers.

use std::rc::Rc;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};
use toolbooth_auth::{Actor, Consent, Holder, TokenExchange};
use toolbooth_stripe::{CheckoutSession, Reversals};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd,
    account::Budget,
    json,
    people::{NewMember, Person},
    query,
    routes::{Guard, Operation},
    upload::NewFile,
    webhook::WebhookInfo,
};

use crate::{
    connection::{ConnectionCommand, Sealed},
    purchase::{BatchView, Invoke, NewBatch},
    stage::{JobCommand, Stage},
};

/// What is posted to an account's object.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToAccount<M = Box<Message>> {
    Message(M),
    /// With the token from [`FromAccount::Deferred`].
    Collect(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromAccount<T = Box<RawValue>> {
    Answer(Answer<T>),
    /// The message has been taken, and must wait. Its answer is kept under this token.
    Deferred(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub account_id: String,
    pub actor: Actor,
    /// Of the route that was called. The account holds the actor to it.
    pub guard: Guard,
    pub command: Command,
    /// How long the answer may be held back for a run, a batch or an approval.
    pub wait_ms: u32,
    /// It is large, and the runtime keeps a message until its reply has come. So if it must wait, the reply is
    /// [`FromAccount::Deferred`].
    pub is_deferrable: bool,
    /// The gateway's, for the link to an approval.
    pub origin: String,
    /// For the change log, if the operator is a person.
    pub operator: Option<Person>,
    /// Lets the edge say later, with [`Command::Abandon`], that the answer did not reach its caller.
    pub request_id: Option<String>,
    /// The `next_page` of the answer before.
    pub page: Option<Box<RawValue>>,
}

impl Message {
    /// For a command that any credential of the account may give.
    pub fn new(account_id: &str, actor: &Actor, command: Command) -> Self {
        Self {
            account_id: account_id.to_owned(),
            actor: actor.clone(),
            guard: Guard::AnyKey,
            command,
            wait_ms: 0,
            is_deferrable: false,
            origin: String::new(),
            operator: None,
            request_id: None,
            page: None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Answer<T = Box<RawValue>> {
    pub body: T,
    /// For a long report. Only the account reads it.
    pub next_page: Option<Box<RawValue>>,
    /// What the edge remembers of the account's credentials may no longer be true.
    pub changed_access: bool,
}

/// An operation's, as its caller gave them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arguments {
    Query(Vec<(String, String)>),
    Body(Value),
    /// The fault is reported only once the credential has been accepted.
    Unreadable(ApiError),
}

impl Arguments {
    pub const NONE: Self = Self::Query(Vec::new());

    pub fn body(&self) -> Result<&Value, ApiError> {
        match self {
            Self::Body(body) => Ok(body),
            Self::Query(_) => Err(ApiError::invalid("body", "is required")),
            Self::Unreadable(fault) => Err(fault.clone()),
        }
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        match self {
            Self::Query(pairs) => query::decode(pairs),
            _ => json::decode(self.body()?),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Any operation that needs nothing of the edge. `subject` is the last value in its path.
    Perform {
        operation: Operation,
        subject: String,
        arguments: Arguments,
    },

    // These carry what only the edge has: prices, random ids and what the deployment's secret seals.
    Invoke(Rc<Invoke>),
    /// Answers with an `AcceptedBatch`, once the batch has ended or the wait is over.
    StartBatch(Box<NewBatch>),
    CreateKey {
        key_id: String,
        hash: String,
        arguments: Arguments,
    },
    InviteMember {
        member_id: String,
        new: NewMember,
    },
    /// Signs a key in or, with a consent, lets an app in.
    Delegate {
        id: String,
        hash: String,
        consent: Option<Consent>,
    },
    /// `id` is for the connection, if it is new.
    SetCredential {
        id: String,
        provider: String,
        sealed: Sealed,
    },
    Connection(Box<ConnectionCommand>),
    /// `sealed` is its endpoint.
    AddWebhook {
        webhook: WebhookInfo,
        sealed: String,
    },
    /// Answers with the account's name.
    BeginTopUp {
        id: String,
        amount_usd: Usd,
    },
    LinkUpload {
        nonce: String,
        file: NewFile,
    },
    /// Answers with a [`BegunUpload`]. With `link`, the edge has checked the link's signature and asks as the operator.
    BeginUpload {
        new: NewUpload,
        link: Option<String>,
    },
    Export {
        cursor: Option<String>,
        secret_check: String,
    },

    // These are steps of an operation that the edge carries out.
    /// Does nothing but refuse an actor that is not live or does not pass the guard.
    Check,
    Rights,
    /// Answers with nothing, once the approval is decided or the wait is over. Many may wait, and its input is large.
    AwaitApproval(String),
    /// The caller's own total, even if the caller is the owner.
    CapSession {
        session_id: String,
        budget: Budget,
    },
    /// Answers with a `BatchReceipt`.
    ReadBatch {
        id: String,
        view: BatchView,
    },
    /// Answers with the stored files among these, but not where they are.
    MeasureFiles {
        handles: Vec<String>,
    },
    /// The answer to the message with the same `request_id` has not reached its caller. For an invoke, it has the
    /// idempotency key and the fingerprint.
    Abandon(Option<(String, String)>),

    // For these the edge has checked a signature or learned who a person is, and asks as the operator.
    Create {
        name: String,
    },
    /// Makes a person's own account.
    Found {
        founder: Person,
        member_id: String,
        welcome_usd: Usd,
    },
    /// `id` and `hash` are of the new cookie.
    SignIn {
        person: Person,
        id: String,
        hash: String,
    },
    Exchange(TokenExchange),
    /// A token that no longer works ends nothing.
    EndDelegation {
        id: String,
        hash: String,
    },
    /// A link that names no holder is its run's maker's.
    LinkedResult {
        run_id: String,
        holder: Option<Holder>,
    },
    /// Answers with a `BatchReceipt`.
    LinkedBatch {
        id: String,
        holder: Holder,
        view: BatchView,
    },
    /// `bytes` is `None` if the upload has failed.
    FinishUpload {
        id: String,
        blob: String,
        bytes: Option<u64>,
    },
    AttachTopUp {
        id: String,
        session: Box<CheckoutSession>,
    },
    /// Answers with the id of the payment that has paid the top-up, if one has.
    LearnOfPayment(Box<PaymentNews>),
    Restore(RestoreCommand),

    /// The account's own object sends this one, as the operator.
    Job(Stage, JobCommand),
}

impl Command {
    /// With no arguments.
    pub fn perform(operation: Operation, subject: &str) -> Self {
        Self::Perform { operation, subject: subject.to_owned(), arguments: Arguments::NONE }
    }

    /// If its answer can tell a model the end of a keyless call: what to send when that answer does not arrive.
    pub fn if_unanswered(&self) -> Option<Self> {
        match self {
            Self::Invoke(call) if call.purchase.is_keyless() => {
                Some(Self::Abandon(Some((call.purchase.idempotency_key.clone(), call.purchase.fingerprint.clone()))))
            }
            Self::StartBatch(new) if new.purchase.is_keyless() => Some(Self::Abandon(None)),
            Self::Perform { operation: Operation::GetRun | Operation::GetResult | Operation::StopRun, .. }
            | Self::ReadBatch { .. } => Some(Self::Abandon(None)),
            _ => None,
        }
    }
}

pub fn account_not_found() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "GET /admin/v1/accounts lists the accounts.");
    ApiError::new(Code::AccountNotFound, "There is no such account.", hint)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewUpload {
    /// Random hexadecimal, for the file's id and its blob.
    pub nonce: String,
    pub file: NewFile,
    /// As announced.
    pub bytes: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BegunUpload {
    pub id: String,
    pub blob: String,
    pub bytes_max: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RestoreCommand {
    Progress,
    /// Without `secret_check`, any secret will do.
    Add {
        part: Box<RawValue>,
        secret_check: Option<String>,
    },
    /// Answers with an audit, in pages.
    Open,
}

/// What a webhook or an enquiry has found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PaymentNews {
    pub top_up_id: String,
    pub session: Option<CheckoutSession>,
    pub reversals: Reversals,
}

/// What is to be asked of Stripe, in case a webhook has not come.
#[derive(Clone, Debug)]
pub struct Enquiry {
    pub top_up_id: String,
    pub session_id: String,
    /// Once it has been paid.
    pub payment_intent: Option<String>,
}
