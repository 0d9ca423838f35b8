//! What callers send: JSON bodies and tokens.

use futures::FutureExt;
use serde_json::Value;
use toolbooth_auth::secrets::{Kind, Secrets};
use toolbooth_jmespath::{self as jmespath, Analysis, Budget, Expression, Reader, Shape};
use toolbooth_oauth::{Parameters, client::Client, token};
use toolbooth_wire::{
    Usd,
    batch::{BatchRequest, Step},
    invoke::InvokeRequest,
    json::{self, Body, Input, InputPlace},
};

pub fn request(bytes: &[u8]) {
    batch(bytes);
    let whole = json::parse_body(bytes);
    let Ok(body) = Body::parse(bytes, Some(InputPlace::CALL)) else {
        assert!(whole.is_err(), "setting the input apart spoiled the body");
        return;
    };
    if let Ok(request) = InvokeRequest::from_body(&body.fields) {
        request.fingerprint();
    }
    let (Ok(mut whole), Ok(Input::Whole(input))) = (whole, body.input.parse()) else { return };
    let sent = whole.get_mut("input").map(Value::take).unwrap_or_default();
    assert_eq!(whole, body.fields);
    if !sent.is_null() && !sent.is_string() {
        assert_eq!(sent, input);
    }
    let written = json::text(&input);
    assert!(json::same(&json::parse(&written).unwrap(), &input), "it does not survive being stored");
    if let Ok(amount) = serde_json::from_str::<Usd>(&written) {
        assert_eq!(amount.to_string().parse(), Ok(amount));
    }
}

fn batch(bytes: &[u8]) -> Option<()> {
    let body = Body::parse(bytes, Some(InputPlace::BATCH)).ok()?;
    let mut request: BatchRequest = json::decode(&body.fields).ok()?;
    if let Some(job) = request.take_job(&body.input).ok()? {
        let mut calls = job.steps.iter().flat_map(Step::calls);
        return calls.try_for_each(|call| request.read_step_call(&call).ok().map(drop));
    }
    for call in request.take_calls(&body.input).ok()? {
        request.read_call(call).ok()?;
    }
    Some(())
}

/// The first line is an expression, and the rest is the JSON that it calls `data`.
pub fn expression(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (expression, json) = text.split_once('\n').unwrap_or((&text, "null"));
    let (Ok(expression), Some(whole)) = (Expression::parse(expression), Reader::new(1 << 20).read(json)) else {
        return;
    };
    let value_on = |data: jmespath::Value| {
        let root = jmespath::Value::object(vec![("data".into(), data)]);
        let found = expression.evaluate(&root, &mut Budget::default()).ok()?;
        found.lookups.misses().for_each(|miss| drop((miss.outline(), miss.mistake())));
        found.value.to_json(1 << 20)
    };
    let on_whole = value_on(whole);
    let mut analysis = Analysis::default();
    analysis.define("data", Some(Shape::document(0, None)));
    if on_whole.is_none() || analysis.follow(&expression).and_then(|shape| analysis.keep(&shape)).is_err() {
        return;
    }
    let need = analysis.take_need(0).unwrap_or_default();
    let part = Reader::new(usize::MAX).read_part(json.as_bytes(), &need, &async || ()).now_or_never().flatten();
    assert_eq!(part.and_then(value_on), on_whole, "it gives something else on the parts that it needs");
}

pub fn tokens(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let secrets = Secrets::new("fuzz").unwrap();
    let (key, _) = secrets.mint(Kind::Key, "acct_0123456789abcdef", "key_0123456789abcdef", [1; 16]);
    let mut changed = key.clone().into_bytes();
    changed.iter_mut().zip(bytes).for_each(|(byte, change)| *byte ^= change);
    let changed = String::from_utf8_lossy(&changed);
    assert_eq!(secrets.verify(&changed).is_some(), changed == key, "a forgery was accepted");

    // The fuzzer cannot find a signature, so it is given one to reach what lies behind.
    secrets.verify(&secrets.sign("api key", &text));
    assert!(secrets.unseal("a", "p", &text).is_none());
    assert!(Client::registered(&secrets, &text).is_err());
    let form = Parameters::parse(bytes);
    token::client_id(&secrets, &form, Some(&text)).ok();
    token::offer(&secrets, &form, "client", "https://gateway.invalid").ok();
}
