//! The account's subjects, side by side. Each guards its own fields, and this file reads and writes their shared row.

use std::rc::Rc;

use serde::{Deserialize, Serialize, Serializer};
use toolbooth_sql::{Cell, Row, Sql, SqlError};
use toolbooth_wire::{Millis, ledger::Wallet};

use crate::{
    access::{
        approvals::Approvals, delegations::Delegations, keys::Keys, members::Members, profile::Profile,
        provider_keys::ProviderKeys,
    },
    archive::{Archive, segment::Series, shelf::Shelf},
    backup::export::Exports,
    batches::table::Batches,
    money::{
        budgets::Budgets, ledger::Ledger, losses::Losses, promotions::Promotions, session_caps::SessionCaps,
        standings::Standings, top_ups::TopUps,
    },
    reports::{changes::Changes, outbox::Outbox, usage::Usage},
    runs::{retention::Retention, table::Runs, trash::Trash, undelivered::Undelivered},
    settings::Settings,
    store::{Store, schema::MIGRATIONS},
    upgrade::{self, Format, Older},
    uploads::Uploads,
};

pub struct State {
    store: Rc<Store>,
    clock: Clock,
    pub profile: Profile,
    pub archive: Rc<Archive>,
    pub keys: Keys,
    pub members: Members,
    pub delegations: Delegations,
    pub approvals: Approvals,
    pub provider_keys: ProviderKeys,
    pub runs: Runs,
    pub batches: Batches,
    pub retention: Retention,
    pub trash: Trash,
    pub uploads: Uploads,
    pub undelivered: Undelivered,
    pub ledger: Ledger,
    pub top_ups: TopUps,
    pub budgets: Budgets,
    pub session_caps: SessionCaps,
    pub losses: Losses,
    pub promotions: Promotions,
    pub usage: Usage,
    pub outbox: Outbox,
    pub changes: Changes,
    pub exports: Exports,
}

/// The latest time seen. Periods would reopen if the clock were allowed to step back.
///
/// It is not worth a write of its own, so it is saved whenever something else in the row is.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Clock {
    clock: Millis,
}

/// The fields of both, as one object.
#[derive(Serialize)]
struct Merged<A, B> {
    #[serde(flatten)]
    first: A,
    #[serde(flatten)]
    second: B,
}

impl<A, B> Merged<A, B> {
    fn and<C>(self, more: C) -> Merged<Self, C> {
        Merged { first: self, second: more }
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Merged { first: &self.clock, second: self.profile.saved() }
            .and(Format::CURRENT)
            .and(self.keys.saved())
            .and(self.members.saved())
            .and(self.runs.saved())
            .and(self.runs.mark())
            .and(self.retention.saved())
            .and(self.batches.saved())
            .and(self.ledger.saved())
            .and(self.budgets.saved())
            .and(self.losses.saved())
            .and(self.promotions.saved())
            .and(self.usage.saved())
            .and(self.outbox.saved())
            .serialize(serializer)
    }
}

impl State {
    pub fn create(sql: &dyn Sql, id: String, name: String, now: Millis) -> Result<(), SqlError> {
        sql.migrate(MIGRATIONS)?;
        let row =
            Merged { first: Clock { clock: now }, second: Profile::first_row(id, name, now) }.and(Format::CURRENT);
        sql.run("INSERT OR IGNORE INTO account VALUES (1, ?)", &[Cell::json(&row)])
    }

    /// `None` until an operator has created the account. No table is made before that.
    pub fn read(sql: &Rc<dyn Sql>, shelf: &Rc<Shelf>) -> Result<Option<Self>, SqlError> {
        if !sql.has_tables()? {
            return Ok(None);
        }
        sql.migrate(MIGRATIONS)?;
        let row = sql.query("SELECT record FROM account", &[])?.pop();
        let Some(row) = row else { return Ok(None) };
        let older = upgrade::needed(&row)?;
        let mut state = Self::with_row(sql, shelf, row)?;
        state.upgrade(older)?;
        Ok(Some(state))
    }

