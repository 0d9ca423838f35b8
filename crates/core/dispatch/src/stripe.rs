//! Requests to Stripe, which the edge and the accounts both make.

use toolbooth_platform::{Env, Outgoing, settings};
use toolbooth_protocol::{
    Enquiry, OperatorCommand, PaymentNews,
    directory::{self, Payment},
};
use toolbooth_stripe::{
    CheckoutSession, Reversals, error_in_brief,
    requests::{ADDRESS, Request},
    reversals_listed,
};

const KEY: &str = "TOOLBOOTH_STRIPE_KEY";
pub const WEBHOOK_SECRET: &str = "TOOLBOOTH_STRIPE_WEBHOOK_SECRET";
pub const TEST_PAYMENTS: &str = "TOOLBOOTH_STRIPE_ALLOW_TEST_PAYMENTS";
const REPLY_BYTES_MAX: usize = 512 * 1024;

pub fn is_set_up(env: &Env) -> bool {
    env.setting(KEY).is_some() && env.setting(WEBHOOK_SECRET).is_some()
}

/// A production gateway sends its key to Stripe and nowhere else.
fn address(env: &Env) -> String {
    match env.setting("TOOLBOOTH_STRIPE_URL") {
        Some(url) if settings::is_development(env) => url.trim_end_matches('/').to_owned(),
        _ => ADDRESS.to_owned(),
    }
}

/// The body of a success. Stripe's own message is left out of the log, as it can quote a part of the key.
async fn send(env: &Env, request: &Request) -> Option<Vec<u8>> {
    let mut headers = request.headers(&env.setting(KEY)?);
    headers.push(("user-agent", settings::user_agent(env)));
    let url = format!("{}{}", address(env), request.path());
    let body = request.body().map(|form| form.to_owned().into());
    match env.fetch_small(Outgoing::new(request.method(), &url, &headers, body), REPLY_BYTES_MAX).await {
        Some((200..300, body)) => return Some(body),
        Some((status, body)) => {
            env.log_failure("stripe_failed", format!("{} answered {status}{}", request.path(), error_in_brief(&body)))
        }
        None => env.log_failure("stripe_failed", format!("{} did not answer", request.path())),
    }
    None
}

pub async fn session(env: &Env, request: &Request) -> Option<CheckoutSession> {
    serde_json::from_slice(&send(env, request).await?).ok().map(|session| as_counted(env, session))
}

/// One in test mode has failed, unless this is a development gateway or the operator has asked for those.
pub fn as_counted(env: &Env, session: CheckoutSession) -> CheckoutSession {
    let takes_tests = match env.setting(TEST_PAYMENTS) {
        Some(choice) => choice.eq_ignore_ascii_case("true"),
        None => settings::is_development(env),
    };
    if takes_tests { session } else { session.unless_in_test_mode() }
}

/// Whatever cannot be learned now is left for the next enquiry.
pub async fn enquire(env: &Env, enquiry: Enquiry) -> PaymentNews {
    let Enquiry { top_up_id, session_id, mut payment_intent } = enquiry;
    let mut news = PaymentNews { top_up_id, session: None, reversals: Reversals::default() };
    if payment_intent.is_none() {
        news.session = session(env, &Request::session(&session_id)).await;
        let paid = news.session.as_ref().filter(|session| session.id == session_id && session.paid().is_some());
        payment_intent = paid.and_then(|session| session.payment_intent.clone());
    }
    let Some(payment_intent) = payment_intent else { return news };
    let refunds = send(env, &Request::refunds(&payment_intent)).await.unwrap_or_default();
    let disputes = send(env, &Request::disputes(&payment_intent)).await.unwrap_or_default();
    news.reversals = reversals_listed(&payment_intent, &refunds, &disputes);
    let payment =
        Payment { payment_intent, top_up_id: Some(news.top_up_id.clone()), reversals: news.reversals.clone() };
    if let Ok(known) = directory::ask::<Payment>(env, OperatorCommand::NotePayment(payment)).await {
        news.reversals = known.reversals;
    }
    news
}
