//! Find, describe and browse, on the catalog that ships. Its providers all point at the scripted one.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use serde_json::{Map, Value, json};
use toolbooth_compiler::{Options, SourceFile};
use toolbooth_tests::{Answer, Gateway, Reply, Script, Setup, assert_has, catalog::Sources, process::root, provider};

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new([]).on("*", [Reply::json("{}").status(500)]));

pub static SHIPPED: LazyLock<Gateway> = LazyLock::new(|| serve("shipped", |_| true));

/// For tests that name every tool in an answer.
static FEW: LazyLock<Gateway> = LazyLock::new(|| {
    let providers = ["brave", "crossref", "exa", "frankfurter", "hunter", "serper", "tavily"];
    serve("few", |id| providers.contains(&id))
});

fn serve(name: &str, is_kept: impl Fn(&str) -> bool) -> Gateway {
    let mut setup = Setup::new(name);
    setup.sources = Sources::read(&root().join("catalog-src"));
    setup.sources.0.retain(|path, _| path.split_once('/').is_none_or(|(id, _)| is_kept(id)));
    let mut providers = Map::new();
    for (path, text) in setup.sources.0.clone() {
        let Some(id) = path.strip_suffix("/provider.yaml").filter(|id| *id != "sandbox") else { continue };
        let source = toolbooth_compiler::yaml::parse(text.as_bytes()).unwrap().to_json();
        // Serper is left as it ships: with no key and no rate.
        let is_set_up = id != "serper";
        let rates = source["rates"].as_object().into_iter().flatten().filter(|(_, rate)| rate.is_null() && is_set_up);
        let rates: Map<_, _> = rates.map(|(name, _)| (name.clone(), json!("0.001"))).collect();
        let base_url = format!("{}/{}", *provider::URL, SCRIPT.tag);
        let mut overrides = json!({"base_url": base_url, "rates": rates, "access": "shared"});
        if source["auth"]["oauth2"]["authorization_url"].is_string() {
            overrides["authorization_url"] = json!(format!("{base_url}/authorize"));
            overrides["token_url"] = json!(format!("{base_url}/token"));
        }
        providers.insert(id.to_owned(), overrides);
        let text = source.to_string();
        let is_setting = |word: &&str| word.contains('_') && word.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        for name in text.split(['"', '{', '}']).filter(is_setting) {
            setup = setup.env(name, if is_set_up { "a-test-key" } else { "" });
        }
    }
    setup.sources.0.insert("operator.json".to_owned(), json!({"providers": providers}).to_string());
    setup.start()
}

async fn find(request: Value) -> Answer {
    FEW.anonymous().post("/v1/find", request).await.ok()
}

#[tokio::test]
async fn find_ranks_stems_and_says_how_well_it_matched() {
    let found = find(json!({"query": "verifying email addresses", "provider": "hunter"})).await;
    assert_has!(found, {"match": "exact"});
    assert_has!(found["candidates"][0], {
        "tool_id": "hunter.email_verifier",
        "provider": "hunter",
        "category_ids": ["email-data"],
        "group_ids": ["gtm"],
        "required_inputs": ["email"],
        "executable": true,
        "price": {"summary": "$0.001 per credit", "price_multiplier": "1", "free": false, "max_per_call_usd": "0.0005"},
        "health": {"status": "unknown", "p50_ms": null},
    });
    let scores: Vec<f64> =
        found.list("/candidates").iter().map(|candidate| candidate["score"].as_f64().unwrap()).collect();
    assert!(scores.is_sorted_by(|a, b| a >= b) && scores.iter().all(|score| (0.0..=1.0).contains(score)));

    let partial = find(json!({"query": "send a gmail message"})).await;
    assert_ne!(partial["match"], "exact");
    assert!(partial.list("/hints/0/params/words").contains(&json!("gmail")));
    assert_has!(find(json!({"query": "bake sourdough bread"})).await, {"match": "none", "candidates": [], "hints": [{"code": "SEND_FEEDBACK"}, {"code": "UNMATCHED_WORDS"}]});
    // An alias of a category, and a tool's own id.
    assert_eq!(find(json!({"query": "forex"})).await.each("/candidates", "provider")[..3], ["frankfurter"; 3]);
    let named = find(json!({"query": "exa.contents", "limit": 1, "include_contract": true})).await;
    assert_has!(named, {"match": "exact", "candidates": [{"tool_id": "exa.contents", "contract": {"tool_id": "exa.contents"}}]});
}

