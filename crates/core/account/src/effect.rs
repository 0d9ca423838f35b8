//! What the account asks its shell to do. Each is handed over only after the write that led to it has committed.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_run::Step;
use toolbooth_terms::{
    Terms,
    files::StoredFile,
    keyring::Keyring,
    request::{self, CallDetails, HttpRequest},
    x402::Payment,
};
use toolbooth_wire::{Millis, Usd};

use crate::{archive::segment::Parcel, money::top_ups::Enquiry, pacer::Ask, reports::outbox::Shipment};

/// For each place that the list is read from.
pub const READ_DISABLED_MS: i64 = 1_500;

/// Names one attempt at one step of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub run: i64,
    pub attempt: u32,
}

/// What a request can wait for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Awaited {
    Run(i64),
    Batch(i64),
    Approval(String),
}

pub enum Effect {
    /// Answer with [`crate::Account::report`].
    Call(Box<ProviderCall>),
    /// Answer with [`crate::Account::report`].
    StoreInput {
        ticket: Ticket,
        blob: String,
        text: String,
    },
    /// Answer with [`crate::Account::segment_stored`].
    StoreSegment {
        parcel: Parcel,
        text: String,
    },
    /// Answer with [`crate::Account::read_disabled`].
    ReadDisabled,
    /// Answer with [`crate::Account::pacer_answered`].
    AskPacer(Ask),
    /// Answer with [`crate::Account::stripe_answered`].
    AskStripe(Enquiry),
    /// A key that ends in `/` is a whole folder. Answer with [`crate::Account::deleted`].
    Delete(Vec<String>),
    /// Answer with [`crate::Account::shipped`].
    Ship(Shipment),
    /// Whoever waits for it should look again.
    Changed(Awaited),
    /// A credential may have ended, and with it the requests that are waiting in its name.
    AccessEnded,
    Log(String),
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
    #[serde(default = "no_files")]
    pub files: Option<Vec<StoredFile>>,
    pub credential: Credential,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payment: Option<Box<Payment>>,
    /// Before the multiplier.
    pub hold: Usd,
    pub deadline: Millis,
    /// Where a reply too large for the row goes. `None` when the reply cannot become the result.
    pub output_blob: Option<String>,
}

fn no_files() -> Option<Vec<StoredFile>> {
    Some(Vec::new())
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
}

/// Where the pieces of a reply may lie until they are joined as `blob`.
pub fn pieces_folder(blob: &str) -> String {
    format!("{blob}/")
}

impl ProviderCall {
    /// `input` is the JSON text of [`ProviderCall::input`].
    pub fn request(&self, input: &str, keyring: &Keyring, user_agent: &str) -> Option<HttpRequest> {
        let connector = &self.terms.connector;
        let mut input: Value = serde_json::from_str(input).ok()?;
        let task = connector.task.as_ref();
        let spec = match self.step {
            Step::Send | Step::StoreInput => {
                connector.defaults.fill(&mut input).ok()?;
                &connector.request
            }
            Step::Poll | Step::Recost => &task?.poll,
            Step::Cancel | Step::Cleanup => task?.cancel.as_ref()?,
            Step::Fetch => task?.result.as_ref()?,
            Step::Reconcile => return None,
        };
        if self.step != Step::Send
            && let Some(references) = input.as_object_mut()
        {
            let is_in_path = |name: &str| request::placeholders(&spec.path).any(|wanted| wanted == name);
            references.retain(|name, _| is_in_path(name) || spec.parameters.contains_key(name));
        }
        request::build(
            connector,
            spec,
            input,
            &CallDetails { run_id: &self.run_id, hold: self.hold, keyring, files: self.files.as_deref()?, user_agent },
        )
        .ok()
    }
}
