//! The operations that an account answers by itself. The edge passes on any that it does not answer.

use serde_json::json;
use toolbooth_protocol::Arguments;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError,
    account::{Budget, BudgetScope, Scope, WhoamiQuery},
    admin::NewRefund,
    approval::Decision,
    people::MemberList,
    routes::{Guard, Operation},
    rule::{NewRules, RuleList},
    statement::month_start,
};

use super::request::{Outcome, Request, Switch};
use crate::{
    access::Ruled,
    purchases::{Occasion, runs::retention},
    rules::{
        access::{call_rules, callers, connections, keys, members},
        books::{notices, pages},
        money::{budgets, operator},
        purchases::{
            approve, batch_drive, drive,
            retries::{self, Retries},
        },
    },
    transaction::Transaction,
    waiting::Awaited,
};

/// `id` is the last value in the operation's path.
pub fn perform(
    tx: &mut Transaction<'_>,
    request: &Request<'_>,
    retries: &mut Retries<'_>,
    operation: Operation,
    id: &str,
    arguments: &Arguments,
) -> Result<Outcome, TransactionError> {
    use Operation::*;
    let state = &mut *tx.state;
    let (who, now) = (&request.who, state.now());
    Ok(match operation {
        // Purchases.
        ListRuns | ListAccountRuns => Outcome::done(&state.purchases.runs.list(who, &arguments.decode()?, now)?),
        GetRun => request.wait_for(&state.purchases.runs.readable(who, id)?, Occasion::Reading, false),
        StopRun => {
            let run = state.purchases.runs.readable(who, id)?;
            drive::stop(tx, &run)?;
            request.wait_for(&run, Occasion::Reading, false)
        }
        GetResult => {
            let run = state.purchases.runs.readable(who, id)?;
            let result = state.purchases.runs.result(&run, now)?;
            retries.deliver(state, retries::owed_to(who, &run), true)?;
            Outcome::done(&result)
        }
        EraseResult => {
            let mut run = state.purchases.runs.readable(who, id)?;
            run.check_ended()?;
            retention::erase(&mut run, &mut state.purchases.runs, &mut state.purchases.trash)?;
            request.log("erase_result", json!({"run_id": id})).wait_for(&run, Occasion::Reading, false)
        }
        ListBatches => Outcome::done(&state.purchases.batches.list(who, &arguments.decode()?)?),
        // For these three the edge goes on to read the batch.
        GetBatch => Outcome::Wait(Awaited::batch(&state.purchases.batches.readable(who, id)?, &())),
        StopBatch => {
            let batch = state.purchases.batches.readable(who, id)?;
            Outcome::done(&batch_drive::stop_batch(tx, batch)?)
        }
        EraseBatchResult => {
            let batch = state.purchases.batches.readable(who, id)?;
            request.log("erase_result", json!({"batch_id": id}));
            Outcome::done(&state.purchases.batches.erase(&batch, now)?)
        }
        ListFiles => Outcome::done(&state.purchases.uploads.list(who, &state.settings, now)?),
        GetFile => Outcome::done(&state.purchases.uploads.live(id, now)?.into_info()),
        DeleteFile => Outcome::done(&state.purchases.uploads.delete(who, id, &mut state.purchases.trash, now)?),

        // Access.
        Whoami => {
            let WhoamiQuery { session_id } = arguments.decode()?;
            Outcome::done(&callers::whoami(state, who.bearer()?, session_id.as_deref())?)
        }
        ListKeys | ListAccountKeys => Outcome::done(&keys::list_keys(state, who, &arguments.decode()?)?),
        RevokeKey | RevokeAccountKey => {
            state.access.keys.check_listed(id, who.member_at_console())?;
            request.log("revoke_key", json!({"key_id": id})).switch(Switch::Access);
            Outcome::done(&keys::revoke_key(state, id)?)
        }
        SetAllowList => {
            let list = arguments.decode()?;
            state.access.keys.check_listed(id, None)?;
            request.log("set_allow_list", json!({"key_id": id, "list": list})).switch(Switch::Access);
            Outcome::done(&state.access.keys.set_allow_list(id, list)?)
        }
        SetApprovalRule => {
            let rule = arguments.decode()?;
            state.access.keys.check_listed(id, None)?;
            request.log("set_approval_rule", json!({"key_id": id, "rule": rule})).switch(Switch::Limit);
            Outcome::done(&state.access.keys.set_approval_rule(id, rule)?)
        }
        GetRules => {
            Outcome::done(&RuleList { rules: state.access.call_rules.of(Ruled::Account)?, warnings: Vec::new() })
        }
        SetRules | SetKeyRules | SetAppRules | SetMemberRules => {
            let NewRules { rules } = arguments.decode()?;
            request
                .log("set_rules", json!({"id": Some(id).filter(|id| !id.is_empty()), "rules": rules}))
                .switch(Switch::Access);
            Outcome::done(&call_rules::replace(state, who, (operation, id), rules)?)
        }
        ListApprovals => Outcome::done(&state.access.approvals.list_pending(&arguments.decode()?, now)?),
        GetApproval => {
            Outcome::done(&state.access.approvals.with_input(state.access.approvals.readable(who, id, now)?)?)
        }
        DecideApproval => {
            let decision: Decision = arguments.decode()?;
            request
                .log("decide_approval", json!({"approval_id": id, "decision": decision.decision}))
                .switch(Switch::Access);
            Outcome::done(&approve::decide(state, who, id, decision)?)
        }
        ListApps => Outcome::done(&callers::list_apps(state, who)?),
        RevokeApp => {
            request.log("disconnect_app", json!({"app_id": id})).switch(Switch::Access);
            Outcome::done(&callers::revoke_app(state, who, id)?)
        }
        ListMembers | ListAccountMembers => {
            let members = state
                .access
                .members
                .all()?
                .iter()
                .map(|member| members::member_info(state, member))
                .collect::<Result<_, _>>()?;
            Outcome::done(&MemberList { members })
        }
        ChangeMember | ChangeAccountMember => {
            let change = arguments.decode()?;
            request.log("change_member", json!({"member_id": id, "change": change})).switch(Switch::Access);
            let member = members::change_member(state, who, id, &change)?;
            Outcome::done(&members::member_info(state, &member)?)
        }
        RemoveMember | RemoveAccountMember => {
            request.log("remove_member", json!({"member_id": id})).switch(Switch::Access);
            let member = members::remove_member(state, who, id)?;
            Outcome::done(&members::member_info(state, &member)?)
        }
        ListCredentials => Outcome::done(&connections::list_credentials(state, who)?),
        RemoveCredential => {
            request.log("remove_credential", json!({"provider": id})).switch(Switch::Access);
            connections::remove_credential(state, who, id)?;
            Outcome::done(&connections::list_credentials(state, who)?)
        }
        ListConnections => Outcome::done(&connections::list(state, who, &arguments.decode()?)?),
        Disconnect => {
            let ended = connections::disconnect(state, who, id)?;
            let details =
                json!({"provider": ended.provider, "connection": ended.in_brief(), "person_id": ended.person_id});
            request.log("disconnect", details).switch(Switch::Access);
            Outcome::done(&ended)
        }
        GetAccount => Outcome::done(&operator::inspect(state)),
        ChangeAccount => {
            let change = arguments.decode()?;
            request.log("change_account", json!(change)).switch(Switch::Access);
            Outcome::done(&operator::change_account(state, &change))
        }
        Grant | RemoveGrant => {
            let is_granted = operation == Grant;
            request.log(if is_granted { "grant" } else { "remove_grant" }, json!({"id": id})).switch(Switch::Access);
            Outcome::done(&operator::set_grant(state, id.to_owned(), is_granted)?)
        }

        // Money.
        GetWallet => Outcome::done(&state.wallet()),
        ListLedger | ListAccountLedger => Outcome::done(&state.money.ledger.list(&arguments.decode()?)?),
        ListTopUps => Outcome::done(&state.money.top_ups.list(&arguments.decode()?)?),
        GetTopUp => {
            let reads_all = who.check(Guard::Scope(Scope::Read)).is_ok();
            let only_key = if reads_all { None } else { Some(who.bearer()?.key().id()) };
            Outcome::done(&state.money.top_ups.look_at(id, only_key, now)?)
        }
        ListBudgets => Outcome::done(&budgets::list_budgets(state)?),
        SetAccountBudget | SetKeyBudget | SetSessionBudget | RemoveAccountBudget | RemoveKeyBudget
        | RemoveSessionBudget => {
            let (scope, id) = budget_of(operation, id);
            let budget = if operation.route().method == "DELETE" { Budget::default() } else { arguments.decode()? };
            request.log("set_budget", json!({"scope": scope, "id": id, "budget": budget})).switch(Switch::Limit);
            Outcome::done(&budgets::set_budget(state, who, scope, id, budget)?)
        }
        ChangeAccountBudget | ChangeKeyBudget | ChangeSessionBudget => {
            let (scope, id) = budget_of(operation, id);
            let change = arguments.decode()?;
            request.log("change_budget", json!({"scope": scope, "id": id, "change": change})).switch(Switch::Limit);
            Outcome::done(&budgets::change_budget(state, who, scope, id, change)?)
        }
        Credit => {
            let credit = arguments.decode()?;
            request.log("credit", json!(credit));
            Outcome::done(&operator::credit(state, &credit)?)
        }
        Adjust => {
            let adjustment = arguments.decode()?;
            request.log("adjust", json!(adjustment)).switch(Switch::Limit);
            Outcome::done(&operator::adjust(state, &adjustment)?)
        }
        Refund => {
            let refund: NewRefund = arguments.decode()?;
            let run = state.purchases.runs.readable(who, id)?;
            request
                .log("refund", json!({"run_id": id, "amount_usd": refund.amount_usd, "reference": refund.reference}));
            Outcome::done(&operator::refund(state, run, &refund)?)
        }

        // Books.
        GetUsage => Outcome::page(pages::usage(state, &arguments.decode()?, request.page())?),
        GetStatement | GetAccountStatement => Outcome::page(pages::statement(state, month_start(id)?, request.page())?),
        AuditAccount => Outcome::page(pages::audit(state, request.page())?),
        ListChanges | ListAccountChanges => Outcome::done(&state.books.changes.list(&arguments.decode()?)?),
        ListWebhooks => Outcome::done(&state.books.webhooks.list()),
        ChangeWebhook => {
            let change = arguments.decode()?;
            request.log("change_webhook", json!({"webhook_id": id, "change": change}));
            Outcome::done(&state.books.webhooks.change(id, change, request.origin())?)
        }
        RemoveWebhook => {
            let removed = state.books.webhooks.remove(id)?;
            request.log("remove_webhook", json!({"webhook_id": id, "name": removed.name}));
            Outcome::done(&removed)
        }
        TestWebhook => Outcome::Wait(Awaited::Delivery(notices::test(state, id)?)),
        ListDeliveries => Outcome::done(&state.books.webhooks.deliveries(id, &arguments.decode()?)?),
        EndExport => Outcome::done(&state.books.exports.end_log()?),
        other => return Err(ApiError::internal(&format!("nothing answers {other:?}")).into()),
    })
}

fn budget_of(operation: Operation, id: &str) -> (BudgetScope, Option<String>) {
    match operation.route().placeholders().next() {
        Some("key_id") => (BudgetScope::Key, Some(id.to_owned())),
        Some(_) => (BudgetScope::Session, Some(id.to_owned())),
        None => (BudgetScope::Account, None),
    }
}