#[tokio::test]
async fn filters_intersect() {
    let ids = async |filters: Value| {
        let found = find(toolbooth_tests::catalog::merged(json!({"query": "search", "limit": 50}), filters)).await;
        let mut ids: Vec<String> = found.each("/candidates", "tool_id").into_iter().map(String::from).collect();
        ids.sort();
        ids
    };
    assert_eq!(
        ids(json!({"category_ids": ["twitter", "research"], "group_ids": ["data"]})).await,
        ["crossref.search_works"]
    );
    assert_eq!(ids(json!({"tags": ["Google", "search"]})).await, ["serper.news", "serper.search"]);
    assert_eq!(ids(json!({"tags": ["google"], "category_ids": ["news"]})).await, ["serper.news"]);
    assert!(ids(json!({"provider": "nobody"})).await.is_empty());
    for bad in [json!({"query": " "}), json!({"query": "x".repeat(501)}), json!({"query": "x", "limit": 51})] {
        FEW.anonymous().post("/v1/find", bad).await.refused(400, "INVALID_REQUEST");
    }
}

#[tokio::test]
async fn describe_gives_the_contract_and_says_why_a_tool_cannot_run() {
    let client = FEW.anonymous();
    let contract = client.post("/v1/describe", json!({"tool_id": "brave.web_search"})).await.ok();
    assert_has!(contract, {
        "object": "tool",
        "provider": {"id": "brave", "name": "Brave Search", "docs_url": null},
        "execution": {"mode": "sync", "stoppable": false, "max_duration_ms": 30000, "long_running": false},
        "limits": {"max_results": 20},
        "pagination": {"cursor_input": "offset"},
        "effects": "read",
        "pricing": {
            "basis": "units", "unit": "request", "usage_unit": "request", "status": "confirmed", "free": false,
            "price_multiplier": "1", "multiplier_label": "List price", "max_per_call_usd": "0.005", "unit_price_usd": "0.005",
            "effective_from": "2026-12-01T00:00:00.000Z", "effective_to": null, "promotion": null,
            "public_price": {"retrievedAt": "2026-12-01"}, "invoke_requires": ["tool_id", "pricing_version"],
            "rules": {"empty": "waive", "error": "waive", "timeout": "waive", "stop": "waive"},
        },
        "health": {"status": "unknown", "window_days": 7, "latency": {"method": "nearest_rank", "samples": 0}},
    });
    assert_has!(contract, {"cost_per_success_usd": "0.005", "alternatives": [
        {"tool_id": "exa.search", "cost_per_success_usd": "0.007"},
        {"tool_id": "tavily.search", "cost_per_success_usd": "0.008"},
        {"tool_id": "serper.search", "cost_per_success_usd": null},
    ]});
    let found = client.post("/v1/find", json!({"query": contract["tool_id"]})).await;
    assert_eq!(found.each("/candidates/0/alternatives", "tool_id"), ["exa.search", "tavily.search"]);

    let pending = client.get("/v1/tools/serper.search").await;
    assert_has!(pending, {"executable": false, "pricing": {"status": "pending", "pricing_version": null, "max_per_call_usd": null, "unit_price_usd": null}});
    let reason = pending.str("/not_executable_reason");
    assert!(reason.contains("providers: {serper: {rates: {credit:") && reason.contains("SERPER_API_KEY"), "{reason}");
    assert_has!(client.get("/v1/tools/exa.contents").await["pricing"], {"basis": "upstream_usd", "usage_evidence": {"reply": "/costDollars/total"}});
}

