//! The commands that the edge has prepared, with prices, ids or seals of its own.

use serde_json::json;
use toolbooth_protocol::{AcceptedBatch, Command, Invoke};
use toolbooth_sql::TransactionError;

use super::{
    operations,
    request::{Outcome, Request, Switch},
    stages,
};
use crate::{
    purchases::Occasion,
    rules::{
        access::{callers, connections, keys, members},
        books::reopening,
        money::{budgets, operator},
        purchases::{
            accept, approve, batch_accept, files,
            retries::{self, Retries},
        },
    },
    transaction::Transaction,
    waiting::Awaited,
};

pub fn carry_out(
    tx: &mut Transaction<'_>,
    request: &Request<'_>,
    retries: &mut Retries<'_>,
    command: &Command,
) -> Result<Outcome, TransactionError> {
    let state = &mut *tx.state;
    let (who, now) = (&request.who, state.now());
    Ok(match command {
        Command::Perform { operation, subject, arguments } => {
            operations::perform(tx, request, retries, *operation, subject, arguments)?
        }
        Command::Check => Outcome::done(&()),

        // Purchases.
        Command::Invoke(call) => invoke(tx, request, retries, call)?,
        Command::StartBatch(new) => {
            let (batch, replayed) = retries.buy_once(tx, who, &new.purchase, |tx| {
                tx.traffic.check_takes_purchases()?;
                batch_accept::accept_batch(tx.state, who, new, request.origin())
            })?;
            Outcome::Wait(Awaited::batch(&batch, &AcceptedBatch { batch_id: batch.id.clone(), replayed }))
        }
        Command::ReadBatch { id, view } => {
            let batch = state.purchases.batches.readable(who, id)?;
            let work = retries::owed_to(who, &batch);
            let receipt = state.purchases.batches.receipt(
                batch,
                view,
                (state.access.profile.id(), &state.purchases.runs),
                now,
            )?;
            retries.deliver(state, work, !receipt.batch.status.is_open())?;
            Outcome::done(&receipt)
        }
        Command::LinkedBatch { id, holder, view } => {
            let batch = state.purchases.batches.readable(&files::link_holder(state, holder)?, id)?;
            Outcome::done(&state.purchases.batches.receipt(
                batch,
                view,
                (state.access.profile.id(), &state.purchases.runs),
                now,
            )?)
        }
        Command::Job(stage, command) => stages::answer(state, *stage, command)?,
        Command::Abandon(invoke) => Outcome::done(&retries.abandon(state, invoke.as_ref())?),
        Command::LinkedResult { run_id, holder } => {
            Outcome::done(&files::linked_result(state, run_id, holder.as_ref())?)
        }
        Command::LinkUpload { nonce, file } => Outcome::done(&files::link_upload(state, who, nonce, file.clone())?),
        Command::BeginUpload { new, link } => {
            Outcome::done(&files::begin_upload(state, who, new.clone(), link.as_deref())?)
        }
        Command::FinishUpload { id, blob, bytes: Some(bytes) } => {
            Outcome::done(&state.purchases.uploads.finish((id, blob), *bytes, &state.settings, now)?)
        }
        Command::FinishUpload { id, blob, bytes: None } => {
            Outcome::done(&state.purchases.uploads.fail((id, blob), &mut state.purchases.trash)?)
        }
        Command::MeasureFiles { handles } => Outcome::done(&files::measured_files(state, who, handles)?),

        // Access.
        Command::Create { name } => {
            request.log("create_account", json!({"name": name}));
            Outcome::done(&operator::inspect(state))
        }
        Command::Rights => Outcome::done(&callers::rights(state, who.bearer()?)?),
        Command::AwaitApproval(id) => {
            Outcome::Wait(Awaited::Approval(state.access.approvals.readable(who, id, now)?.approval_id))
        }
        Command::CreateKey { key_id, hash, arguments } => {
            let key = arguments.decode()?;
            request.log("create_key", json!({"key_id": key_id, "key": key}));
            Outcome::done(&keys::create_key(state, who, key_id.clone(), hash.clone(), key)?)
        }
        Command::Delegate { id, hash, consent } => {
            if let Some(app) = consent {
                request.log(
                    "connect_app",
                    json!({"app_id": id, "name": app.name, "scopes": app.scopes, "budget": app.budget}),
                );
            }
            let delegation = who.bearer()?.delegate(id.clone(), hash.clone(), consent.clone(), now)?;
            Outcome::done(&state.access.delegations.add(&delegation, now)?)
        }
        Command::Exchange(offer) => {
            request.switch(Switch::Access);
            Outcome::done(&state.access.delegations.exchange(offer.clone(), &state.access.keys, now)?)
        }
        Command::EndDelegation { id, hash } => {
            request.switch(Switch::Access);
            Outcome::done(&state.access.delegations.end_for_holder(id, hash, now)?)
        }
        Command::Found { founder, member_id, welcome_usd } => {
            Outcome::done(&members::found(state, founder.clone(), member_id.clone(), *welcome_usd)?)
        }
        Command::InviteMember { member_id, new } => {
            request.log("add_member", json!({"member_id": member_id, "member": new}));
            request.switch(Switch::Access);
            let member = members::invite(state, who, member_id.clone(), new)?;
            Outcome::done(&members::member_info(state, &member)?)
        }
        Command::SignIn { person, id, hash } => {
            let member = members::sign_in(state, person, id.clone(), hash.clone())?;
            Outcome::done(&members::member_info(state, &member)?)
        }
        Command::SetCredential { id, provider, sealed } => {
            request.log("set_credential", json!({"provider": provider})).switch(Switch::Access);
            connections::store(state, who, (id, &connections::credential_name(who, provider)), sealed, Vec::new())?;
            Outcome::done(&connections::list_credentials(state, who)?)
        }
        Command::Connection(command) => super::connections::answer(state, request, command)?,

        // Money.
        Command::CapSession { session_id, budget } => {
            request.switch(Switch::Limit);
            Outcome::done(&budgets::cap_session(state, who, session_id.clone(), *budget)?)
        }
        Command::BeginTopUp { id, amount_usd } => {
            state.access.check_not_suspended()?;
            state.money.top_ups.begin(id.clone(), *amount_usd, who.bearer()?.key().id(), now)?;
            Outcome::done(&state.access.profile.name())
        }
        Command::AttachTopUp { id, session } => {
            Outcome::done(&state.money.top_ups.attach(id, (**session).clone(), now)?)
        }
        Command::LearnOfPayment(news) => Outcome::done(&operator::learn_of_payment(tx, news)?),

        // Books.
        Command::AddWebhook { webhook, sealed } => {
            request.log("add_webhook", json!(webhook));
            Outcome::done(&state.books.webhooks.add(webhook.clone(), sealed, request.origin())?)
        }
        Command::Export { cursor, secret_check } => {
            let account_id = state.access.profile.id();
            Outcome::done(&state.books.exports.part(account_id, cursor.as_deref(), secret_check.clone(), now)?)
        }
        Command::Restore(_) => {
            request.log("restore", json!({}));
            Outcome::page(reopening::audit_and_open(tx, request.page())?)
        }
    })
}

fn invoke(
    tx: &mut Transaction<'_>,
    request: &Request<'_>,
    retries: &mut Retries<'_>,
    call: &Invoke,
) -> Result<Outcome, TransactionError> {
    let who = &request.who;
    let newest_run = tx.state.purchases.runs.last_seq();
    let run = match approve::run_approved_meanwhile(tx.state, who.bearer()?, call)? {
        Some(run) => run,
        None => retries.buy_once(tx, who, &call.purchase, |tx| accept::accept(tx, who, call, request.origin()))?.0,
    };
    Ok(request.wait_for(
        &run,
        if run.seq <= newest_run { Occasion::Replay } else { Occasion::NewCall },
        call.until_submitted,
    ))
}
