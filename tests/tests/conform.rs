//! Imports real OpenAPI documents, and lets Prism, which serves the same documents, judge what their tools send.

use std::{collections::BTreeMap, path::PathBuf};

use serde_json::{Value, json};
use toolbooth_tests::{
    process::{free_port, text},
    workshop::{ISSUED_TOKEN, Workshop},
};

#[tokio::test]
async fn prism_accepts_what_imported_tools_send() {
    let folder = PathBuf::from(std::env::var_os("TOOLBOOTH_DOCUMENTS").expect("run `cargo xtask conform DIR`"));
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let documents = files.filter(|path| {
        path.extension().is_some_and(|extension| ["json", "yaml", "yml"].iter().any(|known| extension == *known))
    });
    let documents: BTreeMap<String, PathBuf> =
        documents.map(|path| (path.file_stem().unwrap().to_string_lossy().to_lowercase(), path)).collect();
    let (shop, port) = (Workshop::new("conform"), free_port());
    for (provider, path) in &documents {
        let base_url = format!("http://127.0.0.1:{port}");
        let report =
            shop.import_from("openapi", text(path), provider, &["--free", "--base-url", &base_url]).await.ok().out;
        print!("{report}");
        let count = |word: &str| report.split(word).next().unwrap().rsplit(' ').next().unwrap().parse::<u32>().unwrap();
        let (added, skipped) = (count(" added,"), count(" skipped\n"));
        assert!(added * 100 >= (added + skipped) * 95, "too few operations of {provider} were imported");
    }
    let gateway = shop.serve();
    let account = gateway.account("1").await;
    let forms = account.get("/v1/connections").await.ok();
    for form in forms.list("/providers").iter().filter(|form| form["oauth"].is_object()) {
        account.post("/v1/connections", json!({"provider": form["provider"], "secret": ISSUED_TOKEN})).await.ok();
    }
    // Each Prism has a port of its own, because the one before it may not have exited yet.
    let mocks: Vec<_> = documents.iter().map(|(provider, path)| (provider, path, free_port())).collect();
    let judged = account.run("node", &["tests/node/prism.js", &port.to_string(), &json!(mocks).to_string()]).await.ok();
    print!("{}", judged.out);
    let totals: Value = judged.json();
    let [operations, sent, accepted] = ["operations", "sent", "accepted"].map(|name| totals[name].as_u64().unwrap());
    assert!(operations >= 500 && accepted * 100 >= sent * 98);
}
