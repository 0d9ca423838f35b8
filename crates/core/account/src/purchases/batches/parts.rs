//! The texts that a job stores: its plan, its data, its steps' values and its output.

use std::rc::Rc;

use toolbooth_protocol::{JobPart, pieces_of};
use toolbooth_sql::{Cell, SqlError};

use crate::store::Store;

pub struct Parts {
    store: Rc<Store>,
}

fn name(part: JobPart) -> Cell {
    Cell::Text(match part {
        JobPart::Plan => "plan".to_owned(),
        JobPart::Data => "data".to_owned(),
        JobPart::Value(step) => format!("value {step}"),
        JobPart::Output => "output".to_owned(),
    })
}

impl Parts {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone() }
    }

    pub fn piece(&self, batch: i64, part: JobPart, number: usize) -> Result<Option<String>, SqlError> {
        let select = "SELECT text FROM job_parts WHERE batch = ? AND name = ? AND piece = ?";
        Ok(self.store.texts(select, &[batch.into(), name(part), (number as i64).into()])?.pop())
    }

    pub fn add_piece(&self, batch: i64, part: JobPart, number: usize, text: &str) -> Result<(), SqlError> {
        let row = [batch.into(), name(part), (number as i64).into(), text.into()];
        self.store.run("INSERT INTO job_parts VALUES (?, ?, ?, ?)", &row)
    }

    pub fn add(&self, batch: i64, part: JobPart, text: &str) -> Result<(), SqlError> {
        pieces_of(text).enumerate().try_for_each(|(number, piece)| self.add_piece(batch, part, number, piece))
    }

    pub fn remove(&self, batch: i64, part: JobPart) -> Result<(), SqlError> {
        self.store.run("DELETE FROM job_parts WHERE batch = ? AND name = ?", &[batch.into(), name(part)])
    }

    pub fn keep_only_output(&self, batch: i64) -> Result<(), SqlError> {
        self.store.run("DELETE FROM job_parts WHERE batch = ? AND name != ?", &[batch.into(), name(JobPart::Output)])
    }
}
