//! [`Sql`] on a Durable Object's storage. The `worker` crate has no `transactionSync`, and its cursors throw.

use toolbooth_sql::{Cell, Row, Sql, SqlError};
use toolbooth_wire::Millis;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Date};

use crate::js::constant;

#[wasm_bindgen]
extern "C" {
    pub type Storage;
    #[wasm_bindgen(method, getter)]
    fn sql(this: &Storage) -> SqlStorage;
    #[wasm_bindgen(method, catch, js_name = transactionSync)]
    fn transaction_sync(this: &Storage, work: &mut dyn FnMut() -> Result<(), JsValue>) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    fn set_alarm(this: &Storage, at_ms: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = deleteAlarm)]
    fn delete_alarm(this: &Storage) -> Result<(), JsValue>;

    type SqlStorage;
    #[wasm_bindgen(method, catch, variadic)]
    fn exec(this: &SqlStorage, sql: &JsValue, params: &Array) -> Result<Cursor, JsValue>;
    #[wasm_bindgen(method, catch, getter, js_name = databaseSize)]
    fn database_size(this: &SqlStorage) -> Result<f64, JsValue>;

    type Cursor;
    #[wasm_bindgen(method, catch)]
    fn raw(this: &Cursor) -> Result<RawRows, JsValue>;

    type RawRows;
    #[wasm_bindgen(method, catch, js_name = toArray)]
    fn to_array(this: &RawRows) -> Result<Array, JsValue>;
}

pub struct ObjectSql {
    storage: Storage,
    sql: SqlStorage,
}

impl ObjectSql {
    pub fn new(storage: Storage) -> Self {
        Self { sql: storage.sql(), storage }
    }

    /// Not awaited, so it commits with the writes just before it.
    pub fn set_alarm(&self, at: Option<Millis>) -> Result<(), SqlError> {
        match at {
            // The runtime takes no time that has passed.
            Some(at) => self.storage.set_alarm((at.0 as f64).max(Date::now() + 1.0)),
            None => self.storage.delete_alarm(),
        }
        .map_err(failed)
    }
}

fn failed(error: JsValue) -> SqlError {
    SqlError(worker::Error::from(error).to_string())
}

impl Sql for ObjectSql {
    fn query(&self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, SqlError> {
        let bind = |cell: &Cell| match cell {
            Cell::Null => JsValue::NULL,
            Cell::Int(number) => JsValue::from_f64(*number as f64),
            Cell::Text(text) => JsValue::from_str(text),
        };
        let cursor = self.sql.exec(&constant(sql), &params.iter().map(bind).collect()).map_err(failed)?;
        // A write that returns nothing has run by now.
        if ["INSERT", "UPDATE", "DELETE"].iter().any(|verb| sql.starts_with(verb)) && !sql.contains("RETURNING") {
            return Ok(Vec::new());
        }
        let read =
            |value: JsValue| value.as_string().map(Cell::Text).or_else(|| value.as_f64().map(|n| Cell::Int(n as i64)));
        let row = |row: JsValue| {
            Row(row.unchecked_into::<Array>().iter().map(|value| read(value).unwrap_or(Cell::Null)).collect())
        };
        Ok(cursor.raw().and_then(|rows| rows.to_array()).map_err(failed)?.iter().map(row).collect())
    }

    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<(), SqlError> {
        let mut rolled_back = false;
        let result = self.storage.transaction_sync(&mut || {
            rolled_back = !work();
            if rolled_back { Err(JsValue::NULL) } else { Ok(()) }
        });
        if rolled_back { Ok(()) } else { result.map_err(failed) }
    }

    fn size_bytes(&self) -> u64 {
        self.sql.database_size().unwrap_or(0.0) as u64
    }
}
