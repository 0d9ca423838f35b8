//! A job that has been checked. Accounts store it, so a field may be added, with a default, but never changed.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolbooth_auth::Holder;
use toolbooth_jmespath::Need;
use toolbooth_terms::pointer::Pointer;
use toolbooth_wire::invoke::InvokeRequest;

/// The names that an expression sees beside the steps' ids.
pub const DATA: &str = "data";
pub const ITEM: &str = "item";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub output: String,
    /// The steps that it reads.
    pub output_reads: Vec<usize>,
    /// By the id of their terms.
    pub tools: BTreeMap<String, Tool>,
    /// Its links open for as long as this credential lives.
    pub holder: Option<Holder>,
}

/// As it was when the job was accepted.
#[derive(Serialize, Deserialize)]
pub struct Tool {
    pub terms: Rc<RawValue>,
    pub input_schema: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    /// Its own and then its fallbacks, or none if it brings in an earlier run.
    pub calls: Vec<Call>,
    pub for_each: Option<String>,
    pub when: Option<String>,
    pub pages: Option<u32>,
    /// The steps that its expressions read, and those that its `for_each` does.
    pub reads: Vec<usize>,
    pub list_reads: Vec<usize>,
    pub uses: Uses,
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    /// With its fixed input.
    pub request: InvokeRequest,
    /// A place comes after those around and before it.
    pub bind: Vec<(Pointer, String)>,
    pub terms_id: String,
}

/// What the job does with a step's results.
#[derive(Default, Serialize, Deserialize)]
pub struct Uses {
    /// For each of its calls, or for its earlier run.
    pub selects: Vec<Option<Vec<String>>>,
    /// `None` if nothing reads them.
    pub need: Option<Need>,
    /// The pointers to what goes to a file input, and to what goes to any other.
    pub as_files: Vec<String>,
    pub as_values: Vec<String>,
}
