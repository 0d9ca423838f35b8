//! The streaming reader against a parser that builds the tree, with the stream cut at random.

use fastrand::Rng;
use futures::FutureExt;
use serde_json::{Value, json};
use toolbooth_terms::{
    Terms,
    reply::{Content, Intake, Reply, part},
};
use toolbooth_wire::{invoke::InvokeRequest, run::PartQuery};

use crate::{at, open, priced, pricing_at};

const KEYS: [&str; 4] = ["a", "0", "é/~", "\"\n"];

fn terms() -> Terms {
    let used = json!({"sum": [{"reply": "/a/a"}, {"reply_count": "/a/0"}]});
    let catalog = open(priced(json!({}), json!({"meters": [{"unit": "unit", "usd": 1, "used": used, "max": 1}]})));
    let call = json!({"tool_id": "p.t", "input": {}, "pricing_version": pricing_at(&catalog, "2027-01-01")["pricing_version"]});
    let request = InvokeRequest::from_body(&call).unwrap();
    at("2027-01-01", |live| catalog.tool("p.t").unwrap().admit(request, &[], live)).unwrap().priced.terms.clone()
}

fn value(random: &mut Rng, depth: u8) -> Value {
    match random.u8(..if depth == 0 { 3 } else { 9 }) {
        0 => random.choice(["0", "-1.5e3", "90071992547409931", "null", "true"]).unwrap().parse().unwrap(),
        1 | 2 => json!(random.choice(["", "7", "]}\\", "日本\u{1}"]).unwrap()),
        3 | 4 => (0..random.u8(..4)).map(|_| value(random, depth - 1)).collect(),
        _ => (0..random.u8(..6)).map(|_| (random.choice(KEYS).unwrap(), value(random, depth - 1))).collect(),
    }
}

fn stream(terms: &Terms, secret: Option<&str>, mut bytes: &[u8], random: &mut Rng) -> (Reply, Vec<u8>) {
    let mut intake = Intake::new(terms, secret.as_slice(), 200, |_| Some("text/json".to_owned()));
    let mut stored = Vec::new();
    while !bytes.is_empty() {
        let piece;
        (piece, bytes) = bytes.split_at(random.usize(1..=bytes.len().min(9)));
        stored.extend(intake.push(piece).unwrap());
    }
    let (reply, last) = intake.finish().unwrap();
    (reply, [stored, last].concat())
}

#[test]
fn a_scan_finds_what_a_parser_finds() {
    let terms = terms();
    let mut found = 0;
    for seed in 0..4_000 {
        let random = &mut Rng::with_seed(seed);
        let tree = value(random, 4);
        let mut text = if random.bool() { format!("{tree:#}") } else { tree.to_string() }.into_bytes();
        if let Some(byte) = text.get_mut(random.usize(..200)).filter(|byte| byte.is_ascii()) {
            *byte = random.choice(*b"{}[],:\"\\0-e. x").unwrap();
        }
        let (reply, stored) = stream(&terms, None, &text, random);
        let parsed = serde_json::from_slice::<Value>(&text);
        assert_eq!((reply.content == Content::Json, &stored), (parsed.is_ok(), &text), "seed {seed}");
        let Ok(tree) = parsed else { continue };

        let size = |value: &Value| value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len()));
        assert_eq!(reply.count(&"/a/0".to_owned().try_into().unwrap()), tree.pointer("/a/0").and_then(size), "{seed}");
        let pointer = random.choice(["", "/a", "/0", "/é~1~0", "/a/0", "/0/1"]).unwrap();
        let query = PartQuery { pointer: Some(pointer.to_owned()), offset: Some(0), ..PartQuery::default() };
        let cut = part::cut(Content::Json, &text, &query, async || ())
            .now_or_never()
            .unwrap()
            .ok()
            .map(|part| part.value.get().parse::<Value>().unwrap());
        assert_eq!(cut.as_ref(), tree.pointer(pointer), "seed {seed}");
        found += usize::from(cut.is_some());
    }
    assert!(found > 500, "{found}");
}

#[test]
fn a_credential_is_redacted_in_any_spelling_wherever_the_pieces_break() {
    let terms = terms();
    let secret = "sk-a/b+c=\"d";
    for seed in 0..2_000 {
        let random = &mut Rng::with_seed(seed);
        let spelled: String = (secret.bytes())
            .map(|byte| match random.u8(..4) {
                0 => format!("%{byte:02X}"),
                1 => format!("\\u{byte:04x}"),
                _ => char::from(byte).to_string(),
            })
            .collect();
        let before = random.choice(["", "sk-a", "%", "\\n", "s"]).unwrap();
        let (_, stored) = stream(&terms, Some(secret), format!("{before}{spelled}{spelled}sk-").as_bytes(), random);
        assert_eq!(String::from_utf8(stored).unwrap(), format!("{before}[REDACTED][REDACTED]sk-"), "seed {seed}");
    }
}
