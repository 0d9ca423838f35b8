//! What can happen to a run.

use serde::{Deserialize, Serialize};
use toolbooth_terms::{reply::Reply, token::TokenFault, x402::Offer};
use toolbooth_wire::{Millis, RunError};

/// How a step went.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    InputStored,
    Replied(Box<Reply>, Body),
    /// An x402 seller answered 402.
    Offered {
        offer: Box<Offer>,
        payer: String,
        /// For a payment that it has refused: whether the wallet has that much, if the chain could say.
        #[serde(default)]
        is_funded: Option<bool>,
    },
    Reconciled(OnChain),
    /// Nothing left this process.
    NotSent(Unsent),
    /// No connection could be made.
    Unreachable,
    /// The connection ended before any answer, and the request may have arrived.
    Dropped,
    /// The answer broke off.
    Interrupted,
    Oversize(usize),
    /// The answer came, but could not be stored.
    NotStored,
    /// The deadline passed while the gateway was storing the answer, or no report came at all.
    Stalled,
    Deadline,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Unsent {
    Storage,
    NoCredential,
    NoToken(TokenFault),
    /// Its connection has ended, or must be made again.
    NoConnection(Box<RunError>),
    FileGone,
    BadRequest,
    /// Its time was up before it could leave.
    Late,
}

/// What the chain says of a run's payment.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum OnChain {
    /// With its transaction, if that was found.
    Spent(Option<String>),
    /// It is unused, and too late to use.
    Expired,
    /// The operator has set no node for this chain.
    Unwatched,
}

/// Where a reply's bytes went.
#[derive(Debug, Serialize, Deserialize)]
pub enum Body {
    Text(String),
    Blob(String),
    /// It could not have become a result.
    Dropped,
}

#[derive(Debug)]
pub enum Event {
    Report(Report),
    /// A step had begun, and whoever was carrying it out is gone.
    Lost,
    Overdue,
    /// The provider has refused a connection's token, and a newer one can be had.
    TokenRefused,
    Stop,
    /// What allowed the run no longer does. It ends a run that has not been sent, for this reason.
    Withdrawn(Box<RunError>),
}

impl Event {
    /// For how long the provider has asked to be left alone.
    pub fn asked_rest_ms(&self, now: Millis) -> Option<u32> {
        match self {
            Self::Report(Report::Replied(reply, _)) if [429, 503].contains(&reply.status) && !reply.is_secondhand => {
                reply.retry_after_ms(now)
            }
            _ => None,
        }
    }

    /// A step that ended without saying what it stored may have stored something.
    pub fn may_have_stored(&self) -> bool {
        match self {
            Self::Report(Report::Replied(_, body)) => matches!(body, Body::Blob(_)),
            Self::Lost | Self::Report(Report::Deadline | Report::NotStored | Report::Stalled) => true,
            _ => false,
        }
    }
}
