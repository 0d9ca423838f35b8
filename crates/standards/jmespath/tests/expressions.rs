//! What the compliance cases do not cover: exact numbers, the budget, messages, and reading only what is needed.

#![cfg(test)]
#![allow(clippy::arithmetic_side_effects)]

use fastrand::Rng;
use futures::FutureExt;
use serde_json::{Value as Json, json};
use toolbooth_jmespath::{Analysis, Budget, Expression, Fault, FaultKind, Found, Need, Reader, Schema, Shape, Value};

fn as_data(value: Value) -> Value {
    Value::object(vec![("data".into(), value)])
}

fn whole(json: &str) -> Value {
    as_data(Reader::new(usize::MAX).read(json).unwrap())
}

fn part(json: &str, need: &Need) -> Value {
    as_data(Reader::new(usize::MAX).read_part(json.as_bytes(), need, &async || ()).now_or_never().unwrap().unwrap())
}

fn find(text: &str, root: &Value) -> Result<Found, Fault> {
    Expression::parse(text)?.evaluate(root, &mut Budget::default())
}

fn value_of(text: &str, root: &Value) -> Result<String, FaultKind> {
    find(text, root).map(|found| found.value.to_json(usize::MAX).unwrap()).map_err(|fault| fault.kind)
}

fn analyse<'a>(text: &str, schema: Option<&'a Json>) -> Result<(Shape<'a>, Need), Fault> {
    let mut analysis = Analysis::default();
    analysis.define("data", Some(Shape::document(0, schema.and_then(Schema::new))));
    let shape = analysis.follow(&Expression::parse(text)?)?;
    analysis.keep(&shape)?;
    Ok((shape, analysis.take_need(0).unwrap_or_default()))
}

