//! What an account is told, and what it asks its object to do.

use std::collections::BTreeSet;

use toolbooth_protocol::{
    Allotment, Answer, Ask, Enquiry, Message, PaymentNews, ProviderCall, Stage, Ticket,
    connection::{HeldGrant, RenewalFault, Sealed},
};
use toolbooth_run::Report;
use toolbooth_wire::ApiError;

use crate::{
    agenda::Work,
    archive::{Parcel, Segments},
    books::{Outgoing, Shipment},
};

/// For each place that the list is read from.
pub const READ_DISABLED_MS: i64 = 1_500;

/// The object numbers its messages, to tell their answers apart.
pub type MessageId = u64;

pub enum Event {
    /// It leads to one [`Effect::Answer`] or [`Effect::FetchSegment`], in this step or once it has waited.
    Message(MessageId, Box<Message>, Segments),
    /// The message's `wait_ms` has passed.
    WaitOver(MessageId),
    /// If it cannot be stored, the step is found lost, like one that a crash cut short.
    Report(Ticket, Report),
    /// Whoever was carrying the step out is gone, and may have sent its request.
    Lost(Ticket),
    /// `None` if the list could not be read.
    Disabled(Option<BTreeSet<String>>),
    /// `None` if the pacer could not be reached.
    Allotted(Ask, Option<Allotment>),
    /// With whether it worked.
    ChoreEnded(Chore, bool),
}

/// Work in the background, which is tried until it has worked.
pub enum Chore {
    AskedStripe(Box<PaymentNews>),
    StoredSegment(Parcel),
    Shipped(Shipment),
    Deleted(Vec<String>),
    Advanced(Stage),
    Renewed(Box<Renewal>, Result<Sealed, RenewalFault>),
    /// With its number, and whether no further try is needed.
    Revoked(i64, bool),
    /// With the webhook's HTTP status, or why there was none.
    Posted(Box<Outgoing>, Result<u16, &'static str>),
}

/// A connection's token that must be exchanged for a newer one.
pub struct Renewal {
    pub number: i64,
    pub connection_id: String,
    /// The number of the token.
    pub token: u64,
    pub grant: HeldGrant,
}

impl Chore {
    pub(crate) fn work(&self) -> Work {
        match self {
            Self::AskedStripe(_) => Work::AskStripe,
            Self::StoredSegment(_) => Work::Archive,
            Self::Shipped(_) => Work::Ship,
            Self::Deleted(_) => Work::Delete,
            Self::Advanced(stage) => Work::Advance(*stage),
            Self::Renewed(renewal, _) => Work::Renew(renewal.number),
            Self::Revoked(..) => Work::Revoke,
            Self::Posted(..) => Work::Post,
        }
    }
}

/// None leaves unless the step that led to it has committed.
pub enum Effect {
    Answer(MessageId, Result<Answer, ApiError>),
    /// Nothing has happened. Fetch this segment of the archive, and hand the message in again with it.
    FetchSegment(MessageId, Box<Message>, String),
    Call(Box<ProviderCall>),
    StoreInput {
        ticket: Ticket,
        blob: String,
        text: String,
    },
    StoreSegment {
        parcel: Parcel,
        text: String,
    },
    /// Work on this stage of a job, unless that is under way. It has the account's id.
    Advance(String, Stage),
    /// Unless that has been done for this token, or is under way.
    Renew(Box<Renewal>),
    Revoke(i64, HeldGrant),
    Post(Box<Outgoing>),
    ReadDisabled,
    AskPacer(Ask),
    AskStripe(Enquiry),
    /// A key that ends in `/` is a whole folder.
    Delete(Vec<String>),
    Ship(Shipment),
    Log(String),
}
