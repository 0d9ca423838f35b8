//! The table of runs, with those that have work left also in memory.
//!
//! Holds are not stored as counters: they are the open runs. That is what keeps a call to few rows written.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_run::{Run, seq_of};
use toolbooth_sql::{Cell, Row, SqlError};
use toolbooth_terms::Terms;
use toolbooth_wire::{RunStatus, Usd, json, limits::BLOCKED_RUNS_KEPT};

use super::{
    active::{Active, ActiveRuns},
    terms_cache::TermsCache,
};
use crate::{
    archive::{Archive, Series, names},
    store::{Saved, Store},
};

pub struct Runs {
    store: Rc<Store>,
    archive: Rc<Archive>,
    saved: Saved<Fields>,
    terms: TermsCache,
    active: ActiveRuns,
    last_seq: i64,
    /// With its output, for whoever waits. It is dropped if the run is written again.
    just_ended: Option<(Run, String)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    blocked_runs: i64,
}

/// Where to look for active runs. It is not worth a write of its own, so it is saved whenever something else in the
/// account's row is. Without it, every run is looked at.
#[derive(Default, Serialize, Deserialize)]
struct ActiveMark {
    /// Any later run may be active.
    through: i64,
    /// And so may these.
    numbers: Vec<i64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Marked {
    active_runs: ActiveMark,
}

const ACTIVE: &str = "SELECT record FROM runs WHERE seq IN (SELECT value FROM json_each(?)) AND active = 1
    UNION ALL SELECT record FROM runs WHERE seq > ? AND active = 1";

impl Runs {
    pub fn read(store: &Rc<Store>, archive: &Rc<Archive>, account_row: &Row) -> Result<Self, SqlError> {
        let terms = TermsCache::new(store);
        let mut active = ActiveRuns::default();
        let ActiveMark { through, numbers } = account_row.json::<Marked>(0)?.active_runs;
        for run in store.records::<Run>(ACTIVE, &[Cell::json(&numbers), through.into()])? {
            let terms = terms.get(&run.terms_id)?;
            active.put(Active { run, terms });
        }
        let last_seq = store.number("SELECT max(seq) FROM runs", &[])?;
        Ok(Self {
            store: store.clone(),
            archive: archive.clone(),
            saved: Saved::read(store, account_row)?,
            terms,
            active,
            last_seq,
            just_ended: None,
        })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn mark(&self) -> impl Serialize {
        // The event that has changed some runs may have failed, so those count as ones that may be active.
        let through = self.active.first_changed().map_or(self.last_seq, |seq| seq.saturating_sub(1));
        Marked { active_runs: ActiveMark { through, numbers: self.active_numbers() } }
    }

    pub(super) fn active_numbers(&self) -> Vec<i64> {
        self.all_active().map(|active| active.run.seq).collect()
    }

    pub(super) fn store(&self) -> &Store {
        &self.store
    }

    pub(super) fn archive(&self) -> &Archive {
        &self.archive
    }

    pub fn terms(&self) -> &TermsCache {
        &self.terms
    }

    pub fn last_seq(&self) -> i64 {
        self.last_seq
    }

    /// The oldest first.
    pub fn all_active(&self) -> impl Iterator<Item = &Active> + Clone {
        self.active.all()
    }

    pub fn active(&self, seq: i64) -> Option<&Active> {
        self.active.get(seq)
    }

    pub fn open(&self) -> impl Iterator<Item = &Run> + Clone {
        self.all_active().map(|active| &active.run).filter(|run| run.status.is_open())
    }

    /// What the open runs hold of the balance.
    pub fn held(&self) -> Usd {
        self.active.held()
    }

    pub fn in_memory(&self) -> &ActiveRuns {
        &self.active
    }

    /// The runs that have begun, changed or stopped being active since this was last asked.
    pub fn take_changed(&mut self) -> Vec<i64> {
        self.active.take_changed()
    }

    /// It does not look in the archive, where runs have no work, input or result left.
    pub fn by_seq(&self, seq: i64) -> Result<Option<Run>, SqlError> {
        match self.active(seq) {
            Some(active) => Ok(Some(active.run.clone())),
            None => self.store.record("SELECT record FROM runs WHERE seq = ?", &[seq.into()]),
        }
    }

    pub fn by_id(&self, run_id: &str) -> Result<Option<Run>, SqlError> {
        let Some(seq) = seq_of(run_id) else { return Ok(None) };
        let found = match self.by_seq(seq)? {
            Some(run) => Some(run),
            None => self.archive.record(Series::Runs, seq)?,
        };
        Ok(found.filter(|run: &Run| run.id == run_id))
    }

    pub fn is_archived(&self, run_id: &str) -> bool {
        seq_of(run_id).is_some_and(|seq| seq <= self.archive.through(Series::Runs))
    }

    /// It reads none of the run's record.
    pub fn tool_of(&self, run_id: &str) -> Result<Option<String>, SqlError> {
        Ok(self.store.texts("SELECT tool_id FROM runs WHERE seq = ?", &[seq_of(run_id).into()])?.pop())
    }

    /// The first run that had the key, and any others with it that have this fingerprint or API key. A blocked run
    /// does not use up its key.
    pub fn by_idempotency_key(&self, key: &str, fingerprint: &str, key_id: &str) -> Result<Vec<Run>, SqlError> {
        let select =
            "SELECT record FROM runs WHERE blocked = 0 AND idempotency_key >= ?1 AND idempotency_key < ?1 || '!'
            AND (idempotency_key = ?1 OR key_id = ?3 OR json_extract(record, '$.fingerprint') = ?2)";
        let mut runs: Vec<Run> = self.store.records(select, &[key.into(), fingerprint.into(), key_id.into()])?;
        let archived: Vec<Run> = self.archive.runs_like(key, fingerprint, key_id)?;
        runs.extend(archived.into_iter().filter(|run| run.idempotency_key == key && run.status != RunStatus::Blocked));
        Ok(runs)
    }

    /// In order.
    pub fn after(&self, seq: i64, limit: i64) -> Result<Vec<Run>, SqlError> {
        self.archive.after(Series::Runs, seq, limit)
    }

    /// Empty unless it is in the row.
    pub fn input(&self, seq: i64) -> Result<String, SqlError> {
        Ok(self.store.texts("SELECT input FROM runs WHERE seq = ?", &[seq.into()])?.pop().unwrap_or_default())
    }

    /// Empty unless it is in the row.
    pub fn output(&self, seq: i64) -> Result<String, SqlError> {
        Ok(self.store.texts("SELECT output FROM runs WHERE seq = ?", &[seq.into()])?.pop().unwrap_or_default())
    }

    fn insert_row(&self, run: &Run, terms: &Terms, input: Option<&str>) -> Result<(), SqlError> {
        let is_blocked = run.status == RunStatus::Blocked;
        let row = [
            run.seq.into(),
            run.progress.is_some().into(),
            is_blocked.into(),
            (&json::name(&run.status)).into(),
            (&terms.tool_id).into(),
            (&run.caller.key_id).into(),
            run.session_id.as_ref().into(),
            (&run.idempotency_key).into(),
            Cell::json(run),
            input.into(),
        ];
        // The key's index is unique, so a run that shares its key with another credential's has its number added.
        let insert = "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7,
            iif(?3 = 0 AND EXISTS (SELECT 1 FROM runs WHERE blocked = 0 AND idempotency_key = ?8), ?8 || ' ' || ?1, ?8),
            ?9, ?10, NULL)";
        self.store.run(insert, &row)
    }

