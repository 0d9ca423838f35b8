//! What every binding needs of JavaScript.

use std::{cell::RefCell, collections::HashMap};

use futures::FutureExt;
use toolbooth_platform::{
    Fault, Pending,
    runtime::{Background, Runtime},
};
use wasm_bindgen::prelude::*;
use worker::{
    js_sys::{Promise, Reflect},
    wasm_bindgen_futures::{JsFuture, future_to_promise},
};

/// One `env` of the runtime's.
pub struct Workers {
    pub env: JsValue,
    bindings: RefCell<HashMap<String, JsValue>>,
}

impl Workers {
    pub fn new(env: JsValue) -> Self {
        Self { env, bindings: RefCell::default() }
    }

    /// Undefined if there is none. Then each use of it fails.
    pub fn binding<T: JsCast>(&self, name: &str) -> T {
        let mut bindings = self.bindings.borrow_mut();
        let look_up = || Reflect::get(&self.env, &name.into()).unwrap_or_default();
        let known = bindings.get(name).cloned();
        known.unwrap_or_else(|| bindings.entry(name.to_owned()).or_insert_with(look_up).clone()).unchecked_into()
    }
}

impl Runtime for Workers {}

#[wasm_bindgen]
extern "C" {
    /// A request's context, or an object's state.
    pub type Context;
    #[wasm_bindgen(method, js_name = waitUntil)]
    fn wait_until(this: &Context, task: &Promise);
}

impl Background for Context {
    fn spawn(&self, task: Pending<'static, ()>) {
        self.wait_until(&future_to_promise(task.map(|()| Ok(JsValue::UNDEFINED))));
    }
}

pub fn fault(error: JsValue) -> Fault {
    Fault(worker::Error::from(error).to_string())
}

/// For a function that may throw before it gives its promise. Declared as `async`, it would end the instance.
pub async fn settled<T: JsCast>(call: Result<Promise, JsValue>) -> Result<T, Fault> {
    Ok(JsFuture::from(call.map_err(fault)?).await.map_err(fault)?.unchecked_into())
}

/// For text that the code or the catalog has written, and that is used again and again. It is decoded only once.
pub fn constant(text: &str) -> JsValue {
    const KEPT_MAX: usize = 512;
    thread_local! { static KEPT: RefCell<HashMap<String, JsValue>> = RefCell::default(); }
    KEPT.with_borrow_mut(|kept| {
        if kept.len() >= KEPT_MAX {
            kept.clear();
        }
        kept.get(text).cloned().unwrap_or_else(|| kept.entry(text.to_owned()).or_insert(text.into()).clone())
    })
}
