//! Files: uploads and their links, the forms of a file input, and what reaches the provider.

use std::{io::Write, sync::LazyLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Gateway, Reply, Script, Setup, assert_has, catalog::merged, eventually, process::text,
    provider::Seen,
};

use crate::hosts::content;

const MIB: usize = 1 << 20;

fn setup(name: &str) -> Setup {
    let mut setup = Setup::new(name);
    let file = json!({"type": "string", "contentEncoding": "base64"});
    let inputs = json!({"audio": file, "pages": {"type": "array", "items": file}, "language": {"type": "string"}});
    let parameters = json!({"audio": {"style": "file"}, "pages": {"style": "file"}});
    let form = json!({
        "input_schema": {"properties": inputs},
        "request": {"body": {"format": "multipart"}, "parameters": parameters},
        "max_duration_ms": 100_000,
    });
    let meters = json!([
        {"unit": "byte", "usd": "0.001", "max": {"file_bytes": "/audio"}},
        {"unit": "character", "usd": "0.000001", "max": {"input_chars": "/audio"}},
    ]);
    let metered = json!({
        "input_schema": {"properties": {"audio": {"maxLength": 400}}},
        "pricing": {"meters": meters},
    });
    let raw = json!({"input_schema": {"properties": {"audio": file}}, "request": {"body": {"format": "binary", "from": "audio"}}});
    setup.sources.tool("mock.form", form.clone());
    setup.sources.tool("mock.waits", merged(form.clone(), json!({"pace": {"concurrency": 1}})));
    setup.sources.tool("mock.metered", merged(form, metered));
    setup.sources.tool("mock.raw", raw);
    setup
}

fn gateway() -> &'static Gateway {
    static GATEWAY: LazyLock<Gateway> = LazyLock::new(|| setup("files").start());
    &GATEWAY
}

async fn upload(client: &Client, query: &str, bytes: impl Into<Vec<u8>>) -> Answer {
    Answer::of(client.request("POST", &format!("/v1/files{query}")).body(bytes.into())).await
}

/// Uploads with no `Content-Length`, and returns the whole HTTP answer.
async fn upload_chunked(client: &Client, bytes: Vec<u8>) -> String {
    let client = client.clone();
    let sending = move || {
        let mut socket = std::net::TcpStream::connect(client.url.trim_start_matches("http://")).unwrap();
        let head = "POST /v1/files HTTP/1.1\r\nhost: x\r\nconnection: close\r\ntransfer-encoding: chunked";
        write!(socket, "{head}\r\nauthorization: Bearer {}\r\n\r\n", client.token).unwrap();
        for chunk in bytes.chunks(MIB).chain([&[][..]]) {
            socket.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat()).unwrap();
        }
        std::io::read_to_string(socket).unwrap()
    };
    tokio::task::spawn_blocking(sending).await.unwrap()
}

async fn send(client: &Client, tool: &str, input: Value) -> (Answer, Option<Seen>) {
    let script = Script::new([Reply::ok()]);
    let run = client.invoke(tool, merged(script.input(), input)).await;
    (run, script.seen().pop())
}

/// Each part's headers after `form-data; `, and its content.
fn parts(seen: &Seen) -> Vec<(String, String)> {
    let (_, boundary) = seen.headers["content-type"].to_str().unwrap().split_once("boundary=").unwrap();
    assert_eq!(seen.headers["content-length"], seen.body.len().to_string());
    let body = String::from_utf8_lossy(&seen.body);
    let part = |text: &str| {
        let (head, content) = text.split_once("form-data; ")?.1.split_once("\r\n\r\n")?;
        Some((head.replace("\r\nContent-Type:", ""), content.strip_suffix("\r\n")?.to_owned()))
    };
    body.split(&format!("--{boundary}")).filter_map(part).collect()
}

