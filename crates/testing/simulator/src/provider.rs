//! A provider that may hang, lie, double its usage or echo its key, and that remembers what it was sent and said.

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_platform::{Body, Exchange as Reply, Fault, Outgoing, runtime::Unanswered};
use toolbooth_protocol::{Credential, ProviderCall};
use toolbooth_run::Step;
use toolbooth_testbed::{exchange as exchange_of, stream_of};
use toolbooth_wire::DAY_MS;

use crate::{
    Checked,
    acts::Order,
    client::OWN_KEY,
    seller::{Chain, Sale},
    tools::Tool,
};

pub const SECRET: &str = "sk-simulated/key";
/// What is left of a key or token in each way that it is echoed, when it is not redacted.
pub const SECRET_TRACE: &str = "sk-simulated";
pub const ABSURD_USAGE: i64 = i64::MAX;
/// The simulator adds it to each call, so that the provider can tell which attempt of which run has come.
pub const DYE: &str = "x-attempt";

#[derive(Default)]
pub struct Job {
    /// It is to be sent with the account's own key.
    has_own_key: bool,
    pub exchanges: Vec<Exchange>,
    pub sale: Sale,
    asked_to_repeat: bool,
    cancelled: bool,
    end: Option<&'static str>,
}

/// One step of a run, as the provider saw it.
#[derive(Debug)]
pub struct Exchange {
    pub attempt: u32,
    pub step: Step,
    pub outcome: Outcome,
    /// Its request may come now: it has not yet, or it was turned away in a way that asks for it again.
    is_expected: bool,
    /// The provider has done the work, and answered with a redirect to the result.
    is_redirected: bool,
    /// The account was told the outcome, and stored it.
    pub is_heard: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    NeverArrived,
    /// It arrived, and no answer came before the deadline.
    Silence,
    /// It arrived, and the answer was lost on its way.
    Broken,
    /// The answer came, and the gateway could not store it.
    Unstored,
    Answered(Said),
}

#[derive(Clone, Copy, Debug)]
pub struct Said {
    pub status: u16,
    pub is_garbled: bool,
    pub is_empty: bool,
    /// `None` if it gave none that can be used.
    pub usage: Option<i64>,
    /// It left the usage out, which is not the same as giving nonsense.
    pub is_silent_on_usage: bool,
    pub end: Option<&'static str>,
}

impl Job {
    pub fn sends(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges.iter().filter(|exchange| exchange.step == Step::Send)
    }

    fn say(&mut self, step: Step, status: u16, units: u32, random: &mut Rng) -> Said {
        self.asked_to_repeat = status == 202;
        self.cancelled |= status == 200 && matches!(step, Step::Cancel | Step::Cleanup);
        if step == Step::Poll && self.end.is_none() && random.u8(..4) == 0 {
            let ends = if self.cancelled { ["cancelled", "cancelled", "done"] } else { ["done", "done", "failed"] };
            self.end = random.choice(ends);
        }
        let usage = match random.u8(..40) {
            0 | 1 => None,
            2 => Some(ABSURD_USAGE),
            3..7 => Some(2 * i64::from(units)),
            _ => Some(random.u32(..=units).into()),
        };
        let is_silent_on_usage = usage.is_none() && random.bool();
        Said {
            status,
            is_silent_on_usage,
            is_garbled: random.u8(..60) == 0,
            is_empty: random.u8(..15) == 0,
            usage,
            end: self.end,
        }
    }
}

/// What the provider does with one request.
pub struct Plan {
    pub delay_ms: i64,
    /// What the exchange comes to, if the gateway waits that long.
    pub outcome: Outcome,
    pub reply: Result<Reply, Unanswered>,
}

impl Job {
    /// The account has let a step go.
    pub fn expect(&mut self, call: &ProviderCall, order: &Order) -> Checked {
        if call.step == Step::Send {
            let may_repeat =
                order.tool == Tool::Safe || call.payment.is_some() || std::mem::take(&mut self.asked_to_repeat);
            let was_token_refused =
                |send: &Exchange| matches!(send.outcome, Outcome::Answered(Said { status: 401, .. }));
            let may_repeat = may_repeat
                || (order.tool == Tool::Connected && self.sends().next_back().is_some_and(was_token_refused));
            require!(
                self.sends().count() == 0 || may_repeat,
                "{} ({:?}) sent its billable request again",
                call.run_id,
                order.tool
            );
            call.payment.iter().try_for_each(|payment| self.sale.departs(&call.run_id, payment, order.rate))?;
        }
        self.has_own_key = matches!(call.credential, Credential::Own(_));
        let (attempt, step) = (call.ticket.attempt, call.step);
        self.exchanges.push(Exchange {
            attempt,
            step,
            outcome: Outcome::NeverArrived,
            is_expected: true,
            is_redirected: false,
            is_heard: false,
        });
        Ok(())
    }

    pub fn exchange(&mut self, attempt: u32) -> Option<&mut Exchange> {
        self.exchanges.iter_mut().find(|exchange| exchange.attempt == attempt)
    }

