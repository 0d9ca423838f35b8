//! Turns a CSV table into inputs, or into a job's data. The tool's schema says which line is the header, and what each cell holds.

use csv::{ReaderBuilder, StringRecord, Trim};
use serde_json::{Map, Number, Value};

use super::{
    guard::unguarded,
    rows::{JOB_ROWS_MAX, ROWS_MAX, Row, Table, letters},
};
use crate::{
    failure::{Outcome, bad_request},
    show::inert,
};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title may stand above the header.
const HEADER_WITHIN_ROWS: usize = 20;
/// It is added as a last line. Only a quote that is never closed can swallow it.
const END_MARK: &str = "\0";

type Inputs = Map<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub enum Columns {
    /// Only those that the schema names. An empty cell is left out.
    Named,
    /// The others are text under their own headings. An empty cell is null.
    All,
}

struct Header {
    columns: Columns,
    delimiter: u8,
    /// How many records come before it.
    place: usize,
    headings: StringRecord,
    /// The input that each column is, if any.
    inputs: Vec<Option<String>>,
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    // With text in memory and any number of cells, reading cannot fail.
    builder.from_reader(text.as_bytes()).into_records().flatten().map(|written| {
        let mut record: StringRecord = written.iter().map(unguarded).collect();
        record.set_position(written.position().cloned());
        record
    })
}

/// `First Name` is the input `first_name` or `firstName`.
fn input_named(heading: &str, inputs: &Inputs) -> Option<String> {
    if inputs.contains_key(heading) {
        return Some(heading.to_owned());
    }
    inputs.keys().find(|name| letters(name) == letters(heading)).cloned()
}

/// The first record that names the most inputs. Of those, one with several cells is no title.
fn find_header(text: &str, inputs: &Inputs, columns: Columns) -> Option<Header> {
    let mut best: Option<((usize, usize), Header)> = None;
    for delimiter in DELIMITERS {
        for (place, headings) in records(text, delimiter).take(HEADER_WITHIN_ROWS).enumerate() {
            let mut named: Vec<Option<String>> = headings.iter().map(|heading| input_named(heading, inputs)).collect();
            let mut likeness = (named.iter().flatten().count(), 0);
            if columns == Columns::All {
                let own = |(name, heading): (Option<String>, &str)| {
                    name.or(Some(heading.to_owned()).filter(|heading| !heading.is_empty()))
                };
                named = named.into_iter().zip(&headings).map(own).collect();
                likeness.1 = named.iter().flatten().count().min(2);
            }
            // Where the job names few columns, a cell of data could pass for the only heading that it names.
            let is_under_its_like = best.as_ref().is_some_and(|(_, above)| {
                above.delimiter == delimiter && above.inputs.iter().flatten().count() >= named.iter().flatten().count()
            });
            if is_under_its_like && likeness.0 < 2 && likeness.1 == 2 {
                continue;
            }
            if likeness > best.as_ref().map_or((0, 0), |(most, _)| *most) {
                best = Some((likeness, Header { columns, delimiter, place, headings, inputs: named }));
            }
        }
    }
    best.map(|(_, header)| header)
}

pub fn read(text: &str, schema: &Value, columns: Columns) -> Outcome<Table> {
    let inputs = schema["properties"].as_object().cloned().unwrap_or_default();
    let rows_max = if columns == Columns::All { JOB_ROWS_MAX } else { ROWS_MAX };
    let header = match find_header(text, &inputs, columns) {
        Some(header) => header,
        None if columns == Columns::All => return Ok(Table::default()),
        None => {
            let names = inputs.keys().cloned().collect::<Vec<String>>().join(", ");
            return Err(bad_request(format!(
                "The file needs a header row that names some of the tool's inputs: {names}."
            )));
        }
    };
    header.check_columns()?;
    let marked = format!("{text}\n{END_MARK}");
    let mut table = Table { headings: header.headings.iter().map(String::from).collect(), ..Table::default() };
    for record in records(&marked, header.delimiter).skip(header.place + 1) {
        let line = line_of(&record, &marked);
        if record.iter().all(str::is_empty) || record == header.headings || record.as_slice() == END_MARK {
            continue;
        }
        if record.as_slice().ends_with(END_MARK) {
            return Err(bad_request(format!("Line {line} opens a quote that is never closed.")));
        }
        table.push(header.row(&record, line, &inputs)?, rows_max)?;
    }
    Ok(table)
}

