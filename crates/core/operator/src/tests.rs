//! Drives the records as their object does: by commands in JSON, at a time that the test sets.

#![allow(clippy::arithmetic_side_effects, reason = "an overflow fails the test")]

mod alerts;
mod lists;
mod payments;
mod people;
mod sellers;

use std::rc::Rc;

use serde_json::{Value, json};
use toolbooth_sql::{TransactionError, native::NativeSql};
use toolbooth_wire::{ApiError, DAY_MS, Millis};

use crate::OperatorRecords;

struct Directory {
    records: OperatorRecords,
    now: Millis,
}

impl Directory {
    fn new() -> Self {
        let records = OperatorRecords::open(Rc::new(NativeSql::new().unwrap())).unwrap();
        Self { records, now: Millis(20_000 * DAY_MS) }
    }

    fn pass(&mut self, ms: i64) {
        self.now = self.now.plus(ms);
    }

    fn try_ask(&self, command: &str, argument: Value) -> Result<Value, ApiError> {
        let command = serde_json::from_str(&json!({command: argument}).to_string()).unwrap();
        match self.records.handle(command, self.now) {
            Ok(answer) => Ok(answer.get().parse().unwrap()),
            Err(TransactionError::Refused(error)) => Err(error),
            Err(TransactionError::Storage(error)) => panic!("{error:?}"),
        }
    }

    fn ask(&self, command: &str, argument: Value) -> Value {
        self.try_ask(command, argument).unwrap()
    }

    fn add_feedback(&self, feedback: Value, sender: Option<Value>) -> Result<Value, ApiError> {
        self.try_ask("add_feedback", json!([feedback, sender]))
    }

    fn listing(&self, account_id: &str, name: &str) -> Value {
        json!({"account_id": account_id, "name": name, "created_at": self.now})
    }

    fn set_disabled(&self, id: &str, disabled: bool) {
        self.ask("set_disabled", json!({"id": id, "disabled": disabled}));
    }

    fn disabled(&self) -> Vec<String> {
        serde_json::from_value(self.ask("disabled", Value::Null)["disabled"].take()).unwrap()
    }

    /// Sends the alerts that are due, and returns their bodies.
    fn send_alerts(&self) -> Vec<Value> {
        let due = self.records.take_due(self.now).unwrap();
        due.iter().for_each(|alert| self.records.sent(alert).unwrap());
        due.iter().map(|alert| alert.body.parse().unwrap()).collect()
    }
}

/// One field of each item of a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
