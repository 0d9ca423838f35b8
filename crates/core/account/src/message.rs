//! What the edge and an account's object say to each other.
//!
//! During a deploy old and new code talk, so a field may be added, with a default, but any other change needs
//! a new [`VERSION`]. A message that cannot be read is answered with a retryable 503 before any write.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolbooth_auth::{Actor, Consent, Holder, TokenExchange};
use toolbooth_run::Receipt;
use toolbooth_stripe::CheckoutSession;
use toolbooth_terms::{Plan, reply::Content};
use toolbooth_wire::{
    ApiError, Millis, Usd,
    account::{
        AllowList, Budget, BudgetChange, BudgetScope, KeyQuery, NewKey, PageQuery, Scope, UsageQuery, WhoamiQuery,
    },
    admin::{AccountChange, NewAdjustment, NewCredit, NewRefund},
    approval::{ApprovalRule, Decision},
    batch::{Batch, BatchMode},
    ledger::LedgerQuery,
    people::{MemberChange, NewMember, Person},
    routes::{Guard, Operation},
    run::{Channel, RunFilter},
    upload::NewFile,
};

pub use crate::batches::record::Call;
use crate::money::top_ups::PaymentNews;

pub const VERSION: u32 = 1;
/// Of the idempotency key that the edge makes up for a model which gave none.
pub const MADE_UP_KEY_PREFIX: &str = "auto-mcp-";

pub(crate) fn is_made_up(idempotency_key: &str, channel: Channel) -> bool {
    channel == Channel::Mcp && idempotency_key.starts_with(MADE_UP_KEY_PREFIX)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub account_id: String,
    pub actor: Actor,
    pub op: AccountCommand,
    /// Lets a long report come as [`Answer::Page`]s. An edge that does not know of pages gets it all at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
    /// The gateway's, for the link to a result or an approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// For the change log, if the operator is a person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operator: Option<Person>,
    /// Lets the edge say later, with [`AccountCommand::Abandon`], that the answer did not reach its caller.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
}

