//! Keys, budgets, grants, refunds and reports.

use serde_json::{Value, json};
use toolbooth_auth::Actor;
use toolbooth_protocol::Message;
use toolbooth_wire::{DAY_MS, Millis, routes::Operation};

use super::{Bench, command, credit, key, outcome, perform, terms};
use crate::{Account, Settings, UsageLines};

#[test]
fn a_key_lets_through_exactly_the_calls_that_its_rules_allow() {
    let in_session = json!({"session_id": "s"});
    let cases = [
        (json!({}), json!({}), 10, "INSUFFICIENT_BALANCE"),
        (json!({}), json!({"max_cost_usd": "0.09"}), 0, "MAX_COST_EXCEEDED"),
        (json!({"budget": {"per_call_usd": "0.09"}}), json!({}), 0, "MAX_COST_EXCEEDED"),
        (json!({"budget": {"day_usd": "0.3"}}), json!({}), 3, "BUDGET_EXCEEDED"),
        (json!({"budget": {"month_usd": "0.29"}}), json!({}), 2, "BUDGET_EXCEEDED"),
        (json!({"budget": {"total_usd": "0.1"}}), json!({}), 1, "BUDGET_EXCEEDED"),
        (json!({"budget": {"per_session_usd": "0.2"}}), in_session, 2, "BUDGET_EXCEEDED"),
        (json!({"budget": {"per_session_usd": "0.2"}}), json!({}), 0, "INVALID_REQUEST"),
        (json!({"allowed_tools": ["p.other"]}), json!({}), 0, "FORBIDDEN"),
        (json!({"allowed_tools": [], "allowed_providers": ["p"]}), json!({}), 10, "INSUFFICIENT_BALANCE"),
        (json!({"scopes": ["read"]}), json!({}), 0, "FORBIDDEN"),
        (json!({}), json!({"unkeyed_tool": "p.t"}), 0, "TOOL_NOT_EXECUTABLE"),
    ];
    for (settings, changes, allowed, code) in cases {
        let mut bench = Bench::new(settings.clone());
        for _ in 0..allowed {
            assert_eq!(bench.call(changes.clone()), "RUNNING", "{settings}");
        }
        assert_eq!(bench.call(changes.clone()), code, "while held, with {settings}");
        bench.answer_all();
        bench.restart();
        assert_eq!(bench.call(changes), code, "once settled, with {settings}");
    }
}

#[test]
fn a_days_budget_opens_again_at_midnight_and_not_when_the_clock_steps_back() {
    let mut bench = Bench::new(json!({"budget": {"day_usd": "0.1"}}));
    bench.call(json!({}));
    bench.answer_all();
    bench.now = bench.now.minus(1);
    assert_eq!(bench.call(json!({})), "BUDGET_EXCEEDED");
    bench.now = Millis(2 * DAY_MS);
    assert_eq!(bench.call(json!({})), "RUNNING");
}

#[test]
fn an_idempotency_key_makes_one_run_and_a_blocked_call_does_not_take_it() {
    let mut bench = Bench::new(json!({}));
    assert_eq!(bench.call(json!({"idempotency_key": "k", "max_cost_usd": "0"})), "MAX_COST_EXCEEDED");
    assert_eq!(bench.call(json!({"idempotency_key": "k"})), "RUNNING");
    bench.answer_all();
    assert_eq!(bench.call(json!({"idempotency_key": "k"})), "COMPLETED");
    assert_eq!(bench.call(json!({"idempotency_key": "k", "fingerprint": "other"})), "IDEMPOTENCY_KEY_CONFLICT");
    assert_eq!(bench.wallet(), json!(["0.9", "0"]));
}

#[test]
fn a_granted_tool_needs_a_grant_or_the_accounts_own_key() {
    let grant = |id: &str| json!({"perform": {"operation": "Grant", "subject": id, "arguments": {"query": []}}});
    let ways = [
        (json!("check"), "FORBIDDEN", "0"),
        (grant("p"), "RUNNING", "0.1"),
        (grant("p.t"), "RUNNING", "0.1"),
        (
            json!({"set_credential": {"provider": "p", "id": "1", "sealed": {"kind": "key", "text": "x"}}}),
            "RUNNING",
            "0",
        ),
    ];
    for (written, expected, held) in ways {
        let mut bench = Bench::new(json!({}));
        bench.add_key("owner", json!({"scopes": ["manage"]}));
        let actor = if written.get("set_credential").is_some() { key("owner") } else { Actor::Admin };
        assert_eq!(outcome(&bench.ask(Message::new("test", &actor, command(&written)))), "done");
        bench.restart();
        assert_eq!(outcome(&bench.invoke(key("agent"), &terms("granted"), json!({}))), expected);
        assert_eq!(bench.wallet(), json!(["1", held]));
    }
}

