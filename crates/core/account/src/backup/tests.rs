use std::rc::Rc;

use fastrand::Rng;
use toolbooth_sql::{Cell, Row, Sql, native::NativeSql};
use toolbooth_wire::{
    Millis, json,
    limits::{BODY_BYTES_MAX, EXPORT_PART_BYTES, RESTORED_PART_BYTES_MAX, ROW_PAYLOAD_BYTES_MAX},
};

use super::{
    export::Exports,
    restore,
    table::{self, Table},
};
use crate::{state::State, store::Store};

const PIECES: [&str; 10] = ["a\0", "\0", "\u{1}", "\"", "\\", "\n", "\u{feff}", "\u{fffd}", "𝄞", "plain "];

/// Mostly of one piece, as the worst contents are.
fn awkward_text(bytes_max: usize, random: &mut Rng) -> String {
    let [start, rest] = [(); 2].map(|()| random.choice(PIECES).unwrap());
    format!("{start}{}", rest.repeat(random.usize(..=bytes_max).div_ceil(rest.len())))
}

fn fill(sql: &dyn Sql, random: &mut Rng) {
    for name in table::names() {
        let columns = sql.query(&format!("PRAGMA table_info({name})"), &[]).unwrap();
        let rows = if name == "runs" { random.i64(0..100) } else { random.i64(0..4) };
        for number in 0..rows {
            let cell = |column: &Row| match (column.text(1).unwrap(), column.text(2).unwrap()) {
                (_, "INTEGER") => Cell::Int(number),
                // An input is JSON, and as large as a request.
                ("input", _) if name != "runs" => Cell::json(&"\"".repeat(random.usize(..BODY_BYTES_MAX / 2))),
                ("input" | "output", _) => Cell::Text(awkward_text(ROW_PAYLOAD_BYTES_MAX, random)),
                _ => Cell::Text(format!("{}{number}", awkward_text(200, random))),
            };
            let insert = format!("INSERT INTO {name} VALUES ({})", table::placeholders(columns.len()));
            sql.run(&insert, &columns.iter().map(cell).collect::<Vec<_>>()).unwrap();
        }
    }
}

fn contents(sql: &dyn Sql, name: &str) -> Vec<Vec<serde_json::Value>> {
    let order = Table::named(sql, name).unwrap().unwrap().key_columns("");
    let rows = sql.query(&format!("SELECT * FROM {name} ORDER BY {order}"), &[]).unwrap();
    rows.into_iter().map(|Row(cells)| cells.into_iter().map(table::value).collect()).collect()
}

#[test]
fn whatever_the_tables_hold_exports_in_small_parts_and_restores() {
    for seed in 0..12 {
        let [old, new] = [(); 2].map(|()| Rc::new(NativeSql::new().unwrap()));
        State::create(&*old, "acct".to_owned(), "Test".to_owned(), Millis(0)).unwrap();
        fill(&*old, &mut Rng::with_seed(seed));

        let mut exports = Exports::read(&Store::new(old.clone())).unwrap();
        let mut cursor = None;
        loop {
            let part = exports.part("acct", cursor.as_deref(), String::new(), Millis(0)).unwrap();
            let written = json::raw(&part);
            let largest_row = part.tables.iter().flat_map(|table| &table.rows).map(|row| json::text(row).len()).max();
            let bytes_max = RESTORED_PART_BYTES_MAX.min(EXPORT_PART_BYTES + largest_row.unwrap_or(0) + 20_000);
            assert!(written.get().len() <= bytes_max, "seed {seed}: a part has {} bytes", written.get().len());
            restore::add_part(&*new, &written, "acct", None).unwrap();
            cursor = part.next_cursor;
            if cursor.is_none() {
                break;
            }
        }
        assert_eq!(table::names().find(|name| contents(&*old, name) != contents(&*new, name)), None, "seed {seed}");
    }
}
