//! The operations, which every way in shares.

mod admin;
mod approvals;
mod backup;
mod batches;
mod desk;
pub mod files;
mod gateway;
mod invoke;
mod live;
pub mod members;
mod owner;
mod principal;
mod reply;
mod reports;
mod rights;
mod runs;
mod tools;
pub mod top_ups;
pub mod uploads;

use serde::de::DeserializeOwned;
use serde_json::Value;
use toolbooth_account::message::{AccountCommand, Answer, FileCommand, MemberCommand, Message, TopUpCommand};
use toolbooth_auth::{Actor, secrets::is_account_id};
use toolbooth_operator::OperatorCommand;
use toolbooth_wire::{
    ApiError, Millis,
    json::{self, InputText},
    query,
    routes::{Guard, Operation, Route},
    run::Channel,
};

use self::gateway::decoded;
pub use self::{
    gateway::{Gateway, is_known_live},
    principal::{Principal, credential_missing},
    reply::{Payload, Reply},
};
pub use crate::runtime::hop::mid_deploy as unexpected;
use crate::runtime::now;

pub enum Arguments {
    Query(Vec<(String, String)>),
    Body(Value),
}

pub struct OperationRequest {
    pub route: Route,
    pub principal: Principal,
    /// For the placeholders in the route's path.
    pub values: Vec<String>,
    /// A fault here is reported only once the credential has been accepted.
    pub arguments: Result<Arguments, ApiError>,
    pub channel: Channel,
    pub traceparent: Option<String>,
    pub idempotency_key: Option<String>,
    pub wait_s: Option<u32>,
    /// When the wait must end, if the caller names none.
    pub answer_by: Option<Millis>,
}

impl OperationRequest {
    fn arguments<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        match self.arguments.as_ref().map_err(ApiError::clone)? {
            Arguments::Query(pairs) => query::decode(pairs),
            Arguments::Body(body) => json::decode(body),
        }
    }

    /// Before the rest of the body has been checked.
    fn tool_id(&self) -> &str {
        let Ok(Arguments::Body(body)) = &self.arguments else { return "" };
        body.get("tool_id").and_then(Value::as_str).unwrap_or_default()
    }

    /// How long an invoke or a batch is waited for, unless that is the usual time.
    fn wait_ms(&self) -> Option<u32> {
        let left_ms = self.answer_by.map(|end| end.since(now()).try_into().unwrap_or(0));
        self.wait_s.map(|seconds| seconds.saturating_mul(1_000)).or(left_ms)
    }

    /// What the call is about: the last value in its path.
    fn subject(&self) -> String {
        self.values.last().cloned().unwrap_or_default()
    }

    /// The key's own account, or the one that an operator names.
    fn account(&self) -> Result<(&str, &Actor), ApiError> {
        match (&self.principal, self.values.first()) {
            (Principal::Key { account_id, actor }, _) => Ok((account_id, actor)),
            (Principal::Admin(_), Some(id)) if is_account_id(id) => Ok((id, &Actor::Admin)),
            (Principal::Admin(_), _) => Err(toolbooth_account::account_not_found()),
            (Principal::Anonymous, _) => Err(ApiError::unauthorized("This needs a credential.")),
        }
    }
}

impl Gateway {
    /// Sends `op` to the call's account. If it could not be made, a bad key is still the first thing reported.
    async fn forward(&self, call: &OperationRequest, op: Result<AccountCommand, ApiError>) -> Result<Answer, ApiError> {
        let (account_id, actor) = call.account()?;
        match op {
            Ok(op) => {
                self.send_for_caller(Message {
                    operator: call.principal.named_operator(),
                    ..self.message(account_id, actor, op)
                })
                .await
            }
            Err(error) => {
                let scope = match call.route.guard {
                    // A member at the console makes keys without the scope.
                    Guard::Scope(_) if call.route.operation == Operation::CreateKey && call.principal.is_delegate() => {
                        None
                    }
                    Guard::Scope(scope) => Some(scope),
                    _ => None,
                };
                self.ask(account_id, actor, AccountCommand::Check(scope)).await?;
                Err(error)
            }
        }
    }

