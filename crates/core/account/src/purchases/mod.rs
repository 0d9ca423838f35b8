//! What the account has bought, and the files that go in and come out.

pub mod batches;
pub mod runs;
pub mod uploads;

pub struct Purchases {
    pub runs: runs::table::Runs,
    pub batches: batches::table::Batches,
    pub uploads: uploads::Uploads,
    pub undelivered: runs::undelivered::Undelivered,
    pub retention: runs::retention::Retention,
    pub trash: runs::trash::Trash,
}
