//! The account's settings: what the operator allows it, and its own provider keys.

use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Millis, Usd,
    account::{CredentialInfo, CredentialList},
    admin::{AccountChange, AccountInfo},
    limits::GRANTS_MAX,
};

use crate::{Settings, books::Books};

impl Books {
    pub fn loss_allowance(&self, settings: &Settings) -> Usd {
        self.state.loss_allowance.unwrap_or(settings.loss_allowance)
    }

    pub fn inspect(&self, settings: &Settings, now: Millis) -> AccountInfo {
        AccountInfo {
            account_id: self.state.id.clone(),
            name: self.state.name.clone(),
            created_at: self.state.created_at,
            suspended: self.state.suspended,
            wallet: self.wallet(),
            grants: self.state.grants.iter().cloned().collect(),
            loss_allowance_usd: self.loss_allowance(settings),
            loss_today_usd: self.state.loss.of(now.day_start()),
            open_runs: self.open_runs().count(),
        }
    }

    pub fn change(&mut self, change: &AccountChange) {
        let state = self.state_mut();
        state.suspended = change.suspended.unwrap_or(state.suspended);
        state.loss_allowance = change.loss_allowance_usd.or(state.loss_allowance);
    }

    pub fn grant(&mut self, id: String, granted: bool) -> Result<(), TransactionError> {
        if granted && self.state.grants.len() >= GRANTS_MAX {
            return Err(ApiError::invalid(
                "id",
                format!("would be past the limit of {GRANTS_MAX} grants; grant a provider"),
            )
            .into());
        }
        let grants = &mut self.state_mut().grants;
        if granted {
            grants.insert(id)
        } else {
            grants.remove(&id)
        };
        Ok(())
    }

    pub fn list_credentials(&self) -> Result<CredentialList, SqlError> {
        let rows = self.sql.query("SELECT provider, updated_at FROM credentials", &[])?;
        let info = |row: &toolbooth_sql::Row| {
            Some(CredentialInfo { provider: row.text(0)?.to_owned(), updated_at: Millis(row.int(1)?) })
        };
        Ok(CredentialList { credentials: rows.iter().filter_map(info).collect() })
    }

    pub fn set_credential(&mut self, provider: String, sealed: Option<&str>, now: Millis) -> Result<(), SqlError> {
        self.touched = true;
        let Some(sealed) = sealed else {
            self.own_keys.remove(&provider);
            return self.sql.run("DELETE FROM credentials WHERE provider = ?", &[(&provider).into()]);
        };
        self.sql.run(
            "INSERT OR REPLACE INTO credentials VALUES (?, ?, ?)",
            &[(&provider).into(), now.into(), sealed.into()],
        )?;
        self.own_keys.insert(provider);
        Ok(())
    }

    pub fn sealed_credential(&self, provider: &str) -> Result<Option<String>, SqlError> {
        let rows = self.sql.query("SELECT sealed FROM credentials WHERE provider = ?", &[provider.into()])?;
        Ok(rows.first().and_then(|row| row.text(0)).map(String::from))
    }
}
