//! What can happen to a run.

use toolbooth_terms::reply::Reply;

/// How a step went.
#[derive(Debug)]
pub enum Report {
    InputStored,
    Replied(Box<Reply>, Body),
    /// Nothing left this process.
    NotSent(Unsent),
    /// The connection failed before any answer.
    Unreachable,
    /// The answer broke off.
    Interrupted,
    Oversize(usize),
    /// The answer came, but could not be stored.
    NotStored,
    /// The answer came, and the deadline passed while it waited to be stored.
    Stalled,
    Deadline,
}

#[derive(Debug)]
pub enum Unsent {
    Storage,
    NoCredential,
    BadRequest,
}

/// Where a reply's bytes went.
#[derive(Debug)]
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
    Stop,
}

impl Event {
    /// A step that ended without saying what it stored may have stored something.
    pub fn may_have_stored(&self) -> bool {
        match self {
            Self::Report(Report::Replied(_, body)) => matches!(body, Body::Blob(_)),
            Self::Lost | Self::Report(Report::Deadline | Report::NotStored | Report::Stalled) => true,
            _ => false,
        }
    }
}
