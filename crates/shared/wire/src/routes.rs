//! Every operation of the HTTP API, with its path and what it needs.

use crate::{ApiError, Code, Hint, HintCode, account::Scope, text::nearest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

macro_rules! routes {
    ($($name:ident $method:ident $path:literal $guard:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation { $($name),* }

        pub const ROUTES: &[Route] = &[$(Operation::$name.route()),*];

        impl Operation {
            pub const fn route(self) -> Route {
                match self {
                    $(Self::$name => Route { operation: self, method: stringify!($method), path: $path, guard: $guard }),*
                }
            }
        }
    };
}

const INVOKE: Guard = Guard::Scope(Scope::Invoke);
const READ: Guard = Guard::Scope(Scope::Read);
const MANAGE: Guard = Guard::Scope(Scope::Manage);

routes! {
    Find POST "/v1/find" Guard::Open,
    Describe POST "/v1/describe" Guard::Open,
    GetTool GET "/v1/tools/{tool_id}" Guard::Open,
    GetToolAccess GET "/v1/tools/{tool_id}/access" Guard::AnyKey,
    Catalog GET "/v1/catalog" Guard::Open,
    Quote POST "/v1/quote" Guard::Open,
    Discover GET "/v1/discover" Guard::Open,
    SearchCatalog GET "/v1/search" Guard::Open,
    RetrieveTools POST "/v1/retrieve_tools" Guard::AnyKey,
    SendFeedback POST "/v1/feedback" Guard::Open,

    Invoke POST "/v1/invoke" INVOKE,
    ListRuns GET "/v1/runs" Guard::AnyKey,
    GetRun GET "/v1/runs/{run_id}" Guard::AnyKey,
    GetResult GET "/v1/runs/{run_id}/result" Guard::AnyKey,
    ListResultFiles GET "/v1/runs/{run_id}/files" Guard::AnyKey,
    EraseResult DELETE "/v1/runs/{run_id}/result" Guard::AnyKey,
    StopRun POST "/v1/runs/{run_id}/stop" INVOKE,
    StartBatch POST "/v1/batches" INVOKE,
    ListBatches GET "/v1/batches" Guard::AnyKey,
    GetBatch GET "/v1/batches/{batch_id}" Guard::AnyKey,
    StopBatch POST "/v1/batches/{batch_id}/stop" INVOKE,
    UploadFile POST "/v1/files" INVOKE,
    CreateUploadLink POST "/v1/upload-links" INVOKE,
    ListFiles GET "/v1/files" Guard::AnyKey,
    GetFile GET "/v1/files/{file_id}" Guard::AnyKey,
    DeleteFile DELETE "/v1/files/{file_id}" INVOKE,
    Whoami GET "/v1/whoami" Guard::AnyKey,
    GetWallet GET "/v1/wallet" READ,
    ListLedger GET "/v1/ledger" READ,
    GetUsage GET "/v1/usage" READ,
    GetStatement GET "/v1/statements/{month}" READ,
    CreateTopUp POST "/v1/top-ups" Guard::AnyKey,
    ListTopUps GET "/v1/top-ups" READ,
    GetTopUp GET "/v1/top-ups/{top_up_id}" Guard::AnyKey,

    ListKeys GET "/v1/keys" MANAGE,
    CreateKey POST "/v1/keys" MANAGE,
    RevokeKey DELETE "/v1/keys/{key_id}" MANAGE,
    SetAllowList PUT "/v1/keys/{key_id}/allow-list" MANAGE,
    SetApprovalRule PUT "/v1/keys/{key_id}/approval" MANAGE,
    ListApprovals GET "/v1/approvals" MANAGE,
    GetApproval GET "/v1/approvals/{approval_id}" Guard::AnyKey,
    DecideApproval POST "/v1/approvals/{approval_id}" MANAGE,
    ListApps GET "/v1/apps" Guard::AnyKey,
    RevokeApp DELETE "/v1/apps/{app_id}" Guard::AnyKey,
    ListMembers GET "/v1/members" MANAGE,
    AddMember POST "/v1/members" MANAGE,
    ChangeMember PATCH "/v1/members/{member_id}" MANAGE,
    RemoveMember DELETE "/v1/members/{member_id}" MANAGE,
    ListChanges GET "/v1/changes" MANAGE,
    ListBudgets GET "/v1/budgets" MANAGE,
    SetAccountBudget PUT "/v1/budgets/account" MANAGE,
    ChangeAccountBudget PATCH "/v1/budgets/account" MANAGE,
    RemoveAccountBudget DELETE "/v1/budgets/account" MANAGE,
    SetKeyBudget PUT "/v1/budgets/keys/{key_id}" MANAGE,
    ChangeKeyBudget PATCH "/v1/budgets/keys/{key_id}" MANAGE,
    RemoveKeyBudget DELETE "/v1/budgets/keys/{key_id}" MANAGE,
    SetSessionBudget PUT "/v1/budgets/sessions/{session_id}" Guard::AnyKey,
    ChangeSessionBudget PATCH "/v1/budgets/sessions/{session_id}" MANAGE,
    RemoveSessionBudget DELETE "/v1/budgets/sessions/{session_id}" MANAGE,
    ListCredentials GET "/v1/credentials" MANAGE,
    SetCredential PUT "/v1/credentials/{provider}" MANAGE,
    RemoveCredential DELETE "/v1/credentials/{provider}" MANAGE,

    ListAccounts GET "/admin/v1/accounts" Guard::Admin,
    CreateAccount POST "/admin/v1/accounts" Guard::Admin,
    GetAccount GET "/admin/v1/accounts/{account_id}" Guard::Admin,
    ChangeAccount PATCH "/admin/v1/accounts/{account_id}" Guard::Admin,
    ListAccountKeys GET "/admin/v1/accounts/{account_id}/keys" Guard::Admin,
    CreateAccountKey POST "/admin/v1/accounts/{account_id}/keys" Guard::Admin,
    RevokeAccountKey DELETE "/admin/v1/accounts/{account_id}/keys/{key_id}" Guard::Admin,
    ListAccountMembers GET "/admin/v1/accounts/{account_id}/members" Guard::Admin,
    AddAccountMember POST "/admin/v1/accounts/{account_id}/members" Guard::Admin,
    ChangeAccountMember PATCH "/admin/v1/accounts/{account_id}/members/{member_id}" Guard::Admin,
    RemoveAccountMember DELETE "/admin/v1/accounts/{account_id}/members/{member_id}" Guard::Admin,
    Credit POST "/admin/v1/accounts/{account_id}/credits" Guard::Admin,
    Adjust POST "/admin/v1/accounts/{account_id}/adjustments" Guard::Admin,
    ListAccountLedger GET "/admin/v1/accounts/{account_id}/ledger" Guard::Admin,
    GetAccountStatement GET "/admin/v1/accounts/{account_id}/statements/{month}" Guard::Admin,
    Grant PUT "/admin/v1/accounts/{account_id}/grants/{id}" Guard::Admin,
    RemoveGrant DELETE "/admin/v1/accounts/{account_id}/grants/{id}" Guard::Admin,
    ListAccountRuns GET "/admin/v1/accounts/{account_id}/runs" Guard::Admin,
    Refund POST "/admin/v1/accounts/{account_id}/runs/{run_id}/refunds" Guard::Admin,
    AuditAccount GET "/admin/v1/accounts/{account_id}/audit" Guard::Admin,
    ListAccountChanges GET "/admin/v1/accounts/{account_id}/changes" Guard::Admin,
    Export GET "/admin/v1/accounts/{account_id}/export" Guard::Admin,
    EndExport DELETE "/admin/v1/accounts/{account_id}/export" Guard::Admin,
    ListBlobs GET "/admin/v1/accounts/{account_id}/blobs" Guard::Admin,
    ExportBlob GET "/admin/v1/accounts/{account_id}/export/blob" Guard::Admin,
    GetRestore GET "/admin/v1/accounts/{account_id}/restore" Guard::Admin,
    RestorePart POST "/admin/v1/accounts/{account_id}/restore/parts" Guard::Admin,
    RestoreBlob PUT "/admin/v1/accounts/{account_id}/restore/blob" Guard::Admin,
    OpenRestored POST "/admin/v1/accounts/{account_id}/restore" Guard::Admin,
    ListOperatorChanges GET "/admin/v1/changes" Guard::Admin,
    ListAllRuns GET "/admin/v1/runs" Guard::Admin,
    FindRun GET "/admin/v1/runs/{run_id}" Guard::Admin,
    ListDisabled GET "/admin/v1/disabled" Guard::Admin,
    Disable PUT "/admin/v1/disabled/{id}" Guard::Admin,
    Enable DELETE "/admin/v1/disabled/{id}" Guard::Admin,
    ListFeedback GET "/admin/v1/feedback" Guard::Admin,
    GetMargin GET "/admin/v1/margin" Guard::Admin,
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
        return Err(ApiError::new(
            Code::NotFound,
            "There is no such route.",
            Hint::new(HintCode::FixRequest, format!("Did you mean {near}?")),
        ));
    }
    let hint = Hint::new(HintCode::FixRequest, format!("Use {}.", allowed.join(" or ")));
    Err(ApiError::new(Code::MethodNotAllowed, "This route does not take that method.", hint).with("allowed", allowed))
}
