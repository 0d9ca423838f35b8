use serde_json::{Value, json};
use toolbooth_stripe::Reversals;
use toolbooth_wire::{DAY_MS, Usd};

use super::Directory;

/// Returns the payment's top-up, and what has been taken back of it.
fn note(directory: &Directory, id: &str, top_up_id: Option<&str>, reversals: &Reversals) -> (Value, Usd) {
    let payment = json!({"payment_intent": id, "top_up_id": top_up_id, "reversals": reversals});
    let known = directory.ask("note_payment", payment);
    let reversals: Reversals = serde_json::from_value(known["reversals"].clone()).unwrap();
    (known["top_up_id"].clone(), reversals.taken_back())
}

fn refund(id: &str, cents: u32, has_failed: bool) -> Reversals {
    Reversals::of_refund(id.to_owned(), cents, has_failed)
}

#[test]
fn the_order_and_the_repeats_of_events_do_not_matter() {
    let events = [
        (Some("top_1"), Reversals::default()),
        (None, refund("re_1", 100, false)),
        (None, refund("re_2", 250, false)),
        (None, refund("re_3", 400, false)),
        (None, refund("re_3", 400, true)),
    ];
    let directory = Directory::new();
    for seed in 0..50 {
        let mut heard: Vec<_> = events.iter().chain(&events).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut heard);
        let id = format!("pi_{seed}");
        let mut known =
            heard.iter().map(|(top_up_id, reversals)| note(&directory, &id, *top_up_id, reversals)).collect::<Vec<_>>();
        assert_eq!(known.pop(), Some((json!("top_1"), Usd::from_cents(350))), "seed {seed}");
    }
}

#[test]
fn a_payment_stays_with_the_first_top_up_that_claims_it() {
    let directory = Directory::new();
    note(&directory, "pi_1", Some("top_1"), &Reversals::default());
    assert_eq!(note(&directory, "pi_1", Some("top_2"), &Reversals::default()).0, "top_1");
}

#[test]
fn only_an_unclaimed_payment_is_forgotten_after_thirty_days() {
    for (top_up_id, later_ms, cents) in
        [(None, 30 * DAY_MS, 100), (None, 30 * DAY_MS + 1, 0), (Some("top_1"), 400 * DAY_MS, 100)]
    {
        let mut directory = Directory::new();
        note(&directory, "pi_1", top_up_id, &refund("re_1", 100, false));
        directory.pass(later_ms);
        note(&directory, "pi_other", None, &Reversals::default());
        let (_, taken_back) = note(&directory, "pi_1", None, &Reversals::default());
        assert_eq!(taken_back, Usd::from_cents(cents), "{top_up_id:?} after {later_ms} ms");
    }
}
