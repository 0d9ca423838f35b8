//! What a caller may know of itself, and of the apps that stand on its keys.

use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    account::{AllowList, AppInfo, AppList, Scope, Whoami},
    connection::ConnectionInfo,
    limits::APPS_LISTED_MAX,
    rights::Rights,
    rule::Rule,
};

use crate::{
    access::{Bearer, Connection, Delegation, Ruled, Who},
    state::State,
};

pub fn whoami(state: &State, bearer: &Bearer, session_id: Option<&str>) -> Result<Whoami, SqlError> {
    let limits = state.standings().limits(bearer, session_id)?;
    let profile = &state.access.profile;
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
        rules: state.access.rules_on(bearer, None)?.concat(),
        approval: bearer.approval_rule().unless_empty(),
    })
}

pub fn rights(state: &State, bearer: &Bearer) -> Result<Rights, SqlError> {
    let key = bearer.key().info();
    let bans = state.access.rules_on(bearer, None)?.concat().into_iter().filter(Rule::is_ban);
    let connections = state.access.connections.usable(bearer.owner(), None)?;
    // Every isolate keeps a copy, and has no use for the scopes.
    let in_brief = |connection: &Connection| ConnectionInfo { scopes: Vec::new(), ..connection.info().clone() };
    Ok(Rights {
        has_scope: bearer.has(Scope::Invoke),
        is_suspended: state.access.profile.is_suspended(),
        allow_list: AllowList {
            allowed_tools: key.allowed_tools.clone(),
            allowed_providers: key.allowed_providers.clone(),
        },
        grants: state.access.profile.grants(),
        banned_tools: bans.flat_map(|rule| rule.tools.unwrap_or_else(|| vec!["*".to_owned()])).collect(),
        connections: connections.iter().map(in_brief).collect(),
    })
}

pub fn list_apps(state: &State, who: &Who) -> Result<AppList, SqlError> {
    let delegations = &state.access.delegations;
    let connected = delegations.connected_apps(
        who.confined_to_keys(),
        who.confined_to_app().map(Delegation::id),
        APPS_LISTED_MAX + 1,
        state.now(),
    )?;
    let apps = connected.iter().take(APPS_LISTED_MAX).filter_map(|app| app_info(state, app)).collect();
    Ok(AppList { apps, truncated: connected.len() > APPS_LISTED_MAX })
}

fn app_info(state: &State, app: &Delegation) -> Option<AppInfo> {
    let consent = app.consent()?.clone();
    Some(AppInfo {
        app_id: app.id().to_owned(),
        name: consent.name,
        key_id: app.key_id().to_owned(),
        person_id: state.access.keys.find(app.key_id()).ok()??.info().person_id.clone(),
        scopes: consent.scopes,
        resource: consent.resource,
        created_at: app.created_at(),
        budget: consent.budget,
        approval: consent.approval,
        rules: state.access.call_rules.of(Ruled::App(app.key_id(), &consent.client)).ok()?,
        standings: state.standings().of_app(app),
    })
}

pub fn visible_app(state: &State, who: &Who, id: &str) -> Result<Delegation, TransactionError> {
    let found = state.access.delegations.find(id)?;
    let Some(app) = found.filter(|app| app.consent().is_some() && who.may_see(app.key_id(), Some(id))) else {
        let hint = Hint::new(HintCode::FixRequest, "GET /v1/apps lists the connected apps.");
        return Err(ApiError::new(Code::NotFound, "There is no such app.", hint).into());
    };
    Ok(app)
}

/// Returns the apps that are left.
pub fn revoke_app(state: &mut State, who: &Who, id: &str) -> Result<AppList, TransactionError> {
    let app = visible_app(state, who, id)?;
    // An app must not shed its rules by disconnecting itself.
    if who.manages() {
        state.access.call_rules.remove(Ruled::App(app.key_id(), app.client().unwrap_or_default()))?;
    }
    state.access.delegations.disconnect(&app)?;
    Ok(list_apps(state, who)?)
}
