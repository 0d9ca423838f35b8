//! What a step promises, whatever its events are.

use serde_json::{Value, json};
use toolbooth_auth::Actor;
use toolbooth_protocol::{Command, Message};
use toolbooth_sql::Sql;
use toolbooth_wire::{DAY_MS, Millis, routes::Operation};

use super::{Bench, credit, key, outcome, perform, success, terms};
use crate::{Chore, Effect, Event, MessageId};

fn waiting_call(bench: &mut Bench, changes: Value) -> MessageId {
    let call = bench.invocation(&key("agent"), &terms("shared"), &changes);
    bench.send(Message { wait_ms: 1_000, ..call })
}

/// Plays the same events, `at_once` to a step. Those that name `poison` fail after they have changed the account.
fn play(seed: u64, at_once: usize) -> (Vec<String>, Value, Value) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bench = Bench::new(json!({"budget": {"day_usd": "1.5"}}));
    bench.sql.fails_on.set(Some("poison"));
    let mut outcomes = Vec::new();
    for _ in 0..6 {
        let mut ids = Vec::new();
        let mut events: Vec<Event> = std::mem::take(&mut bench.sent).iter().map(success).collect();
        for _ in 0..8 {
            let name = random.choice(["a", "b", "c", "d", "e", "poison"]).unwrap();
            let message = match random.u8(..4) {
                0 => credit(random.choice(["0.2", "0.3"]).unwrap(), name),
                1 => perform(&key("nobody"), Operation::GetWallet, "", json!({})),
                _ => bench.invocation(&key("agent"), &terms("shared"), &json!({"session_id": name})),
            };
            let (id, event) = bench.event(message);
            ids.push(id);
            events.insert(random.usize(..=events.len()), event);
        }
        while !events.is_empty() {
            bench.step(events.drain(..at_once.min(events.len())).collect());
        }
        outcomes.extend(ids.into_iter().map(|id| outcome(&bench.answer(id).unwrap())));
    }
    bench.answer_all();
    bench.restart();
    (outcomes, bench.wallet(), bench.operate(Operation::AuditAccount, "", json!({}))["ok"].clone())
}

#[test]
fn events_come_to_the_same_together_as_one_by_one_and_a_bad_one_undoes_no_other() {
    let mut met = Vec::new();
    for seed in 0..30 {
        let alone = play(seed, 1);

        assert_eq!(alone.2, true);
        assert_eq!(play(seed, usize::MAX), alone, "seed {seed}");
        met.extend(alone.0);
    }
    assert!(["UNAVAILABLE", "RUNNING", "BUDGET_EXCEEDED"].iter().all(|outcome| met.iter().any(|own| own == outcome)));
}

#[test]
fn a_step_commits_once_and_writes_the_accounts_row_once() {
    let mut bench = Bench::new(json!({}));
    (0..5).for_each(|_| drop(bench.call(json!({}))));
    bench.sql.commits.take();
    bench.sql.row_writes.take();
    bench.answer_all();
    assert_eq!((bench.sql.commits.get(), bench.sql.row_writes.get()), (1, 1));
    bench.restart();
    assert_eq!(bench.wallet(), json!(["0.5", "0"]));
}

#[test]
fn nothing_leaves_a_step_that_cannot_commit() {
    let mut bench = Bench::new(json!({}));
    let call = bench.invocation(&key("agent"), &terms("shared"), &json!({}));
    let (ids, events): (Vec<_>, Vec<_>) = [credit("5", "more"), Message { wait_ms: 1_000, ..call }]
        .map(|message| bench.event(message))
        .into_iter()
        .unzip();
    bench.sql.fails_on.set(Some("UPDATE account"));
    bench.step(events);
    bench.sql.fails_on.take();
    assert!(ids.into_iter().all(|id| outcome(&bench.answer(id).unwrap()) == "UNAVAILABLE"));
    assert_eq!((bench.sent.len(), bench.wallet()), (0, json!(["1", "0"])));
    bench.now = bench.now.plus(2_000);
    assert_eq!(bench.call(json!({})), "RUNNING");
}