#[test]
fn numbers_stay_exact_and_members_keep_their_order() {
    let data = whole(
        r#"{"z": [9007199254740993, 9007199254740992], "a": [0.1, 0.2], "wei": 0.123456789012345678901, "s": "héllo"}"#,
    );
    let cases = [
        ("data.wei", "0.123456789012345678901"),
        ("max(data.z)", "9007199254740993"),
        ("sort(data.z)", "[9007199254740992,9007199254740993]"),
        ("data.z[?@ == `9007199254740993`]", "[9007199254740993]"),
        ("sum(data.a)", "0.3"),
        ("avg(data.z)", "9007199254740992.5"),
        ("avg([`1`, `1`, `0`])", "0.66666666666666666667"),
        ("`1.0` == `1e0`", "true"),
        ("to_number('123456789012345678901234567890')", "123456789012345678901234567890"),
        ("keys(data)", r#"["z","a","wei","s"]"#),
        ("data.[s[:2], s[-3:], s[::-2], s[9:]]", r#"["hé","llo","olh",""]"#),
        ("'2026-12-31' < '2027-01-01'", "true"),
    ];
    for (text, expected) in cases {
        assert_eq!(value_of(text, &data).unwrap(), expected, "{text}");
    }
    assert_eq!(value_of("abs(data)", &whole("1e999999999")), Err(FaultKind::InvalidValue));
}

#[test]
fn a_negation_takes_in_the_whole_path_after_it() {
    let root = whole(r#"{"a":{"yes":true,"no":false,"list":[{"n":1}]}}"#);
    for (text, value) in [
        ("!data.a.yes", "false"),
        ("!data.a.no", "true"),
        ("!!data.a.no", "false"),
        ("!data.a.list[0].n", "false"),
        ("!data.a.list[?n > `1`]", "true"),
        ("!data.a.list[].n", "false"),
        ("!data.a.no && data.a.yes", "true"),
        ("!data.a.no | to_string(@)", r#""true""#),
    ] {
        assert_eq!(value_of(text, &root).as_deref(), Ok(value), "{text}");
    }
}

#[test]
fn whatever_grows_is_refused() {
    let data = whole(&json!({"n": (0..20_000).collect::<Vec<_>>(), "s": "x".repeat(100_000)}).to_string());
    let growing = [
        format!("data{}", " | [@, @]".repeat(40)),
        format!("data{} | length(@)", " | {a: @, b: @}".repeat(40)),
        format!("data.s{}", " | join('', [@, @])".repeat(20)),
        format!("data.s{}", " | to_string([@])".repeat(45)),
        format!("data.n{}", " | [@, @][]".repeat(20)),
        format!("[{}]", ["sort(data.n)"; 20].join(",")),
        format!("data{} | [@ == @, @ == @]", " | [@, @]".repeat(4)),
        format!("{}data{}", "[".repeat(900), "]".repeat(900)),
        format!("data{}", "[*].a".repeat(390)),
        format!("data{}", "[?a]".repeat(200)),
        format!("data{}", ".*".repeat(200)),
        format!("{}data", "!".repeat(1_900)),
    ];
    for text in growing {
        assert_eq!(value_of(&text, &data), Err(FaultKind::OverBudget), "{text}");
    }
    for doubling in [" | [@, @]", " | {a: @, b: @}", " | (@ || @)", " | to_array(@)"] {
        let fault = analyse(&format!("data{}", doubling.repeat(40)), None).err().unwrap();
        assert_eq!(fault.kind, FaultKind::OverBudget, "{doubling}");
    }
    assert!(Reader::new(1_000).read(&json!(vec![0; 100]).to_string()).is_none());
}

#[test]
fn a_miss_has_an_outline_of_what_was_there_even_if_only_a_part_was_read() {
    let json = r#"{"organic": [{"link": "a", "rank": 1}, {"link": "b", "tag": null}], "credits": 1}"#;
    let all = "{organic: [{link: string, rank: number}], credits: number}";
    let cases = [
        ("data.results[:3]", Some(("`results`", all))),
        ("data[0]", Some(("an item at [0]", all))),
        ("data.organic[].url", Some(("`url`", "{link: string, rank: number}"))),
        ("data.organic.link", Some(("`link`", "[{link: string, rank: number}]"))),
        ("data.organic[].rank", None),
        ("data.organic[1].tag", None),
        ("data.results || data.organic", None),
    ];
    for (text, expected) in cases {
        for root in [whole(json), part(json, &analyse(text, None).unwrap().1)] {
            let miss = find(text, &root).unwrap().miss().map(|miss| (miss.sought(), miss.outline()));
            assert_eq!(miss, expected.map(|(sought, there)| (sought.to_owned(), there.to_owned())), "{text}");
        }
    }
    let fault = find("sort_by(data.organic, &likes)", &whole(json)).err().unwrap();
    assert!(fault.problem.ends_with("in vain for `likes`"), "{fault:?}");
    assert!(find("data[?n > 5]", &whole(json)).err().unwrap().problem.contains("backticks"));
}

#[test]
fn a_slip_of_a_name_or_a_type_is_told_from_what_is_merely_missing() {
    let json = r#"{"rows": [{"title": "a", "n": "50", "on": "TRUE", "up": null}, {"title": "b", "n": "5", "tag": 1}]}"#;
    let cases = [
        ("data.rows[?titel != 'a']", Some("did you mean `title`")),
        ("join(',', data.rows[].Title)", Some("did you mean `title`")),
        ("data.rows[?n > `10`]", Some("compares text")),
        ("data.rows[?n != `5`]", Some("compares text")),
        ("data.rows[?on != `true`]", Some("compares text")),
        ("data.rows[?title == `5`]", None),
        ("data.rows[?tag > `0`]", None),
        ("data.rows[?!hidden]", None),
        ("data.rows[?titel || tag]", None),
        ("data.rows[0].up.titles", None),
        ("dta", None),
    ];
    for (text, expected) in cases {
        let parts = analyse(text, None).ok().map(|(_, need)| part(json, &need));
        for root in parts.into_iter().chain([whole(json)]) {
            let mistake = find(text, &root).unwrap().lookups.misses().find_map(|miss| miss.mistake());
            assert_eq!(mistake.is_some(), expected.is_some(), "{text}: {mistake:?}");
            assert!(mistake.unwrap_or_default().contains(expected.unwrap_or_default()), "{text}");
        }
    }
}

#[test]
fn a_schema_refuses_only_what_is_surely_a_mistake() {
    let hit = json!({"type": "object", "additionalProperties": false, "properties": {"url": {"type": "string"}}});
    let results = json!({"type": "array", "items": {"$ref": "#/$defs/hit"}});
    let schema = json!({"type": "object", "properties": {"results": results, "next_page": {}}, "$defs": {"hit": hit}});
    for text in [
        "data.results[:3].url",
        "data.results[].url",
        "data.unlisted.x",
        "data.result || data.results",
        "data.results[0].url[:9]",
    ] {
        assert!(analyse(text, Some(&schema)).is_ok(), "{text}");
    }
    for text in [
        "data.reslts",
        "data.nextPage",
        "data.results.url",
        "data.results[].link",
        "data.results[:3].link",
        "data[0]",
        "other",
    ] {
        assert_eq!(analyse(text, Some(&schema)).err().map(|fault| fault.kind), Some(FaultKind::NeverFound), "{text}");
    }
}

fn any_document(random: &mut Rng, depth: u8) -> Json {
    match random.u8(..if depth == 0 { 4 } else { 14 }) {
        0 => Json::Null,
        1 => random.bool().into(),
        2 => random.u8(..4).into(),
        3 => random.choice(["", "x", "yz"]).unwrap().into(),
        4..9 => (0..random.u8(..4)).map(|_| any_document(random, depth - 1)).collect(),
        _ => ["a", "b", "c"]
            .into_iter()
            .filter_map(|name| Some((name, any_document(random, depth - 1))).filter(|_| random.bool()))
            .collect(),
    }
}

fn any_expression(random: &mut Rng, depth: u8) -> String {
    let forms = [
        "A.a",
        "A.b",
        "A[0]",
        "A[-1]",
        "A[*].a",
        "A[].b",
        "A[]",
        "A[:2]",
        "A[-2:]",
        "A[1:3].a",
        "A[::-1]",
        "A.*",
        "A[?B]",
        "A[?B].b",
        "(A | B)",
        "(A || B)",
        "(A && B)",
        "(!A)",
        "(A == B)",
        "(A < B)",
        "[A, B]",
        "{a: A, b: B}",
        "length(A)",
        "keys(A)",
        "not_null(A, B)",
        "to_array(A)",
        "reverse(A)",
        "map(&B, A)",
        "sort_by(A, &B)",
        "max_by(A, &B)",
        "merge(A, B)",
        "type(A)",
        "to_string(A)",
    ];
    if depth == 0 {
        return random.choice(["@", "@", "a", "b"]).unwrap().to_owned();
    }
    let shallower = random.u8(..depth);
    let [a, b] = [depth - 1, shallower].map(|depth| any_expression(random, depth));
    random.choice(forms).unwrap().replace('A', &a).replace('B', &b)
}

#[test]
fn an_expression_gives_the_same_on_the_parts_that_it_needs_and_no_more_items_than_was_worked_out() {
    let mut random = Rng::with_seed(1);
    let (mut smaller, mut bounded) = (0, 0);
    for _ in 0..30_000 {
        let depth = random.u8(1..5);
        let text = format!("data | {}", any_expression(&mut random, depth));
        let Ok((shape, need)) = analyse(&text, None) else { continue };
        let json = any_document(&mut random, 4).to_string();
        let (whole, part) = (whole(&json), part(&json, &need));
        assert_eq!(value_of(&text, &part), value_of(&text, &whole), "{text} on {json}");
        smaller += usize::from(part.size() < whole.size());
        if let (Ok(found), Some(most)) = (find(&text, &whole), shape.length_max()) {
            assert!(found.value.as_array().is_none_or(|items| items.len() <= most), "{text} on {json}");
            bounded += usize::from(found.value.as_array().is_some());
        }
    }
    assert!(smaller > 1_000 && bounded > 500, "{smaller} and {bounded}");
}
