//! A package that has been copied to a machine with nothing else on it.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;
use toolbooth_tests::{
    Client, Reply, Script, assert_has,
    catalog::Sources,
    eventually, package,
    process::{Group, free_port, scratch, text},
    provider,
};

use super::run;

fn start(server: &Path, data: &Path, more: &[&str]) -> Group {
    let arguments = [&["serve", "--listen", "127.0.0.1:0", "--data", text(data)], more].concat();
    Group::start(server, &arguments, &[("PATH".to_owned(), String::new())])
}

fn admin_token(data: &Path) -> String {
    let secrets = fs::read_to_string(data.join("secrets.env")).unwrap();
    secrets.lines().find_map(|line| line.strip_prefix("TOOLBOOTH_ADMIN_TOKEN=")).unwrap().to_owned()
}

#[tokio::test]
async fn a_copy_imports_an_api_prices_it_and_is_paid_for_a_call() {
    let folder = scratch("server-first-start");
    let [copy, data, own, before] = ["a package", "its \"data\"", "own", "before"].map(|name| folder.join(name));
    package::copy(&package::folder(), &copy);
    let [server, shipped] = ["toolbooth-server", "catalog-src"].map(|name| copy.join(name));
    let script = Script::new([Reply::json(r#"{"crates":3}"#)]);
    let operation = json!({"operationId": "stock", "summary": "Count the crates in the warehouse", "responses": {}});
    let document = json!({
        "openapi": "3.0.0", "info": {"title": "Depot", "version": "1"}, "servers": [{"url": *provider::URL}],
        "paths": {format!("/{}", script.tag): {"get": operation}},
    });
    let file = folder.join("depot.json");
    fs::write(&file, document.to_string()).unwrap();
    let import = ["import", "openapi", text(&file), "--provider", "depot"];
    assert!(run(&server, &import).await.err.contains("--out"));
    for out in [&own, &before] {
        run(&server, &[&import[..], &["--out", text(out)]].concat()).await.ok();
    }
    assert!(run(&server, &["check", "--catalog", text(&own)]).await.ok().out.contains("cannot run depot.stock"));

    let catalogs = ["--catalog", text(&shipped), "--catalog", text(&own)];
    assert!(start(&server, &data, &catalogs).wait_for("is plain HTTP").contains("--allow-private"));
    let allowed = ["--allow-private", provider::URL.trim_start_matches("http://")];
    let mut node = start(&server, &data, &[&catalogs[..], &allowed].concat());
    let url = node.wait_for("Toolbooth is ready at");
    let (token, output) = (admin_token(&data), node.output().join("\n"));
    assert!(node.wait_for("Sign in at").contains("secrets.env") && !output.contains(&token), "{output}");
    for path in ["", "secrets.env", "objects", "run/config.capnp"] {
        assert_eq!(fs::metadata(data.join(path)).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }

    let priced = |source: String| source + "pricing:\n  meters: [{ unit: request, usd: \"0.25\" }]\n";
    package::replace(&own.join("depot/stock.yaml"), priced);
    let difference = run(&server, &["diff", "--catalog", text(&own), "--against", text(&before)]).await.ok().out;
    assert!(difference.contains("depot.stock") && difference.contains("0.25"), "{difference}");
    let toolbooth = async |arguments: &[&str]| {
        run(&copy.join("toolbooth"), &[&["--url", &url, "--json"], arguments].concat()).await.ok().json()
    };
    let admin = async |arguments: &[&str]| toolbooth(&[&["admin", "--admin-token", &token], arguments].concat()).await;
    let account = admin(&["create", "Team"]).await;
    let id = account["account_id"].as_str().unwrap();
    admin(&["credit", id, "1", "--reference", "first"]).await;
    let key = admin(&["keys", id, "create", "agent", "--scopes", "invoke,read"]).await;
    let agent = Client::new(&url, key["key"].as_str().unwrap());
    let is_priced = async || (agent.get("/v1/tools/depot.stock").await["executable"] == true).then_some(());
    eventually("the price to be served", 60, is_priced).await;
    let found = agent.post("/v1/find", json!({"query": "how many crates are in the warehouse", "limit": 1})).await;
    assert_has!(found, {"candidates": [{"tool_id": "depot.stock"}]});
    assert_eq!(agent.invoke("depot.stock", json!({})).await.ending(), ("COMPLETED", "charged", "0.25"));
    assert_eq!(agent.wallet().await, ["0.75", "0"]);
    agent.get("/v1/tools/wikipedia.search").await.ok();
    agent.get("/v1/tools/sandbox.search").await.refused(404, "TOOL_NOT_FOUND");
}

#[tokio::test]
async fn a_folder_is_opened_by_one_server_at_a_time_and_never_by_an_older_one() {
    let folder = scratch("server-folder");
    let [data, empty, newer] = ["data", "empty", "newer"].map(|name| folder.join(name));
    fs::create_dir(&empty).unwrap();
    let flags = ["--catalog", text(&empty), "--keywords-only"];
    let server = package::folder().join("toolbooth-server");
    let mut first = start(&server, &data, &flags);
    let admin = Client::new(&first.wait_for("Toolbooth is ready at"), &admin_token(&data));
    let account = admin.post("/admin/v1/accounts", json!({"name": "Kept"})).await.ok();
    start(&server, &data, &flags).wait_for("another server is using");
    first.kill();

    package::copy(&package::folder(), &newer);
    package::replace(&newer.join("release.json"), |release| release.replace("\"date\": \"20", "\"date\": \"21"));
    let newer = newer.join("toolbooth-server");
    let mut second = start(&newer, &data, &flags);
    let admin = Client::new(&second.wait_for("Toolbooth is ready at"), &admin.token);
    admin.get(&format!("/admin/v1/accounts/{}", account.str("/account_id"))).await.ok();
    second.kill();
    start(&server, &data, &flags).wait_for("has been opened by the newer package");

    let store =
        format!("AWS_ENDPOINT_URL=http://127.0.0.1:{}\nAWS_ACCESS_KEY_ID=a\nAWS_SECRET_ACCESS_KEY=b", free_port());
    fs::write(data.join("settings.env"), store).unwrap();
    let cluster = ["--cluster-bucket", "s3://bucket", "--cluster-addr", "127.0.0.1:0"];
    start(&newer, &data, &[&flags[..], &cluster].concat()).wait_for("belongs to a single node");
    fs::remove_file(data.join("secrets.env")).unwrap();
    start(&newer, &data, &flags).wait_for("set TOOLBOOTH_SECRET_KEY to the one that this folder began with");
}

#[tokio::test]
async fn a_live_check_takes_its_keys_from_the_settings_and_stays_out_of_their_cluster() {
    let folder = scratch("server-live-check");
    let (catalog, settings) = (folder.join("catalog"), folder.join("cluster.env"));
    let (script, store) = (Script::new([Reply::ok()]), free_port());
    let mut sources = Sources::default();
    sources.provider("p", json!({}));
    sources.tool("p.read", json!({"examples": [{"title": "One", "input": script.input()}]}));
    sources.write(&catalog);
    let lines = format!(
        "MOCK_KEY=a-live-key\nTOOLBOOTH_ALLOW_PRIVATE=127.0.0.1\nTOOLBOOTH_CLUSTER_BUCKET=s3://bucket\n\
         TOOLBOOTH_CLUSTER_ADDR=127.0.0.1:0\nAWS_ENDPOINT_URL=http://127.0.0.1:{store}\n\
         AWS_ACCESS_KEY_ID=made-up\nAWS_SECRET_ACCESS_KEY=made-up\n"
    );
    fs::write(&settings, lines).unwrap();
    let check = ["check", "--live", "--max-usd", "1", "--catalog", text(&catalog), "--settings", text(&settings)];
    assert!(run(&package::folder().join("toolbooth-server"), &check).await.ok().out.contains("ok p.read"));
    assert_eq!(script.seen()[0].headers["authorization"], "Bearer a-live-key");
}
