use toolbooth_compiler::{Options, SourceFile};

use crate::{PROVIDER, build, build_with, messages, open, pricing_at};

const TOOL: &str = r#"title: Look up a word
description: >-
  Gives the meanings of a word,
  with examples.
input_schema:
  type: object
  required: [word]
  additionalProperties: false
  properties:
    word: { type: string }
examples:
  - { title: One word, input: { word: toll } }
request: { method: GET, path: "/words/{word}" }
pricing:
  source: { retrieved_at: 2026-12-01 }
  meters:
    - { unit: request, usd: 0.005 }
"#;

fn with_tool(text: &str) -> toolbooth_compiler::Build {
    build(&[("p/provider.yaml", PROVIDER), ("p/t.yaml", text)])
}

#[test]
fn every_error_is_reported_in_one_run_with_its_file_and_line() {
    let broken = TOOL.replace("title: Look", "titel: Look").replace("word: toll", "word: 7").replace("0.005", "-1");
    let build = build(&[
        ("p/provider.yaml", PROVIDER),
        ("p/t.yaml", &broken),
        ("p/u.yaml", "title: [unclosed\n"),
        ("q/t.yaml", TOOL),
        ("operator.yaml", "tools:\n  p.tt: { enabled: false }\n"),
    ]);
    let expected = [
        "operator.yaml:2: error: The catalog has no `p.tt`. Did you mean `p.t`?",
        "p/t.yaml:1: error: The key `title` is required.",
        "p/t.yaml:1: error: Unknown key `titel`. Did you mean `title`?",
        "p/t.yaml:12: error: The example does not fit the schema",
        "p/t.yaml:17: error: `pricing.meters.0.usd`: -1 must not be negative",
        "p/u.yaml:",
        "q/t.yaml:1: error: q/provider.yaml is missing.",
    ];
    let found = messages(&build);
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.starts_with(b)), "{found:#?}");
    assert!(build.bundle.is_none());
}

#[test]
fn the_way_a_file_was_saved_changes_no_byte() {
    let clean = with_tool(TOOL).bundle.unwrap();
    let saved = [
        TOOL.replace('\n', "\r\n"),
        format!("\u{feff}{TOOL}"),
        format!("\n\n---\n{}", TOOL.trim_end()),
        TOOL.replace("GET", "get"),
        TOOL.replace("0.005", "\"5e-3\""),
        TOOL.replace("2026-12-01", "2026-12-01T00:00:00Z"),
    ];
    for text in saved {
        assert!(with_tool(&text).bundle.as_ref() == Some(&clean), "{text}");
    }
    assert!(build(&[("P/T.YML", TOOL), ("P/Provider.yaml", PROVIDER)]).bundle == Some(clean));
    assert!(messages(&with_tool(&TOOL.replace("2026-12-01", "01/12/2026")))[0].contains("year first"));
}

#[test]
fn only_what_decides_a_charge_changes_the_pricing_version() {
    let version = |text: &str| pricing_at(&open(with_tool(text)), "2027-01-01")["pricing_version"].clone();
    assert_eq!(version(TOOL), version(&TOOL.replace("meanings", "senses")));
    assert_ne!(version(TOOL), version(&TOOL.replace("0.005", "0.006")));
    assert_ne!(version(TOOL), version(&format!("{TOOL}response: {{ empty_when: {{ at: /a, is: empty }} }}")));
}

#[test]
fn production_has_no_sandbox_no_loopback_and_nothing_non_commercial_unless_enabled() {
    let production = |provider: &str, operator: &str| {
        let files = [("p/provider.yaml", provider), ("p/t.yaml", TOOL), ("operator.yaml", operator)];
        build_with(&files, &Options { production: true, ..Options::default() })
    };
    let enabled = "providers: { p: { enabled: true } }";
    let count = |more: &str, operator: &str| open(production(&format!("{PROVIDER}{more}"), operator)).tool_count();
    assert_eq!([count("", ""), count("sandbox: true", ""), count("sandbox: true", enabled)], [1, 0, 0]);
    assert_eq!([count("non_commercial: true", ""), count("non_commercial: true", enabled)], [0, 1]);
    for url in ["http://p.example", "https://127.0.0.1", "https://localhost:1", "https://[::1]"] {
        let build = production(&PROVIDER.replace("https://p.example", url), "");
        assert!(messages(&build)[0].contains("only development builds"), "{url}");
    }
}

