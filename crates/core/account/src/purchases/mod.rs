//! What the account has bought, and the files that go in and come out.

pub mod batches;
pub mod runs;
mod uploads;

pub use self::{
    batches::{
        record::{Batch, Halt, Progress},
        table::Batches,
    },
    runs::{
        listeners::Listeners,
        reading::Occasion,
        retention::Retention,
        table::{Active, Runs},
        traffic::{Due, Flight, LaneLoads, Traffic},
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
}
