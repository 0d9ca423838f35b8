//! Four everyday jobs on the shipped tools, each in one MCP call. Their providers are on loopback.

use std::{collections::HashMap, sync::LazyLock};

use axum::{
    Json, Router,
    extract::Query,
    http::StatusCode,
    routing::{get, post},
};
use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Answer, Gateway, Setup, assert_has,
    catalog::{Sources, merged},
    process::root,
};

use super::open;
use crate::hosts;

const PROVIDERS: [(&str, &str); 8] = [
    ("serper", "SERPER_API_KEY"),
    ("firecrawl", "FIRECRAWL_API_KEY"),
    ("hunter", "HUNTER_API_KEY"),
    ("peopledatalabs", "PEOPLEDATALABS_API_KEY"),
    ("openai", "OPENAI_API_KEY"),
    ("deepl", "DEEPL_API_KEY"),
    ("deepgram", "DEEPGRAM_API_KEY"),
    ("twitterapi", "TWITTERAPI_API_KEY"),
];
const TRANSCRIPT: &str = "The ferry leaves at nine.";

type Asked = Query<HashMap<String, String>>;

fn providers() -> Router {
    let hit = |n| json!({"title": format!("Hit {n}"), "link": format!("https://example.com/{n}"), "snippet": "words ".repeat(30)});
    let search = async move || Json(json!({"organic": (0..10).map(hit).collect::<Vec<_>>(), "credits": 1}));
    let scrape = async |Json(asked): Json<Value>| {
        let metadata = json!({"title": format!("Title of {}", asked["url"].as_str().unwrap()), "statusCode": 200});
        Json(
            json!({"success": true, "data": {"markdown": "A paragraph on lighthouses. ".repeat(500), "metadata": metadata}}),
        )
    };
    // The first provider misses every third lead, and the second has all but one of those.
    let number = |name: &str| name.trim_start_matches("Lead ").parse::<u32>().unwrap();
    let find = async move |Query(asked): Asked| {
        let n = number(&asked["full_name"]);
        Json(
            json!({"data": {"email": (n % 3 != 0).then(|| format!("l{n}@example.com")), "score": 90, "sources": ["a page ".repeat(60)]}}),
        )
    };
    let enrich = async move |Query(asked): Asked| match number(&asked["name"]) {
        0 => (StatusCode::NOT_FOUND, Json(json!({"status": 404, "error": {"type": "not_found"}}))),
        n => (
            StatusCode::OK,
            Json(
                json!({"status": 200, "data": {"work_email": format!("p{n}@example.com"), "experience": ["a job ".repeat(300)]}}),
            ),
        ),
    };
    let verify =
        async |Query(asked): Asked| Json(json!({"data": {"status": "valid", "email": asked["email"], "score": 97}}));
    let transcribe = async || Json(json!({"text": TRANSCRIPT, "usage": {"seconds": 3}}));
    let translate = async |Json(asked): Json<Value>| {
        Json(json!({"translations": [{"text": asked["text"][0].as_str().unwrap().to_uppercase()}]}))
    };
    let speak = async |Json(asked): Json<Value>| {
        ([("content-type", "audio/mpeg")], [b"\xff\xfb", asked["text"].as_str().unwrap().as_bytes()].concat())
    };
    let posts = async |Query(asked): Asked| {
        let page: u64 = asked.get("cursor").map_or(0, |cursor| cursor.parse().unwrap());
        let post = |n: u64| {
            let author = json!({"userName": format!("user{n}"), "description": "about ".repeat(90)});
            json!({"id": n.to_string(), "url": format!("https://example.com/{n}"), "text": "words ".repeat(25), "likeCount": n * 7 % 300, "author": author})
        };
        let tweets: Vec<Value> = (page * 20..page * 20 + 20).map(post).collect();
        Json(json!({"tweets": tweets, "has_next_page": true, "next_cursor": (page + 1).to_string()}))
    };
    Router::new()
        .route("/search", post(search))
        .route("/scrape", post(scrape))
        .route("/email-finder", get(find))
        .route("/person/enrich", get(enrich))
        .route("/email-verifier", get(verify))
        .route("/audio/transcriptions", post(transcribe))
        .route("/translate", post(translate))
        .route("/speak", post(speak))
        .route("/twitter/tweet/advanced_search", get(posts))
}

static GATEWAY: LazyLock<Gateway> = LazyLock::new(|| {
    let url = toolbooth_tests::provider::serve(providers());
    let mut setup = Setup::new("shipped-jobs");
    setup.sources = Sources::read(&root().join("catalog-src"));
    setup
        .sources
        .0
        .retain(|path, _| !path.contains('/') || PROVIDERS.iter().any(|(id, _)| path.starts_with(&format!("{id}/"))));
    let mut operator = json!({"tools": {"openai.transcribe": {"access": "shared"}}});
    for (id, secret) in PROVIDERS {
        operator["providers"][id] = json!({"base_url": url});
        setup = setup.env(secret, "a-made-up-key");
    }
    for (id, usd) in [("serper", "0.001"), ("firecrawl", "0.004"), ("hunter", "0.02")] {
        operator["providers"][id]["rates"] = json!({"credit": usd});
    }
    setup.sources.0.insert("operator.yaml".to_owned(), operator.to_string());
    setup.start()
});

