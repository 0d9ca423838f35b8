//! What each operation takes and gives.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use toolbooth_wire::{
    account::*, admin::*, approval::*, backup::*, batch::*, change::*, contract::*, desk::*, discover::*, find::*,
    invoke::*, ledger::*, people::*, retrieve::*, routes::Operation, run::*, statement::*, top_up::*, upload::*,
};

type Describe = fn(&mut SchemaGenerator) -> Schema;

pub struct Shape {
    pub summary: &'static str,
    /// The body or, for GET and DELETE, the query.
    pub request: Option<Describe>,
    pub reply: Describe,
}

impl Shape {
    fn giving<Reply: JsonSchema>(summary: &'static str) -> Self {
        Self { summary, request: None, reply: SchemaGenerator::subschema_for::<Reply> }
    }

    fn taking<Request: JsonSchema, Reply: JsonSchema>(summary: &'static str) -> Self {
        Self { request: Some(SchemaGenerator::subschema_for::<Request>), ..Self::giving::<Reply>(summary) }
    }

    pub fn of(operation: Operation) -> Self {
        match operation {
            Operation::Find => Self::taking::<FindRequest, FindResponse>("Find tools for a task"),
            Operation::Describe => Self::taking::<DescribeRequest, Contract>("A tool's contract"),
            Operation::GetTool => Self::giving::<Contract>("A tool's contract, with an ETag"),
            Operation::GetToolAccess => Self::giving::<ToolAccess>("Whether the caller can run a tool"),
            Operation::Catalog => Self::taking::<CatalogQuery, CatalogPage>("Browse the catalog"),
            Operation::Quote => Self::taking::<QuoteRequest, Quote>("Validate and price an input"),
            Operation::Discover => Self::taking::<DiscoverQuery, Discovery>("Compare up to five tools"),
            Operation::SearchCatalog => Self::taking::<SearchQuery, Discovery>("Discover, in pages"),
            Operation::RetrieveTools => {
                Self::taking::<RetrieveRequest, Retrieval>("Find, in the retrieve_tools envelope")
            }
            Operation::SendFeedback => {
                Self::taking::<NewFeedback, Feedback>("Tell the operator what is missing or wrong")
            }
            Operation::Invoke => Self::taking::<InvokeRequest, Run>("Run a tool"),
            Operation::ListRuns | Operation::ListAccountRuns => Self::taking::<RunFilter, RunPage>("List runs"),
            Operation::GetRun => Self::taking::<WaitQuery, Run>("Read a run, or wait for it"),
            Operation::GetResult => Self::taking::<PartQuery, ResultPart>("Fetch a result, or a part of it"),
            Operation::ListResultFiles => Self::giving::<ResultFiles>("List the files that a result is or holds"),
            Operation::EraseResult => Self::giving::<Run>("Erase a run's input and result"),
            Operation::StopRun => Self::giving::<Run>("Stop a run"),
            Operation::StartBatch => Self::taking::<BatchRequest, Batch>("Run many calls under one total"),
            Operation::ListBatches => Self::taking::<PageQuery, BatchPage>("List batches"),
            Operation::GetBatch => Self::taking::<BatchQuery, Batch>("Read a batch, or wait for it"),
            Operation::StopBatch => Self::giving::<Batch>("Stop a batch"),
            Operation::UploadFile => Self::taking::<NewFile, FileInfo>("Upload the request's body as a file"),
            Operation::CreateUploadLink => {
                Self::taking::<NewFile, FileInfo>("Make a link that takes one file with no key")
            }
            Operation::ListFiles => Self::giving::<FileList>("List uploaded files"),
            Operation::GetFile => Self::giving::<FileInfo>("Read a file's details"),
            Operation::DeleteFile => Self::giving::<FileInfo>("Delete a file"),
            Operation::Whoami => Self::taking::<WhoamiQuery, Whoami>("The caller and its budgets"),
            Operation::GetWallet => Self::giving::<Wallet>("The balance"),
            Operation::ListLedger | Operation::ListAccountLedger => {
                Self::taking::<LedgerQuery, LedgerPage>("Credits, debits, charges and refunds")
            }
            Operation::GetUsage => {
                Self::taking::<UsageQuery, UsageReport>("Spend by day, tool, key, session, person or app")
            }
            Operation::GetStatement | Operation::GetAccountStatement => {
                Self::taking::<StatementQuery, Statement>("The statement of a month, such as 2026-12")
            }
            Operation::CreateTopUp => Self::taking::<NewTopUp, TopUp>("Make a link that adds money by card"),
            Operation::ListTopUps => Self::taking::<PageQuery, TopUpPage>("List top-ups"),
            Operation::GetTopUp => Self::giving::<TopUp>("Read a top-up"),
            Operation::ListKeys | Operation::ListAccountKeys => {
                Self::taking::<KeyQuery, KeyPage>("List or search keys")
            }
            Operation::CreateKey | Operation::CreateAccountKey => Self::taking::<NewKey, KeyInfo>("Make a key"),
            Operation::RevokeKey | Operation::RevokeAccountKey => Self::giving::<KeyInfo>("Revoke a key"),
            Operation::SetAllowList => Self::taking::<AllowList, KeyInfo>("Limit a key to some tools"),
            Operation::SetApprovalRule => {
                Self::taking::<ApprovalRule, KeyInfo>("Say which of a key's calls need approval")
            }
            Operation::ListApprovals => {
                Self::taking::<PageQuery, ApprovalPage>("List the calls that wait for approval")
            }
            Operation::GetApproval => Self::taking::<WaitQuery, Approval>("Read an approval, or wait for the decision"),
            Operation::DecideApproval => Self::taking::<Decision, Approval>("Approve or deny a call"),
            Operation::ListApps => Self::giving::<AppList>("List connected apps"),
            Operation::RevokeApp => Self::giving::<AppList>("Disconnect an app"),
            Operation::ListMembers | Operation::ListAccountMembers => Self::giving::<MemberList>("List members"),
            Operation::AddMember | Operation::AddAccountMember => {
                Self::taking::<NewMember, MemberInfo>("Invite a person")
            }
            Operation::ChangeMember | Operation::ChangeAccountMember => {
                Self::taking::<MemberChange, MemberInfo>("Change a member's role or budget")
            }
            Operation::RemoveMember | Operation::RemoveAccountMember => {
                Self::giving::<MemberInfo>("Remove a member, and end their keys and apps")
            }
            Operation::ListChanges | Operation::ListAccountChanges => {
                Self::taking::<PageQuery, ChangePage>("Who changed what in the account")
            }
            Operation::ListOperatorChanges => Self::taking::<PageQuery, ChangePage>("What operators have changed"),
            Operation::ListBudgets => Self::giving::<BudgetList>("List budgets"),
            Operation::SetSessionBudget => Self::taking::<Budget, BudgetInfo>(
                "With `manage`, replace a session's budget. With only `invoke`, set or lower your own total on it",
            ),
            Operation::SetAccountBudget | Operation::SetKeyBudget => {
                Self::taking::<Budget, BudgetInfo>("Replace a budget")
            }
            Operation::ChangeAccountBudget | Operation::ChangeKeyBudget | Operation::ChangeSessionBudget => {
                Self::taking::<BudgetChange, BudgetInfo>("Change some caps of a budget")
            }
            Operation::RemoveAccountBudget | Operation::RemoveKeyBudget | Operation::RemoveSessionBudget => {
                Self::giving::<BudgetInfo>("Remove a budget")
            }
            Operation::ListCredentials => Self::giving::<CredentialList>("List the account's own provider keys"),
            Operation::SetCredential => Self::taking::<NewCredential, CredentialList>("Store a provider key"),
            Operation::RemoveCredential => Self::giving::<CredentialList>("Remove a provider key"),
            Operation::ListAccounts => Self::taking::<AccountQuery, AccountPage>("List or search accounts"),
            Operation::CreateAccount => Self::taking::<NewAccount, AccountListing>("Make an account"),
            Operation::GetAccount => Self::giving::<AccountInfo>("Read an account"),
            Operation::ChangeAccount => {
                Self::taking::<AccountChange, AccountInfo>("Suspend an account, or set its loss allowance")
            }
            Operation::Credit => Self::taking::<NewCredit, Posted>("Credit an account"),
            Operation::Adjust => Self::taking::<NewAdjustment, Posted>("Move a balance up or down"),
            Operation::Grant => Self::giving::<AccountInfo>("Grant a tool or provider"),
            Operation::RemoveGrant => Self::giving::<AccountInfo>("Take a grant back"),
            Operation::Refund => Self::taking::<NewRefund, Posted>("Refund a run"),
            Operation::AuditAccount => Self::giving::<Audit>("Recompute an account from its ledger"),
            Operation::Export => Self::taking::<ExportQuery, ExportPart>("The next part of an account's export"),
            Operation::EndExport => Self::giving::<()>("Stop noting changes for the account's exports"),
            Operation::ListBlobs => Self::taking::<BlobQuery, BlobPage>("List what an account has in R2"),
            Operation::ExportBlob => Self::taking::<BlobName, ()>("Fetch one of an account's blobs"),
            Operation::GetRestore => Self::taking::<RestoreOptions, RestoreProgress>("How far a restore has come"),
            Operation::RestorePart => {
                Self::taking::<RestoreOptions, RestoreProgress>("Restore the next part, which is the body")
            }
            Operation::RestoreBlob => Self::taking::<BlobName, BlobInfo>("Restore a blob, which is the body"),
            Operation::OpenRestored => {
                Self::taking::<RestoreOptions, Audit>("Audit a restored account, and open it if it passes")
            }
            Operation::ListAllRuns => Self::taking::<EndedRunQuery, EndedRunPage>("List ended runs across accounts"),
            Operation::FindRun => Self::giving::<FoundRun>("Find a run in any account"),
            Operation::ListDisabled => Self::giving::<Disabled>("List disabled tools and providers"),
            Operation::Disable => Self::giving::<Disabled>("Disable a tool or provider"),
            Operation::Enable => Self::giving::<Disabled>("Enable it again"),
            Operation::ListFeedback => Self::taking::<FeedbackQuery, FeedbackPage>("Read feedback"),
            Operation::GetMargin => {
                Self::taking::<MarginQuery, MarginReport>("Charges against what providers are owed")
            }
        }
    }
}
