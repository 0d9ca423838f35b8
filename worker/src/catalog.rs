//! The catalog that this Worker serves.

use std::{cell::RefCell, rc::Rc};

use toolbooth_catalog::{Catalog, bundle::Source};
use toolbooth_wire::ApiError;
use wasm_bindgen::prelude::*;

// See `index.js`.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = globalThis, js_name = toolboothBundle)]
    fn bundle() -> JsValue;
    #[wasm_bindgen(js_namespace = globalThis, js_name = readToolboothBundle)]
    fn read(bundle: &JsValue, from: usize, into: *mut u8, length: usize, memory: &JsValue) -> bool;
}

/// It keeps its own bundle, so a request that is under way reads on after another has taken its place.
struct Bundle {
    bytes: JsValue,
    memory: JsValue,
}

impl Source for Bundle {
    fn fill(&self, from: usize, buffer: &mut [u8]) -> Option<()> {
        let was_read = read(&self.bytes, from, buffer.as_mut_ptr(), buffer.len(), &self.memory);
        if was_read { Some(()) } else { None }
    }
}

thread_local! {
    static CATALOG: RefCell<Option<Result<Rc<Catalog>, ApiError>>> = RefCell::default();
}

fn open() -> Result<Rc<Catalog>, ApiError> {
    let opened = Catalog::open(Bundle { bytes: bundle(), memory: wasm_bindgen::memory() });
    opened.map(Rc::new).map_err(|error| ApiError::unavailable(&format!("The gateway cannot start: {error}.")))
}

pub fn catalog() -> Result<Rc<Catalog>, ApiError> {
    CATALOG.with_borrow_mut(|catalog| catalog.get_or_insert_with(open).clone())
}

/// The bundle has been replaced.
#[wasm_bindgen(js_name = forgetCatalog)]
pub fn forget_catalog() {
    CATALOG.take();
}
