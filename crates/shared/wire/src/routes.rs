//! Every operation of the API, declared once: its route, who may call it, what it takes and what it gives.

use schemars::{Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Code, Hint, HintCode,
    account::*,
    admin::*,
    approval::*,
    backup::*,
    batch::*,
    change::*,
    connection::*,
    contract::*,
    credential::{CredentialList, NewCredential},
    desk::*,
    discover::*,
    find::*,
    invoke::*,
    ledger::*,
    people::*,
    retrieve::*,
    rule::*,
    run::*,
    statement::*,
    text::nearest,
    top_up::*,
    upload::*,
    webhook::*,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guard {
    /// Anyone, unless the gateway is private.
    Open,
    AnyKey,
    Scope(Scope),
    Admin,
}

#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub operation: Operation,
    pub method: &'static str,
    pub path: &'static str,
    pub guard: Guard,
}

type Describe = fn(&mut SchemaGenerator) -> Schema;

/// What an operation takes and gives, for the API's documentation.
pub struct Shape {
    pub summary: &'static str,
    /// The body or, for GET and DELETE, the query.
    pub request: Option<Describe>,
    pub reply: Describe,
}

macro_rules! operations {
    ($($name:ident $method:ident $path:literal $guard:ident ($($request:ty)?) -> $reply:ty, $summary:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Operation { $($name),* }

        pub const ROUTES: &[Route] = &[$(Operation::$name.route()),*];

        impl Operation {
            pub const fn route(self) -> Route {
                match self {
                    $(Self::$name => Route { operation: self, method: stringify!($method), path: $path, guard: $guard }),*
                }
            }

            pub fn shape(self) -> Shape {
                match self {
                    $(Self::$name => Shape {
                        summary: $summary,
                        request: [$(SchemaGenerator::subschema_for::<$request> as Describe)?].into_iter().next(),
                        reply: SchemaGenerator::subschema_for::<$reply>,
                    }),*
                }
            }
        }
    };
}

const OPEN: Guard = Guard::Open;
const ANY_KEY: Guard = Guard::AnyKey;
const ADMIN: Guard = Guard::Admin;
const INVOKE: Guard = Guard::Scope(Scope::Invoke);
const READ: Guard = Guard::Scope(Scope::Read);
const MANAGE: Guard = Guard::Scope(Scope::Manage);

operations! {
    Find POST "/v1/find" OPEN (FindRequest) -> FindResponse, "Find tools for a task";
    Describe POST "/v1/describe" OPEN (DescribeRequest) -> Contract, "A tool's contract";
    GetTool GET "/v1/tools/{tool_id}" OPEN () -> Contract, "A tool's contract, with an ETag";
    GetToolAccess GET "/v1/tools/{tool_id}/access" ANY_KEY () -> ToolAccess, "Whether the caller can run a tool";
    Catalog GET "/v1/catalog" OPEN (CatalogQuery) -> CatalogPage, "Browse the catalog";
    Quote POST "/v1/quote" OPEN (QuoteRequest) -> Quote, "Validate and price an input or a job";
    Discover GET "/v1/discover" OPEN (DiscoverQuery) -> Discovery, "Compare up to five tools";
    SearchCatalog GET "/v1/search" OPEN (SearchQuery) -> Discovery, "Discover, in pages";
    RetrieveTools POST "/v1/retrieve_tools" ANY_KEY (RetrieveRequest) -> Retrieval,
        "Find, in the retrieve_tools envelope";
    SendFeedback POST "/v1/feedback" OPEN (NewFeedback) -> Feedback, "Tell the operator what is missing or wrong";

    Invoke POST "/v1/invoke" INVOKE (InvokeRequest) -> Run, "Run a tool";
    ListRuns GET "/v1/runs" ANY_KEY (RunFilter) -> RunPage, "List runs";
    GetRun GET "/v1/runs/{run_id}" ANY_KEY (WaitQuery) -> Run, "Read a run, or wait for it";
    GetResult GET "/v1/runs/{run_id}/result" ANY_KEY (PartQuery) -> ResultPart, "Fetch a result, or a part of it";
    ListResultFiles GET "/v1/runs/{run_id}/files" ANY_KEY () -> ResultFiles, "List the files that a result is or holds";
    EraseResult DELETE "/v1/runs/{run_id}/result" ANY_KEY () -> Run, "Erase a run's input and result";
    StopRun POST "/v1/runs/{run_id}/stop" INVOKE () -> Run, "Stop a run";
    StartBatch POST "/v1/batches" INVOKE (BatchRequest) -> Batch, "Run many calls, or a job of steps, under one total";
    ListBatches GET "/v1/batches" ANY_KEY (PageQuery) -> BatchPage, "List batches";
    GetBatch GET "/v1/batches/{batch_id}" ANY_KEY (BatchQuery) -> Batch, "Read a batch, or wait for it";
    GetBatchResult GET "/v1/batches/{batch_id}/result" ANY_KEY (PartQuery) -> ResultPart,
        "Fetch a batch's rows or a job's output, or a part of them";
    EraseBatchResult DELETE "/v1/batches/{batch_id}/result" ANY_KEY () -> Batch,
        "Erase what a batch keeps beside its runs, such as a job's output";
    StopBatch POST "/v1/batches/{batch_id}/stop" INVOKE () -> Batch, "Stop a batch";
    UploadFile POST "/v1/files" INVOKE (NewFile) -> FileInfo, "Upload the request's body as a file";
    CreateUploadLink POST "/v1/upload-links" INVOKE (NewFile) -> FileInfo,
        "Make a link that takes one file with no key";
    ListFiles GET "/v1/files" ANY_KEY () -> FileList, "List uploaded files";
    GetFile GET "/v1/files/{file_id}" ANY_KEY () -> FileInfo, "Read a file's details";
    DeleteFile DELETE "/v1/files/{file_id}" INVOKE () -> FileInfo, "Delete a file";
    Whoami GET "/v1/whoami" ANY_KEY (WhoamiQuery) -> Whoami, "The caller and its budgets";
    GetWallet GET "/v1/wallet" READ () -> Wallet, "The balance";
    ListLedger GET "/v1/ledger" READ (LedgerQuery) -> LedgerPage, "Credits, debits, charges and refunds";
    GetUsage GET "/v1/usage" READ (UsageQuery) -> UsageReport, "Spend by day, tool, key, session, person or app";
    GetStatement GET "/v1/statements/{month}" READ (StatementQuery) -> Statement,
        "The statement of a month, such as 2026-12";
    CreateTopUp POST "/v1/top-ups" ANY_KEY (NewTopUp) -> TopUp, "Make a link that adds money by card";
    ListTopUps GET "/v1/top-ups" READ (PageQuery) -> TopUpPage, "List top-ups";
    GetTopUp GET "/v1/top-ups/{top_up_id}" ANY_KEY () -> TopUp, "Read a top-up";

    ListKeys GET "/v1/keys" MANAGE (KeyQuery) -> KeyPage, "List or search keys";
    CreateKey POST "/v1/keys" MANAGE (NewKey) -> KeyInfo, "Make a key";
    RevokeKey DELETE "/v1/keys/{key_id}" MANAGE () -> KeyInfo, "Revoke a key";
    SetAllowList PUT "/v1/keys/{key_id}/allow-list" MANAGE (AllowList) -> KeyInfo, "Limit a key to some tools";
    SetApprovalRule PUT "/v1/keys/{key_id}/approval" MANAGE (ApprovalRule) -> KeyInfo,
        "Say which of a key's calls need approval";
    GetRules GET "/v1/rules" MANAGE () -> RuleList, "The account's own rules";
    SetRules PUT "/v1/rules" MANAGE (NewRules) -> RuleList, "Replace the rules that bind every call in the account";
    SetKeyRules PUT "/v1/keys/{key_id}/rules" MANAGE (NewRules) -> RuleList, "Replace a key's rules";
    SetAppRules PUT "/v1/apps/{app_id}/rules" MANAGE (NewRules) -> RuleList, "Replace an app's rules";
    SetMemberRules PUT "/v1/members/{member_id}/rules" MANAGE (NewRules) -> RuleList, "Replace a member's rules";
    ListApprovals GET "/v1/approvals" MANAGE (PageQuery) -> ApprovalPage, "List the calls that wait for approval";
    GetApproval GET "/v1/approvals/{approval_id}" ANY_KEY (WaitQuery) -> Approval,
        "Read an approval, or wait for the decision";
    DecideApproval POST "/v1/approvals/{approval_id}" MANAGE (Decision) -> Approval, "Approve or deny a call";
    ListApps GET "/v1/apps" ANY_KEY () -> AppList, "List connected apps";
    RevokeApp DELETE "/v1/apps/{app_id}" ANY_KEY () -> AppList, "Disconnect an app";
    ListMembers GET "/v1/members" MANAGE () -> MemberList, "List members";
    AddMember POST "/v1/members" MANAGE (NewMember) -> MemberInfo, "Invite a person";
    ChangeMember PATCH "/v1/members/{member_id}" MANAGE (MemberChange) -> MemberInfo,
        "Change a member's role or budget";
    RemoveMember DELETE "/v1/members/{member_id}" MANAGE () -> MemberInfo,
        "Remove a member, and end their keys and apps";
    ListChanges GET "/v1/changes" MANAGE (PageQuery) -> ChangePage, "Who changed what in the account";
    ListBudgets GET "/v1/budgets" MANAGE () -> BudgetList, "List budgets";
    SetAccountBudget PUT "/v1/budgets/account" MANAGE (Budget) -> BudgetInfo, "Replace a budget";
    ChangeAccountBudget PATCH "/v1/budgets/account" MANAGE (BudgetChange) -> BudgetInfo, "Change some caps of a budget";
    RemoveAccountBudget DELETE "/v1/budgets/account" MANAGE () -> BudgetInfo, "Remove a budget";
    SetKeyBudget PUT "/v1/budgets/keys/{key_id}" MANAGE (Budget) -> BudgetInfo, "Replace a budget";
    ChangeKeyBudget PATCH "/v1/budgets/keys/{key_id}" MANAGE (BudgetChange) -> BudgetInfo,
        "Change some caps of a budget";
    RemoveKeyBudget DELETE "/v1/budgets/keys/{key_id}" MANAGE () -> BudgetInfo, "Remove a budget";
    SetSessionBudget PUT "/v1/budgets/sessions/{session_id}" ANY_KEY (Budget) -> BudgetInfo,
        "With `manage`, replace a session's budget. With only `invoke`, set or lower your own total on it";
    ChangeSessionBudget PATCH "/v1/budgets/sessions/{session_id}" MANAGE (BudgetChange) -> BudgetInfo,
        "Change some caps of a budget";
    RemoveSessionBudget DELETE "/v1/budgets/sessions/{session_id}" MANAGE () -> BudgetInfo, "Remove a budget";
    ListCredentials GET "/v1/credentials" MANAGE () -> CredentialList, "List the account's own provider keys";
    SetCredential PUT "/v1/credentials/{provider}" MANAGE (NewCredential) -> CredentialList, "Store a provider key";
    RemoveCredential DELETE "/v1/credentials/{provider}" MANAGE () -> CredentialList, "Remove a provider key";
    ListConnections GET "/v1/connections" ANY_KEY (PageQuery) -> ConnectionPage, "List connections, and the providers that take one";
    Connect POST "/v1/connections" MANAGE (NewConnection) -> Connecting, "Connect an account at a provider, or store a key for it";
    Disconnect DELETE "/v1/connections/{connection_id}" MANAGE () -> ConnectionInfo, "End a connection, and revoke it at its provider";
    ListWebhooks GET "/v1/webhooks" MANAGE () -> WebhookList, "List the account's webhooks";
    CreateWebhook POST "/v1/webhooks" MANAGE (NewWebhook) -> WebhookInfo, "Add a webhook";
    ChangeWebhook PATCH "/v1/webhooks/{webhook_id}" MANAGE (WebhookChange) -> WebhookInfo, "Change a webhook's events or name";
    RemoveWebhook DELETE "/v1/webhooks/{webhook_id}" MANAGE () -> WebhookInfo, "Remove a webhook";
    TestWebhook POST "/v1/webhooks/{webhook_id}/test" MANAGE () -> Delivery, "Send a test event, and wait for the answer";
    ListDeliveries GET "/v1/webhooks/{webhook_id}/deliveries" MANAGE (PageQuery) -> DeliveryPage, "List a webhook's recent deliveries";

    ListAccounts GET "/admin/v1/accounts" ADMIN (AccountQuery) -> AccountPage, "List or search accounts";
    CreateAccount POST "/admin/v1/accounts" ADMIN (NewAccount) -> AccountListing, "Make an account";
    GetAccount GET "/admin/v1/accounts/{account_id}" ADMIN () -> AccountInfo, "Read an account";
    ChangeAccount PATCH "/admin/v1/accounts/{account_id}" ADMIN (AccountChange) -> AccountInfo,
        "Suspend an account, or set its loss allowance";
    ListAccountKeys GET "/admin/v1/accounts/{account_id}/keys" ADMIN (KeyQuery) -> KeyPage, "List or search keys";
    CreateAccountKey POST "/admin/v1/accounts/{account_id}/keys" ADMIN (NewKey) -> KeyInfo, "Make a key";
    RevokeAccountKey DELETE "/admin/v1/accounts/{account_id}/keys/{key_id}" ADMIN () -> KeyInfo, "Revoke a key";
    ListAccountMembers GET "/admin/v1/accounts/{account_id}/members" ADMIN () -> MemberList, "List members";
    AddAccountMember POST "/admin/v1/accounts/{account_id}/members" ADMIN (NewMember) -> MemberInfo, "Invite a person";
    ChangeAccountMember PATCH "/admin/v1/accounts/{account_id}/members/{member_id}" ADMIN (MemberChange) -> MemberInfo,
        "Change a member's role or budget";
    RemoveAccountMember DELETE "/admin/v1/accounts/{account_id}/members/{member_id}" ADMIN () -> MemberInfo,
        "Remove a member, and end their keys and apps";
    Credit POST "/admin/v1/accounts/{account_id}/credits" ADMIN (NewCredit) -> Posted, "Credit an account";
    Adjust POST "/admin/v1/accounts/{account_id}/adjustments" ADMIN (NewAdjustment) -> Posted,
        "Move a balance up or down";
    ListAccountLedger GET "/admin/v1/accounts/{account_id}/ledger" ADMIN (LedgerQuery) -> LedgerPage,
        "Credits, debits, charges and refunds";
    GetAccountStatement GET "/admin/v1/accounts/{account_id}/statements/{month}" ADMIN (StatementQuery) -> Statement,
        "The statement of a month, such as 2026-12";
    Grant PUT "/admin/v1/accounts/{account_id}/grants/{id}" ADMIN () -> AccountInfo, "Grant a tool or provider";
    RemoveGrant DELETE "/admin/v1/accounts/{account_id}/grants/{id}" ADMIN () -> AccountInfo, "Take a grant back";
    ListAccountRuns GET "/admin/v1/accounts/{account_id}/runs" ADMIN (RunFilter) -> RunPage, "List runs";
    Refund POST "/admin/v1/accounts/{account_id}/runs/{run_id}/refunds" ADMIN (NewRefund) -> Posted, "Refund a run";
    AuditAccount GET "/admin/v1/accounts/{account_id}/audit" ADMIN () -> Audit, "Recompute an account from its ledger";
    ListAccountChanges GET "/admin/v1/accounts/{account_id}/changes" ADMIN (PageQuery) -> ChangePage,
        "Who changed what in the account";
    Export GET "/admin/v1/accounts/{account_id}/export" ADMIN (ExportQuery) -> ExportPart,
        "The next part of an account's export";
    EndExport DELETE "/admin/v1/accounts/{account_id}/export" ADMIN () -> (),
        "Stop noting changes for the account's exports";
    ListBlobs GET "/admin/v1/accounts/{account_id}/blobs" ADMIN (BlobQuery) -> BlobPage,
        "List what an account has in R2";
    ExportBlob GET "/admin/v1/accounts/{account_id}/export/blob" ADMIN (BlobName) -> (),
        "Fetch one of an account's blobs";
    GetRestore GET "/admin/v1/accounts/{account_id}/restore" ADMIN (RestoreOptions) -> RestoreProgress,
        "How far a restore has come";
    RestorePart POST "/admin/v1/accounts/{account_id}/restore/parts" ADMIN (RestoreOptions) -> RestoreProgress,
        "Restore the next part, which is the body";
    RestoreBlob PUT "/admin/v1/accounts/{account_id}/restore/blob" ADMIN (BlobName) -> BlobInfo,
        "Restore a blob, which is the body";
    OpenRestored POST "/admin/v1/accounts/{account_id}/restore" ADMIN (RestoreOptions) -> Audit,
        "Audit a restored account, and open it if it passes";
    ListOperatorChanges GET "/admin/v1/changes" ADMIN (PageQuery) -> ChangePage, "What operators have changed";
    ListAllRuns GET "/admin/v1/runs" ADMIN (EndedRunQuery) -> EndedRunPage, "List ended runs across accounts";
    FindRun GET "/admin/v1/runs/{run_id}" ADMIN () -> FoundRun, "Find a run in any account";
    ListDisabled GET "/admin/v1/disabled" ADMIN () -> Disabled, "List disabled tools and providers";
    Disable PUT "/admin/v1/disabled/{id}" ADMIN () -> Disabled, "Disable a tool or provider";
    Enable DELETE "/admin/v1/disabled/{id}" ADMIN () -> Disabled, "Enable it again";
    ListFeedback GET "/admin/v1/feedback" ADMIN (FeedbackQuery) -> FeedbackPage, "Read feedback";
    GetMargin GET "/admin/v1/margin" ADMIN (MarginQuery) -> MarginReport, "Charges against what providers are owed";
}

impl Operation {
    /// Those that do take an idempotency key and a wait.
    pub fn buys(self) -> bool {
        matches!(self, Self::Invoke | Self::StartBatch)
    }

    /// Its body is a file.
    pub fn takes_file(self) -> bool {
        matches!(self, Self::UploadFile | Self::RestorePart | Self::RestoreBlob)
    }
}

impl Route {
    /// Otherwise its arguments are a JSON body.
    pub fn has_query(&self) -> bool {
        matches!(self.method, "GET" | "DELETE") || self.operation.takes_file()
    }

    /// The names between braces in its path.
    pub fn placeholders(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
    }

    /// The values in `path` for this route's placeholders, still percent-encoded.
    fn capture<'a>(&self, path: &'a str) -> Option<Vec<&'a str>> {
        let mut parts = path.split('/');
        let mut values = Vec::new();
        for expected in self.path.split('/') {
            match parts.next()? {
                part if expected.starts_with('{') && !part.is_empty() => values.push(part),
                part if part == expected => {}
                _ => return None,
            }
        }
        parts.next().is_none().then_some(values)
    }
}

pub fn resolve<'a>(method: &str, path: &'a str) -> Result<(Route, Vec<&'a str>), ApiError> {
    let path = path.strip_suffix('/').unwrap_or(path);
    let mut same_method = ROUTES.iter().filter(|route| route.method == method);
    if let Some(found) = same_method.find_map(|route| Some((*route, route.capture(path)?))) {
        return Ok(found);
    }
    let allowed: Vec<&str> =
        ROUTES.iter().filter(|route| route.capture(path).is_some()).map(|route| route.method).collect();
    if allowed.is_empty() {
        let near = nearest(path, ROUTES.iter().map(|route| route.path)).unwrap_or_default();
        let hint = Hint::new(HintCode::FixRequest, format!("Did you mean {near}?"));
        return Err(ApiError::new(Code::NotFound, "There is no such route.", hint));
    }
    Err(wrong_method(&allowed))
}

pub fn wrong_method(allowed: &[&str]) -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, format!("Use {}.", allowed.join(" or ")));
    ApiError::new(Code::MethodNotAllowed, "This route does not take that method.", hint).with("allowed", allowed)
}
