//! The disabled tools, the log of changes, feedback and the accounts.

use serde_json::{Value, json};
use toolbooth_wire::limits::{FEEDBACK_BYTES_MAX, FEEDBACK_KEPT};

use super::{Directory, each};

#[test]
fn the_latest_switch_stands_and_each_is_logged() {
    let directory = Directory::new();
    for (id, disabled) in [("a", true), ("b.tool", true), ("b.tool", true), ("a", false), ("b", false)] {
        directory.set_disabled(id, disabled);
    }
    assert_eq!(directory.disabled(), ["b.tool"]);
    let changes = &directory.ask("changes", json!({}))["changes"];
    assert_eq!(each(changes, "action"), ["enable", "enable", "disable", "disable", "disable"]);
    assert_eq!([&changes[0]["details"]["id"], &changes[0]["by"]["name"]], ["b", "admin token"]);
}

#[test]
fn a_switch_during_a_copy_calls_for_another_copy() {
    let directory = Directory::new();
    let to_copy = || directory.records.version_to_copy().unwrap();
    assert_eq!(to_copy(), None);
    directory.set_disabled("a", true);
    let copying = to_copy().unwrap();
    directory.set_disabled("a", false);
    directory.records.note_copied(copying).unwrap();
    directory.records.note_copied(to_copy().unwrap()).unwrap();
    assert_eq!(to_copy(), None);
}

#[test]
fn an_accounts_change_is_logged_once_however_often_it_arrives() {
    let directory = Directory::new();
    for (account_id, number) in [("a", 1), ("a", 1), ("b", 1), ("a", 2), ("a", 1)] {
        let by = json!({"is_operator": true, "name": "admin token"});
        let change =
            json!({"created_at": directory.now, "account_id": account_id, "by": by, "action": "credit", "details": {}});
        directory.ask("log_changes", json!([[number, change]]));
    }
    assert_eq!(each(&directory.ask("changes", json!({}))["changes"], "account_id"), ["a", "b", "a"]);
}

#[test]
fn feedback_needs_a_message_and_all_its_texts_share_one_limit() {
    let directory = Directory::new();
    let long = "x".repeat(FEEDBACK_BYTES_MAX - 1);
    let cases = [
        (json!({"kind": "bug", "message": " \n"}), false),
        (json!({"kind": "bug", "message": long, "query": "x"}), true),
        (json!({"kind": "bug", "message": long, "query": "é"}), false),
        (json!({"kind": "bug", "message": "x", "tool_id": long, "run_id": "x"}), false),
    ];
    for (index, (feedback, is_taken)) in cases.into_iter().enumerate() {
        assert_eq!(directory.add_feedback(feedback, None).is_ok(), is_taken, "case {index}");
    }
    assert_eq!(each(&directory.ask("feedback", json!({}))["feedback"], "query"), ["x"]);
}

#[test]
fn feedback_is_listed_by_kind_newest_first_with_its_sender() {
    let directory = Directory::new();
    let sender =
        json!({"account_id": "a", "account_name": "A", "caller": {"type": "api_key", "name": "k", "key_id": "k"}});
    for (kind, message, sender) in [("bug", "1", Some(sender.clone())), ("other", "2", None), ("bug", "3", None)] {
        directory.add_feedback(json!({"kind": kind, "message": message}), sender).unwrap();
    }
    assert_eq!(each(&directory.ask("feedback", json!({}))["feedback"], "message"), ["3", "2", "1"]);
    let first = directory.ask("feedback", json!({"kind": "bug", "limit": 1}));
    let second = directory.ask("feedback", json!({"kind": "bug", "limit": 1, "cursor": first["next_cursor"]}));
    assert_eq!([&first["feedback"][0]["sender"], &second["feedback"][0]["sender"]], [&Value::Null, &sender]);
    assert_eq!(second["next_cursor"], Value::Null);
}

#[test]
fn only_the_newest_feedback_is_kept() {
    let directory = Directory::new();
    let add = |kind| directory.add_feedback(json!({"kind": kind, "message": "x"}), None).unwrap();
    let bugs = || each(&directory.ask("feedback", json!({"kind": "bug"}))["feedback"], "kind").len();
    add("bug");
    for _ in 1..FEEDBACK_KEPT {
        add("other");
    }
    assert_eq!(bugs(), 1);
    add("other");
    assert_eq!(bugs(), 0);
}

#[test]
fn pages_of_any_size_give_each_matching_account_once() {
    let directory = Directory::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut expected = Vec::new();
    for number in 0..450 {
        let (id, name) = (format!("acct_{number}"), random.choice(["Équipe Nord", "Équipe Sud", "Nord"]).unwrap());
        directory.ask("add_account", directory.listing(&id, name));
        if name == "Équipe Nord" {
            expected.insert(0, id);
        }
    }
    for limit in [7, expected.len(), 200] {
        let mut query = json!({"query": "NORD équipe", "limit": limit});
        let mut listed = Vec::new();
        loop {
            let page = directory.ask("accounts", query.clone());
            listed.extend(each(&page["accounts"], "account_id").into_iter().map(String::from));
            query["cursor"] = page["next_cursor"].clone();
            if query["cursor"].is_null() {
                break;
            }
        }
        assert_eq!(listed, expected, "{limit} to a page");
    }
}

#[test]
fn a_run_is_looked_for_where_its_id_points_and_then_in_restored_accounts() {
    let directory = Directory::new();
    directory.ask("add_restored", json!({"account": directory.listing("acct_0000", "Old"), "members": []}));
    for id in ["acct_abff", "acct_ac00"] {
        directory.ask("add_account", directory.listing(id, "New"));
    }
    assert_eq!(directory.ask("accounts_for_run", json!({"prefix": "acct_ab"})), json!(["acct_abff", "acct_0000"]));
}
