//! Keeps a run's connection usable. A step waits while its token is renewed, so that one renewal serves all who race,
//! and so that the new tokens are stored before any step is given them.

use std::rc::Rc;

use toolbooth_protocol::{
    Credential,
    connection::{HeldGrant, RenewalFault, Sealed},
};
use toolbooth_run::{Event, Report, Run, Step, Unsent};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{
    Terms,
    verdict::{self, GrantFault},
};
use toolbooth_wire::{
    Hint, HintCode, RunError, RunStatus,
    connection::{ConnectionKind, DEFAULT_NAME},
};

use super::connect::{self, Lack};
use crate::{
    access::{Connection, Owner, connections::Stored},
    event::Renewal,
    rules::books::notices,
    state::State,
    transaction::Transaction,
};

/// Whether a run's next step can be given a credential.
pub enum Readiness {
    Ready,
    /// With the connection's number.
    AwaitsRenewal(i64),
    Never(Box<RunError>),
}

fn connection_of(state: &State, run: &Run) -> Result<Option<Rc<Stored>>, SqlError> {
    run.connection.as_ref().map_or(Ok(None), |own| state.access.connections.find(&own.used.connection_id))
}

fn reconnect(lack: &Lack, run: &Run, terms: &Terms) -> RunError {
    let then = Hint::new(HintCode::RetryWithNewKey, "Then send the call with a new key.");
    lack.error(&terms.provider, run.connection.as_ref().map_or("", |own| &own.origin), then)
}

pub fn readiness(state: &State, run: &Run, terms: &Terms) -> Result<Readiness, SqlError> {
    if run.connection.is_none() || run.step() == Some(Step::StoreInput) {
        return Ok(Readiness::Ready);
    }
    Ok(match connection_of(state, run)? {
        None => Readiness::Never(Box::new(connect::disconnected().into())),
        Some(stored) if stored.connection.is_dead() => {
            Readiness::Never(Box::new(reconnect(&Lack::dead(&stored.connection), run, terms)))
        }
        Some(stored) if stored.connection.needs_renewal(state.now()) => Readiness::AwaitsRenewal(stored.number),
        Some(_) => Readiness::Ready,
    })
}

/// For a step that begins now. The run notes which token it is given.
pub fn credential(state: &State, run: &mut Run, terms: &Terms) -> Result<Credential, SqlError> {
    if let (Some(stored), Some(own)) = (connection_of(state, run)?, &mut run.connection) {
        own.token = stored.connection.token();
        let sealed = stored.sealed.clone();
        let is_token = stored.connection.info().kind.is_token();
        return Ok(if is_token { Credential::Grant(sealed) } else { Credential::Own(Some(sealed)) });
    }

    // A run from format 2 names no connection, and then the account had only one key for a provider.
    let connector = &terms.connector;
    let may_have_own_host = connector.auth.is_none() && !connector.variables.is_empty();
    let connections = &state.access.connections;
    if run.connection.is_none() && (run.hold.own_key || may_have_own_host) {
        let is_it = |found: &Connection| found.info().name == DEFAULT_NAME && !found.info().kind.is_token();
        if let Some(key) = connections.owned(Owner::ACCOUNT, Some(&terms.provider))?.into_iter().find(is_it) {
            return Ok(Credential::Own(connections.find(key.id())?.map(|stored| stored.sealed.clone())));
        }
    }
    if run.hold.own_key || run.connection.is_some() {
        return Ok(Credential::Own(None));
    }
    Ok(connector.auth.as_ref().map_or(Credential::None, |auth| Credential::Operator(auth.secret.clone())))
}

pub fn not_sent(reason: Box<RunError>) -> Event {
    Event::Report(Report::NotSent(Unsent::NoConnection(reason)))
}

fn end_grant(state: &mut State, mut connection: Connection) -> Result<(), SqlError> {
    if connection.is_dead() {
        return Ok(());
    }
    connection.die();
    state.access.connections.save(&connection, None)?;
    notices::connection_died(state, connection.info(), &Lack::dead(&connection).page(&connection.info().provider))
}

