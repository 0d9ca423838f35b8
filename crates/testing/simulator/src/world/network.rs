//! The outside: providers, Stripe, GitHub, a chain, and what goes wrong between objects and in the bucket.

use std::rc::Rc;

use serde_json::{Value, json};
use toolbooth_account::{Account, Settings};
use toolbooth_objects::{AccountObject, account_settings};
use toolbooth_platform::{
    Body, Env, Exchange, Outgoing, Pending,
    runtime::{Address, ObjectState, Unanswered},
};
use toolbooth_sql::{Sql, native::NativeSql};
use toolbooth_testbed::{BlobUse, Fate, Link, Outside, exchange, into_bytes};
use url::{Url, form_urlencoded};

use super::{
    edge::SHELTERED,
    requests::act_after,
    state::{State, World},
    watch::StepWatcher,
};
use crate::{
    Checked,
    acts::Act,
    provider::{DYE, Outcome, Plan, SECRET_TRACE},
    storage::Storage,
    tools::Tool,
};

/// It is long, so that many events share their commits.
pub const LAG_MS_MAX: i64 = 30;

impl State {
    pub fn shelters(&self, tag: u64) -> bool {
        tag == SHELTERED || self.requests.get(&tag).is_some_and(|request| request.is_sheltered)
    }
}

impl World {
    pub fn is_sheltered(&self, state: &State) -> bool {
        state.shelters(self.scheduler.tag())
    }

    fn plan(&self, request: &Outgoing) -> Checked<(String, u32, Plan)> {
        let dye = request.headers.iter().find(|(name, _)| name == DYE).ok_or("a request is of no run")?;
        let [account_id, run_id, attempt] = dye.1.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
        let attempt = attempt.parse().expect("it is a number");
        let State { accounts, jobs, chain, random, grantor, tally, .. } = &mut *self.state();
        let entry = &accounts[account_id].auditor.runs[run_id];
        let order = &entry.order;
        if let Some(connection) = entry.connection.filter(|_| order.tool == Tool::Connected) {
            let token = request.headers.iter().find(|(name, _)| name == "authorization").map_or("", |(_, value)| value);
            grantor
                .check_bearer(token, account_id, connection.owner)
                .map_err(|finding| format!("{run_id}: {finding}"))?;
            tally.note(&format!("sent with a connection: {:?}", connection.owner));
        }
        let job = jobs.get_mut(run_id).expect("its step was let go");
        let plan =
            job.receive(attempt, request, order, chain, random).map_err(|finding| format!("{run_id}: {finding}"))?;
        Ok((run_id.to_owned(), attempt, plan))
    }

    async fn provider(&self, request: Outgoing) -> Result<Exchange, Unanswered> {
        let (run_id, attempt, plan) = self.judge(self.plan(&request)).ok_or(Unanswered::NeverConnected)?;
        self.scheduler.sleep(plan.delay_ms).await;
        let state = &mut *self.state();
        let job = state.jobs.get_mut(&run_id).expect("it was there before");
        job.exchange(attempt).expect("it was there before").outcome = plan.outcome;
        state.chain.is_wallet_empty = job.sale.found_wallet_empty;
        state.is_listening = !matches!(plan.outcome, Outcome::NeverArrived);
        state.last_answered = Some((run_id, attempt));
        plan.reply
    }

    /// Its answer is slow, so that calls race for it and crashes come between.
    async fn grantor(&self, form: &[u8]) -> Result<Exchange, Unanswered> {
        let field = |name: &str| form_urlencoded::parse(form).find(|(own, _)| own == name).map(|(_, value)| value);
        let (tokens, delay_ms) = {
            let state = &mut *self.state();
            if state.fault("token endpoint down", 3) {
                return Err(Unanswered::NeverConnected);
            }
            let tokens = match field("refresh_token") {
                Some(token) => {
                    state.tally.note("refreshes");
                    let disturbed_at = |account_id: &str| state.accounts[account_id].disturbed_at;
                    self.judge(state.grantor.refresh(&token, state.random.u8(..12) == 0, disturbed_at, self.now()))
                        .flatten()
                }
                None => field("code").and_then(|code| state.grantor.issue(code.parse().ok()?, self.now())),
            };
            (tokens, state.random.i64(0..1_500))
        };
        self.scheduler.sleep(delay_ms).await;
        let (status, answer) = tokens.map_or((400, json!({"error": "invalid_grant"})), |tokens| (200, tokens));
        Ok(exchange(status, &[], answer.to_string().into()))
    }

    /// `None` if it is down.
    fn service(&self, url: &Url, authorization: &str, body: &[u8]) -> Option<Value> {
        let state = &mut *self.state();
        let is_sheltered = self.is_sheltered(state);
        let number = authorization.trim_start_matches("Bearer ");
        Some(match (url.host_str()?, url.path()) {
            ("tokens.example", _) if state.fault("token endpoint down", 3) => return None,
            ("tokens.example", _) => {
                json!({"access_token": format!("{SECRET_TRACE}/{}", state.random.u64(..)), "expires_in": 60})
            }
            ("stripe.example", _) if !is_sheltered && state.fault("Stripe down", 3) => return None,
            ("stripe.example", _) => state.bank.answer(url, body),
            ("chain.example", _) => {
                let call: Value = serde_json::from_slice(body).ok()?;
                if call["method"] == "eth_getBlockByNumber" && state.random.u8(..5) == 0 {
                    return None;
                }
                state.chain.answer(&call, self.now())
            }
            (_, "/login/oauth/access_token") => {
                json!({"access_token": form_urlencoded::parse(body).find(|(name, _)| name == "code")?.1})
            }
            (_, "/api/v3/user") => json!({"id": number.parse::<u64>().ok()?, "login": number}),
            _ => json!([{"email": format!("{number}@people.example"), "primary": true, "verified": true}]),
        })
    }
}

