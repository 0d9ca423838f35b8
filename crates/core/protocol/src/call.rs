//! One request to a provider, as an account asks for it and as it is handed to a sender.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_run::Step;
use toolbooth_terms::{Terms, files::StoredFile, x402::Payment};
use toolbooth_wire::{Millis, Usd};

/// Names one attempt at one step of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub run: i64,
    pub attempt: u32,
}

/// One request to a provider.
#[derive(Serialize, Deserialize)]
pub struct ProviderCall {
    pub ticket: Ticket,
    pub account_id: String,
    pub run_id: String,
    pub terms: Rc<Terms>,
    pub step: Step,
    pub input: CallInput,
    /// The uploads and results that the input names. `None` if one of them is gone.
    pub files: Option<Vec<StoredFile>>,
    pub credential: Credential,
    pub payment: Option<Box<Payment>>,
    /// The caller's, if the provider may have it.
    pub traceparent: Option<String>,
    /// Before the multiplier.
    pub hold: Usd,
    pub deadline: Millis,
    /// Where a reply too large for the row goes. `None` when the reply cannot become the result.
    pub output_blob: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum CallInput {
    /// JSON text.
    Here(String),
    Blob(String),
}

#[derive(Serialize, Deserialize)]
pub enum Credential {
    None,
    /// The name of the operator's first secret. The terms name any others.
    Operator(String),
    /// The account's own, sealed. If it has been removed the call fails: the operator's never stands in.
    Own(Option<String>),
    /// A connection's grant, sealed.
    Grant(String),
}

/// Where the pieces of a reply may lie until they are joined as `blob`.
pub fn pieces_folder(blob: &str) -> String {
    format!("{blob}/")
}
