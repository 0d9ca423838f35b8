//! The Cache API.

use toolbooth_platform::{Pending, runtime::Cache};
use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;

use crate::js::{Workers, settled};

// See `index.js`.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = globalThis, js_name = readToolboothShared)]
    fn read(url: &str) -> Result<Promise, JsValue>;
    #[wasm_bindgen(catch, js_namespace = globalThis, js_name = writeToolboothShared)]
    fn write(url: &str, text: &str) -> Result<Promise, JsValue>;
}

impl Cache for Workers {
    fn read_cached<'a>(&'a self, url: &'a str) -> Pending<'a, Option<String>> {
        Box::pin(async { settled::<JsValue>(read(url)).await.ok()?.as_string() })
    }

    fn write_cached<'a>(&'a self, url: &'a str, text: String) -> Pending<'a, ()> {
        Box::pin(async move { drop(settled::<JsValue>(write(url, &text)).await) })
    }
}
