//! The account's tables, and the copy of the live part that is kept in memory.
//!
//! Holds are not stored as counters: they are the open runs, which are all in memory. That is what keeps a
//! call to few rows written.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Sql, SqlError};
use toolbooth_terms::Terms;
use toolbooth_wire::{
    Millis, Usd,
    account::{Budget, Wallet},
    json,
    run::RunStatus,
};

use crate::{
    budgets::SessionSpend,
    counters::{Periodic, Spend},
    outbox::{self, Pending},
    recent::Recent,
    usage::{Group, Sums},
};

/// Ordered, and each only adds. Records are JSON, whose new fields take defaults.
pub const MIGRATIONS: &[&[&str]] = &[
    &[
        "CREATE TABLE account (id INTEGER PRIMARY KEY, record TEXT NOT NULL)",
        "CREATE TABLE keys (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, ends_at INTEGER, record TEXT NOT NULL)",
        "CREATE TABLE credentials (provider TEXT PRIMARY KEY, updated_at INTEGER NOT NULL, sealed TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE terms (id TEXT PRIMARY KEY, record TEXT NOT NULL)",
        "CREATE TABLE runs (
        seq INTEGER PRIMARY KEY, active INTEGER NOT NULL, blocked INTEGER NOT NULL, status TEXT NOT NULL,
        tool_id TEXT NOT NULL, key_id TEXT NOT NULL, session_id TEXT, idempotency_key TEXT NOT NULL,
        record TEXT NOT NULL, input TEXT, output TEXT)",
        "CREATE UNIQUE INDEX runs_by_key ON runs (idempotency_key) WHERE blocked = 0",
        "CREATE INDEX runs_active ON runs (seq) WHERE active = 1",
        "CREATE INDEX runs_blocked ON runs (seq) WHERE blocked = 1",
        "CREATE INDEX runs_by_session ON runs (session_id, seq) WHERE session_id IS NOT NULL",
        "CREATE TABLE ledger (seq INTEGER PRIMARY KEY, reference TEXT, record TEXT NOT NULL)",
        "CREATE UNIQUE INDEX ledger_by_reference ON ledger (reference) WHERE reference IS NOT NULL",
        "CREATE TABLE session_budgets (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE session_spend (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE usage (day INTEGER, tool_id TEXT, key_id TEXT, session_id TEXT, record TEXT NOT NULL,
        PRIMARY KEY (day, tool_id, key_id, session_id)) WITHOUT ROWID",
        "CREATE TABLE outbox (seq INTEGER PRIMARY KEY, record TEXT NOT NULL)",
        "CREATE TABLE trash (blob TEXT PRIMARY KEY) WITHOUT ROWID",
    ],
    &[
        "CREATE TABLE passes (id TEXT PRIMARY KEY, key_id TEXT NOT NULL, is_app INTEGER NOT NULL, ends_at INTEGER NOT NULL, record TEXT NOT NULL) WITHOUT ROWID",
    ],
];

const TERMS_CACHED_MAX: usize = 64;

/// The account's own row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub id: String,
    pub name: String,
    pub created_at: Millis,
    /// The latest time seen. Periods would reopen if the clock were allowed to step back.
    pub clock: Millis,
    pub suspended: bool,
    pub grants: BTreeSet<String>,
    pub balance: Usd,
    pub ledger_entries: i64,
    pub budget: Budget,
    pub spend: Spend,
    /// These two stand in for what the tables have.
    pub key_spend: Recent<String, Spend, 2>,
    pub session_spend: Recent<String, SessionSpend, 2>,
    /// This adds to what the table has.
    pub usage: Recent<Group, Sums, 6>,
    pub loss_allowance: Option<Usd>,
    pub loss: Periodic<Usd>,
    /// Finished calls under each counted promotion.
    pub promoted: Periodic<BTreeMap<String, u32>>,
    pub blocked_runs: i64,
    pub pending: Pending,
    pub batches: i64,
    /// Inputs and results are gone from all runs up to this one.
    pub swept_through: i64,
    pub sweep_at: Option<Millis>,
}

/// A run with work left, and its terms.
#[derive(Clone)]
pub struct Active {
    pub run: Run,
    pub terms: Rc<Terms>,
}

/// Changes reach memory and SQL together. If a transaction fails, the books are read again.
pub struct Books {
    pub sql: Rc<dyn Sql>,
    pub state: State,
    pub active: BTreeMap<i64, Active>,
    pub last_run: i64,
    /// Providers for which the account has its own key.
    pub own_keys: BTreeSet<String>,
    pub has_outbox: bool,
    pub has_trash: bool,
    terms: HashMap<String, Rc<Terms>>,
    /// The key that was last read or written. A call needs it twice, and the next call most often has the same.
    pub last_key: std::cell::RefCell<Option<crate::keys::Key>>,
    /// Memory has changed since the transaction began.
    pub touched: bool,
    state_changed: bool,
}

