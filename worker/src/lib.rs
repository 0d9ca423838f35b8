//! The Worker and its Durable Objects: the only code that touches the Workers runtime.
//!
//! Imports go one way: `edge` uses `operations`, which uses `runtime`. `objects` uses only `runtime`.

mod edge;
mod objects;
mod operations;
mod runtime;

use worker::{Context, Env, event, web_sys};

#[event(fetch)]
async fn fetch(request: web_sys::Request, env: Env, context: Context) -> worker::Result<web_sys::Response> {
    edge::serve(request, env, context).await
}