    pub fn receive(
        &mut self,
        attempt: u32,
        request: &Outgoing,
        order: &Order,
        chain: &mut Chain,
        random: &mut Rng,
    ) -> Checked<Plan> {
        let Order { tool, units, rate, .. } = *order;
        let header = |name: &str| request.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str());
        let key = header("authorization").unwrap_or_default();
        require!((key == OWN_KEY) == self.has_own_key, "a request for {tool:?} came with the wrong key");
        let exchange = self.exchange(attempt).ok_or("a request came that no account has let go")?;
        require!(std::mem::take(&mut exchange.is_expected), "a request for {tool:?} came twice: {exchange:?}");
        let is_first = matches!(exchange.outcome, Outcome::NeverArrived);
        exchange.outcome = Outcome::Silence;
        let (step, is_redirected) = (exchange.step, exchange.is_redirected);

        let fate = random.u8(..100);
        let payment = header("payment-signature");
        if let Some(payment) = payment {
            self.sale.is_collected = !(3..5).contains(&fate) && random.u8(..3) > 0;
            chain.present(payment, self.sale.is_collected)?;
        }
        let delay_ms = if fate == 3 { 0 } else { random.i64(1..3_000) >> random.u8(..8) };
        let plan = |outcome, reply| Ok(Plan { delay_ms, outcome, reply });
        if tool == Tool::Sold && (fate > 90 || (payment.is_none() && fate > 15)) {
            let offer = self.sale.offer(payment.is_some(), rate, units, random);
            self.sale.found_wallet_empty |= payment.is_some() && !self.sale.is_collected;
            return plan(Outcome::Broken, Ok(exchange_of(402, &[("payment-required", &offer)], Body::Empty)));
        }
        let status = match fate {
            // Whatever goes wrong now, the work has been done.
            0..35 if is_redirected => return plan(Outcome::Broken, Ok(exchange_of(401, &[], Body::Empty))),
            35..70 if is_redirected => return plan(Outcome::Broken, Err(Unanswered::NeverConnected)),
            0..3 => {
                return Ok(Plan {
                    delay_ms: DAY_MS,
                    outcome: Outcome::Silence,
                    reply: Err(Unanswered::RefusedOrClosed),
                });
            }
            3 => {
                return plan(
                    Outcome::NeverArrived,
                    Err(random.choice([Unanswered::NeverConnected, Unanswered::RefusedOrClosed]).unwrap()),
                );
            }
            4 => return plan(Outcome::NeverArrived, Ok(exchange_of(521, &[], Body::Empty))),
            5 if random.bool() => return plan(Outcome::Broken, Err(Unanswered::RefusedOrClosed)),
            5 => {
                let pieces = [Ok(b"{\"id\":".to_vec()), Err(Fault("it broke off".to_owned()))];
                return plan(
                    Outcome::Broken,
                    Ok(exchange_of(200, &[], Body::Stream(stream_of(futures::stream::iter(pieces))))),
                );
            }
            6 => return plan(Outcome::Broken, Ok(exchange_of(524, &[], Body::Empty))),
            7..13 => random.choice([401, 404, 429, 500, 503]).unwrap(),
            13..20 if is_first && matches!(tool, Tool::Metered | Tool::Safe) => 307,
            13..20 if matches!(tool, Tool::Tokened | Tool::Connected) => 401,
            20..40 if is_first && tool == Tool::Tokened => {
                let exchange = self.exchange(attempt).expect("it was there above");
                (exchange.is_expected, exchange.is_redirected) = (true, true);
                return plan(Outcome::Silence, Ok(exchange_of(303, &[("location", "/result")], Body::Empty)));
            }
            13..50 if tool == Tool::Repeating => 202,
            _ => 200,
        };
        let asks_again = is_first && matches!((tool, status), (Tool::Safe, 307) | (Tool::Tokened, 401));
        self.exchange(attempt).expect("it was there above").is_expected = asks_again;
        let said = self.say(step, status, units, random);
        plan(Outcome::Answered(said), Ok(reply(said, key, random)))
    }
}

/// Now and then it is too large for the run's row.
fn reply(said: Said, key: &str, random: &mut Rng) -> Reply {
    let unusable =
        if said.is_silent_on_usage { Value::Null } else { random.choice([json!(-1), json!("many")]).unwrap() };
    let usage = said.usage.map_or(unusable, Value::from);
    let echo = key.trim_start_matches("Bearer ").replace('/', random.choice(["/", r"\/", "%2F", "%252F"]).unwrap());
    let padding = " ".repeat(if random.u8(..10) == 0 { 17_000 } else { 0 });
    let mut text =
        json!({"id": "task", "status": said.end, "units": usage, "empty": said.is_empty, "key": echo}).to_string();
    if said.is_garbled {
        text.truncate(9);
    }
    let headers = [("content-type", "text/json"), ("x-request-id", &echo), ("location", "/elsewhere")];
    exchange_of(said.status, &headers, (text + &padding).into())
}
