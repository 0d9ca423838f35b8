//! Budgets and apps, as an account's owner sets and reads them.

use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    account::{AllowList, AppInfo, AppList, Budget, BudgetChange, BudgetInfo, BudgetList, BudgetScope, Scope, Whoami},
    limits::APPS_LISTED_MAX,
    rights::Rights,
    routes::Guard,
};

use super::Turn;
use crate::access::{
    delegations::Delegation,
    keys::Key,
    who::{Bearer, Who},
};

impl Turn<'_> {
    pub(super) fn whoami(&self, bearer: &Bearer, session_id: Option<&str>) -> Result<Whoami, SqlError> {
        let limits = self.state.standings(self.now).limits(bearer, session_id)?;
        let profile = &self.state.profile;
        let key = bearer.key().info();
        Ok(Whoami {
            account_id: profile.id().to_owned(),
            account_name: profile.name().to_owned(),
            suspended: profile.is_suspended(),
            caller: bearer.caller(),
            scopes: key.scopes.iter().copied().filter(|scope| bearer.has(*scope)).collect(),
            expires_at: key.expires_at,
            allowed_tools: key.allowed_tools.clone(),
            allowed_providers: key.allowed_providers.clone(),
            per_call_usd: limits.per_call,
            per_session_usd: key.budget.per_session_usd,
            budgets: limits.standings,
            approval: bearer.approval_rule().unless_empty(),
        })
    }

    pub(super) fn rights(&self, bearer: &Bearer) -> Result<Rights, SqlError> {
        let key = bearer.key().info();
        let own_keys = self.state.provider_keys.list()?.credentials;
        Ok(Rights {
            has_scope: bearer.has(Scope::Invoke),
            is_suspended: self.state.profile.is_suspended(),
            allow_list: AllowList {
                allowed_tools: key.allowed_tools.clone(),
                allowed_providers: key.allowed_providers.clone(),
            },
            grants: self.state.profile.grants(),
            providers_with_own_key: own_keys.into_iter().map(|key| key.provider).collect(),
        })
    }

    pub(super) fn list_budgets(&self) -> Result<BudgetList, SqlError> {
        let mut budgets = vec![self.account_budget()];
        for key in self.state.keys.live_in_brief(self.now)? {
            budgets.push(self.key_budget(&key));
        }
        for (id, budget) in self.state.budgets.of_all_sessions()? {
            budgets.push(self.session_budget(id, budget)?);
        }
        budgets.retain(|info| !info.budget.is_empty());
        Ok(BudgetList { budgets })
    }

    /// Replaces a budget. An empty one removes it.
    pub(super) fn set_budget(
        &mut self,
        who: &Who,
        scope: BudgetScope,
        id: Option<String>,
        budget: Budget,
    ) -> Result<BudgetInfo, TransactionError> {
        match (scope, id) {
            (BudgetScope::Key, Some(id)) => {
                self.state.keys.check_listed(&id, None)?;
                self.state.keys.set_budget(&id, budget)?;
                Ok(self.key_budget(&self.state.keys.get(&id)?))
            }
            (BudgetScope::Session, Some(id)) => match who.check(Guard::Scope(Scope::Manage)) {
                Ok(()) => self.set_session_budget(id, budget),
                Err(_) if budget.total_usd.is_some() => self.cap_session(who, id, budget),
                Err(not_the_owner) => Err(not_the_owner.into()),
            },
            (BudgetScope::Session, None) => Err(ApiError::invalid("session_id", "is required").into()),
            _ => {
                self.state.budgets.set_for_account(budget)?;
                Ok(self.account_budget())
            }
        }
    }

    /// Unlike [`Turn::set_budget`], it never removes the totals that agents have put on a session.
    pub(super) fn change_budget(
        &mut self,
        who: &Who,
        scope: BudgetScope,
        id: Option<String>,
        change: BudgetChange,
    ) -> Result<BudgetInfo, TransactionError> {
        let current = match (scope, &id) {
            (BudgetScope::Session, Some(id)) => {
                let budget = change.applied_to(self.state.budgets.of_session(id)?);
                self.state.budgets.set_for_session(id, &budget)?;
                return Ok(self.session_budget(id.clone(), budget)?);
            }
            (BudgetScope::Key, Some(id)) => self.state.keys.get(id)?.info().budget,
            _ => *self.state.budgets.of_account(),
        };
        self.set_budget(who, scope, id, change.applied_to(current))
    }

    /// Removing it also removes the totals that agents have put on the session.
    fn set_session_budget(&mut self, id: String, budget: Budget) -> Result<BudgetInfo, TransactionError> {
        self.state.budgets.set_for_session(&id, &budget)?;
        if budget.is_empty() {
            self.state.session_caps.remove_all_on(&id)?;
        }
        Ok(self.session_budget(id, budget)?)
    }

    pub(super) fn cap_session(
        &mut self,
        who: &Who,
        id: String,
        budget: Budget,
    ) -> Result<BudgetInfo, TransactionError> {
        who.check(Guard::Scope(Scope::Invoke))?;
        self.check_storage()?;
        let bearer = who.bearer()?;
        self.state.session_caps.set_or_lower(&id, bearer, budget, self.now)?;
        let standings = self.state.standings(self.now);
        let own = standings.of_own_cap(bearer, &id)?;
        let owners = standings.of_session(&id, &self.state.budgets.of_session(&id)?)?;
        let standings = own.into_iter().chain(owners).collect();
        Ok(BudgetInfo { scope: BudgetScope::Session, id: Some(id), budget, standings })
    }

    fn account_budget(&self) -> BudgetInfo {
        let standings = self.state.standings(self.now).of_account();
        BudgetInfo { scope: BudgetScope::Account, id: None, budget: *self.state.budgets.of_account(), standings }
    }

    fn key_budget(&self, key: &Key) -> BudgetInfo {
        let standings = self.state.standings(self.now).of_key(key);
        BudgetInfo { scope: BudgetScope::Key, id: Some(key.id().to_owned()), budget: key.info().budget, standings }
    }

    fn session_budget(&self, id: String, budget: Budget) -> Result<BudgetInfo, SqlError> {
        let standing = self.state.standings(self.now).of_session(&id, &budget)?;
        Ok(BudgetInfo { scope: BudgetScope::Session, id: Some(id), budget, standings: standing.into_iter().collect() })
    }

    pub(super) fn list_apps(&self, who: &Who) -> Result<AppList, SqlError> {
        let delegations = &self.state.delegations;
        let connected = delegations.connected_apps(
            who.confined_to_keys(),
            who.confined_to_app().map(Delegation::id),
            APPS_LISTED_MAX + 1,
            self.now,
        )?;
        let apps = connected.iter().take(APPS_LISTED_MAX).filter_map(|app| self.app_info(app)).collect();
        Ok(AppList { apps, truncated: connected.len() > APPS_LISTED_MAX })
    }

    fn app_info(&self, app: &Delegation) -> Option<AppInfo> {
        let consent = app.consent()?.clone();
        Some(AppInfo {
            app_id: app.id().to_owned(),
            name: consent.name,
            key_id: app.key_id().to_owned(),
            person_id: self.state.keys.find(app.key_id()).ok()??.info().person_id.clone(),
            scopes: consent.scopes,
            resource: consent.resource,
            created_at: app.created_at(),
            budget: consent.budget,
            approval: consent.approval,
            standings: self.state.standings(self.now).of_app(app),
        })
    }

    /// Returns the apps that are left.
    pub(super) fn revoke_app(&mut self, who: &Who, id: &str) -> Result<AppList, TransactionError> {
        let found = self.state.delegations.find(id)?;
        let Some(app) = found.filter(|app| app.consent().is_some() && who.may_see(app.key_id(), Some(id))) else {
            let hint = Hint::new(HintCode::FixRequest, "GET /v1/apps lists the connected apps.");
            return Err(ApiError::new(Code::NotFound, "There is no such app.", hint).into());
        };
        self.state.delegations.disconnect(&app)?;
        Ok(self.list_apps(who)?)
    }
}
