//! Async tasks that take a number of seconds, bill for each, and can be cancelled.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Deserialize)]
struct Order {
    seconds: u64,
    #[serde(default)]
    fail: bool,
}

struct Job {
    order: Order,
    started: Instant,
    cancelled_after_s: Option<u64>,
}

#[derive(Clone, Default)]
struct Jobs(Arc<Mutex<Vec<Job>>>);

impl Jobs {
    fn lock(&self) -> MutexGuard<'_, Vec<Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn routes() -> Router {
    Router::new().route("/jobs", post(submit)).route("/jobs/{id}", get(poll).delete(cancel)).with_state(Jobs::default())
}

async fn submit(State(jobs): State<Jobs>, Json(order): Json<Order>) -> Json<Value> {
    let mut jobs = jobs.lock();
    jobs.push(Job { order, started: Instant::now(), cancelled_after_s: None });
    Json(json!({"id": jobs.len() - 1, "status": "queued"}))
}

async fn poll(State(jobs): State<Jobs>, Path(id): Path<usize>) -> Result<Json<Value>, StatusCode> {
    let jobs = jobs.lock();
    let job = jobs.get(id).ok_or(StatusCode::NOT_FOUND)?;
    let seconds = job.cancelled_after_s.unwrap_or(job.started.elapsed().as_secs()).min(job.order.seconds);
    let status = match (seconds == job.order.seconds, job.cancelled_after_s) {
        (true, _) if job.order.fail => "failed",
        (true, _) => "done",
        (false, Some(_)) => "cancelled",
        (false, None) => "running",
    };
    let url = if status == "done" { Some(format!("https://example.com/{id}.mp4")) } else { None };
    let webm = url.as_ref().map(|_| BASE64_STANDARD.encode(include_bytes!("../media/lighthouse.webm")));
    Ok(Json(json!({"id": id, "status": status, "seconds": seconds, "url": url, "webm": webm})))
}

async fn cancel(State(jobs): State<Jobs>, Path(id): Path<usize>) -> Result<StatusCode, StatusCode> {
    let mut jobs = jobs.lock();
    let job = jobs.get_mut(id).ok_or(StatusCode::NOT_FOUND)?;
    job.cancelled_after_s.get_or_insert(job.started.elapsed().as_secs());
    Ok(StatusCode::NO_CONTENT)
}
