//! What the account has bought, and the files that go in and come out.

pub mod batches;
pub mod runs;
mod uploads;

pub use self::{
    batches::{
        record::{Batch, CallEnd, Halt, Progress},
        table::{Batches, Passing},
    },
    runs::{
        active::Active,
        listeners::Listeners,
        reading::Occasion,
        retention::Retention,
        reusable::Reusable,
        table::Runs,
        traffic::{Due, Flight, Outbound, Traffic},
        trash::Trash,
        undelivered::{Keyless, Likeness, Undelivered},
    },
    uploads::{Upload, Uploads},
};

pub struct Purchases {
    pub runs: Runs,
    pub batches: Batches,
    pub uploads: Uploads,
    pub undelivered: Undelivered,
    pub retention: Retention,
    pub trash: Trash,
    pub reusable: Reusable,
}