#[test]
fn a_run_is_read_by_its_own_key_and_by_the_owner() {
    let mut bench = Bench::new(json!({}));
    bench.add_key("other", json!({"scopes": ["invoke", "read"]}));
    bench.add_key("owner", json!({"scopes": ["manage"]}));
    let run = bench.invoke(key("agent"), &terms("shared"), json!({}));
    let read = |id: &str| perform(&key(id), Operation::GetRun, run["run_id"].as_str().unwrap(), json!({}));
    let seen = ["agent", "other", "owner", "nobody"].map(|id| outcome(&bench.ask(read(id))));
    assert_eq!(seen, ["RUNNING", "RUN_NOT_FOUND", "RUNNING", "UNAUTHORIZED"]);
}

#[test]
fn a_reference_credits_once_and_a_refund_never_passes_the_charge() {
    let mut bench = Bench::new(json!({}));
    let run = bench.invoke(key("agent"), &terms("shared"), json!({}));
    let refund = |amount: &str, reference: &str| {
        perform(
            &Actor::Admin,
            Operation::Refund,
            run["run_id"].as_str().unwrap(),
            json!({"amount_usd": amount, "reference": reference}),
        )
    };
    assert_eq!(outcome(&bench.ask(refund("0.06", "a"))), "RUN_STILL_OPEN");
    bench.answer_all();
    let steps = [
        (credit("1", "first"), "done", "0.9"),
        (credit("2", "first"), "REFERENCE_CONFLICT", "0.9"),
        (refund("0.06", "a"), "done", "0.96"),
        (refund("0.06", "a"), "done", "0.96"),
        (refund("0.06", "b"), "INVALID_REQUEST", "0.96"),
        (refund("0.04", "b"), "done", "1"),
    ];
    for (command, expected, balance) in steps {
        assert_eq!(outcome(&bench.ask(command.clone())), expected, "{command:?}");
        bench.restart();
        assert_eq!(bench.wallet(), json!([balance, "0"]), "{command:?}");
    }
    assert_eq!(bench.operate(Operation::AuditAccount, "", json!({}))["ok"], true);
}

#[test]
fn a_key_that_could_lift_its_own_limit_is_refused() {
    for limit in [json!({"budget": {"day_usd": "1"}}), json!({"allowed_tools": []})] {
        let mut settings = limit.clone();
        settings["scopes"] = json!(["manage"]);
        assert_eq!(outcome(&Bench::new(json!({})).add_key("owner", settings)), "INVALID_REQUEST", "{limit}");
    }
}

#[test]
fn long_reports_come_in_pages_and_are_right_while_the_account_goes_on() {
    let mut bench = Bench::new(json!({}));
    bench.account = Account::new(bench.sql.clone(), Settings { page_rows: 100, ..Settings::default() });
    bench.ask(credit("100", "more"));
    let mut run_ids = Vec::new();
    for session in 0..600 {
        bench.answer_all();
        let run = bench.invoke(key("agent"), &terms("shared"), json!({"session_id": session.to_string()}));
        run_ids.push(run["run_id"].clone());
    }

    let audit = perform(&Actor::Admin, Operation::AuditAccount, "", json!({}));
    let undisturbed = bench.pages(audit.clone(), |_| ()).pop().unwrap();
    let pages = bench.pages(audit, |bench| {
        bench.answer_all();
        let run_id = run_ids.pop().unwrap();
        assert_eq!(
            outcome(&bench.operate(Operation::Refund, run_id.as_str().unwrap(), json!({"reference": run_id}))),
            "done"
        );
        bench.call(json!({}));
    });
    assert!(pages.len() > 10);
    assert_eq!(
        (pages.last().unwrap(), &undisturbed["ok"], &undisturbed["held_usd"]),
        (&undisturbed, &json!(true), &json!("0.1"))
    );

    let query = perform(&Actor::Admin, Operation::GetUsage, "", json!({"group_by": ["tool"]}));
    let mut lines = UsageLines::default();
    let pages = bench.pages(query.clone(), |_| ());
    assert_eq!(pages.len(), 2);
    for page in pages {
        lines.add_page(serde_json::from_str(&page["rows"].to_string()).unwrap()).unwrap();
    }
    bench.restart();
    let at_once = bench.ask(query);
    assert_eq!(json!(lines.into_report(String::new(), String::new()).rows), at_once["rows"]);
}

