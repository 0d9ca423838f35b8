use serde_json::{Value, json};

use super::{Directory, each};

const NONE: [&str; 0] = [];

fn person(id: &str, addresses: &[&str]) -> Value {
    json!({"person_id": id, "name": id, "email": addresses[0], "other_emails": addresses[1..]})
}

/// Without a person, it is an invitation.
fn member(directory: &Directory, email: &str, person_id: Option<&str>) -> Value {
    json!({
        "member_id": format!("mem_{email}"),
        "person_id": person_id,
        "email": email,
        "role": "member",
        "budget": {},
        "standings": [],
        "created_at": directory.now,
        "joined_at": person_id.map(|_| directory.now),
    })
}

fn invite(directory: &Directory, account_id: &str, email: &str, by_operator: bool) {
    let mut invitation = member(directory, email, None);
    invitation["invited_by_operator"] = by_operator.into();
    directory.ask("add_account", directory.listing(account_id, "Team"));
    directory.ask("index_members", json!({"account_id": account_id, "members": [invitation]}));
}

fn sign_in(directory: &mut Directory, account_id: &str, person: &Value) {
    directory.pass(1);
    let member = member(directory, person["email"].as_str().unwrap(), person["person_id"].as_str());
    directory.ask("add_account", directory.listing(account_id, "Team"));
    let addresses = &person["other_emails"];
    directory.ask("note_sign_in", json!({"account_id": account_id, "member": member, "addresses": addresses}));
}

fn forget(directory: &Directory, account_id: &str, email: &str) {
    directory.ask("forget_member", json!({"account_id": account_id, "member_id": format!("mem_{email}")}));
}

fn memberships(directory: &Directory, person: &Value) -> Value {
    directory.ask("memberships", person.clone())
}

fn found(directory: &Directory, founder: &Value, account_id: &str) -> Value {
    directory.ask("begin_founding", json!({"founder": founder, "account_id": account_id}))
}

#[test]
fn the_account_used_last_comes_first_and_invitations_last() {
    let (mut directory, ann) = (Directory::new(), person("ann", &["ann@a.test", "ann@b.test"]));
    invite(&directory, "invited", "ann@a.test", false);
    invite(&directory, "by_operator", "ann@b.test", true);
    invite(&directory, "bobs", "bob@a.test", true);
    for account_id in ["last", "earlier", "last"] {
        sign_in(&mut directory, account_id, &ann);
    }
    let found = memberships(&directory, &ann);
    assert_eq!(each(&found, "account_id"), ["last", "earlier", "by_operator", "invited"]);
    assert_eq!([0, 1, 2, 3].map(|place| found[place]["is_invitation"] == true), [false, false, true, true]);
    assert_eq!([2, 3].map(|place| found[place]["invited_by_operator"] == true), [true, false]);
}

#[test]
fn an_address_leads_only_to_open_invitations_and_only_if_it_is_vouched_for() {
    let (mut directory, mut other) = (Directory::new(), person("other", &["ann@a.test"]));
    sign_in(&mut directory, "anns", &person("ann", &["ann@a.test"]));
    invite(&directory, "invited", "ann@a.test", false);
    assert_eq!(each(&memberships(&directory, &other), "account_id"), ["invited"]);
    other["voucher"] = "nobody".into();
    assert_eq!(each(&memberships(&directory, &other), "account_id"), NONE);
}

#[test]
fn signing_in_ends_that_accounts_invitations_to_the_persons_other_addresses() {
    let mut directory = Directory::new();
    invite(&directory, "one", "ann@b.test", false);
    invite(&directory, "two", "ann@b.test", false);
    sign_in(&mut directory, "one", &person("ann", &["ann@a.test", "ann@b.test"]));
    assert_eq!(each(&memberships(&directory, &person("other", &["ann@b.test"])), "account_id"), ["two"]);
}

#[test]
fn sign_ins_that_race_found_one_account_and_later_ones_none() {
    let (mut directory, ann) = (Directory::new(), person("ann", &["ann@a.test"]));
    invite(&directory, "invited", "ann@a.test", false);
    for offered in ["one", "two"] {
        assert_eq!(found(&directory, &ann, offered), json!({"account_id": "one", "is_first": true}));
    }
    sign_in(&mut directory, "one", &ann);
    assert_eq!(found(&directory, &ann, "three"), Value::Null);
    forget(&directory, "one", "ann@a.test");
    assert_eq!(found(&directory, &ann, "four"), json!({"account_id": "four", "is_first": false}));
}

#[test]
fn a_founding_is_the_first_only_if_the_person_and_all_their_addresses_are_new() {
    let cases = [
        (person("bob", &["bob@a.test"]), true),
        (person("ann", &["new@a.test"]), false),
        (person("bob", &["ann@a.test"]), false),
        (person("bob", &["bob@a.test", "ann@b.test"]), false),
    ];
    for (founder, is_first) in cases {
        let (mut directory, ann) = (Directory::new(), person("ann", &["ann@a.test", "ann@b.test"]));
        found(&directory, &ann, "anns");
        sign_in(&mut directory, "anns", &ann);
        forget(&directory, "anns", "ann@a.test");
        assert_eq!(found(&directory, &founder, "new")["is_first"], is_first, "{founder}");
    }
}

#[test]
fn those_who_had_joined_a_restored_account_count_as_founders() {
    let cases = [
        (person("ann", &["new@a.test"]), false),
        (person("other", &["ann@a.test"]), false),
        (person("bob", &["invited@a.test"]), true),
    ];
    for (founder, is_first) in cases {
        let directory = Directory::new();
        let members = [member(&directory, "ann@a.test", Some("ann")), member(&directory, "invited@a.test", None)];
        directory.ask("add_restored", json!({"account": directory.listing("old", "Team"), "members": members}));
        forget(&directory, "old", "ann@a.test");
        assert_eq!(found(&directory, &founder, "new")["is_first"], is_first, "{founder}");
    }
}

#[test]
fn a_sign_out_is_remembered_until_its_sign_in_would_have_ended() {
    let mut directory = Directory::new();
    let sign_in = json!({"id": "one", "ends_at": directory.now.plus(10)});
    let other = json!({"id": "two", "ends_at": directory.now.plus(10)});
    directory.ask("sign_out", sign_in.clone());
    assert_eq!(directory.ask("is_signed_out", other.clone()), false);
    for (later_ms, is_remembered) in [(10, true), (1, false)] {
        directory.pass(later_ms);
        directory.ask("sign_out", other.clone());
        assert_eq!(directory.ask("is_signed_out", sign_in.clone()), is_remembered);
    }
}
