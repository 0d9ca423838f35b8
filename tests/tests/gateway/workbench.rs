//! A maintainer's commands: the build's checks, diff, edits under `dev`, and deploy.

use std::{fs, process::Command};

use serde_json::{Value, json};
use toolbooth_tests::{
    Reply, Script, Setup,
    catalog::{Sources, flat, standard},
    eventually,
    process::{Finished, finished, root, task, text, xtask},
    workshop::Workshop,
};

fn shipped() -> impl Iterator<Item = (String, Value)> {
    let parsed =
        |(path, text): (String, String)| (path, toolbooth_compiler::yaml::parse(text.as_bytes()).unwrap().to_json());
    Sources::read(&root().join("catalog-src"))
        .0
        .into_iter()
        .filter(|(path, _)| !path.contains("/use-cases."))
        .map(parsed)
}

#[test]
fn the_editors_schemas_are_current_and_accept_the_shipped_sources() {
    let validators = toolbooth_compiler::editor_schemas().map(|(name, schema)| {
        let written = fs::read_to_string(root().join(format!("schemas/{name}.schema.json"))).unwrap();
        assert!(written.parse::<Value>().unwrap() == schema, "run `cargo xtask schemas`");
        (format!("{name}.yaml"), jsonschema::validator_for(&schema).unwrap())
    });
    for (path, mut source) in shipped() {
        let (_, validator) =
            validators.iter().find(|(name, _)| path.rsplit('/').next() == Some(name)).unwrap_or(&validators[0]);
        validator.validate(&source).unwrap_or_else(|error| panic!("{path}: {error}"));
        source["titel"] = json!("A slip");
        assert!(!validator.is_valid(&source), "{path}");
    }
}