#[test]
fn a_node_reaches_a_named_host_only_by_an_address_that_the_operator_chose() {
    let options =
        Options { production: true, private_hosts: "own.example:80, safe.example".parse().ok(), ..Options::default() };
    // It gives the first error, or else the tool's `may_be_private`.
    let check = |url: &str, in_provider: &str, in_tool: &str, overrides: &str| {
        let files = [
            ("p/provider.yaml", PROVIDER.replace("https://p.example", url) + in_provider),
            ("p/t.yaml", format!("{TOOL}{in_tool}")),
            ("operator.yaml", format!("providers: {{ p: {{ {overrides} }} }}")),
        ];
        let checked = toolbooth_compiler::check(&files.map(|(path, text)| SourceFile::new(path, text)), &options);
        let terms = checked.entries().flat_map(|entry| entry.offers.values()).flat_map(|offer| &offer.terms).next();
        let reach = terms.map(|terms| terms.get().parse::<serde_json::Value>().unwrap()["may_be_private"].to_string());
        checked.errors().next().map(|error| error.message.clone()).or(reach).unwrap_or("left out".to_owned())
    };
    let (public, listed) = ("https://p.example", "listed_in: a list");
    let own_address = "base_url: http://own.example";
    let grant = "other_auth: { secret: S, oauth2: { client_id: C, token_url: 'https://safe.example/token' } }";
    let cases = [
        ("http://own.example", "", "", "", r#""base_url":true"#),
        ("http://own.example:81", "", "", "", "plain HTTP"),
        (public, "", "", "", "null"),
        (public, "", own_address, "", "give it as `base_url`"),
        (public, grant, "", "", "give it as `token_url`"),
        (public, grant, "", "token_url: 'https://safe.example/token'", r#""base_url":false,"token_url":true"#),
        ("https://safe.example", grant, own_address, "", r#""base_url":true,"token_url":true"#),
        ("https://safe.example", listed, "", "", "null"),
        ("http://own.example", listed, "", "", "left out"),
        (public, listed, "", "base_url: 'http://own.example'", r#""base_url":true"#),
    ];
    for (url, in_provider, in_tool, overrides, expected) in cases {
        let outcome = check(url, in_provider, in_tool, overrides);
        assert!(outcome.contains(expected), "{url} {in_provider} {in_tool} {overrides}: {outcome}");
    }
}

#[test]
fn a_source_built_to_explode_is_refused() {
    let aliases: String = (1..40).map(|i| format!("a{i}: &a{i} [*a{0}, *a{0}]\n", i - 1)).collect();
    let references: String = (1..60)
        .map(|i| format!("    d{i}: {{ allOf: [$ref: '#/$defs/d{0}', $ref: '#/$defs/d{0}'] }}\n", i - 1))
        .collect();
    let cases = [
        (format!("a0: &a0 [x]\n{aliases}"), "Aliases expand"),
        (format!("a: {}", "[".repeat(100_000)), "limit"),
        (format!("a:\n{}x", "- ".repeat(100_000)), "limit"),
        (
            TOOL.replace("  type: object\n", &format!("  type: object\n  $defs:\n    d0: {{}}\n{references}")),
            "subschemas",
        ),
        (TOOL.replace("{ type: string }", "{ $ref: '#/properties/word' }"), "loop"),
        (TOOL.replace("{ type: string }", "{ $ref: 'https://p.example/word' }"), "remote"),
        ("#".repeat(5 << 20), "over the limit"),
    ];
    for (text, cause) in cases {
        let build = with_tool(&text);
        assert!(build.bundle.is_none() && messages(&build).concat().contains(cause), "{cause}: {:?}", messages(&build));
    }
}

#[test]
fn json_escapes_and_unambiguous_dates_read_as_they_were_meant() {
    let bundle = |title: &str, date: &str| {
        let tool = format!(
            r#"{{"title": "{title}", "description": "D", "input_schema": {{"additionalProperties": false}}, "request": {{"method": "GET", "path": "/"}},
"pricing": {{"effective_from": "{date}", "meters": [{{"unit": "call", "usd": 1}}]}}}}"#
        );
        crate::build(&[("p/provider.yaml", crate::PROVIDER), ("p/t.json", &tool)]).bundle
    };
    let clean = bundle(r"😀 \u005cud83d", "2026-12-01");
    assert!(clean.is_some());
    for date in ["2026/12/01", "1 Dec 2026", "December 1, 2026"] {
        assert!(bundle(r"\ud83d\ude00 \\ud83d", date) == clean, "{date}");
    }
    assert!(bundle("T", "01/12/2026").is_none() && bundle("T", "01/12/26").is_none());
}
