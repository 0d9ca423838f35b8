//! What a caller is told, by each way in.

use futures::future::join;
use serde_json::{Value, json};
use toolbooth_testbed::Fate;

use super::{ADMIN, Bench, request, tool_call};

fn content(bench: &Bench, name: &str, arguments: &Value) -> Value {
    bench.send(tool_call(&bench.owner, name, arguments)).text("/result/content/0/text").parse().unwrap()
}

#[test]
fn http_and_mcp_tell_of_the_same_run_with_its_numbers_as_they_were_written() {
    let bench = Bench::new(&[]);
    let run = bench.send(request(&bench.owner, "POST", "/v1/invoke", &bench.call).with("idempotency-key", "k")).body;
    assert_eq!(run["output"].to_string(), r#"{"n":1.10}"#);
    let mut call = bench.call.clone();
    call["idempotency_key"] = json!("k");
    let replay = content(&bench, "invoke_tool", &call);
    assert_eq!(
        [&replay["run_id"], &replay["output"], &replay["replayed"]],
        [&run["run_id"], &run["output"], &json!(true)]
    );
    let path = format!("/v1/runs/{}", run["run_id"].as_str().unwrap());
    assert_eq!(content(&bench, "get_run", &json!({"run_id": run["run_id"]})), bench.get(&bench.owner, &path).body);
}

#[test]
fn a_message_from_another_release_is_refused_before_any_write_and_can_be_sent_again() {
    let bench = Bench::new(&[]);
    bench.world.fate.set(("ACCOUNTS", Fate::OtherRelease));
    let refusal = bench.ask(&bench.owner, "POST", "/v1/invoke", bench.call.clone());
    assert_eq!((refusal.status, &refusal.body["error"]["details"]["retryable"]), (503, &json!(true)));
    bench.world.fate.take();
    assert_eq!(bench.get(&bench.owner, "/v1/runs").body["runs"], json!([]));
}

#[test]
fn a_purchase_whose_answer_is_lost_names_the_key_that_makes_its_retry_safe() {
    for (path, wrap) in [("/v1/invoke", false), ("/v1/batches", true)] {
        let bench = Bench::new(&[]);
        let body = if wrap { json!({"calls": [bench.call], "max_total_usd": "1"}) } else { bench.call.clone() };
        // A batch first has its key checked, which this isolate then remembers.
        content(&bench, "find_tools", &json!({"query": "count"}));
        bench.world.fate.set(("ACCOUNTS", Fate::AnswerLost));
        let key = bench.ask(&bench.owner, "POST", path, body.clone()).text("/error/details/idempotency_key");
        bench.world.fate.take();
        let retry = bench.send(request(&bench.owner, "POST", path, &body).with("idempotency-key", &key));
        assert_eq!((&retry.body["replayed"], bench.world.provider_calls.borrow().len()), (&json!(true), 1), "{path}");
    }
}

#[test]
fn a_model_that_hangs_up_gets_its_run_when_it_asks_again_and_a_new_one_after_that() {
    let bench = Bench::new(&[]);
    bench.world.provider_ms.set(1_000);
    let mut first = tool_call(&bench.owner, "invoke_tool", &bench.call);
    let caller = first.caller();
    let hanging_up = async {
        bench.edge.sleep(100).await;
        drop(caller);
    };
    bench.run(join(bench.serve(&bench.edge, first), hanging_up));
    bench.pass(2_000);
    assert_eq!([(); 2].map(|()| content(&bench, "invoke_tool", &bench.call)["replayed"].clone()), [true, false]);
}

#[test]
fn a_wait_is_as_long_as_its_caller_asks_or_a_models_host_allows() {
    let bench = Bench::new(&[]);
    bench.world.provider_ms.set(29_000);
    let invoke = || request(&bench.owner, "POST", "/v1/invoke", &bench.call);
    let cases = [
        (invoke(), 25_000),
        (invoke().with("prefer", "respond-async, WAIT = \"3\""), 3_000),
        (invoke().with("prefer", "wait=soon"), 25_000),
        (invoke().with("prefer", "wait=999"), 29_000),
        (tool_call(&bench.owner, "invoke_tool", &bench.call), 4_500),
    ];
    for (request, expected_ms) in cases {
        let start = bench.edge.now();
        bench.send(request);
        assert!((expected_ms - 10..expected_ms + 10).contains(&bench.edge.now().since(start)), "{expected_ms}");
    }
}

#[test]
fn a_bug_is_logged_with_its_cause_and_answered_with_only_an_id() {
    let bench = Bench::new(&[]);
    let error = bench.edge.bug("the cause");
    let id = error.details["error_id"].as_str().unwrap();
    assert!(bench.world.log.borrow().last().is_some_and(|line| line.contains(id) && line.contains("the cause")));
    assert_eq!(error.code.http_status(), 500);
    assert!(!toolbooth_wire::json::text(&error).contains("the cause"));
}

#[test]
fn a_tool_that_is_disabled_stops_everywhere_even_with_the_directory_down() {
    let bench = Bench::new(&[]);
    let [warm, cold] = [(); 2].map(|()| bench.testbed.new_isolate());
    let status =
        |isolate| bench.run(bench.serve(isolate, request(&bench.owner, "POST", "/v1/invoke", &bench.call))).status;
    assert_eq!(status(&warm), 200);
    bench.ask(ADMIN, "PUT", "/admin/v1/disabled/p", json!({}));
    assert_eq!(status(&bench.edge), 409);
    bench.world.fate.set(("DIRECTORY", Fate::Lost));
    bench.pass(55_000);
    assert_eq!([status(&warm), status(&cold)], [409, 409]);
}

#[test]
fn an_account_that_has_lost_a_tools_terms_is_sent_them_again() {
    let bench = Bench::new(&[]);
    let invoke = || {
        bench.world.messages.take();
        assert_eq!(bench.ask(&bench.owner, "POST", "/v1/invoke", bench.call.clone()).text("/status"), "COMPLETED");
        bench.world.messages.take().into_iter().filter(|binding| *binding == "ACCOUNTS").count()
    };
    assert_eq!([invoke(), invoke()], [1, 1]);
    for account in bench.testbed.objects().iter().filter(|object| object.address.binding == "ACCOUNTS") {
        account.sql.run("DELETE FROM terms", &[]).unwrap();
        account.crash(0);
    }
    assert_eq!([invoke(), invoke()], [2, 1]);
    assert_eq!(bench.world.provider_calls.borrow().len(), 4);
}

#[test]
fn an_invoke_by_mcp_is_one_message_and_an_ended_key_is_challenged_whatever_is_wrong_with_it() {
    let bench = Bench::new(&[]);
    let (key, key_id) = bench.new_key(&["invoke"]);
    bench.world.messages.take();
    assert_eq!(bench.send(tool_call(&key, "invoke_tool", &bench.call)).body["result"]["isError"], false);
    assert_eq!(bench.world.messages.take().iter().filter(|binding| **binding == "ACCOUNTS").count(), 1);

    bench.ask(&bench.owner, "DELETE", &format!("/v1/keys/{key_id}"), Value::Null);
    for arguments in [bench.call.clone(), json!({"wait": "soon"}), json!({}), json!("text")] {
        assert_eq!(bench.send(tool_call(&key, "invoke_tool", &arguments)).status, 401, "{arguments}");
    }
}
