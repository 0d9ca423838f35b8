#![cfg(test)]
#![allow(clippy::arithmetic_side_effects)]

use std::rc::Rc;

use fastrand::Rng;
use toolbooth_health::{Activity, BUCKET_MS, Delivery, Sample, Shard};
use toolbooth_sql::native::NativeSql;
use toolbooth_wire::{
    DAY_MS, MINUTE_MS, Millis, RunStatus,
    admin::Takings,
    health::{HealthCounts, HealthStatus, Measured, WINDOW_MS},
    run::Origin,
};

const START: Millis = Millis(1_800_000_000_000);

fn delivery(account: usize, update: i64, samples: Vec<Sample>) -> Delivery {
    let tools = [("t".to_owned(), Activity { samples, ..Activity::default() })].into();
    Delivery { account_id: account.to_string(), updates: vec![(update, tools)] }
}

fn naive(runs: &[(usize, Sample)], cutoff: Millis) -> Measured {
    let mut runs: Vec<_> = runs.iter().filter(|(_, run)| (cutoff.minus(WINDOW_MS)..cutoff).contains(&run.at)).collect();
    runs.sort_by_key(|(_, run)| run.at);
    let count = |test: &dyn Fn(&Sample) -> bool| runs.iter().filter(|(_, run)| test(run)).count() as u64;
    let completed = |run: &Sample| run.status == RunStatus::Completed;
    let mut latencies: Vec<u32> =
        runs.iter().filter(|(_, run)| completed(run)).map(|(_, run)| run.latency_ms).collect();
    latencies.sort();
    let rank = |percent: usize| latencies.get((latencies.len() * percent).div_ceil(100).checked_sub(1)?).copied();

    let judged: Vec<_> = runs.iter().filter(|(_, run)| run.status != RunStatus::Stopped && !run.excused).collect();
    let streak: Vec<_> = judged.iter().rev().take_while(|(_, run)| !completed(run)).collect();
    let several = runs.iter().any(|(account, _)| *account != runs[0].0);
    let status = if judged.len() < 5 {
        HealthStatus::Unknown
    } else if streak.len() >= 5
        && cutoff.since(streak[0].1.at) < 15 * MINUTE_MS
        && (!several || streak.iter().any(|(account, _)| *account != streak[0].0))
    {
        HealthStatus::Outage
    } else if judged.iter().filter(|(_, run)| completed(run)).count() * 10 < judged.len() * 9 {
        HealthStatus::Degraded
    } else {
        HealthStatus::Healthy
    };
    let counts = HealthCounts {
        evaluated: count(&|run| run.status != RunStatus::Stopped),
        completed: count(&completed),
        failed: count(&|run| run.status == RunStatus::Failed),
        timed_out: count(&|run| run.status == RunStatus::TimedOut),
        stopped: count(&|run| run.status == RunStatus::Stopped),
        empty: count(&|run| run.empty),
        provider_errors: count(&|run| run.origin == Some(Origin::Provider)),
        platform_errors: count(&|run| run.origin == Some(Origin::Platform)),
    };
    let last_success_at = runs.iter().rev().find(|(_, run)| completed(run)).map(|(_, run)| run.at);
    Measured { status, counts, p50_ms: rank(50), p95_ms: rank(95), last_success_at }
}

fn sample(random: &mut Rng, at: Millis, success_percent: u8) -> Sample {
    let status = match random.u8(..100) < success_percent {
        true => RunStatus::Completed,
        false => random.choice([RunStatus::Failed, RunStatus::TimedOut, RunStatus::Stopped]).unwrap(),
    };
    let failed = matches!(status, RunStatus::Failed | RunStatus::TimedOut);
    let origin = random.choice([Origin::Provider, Origin::Platform, Origin::Client]).filter(|_| failed);
    let (empty, excused) = (status == RunStatus::Completed && random.bool(), origin == Some(Origin::Client));
    Sample { at, status, latency_ms: random.u32(..5_000) >> random.u8(..8), empty, origin, excused, run: None }
}

#[test]
fn health_equals_a_naive_computation_over_the_same_runs() {
    let mut statuses = Vec::new();
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let shard = Shard::open(Rc::new(NativeSql::new().unwrap())).unwrap();
        let (accounts, success_percent) = (random.usize(1..5), random.choice([5, 30, 97]).unwrap());
        let (mut now, mut runs) = (START, Vec::<(usize, Sample)>::new());
        for update in 1..150 {
            // Some land on, or just beside, an edge of the window or of a bucket.
            let edge = now.floor(BUCKET_MS).minus(random.choice([0, 0, 0, WINDOW_MS]).unwrap());
            let recent = now.minus(random.i64(0..99_000));
            let at = random.choice([edge, edge.minus(1), edge.plus(1), recent]);
            let at = at.filter(|at| runs.iter().all(|(_, run)| run.at != *at));
            let samples: Vec<_> = at.map(|at| sample(random, at, success_percent)).into_iter().collect();
            let account = random.usize(..accounts) * usize::from(random.u8(..3) == 0);
            runs.extend(samples.iter().map(|run| (account, run.clone())));
            for _ in 0..random.u8(1..3) {
                shard.ingest(&[delivery(account, update, samples.clone())]).unwrap();
            }
            now = now.plus(match random.u8(..40) {
                0 => WINDOW_MS - BUCKET_MS,
                1 => DAY_MS,
                2 => 15 * MINUTE_MS,
                _ => random.i64(0..2 * BUCKET_MS),
            });
            if random.bool() {
                let snapshot = shard.snapshot(now).unwrap();
                assert_eq!(snapshot.of("t"), naive(&runs, snapshot.cutoff.unwrap()), "seed {seed}, update {update}");
                statuses.push(snapshot.of("t").status);
            }
        }
    }
    for status in [HealthStatus::Unknown, HealthStatus::Healthy, HealthStatus::Degraded, HealthStatus::Outage] {
        assert!(statuses.iter().filter(|seen| **seen == status).count() > 50, "{status:?} is hardly reached");
    }
}

