//! One isolate's memory, among those who send to it.

use futures::{channel::mpsc, future::join_all};
use serde_json::json;
use toolbooth_platform::Body;
use toolbooth_testbed::{Process, TestRequest};
use toolbooth_wire::limits::{BODY_BYTES_MAX, BODY_READ_S_MAX};

use super::{Bench, ORIGIN};

fn quote(token: &str, body: Body) -> TestRequest {
    TestRequest::streaming("POST", &format!("{ORIGIN}/v1/quote"), body)
        .with("authorization", &format!("Bearer {token}"))
}

fn padded_to(bytes: usize) -> Body {
    let text = json!({"tool_id": "p.count", "input": {}}).to_string();
    format!("{text}{}", " ".repeat(bytes.saturating_sub(text.len()))).into()
}

#[test]
fn a_body_is_refused_just_past_its_limit_whether_or_not_it_says_its_length() {
    let bench = Bench::new(&[]);
    for (bytes, expected) in [(BODY_BYTES_MAX, 200), (BODY_BYTES_MAX + 1, 413)] {
        assert_eq!(bench.send(quote(&bench.owner, padded_to(bytes))).status, expected);
        let announced = quote(&bench.owner, padded_to(bytes)).with("content-length", &bytes.to_string());
        assert_eq!(bench.send(announced).status, expected);
    }
}

#[test]
fn an_account_whose_large_bodies_never_come_uses_up_its_own_share_and_no_others() {
    let bench = Bench::new(&[]);
    let (_, other) = bench.new_account();
    let (_writers, silent): (Vec<_>, Vec<_>) = (0..20).map(|_| mpsc::unbounded()).unzip();
    for body in silent {
        let request = quote(&bench.owner, Body::Channel(body)).with("content-length", &BODY_BYTES_MAX.to_string());
        let serving = crate::serve(bench.edge.clone(), Box::new(request), bench.testbed.background());
        bench.world.scheduler.spawn(Process::default(), async { drop(serving.await) });
    }
    bench.pass(1);
    let statuses = |bytes: usize| {
        let asking = [&bench.owner, &other].map(|token| bench.serve(&bench.edge, quote(token, padded_to(bytes))));
        bench.run(join_all(asking)).iter().map(|answer| answer.status).collect::<Vec<_>>()
    };
    assert_eq!([statuses(100), statuses(BODY_BYTES_MAX)], [[200, 200], [503, 200]]);
    bench.pass(BODY_READ_S_MAX * 1_000);
    assert_eq!(statuses(BODY_BYTES_MAX), [200, 200]);
}
