//! The operations, which every way in shares.

mod admin;
mod approvals;
mod backup;
mod batches;
mod call;
pub mod connections;
mod desk;
pub mod files;
mod invoke;
pub mod members;
mod order;
mod output;
mod owner;
mod purchase;
mod reports;
mod rules;
mod runs;
mod tools;
pub mod top_ups;
pub mod uploads;
mod webhooks;

use toolbooth_protocol::OperatorCommand;
use toolbooth_wire::{ApiError, batch::BATCH_ID_PREFIX, json::InputText, routes::Operation, run::Channel};

pub use self::{
    call::Call,
    output::{Output, refusal_as_json},
};
use crate::gateway::Gateway;

/// `input` is for the operations that take a tool's input.
pub async fn perform(gateway: &Gateway, call: Call, input: InputText) -> Result<Output, ApiError> {
    gateway.note_caller(&call.principal);
    gateway.answering(async || carry_out(gateway, &call, input).await).await
}

async fn carry_out(gateway: &Gateway, call: &Call, input: InputText) -> Result<Output, ApiError> {
    use Operation::*;
    match call.operation {
        Find => tools::find(gateway, call).await,
        Describe | GetTool => tools::describe(gateway, call).await,
        GetToolAccess => tools::access(gateway, call).await,
        Catalog => tools::browse(gateway, call).await,
        Discover | SearchCatalog => tools::search(gateway, call).await,
        RetrieveTools => tools::retrieve(gateway, call).await,
        Quote if batches::job::is_asked_for(call) => batches::job::quote(gateway, call, input).await,
        Quote => tools::quote(gateway, call, input).await,

        Invoke => invoke::invoke(gateway, call, input).await,
        // Only a model is shown less than the account wrote.
        ListRuns if call.channel == Channel::Mcp => call.ask(gateway, call.as_command()).await.map(Output::Runs),
        GetRun | StopRun | EraseResult => runs::receipt(gateway, call).await,
        GetResult if call.subject().starts_with(BATCH_ID_PREFIX) => batches::rows::result(gateway, call).await,
        GetResult => runs::result(gateway, call).await,
        ListResultFiles => files::list(gateway, call).await,
        StartBatch => batches::start(gateway, call, input).await,
        GetBatch => batches::read(gateway, call).await,
        GetBatchResult => batches::rows::result(gateway, call).await,
        StopBatch | EraseBatchResult => batches::change(gateway, call).await,
        UploadFile => uploads::upload(gateway, call).await,
        CreateUploadLink => uploads::create_link(gateway, call).await,
        GetApproval => approvals::read(gateway, call).await,

        GetUsage => reports::usage(gateway, call).await,
        GetStatement | GetAccountStatement => reports::statement(gateway, call).await,
        AuditAccount => Ok(Output::of(&reports::audit(gateway, call, call.as_command()).await?)),
        CreateTopUp => top_ups::create(gateway, call).await,
        CreateKey | CreateAccountKey => owner::create_key(gateway, call).await,
        SetSessionBudget if call.channel == Channel::Mcp => owner::cap_session(gateway, call).await,
        AddMember | AddAccountMember => members::invite(gateway, call).await,
        RemoveMember | RemoveAccountMember => members::remove(gateway, call).await,
        ChangeMember | ChangeAccountMember => members::change(gateway, call).await,
        SetRules | SetKeyRules | SetAppRules | SetMemberRules => rules::replace(gateway, call).await,
        ListCredentials => connections::list_credentials(gateway, call).await,
        SetCredential => connections::set_credential(gateway, call).await,
        ListConnections => connections::list(gateway, call).await,
        Connect => connections::connect(gateway, call).await,
        CreateWebhook => webhooks::create(gateway, call).await,
        TestWebhook => webhooks::test(gateway, call).await,

        CreateAccount => admin::create_account(gateway, call).await,
        Grant => admin::grant(gateway, call).await,
        ListAccounts => admin::relay(gateway, OperatorCommand::Accounts(call.arguments()?)).await,
        ListFeedback => admin::relay(gateway, OperatorCommand::Feedback(call.arguments()?)).await,
        ListOperatorChanges => admin::relay(gateway, OperatorCommand::Changes(call.arguments()?)).await,
        ListDisabled => admin::relay(gateway, OperatorCommand::Disabled).await,
        SendFeedback => admin::add_feedback(gateway, call).await,
        Disable | Enable => admin::set_disabled(gateway, call).await,
        GetMargin => admin::margin(gateway, call).await,
        ListAllRuns => desk::list_runs(gateway, call).await,
        FindRun => desk::find_run(gateway, call).await,

        Export => backup::export(gateway, call).await,
        ListBlobs => backup::list_blobs(gateway, call).await,
        ExportBlob => backup::export_blob(gateway, call).await,
        GetRestore => backup::progress(gateway, call).await,
        RestorePart => backup::restore_part(gateway, call).await,
        RestoreBlob => backup::restore_blob(gateway, call).await,
        OpenRestored => backup::open(gateway, call).await,

        // The account answers all the others by itself.
        _ => call.relay(gateway, call.as_command()).await,
    }
}
