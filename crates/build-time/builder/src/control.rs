//! Changes a Worker while it runs, through the `control` entry of `worker/index.js`.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};

use crate::{loopback::random_text, variables::Variables};

/// The variable that has the Worker take messages, and what they must show.
pub const TOKEN_VARIABLE: &str = "TOOLBOOTH_CONTROL_TOKEN";
const CHANGE_TIME_MAX: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Control {
    http: ureq::Agent,
    address: SocketAddr,
    token: String,
}

impl Control {
    pub fn new(address: SocketAddr) -> Result<Self> {
        // A connection that is kept open could be to a runtime that has since ended.
        let http = ureq::Agent::config_builder().proxy(None).max_idle_connections(0).build().into();
        Ok(Self { http, address, token: random_text()? })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    fn send(&self, path: &str, body: &[u8], time_max: Duration) -> Result<usize> {
        let request = self.http.post(format!("http://{}{path}", self.address));
        let request = request.header("authorization", format!("Bearer {}", self.token));
        let sent = request.config().timeout_global(Some(time_max)).build().send(body);
        Ok(sent.context("the runtime did not take a change")?.body_mut().read_to_string()?.parse()?)
    }

    /// The runs that would be harmed if it stopped now.
    pub fn runs_to_finish(&self, time_max: Duration) -> Result<usize> {
        self.send("/", &[], time_max)
    }

    /// The others stay as they are. An empty value unsets one.
    pub fn change_settings(&self, settings: &Variables) -> Result<()> {
        self.send("/settings", &serde_json::to_vec(settings)?, CHANGE_TIME_MAX).map(drop)
    }

    /// The keys go first, so that no tool is served without them.
    pub fn change_catalog(&self, bundle: &[u8], provider_settings: &Variables) -> Result<()> {
        self.change_settings(provider_settings)?;
        self.send("/catalog", bundle, CHANGE_TIME_MAX).map(drop)
    }
}