#[tokio::test]
async fn the_catalog_pages_counts_and_has_an_etag() {
    let client = Gateway::shared().anonymous();
    let whole = client.get("/v1/catalog").await.ok();
    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = client.get(&format!("/v1/catalog?limit=7&cursor={after}")).await.ok();
        paged.extend(page.each("/tools", "tool_id").into_iter().map(String::from));
        cursor = page["next_cursor"].as_str().map(String::from);
    }
    assert_eq!(paged, whole.each("/tools", "tool_id"));
    for path in ["/v1/catalog?provider=keyless", "/v1/tools/keyless.flat"] {
        // The health window moves on now and then, and the tag with it.
        let revalidate = async || {
            let etag = client.get(path).await.headers["etag"].clone();
            (Answer::of(client.request("GET", path).header("if-none-match", etag)).await.status == 304).then_some(())
        };
        toolbooth_tests::eventually("a 304", 5, revalidate).await;
        assert_eq!(Answer::of(client.request("GET", path).header("if-none-match", "\"other\"")).await.status, 200);
    }
    assert_has!(FEW.anonymous().get("/v1/catalog?category_ids=web-search,news&provider=serper").await, {
        "tools": [{"tool_id": "serper.news"}, {"tool_id": "serper.search"}],
        "groups": [{"id": "search", "tool_count": 2}, {"id": "social", "tool_count": 1}],
        "categories": [{"id": "news", "parent_ids": ["search", "social"], "tool_count": 1}, {"id": "web-search", "tool_count": 1}],
    });
}

#[tokio::test]
async fn every_shipped_example_reaches_its_provider() {
    let account = SHIPPED.account("1000").await;
    for provider in ["github", "gmail", "google-calendar", "slack"] {
        account.post("/v1/connections", json!({"provider": provider, "secret": "a-token-made-by-hand"})).await.ok();
    }
    let catalog = account.get("/v1/catalog").await;
    let tools = catalog.each("/tools", "tool_id").into_iter().filter(|id| !id.starts_with("serper."));
    // A few at a time, as one has only 2 s.
    futures::StreamExt::for_each_concurrent(futures::stream::iter(tools), 6, async |tool_id| {
        let example = account.get(&format!("/v1/tools/{tool_id}")).await["examples"][0]["input"].clone();
        let call = toolbooth_tests::catalog::merged(account.call(tool_id, example).await, json!({"max_cost_usd": "100"}));
        let run = account.ended(&account.invoke_as(tool_id, &call).await).await;
        let expected = match tool_id {
            "sandbox.misbehave" => 429,
            _ if tool_id.starts_with("sandbox.") => 200,
            _ => 500,
        };
        assert_has!(run, {"provider_response": {"http_status": expected}, "status": if expected == 200 { "COMPLETED" } else { "FAILED" }}); }).await;
    let forecast = &SCRIPT.seen_at("forecast")[0].uri;
    assert!(
        forecast.contains("latitude=52.52") && forecast.contains("current=temperature_2m,weather_code"),
        "{forecast}"
    );
    assert_eq!(SCRIPT.seen_at("dns-query")[0].headers["accept"], "application/dns-json");
}

#[test]
fn a_production_build_has_enough_tools_that_run_and_jobs_with_several_providers() {
    let files = Sources::read(&root().join("catalog-src")).0;
    let files: Vec<_> = files.into_iter().map(|(path, text)| SourceFile::new(path, text.into_bytes())).collect();
    let checked = toolbooth_compiler::check(&files, &Options { production: true, ..Options::default() });
    assert!(!checked.has_errors());
    let (mut runnable, mut paid, mut jobs) = (0, 0, BTreeMap::<_, BTreeSet<_>>::new());
    for entry in checked.entries() {
        let offer = entry.offers.at(toolbooth_tests::now());
        if offer.terms.is_ok() {
            runnable += 1;
            paid += usize::from(!offer.pricing.free);
            jobs.entry(entry.contract.capability.clone().unwrap()).or_default().insert(&entry.contract.provider.id);
        }
    }
    let contested = jobs.values().filter(|providers| providers.len() > 1).count();
    let counts = [checked.entries().count(), runnable, paid, jobs.len(), contested];
    println!("{counts:?}");
    assert!(counts.iter().zip([100, 75, 40, 25, 10]).all(|(count, least)| *count >= least), "{counts:?}");
}
