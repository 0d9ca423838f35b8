//! The credential that made a run or a batch, and when.

use toolbooth_run::Run;
use toolbooth_wire::Millis;

#[derive(Clone, Copy)]
pub struct Maker<'a> {
    pub key_id: &'a str,
    pub app_id: Option<&'a str>,
    pub app_client: Option<&'a str>,
    pub at: Millis,
}

impl<'a> From<&'a Run> for Maker<'a> {
    fn from(run: &'a Run) -> Self {
        let (app_id, app_client) = (run.app_id.as_deref(), run.app_client.as_deref());
        Self { key_id: &run.caller.key_id, app_id, app_client, at: run.created_at }
    }
}
