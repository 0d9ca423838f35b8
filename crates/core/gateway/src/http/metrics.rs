//! `GET /metrics`, in Prometheus's text format. It is written here because the usual libraries keep amounts as floats.
//!
//! Its labels are tools' ids, statuses and codes, none of which has a character that needs escaping.

use toolbooth_health::totals::{Calls, LATENCY_BOUNDS_MS, Totals};
use toolbooth_protocol::{HealthCommand, health::ask_every_shard};
use toolbooth_wire::{ApiError, Usd, admin::Takings};

use crate::{auth::bearer, gateway::Gateway, refusals, reply::Reply};

/// A counter's name, its help, and its value for a tool.
type Amount = (&'static str, &'static str, fn(&Takings) -> Usd);

const AMOUNTS: [Amount; 5] = [
    ("charged_usd_total", "Charged to accounts, before refunds.", |takings| takings.charged_usd),
    ("refunded_usd_total", "Refunded to accounts.", |takings| takings.refunded_usd),
    ("owed_usd_total", "Owed to providers.", |takings| takings.owed_usd),
    ("lost_usd_total", "The part of what is owed that no account paid for.", Takings::loss),
    ("unspent_usd_total", "Counted as owed to x402 sellers, who never took it.", |takings| takings.unspent_usd),
];

pub async fn serve(gateway: &Gateway) -> Result<Reply, ApiError> {
    gateway.request.require_method("GET")?;
    bearer::check_reads_metrics(gateway).await?;
    refusals::report(gateway.env.clone()).await;
    let totals = Totals::join(ask_every_shard(&gateway.env, &HealthCommand::Totals).await?);
    Ok(Reply::text(200, "text/plain; version=0.0.4; charset=utf-8", exposition(&totals)))
}

fn exposition(Totals { tools, refusals }: &Totals) -> String {
    let calls = tools.iter().flat_map(|(tool, totals)| {
        totals
            .calls
            .by_status
            .iter()
            .map(move |(status, count)| format!(r#"{{tool="{tool}",status="{status}"}} {count}"#))
    });
    let mut text = family("calls_total", "counter", "Runs that have ended.", calls);

    let latencies = tools.iter().flat_map(|(tool, totals)| histogram(tool, &totals.calls));
    text.push_str(&family("call_duration_seconds", "histogram", "The time that completed runs took.", latencies));

    for (name, help, amount) in AMOUNTS {
        let amounts = tools.iter().map(|(tool, totals)| format!(r#"{{tool="{tool}"}} {}"#, amount(&totals.takings)));
        text.push_str(&family(name, "counter", help, amounts));
    }

    let refusals = refusals.iter().map(|(code, count)| format!(r#"{{code="{code}"}} {count}"#));
    text.push_str(&family(
        "refusals_total",
        "counter",
        "Requests that were refused, and runs that were blocked.",
        refusals,
    ));
    text
}

/// Each sample is what follows the name on its line.
fn family(name: &str, kind: &str, help: &str, samples: impl Iterator<Item = String>) -> String {
    let head = format!("# HELP toolbooth_{name} {help}\n# TYPE toolbooth_{name} {kind}\n");
    [head].into_iter().chain(samples.map(|sample| format!("toolbooth_{name}{sample}\n"))).collect()
}

fn histogram(tool: &str, calls: &Calls) -> Vec<String> {
    let bucket = |bound: &str, count: u64| format!(r#"_bucket{{tool="{tool}",le="{bound}"}} {count}"#);
    let within =
        |bound_ms: u32| calls.by_latency.range(..=bound_ms).fold(0u64, |sum, (_, runs)| sum.saturating_add(*runs));
    let mut samples = LATENCY_BOUNDS_MS.map(|bound_ms| bucket(&seconds(bound_ms.into()), within(bound_ms))).to_vec();
    let count = calls.by_latency.total();
    samples.push(bucket("+Inf", count));
    samples.push(format!(r#"_sum{{tool="{tool}"}} {}"#, seconds(calls.latency_sum_ms)));
    samples.push(format!(r#"_count{{tool="{tool}"}} {count}"#));
    samples
}

fn seconds(ms: u64) -> String {
    (ms as f64 / 1_000.0).to_string()
}