#[test]
fn work_that_cannot_commit_holds_up_no_read_and_is_done_later() {
    let mut bench = Bench::new(json!({}));
    bench.call(json!({}));
    bench.restart();
    bench.sql.fails_on.set(Some("UPDATE account"));
    bench.step(Vec::new());
    assert_eq!(bench.wallet(), json!(["1", "0.1"]));

    bench.sql.fails_on.take();
    bench.now = bench.account.next_due(bench.now).unwrap();
    bench.step(Vec::new());
    assert_eq!(bench.wallet()[1], "0");
}

#[test]
fn a_wait_ends_with_its_run_its_time_or_its_credential_and_no_sooner() {
    let mut bench = Bench::new(json!({}));
    let [ends, times_out, is_revoked] = [(); 3].map(|()| waiting_call(&mut bench, json!({})));
    bench.ask(credit("1", "something else"));
    assert!(bench.answers.is_empty());

    let first = success(&bench.sent[0]);
    bench.step(vec![first, Event::WaitOver(times_out)]);
    assert_eq!([ends, times_out].map(|id| outcome(&bench.answer(id).unwrap())), ["COMPLETED", "RUNNING"]);
    assert_eq!(bench.answer(is_revoked), None);
    bench.operate(Operation::RevokeKey, "agent", json!({}));
    assert_eq!(outcome(&bench.answer(is_revoked).unwrap()), "UNAUTHORIZED");
}

#[test]
fn a_wait_for_an_approval_ends_with_its_own_decision() {
    let mut bench = Bench::new(json!({"approval": {"above_usd": "0.01"}}));
    let [own, other] = ["own", "other"].map(|fingerprint| {
        let run = bench.invoke(key("agent"), &terms("shared"), json!({"fingerprint": fingerprint}));
        run["error"]["details"]["approval_id"].as_str().unwrap().to_owned()
    });
    let waits = bench
        .send(Message { wait_ms: 1_000, ..Message::new("acct", &key("agent"), Command::AwaitApproval(own.clone())) });
    bench.operate(Operation::DecideApproval, &other, json!({"decision": "approve"}));
    assert_eq!(bench.answer(waits), None);
    bench.operate(Operation::DecideApproval, &own, json!({"decision": "deny"}));
    assert_eq!(bench.answer(waits), Some(Value::Null));
}

#[test]
fn a_call_with_no_key_joins_an_undelivered_one_that_nobody_waits_for() {
    let mut bench = Bench::new(json!({}));
    let keyless = |number: u32| json!({"idempotency_key": format!("auto-mcp-{number}"), "channel": "mcp"});
    let first = waiting_call(&mut bench, keyless(1));
    let meant = bench.invoke(key("agent"), &terms("shared"), keyless(2));
    bench.step(vec![Event::WaitOver(first)]);
    let first = bench.answer(first).unwrap();
    assert_ne!(first["run_id"], meant["run_id"]);

    bench.answer_all();
    let retries = [3, 4, 5].map(|number| bench.invoke(key("agent"), &terms("shared"), keyless(number)));
    assert_eq!([&retries[0]["run_id"], &retries[1]["run_id"]], [&first["run_id"], &meant["run_id"]]);
    assert_eq!(retries[2]["replayed"], false);
}

#[test]
fn what_a_later_release_has_stored_is_refused_and_left_as_it_is() {
    let later =
        ["INSERT INTO migrations VALUES (1000)", "UPDATE account SET record = json_set(record, '$.format', 1000)"];
    for statement in later {
        let mut bench = Bench::new(json!({}));
        let sql: &dyn Sql = &bench.sql.native;
        sql.run(statement, &[]).unwrap();
        let stored = |bench: &Bench| {
            bench.sql.native.query("SELECT record FROM account UNION ALL SELECT record FROM ledger", &[])
        };
        let before = stored(&bench);
        bench.restart();
        assert_eq!(outcome(&bench.ask(credit("1", "more"))), "NOT_CONFIGURED");
        assert_eq!(outcome(&bench.give(json!({"create": {"name": "Again"}}))), "NOT_CONFIGURED");
        assert_eq!(stored(&bench), before);
        assert_eq!(bench.account.next_due(bench.now), Some(bench.now.plus(600_000)));
    }
}

