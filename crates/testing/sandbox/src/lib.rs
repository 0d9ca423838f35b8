//! A provider on loopback with every billing and failure shape. `catalog-src/sandbox` lists its tools.

mod jobs;

use std::time::Duration;

use axum::{
    Json, Router,
    extract::Query,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;

const RESULTS_TOTAL: u32 = 45;

pub async fn serve(listener: TcpListener) -> std::io::Result<()> {
    let routes = Router::new()
        .route("/echo", post(async |Json(input): Json<Value>| Json(input)))
        .route("/verify", get(verify))
        .route("/search", get(search))
        .route("/summarize", post(summarize))
        .route("/speak", post(speak))
        .route("/image", post(image))
        .route("/misbehave", get(misbehave))
        .merge(jobs::routes());
    axum::serve(listener, routes).await
}

#[derive(Deserialize)]
struct Verify {
    email: String,
}

/// Addresses at `.invalid` are a miss, and the status of those at `.test` is unknown.
async fn verify(Query(Verify { email }): Query<Verify>) -> Json<Value> {
    let status = match email.rsplit('.').next() {
        Some("invalid") => None,
        Some("test") => Some("unknown"),
        _ => Some("valid"),
    };
    Json(json!({"email": email, "status": status}))
}

#[derive(Deserialize)]
struct Search {
    query: String,
    limit: u32,
    offset: u32,
}

async fn search(Query(Search { query, limit, offset }): Query<Search>) -> Json<Value> {
    let total = if query == "nothing" { 0 } else { RESULTS_TOTAL };
    let result = |rank: u32| json!({"title": format!("Result {rank} for {query}"), "url": format!("https://example.com/{rank}")});
    Json(json!({"results": (offset..total).take(limit as usize).map(|index| result(index + 1)).collect::<Vec<_>>()}))
}

#[derive(Deserialize)]
struct Text {
    text: String,
}

/// Reports a cost of $0.0001 a word, with no regard for any cap.
async fn summarize(Json(Text { text }): Json<Text>) -> Json<Value> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let cost: Value = format!("{}e-4", words.len()).parse().unwrap_or_default();
    Json(json!({"summary": words[..words.len().min(8)].join(" "), "cost_usd": cost}))
}

/// A silent WAV file, with the usage in a header.
async fn speak(Json(Text { text }): Json<Text>) -> impl IntoResponse {
    const RATE: u32 = 8_000;
    let characters = text.chars().count();
    let samples = characters as u32 * RATE / 16;
    let mut wav = Vec::new();
    for (tag, numbers) in
        [("RIFF", &[36 + samples][..]), ("WAVEfmt ", &[16, 0x0001_0001, RATE, RATE, 0x0008_0001]), ("data", &[samples])]
    {
        wav.extend(tag.bytes().chain(numbers.iter().flat_map(|number| number.to_le_bytes())));
    }
    wav.resize(wav.len() + samples as usize, 128);
    ([(CONTENT_TYPE.as_str(), "audio/wav".to_owned()), ("x-character-count", characters.to_string())], wav)
}

#[derive(Deserialize)]
struct Image {
    width: u32,
    height: u32,
}

/// The picture is always the same small one.
async fn image(Json(Image { width, height }): Json<Image>) -> Json<Value> {
    let png = BASE64_STANDARD.encode(include_bytes!("../media/lighthouse.png"));
    Json(
        json!({"url": format!("https://example.com/{width}x{height}.png"), "width": width, "height": height, "png": png}),
    )
}

#[derive(Deserialize)]
struct Misbehave {
    how: String,
}

async fn misbehave(Query(Misbehave { how }): Query<Misbehave>) -> impl IntoResponse {
    let (status, body) = match how.as_str() {
        "reject_input" => (StatusCode::UNPROCESSABLE_ENTITY, r#"{"error":"that input makes no sense"}"#),
        "refuse_key" => (StatusCode::UNAUTHORIZED, r#"{"error":"bad key"}"#),
        "rate_limit" => (StatusCode::TOO_MANY_REQUESTS, r#"{"error":"slow down"}"#),
        "server_error" => (StatusCode::BAD_GATEWAY, r#"{"error":"upstream is down"}"#),
        "error_in_200" => (StatusCode::OK, r#"{"error":{"code":502}}"#),
        "garble" => (StatusCode::OK, r#"{"units":"#),
        "omit_usage" => (StatusCode::OK, "{}"),
        "overbill" => (StatusCode::OK, r#"{"units":3}"#),
        "hang" => {
            tokio::time::sleep(Duration::from_secs(60)).await;
            (StatusCode::OK, r#"{"units":1}"#)
        }
        _ => (StatusCode::OK, r#"{"units":1}"#),
    };
    (status, [(CONTENT_TYPE.as_str(), "application/json"), ("retry-after", "2")], body)
}
