//! The life of one run. It knows no SQL, no keys and no clock: [`advance`] is given an event and the time.

mod event;
mod hints;
mod inner_file;
mod machine;
mod receipt;
mod record;
pub mod rehearsal;
mod sequel;

pub use self::{
    event::{Body, Event, OnChain, Report, Unsent},
    inner_file::InnerFile,
    machine::advance,
    receipt::{Receipt, View},
    record::{
        Order, Output, Progress, Run, RunConnection, Step, WATCHDOG_MS, account_prefix_of, nonce_in_account, seq_of,
    },
    sequel::Sequel,
};