#[test]
fn every_shipped_paid_tool_has_a_hit_and_an_error_and_a_miss_if_it_can_tell_one() {
    let sources: std::collections::BTreeMap<_, _> = shipped().collect();
    for (path, tool) in sources.iter().filter(|(_, source)| source.get("request").is_some()) {
        let provider = &sources[&format!("{}/provider.yaml", path.split('/').next().unwrap())];
        if *tool.get("pricing").unwrap_or(&provider["defaults"]["pricing"]) != "free" {
            let cases = tool["replies"]["cases"].to_string();
            let has = |outcome: &str| cases.contains(&format!(r#""outcome":"{outcome}""#));
            assert!(tool["replies"]["origin"] == "constructed" && has("success") && has("error"), "{path}");
            assert!(has("empty") || tool["response"]["empty_when"].is_null(), "{path}");
        }
    }
}

#[tokio::test]
async fn the_build_checks_recorded_replies_at_the_catalogs_own_prices_and_warns_of_weak_entries() {
    let shop = Workshop::new("checks");
    let mut sources = Sources::read(&root().join("catalog-src"));
    sources.0.retain(|path, _| path.starts_with("hunter/"));
    sources.0.insert(
        "operator.yaml".to_owned(),
        "providers: { hunter: { rates: { credit: 3 }, multiplier: 2 } }".to_owned(),
    );
    sources.write(&shop.catalog);
    shop.build().await.ok();

    shop.edit("hunter/email_finder.yaml", |source| {
        source.replace("/data/email,", "/data,").replace("2026-12-01", "2020-01-01")
    });
    sources.tool("hunter.weak", json!({}));
    fs::write(shop.catalog.join("hunter/weak.json"), &sources.0["hunter/weak.json"]).unwrap();
    let complaints = shop.build().await.err;
    let wanted = [
        "error: The recorded case `A miss` does not hold: the run gives `{outcome: success, charge_usd: \"0.02\", reason: charged}`",
        "warning: The price's source is old",
        "weak.json:1: warning: There is no example",
        "weak.json:1: warning: The description is thin",
    ];
    assert!(wanted.iter().all(|line| complaints.contains(line)), "{complaints}");
}

#[tokio::test]
async fn diff_shows_prices_breaking_changes_and_tools() {
    let (shop, mut sources) = (Workshop::new("diff"), standard());
    let sized = |usd: &str, schema: Value| json!({"examples": [{"title": "Three", "input": {"tag": "t", "n": 3}}], "input_schema": schema, "pricing": {"meters": [{"unit": "row", "usd": usd, "max": {"input": "/n"}}]}});
    let number = |maximum: u32| json!({"type": "integer", "minimum": 0, "maximum": maximum, "default": 1});
    sources.tool(
        "mock.rows",
        sized("0.01", json!({"properties": {"n": number(10), "mode": {"enum": ["a", "b"]}, "old": {}}})),
    );
    sources.write(&shop.catalog);
    let commit = "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm first";
    assert!(Command::new("sh").args(["-c", commit]).current_dir(&shop.folder).status().unwrap().success());
    let diff = async || task(&["diff", "HEAD", "--catalog", text(&shop.catalog)]).await.ok().out;
    assert_eq!(diff().await, "No changes to tools, schemas or prices.\n");

    sources.tool(
        "mock.rows",
        sized(
            "0.02",
            json!({"required": ["tag", "n"], "properties": {"n": number(8), "mode": {"enum": ["a", "c"]}, "new": {}}}),
        ),
    );
    sources.tool(
        "mock.flat",
        json!({"pricing": [flat("0.01"), {"effective_from": "2100-01-01", "meters": flat("0.03")["meters"]}]}),
    );
    sources.tool("mock.added", json!({"title": "<b>a</b> | @all\n# b"}));
    sources.tool("mock.granted", json!({"description": "Reworded, and open to all."}));
    sources.0.remove("mock/seven.json");
    sources.write(&shop.catalog);
    let wanted = r#"### Prices

| tool | from | price | most a call can cost | each example's ceiling |
| --- | --- | --- | --- | --- |
| `mock.flat` | 2100-01-01 | $0.01 per request → **$0.03 per request** | $0.01 → **$0.03** |  |
| `mock.rows` | now | $0.01 per row → **$0.02 per row** | $0.1 → **$0.16** | Three: $0.03 → **$0.06** |

### Breaking schema changes

- `mock.rows`: input/n has maximum 8, where it had 10
- `mock.rows`: input/mode no longer takes "b"
- `mock.rows`: input/old is gone
- `mock.rows`: input/n is now required

### Removed

- `mock.seven`: mock.seven

### Added

- `mock.added`: \<b\>a\</b\> \| \@all \# b ($0.01 per request; access shared)

### Other changes

- `mock.granted`: access granted → **shared**
- `mock.rows`: its schema or connector changed
"#;
    assert_eq!(diff().await, wanted);
}

#[tokio::test]
async fn dev_picks_up_an_edit_and_keeps_serving_through_a_broken_one() {
    for direct in [false, true] {
        let mut setup = Setup::new("watch").env("TOOLBOOTH_KEYWORDS_ONLY", "1").env("LATE_KEY", "a late key");
        setup.arguments.retain(|_| direct);
        let gateway = setup.start();
        let (account, catalog) = (gateway.account("1").await, gateway.setup.folder.join("catalog"));
        fs::write(catalog.join("mock/flat.json"), "{").unwrap();
        gateway.process.lock().unwrap().wait_for("The last good catalog is still served");
        account.get("/v1/tools/mock.flat").await.ok();

        let mut sources = standard();
        sources.provider("late", json!({"auth": {"secret": "LATE_KEY"}}));
        sources.tool("late.tool", json!({}));
        sources.write(&catalog);
        let is_served = async || {
            toolbooth_tests::Answer::try_of(account.request("GET", "/v1/tools/late.tool"))
                .await
                .ok()
                .filter(|tool| tool["executable"] == true)
        };
        eventually("the new tool", 90, is_served).await;
    }
}

/// Node reserves more memory than [`task`] allows.
async fn plain_task(arguments: &[&str]) -> Finished {
    let mut command = Command::new(xtask());
    command.args(arguments);
    finished(command).await
}

#[tokio::test]
async fn a_dry_run_of_deploy_builds_for_production_and_checks_secrets() {
    let shop = Workshop::new("deploy");
    let (secrets, out) = (shop.folder.join("secrets"), shop.folder.join("out"));
    let deploy = async || {
        plain_task(&["deploy", "--dry-run", "--unoptimized", "--out", text(&out), "--secrets-file", text(&secrets)])
            .await
    };
    fs::write(&secrets, "TOOLBOOTH_SECRET_KEY=short\n").unwrap();
    assert!(deploy().await.err.contains("32 or more"));

    fs::write(&secrets, format!("TOOLBOOTH_SECRET_KEY={}\r\nEXA_API_KEY=exa-value\r\n", "k".repeat(32))).unwrap();
    let done = deploy().await.ok();
    let is_missing = |name: &str| done.err.contains(&format!("the secret {name} is missing"));
    assert_eq!(
        ["TOOLBOOTH_ADMIN_TOKEN", "TAVILY_API_KEY", "EXA_API_KEY", "TOOLBOOTH_SECRET_KEY"].map(is_missing),
        [true, true, false, false]
    );
    assert!(done.out.contains("--dry-run: exiting now") && !(done.out + &done.err).contains("exa-value"));
    let uploaded = fs::read_dir(out.join("upload"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| text(path).ends_with("catalog.bin"));
    let bundle = String::from_utf8_lossy(&fs::read(uploaded.unwrap()).unwrap()).into_owned();
    assert!(
        bundle.contains(r#""tool_id":"exa.search""#)
            && !bundle.contains(r#""tool_id":"sandbox."#)
            && !bundle.contains("exa-value")
    );

    let many: String = (0..200).map(|number| format!("KEY_{number}={}\n", "v".repeat(60))).collect();
    fs::write(&secrets, format!("TOOLBOOTH_SECRET_KEY={}\nEXA_API_KEY=exa-value\nBLANK_KEY=\n{many}", "k".repeat(32)))
        .unwrap();
    let packed = deploy().await.ok().err;
    assert!(
        packed.contains("Packed 201 providers' keys into 3 secrets") && !packed.contains("EXA_API_KEY is missing"),
        "{packed}"
    );
}

#[tokio::test]
async fn a_deploy_never_replaces_the_secret_key_whatever_wrangler_is_told_to_print() {
    let shop = Workshop::new("deploy-again");
    let (secrets, out) = (shop.folder.join("secrets"), shop.folder.join("out"));
    // Were the `$` expanded, it would be too short.
    fs::write(&secrets, format!("TOOLBOOTH_SECRET_KEY=ab${}\n", "c".repeat(32))).unwrap();
    let listed =
        json!({"success": true, "errors": [], "result": [{"name": "TOOLBOOTH_SECRET_KEY", "type": "secret_text"}]});
    let refused = json!({"success": false, "errors": [{"code": 7003, "message": "Account not found"}]});
    for (reply, message) in
        [(Reply::json(listed), "the Worker has a"), (Reply::json(refused).status(404), "could not list")]
    {
        let cloudflare = Script::new([]).on("accounts", [reply]);
        let mut command = Command::new(xtask());
        command.args(["deploy", "--out", text(&out), "--secrets-file", text(&secrets)]).envs([
            ("CLOUDFLARE_API_BASE_URL", format!("{}/{}", *toolbooth_tests::provider::URL, cloudflare.tag).as_str()),
            ("CLOUDFLARE_API_TOKEN", "made-up"),
            ("CLOUDFLARE_ACCOUNT_ID", "0123"),
            ("WRANGLER_SEND_METRICS", "false"),
            ("WRANGLER_LOG", "warn"),
        ]);
        let stopped = finished(command).await;
        assert!(stopped.code != Some(0) && stopped.err.contains(message), "{stopped:?}");
        assert!(cloudflare.seen_at("accounts").iter().all(|seen| seen.method == "GET"));
    }
}