    /// For an operation that the account answers in full.
    async fn relay(&self, call: &OperationRequest, op: Result<AccountCommand, ApiError>) -> Result<Reply, ApiError> {
        match self.forward(call, op).await? {
            Answer::Json(body) | Answer::WholeRun(_, body) => Ok(Reply::json(200, &body)),
            Answer::Run(receipt) => Ok(Reply::json(200, &runs::filled(self, *receipt).await?)),
            Answer::Result(_) | Answer::Page(..) => Err(unexpected()),
        }
    }

    async fn fetch<T: DeserializeOwned>(
        &self,
        call: &OperationRequest,
        op: Result<AccountCommand, ApiError>,
    ) -> Result<T, ApiError> {
        decoded(self.forward(call, op).await?)
    }
}

/// `input` is for the operations that take a tool's input.
pub async fn perform(gateway: &Gateway, call: OperationRequest, input: InputText) -> Result<Reply, ApiError> {
    gateway.answering(dispatch(gateway, &call, input), Result::is_err).await
}

async fn dispatch(gateway: &Gateway, call: &OperationRequest, input: InputText) -> Result<Reply, ApiError> {
    use Operation::*;
    use toolbooth_wire::account::BudgetScope;

    let op = match call.route.operation {
        Find => return tools::find(gateway, call).await,
        Describe | GetTool => return tools::describe(gateway, call).await,
        GetToolAccess => return tools::access(gateway, call).await,
        Catalog => return tools::browse(gateway, call).await,
        Discover | SearchCatalog => return tools::search(gateway, call).await,
        RetrieveTools => return tools::retrieve(gateway, call).await,
        Quote => return tools::quote(gateway, call, input).await,
        Invoke => return invoke::invoke(gateway, call, input).await,
        StartBatch => return batches::start(gateway, call, input).await,
        GetBatch => return batches::read(gateway, call).await,
        StopBatch => return batches::stop(gateway, call).await,
        GetResult => return runs::result(gateway, call).await,
        ListResultFiles => return files::list(gateway, call).await,
        UploadFile => return uploads::upload(gateway, call).await,
        CreateUploadLink => return uploads::create_link(gateway, call).await,
        GetApproval => return approvals::read(gateway, call).await,
        GetUsage => return reports::usage(gateway, call).await,
        GetStatement | GetAccountStatement => return reports::statement(gateway, call).await,
        CreateTopUp => return top_ups::create(gateway, call).await,
        CreateKey | CreateAccountKey => return owner::create_key(gateway, call).await,
        AddMember | AddAccountMember => return members::invite(gateway, call).await,
        RemoveMember | RemoveAccountMember => return members::remove(gateway, call).await,
        ListCredentials => return owner::list_credentials(gateway, call).await,
        CreateAccount => return admin::create_account(gateway, call).await,
        ListAccounts => {
            return admin::directory(gateway, OperatorCommand::Accounts(call.arguments()?)).await;
        }
        ListFeedback => {
            return admin::directory(gateway, OperatorCommand::Feedback(call.arguments()?)).await;
        }
        SendFeedback => return admin::add_feedback(gateway, call).await,
        ListOperatorChanges => return admin::directory(gateway, OperatorCommand::Changes(call.arguments()?)).await,
        ListAllRuns => return desk::list_runs(gateway, call).await,
        FindRun => return desk::find_run(gateway, call).await,
        ListDisabled => return admin::directory(gateway, OperatorCommand::Disabled).await,
        Disable => return admin::set_disabled(gateway, call, true).await,
        Enable => return admin::set_disabled(gateway, call, false).await,
        GetMargin => return admin::margin(gateway, call).await,

        ListRuns | ListAccountRuns => call.arguments().map(AccountCommand::Runs),
        GetRun => runs::wait_ms(call).map(|wait_ms| AccountCommand::Run { run_id: call.subject(), wait_ms }),
        EraseResult => Ok(AccountCommand::Erase { run_id: call.subject() }),
        StopRun => Ok(AccountCommand::Stop { run_id: call.subject() }),
        ListBatches => call.arguments().map(AccountCommand::Batches),
        ListFiles => Ok(AccountCommand::Files(FileCommand::List)),
        GetFile => Ok(AccountCommand::Files(FileCommand::Get { id: call.subject() })),
        DeleteFile => Ok(AccountCommand::Files(FileCommand::Delete { id: call.subject() })),
        Whoami => call.arguments().map(AccountCommand::Whoami),
        GetWallet => Ok(AccountCommand::Wallet),
        ListLedger | ListAccountLedger => call.arguments().map(AccountCommand::Ledger),
        ListTopUps => call.arguments().map(|query| AccountCommand::TopUps(TopUpCommand::List(query))),
        GetTopUp => Ok(AccountCommand::TopUps(TopUpCommand::Get { id: call.subject() })),
        ListKeys | ListAccountKeys => call.arguments().map(AccountCommand::Keys),
        RevokeKey | RevokeAccountKey => Ok(AccountCommand::RevokeKey { key_id: call.subject() }),
        SetAllowList => call.arguments().map(|list| AccountCommand::SetAllowList { key_id: call.subject(), list }),
        SetApprovalRule => {
            call.arguments().map(|rule| AccountCommand::SetApprovalRule { key_id: call.subject(), rule })
        }
        ListApprovals => call.arguments().map(AccountCommand::Approvals),
        DecideApproval => call.arguments().map(|decision| AccountCommand::Decide { id: call.subject(), decision }),
        ListMembers | ListAccountMembers => Ok(AccountCommand::Members(MemberCommand::List)),
        ChangeMember | ChangeAccountMember => call
            .arguments()
            .map(|change| AccountCommand::Members(MemberCommand::Change { member_id: call.subject(), change })),
        ListChanges | ListAccountChanges => call.arguments().map(AccountCommand::Changes),
        ListApps => Ok(AccountCommand::Apps),
        RevokeApp => Ok(AccountCommand::RevokeApp { id: call.subject() }),
        ListBudgets => Ok(AccountCommand::Budgets),
        SetAccountBudget | ChangeAccountBudget | RemoveAccountBudget => owner::budget(call, BudgetScope::Account),
        SetKeyBudget | ChangeKeyBudget | RemoveKeyBudget => owner::budget(call, BudgetScope::Key),
        SetSessionBudget | ChangeSessionBudget | RemoveSessionBudget => owner::budget(call, BudgetScope::Session),
        SetCredential => owner::sealed_credential(gateway, call),
        RemoveCredential => Ok(AccountCommand::SetCredential { provider: call.subject(), sealed: None }),
        GetAccount => Ok(AccountCommand::Inspect),
        ChangeAccount => call.arguments().map(AccountCommand::Change),
        Credit => call.arguments().map(AccountCommand::Credit),
        Adjust => call.arguments().map(AccountCommand::Adjust),
        Grant => admin::known(call.subject()).map(|id| AccountCommand::Grant { id, granted: true }),
        RemoveGrant => Ok(AccountCommand::Grant { id: call.subject(), granted: false }),
        Refund => call.arguments().map(|refund| AccountCommand::Refund { run_id: call.subject(), refund }),
        AuditAccount => return Ok(Reply::json(200, &reports::audit(gateway, call, AccountCommand::Audit).await?)),
        Export => backup::export_command(gateway, call),
        EndExport => Ok(AccountCommand::EndExport),
        ListBlobs => return backup::list_blobs(gateway, call).await,
        ExportBlob => return backup::export_blob(gateway, call).await,
        GetRestore => return backup::progress(gateway, call).await,
        RestorePart => return backup::restore_part(gateway, call).await,
        RestoreBlob => return backup::restore_blob(gateway, call).await,
        OpenRestored => return backup::open(gateway, call).await,
    };
    gateway.relay(call, op).await
}