    fn upgrade(&mut self, older: Option<Older>) -> Result<(), SqlError> {
        let Some(older) = older else { return Ok(()) };
        older.upgrade(self)?;
        self.store.write("UPDATE account SET record = ?", &[Cell::json(&*self)])
    }

    pub fn with_row(sql: &Rc<dyn Sql>, shelf: &Rc<Shelf>, row: Row) -> Result<Self, SqlError> {
        let store = Store::new(sql.clone());
        let archive = Archive::read(&store, shelf)?;
        let runs = Runs::read(&store, &archive, &row)?;
        let mut state = Self {
            clock: row.json(0)?,
            profile: Profile::read(&store, &row)?,
            keys: Keys::read(&store, &row)?,
            members: Members::read(&store, &row)?,
            batches: Batches::read(&store, &runs, &row)?,
            runs,
            retention: Retention::read(&store, &row)?,
            undelivered: Undelivered::new(&store),
            ledger: Ledger::read(&store, &archive, &row)?,
            budgets: Budgets::read(&store, &row)?,
            losses: Losses::read(&store, &row)?,
            promotions: Promotions::read(&store, &row)?,
            usage: Usage::read(&store, &row)?,
            outbox: Outbox::read(&store, &row)?,
            delegations: Delegations::new(&store),
            changes: Changes::new(&store),
            exports: Exports::read(&store)?,
            approvals: Approvals::read(&store)?,
            provider_keys: ProviderKeys::read(&store)?,
            session_caps: SessionCaps::read(&store)?,
            trash: Trash::read(&store)?,
            top_ups: TopUps::read(&store)?,
            uploads: Uploads::read(&store)?,
            archive,
            store,
        };
        // Accepting a run does not write the account's row.
        let newest_run = state.runs.all_active().map(|active| active.run.created_at).max();
        state.clock.clock = state.time(newest_run.unwrap_or_default());
        Ok(state)
    }

    /// `now`, unless a later time has been seen.
    pub fn time(&self, now: Millis) -> Millis {
        now.max(self.clock.clock)
    }

    /// Returns the transaction's time.
    pub fn begin_transaction(&mut self, now: Millis) -> Millis {
        self.store.begin_transaction();
        self.clock.clock = self.time(now);
        self.clock.clock
    }

    pub fn has_changes(&self) -> bool {
        self.store.has_changes()
    }

    pub fn save(&self) -> Result<(), SqlError> {
        self.store.save_row(|| Cell::json(self))
    }

    /// For a restored account. Returns whether it has just begun to exist.
    pub fn open_restored(&mut self) -> Result<bool, SqlError> {
        if self.store.has_rows("account")? {
            return Ok(false);
        }
        self.store.write("INSERT INTO account SELECT 1, record FROM restoring", &[])?;
        for row in self.store.rows("SELECT record FROM account", &[])? {
            self.upgrade(upgrade::needed(&row)?)?;
        }
        Ok(true)
    }

    pub fn size_bytes(&self) -> u64 {
        self.store.size_bytes()
    }

    /// A run can go once its input and result have, and it has no work left.
    pub fn last_to_archive(&self, series: Series, settings: &Settings) -> i64 {
        match series {
            Series::Ledger => self.ledger.entries().saturating_sub(settings.rows_kept),
            Series::Runs => {
                let before_active =
                    self.runs.all_active().next().map_or(i64::MAX, |active| active.run.seq.saturating_sub(1));
                self.runs
                    .last_seq()
                    .saturating_sub(settings.rows_kept)
                    .min(self.retention.swept_through())
                    .min(before_active)
            }
        }
    }

    /// Whether a whole segment is ready to go.
    pub fn has_rows_to_archive(&self, series: Series, settings: &Settings) -> bool {
        self.last_to_archive(series, settings).saturating_sub(self.archive.done_with(series)) >= settings.segment_rows()
    }

    pub fn wallet(&self) -> Wallet {
        self.ledger.wallet(self.runs.held())
    }

    pub fn standings(&self, now: Millis) -> Standings<'_> {
        Standings::new(&self.budgets, &self.session_caps, &self.keys, &self.members, &self.runs, now)
    }
}
