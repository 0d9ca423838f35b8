//! Moves what an older format kept elsewhere into its present tables. It is no SQL migration, because the rows of a restored
//! export come after those have run. Doing it twice changes nothing.

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Row, SqlError};
use toolbooth_wire::Millis;

use crate::{
    access::Access,
    purchases::{Keyless, Purchases},
};

/// A field of the account's row.
#[derive(Serialize)]
pub struct Format {
    format: u32,
}

impl Format {
    pub const CURRENT: Self = Self { format: 4 };
}

/// What an older row has that matters here.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Older {
    format: u32,
    clock: Millis,
    /// The keyless runs whose end was not delivered.
    unclaimed: Vec<(i64, Millis)>,
}

pub fn needed(account_row: &Row) -> Result<Option<Older>, SqlError> {
    let row: Older = account_row.json(0)?;
    if row.format > Format::CURRENT.format {
        return Err(SqlError::newer());
    }
    Ok((row.format < Format::CURRENT.format).then_some(row))
}

impl Older {
    pub fn upgrade(self, purchases: &mut Purchases, access: &mut Access) -> Result<(), SqlError> {
        if self.format < 3 {
            self.leave_format_2(purchases, access)?;
        }
        access.connections.take_over_provider_keys()
    }

    fn leave_format_2(self, purchases: &mut Purchases, access: &mut Access) -> Result<(), SqlError> {
        let mut undelivered: Vec<Keyless> =
            purchases.batches.all_open().filter_map(|open| open.batch.keyless()).collect();
        for (seq, _) in self.unclaimed {
            undelivered.extend(purchases.runs.by_seq(seq)?.as_ref().and_then(Keyless::of_run));
        }
        for work in &undelivered {
            purchases.undelivered.note_asked(work, self.clock)?;
        }
        access.delegations.gather_spend()
    }
}
