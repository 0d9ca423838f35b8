//! The traits that a runtime implements. None of them decides anything.

use std::{ops::Range, rc::Rc};

use toolbooth_catalog::Catalog;
use toolbooth_sql::{Sql, SqlError};
use toolbooth_terms::network::Network;
use toolbooth_wire::{ApiError, Millis, admin::LocationHint};

use crate::{
    bytes::{Body, Buffer, Fault, Pending, Stream},
    http::{Exchange, Outgoing, Request},
};

pub trait Runtime: Clock + Host + Http + Objects + Blobs + Cache {}

pub trait Clock {
    fn now(&self) -> Millis;
    /// Even a sleep of no time lets other requests run.
    fn sleep(&self, ms: i64) -> Pending<'static, ()>;
}

/// What the code was deployed with, and the isolate's own services.
pub trait Host {
    /// Tells this code from any other.
    fn release(&self) -> String;
    fn catalog(&self) -> Result<Rc<Catalog>, ApiError>;
    /// A file that is served as it is.
    fn asset(&self, path: &str) -> Option<&'static str>;
    /// A variable or a secret, as text.
    fn variable(&self, name: &str) -> Option<String>;
    fn fill_random(&self, bytes: &mut [u8]) -> Result<(), Fault>;
    fn log(&self, line: &str);
    fn log_error(&self, line: &str);
    fn buffer(&self, capacity: usize) -> Rc<dyn Buffer>;
    /// Counts a request. A limiter that is not set up lets all through.
    fn is_within_rate(&self, limiter: &str, key: &dyn Fn() -> String) -> Pending<'_, Result<bool, Fault>>;
    /// The key is a JSON Web Key, and the algorithm is Web Crypto's, as JSON.
    fn is_signed(&self, key: &str, algorithm: &str, text: &str, signature: &[u8]) -> Pending<'_, bool>;
}

/// Why no answer came. The runtime's words are left out, because they can quote a URL that holds a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unanswered {
    NeverConnected,
    /// The address is private, and the request was on the public network.
    Forbidden,
    /// The connection was refused, or was closed after the request. The runtime has one error for both.
    RefusedOrClosed,
}

impl Unanswered {
    /// workerd tells its failures apart only in words.
    pub fn of_workerd(Fault(words): &Fault) -> Self {
        if words.contains("connection failed") && words.contains(" is not allowed") {
            return Self::Forbidden;
        }
        let was_connected = words.contains("connection lost") || words.contains("invalid HTTP response");
        if was_connected { Self::RefusedOrClosed } else { Self::NeverConnected }
    }
}

pub trait Http {
    /// It follows no redirect, and uses no cache.
    fn send(&self, request: Outgoing) -> Pending<'_, Result<Exchange, Unanswered>>;
    /// Whether a connection can be made to the address's port. Nothing is sent on it.
    fn is_listening<'a>(&'a self, url: &'a str, network: Network) -> Pending<'a, bool>;
}

/// One Durable Object.
pub struct Address {
    /// Of its class.
    pub binding: &'static str,
    pub name: String,
    /// Only an object's first call decides where it lives.
    pub location: Option<LocationHint>,
}

pub trait Objects {
    /// Posts once. The call ends when `caller` hangs up or, if there is none, when it is dropped.
    fn post<'a>(
        &'a self,
        to: Address,
        url: String,
        message: String,
        caller: Option<&'a dyn Request>,
    ) -> Pending<'a, Result<Exchange, Fault>>;
}

pub struct Blob {
    /// Of the whole, even when a part is read.
    pub bytes: usize,
    pub body: Box<dyn Stream>,
}

pub struct ListedBlob {
    pub key: String,
    pub bytes: u64,
    pub stored_at: Millis,
}

/// A page of blobs, and the cursor of the next.
pub type Listing = (Vec<ListedBlob>, Option<String>);

pub trait Blobs {
    /// A stream must be one whose length the runtime knows.
    fn put_blob<'a>(&'a self, key: &'a str, body: Body) -> Pending<'a, Result<(), Fault>>;
    fn find_blob<'a>(&'a self, key: &'a str, part: Option<Range<usize>>) -> Pending<'a, Result<Option<Blob>, Fault>>;
    fn begin_upload<'a>(&'a self, key: &'a str) -> Pending<'a, Result<Box<dyn Upload>, Fault>>;
    fn list_blobs<'a>(&'a self, prefix: &'a str, cursor: Option<String>) -> Pending<'a, Result<Listing, Fault>>;
    fn delete_blobs(&self, keys: Vec<String>) -> Pending<'_, Result<(), Fault>>;
}

/// A blob that is stored in parts.
pub trait Upload {
    fn add(&self, part: Body) -> Pending<'_, Result<(), Fault>>;
    fn complete(&self) -> Pending<'_, Result<(), Fault>>;
    fn abort(&self) -> Pending<'_, Result<(), Fault>>;
}

/// Shared by the isolates of one data centre. It may keep nothing.
pub trait Cache {
    fn read_cached<'a>(&'a self, url: &'a str) -> Pending<'a, Option<String>>;
    fn write_cached<'a>(&'a self, url: &'a str, text: String) -> Pending<'a, ()>;
}

/// Keeps a request or an object alive for work that goes on after an answer.
pub trait Background {
    fn spawn(&self, task: Pending<'static, ()>);
}

/// What one Durable Object has to itself.
pub trait ObjectState: Background {
    fn id(&self) -> String;
    fn sql(&self) -> Rc<dyn Sql>;
    /// It commits with the writes just before it. `None` clears the alarm.
    fn set_alarm(&self, at: Option<Millis>) -> Result<(), SqlError>;
}

/// For an object that stores only one text.
impl dyn ObjectState + '_ {
    fn table(&self) -> Result<Rc<dyn Sql>, SqlError> {
        const MIGRATIONS: &[&[&str]] = &[&["CREATE TABLE kept (id INTEGER PRIMARY KEY, text TEXT NOT NULL)"]];
        let sql = self.sql();
        sql.atomically(|| sql.migrate(MIGRATIONS))?;
        Ok(sql)
    }

    pub fn kept(&self) -> Option<String> {
        Some(self.table().ok()?.query("SELECT text FROM kept", &[]).ok()?.first()?.text(0)?.to_owned())
    }

    pub fn keep(&self, text: &str) -> Result<(), SqlError> {
        self.table()?.run("INSERT OR REPLACE INTO kept VALUES (1, ?)", &[text.into()])
    }
}
