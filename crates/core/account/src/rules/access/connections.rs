//! Makes and ends connections.

use serde_json::json;
use toolbooth_protocol::connection::{ConnectionAttempt, ConnectionName, ConnectionPlan, Sealed};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    account::PageQuery,
    connection::{ConnectionInfo, ConnectionKind, ConnectionPage, DEFAULT_NAME},
    credential::{CredentialInfo, CredentialList},
};

use crate::{
    access::{Connection, Owner, Who, connections::as_seen_by, keys::forbidden},
    purchases::batches::job::Question,
    rules::books::changes,
    state::State,
};

/// Whose a new connection is. What is the account's can be used by every key, so only an owner may make it.
fn owner_for<'a>(who: &'a Who, is_shared: bool) -> Result<Owner<'a>, ApiError> {
    let own = who.bearer()?.owner();
    match (is_shared || own == Owner::ACCOUNT, who.manages()) {
        (true, true) => Ok(Owner::ACCOUNT),
        (true, false) => {
            Err(forbidden("Only an owner can share a connection.", "Leave out `shared`, or ask an owner."))
        }
        (false, _) => Ok(own),
    }
}

pub fn list(state: &State, who: &Who, query: &PageQuery) -> Result<ConnectionPage, TransactionError> {
    let viewer = who.bearer()?.owner();
    let mut page = state.access.connections.list(viewer, who.manages(), query)?;
    page.lacked_scopes.extend(state.access.wishes.all_scopes(viewer)?);
    if who.manages() {
        page.lacked_shared_scopes.extend(state.access.wishes.all_scopes(Owner::ACCOUNT)?);
    }
    Ok(page)
}

pub fn plan(state: &State, who: &Who, of: &ConnectionName) -> Result<ConnectionPlan, TransactionError> {
    let (access, owner) = (&state.access, owner_for(who, of.shared)?);
    let known = access.connections.named(owner, of, true)?;
    if known.is_none() {
        access.connections.check_room(owner)?;
    }
    let scopes = known.as_ref().map(|known| known.asked_scopes().to_vec()).unwrap_or_default();
    let lacked_scopes = access.wishes.scopes(owner, &of.provider)?;
    let doubts_client =
        known.is_some_and(|known| known.is_dead()) || access.attempts.has_unfinished(owner, &of.provider)?;
    Ok(ConnectionPlan { scopes, lacked_scopes, doubts_client })
}

pub fn begin(state: &mut State, who: &Who, id: &str, attempt: &ConnectionAttempt) -> Result<(), TransactionError> {
    let now = state.now();
    state.access.check_not_suspended()?;
    Ok(state.access.attempts.add(id, owner_for(who, attempt.of.shared)?, attempt, now)?)
}

/// With whoever began it, who must still be there and still be allowed.
pub fn resume(state: &State, id: &str) -> Result<(ConnectionAttempt, Who), TransactionError> {
    let gone = || ApiError::unauthorized("The attempt to connect has ended.");
    let attempt = state.access.attempts.find(id, state.now())?.ok_or_else(gone)?;
    let who = Who::holding(&attempt.holder, &state.access.keys, &state.access.delegations, state.now())?;
    owner_for(&who, attempt.of.shared)?;
    Ok((attempt, who))
}

pub fn finish(state: &mut State, id: &str, sealed: &Sealed) -> Result<ConnectionInfo, TransactionError> {
    let (attempt, who) = resume(state, id)?;
    state.access.attempts.remove(id)?;
    let info = store(state, &who, (id, &attempt.of), sealed, attempt.scopes)?;
    changes::log(state, &who, None, "connect", json!({"provider": info.provider, "connection": info.in_brief()}))?;
    Ok(info)
}