impl Outside for World {
    fn answer(self: Rc<Self>, mut request: Outgoing) -> Pending<'static, Result<Exchange, Unanswered>> {
        Box::pin(async move {
            let url = Url::parse(&request.url).expect("it is an address");
            if url.host_str() == Some("provider.example") {
                return self.provider(request).await;
            }
            let body = into_bytes(std::mem::replace(&mut request.body, Body::Empty)).await.unwrap_or_default();
            if url.host_str() == Some("grants.example") {
                return self.grantor(&body).await;
            }
            let authorization = request.headers.iter().find(|(name, _)| name == "authorization");
            let answer = self.service(&url, authorization.map_or("", |(_, value)| value), &body);
            Ok(exchange(200, &[], answer.ok_or(Unanswered::NeverConnected)?.to_string().into()))
        })
    }

    fn is_listening(&self) -> bool {
        self.state().is_listening
    }

    fn lag_ms(&self) -> i64 {
        self.state().random.i64(0..=LAG_MS_MAX)
    }

    fn link(&self, to: &Address, message: &str) -> Link {
        let state = &mut *self.state();
        if let Some(request) = state.requests.get_mut(&self.scheduler.tag()).filter(|_| to.binding == "ACCOUNTS") {
            request.messages += 1;
            request.is_abandoned |= message.contains(r#""command":{"abandon""#);
            request.may_deliver |= message.contains(r#""request_id":""#);
        }
        if self.is_sheltered(state) {
            return Link::default();
        }
        let delay_ms = state.random.i64(0..16);
        let is_handover = to.binding == "SENDERS";
        if !state.fault(if is_handover { "broken handover" } else { "broken message" }, if is_handover { 1 } else { 6 })
        {
            return Link { delay_ms, fate: Fate::Answered };
        }
        state.disturb(&to.name, self.now().plus(2 * delay_ms));
        if to.binding == "DIRECTORY" {
            state.disabled.note_failure(self.now());
        }
        Link {
            delay_ms,
            fate: state.random.choice([Fate::Lost, Fate::AnswerLost, Fate::AnswerCut, Fate::OtherRelease]).unwrap(),
        }
    }

    fn use_blob(&self, usage: BlobUse, key: &str) -> (i64, bool) {
        let state = &mut *self.state();
        if self.is_sheltered(state) {
            return (0, true);
        }
        let works = !state.fault("object storage", 3);
        let is_output =
            usage == BlobUse::Put && state.last_answered.as_ref().is_some_and(|(run_id, _)| key.contains(run_id));
        if !works {
            state.disturb(key, self.now().plus(20));
            if key.starts_with("operator/") {
                state.disabled.note_failure(self.now());
            }
            if let (true, Some((run_id, attempt))) = (is_output, &state.last_answered) {
                state.jobs.get_mut(run_id).and_then(|job| job.exchange(*attempt)).expect("it was answered").outcome =
                    Outcome::Unstored;
            }
        }
        // A segment is slow, so that a refund can come between.
        let slowest_ms = if usage == BlobUse::Put && key.contains("/archive/") { 3_000 } else { 20 };
        (if is_output { 0 } else { state.random.i64(0..slowest_ms) }, works)
    }

    fn alarm_delay_ms(&self, object: &str) -> Option<i64> {
        let state = &mut *self.state();
        if !state.accounts.contains_key(object) || !state.fault("late or lost alarm", 3) {
            return Some(0);
        }
        let delay_ms = state.random.i64(1..40_000);
        state.disturb(object, self.now().plus(delay_ms));
        if state.random.u8(..4) > 0 {
            return Some(delay_ms);
        }
        // The next request, whatever it is for, must set everything going again.
        state.tally.note("lost alarms");
        act_after(&self.shared(), delay_ms, object, Act::ReadWallet);
        None
    }

    fn storage(&self, of: &Address) -> Rc<dyn Sql> {
        match of.binding {
            "ACCOUNTS" => {
                self.state().storages.entry(of.name.clone()).insert_entry(Rc::new(Storage::new())).get().clone()
            }
            _ => Rc::new(NativeSql::new().expect("SQLite opens")),
        }
    }

    fn watch(self: Rc<Self>, account_id: &str, env: &Env, state: &Rc<dyn ObjectState>) -> Option<Rc<AccountObject>> {
        let shipment_updates = self.state().random.choice([1, 2, 64])?;
        let account = Account::new(state.sql(), Settings { shipment_updates, ..account_settings(env).ok()? });
        Some(AccountObject::watched(
            env.clone().for_object(),
            state.clone(),
            account,
            Box::new(StepWatcher::new(self, account_id)),
        ))
    }

    fn log(&self, line: &str) {
        if line.contains(SECRET_TRACE) || line.contains("internal_error") {
            self.judge::<()>(Err(format!("the log has {line}")));
        }
    }
}
