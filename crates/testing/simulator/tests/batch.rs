use toolbooth_simulator::{Tally, simulate};

const SEEDS: u64 = 40;

#[test]
fn a_short_batch_keeps_every_promise_and_meets_every_ending() {
    let mut tally = Tally::default();
    (0..SEEDS).for_each(|seed| tally.add(simulate(seed).unwrap_or_else(|finding| panic!("seed {seed}: {finding}"))));
    let met = [
        "crashes",
        "failed writes",
        "shared commits",
        "replays",
        "conflicts",
        "blocked: MAX_COST_EXCEEDED",
        "blocked: BUDGET_EXCEEDED",
        "blocked: INSUFFICIENT_BALANCE",
        "blocked: LOSS_LIMIT_REACHED",
        "blocked: BATCH_TOTAL_EXCEEDED",
        "blocked: APPROVAL_REQUIRED",
        "blocked: APPROVAL_DENIED",
        "blocked: CONNECTION_REQUIRED",
        "withdrawn: CONNECTION_REQUIRED",
        "sent with a connection: Account",
        "sent with a connection: Member",
        "refreshes",
        "calls denied by a rule",
        "approvals used",
        "webhooks that counted",
        "requests by MCP",
        "answers taken back",
        "intrusions refused",
        "waits",
        "lost alarms",
        "fault: broken handover",
        "blocked by a member's budget",
        "payments made good by asking",
        "requests in debt",
        "withdrawn: INSUFFICIENT_BALANCE",
        "retries of archived runs",
        "other uses of the archive",
        "batch replays",
        "batch ended: COMPLETED",
        "batch ended: FAILED",
        "batch ended: STOPPED",
        "job ended: COMPLETED",
        "job ended: FAILED",
        "job ended: STOPPED",
        "job ended: TIMED_OUT",
        "runs reused",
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
        "deployments with payments taken back",
        "ended: COMPLETED charged_capped",
        "ended: FAILED waived_unknown_cost",
        "ended: STOPPED charged",
        "ended: TIMED_OUT waived_timeout",
    ];
    met.iter().for_each(|what| assert!(tally.of(what) > 0, "no {what} in {tally:#?}"));
}

#[test]
fn a_seed_replays() {
    assert_eq!(simulate(7), simulate(7));
}
