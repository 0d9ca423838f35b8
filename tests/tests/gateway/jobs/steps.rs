//! How values pass from step to step.

use serde_json::{Value, json};
use toolbooth_tests::{Reply, Script, assert_has, catalog::merged, unique};

use super::{account, call, ended, path, replying, run, send, sent};

#[tokio::test]
async fn a_value_passes_on_exactly_and_no_input_or_reply_is_read_as_an_expression() {
    let account = account().await;
    let first = Script::new([Reply::json(
        r#"{"id": 12345678901234567890123, "wei": 0.10, "next": "data.secret", "big": "x"}"#,
    )]);
    let second = replying(json!({"ok": true}));
    let bind = json!({"/data/ids/0": "a.id", "/data/ids/1": "sum([a.wei, data.more])", "/data/text": "a.next", "/data/none": "data.none"});
    let steps = [
        call(&account, "mock.flat", &first, json!({"id": "a", "select": ["/id", "/wei", "/next"]})).await,
        call(&account, "mock.flat", &second, json!({"id": "b", "input": {"data": {"fixed": "a.id"}}, "bind": bind}))
            .await,
    ];
    let job = run(
        &account,
        json!({"steps": steps, "data": {"secret": "s", "more": 0.2, "none": null}, "output": "[a, b.ok]"}),
    )
    .await
    .ok();
    assert_eq!(
        sent(&second)[0].to_string(),
        r#"{"fixed":"a.id","ids":[12345678901234567890123,0.3],"text":"data.secret"}"#
    );
    assert_eq!(job["output"].to_string(), r#"[{"id":12345678901234567890123,"wei":0.10,"next":"data.secret"},true]"#);
    let step = json!({"status": "COMPLETED", "counts": {"COMPLETED": 1}, "charge_usd": "0.01", "errors": []});
    assert_has!(job, {"status": "COMPLETED", "total_charge_usd": "0.02", "steps": [step, step], "calls": [], "hints": []});

    let listed = account.get(&format!("{}?include_calls=true", path(&job))).await;
    assert_has!(listed["calls"], [{"index": 0, "step": "a", "item": 0, "run_id": job["steps"][0]["run_id"]}, {"step": "b", "output": {"ok": true}}]);
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn each_item_has_its_fallbacks_and_keeps_its_place() {
    let account = account().await;
    let found = |email: &str| [Reply::json(json!({"email": email})).after_ms(100)];
    let first = Script::new([]).on("a", found("a@one")).on("b", [Reply::json("{}")]).on("*", [Reply::ok().status(500)]);
    let second = Script::new([]).on("b", found("b@two")).on("c", found("c@two")).on("*", [Reply::ok().status(404)]);
    let verifier = replying(json!({"valid": true}));
    let bind = json!({"/step": "item.name"});
    let fallback = call(&account, "mock.by_step", &second, json!({"bind": bind})).await;
    let find = json!({"id": "find", "for_each": "data", "when": "!item.skip", "bind": bind, "fallbacks": [fallback]});
    let verify = json!({"id": "verify", "for_each": "find", "when": "item.output.email", "bind": {"/data": "item.output.email"}});
    let steps =
        [call(&account, "mock.by_step", &first, find).await, call(&account, "mock.flat", &verifier, verify).await];
    let data = json!([{"name": "a"}, {"name": "b"}, {"name": "x", "skip": true}, {"name": "c"}, {"name": "d"}]);
    let output = "verify[].[item.item.name, item.status, item.output.email, status, output.valid, type(run_id)]";
    let job = run(&account, json!({"steps": steps, "data": data, "output": output})).await.ok();

    let expected = json!([
        ["a", "COMPLETED", "a@one", "COMPLETED", true, "string"],
        ["b", "COMPLETED", "b@two", "COMPLETED", true, "string"],
        ["x", "SKIPPED", null, "SKIPPED", null, "null"],
        ["c", "COMPLETED", "c@two", "COMPLETED", true, "string"],
        ["d", "FAILED", null, "SKIPPED", null, "null"],
    ]);
    assert_eq!(job["output"], expected);
    assert!(second.seen_at("a").is_empty() && first.seen_at("x").is_empty());
    assert_has!(job["steps"][0], {"counts": {"COMPLETED": 4, "FAILED": 3, "SKIPPED": 1}, "empty": 1, "errors": [{"details": {"index": 4}}]});
    assert_has!(job, {"status": "COMPLETED", "total_charge_usd": "0.06"});
}

#[tokio::test]
async fn no_fallback_follows_a_write_that_may_have_happened_and_resuming_does_not_repeat_it() {
    let (account, write, other) = (account().await, Script::new([Reply::ok().status(500)]), replying(json!({})));
    let fallback = call(&account, "mock.flat", &other, json!({})).await;
    let steps = [call(&account, "mock.write", &write, json!({"id": "send", "fallbacks": [fallback]})).await];
    let job = run(&account, json!({"steps": steps})).await.ok();
    let again = run(&account, json!({"steps": steps, "resume": job["batch_id"]})).await.ok();
    for job in [job, again] {
        assert_has!(job, {"status": "FAILED", "steps": [{"errors": [{"hints": [{"code": "CHECK_BEFORE_RETRY"}]}]}]});
    }
    assert_eq!((write.seen().len(), other.seen().len()), (1, 0));
}

#[tokio::test]
async fn pages_are_followed_to_the_last_or_the_limit_or_a_cursor_that_comes_again() {
    let account = account().await;
    let cases: [(&[Option<&str>], u32, usize); 3] =
        [(&[Some("b"), Some("c"), None], 9, 3), (&[Some("b"), Some("c"), None], 2, 2), (&[Some("b")], 9, 2)];
    for (cursors, pages, expected) in cases {
        let script = Script::new(cursors.iter().zip(0..).map(|(next, n)| Reply::json(json!({"n": n, "next": next}))));
        let step = call(&account, "mock.cursor", &script, json!({"id": "all", "pages": pages})).await;
        let job = run(&account, json!({"steps": [step], "output": "length(all[].n)"})).await.ok();
        assert_has!(job, {"status": "COMPLETED", "output": expected});
        let asked: Vec<Value> = script.seen().iter().map(|seen| seen.json()["cursor"].clone()).collect();
        assert_eq!(asked, [json!(null), json!("b"), json!("c")][..expected]);
    }

    let script = Script::new([
        Reply::json(r#"{"n": 1, "next": "b"}"#),
        Reply::json(r#"{"n": 1, "next": "b"}"#),
        Reply::json(r#"{"n": 2}"#),
    ]);
    let step = call(
        &account,
        "mock.cursor",
        &script,
        json!({"id": "all", "pages": 5, "for_each": "data", "bind": {"/data": "item"}}),
    )
    .await;
    let job =
        run(&account, json!({"steps": [step], "data": ["x", "y"], "output": "all[].[item, output[].n]"})).await.ok();
    assert_eq!(job["output"], json!([["x", [1, 2]], ["y", [1, 2]]]));
}

#[tokio::test]
async fn steps_that_read_nothing_of_each_other_run_side_by_side() {
    let (account, held, last) = (account().await, Script::new([Reply::ok().held()]), replying(json!({})));
    let steps = [
        call(&account, "mock.flat", &held, json!({"id": "many", "for_each": "data"})).await,
        call(&account, "mock.seven", &held, json!({"id": "one", "input": {"data": "one"}})).await,
        call(&account, "mock.free", &last, json!({"id": "last", "bind": {"/data": "[length(many), one.ok]"}})).await,
    ];
    let job = send(&account, &unique(), 0, &json!({"steps": steps, "data": [1, 2, 3]})).await;
    assert_eq!(job.status, 202);
    held.until_seen("", 4).await;
    let running =
        json!([{"status": "RUNNING", "counts": {"RUNNING": 3}}, {"status": "RUNNING"}, {"status": "WAITING"}]);
    assert_has!(account.get(&path(&job)).await, {"held_usd": "0.1", "steps": running});
    held.release();
    assert_has!(ended(&account, &job).await, {"status": "COMPLETED", "output": {}});
    assert_eq!(sent(&last), [json!([3, true])]);
}

#[tokio::test]
async fn what_needs_a_skipped_step_is_skipped_and_what_can_do_without_it_runs() {
    let (account, script) = (account().await, replying(json!({"n": 1})));
    let step = async |more| call(&account, "mock.flat", &script, more).await;
    let steps = [
        step(json!({"id": "a", "when": "data.wanted"})).await,
        step(json!({"id": "b", "bind": {"/data": "a.n"}})).await,
        step(json!({"id": "c", "for_each": "a.list"})).await,
        step(json!({"id": "d", "bind": {"/data": "a.n || 'none'"}})).await,
    ];
    let job = run(&account, json!({"steps": steps, "data": {"wanted": false}})).await.ok();
    assert_eq!(job.each("/steps", "status"), ["SKIPPED", "SKIPPED", "SKIPPED", "COMPLETED"]);
    assert_has!(job, {"status": "COMPLETED", "output": {"n": 1}, "hints": []});
    assert_eq!(sent(&script), ["none"]);

    // A step's own mistake is not put down to the step that was skipped.
    for (more, status) in [
        (json!({"when": "length(a.list) > `0`"}), "SKIPPED"),
        (json!({"for_each": "reverse(a.list)"}), "SKIPPED"),
        (json!({"bind": {"/data": "abs(a.n)"}}), "SKIPPED"),
        (json!({"bind": {"/data": "a.n || d.count"}}), "FAILED"),
        (json!({"bind": {"/data": "a.n || join(',', d)"}}), "FAILED"),
        (json!({"for_each": "[a || d]", "bind": {"/data": "item.count"}}), "FAILED"),
    ] {
        let last = step(merged(json!({"id": "e"}), more.clone())).await;
        let job = json!({"steps": [steps[0], steps[3], last], "data": {"wanted": false}});
        assert_eq!(run(&account, job).await.ok()["steps"][2]["status"], status, "{more}");
    }
}

#[tokio::test]
async fn a_slip_in_what_chooses_or_fills_the_calls_makes_none_and_a_name_that_no_item_has_gets_a_hint() {
    let people = json!({"people": [{"name": "Ann", "unsubscribed": true, "seats": "50", "keen": "false"}]});
    let (account, list, write) = (account().await, replying(people), replying(json!({})));
    let job = async |more: &Value| {
        let send = merged(json!({"id": "send", "for_each": "list.people"}), more.clone());
        let steps = [
            call(&account, "mock.flat", &list, json!({"id": "list"})).await,
            call(&account, "mock.write", &write, send).await,
        ];
        run(&account, json!({"steps": steps})).await.ok()
    };
    for (more, words) in [
        (json!({"when": "!item.unsubscibed"}), "did you mean `unsubscribed`"),
        (json!({"for_each": "list.people[?Name != 'Ann']"}), "did you mean `name`"),
        (json!({"when": "item.seats != `50`"}), "compares text"),
        (json!({"when": "item.keen"}), "not a boolean"),
        (json!({"bind": {"/data": "join(', ', list.people[].title)"}}), "in vain for `title`"),
    ] {
        let failed = job(&more).await;
        assert!(failed.str("/steps/1/errors/0/message").contains(words), "{}", failed.text());
    }
    assert!(write.seen().is_empty());
    for more in [json!({"when": "!item.bounced"}), json!({"bind": {"/data": "[item.name, item.bounced]"}})] {
        assert!(job(&more).await.str("/hints/0/message").contains("never found `bounced`"), "{more}");
    }
    assert_eq!(write.seen().len(), 2);
}

#[tokio::test]
async fn a_job_that_stopped_halfway_says_what_was_there_and_is_mended_for_the_price_of_the_rest() {
    let account = account().await;
    let search = replying(json!({"organic": [{"link": "a", "rank": 1}, {"link": "b"}], "credits": 1}));
    let (read, sum_up) = (replying(json!({"title": "T"})), replying(json!({"text": "S"})));
    let job = async |list: &str, url: &str, title: &str, output: &str, resume: &Value| {
        let steps = [
            call(&account, "mock.flat", &search, json!({"id": "search"})).await,
            call(&account, "mock.flat", &read, json!({"id": "pages", "for_each": list, "bind": {"/data": url}})).await,
            call(&account, "mock.flat", &sum_up, json!({"id": "summary", "bind": {"/tag": title}})).await,
        ];
        run(&account, json!({"steps": steps, "data": sum_up.tag, "output": output, "resume": resume})).await.ok()
    };
    let tag = "pages[0].output.title && data";
    let attempts = [
        (
            ["search.results", "item.link", tag, "summary"],
            "0.01",
            "/steps/1/errors/0",
            "`results`. There was {organic: [{link: string, rank: number}], credits: number}",
        ),
        (
            ["search.organic[0]", "item.link", tag, "summary"],
            "0",
            "/steps/1/errors/0",
            "gave an object, and must give an array",
        ),
        (
            ["search.organic", "item.url", tag, "summary"],
            "0",
            "/steps/1/errors/0",
            "`url`. There was {link: string, rank: number}",
        ),
        (
            ["search.organic", "item.link", "pages[0].output", "summary"],
            "0.02",
            "/steps/2/errors/0",
            "`pages[0].output`, gave {title: string}",
        ),
        (["search.organic", "item.link", tag, "summary.txt"], "0.01", "/error", "`txt`. There was {text: string}"),
    ];
    let mut last = Value::Null;
    for ([list, url, title, output], charge, at, words) in attempts {
        let failed = job(list, url, title, output, &last).await;
        assert_has!(failed, {"status": "FAILED", "total_charge_usd": charge, "hints": [{"code": "RESUME_JOB"}]});
        assert!(failed.str(&format!("{at}/message")).contains(words), "{}", failed.text());
        last = failed["batch_id"].clone();
    }
    let hollow = job("search.organic", "item.link", tag, "pages[].{t: output.titel}", &last).await;
    assert!(
        hollow.str("/hints/0/message").contains("never found `titel`. There was {title: string}"),
        "{}",
        hollow.text()
    );
    let mended = job("search.organic", "item.link", tag, "summary.text", &last).await;
    assert_has!(mended, {"status": "COMPLETED", "total_charge_usd": "0", "output": "S", "steps": [{"reused": 1}, {"reused": 2}, {"reused": 1}]});
    assert_eq!([&search, &read, &sum_up].map(|script| script.seen().len()), [1, 2, 1]);
}

#[tokio::test]
async fn an_earlier_run_is_free_but_only_for_one_who_may_read_it() {
    let (account, script) = (account().await, replying(json!({"n": 7, "other": 1})));
    let earlier = account.invoke("mock.flat", script.input()).await.ok();
    let job = json!({"steps": [{"id": "a", "run_id": earlier["run_id"], "select": ["/n"]}]});
    assert_has!(run(&account, job.clone()).await.ok(), {"total_charge_usd": "0", "steps": [{"reused": 1, "run_id": earlier["run_id"]}]});
    assert_eq!(run(&account, job.clone()).await["output"], json!({"n": 7}));
    run(&account.agent(json!({})).await.0, job.clone()).await.refused(404, "RUN_NOT_FOUND");
    account.delete(&format!("/v1/runs/{}/result", earlier.str("/run_id"))).await.ok();
    run(&account, job).await.refused(404, "NO_RESULT");
}
