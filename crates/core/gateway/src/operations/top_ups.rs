//! Card payments: the link that starts one, and the webhook that tells how it went.

use toolbooth_auth::{Actor, secrets::is_account_id};
use toolbooth_dispatch::stripe;
use toolbooth_protocol::{
    Command, OperatorCommand, PaymentNews,
    directory::{self, Payment},
};
use toolbooth_stripe::{
    CheckoutSession, Event, Reversals, check_signature,
    requests::{Checkout, Request},
};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    top_up::{NewTopUp, TopUp, account_of_top_up, top_up_id},
};

use super::{call::Call, output::Output};
use crate::gateway::Gateway;

fn not_offered() -> ApiError {
    let hint = Hint::new(HintCode::AskOperator, "Ask the operator to credit the account.");
    ApiError::new(Code::NotFound, "This gateway takes no card payments.", hint)
}

fn checked_request(gateway: &Gateway, call: &Call) -> Result<(NewTopUp, u32), ApiError> {
    if !stripe::is_set_up(&gateway.env) {
        return Err(not_offered());
    }
    let new: NewTopUp = call.arguments()?;
    let cents = new.cents()?;
    Ok((new, cents))
}

pub async fn create(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let (new, cents) = call.checked(gateway, checked_request(gateway, call)).await?;
    let (account_id, _) = call.account()?;
    let id = top_up_id(account_id, &gateway.env.nonce::<8>()?);
    let begin = Command::BeginTopUp { id: id.clone(), amount_usd: new.amount_usd };
    let account_name: String = call.ask(gateway, begin).await?;

    let checkout = Checkout { top_up_id: &id, account_id, account_name: &account_name, cents, origin: &gateway.origin };
    let created = stripe::session(&gateway.env, &Request::create_session(&checkout)).await;
    let Some(session) = created.filter(|session| !session.id.is_empty() && session.url.is_some()) else {
        return Err(ApiError::unavailable("Stripe did not make a payment page."));
    };
    if session.has_failed {
        let advice = format!("Ask the operator to set a live Stripe key, or {}=true.", stripe::TEST_PAYMENTS);
        let message = "This gateway's Stripe key is for test mode, and it credits no test payment.";
        return Err(ApiError::new(Code::Forbidden, message, Hint::new(HintCode::AskOperator, advice)));
    }
    let attach = Command::AttachTopUp { id, session: Box::new(session) };
    Ok(Output::of(&gateway.ask::<TopUp>(account_id, &Actor::Admin, attach).await?))
}

/// Any failure is answered as one, so that Stripe sends the event again. Each step can be repeated.
pub async fn receive_webhook(gateway: &Gateway, signature: &str, body: &[u8]) -> Result<(), ApiError> {
    let secret = gateway.env.setting(stripe::WEBHOOK_SECRET).ok_or_else(not_offered)?;
    check_signature(signature, body, &secret, gateway.env.now())?;
    let heard = match Event::read(body) {
        Some(Event::Session(session)) => credit(gateway, stripe::as_counted(&gateway.env, session)).await?,
        Some(Event::Reversal { payment_intent, reversals }) => {
            Some(Payment { payment_intent, top_up_id: None, reversals })
        }
        None => None,
    };
    let Some(heard) = heard else { return Ok(()) };
    let Payment { top_up_id, reversals, .. } =
        directory::ask(&gateway.env, OperatorCommand::NotePayment(heard)).await?;
    if let Some(top_up_id) = top_up_id
        && reversals != Reversals::default()
    {
        tell_account(gateway, PaymentNews { top_up_id, session: None, reversals }).await?;
    }
    Ok(())
}

/// Returns the payment of the top-up that the session names, if that is paid.
async fn credit(gateway: &Gateway, session: CheckoutSession) -> Result<Option<Payment>, ApiError> {
    let Some(top_up_id) = session.client_reference_id.clone() else { return Ok(None) };
    let news = PaymentNews { top_up_id: top_up_id.clone(), session: Some(session), reversals: Reversals::default() };
    let paid_by = tell_account(gateway, news).await?;
    Ok(paid_by.map(|payment_intent| Payment {
        payment_intent,
        top_up_id: Some(top_up_id),
        reversals: Reversals::default(),
    }))
}

/// Another gateway may use the same Stripe account, so a top-up that is not known here is no fault.
async fn tell_account(gateway: &Gateway, news: PaymentNews) -> Result<Option<String>, ApiError> {
    let Some(account_id) = account_of_top_up(&news.top_up_id).filter(|id| is_account_id(id)) else { return Ok(None) };
    let learn = Command::LearnOfPayment(Box::new(news));
    match gateway.ask(&account_id, &Actor::Admin, learn).await {
        Err(error) if matches!(error.code, Code::AccountNotFound | Code::NotFound) => Ok(None),
        answer => answer,
    }
}