/// The reader's position is before any blank lines that it passed over.
fn line_of(record: &StringRecord, text: &str) -> usize {
    let Some(position) = record.position() else { return 0 };
    let blank_lines = text.bytes().skip(position.byte() as usize).take_while(|byte| *byte == b'\n').count();
    position.line() as usize + blank_lines
}

impl Header {
    fn check_columns(&self) -> Outcome {
        for (place, input) in self.inputs.iter().enumerate() {
            if let Some(name) = input
                && self.inputs[..place].contains(input)
            {
                return Err(bad_request(format!("Two columns are both the input `{name}`. Rename or remove one.")));
            }
        }
        let columns = self.headings.iter().zip(&self.inputs);
        let unsent = columns.filter(|(heading, input)| input.is_none() && !heading.is_empty());
        let unsent: Vec<&str> = unsent.map(|(heading, _)| heading).collect();
        if !unsent.is_empty() {
            eprintln!("These columns are not inputs of the tool, and are not sent: {}.", inert(&unsent.join(", ")));
        }
        Ok(())
    }

    fn row(&self, record: &StringRecord, line: usize, inputs: &Inputs) -> Outcome<Row> {
        let width = self.headings.len();
        if record.iter().skip(width).any(|cell| !cell.is_empty()) {
            let delimiter = char::from(self.delimiter);
            return Err(bad_request(format!(
                "Line {line} has more cells than the header. Quote text that has {delimiter:?}."
            )));
        }
        let mut input = Inputs::new();
        for (cell, name) in record.iter().chain(std::iter::repeat("")).zip(&self.inputs) {
            let Some(name) = name else { continue };
            if cell.is_empty() {
                input.extend((self.columns == Columns::All).then(|| (name.clone(), Value::Null)));
                continue;
            }
            let value = typed(cell, inputs.get(name).unwrap_or_default()).map_err(|wanted| {
                bad_request(format!("Line {line} has `{cell}` for `{name}`, which must be {wanted}."))
            })?;
            input.insert(name.clone(), value);
        }
        let cells = (0..width).map(|place| record.get(place).unwrap_or_default().to_owned()).collect();
        Ok(Row { line, value: input.into(), cells })
    }
}

fn takes(schema: &Value, kind: &str) -> bool {
    let mut branches = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    let is_listed = schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|listed| listed == kind));
    schema["type"] == kind || is_listed || branches.any(|branch| takes(branch, kind))
}

/// The error says what the cell should be.
fn typed(cell: &str, schema: &Value) -> Result<Value, &'static str> {
    if let Some(choice) = choice(cell, schema) {
        return Ok(choice.clone());
    }
    if takes(schema, "string") {
        return Ok(cell.into());
    }
    if takes(schema, "number") {
        return number(cell).ok_or("a plain number, such as 1234.5");
    }
    if takes(schema, "integer") {
        // `1.000` may be one or a thousand.
        let digits = cell.strip_suffix(".00").or(cell.strip_suffix(".0")).unwrap_or(cell);
        return number(digits).filter(|_| !digits.contains('.')).ok_or("a whole number in plain digits");
    }
    if takes(schema, "boolean") {
        return match cell.to_lowercase().as_str() {
            "true" | "yes" | "1" => Ok(true.into()),
            "false" | "no" | "0" => Ok(false.into()),
            _ => Err("true or false"),
        };
    }
    if takes(schema, "array") || takes(schema, "object") {
        return serde_json::from_str(cell).map_err(|_| r#"JSON, such as ["a", "b"]"#);
    }
    Ok(cell.into())
}

/// The listed value that the cell spells, in any letter case if none is exact.
fn choice<'a>(cell: &str, schema: &'a Value) -> Option<&'a Value> {
    let spelling = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let choices = schema["enum"].as_array()?;
    let exact = choices.iter().find(|choice| spelling(choice) == cell);
    exact.or_else(|| choices.iter().find(|choice| spelling(choice).eq_ignore_ascii_case(cell)))
}

fn number(cell: &str) -> Option<Value> {
    cell.strip_prefix('+').unwrap_or(cell).parse::<Number>().ok().map(Value::Number)
}
