//! What some runs of one tool add up to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_wire::{Millis, RunStatus, admin::Takings, health::HealthCounts, run::Origin};

use crate::{Activity, Sample, brief::Brief, calls::Calls, counter::Counter};

pub const STREAK: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub sums: Sums,
    pub latest: Latest,
    /// How many completed runs took each number of milliseconds.
    pub latencies: Counter<u32>,
    /// These two are a bucket's own. Merging leaves them out.
    #[serde(default)]
    pub runs: Notes,
    #[serde(default, skip_serializing_if = "Unbooked::is_empty")]
    pub unbooked: Unbooked,
}

/// The part that is added as runs enter the window and taken off as they leave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sums {
    pub counts: HealthCounts,
    /// Evaluated runs that count towards a status, and those of them that completed.
    pub judged: u64,
    pub judged_completed: u64,
}

/// The part that only moves forward. What has left the window is known by its time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Latest {
    pub success_at: Option<Millis>,
    /// The newest judged runs, newest first, and whether each completed.
    pub judged: Vec<(Millis, bool)>,
    pub judged_success_at: Option<Millis>,
    /// The two accounts that used the tool last, and the two that last had a judged failure.
    pub users: Vec<(Millis, String)>,
    pub failing: Vec<(Millis, String)>,
}

impl Sums {
    pub fn combine(&mut self, other: &Self, with: fn(u64, u64) -> u64) {
        let ours = &mut self.counts;
        let theirs = other.counts;
        let pairs = [
            (&mut ours.evaluated, theirs.evaluated),
            (&mut ours.completed, theirs.completed),
            (&mut ours.failed, theirs.failed),
            (&mut ours.timed_out, theirs.timed_out),
            (&mut ours.stopped, theirs.stopped),
            (&mut ours.empty, theirs.empty),
            (&mut ours.provider_errors, theirs.provider_errors),
            (&mut ours.platform_errors, theirs.platform_errors),
            (&mut self.judged, other.judged),
            (&mut self.judged_completed, other.judged_completed),
        ];
        pairs.into_iter().for_each(|(ours, theirs)| *ours = with(*ours, theirs));
    }
}

impl Latest {
    pub fn merge(&mut self, other: &Self) {
        self.success_at = self.success_at.max(other.success_at);
        self.judged_success_at = self.judged_success_at.max(other.judged_success_at);
        self.judged.extend(&other.judged);
        self.judged.sort_unstable_by(|a, b| b.cmp(a));
        self.judged.truncate(STREAK);
        for (ours, theirs) in [(&mut self.users, &other.users), (&mut self.failing, &other.failing)] {
            ours.extend(theirs.iter().cloned());
            ours.sort_unstable_by(|a, b| b.cmp(a));
            ours.dedup_by(|older, newer| older.1 == newer.1);
            ours.truncate(2);
        }
    }
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.sums == Sums::default()
    }

    pub fn count(&mut self, sample: &Sample, account_id: &str) {
        let is = |status: RunStatus| sample.status == status;
        let completed = is(RunStatus::Completed);
        let evaluated = !is(RunStatus::Stopped);
        let judged = evaluated && !sample.excused;
        let counts = HealthCounts {
            evaluated: evaluated.into(),
            completed: completed.into(),
            failed: is(RunStatus::Failed).into(),
            timed_out: is(RunStatus::TimedOut).into(),
            stopped: is(RunStatus::Stopped).into(),
            empty: sample.empty.into(),
            provider_errors: (evaluated && sample.origin == Some(Origin::Provider)).into(),
            platform_errors: (evaluated && sample.origin == Some(Origin::Platform)).into(),
        };
        let user = (sample.at, account_id.to_owned());
        self.merge(&Self {
            sums: Sums { counts, judged: judged.into(), judged_completed: (judged && completed).into() },
            latest: Latest {
                success_at: completed.then_some(sample.at),
                judged: judged.then_some((sample.at, completed)).into_iter().collect(),
                judged_success_at: (judged && completed).then_some(sample.at),
                failing: (judged && !completed).then(|| user.clone()).into_iter().collect(),
                users: vec![user],
            },
            ..Self::default()
        });
        if completed {
            self.latencies.add(sample.latency_ms, 1);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.sums.combine(&other.sums, u64::saturating_add);
        self.latest.merge(&other.latest);
        self.latencies.merge(&other.latencies);
    }
}

/// The account, the end, the status and the latency of a run, and the rest.
pub type Note = (String, Millis, RunStatus, u32, Brief);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    pub newest: Vec<Note>,
    /// How many rows the others have been moved to.
    pub parts: i64,
}

impl Notes {
    pub fn note(&mut self, sample: &Sample, account_id: &str) {
        if let Some(brief) = &sample.run {
            self.newest.push((account_id.to_owned(), sample.at, sample.status, sample.latency_ms, brief.clone()));
        }
    }
}

/// What has yet to go into the tables of accounts and margins, and the totals. It waits in a bucket's row, which is written anyway.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unbooked {
    /// The last update of each account.
    #[serde(rename = "senders")]
    pub last_updates: BTreeMap<String, i64>,
    /// By tool, and then by day.
    pub takings: BTreeMap<String, BTreeMap<Millis, Takings>>,
    /// By tool.
    #[serde(default)]
    pub calls: BTreeMap<String, Calls>,
    #[serde(default, skip_serializing_if = "Counter::is_empty")]
    pub blocked: Counter<String>,
}

impl Unbooked {
    pub fn is_empty(&self) -> bool {
        self.last_updates.is_empty()
    }

    pub fn add_account(&mut self, account_id: &str, update: i64) {
        let last = self.last_updates.entry(account_id.to_owned()).or_default();
        *last = update.max(*last);
    }

    pub fn add_activity(&mut self, tool_id: &str, activity: &Activity) {
        self.add_takings(tool_id, &activity.takings);
        self.calls.entry(tool_id.to_owned()).or_default().count(activity);
        self.blocked.merge(&activity.blocked);
    }

    fn add_takings(&mut self, tool_id: &str, by_day: &BTreeMap<Millis, Takings>) {
        let ours = self.takings.entry(tool_id.to_owned()).or_default();
        for (day, more) in by_day {
            ours.entry(*day).or_default().add(more);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.last_updates.iter().for_each(|(account_id, update)| self.add_account(account_id, *update));
        other.takings.iter().for_each(|(tool_id, by_day)| self.add_takings(tool_id, by_day));
        other.calls.iter().for_each(|(tool_id, calls)| self.calls.entry(tool_id.clone()).or_default().merge(calls));
        self.blocked.merge(&other.blocked);
    }
}