impl Message {
    pub fn new(account_id: &str, actor: &Actor, op: AccountCommand) -> Self {
        Self {
            account_id: account_id.to_owned(),
            actor: actor.clone(),
            op,
            page: None,
            origin: None,
            operator: None,
            request_id: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Page {
    First,
    /// Only the account reads it.
    After(Box<RawValue>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccountCommand {
    Create {
        name: String,
    },
    Inspect,
    Change(AccountChange),
    Grant {
        id: String,
        granted: bool,
    },
    Credit(NewCredit),
    Adjust(NewAdjustment),
    Refund {
        run_id: String,
        refund: NewRefund,
    },
    Audit,
    Export {
        cursor: Option<String>,
        secret_check: String,
    },
    EndExport,
    Restore(RestoreCommand),

    CreateKey {
        key_id: String,
        hash: String,
        key: NewKey,
    },
    Keys(KeyQuery),
    RevokeKey {
        key_id: String,
    },
    SetAllowList {
        key_id: String,
        list: AllowList,
    },
    SetApprovalRule {
        key_id: String,
        rule: ApprovalRule,
    },
    Approvals(PageQuery),
    Members(MemberCommand),
    Changes(PageQuery),
    Approval {
        id: String,
    },
    /// Answers with nothing, once the approval is decided or the wait is over.
    AwaitApproval {
        id: String,
        wait_ms: u32,
    },
    Decide {
        id: String,
        decision: Decision,
    },
    #[serde(rename = "open_pass")]
    Delegate {
        id: String,
        hash: String,
        consent: Option<Consent>,
    },
    /// For these two the edge has checked the signature of one of the delegation's tokens, and asks as the operator.
    Exchange(TokenExchange),
    #[serde(rename = "end_pass")]
    EndDelegation {
        id: String,
        /// Of the token that asks. One that no longer works ends nothing.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hash: Option<String>,
    },
    Apps,
    RevokeApp {
        id: String,
    },
    Budgets,
    SetBudget {
        scope: BudgetScope,
        id: Option<String>,
        budget: Budget,
    },
    /// The caller's own total, even if the caller is the owner.
    CapSession {
        session_id: String,
        budget: Budget,
    },
    ChangeBudget {
        scope: BudgetScope,
        id: Option<String>,
        change: BudgetChange,
    },
    Credentials,
    /// `None` removes it.
    SetCredential {
        provider: String,
        sealed: Option<String>,
    },

    Wallet,
    Ledger(LedgerQuery),
    TopUps(TopUpCommand),
    Usage(UsageQuery),
    /// Of the month that starts then.
    Statement(Millis),

    /// Does nothing but refuse a key that is not live or lacks the scope.
    Check(Option<Scope>),
    Whoami(WhoamiQuery),
    Invoke(Box<Invoke>),
    /// The answer to the message with the same `request_id` has not reached its caller. The fields are empty unless that
    /// was an invoke.
    Abandon {
        idempotency_key: String,
        fingerprint: String,
    },
    Rights,
    Stop {
        run_id: String,
    },
    Run {
        run_id: String,
        wait_ms: u32,
    },
    Runs(RunFilter),
    Result {
        run_id: String,
    },
    /// The edge has checked the link's signature, and asks as the operator. A link that names no holder is its run's
    /// maker's.
    LinkedResult {
        run_id: String,
        holder: Option<Holder>,
    },
    Erase {
        run_id: String,
    },

    Files(FileCommand),

    /// Answers with an [`AcceptedBatch`], once the batch has ended or the wait is over.
    Batches(PageQuery),
    StartBatch(Box<NewBatch>),
    /// Answers with nothing, in the same way.
    AwaitBatch {
        id: String,
        wait_ms: u32,
    },
    StopBatch {
        id: String,
    },
    /// Answers with a [`BatchReceipt`]. `select` takes the place of the batch's own.
    Batch {
        id: String,
        offset: usize,
        select: Option<Vec<String>>,
    },
}

impl AccountCommand {
    /// How long the answer may be held back for a run to end.
    pub fn wait_ms(&self) -> u32 {
        match self {
            Self::Invoke(call) => call.wait_ms.unwrap_or(toolbooth_wire::limits::INVOKE_WAIT_S_DEFAULT * 1_000),
            Self::Run { wait_ms, .. } | Self::AwaitApproval { wait_ms, .. } | Self::AwaitBatch { wait_ms, .. } => {
                *wait_ms
            }
            Self::StartBatch(batch) => batch.wait_ms,
            _ => 0,
        }
    }

    /// Whether it may take away something that a waiting run was accepted on.
    pub fn is_switch(&self) -> bool {
        matches!(
            self,
            Self::Change(_)
                | Self::Adjust(_)
                | Self::Grant { .. }
                | Self::RevokeKey { .. }
                | Self::SetAllowList { .. }
                | Self::SetApprovalRule { .. }
                | Self::Members(MemberCommand::Change { .. } | MemberCommand::Remove { .. })
                | Self::Exchange(_)
                | Self::EndDelegation { .. }
                | Self::RevokeApp { .. }
                | Self::SetBudget { .. }
                | Self::ChangeBudget { .. }
                | Self::CapSession { .. }
        )
    }

    /// Whether a key, a sign-in or an app may end by it.
    pub fn ends_access(&self) -> bool {
        matches!(
            self,
            Self::RevokeKey { .. }
                | Self::RevokeApp { .. }
                | Self::Members(MemberCommand::Change { .. } | MemberCommand::Remove { .. })
                | Self::EndDelegation { .. }
                | Self::Exchange(_)
        )
    }

    /// If its answer can tell a model the end of a keyless call: what to send when that answer does not arrive.
    pub fn if_unanswered(&self) -> Option<Self> {
        let (idempotency_key, fingerprint) = match self {
            Self::Invoke(call) if call.is_keyless() => (call.idempotency_key.clone(), call.fingerprint.clone()),
            Self::StartBatch(new) if is_made_up(&new.idempotency_key, new.channel) => Default::default(),
            Self::Run { .. } | Self::Result { .. } | Self::Stop { .. } | Self::Batch { .. } => Default::default(),
            _ => return None,
        };
        Some(Self::Abandon { idempotency_key, fingerprint })
    }

    /// If it makes the account.
    pub(crate) fn new_account_name(&self) -> Option<&str> {
        match self {
            Self::Create { name } => Some(name),
            Self::Members(MemberCommand::Found { founder, .. }) => Some(founder.label()),
            _ => None,
        }
    }

    /// A member at the console may give these without `manage`, for their own keys. They cannot loosen a key, but can
    /// make another, so only their own budget binds them.
    pub(crate) fn is_about_own_keys(&self) -> bool {
        matches!(self, Self::CreateKey { .. } | Self::Keys(_) | Self::RevokeKey { .. })
    }

    pub(crate) fn named_key(&self) -> Option<&str> {
        match self {
            Self::RevokeKey { key_id } | Self::SetAllowList { key_id, .. } | Self::SetApprovalRule { key_id, .. } => {
                Some(key_id)
            }
            _ => None,
        }
    }

    /// Who may give this command. The table of routes decides, for every command that has a route.
    pub(crate) fn guard(&self) -> Guard {
        let operation = match self {
            Self::Create { .. } => Operation::CreateAccount,
            Self::Inspect => Operation::GetAccount,
            Self::Change(_) => Operation::ChangeAccount,
            Self::Grant { .. } => Operation::Grant,
            Self::Credit(_) => Operation::Credit,
            Self::Adjust(_) => Operation::Adjust,
            Self::Refund { .. } => Operation::Refund,
            Self::Export { .. } | Self::EndExport => Operation::Export,
            Self::Restore(_) => Operation::RestorePart,
            Self::Audit => Operation::AuditAccount,
            Self::CreateKey { .. } => Operation::CreateKey,
            Self::Keys(_) => Operation::ListKeys,
            Self::RevokeKey { .. } => Operation::RevokeKey,
            Self::SetAllowList { .. } => Operation::SetAllowList,
            Self::SetApprovalRule { .. } => Operation::SetApprovalRule,
            Self::Approvals(_) => Operation::ListApprovals,
            Self::Approval { .. } | Self::AwaitApproval { .. } => Operation::GetApproval,
            Self::Decide { .. } => Operation::DecideApproval,
            Self::Members(MemberCommand::List) => Operation::ListMembers,
            Self::Members(MemberCommand::Invite { .. }) => Operation::AddMember,
            Self::Members(MemberCommand::Change { .. }) => Operation::ChangeMember,
            Self::Members(MemberCommand::Remove { .. }) => Operation::RemoveMember,
            Self::Members(MemberCommand::Found { .. } | MemberCommand::SignIn { .. }) => return Guard::Admin,
            Self::Changes(_) => Operation::ListChanges,
            Self::Apps => Operation::ListApps,
            Self::RevokeApp { .. } => Operation::RevokeApp,
            Self::Budgets => Operation::ListBudgets,
            Self::SetBudget { scope: BudgetScope::Session, .. } => Operation::SetSessionBudget,
            Self::SetBudget { .. } => Operation::SetAccountBudget,
            Self::ChangeBudget { .. } => Operation::ChangeAccountBudget,
            Self::Batches(_) => Operation::ListBatches,
            Self::Credentials => Operation::ListCredentials,
            Self::SetCredential { .. } => Operation::SetCredential,
            Self::Wallet => Operation::GetWallet,
            Self::Ledger(_) => Operation::ListLedger,
            Self::TopUps(TopUpCommand::Begin { .. }) => Operation::CreateTopUp,
            Self::TopUps(TopUpCommand::Get { .. }) => Operation::GetTopUp,
            Self::TopUps(TopUpCommand::List(_)) => Operation::ListTopUps,
            Self::TopUps(TopUpCommand::Attach { .. } | TopUpCommand::Learn(_)) => return Guard::Admin,
            Self::Statement(_) => Operation::GetStatement,
            Self::Usage(_) => Operation::GetUsage,
            Self::Whoami(_) => Operation::Whoami,
            Self::Invoke(_) | Self::CapSession { .. } => Operation::Invoke,
            Self::LinkedResult { .. } => return Guard::Admin,
            Self::Stop { .. } => Operation::StopRun,
            Self::Run { .. } => Operation::GetRun,
            Self::Runs(_) => Operation::ListRuns,
            Self::Result { .. } => Operation::GetResult,
            Self::Erase { .. } => Operation::EraseResult,
            Self::StartBatch(_) => Operation::StartBatch,
            Self::AwaitBatch { .. } | Self::Batch { .. } => Operation::GetBatch,
            Self::StopBatch { .. } => Operation::StopBatch,
            Self::Files(FileCommand::Link { .. }) => Operation::CreateUploadLink,
            Self::Files(FileCommand::Begin(_)) => Operation::UploadFile,
            Self::Files(FileCommand::List) => Operation::ListFiles,
            Self::Files(FileCommand::Get { .. } | FileCommand::Measure { .. }) => Operation::GetFile,
            Self::Files(FileCommand::Delete { .. }) => Operation::DeleteFile,

            Self::Files(FileCommand::BeginByLink { .. } | FileCommand::Finish { .. }) => return Guard::Admin,
            Self::Exchange(_) | Self::EndDelegation { .. } => return Guard::Admin,
            Self::Delegate { .. } | Self::Rights | Self::Abandon { .. } => return Guard::AnyKey,
            Self::Check(scope) => return scope.map_or(Guard::AnyKey, Guard::Scope),
        };
        operation.route().guard
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberCommand {
    List,
    Invite {
        member_id: String,
        new: NewMember,
    },
    Change {
        member_id: String,
        change: MemberChange,
    },
    Remove {
        member_id: String,
    },
    /// For these two the edge has learned who the person is, and asks as the operator. The first makes the account.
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

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TopUpCommand {
    /// Answers with the account's name.
    Begin {
        id: String,
        amount_usd: Usd,
    },
    Attach {
        id: String,
        session: Box<CheckoutSession>,
    },
    /// Answers with the id of the payment that has paid the top-up, if one has.
    Learn(Box<PaymentNews>),
    Get {
        id: String,
    },
    List(PageQuery),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileCommand {
    Link {
        nonce: String,
        file: NewFile,
    },
    /// These two answer with a [`BegunUpload`]. For the second, the edge has checked the link's signature.
    Begin(NewUpload),
    BeginByLink {
        id: String,
        new: NewUpload,
    },
    /// `bytes` is `None` if the upload has failed.
    Finish {
        id: String,
        blob: String,
        bytes: Option<u64>,
    },
    List,
    Get {
        id: String,
    },
    Delete {
        id: String,
    },
    /// Answers with the stored files among these, but not where they are.
    Measure {
        handles: Vec<String>,
    },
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
pub struct Invoke {
    pub idempotency_key: String,
    pub fingerprint: String,
    /// Random hexadecimal, for the run's id.
    pub nonce: String,
    pub channel: Channel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    /// The edge keeps a share of it, to answer with.
    pub input: Rc<RawValue>,
    pub max_cost_usd: Option<Usd>,
    pub session_id: Option<String>,
    /// `None` waits the default time, and for an async tool only until the provider has the task.
    pub wait_ms: Option<u32>,
    /// Even with `wait_ms`, an async tool is waited for only that long.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub until_submitted: bool,
    /// It has no idempotency key of the caller's, and has waited for this approval. If another such request has used
    /// the approval meanwhile, they are one call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaited_approval: Option<String>,
    /// The tool, if the operator has set no key for it. That outranks a fault in the input.
    pub unkeyed_tool: Option<String>,
    /// The edge's refusal comes along, because a known idempotency key outranks it.
    pub admission: Result<Admission, ApiError>,
}

impl Invoke {
    pub fn is_keyless(&self) -> bool {
        is_made_up(&self.idempotency_key, self.channel)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Admission {
    /// A digest of `terms`.
    pub terms_id: String,
    pub terms: Box<RawValue>,
    pub plan: Plan,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewBatch {
    pub idempotency_key: String,
    pub fingerprint: String,
    /// Random hexadecimal, for the batch's id.
    pub nonce: String,
    pub channel: Channel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    pub mode: BatchMode,
    pub max_total_usd: Usd,
    pub select: Option<Vec<String>>,
    pub wait_ms: u32,
    /// As for an [`Invoke`], a known idempotency key outranks the edge's refusal.
    pub admission: Result<AdmittedCalls, ApiError>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AdmittedCalls {
    /// By their digest.
    pub terms: BTreeMap<String, Box<RawValue>>,
    pub calls: Vec<AdmittedCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AdmittedCall {
    pub call: Call,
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
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallResult {
    pub index: usize,
    pub result: StoredResult,
    /// The call's own.
    pub select: Option<Vec<String>>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Json(Box<RawValue>),
    /// A part of the answer, and the page to ask for next. The last part comes as `Json`.
    Page(Box<RawValue>, Page),
    Run(Box<Receipt>),
    /// A run that the edge can pass on as it is, with the status that invoke answers it with.
    WholeRun(u16, Box<RawValue>),
    Result(StoredResult),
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

impl Answer {
    /// Spares the edge reading and writing a run that it has nothing to add to.
    pub fn written_out(self) -> Self {
        match self {
            Self::Run(receipt)
                if receipt.input_blob.is_none() && receipt.output_blob.is_none() && receipt.run.input.is_some() =>
            {
                Self::WholeRun(receipt.run.http_status(), toolbooth_wire::json::raw(&receipt.run))
            }
            other => other,
        }
    }
}
