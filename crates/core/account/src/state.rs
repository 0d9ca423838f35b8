//! The account's four subjects, side by side. Each part guards its own fields, and this file reads and writes their shared row.

use std::rc::Rc;

use serde::{Deserialize, Serialize, Serializer};
use toolbooth_sql::{Cell, Row, Sql, SqlError};
use toolbooth_wire::{Millis, ledger::Wallet};

use crate::{
    access::{
        Access, Approvals, Attempts, CallRules, Connections, Delegations, Keys, Members, Profile, Revocations, Wishes,
    },
    archive::{Archive, Series, Shelf},
    backup::export::Exports,
    books::{Books, Changes, Outbox, Usage, Webhooks},
    money::{Budgets, Ledger, Losses, Money, Promotions, SessionCaps, Standings, TopUps},
    purchases::{Batches, Purchases, Retention, Reusable, Runs, Trash, Undelivered, Uploads},
    settings::Settings,
    store::{Store, schema::MIGRATIONS},
    upgrade::{self, Format, Older},
};

pub struct State {
    store: Rc<Store>,
    clock: Clock,
    pub settings: Rc<Settings>,
    pub access: Access,
    pub purchases: Purchases,
    pub money: Money,
    pub books: Books,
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
        Merged { first: &self.clock, second: self.access.profile.saved() }
            .and(Format::CURRENT)
            .and(self.access.keys.saved())
            .and(self.access.members.saved())
            .and(self.access.call_rules.saved())
            .and(self.purchases.runs.saved())
            .and(self.purchases.runs.mark())
            .and(self.purchases.retention.saved())
            .and(self.purchases.batches.saved())
            .and(self.purchases.undelivered.saved())
            .and(self.purchases.uploads.saved())
            .and(self.money.ledger.saved())
            .and(self.money.budgets.saved())
            .and(self.money.losses.saved())
            .and(self.money.promotions.saved())
            .and(self.books.usage.saved())
            .and(self.books.outbox.saved())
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
    pub fn read(sql: &Rc<dyn Sql>, shelf: &Rc<Shelf>, settings: &Rc<Settings>) -> Result<Option<Self>, SqlError> {
        if !sql.has_tables()? {
            return Ok(None);
        }
        sql.migrate(MIGRATIONS)?;
        let row = sql.query("SELECT record FROM account", &[])?.pop();
        let Some(row) = row else { return Ok(None) };
        let older = upgrade::needed(&row)?;
        let mut state = Self::with_row(sql, shelf, settings, row)?;
        state.upgrade(older)?;
        Ok(Some(state))
    }

    fn upgrade(&mut self, older: Option<Older>) -> Result<(), SqlError> {
        let Some(older) = older else { return Ok(()) };
        older.upgrade(&mut self.purchases, &mut self.access)?;
        self.store.run("UPDATE account SET record = ?", &[Cell::json(&*self)])
    }

    pub fn with_row(sql: &Rc<dyn Sql>, shelf: &Rc<Shelf>, settings: &Rc<Settings>, row: Row) -> Result<Self, SqlError> {
        let store = Store::new(sql.clone());
        let archive = Archive::read(&store, shelf)?;
        let runs = Runs::read(&store, &archive, &row)?;
        let access = Access {
            profile: Profile::read(&store, &row)?,
            keys: Keys::read(&store, &row)?,
            members: Members::read(&store, &row)?,
            delegations: Delegations::new(&store),
            approvals: Approvals::read(&store)?,
            call_rules: CallRules::read(&store, &row)?,
            connections: Connections::read(&store)?,
            attempts: Attempts::new(&store),
            wishes: Wishes::new(&store),
            revocations: Revocations::read(&store)?,
        };
        let purchases = Purchases {
            batches: Batches::read(&store, &runs, &row)?,
            runs,
            uploads: Uploads::read(&store, &row)?,
            undelivered: Undelivered::read(&store, &row)?,
            retention: Retention::read(&store, &row)?,
            trash: Trash::read(&store)?,
            reusable: Reusable::new(&store),
        };
        let money = Money {
            ledger: Ledger::read(&store, &archive, settings, &row)?,
            top_ups: TopUps::read(&store)?,
            budgets: Budgets::read(&store, &row)?,
            session_caps: SessionCaps::read(&store)?,
            losses: Losses::read(&store, &row)?,
            promotions: Promotions::read(&store, &row)?,
        };
        let books = Books {
            usage: Usage::read(&store, &row)?,
            outbox: Outbox::read(&store, &row)?,
            changes: Changes::new(&store),
            webhooks: Webhooks::read(&store)?,
            exports: Exports::read(&store)?,
            archive,
        };
        let mut state =
            Self { clock: row.json(0)?, store, settings: settings.clone(), access, purchases, money, books };
        // Accepting a run does not write the account's row.
        let newest_run = state.purchases.runs.all_active().map(|active| active.run.created_at).max();
        state.clock.clock = state.time(newest_run.unwrap_or_default());
        Ok(state)
    }

    /// `now`, unless a later time has been seen.
    pub fn time(&self, now: Millis) -> Millis {
        now.max(self.clock.clock)
    }

    pub fn begin_event(&mut self, now: Millis) {
        self.store.begin_event();
        self.clock.clock = self.time(now);
    }

    /// The time of the event that is being handled.
    pub fn now(&self) -> Millis {
        self.clock.clock
    }

    /// When the input and result of a run that ends now are let go.
    pub fn expiry(&self) -> Millis {
        self.now().plus(self.settings.retention_ms)
    }

    pub fn has_changes(&self) -> bool {
        self.store.has_changes()
    }

    /// Whether the account's row has been edited since this was last asked.
    pub fn take_row_edit(&self) -> bool {
        self.store.take_row_edit()
    }

    /// The account's row as it was before the event that has just failed.
    pub fn into_earlier_row(self) -> Cell {
        self.store.fail_event();
        Cell::json(&self)
    }

    /// For a restored account. Returns whether it has just begun to exist.
    pub fn open_restored(&mut self) -> Result<bool, SqlError> {
        if self.store.has_rows("account")? {
            return Ok(false);
        }
        self.store.run("INSERT INTO account SELECT 1, record FROM restoring", &[])?;
        for row in self.store.query("SELECT record FROM account", &[])? {
            self.upgrade(upgrade::needed(&row)?)?;
        }
        Ok(true)
    }

    pub fn size_bytes(&self) -> u64 {
        self.store.size_bytes()
    }

    /// A run can go once its input and result have, and it has no work left.
    pub fn last_to_archive(&self, series: Series) -> i64 {
        match series {
            Series::Ledger => {
                let ledger = &self.money.ledger;
                ledger.entries().saturating_sub(self.settings.rows_kept).min(ledger.stored_through())
            }
            Series::Runs => {
                let Purchases { runs, retention, .. } = &self.purchases;
                let before_active =
                    runs.all_active().next().map_or(i64::MAX, |active| active.run.seq.saturating_sub(1));
                let before_kept = runs.last_seq().saturating_sub(self.settings.rows_kept);
                before_kept.min(retention.swept_through()).min(before_active)
            }
        }
    }

    pub fn has_segment_ready(&self, series: Series) -> bool {
        self.last_to_archive(series).saturating_sub(self.books.archive.done_with(series))
            >= self.settings.segment_rows()
    }

    pub fn wallet(&self) -> Wallet {
        self.money.ledger.wallet(self.purchases.runs.held())
    }

    pub fn standings(&self) -> Standings<'_> {
        let Money { budgets, session_caps, .. } = &self.money;
        Standings::new(budgets, session_caps, &self.access, &self.purchases.runs, self.now())
    }
}