#[tokio::test]
async fn every_form_of_a_file_reaches_the_provider_with_its_name_and_type() {
    let account = gateway().account("1").await;
    let file = upload(&account, "?name=Malm%C3%B6%20%22live%22.MP3", "uploaded").await.ok();
    assert_has!(file, {"object": "file", "status": "ready", "bytes": 8, "content_type": "audio/mpeg"});
    let result = async |reply| account.invoke("mock.flat", Script::new([reply]).input()).await["run_id"].clone();
    let speech = result(Reply::bytes("audio/wav", "spoken")).await;
    let note = result(Reply::bytes("text/plain", "written")).await;
    let id = &file["file_id"];
    let cases = [
        (json!("cGxh\naW4="), r#""audio" application/octet-stream"#, "plain"),
        (json!({"base64": "cGxhaW4", "name": "scan.pdf"}), r#""scan.pdf" application/pdf"#, "plain"),
        (json!("data:image/png;base64,cGxhaW4="), r#""audio.png" image/png"#, "plain"),
        (id.clone(), r#""Malmö %22live%22.MP3" audio/mpeg"#, "uploaded"),
        (json!({"file_id": id, "name": "a.ogg", "content_type": "audio/ogg"}), r#""a.ogg" audio/ogg"#, "uploaded"),
        (speech.clone(), r#""audio.wav" audio/wav"#, "spoken"),
        (json!({"run_id": note}), r#""audio.txt" text/plain"#, "written"),
    ];
    for (value, labels, bytes) in cases {
        let (run, seen) = send(&account, "mock.form", json!({"audio": value, "language": "sv"})).await;
        assert_eq!(run["status"], "COMPLETED", "{}", run.text());
        let expected = [
            (r#"name="language""#.to_owned(), "sv".to_owned()),
            (format!(r#"name="audio"; filename={labels}"#), bytes.to_owned()),
        ];
        assert_eq!(parts(&seen.unwrap()), expected);
    }
    let (_, seen) = send(&account, "mock.form", json!({"pages": [id, "YQ==", {"run_id": speech}, id]})).await;
    let contents: Vec<String> = parts(&seen.unwrap()).into_iter().map(|(_, content)| content).collect();
    assert_eq!(contents, ["uploaded", "a", "spoken", "uploaded"]);
    let raw = send(&account, "mock.raw", json!({"audio": id})).await.1.unwrap();
    assert!(raw.body == "uploaded" && raw.headers["content-type"] == "audio/mpeg");

    let faulty = [
        json!("not base64!"),
        json!("file_unknown"),
        json!({"file_id": id, "base64": "YQ=="}),
        json!({"base64": "YQ==", "name": "a\r\nX-Evil: 1"}),
        json!("data:a/b\r\nX-Evil: 1;base64,YQ=="),
    ];
    for value in faulty {
        send(&account, "mock.form", json!({"audio": value})).await.0.refused(400, "INPUT_INVALID");
    }
    send(&account, "mock.form", json!({"pages": vec![id; 21]})).await.0.refused(400, "INPUT_INVALID");
}

#[tokio::test]
async fn a_file_is_priced_and_limited_alike_in_every_form() {
    let account = gateway().account("10").await;
    for (bytes, maximum) in [(300, Some("0.3004")), (301, None)] {
        let id = upload(&account, "", vec![7; bytes]).await.ok()["file_id"].clone();
        let encoded = BASE64_STANDARD.encode(vec![7; bytes]);
        for value in [json!(encoded), json!({"base64": encoded}), id.clone(), json!({"file_id": id})] {
            let input = merged(Script::new([Reply::ok()]).input(), json!({"audio": value}));
            let quote = account.post("/v1/quote", json!({"tool_id": "mock.metered", "input": input})).await;
            let run = account.invoke("mock.metered", input).await;
            assert_eq!([quote["maximum_usd"].as_str(), run["billing"]["customer_charge_usd"].as_str()], [maximum; 2]);
        }
    }
    let input =
        merged(Script::new([Reply::ok()]).input(), json!({"audio": upload(&account, "", "abc").await["file_id"]}));
    let calls = [account.call("mock.metered", input).await];
    let batch = account.post("/v1/batches", json!({"calls": calls, "max_total_usd": "1"})).await.ok();
    assert_eq!(batch["total_charge_usd"], "0.003004");
}

#[tokio::test]
async fn a_handle_is_its_accounts_own_and_a_retry_outlives_it() {
    let (account, stranger) = (gateway().account("1").await, gateway().account("1").await);
    let (agent, _) = account.agent(json!({})).await;
    let id = upload(&account, "", "private").await.ok().str("/file_id").to_owned();
    let path = format!("/v1/files/{id}");
    let result = account.invoke("mock.flat", Script::new([Reply::ok()]).input()).await;
    send(&stranger, "mock.form", json!({"audio": id})).await.0.refused(400, "INPUT_INVALID");
    send(&agent, "mock.form", json!({"audio": result["run_id"]})).await.0.refused(400, "INPUT_INVALID");
    stranger.get(&path).await.refused(404, "FILE_NOT_FOUND");
    agent.delete(&path).await.refused(404, "FILE_NOT_FOUND");
    assert_has!(agent.get("/v1/files").await, {"files": [], "used_bytes": 7});

    let script = Script::new([Reply::ok().held()]);
    let input = merged(script.input(), json!({"audio": id}));
    let first = agent.start("mock.waits", input.clone()).await;
    script.until_seen("", 1).await;
    let waiting = agent.start("mock.waits", input.clone()).await;
    assert_eq!(account.delete(&path).await.ok()["status"], "deleted");
    script.release();
    let failed = agent.ended(&waiting).await;
    assert_eq!((failed.ending().2, failed.str("/error/code"), script.seen().len()), ("0", "FILE_NOT_FOUND", 1));
    let retry = agent.invoke_as(first.str("/idempotency_key"), &agent.call("mock.waits", input).await).await;
    assert_has!(retry, {"status": "COMPLETED", "replayed": true});
}

#[tokio::test]
async fn an_agent_on_mcp_gets_a_link_that_takes_one_file_while_its_key_lives() {
    let account = gateway().account("1").await;
    let (agent, key_id) = account.agent(json!({})).await;
    let put = async |link: &Value, bytes: &'static str| {
        let path = link["upload_url"].as_str().unwrap().strip_prefix(&account.url).unwrap();
        Answer::of(gateway().anonymous().request("PUT", path).body(bytes)).await
    };
    let link = content(&agent, "upload_link", json!({"name": "scan.png"})).await;
    send(&agent, "mock.raw", json!({"audio": link["file_id"]})).await.0.refused(400, "INPUT_INVALID");
    put(&link, "").await.refused(400, "INVALID_REQUEST");
    assert_has!(put(&link, "picture").await.ok(), {"file_id": link["file_id"], "content_type": "image/png"});
    put(&link, "another").await.refused(409, "ALREADY_UPLOADED");
    assert_eq!(send(&agent, "mock.raw", json!({"audio": link["file_id"]})).await.1.unwrap().body, "picture");

    let unused = content(&agent, "upload_link", json!({})).await;
    let forged = json!({"upload_url": unused["upload_url"].as_str().unwrap().replace("-file_", "-file_0")});
    put(&forged, "x").await.refused(404, "FILE_NOT_FOUND");
    account.delete(&format!("/v1/keys/{key_id}")).await.ok();
    put(&unused, "x").await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn uploads_count_against_a_quota_until_they_expire() {
    let gateway = setup("quota").env("TOOLBOOTH_FILE_QUOTA_BYTES", "1000").probed().start();
    let account = gateway.account("1").await;
    let racing = futures::future::join_all((0..5).map(|_| upload(&account, "", vec![0; 400]))).await;
    let (kept, refused): (Vec<_>, Vec<_>) = racing.into_iter().partition(|answer| answer.status == 200);
    assert!(kept.len() == 2 && refused.iter().all(|answer| answer["error"]["code"] == "LIMIT_REACHED"));
    assert!(upload_chunked(&account, vec![0; 201]).await.starts_with("HTTP/1.1 413"));
    assert!(upload_chunked(&account, vec![0; 200]).await.starts_with("HTTP/1.1 200"));
    upload(&account, "?name=a/b", "x").await.refused(400, "INVALID_REQUEST");
    let form = account.request("POST", "/v1/files").header("content-type", "multipart/form-data; boundary=x");
    assert!(Answer::of(form.body("x")).await.str("/error/message").contains("--data-binary"));

    gateway.move_clock(25 * 3_600_000).await;
    send(&account, "mock.raw", json!({"audio": kept[0]["file_id"]})).await.0.refused(400, "INPUT_INVALID");
    eventually("the quota to come free", 10, async || {
        (account.get("/v1/files").await["used_bytes"] == 0).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_file_of_100_mib_goes_in_and_through_with_wasm_memory_under_64_mib() {
    let gateway = setup("large-file").strict().start();
    let account = gateway.account("1").await;
    let bytes = (0..=250).collect::<Vec<u8>>().repeat(100 * MIB / 250)[..100 * MIB].to_vec();
    let with_length = upload(&account, "?name=talk.mp3", bytes.clone()).await.ok();
    assert!(upload_chunked(&account, bytes.clone()).await.starts_with("HTTP/1.1 200"));
    let chunked = account.get("/v1/files").await["files"][0].clone();

    for file in [&*with_length, &chunked] {
        let script = Script::new([Reply::ok()]);
        let run = account.start("mock.form", merged(script.input(), json!({"audio": file["file_id"]}))).await;
        assert_eq!(account.ended(&run).await.ending(), ("COMPLETED", "charged", "0.01"));
        let body = script.seen().remove(0).body;
        let start = body.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4;
        assert!(body[start..].starts_with(&bytes) && body.len() < bytes.len() + 300);
    }
    let wasm = gateway.figure("wasm_bytes").await;
    println!("{wasm} bytes of wasm memory");
    assert!(wasm < 64 * MIB as u64);
    gateway.assert_within_limits().await;
}

#[tokio::test]
async fn the_cli_takes_local_paths_and_repeats_a_call_without_paying_twice() {
    let account = gateway().account("1").await;
    let path = gateway().setup.folder.join("page one.pdf");
    std::fs::write(&path, "a page").unwrap();
    let script = Script::new([Reply::ok()]);
    let (input, audio, pages) =
        (script.input().to_string(), format!("audio={}", text(&path)), format!("pages={}", text(&path)));
    let command =
        ["invoke", "mock.form", "-i", &input, "--file", &audio, "--file", &pages, "--idempotency-key", "k", "--json"];
    assert_eq!(account.run("toolbooth", &command).await.ok().json()["replayed"], false);
    assert_eq!(account.run("toolbooth", &command).await.ok().json()["replayed"], true);
    let sent = parts(&script.seen()[0]);
    assert_eq!(sent[1], (r#"name="pages"; filename="page one.pdf" application/pdf"#.to_owned(), "a page".to_owned()));
    assert_eq!(account.run("toolbooth", &["files", "list"]).await.ok().out.matches("page one.pdf").count(), 2);
    assert!(account.run("toolbooth", &["files", "upload", "missing.pdf"]).await.err.contains("cannot be uploaded"));
}

/// Sends the head and the first byte of a body of unknown length, and leaves it open.
fn begin_upload(url: &str, path: &str, token: &str) -> std::net::TcpStream {
    let mut socket = std::net::TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    let head = format!("POST {path} HTTP/1.1\r\nhost: x\r\nconnection: close\r\ntransfer-encoding: chunked");
    write!(socket, "{head}\r\nauthorization: Bearer {token}\r\n\r\n1\r\nx\r\n").unwrap();
    socket
}

async fn until_uploading(client: &Client, count: usize) {
    let uploading = async || {
        client.get("/v1/files").await.each("/files", "status").iter().filter(|status| **status == "uploading").count()
    };
    eventually("the uploads to begin", 60, async || (uploading().await == count).then_some(())).await;
}

#[tokio::test]
async fn uploads_of_unknown_length_take_only_the_room_that_they_need() {
    let account = gateway().account("1").await;
    let sockets: Vec<_> = (0..16).map(|_| begin_upload(&account.url, "/v1/files", &account.token)).collect();
    until_uploading(&account, 16).await;
    for mut socket in sockets {
        write!(socket, "3ff\r\n{}\r\n0\r\n\r\n", "x".repeat(1_023)).unwrap();
        assert!(std::io::read_to_string(socket).unwrap().starts_with("HTTP/1.1 200"));
    }
    assert_eq!(account.get("/v1/files").await["used_bytes"], 16 * 1_024);
}

#[tokio::test]
async fn a_link_takes_its_file_after_a_restart_has_cut_an_upload_short() {
    let mut gateway = setup("upload-restart").start();
    let account = gateway.account("1").await;
    let link = content(&account, "upload_link", json!({})).await;
    let path = link["upload_url"].as_str().unwrap().strip_prefix(&account.url).unwrap();
    let _socket = begin_upload(&account.url, path, "");
    until_uploading(&account, 1).await;
    Answer::of(gateway.anonymous().request("PUT", path).body("racing")).await.refused(409, "ALREADY_UPLOADED");

    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    assert_eq!(account.get("/v1/files").await["used_bytes"], 0);
    Answer::of(gateway.anonymous().request("PUT", path).body("whole")).await.ok();
    assert_eq!(send(&account, "mock.raw", json!({"audio": link["file_id"]})).await.1.unwrap().body, "whole");
}