async fn step(account: &Account, tool_id: &str, more: Value) -> Value {
    merged(account.call(tool_id, json!({})).await, more)
}

/// The answer, whose text must have at most `bytes_max`.
async fn one_call(account: &Account, job: Value, bytes_max: usize) -> Value {
    let job = merged(job, json!({"wait": 50}));
    let answer: Answer = hosts::call(account, "run_batch", job.clone()).await;
    let text = answer.str("/result/content/0/text");
    println!("The job has {} bytes, and its answer {}: {text}", job.to_string().len(), text.len());
    assert!(text.len() <= bytes_max, "{text}");
    assert_has!(answer["result"]["structuredContent"], {"status": "COMPLETED"});
    answer["result"]["structuredContent"].clone()
}

#[tokio::test]
async fn search_and_read_the_top_three_pages() {
    let account = GATEWAY.account("1").await;
    let steps = [
        step(&account, "serper.search", json!({"id": "search", "input": {"q": "lighthouses"}})).await,
        step(
            &account,
            "firecrawl.scrape",
            json!({"id": "pages", "for_each": "search.organic[:3]", "bind": {"/url": "item.link"}}),
        )
        .await,
    ];
    let output = "pages[].{title: output.data.metadata.title, text: output.data.markdown[:1400]}";
    let job = one_call(&account, json!({"steps": steps, "output": output, "max_total_usd": "0.25"}), 6_000).await;
    assert_has!(job, {"total_charge_usd": "0.013", "output": [{}, {}, {"title": "Title of https://example.com/2"}]});
}

#[tokio::test]
async fn thirty_leads_are_found_by_either_provider_and_verified_into_a_csv() {
    let account = GATEWAY.account("10").await;
    let second = step(
        &account,
        "peopledatalabs.enrich_person",
        json!({"bind": {"/name": "item.name", "/company": "item.domain"}}),
    )
    .await;
    let find = json!({"id": "find", "for_each": "data", "bind": {"/full_name": "item.name", "/domain": "item.domain"}, "fallbacks": [second]});
    let email = "item.output.data.email || item.output.data.work_email";
    let verify = json!({"id": "verify", "for_each": "find", "when": email, "bind": {"/email": email}});
    let steps =
        [step(&account, "hunter.email_finder", find).await, step(&account, "hunter.email_verifier", verify).await];
    let data: Vec<Value> = (0..30).map(|n| json!({"name": format!("Lead {n}"), "domain": "example.com"})).collect();
    let output = "verify[].{name: item.item.name, email: output.data.email, status: output.data.status}";
    let job =
        one_call(&account, json!({"steps": steps, "data": data, "output": output, "max_total_usd": "4"}), 3_000).await;

    assert_has!(job, {"total_charge_usd": "3.21"});
    let csv = open(&job["links"]["csv"]).await.text();
    assert!(csv.starts_with("name,email,status\r\nLead 0,,\r\nLead 1,l1@example.com,valid\r\n"), "{csv}");
    assert!(csv.contains("Lead 27,p27@example.com,valid") && csv.lines().count() == 31, "{csv}");
}

#[tokio::test]
async fn a_recording_is_transcribed_translated_and_spoken_with_no_text_through_the_model() {
    let account = GATEWAY.account("1").await;
    let upload = Answer::of(account.request("POST", "/v1/files?name=talk.mp3").body(vec![7; 50_000])).await.ok();
    let steps = [
        step(&account, "openai.transcribe", json!({"id": "heard", "input": {"file": upload["file_id"]}})).await,
        step(
            &account,
            "deepl.translate",
            json!({"id": "german", "input": {"target_lang": "DE"}, "bind": {"/text/0": "heard.text"}}),
        )
        .await,
        step(
            &account,
            "deepgram.text_to_speech",
            json!({"id": "speech", "bind": {"/text": "german.translations[0].text"}}),
        )
        .await,
    ];
    let job = one_call(&account, json!({"steps": steps, "max_total_usd": "0.25"}), 1_000).await;
    assert!(!job.to_string().to_lowercase().contains("ferry"));
    let audio = open(&job["output"]).await.ok();
    assert!(
        audio.headers["content-type"] == "audio/mpeg" && audio.bytes.ends_with(TRANSCRIPT.to_uppercase().as_bytes())
    );
}

#[tokio::test]
async fn the_five_most_liked_of_three_hundred_posts() {
    let account = GATEWAY.account("1").await;
    let steps =
        [step(&account, "twitterapi.search_tweets", json!({"id": "posts", "input": {"query": "rust"}, "pages": 15}))
            .await];
    let output = "reverse(sort_by(posts[].tweets[], &likeCount))[:5].{url: url, likes: likeCount, text: text}";
    let job = one_call(&account, json!({"steps": steps, "output": output, "max_total_usd": "0.05"}), 2_000).await;
    assert_has!(job, {"total_charge_usd": "0.045", "output": [{"likes": 299}, {"likes": 298}, {"likes": 297}, {"likes": 296}, {"likes": 295}]});
}
