//! Reads a JavaScript stream of bytes, which stay outside wasm memory until they are asked for.

use wasm_bindgen::prelude::*;
use worker::{
    js_sys::Uint8Array,
    wasm_bindgen_futures::JsFuture,
    web_sys::{ReadableStream, ReadableStreamDefaultReader},
};

#[wasm_bindgen]
extern "C" {
    type Piece;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Piece) -> Option<Uint8Array>;
}

pub struct Pieces(ReadableStreamDefaultReader);

impl Pieces {
    /// Nothing else may have begun to read the stream.
    pub fn of(stream: &ReadableStream) -> Self {
        Self(stream.get_reader().unchecked_into())
    }

    pub async fn next(&self) -> Result<Option<Uint8Array>, JsValue> {
        Ok(JsFuture::from(self.0.read()).await?.unchecked_into::<Piece>().value())
    }
}
