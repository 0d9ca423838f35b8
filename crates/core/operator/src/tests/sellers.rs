use serde_json::{Value, json};
use toolbooth_wire::{DAY_MS, MINUTE_MS};

use super::Directory;

const NONE: [&str; 0] = [];

/// Each letter of a story is a sale of `seller.flat`, one millisecond after the last: **d**elivered, **c**ollected,
/// **u**nproven, or a dollar for which the **w**allet is blamed or whose reply was **n**ot stored.
/// Small letters are one account's, and capitals another's.
fn sales(directory: &mut Directory, story: &str) -> Vec<Value> {
    let sale = |letter: char| {
        directory.pass(1);
        let outcome = match letter.to_ascii_lowercase() {
            'd' => json!("delivered"),
            'c' => json!("collected"),
            'u' => json!("unproven"),
            'w' => json!({"wallet_blamed": "1"}),
            'n' => json!({"not_stored": "1"}),
            other => panic!("{other} is no outcome"),
        };
        let (at, run_id) = (directory.now, format!("run_{}", directory.now.0));
        let sale =
            json!({"provider": "seller", "tool_id": "seller.flat", "run_id": run_id, "at": at, "outcome": outcome});
        json!({"account_id": if letter.is_lowercase() { "acct_a" } else { "acct_b" }, "sales": [sale]})
    };
    story.chars().map(sale).collect()
}

fn note(directory: &Directory, sales: &[Value]) {
    for sale in sales {
        directory.ask("note_sales", sale.clone());
    }
}

fn tell(directory: &mut Directory, story: &str) {
    let sales = sales(directory, story);
    note(directory, &sales);
}

fn reasons(directory: &Directory) -> Vec<Value> {
    directory.send_alerts().iter().map(|alert| alert["data"]["reason"].clone()).collect()
}

#[test]
fn a_seller_is_switched_off_once_and_for_its_reason() {
    let stories = [
        ("cccc", None),
        ("ccccc", Some("collects")),
        ("cccccccc", Some("collects")),
        ("ccucc", Some("may_collect")),
        ("ccccdcccc", None),
        ("dccccc", Some("collects")),
        // One account cannot switch off a seller that serves another, but two can.
        ("Dcccccccc", None),
        ("Dddccccc", None),
        ("DccccC", Some("collects")),
        ("wwww", None),
        ("wwwww", Some("blames_the_wallet")),
        ("wdwDwdwDw", Some("blames_the_wallet")),
        ("wwwwn", Some("replies_not_stored")),
        ("nnnnw", Some("blames_the_wallet")),
        ("ccccwwww", None),
        ("ccccwc", Some("collects")),
    ];
    for (story, reason) in stories {
        let mut directory = Directory::new();
        tell(&mut directory, story);
        assert_eq!(directory.disabled(), reason.map(|_| "seller").as_slice(), "{story}");
        assert_eq!(reasons(&directory), reason.as_slice(), "{story}");
    }
}

#[test]
fn a_sale_that_is_heard_of_twice_counts_once() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let story: String =
            (0..random.usize(5..14)).map(|_| random.choice(['d', 'c', 'C', 'u', 'U', 'w', 'N']).unwrap()).collect();
        let (mut once, mut twice) = (Directory::new(), Directory::new());
        tell(&mut once, &story);
        let sales = sales(&mut twice, &story);
        for (index, sale) in sales.iter().enumerate() {
            note(&twice, &[sale.clone(), sales[random.usize(..=index)].clone()]);
        }
        assert_eq!(reasons(&twice), reasons(&once), "seed {seed}: {story}");
    }
}

#[test]
fn sales_count_by_when_they_ended_and_not_by_when_they_are_heard_of() {
    let mut directory = Directory::new();
    let mut late_failures = sales(&mut directory, "cccccd");
    late_failures.reverse();
    note(&directory, &late_failures);
    assert_eq!(directory.disabled(), NONE);

    let mut late_delivery = sales(&mut directory, "dccccc");
    late_delivery.swap(0, 4);
    note(&directory, &late_delivery);
    assert_eq!(directory.disabled(), ["seller"]);
}

#[test]
fn failures_and_deliveries_are_forgotten_after_seven_days() {
    for (before, after, is_off_after_six_days, is_off_after_seven) in
        [("cccc", "c", true, false), ("D", "ccccc", false, true)]
    {
        for (days, is_off) in [(6, is_off_after_six_days), (7, is_off_after_seven)] {
            let mut directory = Directory::new();
            tell(&mut directory, before);
            directory.pass(days * DAY_MS);
            tell(&mut directory, after);
            assert_eq!(!directory.disabled().is_empty(), is_off, "{before}, {days} days, {after}");
        }
    }
}

#[test]
fn a_tool_that_fails_is_switched_off_alone_if_its_provider_delivers_others() {
    let mut directory = Directory::new();
    let mut sales = sales(&mut directory, "cccdcc");
    sales[3]["sales"][0]["tool_id"] = "seller.other".into();
    note(&directory, &sales);
    assert_eq!(directory.disabled(), ["seller.flat"]);
}

#[test]
fn a_pause_doubles_until_the_seller_delivers() {
    let mut directory = Directory::new();
    for (story, minutes) in [("uuuuu", 15), ("uuuuu", 30), ("uuuuu", 60), ("duuuuu", 15)] {
        tell(&mut directory, story);
        assert_eq!(directory.send_alerts()[0]["data"]["until"], json!(directory.now.plus(minutes * MINUTE_MS)));
        directory.pass(minutes * MINUTE_MS - 1);
        assert_eq!(directory.disabled(), ["seller"]);
        directory.pass(1);
        assert_eq!(directory.disabled(), NONE);
    }
    tell(&mut directory, "uuuu");
    assert_eq!(directory.disabled(), NONE, "the failures before a pause count no more");
}

#[test]
fn only_the_operator_ends_what_is_no_pause() {
    for (story, is_switched_off_by_operator) in [("ccccc", false), ("wwwww", false), ("uuuuu", true)] {
        let mut directory = Directory::new();
        tell(&mut directory, story);
        if is_switched_off_by_operator {
            directory.set_disabled("seller", true);
        }
        directory.pass(30 * DAY_MS);
        assert_eq!(directory.disabled(), ["seller"], "{story}");
    }
}

#[test]
fn a_pardon_gives_a_provider_and_its_tools_a_fresh_start() {
    for letter in ["c", "u", "w"] {
        let mut directory = Directory::new();
        tell(&mut directory, &letter.repeat(5));
        directory.set_disabled("seller", false);
        tell(&mut directory, &letter.repeat(4));
        assert_eq!(directory.disabled(), NONE, "{letter}");
        tell(&mut directory, letter);
        assert_eq!(directory.disabled(), ["seller"], "{letter}");
    }
}

#[test]
fn a_pardon_spares_no_provider_whose_name_only_starts_the_same() {
    let mut directory = Directory::new();
    tell(&mut directory, "cccc");
    directory.set_disabled("sell", false);
    tell(&mut directory, "c");
    assert_eq!(directory.disabled(), ["seller"]);
}