/// What an event comes to for the run, once its connection has learned from it. With a [`Lack`], that is why the run
/// fails, if it does.
pub fn screen(
    state: &mut State,
    run: &mut Run,
    terms: &Terms,
    event: Event,
) -> Result<(Event, Option<Lack>), SqlError> {
    let stored = if terms.connector.connection().is_some() { connection_of(state, run)? } else { None };
    let Some(mut connection) = stored.map(|stored| stored.connection.clone()) else { return Ok((event, None)) };
    let (fault, was_refused_before) = match (&event, &mut run.progress) {
        (Event::Report(Report::Replied(reply, _)), Some(progress)) => {
            let fault = verdict::grant_fault(&terms.connector, reply, &connection.info().scopes);
            (fault, std::mem::take(&mut progress.was_token_refused))
        }
        (Event::Report(Report::NotSent(Unsent::NoCredential)), _) => {
            let lack = Lack::of(&connection, "cannot be used with the provider's present settings");
            return Ok((event, Some(lack)));
        }
        _ => (None, false),
    };

    let can_be_checked = terms.connector.connection().is_some_and(|oauth| oauth.identity.is_some());
    let is_current = run.connection.as_ref().is_some_and(|own| own.token == connection.token());
    Ok(match fault {
        None => (event, None),
        Some(GrantFault::Scope(scopes)) => {
            let now = state.now();
            state.access.wishes.add(connection.owner(), &terms.provider, &scopes, None, now)?;
            (event, Some(Lack::of(&connection, "lacks a scope that the tool needs, and must be made again")))
        }
        // It may be only this tool that turns the token away.
        Some(GrantFault::Token) if was_refused_before => {
            (event, Some(Lack::of(&connection, "was refused twice for this call")))
        }
        Some(GrantFault::Token) if !is_current => (Event::TokenRefused, None),
        Some(GrantFault::Token) if connection.can_be_renewed() || can_be_checked => {
            connection.renew_at_once();
            state.access.connections.save(&connection, None)?;
            (Event::TokenRefused, None)
        }
        // Nothing can tell whether the token is at fault, and one member's call must not end it for everyone.
        Some(GrantFault::Token) if connection.owner() == Owner::ACCOUNT => {
            (event, Some(Lack::of(&connection, "was refused, and may have to be made again")))
        }
        Some(GrantFault::Token) => {
            let lack = Lack::dead(&connection);
            end_grant(state, connection)?;
            (event, Some(lack))
        }
    })
}

pub fn blame_connection(run: &mut Run, terms: &Terms, lack: &Lack) {
    if run.status == RunStatus::Failed {
        let details = run.error.take().and_then(|error| error.details);
        run.error = Some(RunError { details, ..reconnect(lack, run, terms) });
    }
}

/// `None` if the connection needs none after all, and then its runs have been woken.
pub fn begin_renewal(tx: &mut Transaction<'_>, number: i64) -> Result<Option<Renewal>, SqlError> {
    let access = &tx.state.access;
    let found = access.connections.by_number(number)?.filter(|found| found.connection.needs_renewal(tx.state.now()));
    let Some(Stored { connection, sealed, .. }) = found else {
        tx.traffic.end_wait_for(number);
        return Ok(None);
    };
    let grant =
        HeldGrant { account_id: access.profile.id().to_owned(), provider: connection.info().provider.clone(), sealed };
    Ok(Some(Renewal { number, connection_id: connection.id().to_owned(), token: connection.token(), grant }))
}

/// Returns the runs that cannot go on, each with what is to happen to it. The others are woken.
pub fn end_renewal(
    tx: &mut Transaction<'_>,
    renewal: &Renewal,
    outcome: &Result<Sealed, RenewalFault>,
) -> Result<Vec<(i64, Event)>, TransactionError> {
    let (state, waiting) = (&mut *tx.state, tx.traffic.end_wait_for(renewal.number));
    let now = state.now();
    let Some(stored) = state.access.connections.find(&renewal.connection_id)? else {
        // It was disconnected meanwhile, and what was revoked then is no longer the newest.
        outcome
            .iter()
            .filter(|sealed| sealed.kind == ConnectionKind::Oauth)
            .try_for_each(|sealed| state.access.revocations.add(&renewal.grant.provider, &sealed.text, now))?;
        return Ok(Vec::new());
    };

    let mut connection = stored.connection.clone();
    match outcome {
        _ if connection.token() != renewal.token => {}
        Ok(sealed) => {
            connection.renew(sealed, now);
            state.access.connections.save(&connection, Some(&sealed.text))?;
        }
        Err(RenewalFault::Dead) => end_grant(state, connection)?,
        Err(RenewalFault::Failed(fault)) => {
            let lack = Lack::of(&connection, "could not be renewed, and may have to be made again");
            let runs = waiting.into_iter().filter_map(|seq| state.purchases.runs.active(seq));
            let failure = |run: &Run, terms: &Terms| match fault.may_be_about_grant() {
                true => not_sent(Box::new(reconnect(&lack, run, terms))),
                false => Event::Report(Report::NotSent(Unsent::NoToken(fault.clone()))),
            };
            return Ok(runs.map(|active| (active.run.seq, failure(&active.run, &active.terms))).collect());
        }
    }
    Ok(Vec::new())
}
