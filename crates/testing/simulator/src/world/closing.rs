//! What must hold once nothing more will happen, as the API tells it.

use serde::de::DeserializeOwned;
use serde_json::Value;
use toolbooth_wire::{
    RunStatus,
    account::UsageReport,
    admin::{Audit, MarginReport},
    batch::Batch,
    json,
    run::RunPage,
};

use super::{opening::expect, state::World};
use crate::{
    Checked, Pico,
    auditor::cards::Cards,
    client::{ADMIN_TOKEN, request},
    pico,
};

/// Every run is accepted within them.
const DAYS: &str = "from=2027-01-30&to=2027-03-30";

async fn get<T: DeserializeOwned>(world: &World, token: &str, path: &str) -> Checked<T> {
    let body = expect(world, request(token, "GET", path, &Value::Null)).await?.body;
    serde_json::from_str(&body.to_string()).map_err(|error| format!("{path}: {error}"))
}

pub async fn close(world: &World) -> Checked {
    let account_ids: Vec<String> = world.state().accounts.keys().cloned().collect();
    for account_id in &account_ids {
        check_nothing_is_left(world, account_id)?;
    }
    for account_id in &account_ids {
        check_reports(world, account_id).await?;
    }
    let margin: MarginReport = get(world, ADMIN_TOKEN, &format!("/admin/v1/margin?{DAYS}")).await?;
    check_margin(world, &margin)
}

fn check_nothing_is_left(world: &World, account_id: &str) -> Checked {
    let state = &mut *world.state();
    let auditor = &state.accounts[account_id].auditor;
    require!(auditor.open_runs() == 0, "{} runs are open with no alarm set", auditor.open_runs());
    let testbed = world.testbed();
    let is_payload = |key: &&String| key.starts_with(account_id) && !key.contains("/archive/");
    let left: Vec<String> = testbed.blobs().keys().filter(is_payload).cloned().collect();
    require!(left.is_empty(), "{left:?} outlived their retention");

    let mut truth = Cards::default();
    let own = state.bank.0.iter().filter(|(id, _)| id.contains(account_id.trim_start_matches("acct_")));
    own.for_each(|(id, facts)| truth.hear(id, facts));
    let credited = auditor.cards.worth();
    require!(credited == truth.worth(), "cards have paid {}, and {credited} is credited", truth.worth());
    (0..auditor.approvals.used()).for_each(|_| state.tally.note("approvals used"));
    Ok(())
}

async fn check_reports(world: &World, account_id: &str) -> Checked {
    let (key, batch_ids) = {
        let customer = &world.state().accounts[account_id];
        (customer.client.owners_key.clone(), customer.auditor.batches.ids.clone())
    };
    for id in batch_ids {
        let batch: Batch = get(world, &key, &format!("/v1/batches/{id}")).await?;
        require!(!batch.status.is_open(), "{id} is open with no alarm set");
        require!(batch.total_charge_usd <= batch.max_total_usd, "{id} was charged more than its total");
        let state = &mut *world.state();
        let auditor = &state.accounts[account_id].auditor;
        let charged = auditor.net_charge_of(&id);
        require!(pico(batch.total_charge_usd) == charged, "{id} shows {}, not {charged}", batch.total_charge_usd);
        let may_time_out = batch.steps.is_empty() || auditor.batches.has_asked(&id);
        require!(batch.status != RunStatus::TimedOut || may_time_out, "{id} has stalled with nothing to wait for");
        let kind = if batch.steps.is_empty() { "batch" } else { "job" };
        state.tally.note(&format!("{kind} ended: {}", json::name(&batch.status)));
        (0..batch.steps.iter().map(|step| step.reused).sum()).for_each(|_| state.tally.note("runs reused"));
    }
    let mut listed: Vec<String> = Vec::new();
    let mut cursor = Some(String::new());
    while let Some(at) = cursor {
        let page: RunPage = get(world, &key, &format!("/v1/runs?limit=200&cursor={at}")).await?;
        listed.extend(page.runs.into_iter().filter(|run| run.status != RunStatus::Blocked).map(|run| run.run_id));
        cursor = page.next_cursor;
    }
    listed.reverse();
    let audit: Audit = get(world, ADMIN_TOKEN, &format!("/admin/v1/accounts/{account_id}/audit")).await?;
    require!(audit.ok, "the operator's audit failed: {:?}", audit.problems);
    let usage: UsageReport = get(world, &key, &format!("/v1/usage?{DAYS}")).await?;

    let auditor = &world.state().accounts[account_id].auditor;
    require!(listed == auditor.run_ids, "{} runs are listed, of {}", listed.len(), auditor.run_ids.len());
    let reported = (usage.total.runs as usize, pico(usage.total.charged_usd), pico(usage.total.refunded_usd));
    let expected = (auditor.runs.len(), auditor.charges, auditor.refunds);
    require!(reported == expected, "the usage report has {reported:?} runs, charges and refunds, not {expected:?}");
    Ok(())
}

fn check_margin(world: &World, margin: &MarginReport) -> Checked {
    let state = &mut *world.state();
    let total = &margin.total.takings;
    let mut expected: [Pico; 5] = [0; 5];
    for auditor in state.accounts.values().map(|customer| &customer.auditor) {
        let losses = &auditor.losses;
        let lost = losses.platforms + losses.by_date.values().sum::<Pico>();
        let own = [auditor.runs.len() as Pico, auditor.charges, auditor.refunds, lost, losses.platforms];
        expected.iter_mut().zip(own).for_each(|(all, own)| *all += own);
    }
    let amounts = [total.charged_usd, total.refunded_usd, total.loss(), total.platform_fault_usd].map(pico);
    let reported = [[total.runs.into()].as_slice(), &amounts].concat();
    require!(
        reported == expected,
        "the margin report has {reported:?} runs, charges, refunds, losses and faults, not {expected:?}"
    );
    if !total.unspent_usd.is_zero() {
        state.tally.note("deployments with payments taken back");
    }
    Ok(())
}
