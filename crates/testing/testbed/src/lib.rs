//! A runtime in memory: a clock, storage and a network, and nothing else. The real objects run on it. Nothing here reads
//! the machine's clock, so a run always replays.

mod bucket;
mod bytes;
mod fleet;
mod isolate;
mod outside;
mod scheduler;

use std::rc::Rc;

use serde_json::Value;
use toolbooth_catalog::Catalog;
use toolbooth_compiler::{Options, SourceFile};

pub use self::{
    bytes::{Caller, TestRequest, exchange, into_bytes, stream_of},
    fleet::Hosted,
    isolate::Testbed,
    outside::{BlobUse, Fate, Link, Outside},
    scheduler::{Process, Scheduler},
};

/// Compiles sources, given by path, with the real compiler.
pub fn catalog(sources: &[(String, Value)]) -> Rc<Catalog> {
    let files: Vec<SourceFile> =
        sources.iter().map(|(path, source)| SourceFile::new(path, source.to_string())).collect();
    let build = toolbooth_compiler::compile(&files, &Options::default());
    let problems: Vec<String> = build.diagnostics.iter().map(ToString::to_string).collect();
    Rc::new(Catalog::open(build.bundle.unwrap_or_else(|| panic!("{problems:#?}"))).expect("the bundle opens"))
}

/// A development bundle with no tools.
pub fn empty_catalog() -> Rc<Catalog> {
    catalog(&[("p/provider.json".to_owned(), serde_json::json!({"name": "p", "base_url": "https://provider.example"}))])
}
