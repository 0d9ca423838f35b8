use serde_json::{Value, json};

use super::{
    follow,
    from_csv::{self, Columns},
    guard::{guarded, unguarded},
    job, report,
    rows::{self, Format, ROWS_MAX, Table},
};
use crate::{
    tests::{exit_of, said},
    text_file, yaml,
};

fn schema() -> Value {
    json!({"properties": {
        "first_name": {"type": "string"},
        "count": {"type": "integer"},
        "ratio": {"type": ["number", "null"]},
        "on": {"type": "boolean"},
        "tags": {"anyOf": [{"type": "array"}, {"type": "null"}]},
        "size": {"enum": ["s", "S", "Large", 10]},
    }})
}

fn read_csv(text: &str) -> Result<Table, String> {
    said(from_csv::read(text, &schema(), Columns::Named))
}

/// Each row as its line and its value.
fn rows_of(table: &Table) -> Value {
    table.rows.iter().map(|row| json!([row.line, row.value])).collect()
}

#[track_caller]
fn assert_refused(outcome: Result<Table, String>, start: &str) {
    let message = outcome.err().unwrap_or_else(|| panic!("it was read, in place of: {start}"));
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn a_table_is_read_however_it_is_laid_out() {
    let ann = json!({"first_name": "Ann", "count": 2});
    let cases = [
        ("first_name,count\nAnn,2", 2),
        ("First Name ; COUNT\n Ann ; 2\n", 2),
        ("firstName\tcount\nAnn\t2\n", 2),
        ("count|notes|first-name\n2|a, b|Ann\n", 2),
        ("Leads in March\ncount\nfirst_name,count\nAnn,2\n", 4),
        ("first_name,count\n\n\n,\nfirst_name,count\nAnn,2,,\n", 6),
        ("first_name,count,on\n\"Ann\",2\n", 2),
    ];
    for (text, line) in cases {
        assert_eq!(rows_of(&read_csv(text).unwrap()), json!([[line, ann]]), "{text:?}");
    }
}

#[test]
fn a_bad_table_is_refused_by_its_line() {
    let cases = [
        ("name,age\nAnn,2", "The file needs a header row"),
        ("first_name,First Name\na,b", "Two columns are both the input `first_name`"),
        ("first_name,count\n\"two\nlines\",1\nAnn,2,3", "Line 4 has more cells"),
        ("first_name,count\nAnn,1\n\n\"Bob,2\nEve,3\n", "Line 4 opens a quote"),
        ("first_name,count\nAnn,many", "Line 2 has `many` for `count`"),
    ];
    for (text, start) in cases {
        assert_refused(read_csv(text), start);
    }
}

#[test]
fn the_schema_gives_a_cell_its_type() {
    let cases = [
        ("first_name", "007", Some(r#""007""#)),
        ("count", "+12", Some("12")),
        ("count", "12.00", Some("12")),
        ("count", "12345678901234567890123", Some("12345678901234567890123")),
        ("count", "1.000", None),
        ("count", "1.5", None),
        ("ratio", "-0.10", Some("-0.10")),
        ("ratio", "1,5", None),
        ("on", "YES", Some("true")),
        ("on", "0", Some("false")),
        ("on", "maybe", None),
        ("tags", r#"["a", 1]"#, Some(r#"["a",1]"#)),
        ("tags", "a, b", None),
        ("size", "S", Some(r#""S""#)),
        ("size", "LARGE", Some(r#""Large""#)),
        ("size", "10", Some("10")),
    ];
    for (name, cell, expected) in cases {
        let table = read_csv(&format!("{name}\n\"{}\"", cell.replace('"', "\"\"")));
        let value = table.ok().map(|table| table.rows[0].value[name].to_string());
        assert_eq!(value.as_deref(), expected, "{cell} for {name}");
    }
}

#[test]
fn json_lines_are_one_value_each_and_keep_their_line() {
    let read = |text| said(rows::from_json_lines(text, ROWS_MAX));
    assert_eq!(rows_of(&read("\n{\"a\":1}\n  \n [2] \n").unwrap()), json!([[2, {"a": 1}], [4, [2]]]));
    assert_refused(read("{}\n\n{\n}"), "Line 3 is not one whole JSON value");
    assert_refused(read("{} {}"), "Line 1 is not one whole JSON value");
}

#[test]
fn a_file_has_at_most_500_rows() {
    assert_eq!(said(rows::from_json_lines(&"{}\n".repeat(ROWS_MAX), ROWS_MAX)).unwrap().rows.len(), 500);
    assert_refused(said(rows::from_json_lines(&"{}\n".repeat(ROWS_MAX + 1), ROWS_MAX)), "Line 501 is past the limit");
    assert_refused(read_csv(&format!("count\n{}", "1\n".repeat(ROWS_MAX + 1))), "Line 502 is past the limit");
}

#[test]
fn a_file_is_utf_8_of_up_to_8_mib_with_any_line_ends() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        said(text_file::read(file.path()))
    };
    assert_eq!(read("\u{feff}a\r\nb\rc\n".as_bytes()).unwrap(), "a\nb\nc\n");
    assert!(read(b"caf\xe9").unwrap_err().contains("UTF-8"));
    assert!(read(&vec![b'a'; 8 << 20]).is_ok());
    assert!(read(&vec![b'a'; (8 << 20) + 1]).unwrap_err().contains("over the limit"));
}

#[test]
fn a_format_is_known_by_its_name_or_its_first_character() {
    let by_name = ["a.TSV", "a.ndjson", "a.txt", "csv"].map(|name| Format::of_name(name.as_ref()));
    assert!(by_name == [Some(Format::Csv), Some(Format::Jsonl), None, None]);
    assert!(["\n {", "[", "a,{"].map(Format::of_text) == [Format::Jsonl, Format::Jsonl, Format::Csv]);
}

#[test]
fn what_a_spreadsheet_could_run_gets_an_apostrophe() {
    let cases = [
        ("=1+1", "'=1+1"),
        ("+4915550101", "'+4915550101"),
        ("-1+2", "'-1+2"),
        (" \"@a", "' \"@a"),
        ("＝1", "'＝1"),
        ("a;=1\t-b\n+c", "a;'=1\t'-b\n'+c"),
        ("'=1", "''=1"),
        ("-122.4194", "-122.4194"),
        ("'a=1", "'a=1"),
    ];
    for (text, written) in cases {
        assert_eq!(guarded(text), written);
    }
}

const PIECES: [&str; 13] = ["'", "-", "+", "=", "1", ".5", ";", ",", "\t", "\n", " ", "\"", "a"];

#[test]
fn any_guarded_text_comes_back_as_it_was() {
    for number in 0..PIECES.len().pow(4) {
        let text: String = (0..4).map(|place| PIECES[number / PIECES.len().pow(place) % PIECES.len()]).collect();
        assert_eq!(unguarded(&guarded(&text)), text);
    }
}

fn completed(output: Value) -> Value {
    json!({"status": "COMPLETED", "charge_usd": "0.01", "run_id": "run_1", "output": output})
}

fn write(format: Format, table: &Table, calls: &[Value], select: &[&str]) -> String {
    let select: Vec<String> = select.iter().map(|pointer| pointer.to_string()).collect();
    said(report::write(format, table, calls, &select)).unwrap()
}

#[test]
fn a_report_that_is_run_again_gives_the_same_inputs() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = || (0..random.usize(..7)).map(|_| random.choice(PIECES).unwrap()).collect::<String>();
        let table = read_csv(&format!("first_name,count\n\"{}\",-1", text().replace('"', "\"\""))).unwrap();
        let report = write(Format::Csv, &table, &[completed(text().into())], &[]);
        assert_eq!(rows_of(&read_csv(&report).unwrap()), rows_of(&table), "seed {seed}: {report:?}");
    }
}

#[test]
fn a_plain_pointer_gets_a_column_and_any_other_leaves_the_output_whole() {
    let table = read_csv("count,notes\n1,=a").unwrap();
    let whole = ("output", r#""{""a"":""=b"",""n"":[-1]}""#);
    let cases: [(&[&str], _); 4] = [
        (&["/a", "/missing", "/n"], ("output/a,output/missing,output/n", "'=b,,[-1]")),
        (&[], whole),
        (&["/a", "/n/0"], whole),
        (&["/n/*"], whole),
    ];
    for (select, (headings, cells)) in cases {
        assert_eq!(
            write(Format::Csv, &table, &[completed(json!({"a": "=b", "n": [-1]}))], select),
            format!("count,notes,status,charge_usd,run_id,error,{headings}\n1,'=a,COMPLETED,0.01,run_1,,{cells}\n"),
        );
    }
}

#[test]
fn a_new_column_takes_no_name_of_a_column_or_an_input() {
    let mut table = read_csv("count,status,toolbooth_status\n1,a,b").unwrap();
    table.input_names = vec!["runId".to_owned()];
    assert_eq!(
        write(Format::Csv, &table, &[], &[]),
        "count,status,toolbooth_status,toolbooth_toolbooth_status,charge_usd,toolbooth_run_id,error,output\n"
    );
}

#[test]
fn a_report_says_what_went_wrong_and_what_to_do() {
    let error = json!({"message": "=Ask.", "hints": [{"params": {"url": "http://localhost/a"}}]});
    let calls = [json!({"status": "BLOCKED", "error": error}), json!({"run_id": "run_2", "output_left_out": true})];
    let report = write(Format::Csv, &Table::default(), &calls, &[]);
    assert_eq!(
        report.lines().skip(1).collect::<Vec<_>>(),
        ["BLOCKED,,,'=Ask. http://localhost/a,", ",,run_2,Fetch the output with: toolbooth runs result run_2,"]
    );
}

#[test]
fn a_report_of_json_lines_has_each_input_in_either_format() {
    let table = said(rows::from_json_lines("[1.10]", ROWS_MAX)).unwrap();
    let calls = [json!({"status": "SKIPPED"})];
    assert_eq!(write(Format::Jsonl, &table, &calls, &[]), "{\"status\":\"SKIPPED\",\"input\":[1.10]}\n");
    assert_eq!(
        write(Format::Csv, &table, &calls, &[]),
        "input,status,charge_usd,run_id,error,output\n[1.10],SKIPPED,,,,\n"
    );
}

#[test]
fn a_batch_exits_by_its_worst_call_unless_it_is_a_waterfall_that_succeeded() {
    let cases = [
        (json!({"status": "COMPLETED", "counts": {"COMPLETED": 2}}), 0),
        (json!({"status": "COMPLETED", "counts": {"COMPLETED": 1, "FAILED": 1}}), 5),
        (json!({"status": "COMPLETED", "counts": {"FAILED": 1, "BLOCKED": 1}}), 4),
        (json!({"status": "STOPPED", "counts": {"COMPLETED": 1}}), 5),
        (json!({"status": "COMPLETED", "counts": {"BLOCKED": 1, "COMPLETED": 1}, "success_index": 1}), 0),
    ];
    for (batch, code) in cases {
        assert_eq!(exit_of(follow::verdict(&batch)) as u8, code, "{batch}");
    }
}

#[test]
fn a_jobs_data_has_every_column_under_the_name_and_type_that_the_job_gives_it() {
    let job = json!({"steps": [{"tool_id": "p.t", "for_each": "data", "when": "item.\"Opt in\" == 'first name'",
        "bind": {"/first_name": "item.first_name", "/count": "item.seats"}}]});
    let schema = job::schema_of_data(&job, &[("p.t".to_owned(), json!({"input_schema": schema()}))].into());
    let text = "Data\nFirst Name;Seats;Opt in;Zip code\nAnn;2;yes;007\nBob\n";
    let expected = json!([
        [3, {"first_name": "Ann", "seats": 2, "Opt in": "yes", "Zip code": "007"}],
        [4, {"first_name": "Bob", "seats": null, "Opt in": null, "Zip code": null}],
    ]);
    assert_eq!(rows_of(&said(from_csv::read(text, &schema, Columns::All)).unwrap()), expected);
    let unnamed = said(from_csv::read("A title\na\tb\n1\t2\n", &json!({}), Columns::All)).unwrap();
    assert_eq!(rows_of(&unnamed), json!([[3, {"a": "1", "b": "2"}]]));
}

#[test]
fn only_what_a_job_reads_of_its_data_names_a_column_or_marks_the_header() {
    let read = |output: &str, text: &str| {
        let schema = job::schema_of_data(&json!({"steps": [{"for_each": "data"}], "output": output}), &[].into());
        rows_of(&said(from_csv::read(text, &schema, Columns::All)).unwrap())
    };
    let renamed = read("c[].{Email: item.email, Seats: output.Seats, n: item.item.seats}", "Email,Seats\na,1\n");
    assert_eq!(renamed, json!([[2, {"email": "a", "seats": "1"}]]));
    let teams = read("c[].[to_string(item), output.email]", "Name,Team\nAnn,Data\nBob,Email\n");
    assert_eq!(teams, json!([[2, {"Name": "Ann", "Team": "Data"}], [3, {"Name": "Bob", "Team": "Email"}]]));
    let titled = read("c[].[item.name, item.team]", "Exported,March\nName,Team\nAnn,Ops\n");
    assert_eq!(titled, json!([[3, {"name": "Ann", "team": "Ops"}]]));
}

#[test]
fn yaml_keeps_its_numbers_and_names_a_bad_line() {
    let text = "---\ntotal: 0.250\nids: &ids [12345678901234567890123, 007, no, '5', ~]\nagain: *ids\n";
    let ids = r#"[12345678901234567890123,"007","no","5",null]"#;
    assert_eq!(said(yaml::parse(text)).unwrap().to_string(), format!(r#"{{"total":0.250,"ids":{ids},"again":{ids}}}"#));
    let merged = said(yaml::parse("- &a {id: a, tool_id: t}\n- {<<: *a, id: b}")).unwrap();
    assert_eq!(merged[1], json!({"id": "b", "tool_id": "t"}));
    let doubling: String = (1..60).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (text, start) in [
        (format!("- &a0 x\n{doubling}").as_str(), "Line 18 passes the limit"),
        (&"- ".repeat(100_000), "Line 1 passes the limit"),
        ("a: 1\nb: x[].{c: d}\n", "Line 2 is not valid YAML"),
        ("a: 1\na: 2\n", "Line 2"),
        ("a: 1\n---\nb: 2", "The file has several"),
    ] {
        assert!(said(yaml::parse(text)).unwrap_err().starts_with(start), "{text}");
    }
}