#[test]
fn the_edge_hears_of_a_change_of_access_and_not_of_a_budget() {
    let mut bench = Bench::new(json!({}));
    let changes = [
        (Operation::SetKeyBudget, json!({"day_usd": "1"}), false),
        (Operation::SetAllowList, json!({"allowed_tools": []}), true),
        (Operation::Grant, json!({}), true),
        (Operation::RevokeKey, json!({}), true),
    ];
    for (operation, arguments, changes_access) in changes {
        let id = bench.send(perform(&Actor::Admin, operation, "agent", arguments));
        assert_eq!(bench.answers.remove(&id).unwrap().unwrap().changed_access, changes_access, "{operation:?}");
    }
}

#[test]
fn a_reply_that_is_stored_after_its_call_was_given_up_goes_with_the_result() {
    let mut bench = Bench::new(json!({}));
    bench.call(json!({}));
    let call = bench.sent.pop().unwrap();
    let late_reply = call.output_blob.unwrap();
    let mut deletes_it = |events: Vec<Event>, now: Millis| {
        let deletion = bench.account.step(events, now).into_iter().find_map(|effect| match effect {
            Effect::Delete(keys) => Some(keys),
            _ => None,
        });
        let keys = deletion.unwrap_or_default();
        bench.account.step(vec![Event::ChoreEnded(Chore::Deleted(keys.clone()), true)], now);
        keys.iter().any(|key| *key == late_reply || (key.ends_with('/') && late_reply.starts_with(key)))
    };
    assert!(deletes_it(vec![Event::Lost(call.ticket)], Millis(DAY_MS)));
    assert!(!deletes_it(Vec::new(), Millis(2 * DAY_MS)));
    assert!(deletes_it(Vec::new(), Millis(9 * DAY_MS)));
}

#[test]
fn an_event_that_fails_halfway_leaves_the_row_as_its_neighbours_left_it() {
    let mut bench = Bench::new(json!({}));
    (0..2).for_each(|_| drop(bench.call(json!({}))));
    let reports = std::mem::take(&mut bench.sent).iter().map(success).collect::<Vec<_>>();
    // The first charge stays in the account's row. The credit has taken it out, to store it, when it fails.
    let (id, failing) = bench.event(credit("5", "poison"));
    bench.sql.fails_on.set(Some("poison"));
    bench.step(reports.into_iter().take(1).chain([failing]).collect());
    assert_eq!(outcome(&bench.answer(id).unwrap()), "UNAVAILABLE");

    bench.restart();
    assert_eq!(bench.wallet(), json!(["0.9", "0.1"]));
    assert_eq!(bench.operate(Operation::AuditAccount, "", json!({}))["ok"], true);
}

#[test]
fn the_ledger_reads_whole_from_any_place_however_its_charges_share_rows() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut bench = Bench::new(json!({}));
    bench.ask(credit("100", "plenty"));
    for last in 3..90u64 {
        if random.u8(..12) == 0 {
            bench.ask(credit("1", &last.to_string()));
        } else {
            bench.call(json!({}));
            bench.answer_all();
        }
        if random.bool() {
            bench.restart();
        }
        let (before, limit) = (random.u64(1..last + 3), random.usize(1..20));
        let page =
            bench.operate(Operation::ListAccountLedger, "", json!({"cursor": before.to_string(), "limit": limit}));
        let ids: Vec<u64> =
            page["entries"].as_array().unwrap().iter().map(|entry| entry["entry_id"].as_u64().unwrap()).collect();
        assert_eq!(ids, (1..before.min(last + 1)).rev().take(limit).collect::<Vec<_>>());
        assert_eq!(page["next_cursor"].is_null(), ids.last().is_none_or(|id| *id == 1));
        assert_eq!(bench.operate(Operation::AuditAccount, "", json!({}))["ok"], true);
    }
    let sql: &dyn Sql = &bench.sql.native;
    assert!(sql.number("SELECT count(*) FROM ledger", &[]).unwrap() < 35);
}
