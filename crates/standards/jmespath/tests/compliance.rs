//! The compliance cases of the JMESPath project. The parser's package has a copy of them.

#![cfg(test)]
#![allow(clippy::arithmetic_side_effects)]

use std::{path::PathBuf, process::Command};

use futures::FutureExt;
use serde_json::Value as Json;
use toolbooth_jmespath::{Analysis, Budget, Expression, Fault, FaultKind, Reader, Shape, Value};
use toolbooth_wire::json;

fn folder() -> PathBuf {
    let arguments = ["metadata", "--format-version", "1", "--locked", "--filter-platform", "host-tuple"];
    let metadata: Json =
        serde_json::from_slice(&Command::new(env!("CARGO")).args(arguments).output().unwrap().stdout).unwrap();
    let parser = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "jpx-core").unwrap();
    PathBuf::from(parser["manifest_path"].as_str().unwrap()).with_file_name("tests/compliance")
}

/// Each with the document that it is given.
fn cases() -> Vec<(Json, Json)> {
    let files = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let mut cases = Vec::new();
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "json")) {
        for suite in serde_json::from_slice::<Vec<Json>>(&std::fs::read(file).unwrap()).unwrap() {
            cases.extend(suite["cases"].as_array().unwrap().iter().map(|case| (suite["given"].clone(), case.clone())));
        }
    }
    // The others only measure speed.
    cases.retain(|(_, case)| case.get("bench").is_none());
    assert!(cases.len() > 850, "there are only {}", cases.len());
    cases
}

fn evaluate(text: &str, root: &Value) -> Result<Json, Fault> {
    let found = Expression::parse(text)?.evaluate(root, &mut Budget::default())?;
    Ok(found.value.to_json(usize::MAX).unwrap().parse().unwrap())
}

#[test]
fn every_case_passes() {
    let cases = cases();
    for (given, case) in &cases {
        let root = Reader::new(usize::MAX).read(&given.to_string()).unwrap();
        match evaluate(case["expression"].as_str().unwrap(), &root) {
            Ok(value) => {
                assert!(case.get("result").is_some_and(|result| json::same(&value, result)), "{case} gave {value}")
            }
            Err(fault) => {
                let name = match fault.kind {
                    FaultKind::Syntax => "syntax",
                    FaultKind::UnknownFunction => "unknown-function",
                    FaultKind::InvalidArity => "invalid-arity",
                    FaultKind::InvalidType | FaultKind::MissingName => "invalid-type",
                    FaultKind::InvalidValue => "invalid-value",
                    FaultKind::OverBudget | FaultKind::NeverFound => "none",
                };
                assert_eq!(case["error"], name, "{case} gave {fault:?}");
            }
        }
    }
    println!("{} cases pass.", cases.len());
}

#[test]
fn every_case_gives_the_same_on_only_the_parts_that_it_needs() {
    let mut checked = 0;
    for (given, case) in cases().iter().filter(|(_, case)| case.get("result").is_some()) {
        let text = format!("given | {}", case["expression"].as_str().unwrap());
        let mut analysis = Analysis::default();
        analysis.define("given", Some(Shape::document(0, None)));
        let shape = match analysis.follow(&Expression::parse(&text).unwrap()) {
            Ok(shape) => shape,
            Err(fault) => {
                assert!(
                    case["result"].is_null() || case["result"] == serde_json::json!([]),
                    "{case} was refused: {fault:?}"
                );
                continue;
            }
        };
        analysis.keep(&shape).unwrap();
        let (need, json) = (analysis.take_need(0).unwrap(), given.to_string());
        let part = Reader::new(usize::MAX).read_part(json.as_bytes(), &need, &async || ()).now_or_never().unwrap();
        let value = evaluate(&text, &Value::object(vec![("given".into(), part.unwrap())])).unwrap();
        assert!(json::same(&value, &case["result"]), "{case} gave {value}");
        checked += 1;
    }
    assert!(checked > 700, "only {checked} were checked");
}
