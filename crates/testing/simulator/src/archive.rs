//! The segments in object storage, and the shell's way of fetching those that a message needs.

use std::collections::HashMap;

use toolbooth_account::{Account, Handled, Segments, message::Message};
use toolbooth_wire::{ApiError, Millis};

use crate::Checked;

#[derive(Default)]
pub struct Archive {
    texts: HashMap<String, String>,
}

impl Archive {
    pub fn put(&mut self, blob: String, text: String) {
        self.texts.insert(blob, text);
    }

    pub fn delete(&mut self, blobs: &[String]) {
        self.texts.retain(|blob, _| !blobs.contains(blob));
    }

    pub fn has_record(&self, record: &str) -> bool {
        self.texts.values().any(|text| text.contains(record))
    }

    /// Returns the segments that it took too.
    pub fn handle(
        &self,
        account: &mut Account,
        mut message: Message,
        now: Millis,
    ) -> Checked<(Result<Handled, ApiError>, Segments)> {
        let mut segments = Segments::default();
        loop {
            match account.handle(message, &segments, now) {
                Ok(Handled::Lacks { blob, message: again }) => {
                    let text = self.texts.get(&blob).ok_or_else(|| format!("{blob} is not in object storage"))?;
                    segments.add(blob, text.as_bytes()).map_err(|error| error.to_string())?;
                    message = *again;
                }
                handled => return Ok((handled, segments)),
            }
        }
    }
}
