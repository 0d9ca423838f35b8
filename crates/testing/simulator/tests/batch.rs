use toolbooth_simulator::{Tally, simulate};

#[test]
fn a_short_batch_keeps_every_promise_and_meets_every_ending() {
    let mut tally = Tally::default();
    (0..80).for_each(|seed| assert_eq!(simulate(seed, &mut tally), Ok(()), "seed {seed}"));
    let met = [
        "crashes",
        "failed writes",
        "replays",
        "conflicts",
        "blocked: MAX_COST_EXCEEDED",
        "blocked: BUDGET_EXCEEDED",
        "blocked: INSUFFICIENT_BALANCE",
        "blocked: LOSS_LIMIT_REACHED",
        "blocked: BATCH_TOTAL_EXCEEDED",
        "blocked: APPROVAL_REQUIRED",
        "blocked: APPROVAL_DENIED",
        "approvals used",
        "webhooks",
        "payments made good by asking",
        "requests in debt",
        "withdrawn: INSUFFICIENT_BALANCE",
        "retries of archived runs",
        "other uses of the archive",
        "batch replays",
        "batch ended: COMPLETED",
        "batch ended: FAILED",
        "batch ended: STOPPED",
        "reads of others' runs",
        "withdrawn: BUDGET_EXCEEDED",
        "withdrawn: FORBIDDEN",
        "withdrawn: TOOL_NOT_EXECUTABLE",
        "withdrawn: UNAUTHORIZED",
        "withdrawn: LOSS_LIMIT_REACHED",
        "keyless runs joined",
        "keyless batches joined",
        "unpaid: WALLET_EMPTY",
        "unpaid: SELLER_PRICE_RAISED",
        "unpaid: SELLER_PAYEE_CHANGED",
        "accounts with payments taken back",
        "ended: COMPLETED charged_capped",
        "ended: FAILED waived_unknown_cost",
        "ended: STOPPED charged",
        "ended: TIMED_OUT waived_timeout",
    ];
    met.iter().for_each(|what| assert!(tally.of(what) > 0, "no {what} in {tally:#?}"));
}

#[test]
fn a_seed_replays() {
    let [first, second] = [(); 2].map(|()| {
        let mut tally = Tally::default();
        simulate(7, &mut tally).map(|()| tally)
    });
    assert_eq!(first, second);
}
