//! Files pass from step to step by reference.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use toolbooth_tests::{Reply, Script, assert_has};

use super::{account, call, open, replying, run, sent};

fn noise(length: usize) -> Vec<u8> {
    std::iter::repeat_with(|| fastrand::u8(..)).take(length).collect()
}

#[tokio::test]
async fn a_result_goes_into_a_file_input_whole_and_into_the_output_as_a_link() {
    let account = account().await;
    for (content_type, bytes) in [("audio/mpeg", noise(2_000_000)), ("text/csv", b"a,b\n1,2\n".to_vec())] {
        let (speaker, listener) = (Script::new([Reply::bytes(content_type, bytes.clone())]), replying(json!({})));
        let steps = [
            call(&account, "mock.flat", &speaker, json!({"id": "speech"})).await,
            call(&account, "mock.raw", &listener, json!({"id": "heard", "bind": {"/audio": "speech"}})).await,
        ];
        let job = run(&account, json!({"steps": steps, "output": "speech"})).await.ok();
        assert_has!(job, {"status": "COMPLETED"});
        let seen = &listener.seen()[0];
        assert!(seen.body == bytes && seen.headers["content-type"].to_str().unwrap().starts_with(content_type));
        assert!(open(&job["output"]).await.ok().bytes == bytes);
    }
}

#[tokio::test]
async fn base64_in_a_result_passes_by_reference_whether_or_not_its_contract_names_it() {
    let account = account().await;
    let images = [noise(3_000_000), noise(2_000)];
    let reply = json!({"images": images.iter().map(|bytes| json!({"data": BASE64_STANDARD.encode(bytes)})).collect::<Vec<_>>()});
    for (tool_id, content_type) in [("mock.draws", "image/png"), ("mock.flat", "application/octet-stream")] {
        let (painter, viewer) = (replying(reply.clone()), replying(json!({})));
        let steps = [
            call(&account, tool_id, &painter, json!({"id": "drawn"})).await,
            call(
                &account,
                "mock.raw",
                &viewer,
                json!({"id": "seen", "for_each": "drawn.images", "bind": {"/audio": "item.data"}}),
            )
            .await,
        ];
        let job = run(&account, json!({"steps": steps, "output": "drawn.images[].data"})).await.ok();
        assert!(job["status"] == "COMPLETED" && job.bytes.len() < 3_000, "{}", job.text());
        for (bytes, link) in images.iter().zip(job.list("/output")) {
            assert!(
                viewer.seen().iter().any(|seen| seen.body == *bytes && seen.headers["content-type"] == content_type)
            );
            assert!(open(link).await.ok().bytes == *bytes);
        }
        account.delete(&format!("/v1/runs/{}/result", job.str("/steps/0/run_id"))).await.ok();
        open(&job["output"][0]).await.refused(404, "NO_RESULT");
    }
}

#[tokio::test]
async fn a_declared_file_is_a_link_unless_an_input_takes_it_as_text() {
    let account = account().await;
    let (painter, viewer) = (replying(json!({"images": [{"data": "AQID"}]})), replying(json!({})));
    let drawn = call(&account, "mock.draws", &painter, json!({"id": "drawn"})).await;
    let shown = run(&account, json!({"steps": [drawn]})).await.ok();
    assert_eq!(open(&shown["output"]["images"][0]["data"]).await.ok().bytes, [1, 2, 3]);

    let bind = json!({"/data": "join('', ['data:image/png;base64,', drawn.images[0].data])"});
    run(
        &account,
        json!({"steps": [drawn, call(&account, "mock.flat", &viewer, json!({"id": "seen", "bind": bind})).await]}),
    )
    .await
    .ok();
    assert_eq!(sent(&viewer), ["data:image/png;base64,AQID"]);
}
