//! An export's parts as a gateway takes them. One that is too large for that goes as several.

use std::{io::Write, path::Path};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::folder::{Folder, read_json};
use crate::failure::Outcome;

/// The most that a gateway takes.
const PART_BYTES_MAX: u64 = 6 * 1024 * 1024;
const PIECE_BYTES: usize = 512 * 1024;

/// Calls `send` with the number and the file of each, from the number `first` on.
pub fn each_from(folder: &Folder, first: usize, mut send: impl FnMut(usize, &Path) -> Outcome) -> Outcome {
    let mut number = 0;
    for place in 0..folder.parts() {
        let file = folder.part(place);
        if number == place && file.metadata()?.len() <= PART_BYTES_MAX {
            if number >= first {
                send(number, &file)?;
            }
            number += 1;
            continue;
        }
        for mut piece in split(read_json(&file)?) {
            if number >= first {
                piece["number"] = number.into();
                let mut written = NamedTempFile::new()?;
                written.write_all(piece.to_string().as_bytes())?;
                send(number, written.path())?;
            }
            number += 1;
        }
    }
    Ok(())
}

/// The rows go in pieces of their own, and the account's own row with the last.
fn split(mut part: Value) -> Vec<Value> {
    let Some(tables) = part.get_mut("tables").and_then(Value::as_array_mut).map(std::mem::take) else {
        return vec![part];
    };
    let account = part["account"].take();
    let mut pieces = Vec::new();
    for mut table in tables.into_iter().filter(Value::is_object) {
        let rows = table["rows"].as_array_mut().map(std::mem::take).unwrap_or_default();
        for rows in in_groups(rows) {
            let mut piece = part.clone();
            piece["tables"] = json!([table]);
            piece["tables"][0]["rows"] = rows.into();
            pieces.push(piece);
            table["deleted"] = json!([]);
        }
    }
    part["account"] = account;
    pieces.push(part);
    pieces
}

/// There is always one.
fn in_groups(rows: Vec<Value>) -> Vec<Vec<Value>> {
    let mut groups = Vec::new();
    let mut group = Vec::new();
    let mut bytes = 0;
    for row in rows {
        if bytes >= PIECE_BYTES {
            groups.push(std::mem::take(&mut group));
            bytes = 0;
        }
        bytes += row.to_string().len();
        group.push(row);
    }
    groups.push(group);
    groups
}