/// One that has the name keeps its id, so that the runs which wait for it go on. `nonce` is for a new one's.
pub fn store(
    state: &mut State,
    who: &Who,
    (nonce, of): (&str, &ConnectionName),
    sealed: &Sealed,
    asked_scopes: Vec<String>,
) -> Result<ConnectionInfo, TransactionError> {
    let (now, owner) = (state.now(), owner_for(who, of.shared)?);
    let connections = &mut state.access.connections;
    let mut connection = match connections.named(owner, of, sealed.kind.is_token())? {
        Some(known) => known,
        None => connections.check_room(owner).map(|()| Connection::new(nonce, owner, of, now))?,
    };
    // The grant that it replaces is not revoked, since many providers would end the new one with it.
    connection.connect(sealed, asked_scopes, now);
    connections.save(&connection, Some(&sealed.text))?;
    state.access.wishes.forget(owner, Some(&of.provider))?;

    state.purchases.batches.hear_answer(
        |batch, question| {
            let can_use = [Owner::ACCOUNT, Owner(batch.caller.person_id.as_deref())].contains(&owner);
            can_use && matches!(question, Question::Connection { provider, .. } if *provider == of.provider)
        },
        &state.purchases.runs,
    )?;
    Ok(connection.info().clone())
}

/// An owner may end anyone's. One that may not be seen looks like one that does not exist.
pub fn disconnect(state: &mut State, who: &Who, id: &str) -> Result<ConnectionInfo, TransactionError> {
    let viewer = who.bearer()?.owner();
    let is_visible = |owner: Owner<'_>| who.manages() || [viewer, Owner::ACCOUNT].contains(&owner);
    let Some(found) = state.access.connections.find(id)?.filter(|found| is_visible(found.connection.owner())) else {
        let hint = Hint::new(HintCode::FixRequest, "GET /v1/connections lists them.");
        return Err(ApiError::new(Code::NotFound, "There is no such connection.", hint).into());
    };
    if found.connection.owner() == Owner::ACCOUNT && !who.manages() {
        return Err(forbidden("Only an owner can disconnect what is shared.", "Ask an owner.").into());
    }
    end(state, id)?;
    Ok(as_seen_by(viewer, found.connection.info().clone()))
}

fn end(state: &mut State, id: &str) -> Result<(), SqlError> {
    let Some(stored) = state.access.connections.find(id)? else { return Ok(()) };
    let (info, now) = (stored.connection.info(), state.now());
    if info.kind == ConnectionKind::Oauth {
        state.access.revocations.add(&info.provider, &stored.sealed, now)?;
    }
    state.access.connections.remove(&stored.connection)
}

pub fn end_all_of(state: &mut State, person_id: &str) -> Result<(), SqlError> {
    let owner = Owner(Some(person_id));
    for connection in state.access.connections.owned(owner, None)? {
        end(state, connection.id())?;
    }
    state.access.wishes.forget(owner, None)
}

/// The provider keys of `/v1/credentials` are the connections with the default name that were not made by OAuth: a
/// member's own, and for anyone else the account's.
pub fn credential_name(who: &Who, provider: &str) -> ConnectionName {
    let shared = who.member_at_console().is_none();
    ConnectionName { provider: provider.to_owned(), name: DEFAULT_NAME.to_owned(), shared }
}

fn credentials(state: &State, who: &Who, provider: Option<&str>) -> Result<Vec<ConnectionInfo>, SqlError> {
    let owned = state.access.connections.owned(Owner(who.member_at_console()), provider)?;
    let infos = owned.iter().map(Connection::info);
    Ok(infos.filter(|info| info.name == DEFAULT_NAME && info.kind != ConnectionKind::Oauth).cloned().collect())
}

pub fn list_credentials(state: &State, who: &Who) -> Result<CredentialList, SqlError> {
    let shown = |ConnectionInfo { provider, updated_at, .. }| CredentialInfo { provider, updated_at };
    let mut credentials: Vec<CredentialInfo> = credentials(state, who, None)?.into_iter().map(shown).collect();
    credentials.sort_by(|a, b| a.provider.cmp(&b.provider));
    Ok(CredentialList { credentials, providers: Vec::new() })
}

pub fn remove_credential(state: &mut State, who: &Who, provider: &str) -> Result<(), SqlError> {
    credentials(state, who, Some(provider))?.iter().try_for_each(|info| end(state, &info.connection_id))
}
