//! Blobs that wait to be deleted. One is listed here before it is forgotten, so that a crash cannot leave it behind.

use std::rc::Rc;

use toolbooth_sql::SqlError;

use crate::store::Store;

/// Each folder among them takes a call of its own, and they all have one deadline.
const DELETED_AT_ONCE_MAX: i64 = 100;

pub struct Trash {
    store: Rc<Store>,
    has_blobs: bool,
}

impl Trash {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), has_blobs: store.has_rows("trash")? })
    }

    pub fn has_blobs(&self) -> bool {
        self.has_blobs
    }

    pub fn add(&mut self, blob: &str) -> Result<(), SqlError> {
        self.store.run("INSERT OR IGNORE INTO trash VALUES (?)", &[blob.into()])?;
        self.has_blobs = true;
        Ok(())
    }

    pub fn next_to_delete(&self) -> Result<Vec<String>, SqlError> {
        self.store.texts("SELECT blob FROM trash LIMIT ?", &[DELETED_AT_ONCE_MAX.into()])
    }

    pub fn deleted(&mut self, blobs: &[String]) -> Result<(), SqlError> {
        for blob in blobs {
            self.store.run("DELETE FROM trash WHERE blob = ?", &[blob.into()])?;
        }
        self.has_blobs = self.store.has_rows("trash")?;
        Ok(())
    }
}