impl Books {
    /// `None` until an operator has created the account. No table is made before that.
    pub fn read(sql: &Rc<dyn Sql>) -> Result<Option<Self>, SqlError> {
        if !sql.has_tables()? {
            return Ok(None);
        }
        sql.migrate(MIGRATIONS)?;
        let Some(state) = sql.record("SELECT record FROM account", &[])? else { return Ok(None) };
        let providers = sql.query("SELECT provider FROM credentials", &[])?;
        let mut books = Self {
            sql: sql.clone(),
            state,
            active: BTreeMap::new(),
            last_run: sql.number("SELECT max(seq) FROM runs", &[])?,
            own_keys: providers.iter().filter_map(|row| row.text(0)).map(String::from).collect(),
            has_outbox: outbox::has_batches(sql.as_ref())?,
            has_trash: sql.number("SELECT EXISTS (SELECT 1 FROM trash)", &[])? > 0,
            terms: HashMap::new(),
            last_key: Default::default(),
            touched: false,
            state_changed: false,
        };
        for run in sql.records::<Run>("SELECT record FROM runs WHERE active = 1", &[])? {
            books.state.clock = books.state.clock.max(run.created_at);
            let terms = books.terms(&run.terms_id)?;
            books.active.insert(run.seq, Active { run, terms });
        }
        Ok(Some(books))
    }

    pub fn create(sql: &dyn Sql, id: String, name: String, now: Millis) -> Result<(), SqlError> {
        sql.migrate(MIGRATIONS)?;
        let state = State { id, name, created_at: now, clock: now, ..State::default() };
        sql.run("INSERT OR IGNORE INTO account VALUES (1, ?)", &[Cell::json(&state)])
    }

    /// The row is written once, by [`Books::flush`].
    pub fn state_mut(&mut self) -> &mut State {
        (self.touched, self.state_changed) = (true, true);
        &mut self.state
    }

    pub fn flush(&mut self) -> Result<(), SqlError> {
        if std::mem::take(&mut self.state_changed) {
            self.sql.run("UPDATE account SET record = ? WHERE id = 1", &[Cell::json(&self.state)])?;
        }
        Ok(())
    }

    fn cache(&mut self, id: &str, terms: Terms) -> Rc<Terms> {
        if self.terms.len() >= TERMS_CACHED_MAX {
            self.terms.clear();
        }
        self.terms.entry(id.to_owned()).or_insert(Rc::new(terms)).clone()
    }

    pub fn terms(&mut self, id: &str) -> Result<Rc<Terms>, SqlError> {
        if let Some(terms) = self.terms.get(id) {
            return Ok(terms.clone());
        }
        let stored = self.sql.record("SELECT record FROM terms WHERE id = ?", &[id.into()])?;
        Ok(self.cache(id, stored.ok_or_else(|| SqlError(format!("the terms {id} are missing")))?))
    }

    /// Stores terms the first time that they are seen. Only stored terms are cached.
    pub fn learn_terms(&mut self, id: &str, text: &str) -> Result<Rc<Terms>, SqlError> {
        if !self.terms.contains_key(id) {
            self.touched = true;
            self.sql.run("INSERT OR IGNORE INTO terms VALUES (?, ?)", &[id.into(), text.into()])?;
        }
        self.terms(id)
    }

    pub fn open_runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.active.values().map(|active| &active.run).filter(|run| run.status.is_open())
    }

    pub fn wallet(&self) -> Wallet {
        let held_usd = Usd::total(self.open_runs().map(|run| run.hold.reserved()));
        Wallet { balance_usd: self.state.balance, held_usd, available_usd: self.state.balance.saturating_sub(held_usd) }
    }

    pub fn run(&self, seq: i64) -> Result<Option<Run>, SqlError> {
        match self.active.get(&seq) {
            Some(active) => Ok(Some(active.run.clone())),
            None => self.sql.record("SELECT record FROM runs WHERE seq = ?", &[seq.into()]),
        }
    }

    pub fn insert_run(&mut self, run: &Run, terms: &Rc<Terms>, input: Option<&str>) -> Result<(), SqlError> {
        self.last_run = run.seq;
        self.remember(run, terms);
        let row = [
            run.seq.into(),
            run.progress.is_some().into(),
            (run.status == RunStatus::Blocked).into(),
            (&json::name(&run.status)).into(),
            (&terms.tool_id).into(),
            (&run.caller.key_id).into(),
            run.session_id.as_ref().into(),
            (&run.idempotency_key).into(),
            Cell::json(run),
            input.into(),
        ];
        self.sql.run("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", &row)
    }

    /// `output` is stored if given, and otherwise left as it is.
    pub fn update_run(&mut self, run: &Run, output: Option<&str>) -> Result<(), SqlError> {
        // Naming `active` while it stays 1 would write its index entry again.
        let update = match run.progress {
            Some(_) => "UPDATE runs SET status = ?, record = ?, output = coalesce(?, output) WHERE seq = ?",
            None => "UPDATE runs SET active = 0, status = ?, record = ?, output = coalesce(?, output) WHERE seq = ?",
        };
        self.sql.run(update, &[(&json::name(&run.status)).into(), Cell::json(run), output.into(), run.seq.into()])?;
        self.keep_in_step(run);
        Ok(())
    }

    /// Updates the copy in memory of a run that was just written.
    pub fn keep_in_step(&mut self, run: &Run) {
        if let Some(terms) = self.active.get(&run.seq).map(|active| active.terms.clone()) {
            self.remember(run, &terms);
        }
    }

    fn remember(&mut self, run: &Run, terms: &Rc<Terms>) {
        self.touched = true;
        match run.progress {
            Some(_) => self.active.insert(run.seq, Active { run: run.clone(), terms: terms.clone() }),
            None => self.active.remove(&run.seq),
        };
    }
}