#[test]
fn a_shard_that_nobody_asks_stops_growing_and_stays_exact() {
    let (sql, random) = (Rc::new(NativeSql::new().unwrap()), &mut Rng::with_seed(1));
    let shard = Shard::open(sql.clone()).unwrap();
    let mut runs = Vec::new();
    for hour in 1..=30 * 24 {
        let now = START.plus(hour * 60 * MINUTE_MS);
        let run = sample(random, now, 90);
        shard.keep_up(false, now).unwrap();
        shard.ingest(&[delivery(0, hour, vec![run.clone()])]).unwrap();
        runs.push((0, run));
    }
    let sql: &dyn toolbooth_sql::Sql = &*sql;
    assert!(sql.number("SELECT count(*) FROM buckets", &[]).unwrap() <= 9 * 24);
    let snapshot = shard.snapshot(START.plus(30 * DAY_MS + MINUTE_MS)).unwrap();
    assert_eq!(snapshot.of("t"), naive(&runs, snapshot.cutoff.unwrap()));
}

#[test]
fn a_refresh_reads_about_as_much_with_a_million_runs_as_with_a_tenth() {
    let read_with = |total: i64| {
        let (sql, random) = (Rc::new(NativeSql::new().unwrap()), &mut Rng::with_seed(1));
        let shard = Shard::open(sql.clone()).unwrap();
        let runs: Vec<_> = (0..total).map(|i| sample(random, START.plus(i * WINDOW_MS / total), 95)).collect();
        let last_minute = &runs[runs.partition_point(|run| run.at.since(START) < WINDOW_MS - MINUTE_MS)..];
        shard.ingest(&[delivery(0, 1, runs.clone())]).unwrap();
        let counts = shard.snapshot(START.plus(WINDOW_MS)).unwrap().of("t").counts;
        assert_eq!(counts.evaluated + counts.stopped, total as u64);
        let next_minute = last_minute.iter().map(|run| Sample { at: run.at.plus(MINUTE_MS), ..run.clone() });
        shard.ingest(&[delivery(0, 2, next_minute.collect())]).unwrap();
        sql.rows_read.set(0);
        shard.snapshot(START.plus(WINDOW_MS + MINUTE_MS)).unwrap();
        sql.rows_read.get()
    };
    let (tenth, million) = (read_with(100_000), read_with(1_000_000));
    println!("rows read by a refresh: {tenth} with 100,000 runs, {million} with 1,000,000");
    assert!(million <= 2 * tenth, "{tenth} rows, then {million}");
}

#[test]
fn the_margin_and_the_totals_count_each_update_once_however_late_and_often_it_comes() {
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let shard = Shard::open(Rc::new(NativeSql::new().unwrap())).unwrap();
        let (accounts, most_gap_ms) = random.choice([(2, BUCKET_MS), (300, 20)]).unwrap();
        let (mut now, mut sent) = (START, Vec::<Delivery>::new());
        let mut samples = 0;
        for update in 1..300 {
            // A refund has no sample, and a late update's bucket may have been booked.
            let at = random.choice([None, Some(now), Some(now), Some(now), Some(now.minus(20 * MINUTE_MS))]).unwrap();
            let mut new =
                delivery(random.usize(..accounts), update, at.map(|at| sample(random, at, 90)).into_iter().collect());
            new.updates[0]
                .1
                .get_mut("t")
                .unwrap()
                .takings
                .insert(now.day_start(), Takings { runs: 1, ..Takings::default() });
            samples += u64::from(at.is_some());
            sent.push(new.clone());
            let repeats = random.choose_multiple(sent.iter().cloned(), 2);
            shard.ingest(&[vec![new], repeats].concat()).unwrap();
            now = now.plus(if random.u8(..) == 0 { 2 * WINDOW_MS } else { random.i64(0..most_gap_ms) });
            if random.u8(..4) == 0 {
                shard.snapshot(now).unwrap();
            }
            assert_eq!(shard.margin(Millis(0), now).unwrap()["t"].runs, update as u64, "seed {seed}");
            if random.u8(..16) == 0 {
                let totals = &shard.totals(now).unwrap().tools["t"];
                assert_eq!(
                    (totals.takings.runs, totals.calls.by_status.total()),
                    (update as u64, samples),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn the_totals_name_a_bounded_number_of_tools_and_lose_no_run() {
    let random = &mut Rng::with_seed(1);
    let shard = Shard::open(Rc::new(NativeSql::new().unwrap())).unwrap();
    for number in 1..=500 {
        let now = START.plus(number * MINUTE_MS);
        let activity = Activity { samples: vec![sample(random, now, 90)], ..Activity::default() };
        let updates = vec![(number, [(format!("p.t{number}"), activity)].into())];
        shard.ingest(&[Delivery { account_id: "a".to_owned(), updates }]).unwrap();
        shard.keep_up(true, now).unwrap();
    }
    let tools = shard.totals(START.plus(DAY_MS)).unwrap().tools;
    assert_eq!((tools.len(), tools["other"].calls.by_status.total()), (129, 372));
}
