//! The funded account that `dev` makes, and what else it remembers between runs.

use std::{fs, path::Path};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use toolbooth_builder::{
    files::write_private,
    loopback::{ACCOUNTS, Loopback, random_text},
    progress,
};

const FILE: &str = "local.json";
const CREDIT_USD: &str = "10";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Local {
    pub admin_token: String,
    /// Open runs keep the address that they were accepted with, so the sandbox tries to keep it too.
    pub sandbox_port: u16,
    pub account_id: String,
    pub key: String,
}

impl Local {
    pub fn load(state: &Path) -> Result<Self> {
        let mut local: Self =
            fs::read(state.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        if local.admin_token.is_empty() {
            local.admin_token = random_text()?;
        }
        Ok(local)
    }

    pub fn save(&self, state: &Path) -> Result<()> {
        write_private(&state.join(FILE), &serde_json::to_string_pretty(self)?)
    }

    /// Makes whichever is missing: the account, or a key of it that still works.
    pub fn ensure_account(&mut self, gateway: &Loopback, admin_token: &str) -> Result<()> {
        let (status, _) = gateway.get("/v1/whoami", &self.key)?;
        if status != 401 && !self.key.is_empty() {
            return Ok(());
        }
        if self.account_exists(gateway, admin_token)? {
            progress("The saved key no longer works, so the account gets a new one");
        } else {
            self.account_id = gateway.create_account(admin_token, "Local", CREDIT_USD)?;
        }
        self.key = gateway.create_key(admin_token, &self.account_id)?;
        Ok(())
    }

    fn account_exists(&self, gateway: &Loopback, admin_token: &str) -> Result<bool> {
        if self.account_id.is_empty() {
            return Ok(false);
        }
        let (status, _) = gateway.get(&format!("{ACCOUNTS}/{}", self.account_id), admin_token)?;
        Ok(status != 404)
    }
}