    pub fn insert(&mut self, run: &Run, terms: &Rc<Terms>, input: Option<&str>) -> Result<(), SqlError> {
        self.insert_row(run, terms, input)?;
        self.last_seq = run.seq;
        self.active.note_changed(run.seq);
        if run.progress.is_some() {
            self.active.put(Active { run: run.clone(), terms: terms.clone() });
        }
        if run.status == RunStatus::Blocked {
            self.evict_oldest_blocked()?;
        }
        Ok(())
    }

    fn evict_oldest_blocked(&mut self) -> Result<(), SqlError> {
        let kept = self.saved.blocked_runs;
        if kept >= BLOCKED_RUNS_KEPT {
            return self.store.run("DELETE FROM runs WHERE seq = (SELECT min(seq) FROM runs WHERE blocked = 1)", &[]);
        }
        self.saved.edit().blocked_runs = kept.saturating_add(1);
        Ok(())
    }

    /// For runs that are archived, which `range` covers.
    pub fn let_go(&mut self, runs: &[Run], (after, last): (i64, i64)) -> Result<(), SqlError> {
        let terms: Vec<Rc<Terms>> = runs.iter().map(|run| self.terms.get(&run.terms_id)).collect::<Result<_, _>>()?;
        names::remember(&self.store, last, runs.iter().zip(terms.iter().map(|terms| terms.tool_id.as_str())))?;
        let blocked = runs.iter().filter(|run| run.status == RunStatus::Blocked).count() as i64;
        self.saved.edit().blocked_runs = self.saved.blocked_runs.saturating_sub(blocked);
        self.store.run("DELETE FROM runs WHERE seq > ? AND seq <= ?", &[after.into(), last.into()])
    }

    /// `output` is stored if given, and otherwise left as it is.
    pub fn update(&mut self, run: &Run, output: Option<&str>) -> Result<(), SqlError> {
        if run.seq <= self.archive.through(Series::Runs) && self.by_seq(run.seq)?.is_none() {
            return self.insert_row(run, &*self.terms.get(&run.terms_id)?, None);
        }
        let update = "UPDATE runs SET active = ?, status = ?, record = ?, output = coalesce(?, output) WHERE seq = ?";
        let status = json::name(&run.status);
        self.store.run(
            update,
            &[run.progress.is_some().into(), (&status).into(), Cell::json(run), output.into(), run.seq.into()],
        )?;
        self.keep_in_step(run);
        Ok(())
    }

    pub fn update_without_payloads(&mut self, run: &Run) -> Result<(), SqlError> {
        let update = "UPDATE runs SET record = ?, input = NULL, output = NULL WHERE seq = ?";
        self.store.run(update, &[Cell::json(run), run.seq.into()])?;
        self.keep_in_step(run);
        Ok(())
    }

    /// For a run that was just written with this output.
    pub fn note_ended(&mut self, run: Run, output: String) {
        self.just_ended = Some((run, output));
    }

    pub(super) fn take_just_ended(&mut self, seq: i64) -> Option<(Run, String)> {
        self.just_ended.take_if(|(run, _)| run.seq == seq)
    }

    /// Updates the copy in memory of a run that was just written.
    fn keep_in_step(&mut self, run: &Run) {
        self.take_just_ended(run.seq);
        if let Some(Active { terms, .. }) = self.active.remove(run.seq)
            && run.progress.is_some()
        {
            self.active.put(Active { run: run.clone(), terms });
        }
    }
}
