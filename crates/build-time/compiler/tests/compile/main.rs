//! The compiler, from source files to what the catalog then answers.

mod ceilings;
mod charges;
mod errors;
mod replies;
mod schedules;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolbooth_catalog::{Catalog, Live};
use toolbooth_compiler::{Build, Options, SourceFile, compile};
use toolbooth_wire::{health::Snapshot, json};

const PROVIDER: &str = "name: P\nbase_url: https://p.example\n";

fn build_with(files: &[(&str, &str)], options: &Options) -> Build {
    let file = |(path, text): &(&str, &str)| SourceFile::new(*path, *text);
    compile(&files.iter().map(file).collect::<Vec<_>>(), options)
}

fn build(files: &[(&str, &str)]) -> Build {
    build_with(files, &Options::default())
}

fn messages(build: &Build) -> Vec<String> {
    build.diagnostics.iter().map(ToString::to_string).collect()
}

/// A catalog of one tool, `p.t`.
fn priced(properties: Value, pricing: Value) -> Build {
    let tool = json!({
        "title": "T",
        "description": "A tool whose price is under test.",
        "input_schema": {"type": "object", "additionalProperties": false, "properties": properties},
        "request": {"method": "POST", "path": "/t"},
        "pricing": pricing,
    });
    build(&[("p/provider.yaml", PROVIDER), ("p/t.json", &tool.to_string())])
}

#[track_caller]
fn open(build: Build) -> Catalog {
    let messages = messages(&build);
    Catalog::open(build.bundle.unwrap_or_else(|| panic!("{messages:#?}"))).unwrap()
}

fn at<T>(date: &str, read: impl FnOnce(&Live<'_>) -> T) -> T {
    let now = date.parse().unwrap();
    read(&Live { now, has_secret: &|_| true, disabled: &BTreeSet::new(), health: &Snapshot::default() })
}

fn pricing_at(catalog: &Catalog, date: &str) -> Value {
    json::parse(&at(date, |live| catalog.describe("p.t", live)).unwrap()).unwrap()["pricing"].take()
}
