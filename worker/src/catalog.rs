//! The catalog that was deployed with this Worker.

use std::rc::Rc;

use toolbooth_catalog::{Catalog, bundle::Source};
use toolbooth_wire::ApiError;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// See `index.js`.
    #[wasm_bindgen(js_namespace = globalThis, js_name = readToolboothCatalog)]
    fn read(from: usize, into: *mut u8, length: usize, memory: &JsValue) -> bool;
}

struct DataModule {
    memory: JsValue,
}

impl Source for DataModule {
    fn fill(&self, from: usize, buffer: &mut [u8]) -> Option<()> {
        let was_read = read(from, buffer.as_mut_ptr(), buffer.len(), &self.memory);
        if was_read { Some(()) } else { None }
    }
}

pub fn catalog() -> Result<Rc<Catalog>, ApiError> {
    thread_local! {
        static CATALOG: Result<Rc<Catalog>, ApiError> = Catalog::open(DataModule { memory: wasm_bindgen::memory() })
            .map(Rc::new)
            .map_err(|error| ApiError::unavailable(&format!("The gateway cannot start: {error}.")));
    }
    CATALOG.with(Clone::clone)
}
