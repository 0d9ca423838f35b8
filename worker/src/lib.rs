//! Binds the core to the Workers runtime: it implements the traits of `toolbooth_platform`, and decides nothing.

mod blobs;
mod cache;
mod catalog;
mod headers;
mod host;
mod inbound;
mod js;
mod object;
mod outbound;
mod sql;
mod stream;

use futures::FutureExt;
use wasm_bindgen::prelude::*;
use worker::{wasm_bindgen_futures::future_to_promise, web_sys};

use self::{
    inbound::{JsRequest, into_response},
    js::Context,
};

/// The default allocator took a tenth of the time that a paid call spends in wasm.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// Returns the response, or a promise of it. An answer that needs no wait, such as a contract, is spared the promise.
#[wasm_bindgen]
pub fn fetch(request: web_sys::Request, env: JsValue, context: Context) -> Result<JsValue, JsValue> {
    let serving = toolbooth_gateway::serve(host::env_of(env), Box::new(JsRequest::new(request)), Box::new(context));
    let mut responding = Box::pin(serving.map(into_response));
    match responding.as_mut().now_or_never() {
        Some(response) => response,
        None => Ok(future_to_promise(responding).into()),
    }
}
