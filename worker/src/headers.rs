//! The headers of a request or a response. They cross from JavaScript once, and all together.

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// See `index.js`.
    #[wasm_bindgen(js_namespace = globalThis, js_name = listToolboothHeaders)]
    fn list(message: &JsValue) -> String;
}

pub struct JsHeaders {
    message: JsValue,
    lines: OnceCell<Vec<(String, String)>>,
}

impl JsHeaders {
    pub fn of(message: &JsValue) -> Self {
        Self { message: message.clone(), lines: OnceCell::new() }
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let pair = |line: &str| line.split_once(':').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let lines = self.lines.get_or_init(|| list(&self.message).split('\n').filter_map(pair).collect());
        // Only `Set-Cookie` is listed more than once.
        let values = lines.iter().filter(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.clone());
        values.reduce(|all, value| format!("{all}, {value}"))
    }
}
