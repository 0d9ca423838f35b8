//! The tools and providers that are switched off, and whether the copy of that list is up to date.

use toolbooth_sql::SqlError;
use toolbooth_wire::{Millis, admin::Disabled, change::Author};

use crate::OperatorRecords;

impl OperatorRecords {
    pub fn disabled(&self) -> Result<Disabled, SqlError> {
        let rows = self.sql.query("SELECT id FROM disabled", &[])?;
        Ok(Disabled { disabled: rows.iter().filter_map(|row| row.text(0)).map(String::from).collect() })
    }

    pub(crate) fn switch(&self, id: &str, disabled: bool, by: Author, now: Millis) -> Result<(), SqlError> {
        if disabled {
            self.sql.run("INSERT OR IGNORE INTO disabled VALUES (?)", &[id.into()])?;
        } else {
            self.sql.run("DELETE FROM disabled WHERE id = ?", &[id.into()])?;
        }
        // The latest switch stands.
        self.sql.run("DELETE FROM paused_sellers WHERE id = ?", &[id.into()])?;
        self.sql.run("UPDATE disabled_copy SET version = version + 1", &[])?;
        self.log_switch(id, disabled, by, now)
    }

    /// The list's version, if the copy is of an earlier one.
    pub fn version_to_copy(&self) -> Result<Option<i64>, SqlError> {
        self.sql.int("SELECT version FROM disabled_copy WHERE copied < version", &[])
    }

    pub fn note_copied(&self, version: i64) -> Result<(), SqlError> {
        self.sql.run("UPDATE disabled_copy SET copied = ?", &[version.into()])
    }
}