#[test]
fn a_members_budget_binds_all_their_keys_together_and_ends_with_them() {
    let mut bench = Bench::new(json!({}));
    let person = json!({"person_id": "per_0123456789abcdef01234567", "name": "Member"});
    let new = json!({"person_id": person["person_id"], "budget": {"day_usd": "0.3"}});
    assert_eq!(bench.give(json!({"invite_member": {"member_id": "m", "new": new}}))["member_id"], "m");
    bench.give(json!({"sign_in": {"person": person, "id": "cookie", "hash": "cookie"}}));
    let at_console = Actor::Delegate { id: "cookie".to_owned(), hash: "cookie".to_owned(), resource: String::new() };
    let mut make_key = |id: &str, scope: &str| {
        let making =
            json!({"create_key": {"key_id": id, "hash": id, "arguments": {"body": {"name": id, "scopes": [scope]}}}});
        outcome(&bench.ask(Message {
            guard: Operation::CreateKey.route().guard,
            ..Message::new("test", &at_console, command(&making))
        }))
    };
    assert_eq!(
        [make_key("one", "invoke"), make_key("two", "invoke"), make_key("boss", "manage")],
        ["done", "done", "INVALID_REQUEST"]
    );
    assert_eq!(outcome(&bench.ask(perform(&at_console, Operation::RevokeKey, "agent", json!({})))), "KEY_NOT_FOUND");

    let calls =
        ["one", "two", "one", "two", "agent"].map(|id| outcome(&bench.invoke(key(id), &terms("shared"), json!({}))));
    assert_eq!(calls, ["RUNNING", "RUNNING", "RUNNING", "BUDGET_EXCEEDED", "RUNNING"]);
    bench.operate(Operation::RemoveMember, "m", json!({}));
    assert_eq!(outcome(&bench.invoke(key("one"), &terms("shared"), json!({}))), "UNAUTHORIZED");
}

#[test]
fn a_bad_credential_and_then_a_missing_scope_come_before_bad_arguments() {
    let mut bench = Bench::new(json!({}));
    bench.add_key("owner", json!({"scopes": ["manage"]}));
    let nonsense = |id: &str| perform(&key(id), Operation::SetAccountBudget, "", json!({"day_usd": "lots"}));
    let answers = ["nobody", "agent", "owner"].map(|id| outcome(&bench.ask(nonsense(id))));
    assert_eq!(answers, ["UNAUTHORIZED", "FORBIDDEN", "INVALID_REQUEST"]);
}

#[test]
fn the_change_log_has_what_an_owner_changed_and_neither_repeats_nor_refusals() {
    let mut bench = Bench::new(json!({}));
    bench.ask(credit("1", "first"));
    bench.ask(credit("2", "first"));
    bench.ask(perform(&key("agent"), Operation::SetSessionBudget, "s", json!({"total_usd": "1"})));
    bench.operate(Operation::RemoveKeyBudget, "agent", json!({}));
    let log = bench.operate(Operation::ListChanges, "", json!({}));
    let actions: Vec<&Value> = log["changes"].as_array().unwrap().iter().map(|change| &change["action"]).collect();
    assert_eq!(actions, ["set_budget", "create_key", "credit", "create_account"]);
}

#[test]
fn money_that_is_taken_back_becomes_debt_and_the_next_credit_pays_that_first() {
    let mut bench = Bench::new(json!({}));
    let taking = json!({"amount_usd": "-1.5", "reason": "A mistake", "reference": "back"});
    assert_eq!(bench.operate(Operation::Adjust, "", taking)["debt_usd"], "0.5");
    assert_eq!(bench.call(json!({})), "INSUFFICIENT_BALANCE");
    bench.ask(credit("0.6", "again"));
    assert_eq!([bench.call(json!({})), bench.call(json!({}))], ["RUNNING", "INSUFFICIENT_BALANCE"]);
}
