//! Sends the callers' requests to the edge, and judges what they get back.

use std::rc::Rc;

use serde_json::json;

use toolbooth_testbed::{Process, TestRequest};
use toolbooth_wire::{DAY_MS, HOUR_MS, MINUTE_MS};

use super::{
    connecting,
    edge::{Answer, SHELTERED, send},
    state::{Request, World},
};
use crate::{
    Checked,
    acts::{Act, Intrusion},
    auditor::disabled::SWITCHED,
    bank::signature,
    callers::Known,
    callers::switch,
    client::{ADMIN_TOKEN, Manner, ORIGIN, request},
    tools::{PRICES, Prices, Tool},
};

/// For each account.
const REQUESTS: usize = 200;
const UNFOLLOWED: u64 = 1;

pub fn begin(world: &Rc<World>) {
    let mut state = world.state();
    state.fault_rate = state.random.choice([0, 30, 120, 360]).unwrap();
    let (world, accounts) = (world.clone(), state.accounts.len());
    world.scheduler.clone().spawn(Process::default(), async move {
        world.scheduler.set_tag(UNFOLLOWED);
        for _ in 0..REQUESTS * accounts {
            world.scheduler.sleep(think(&world, accounts as i64)).await;
        }
        // What is left must be made good once the faults have stopped.
        world.scheduler.sleep(2 * MINUTE_MS).await;
        world.state().fault_rate = 0;
    });
}

fn after(world: &Rc<World>, delay_ms: i64, work: impl AsyncFnOnce(&Rc<World>) + 'static) {
    let world = world.clone();
    world.scheduler.clone().spawn(Process::default(), async move {
        world.scheduler.sleep(delay_ms).await;
        work(&world).await;
    });
}

pub fn act_after(world: &Rc<World>, delay_ms: i64, account_id: &str, act: Act) {
    let account_id = account_id.to_owned();
    after(world, delay_ms, async move |world| world.judge(carry_out(world, account_id, act).await).unwrap_or_default());
}

/// Someone decides on their next request, and something else may happen. Returns how long until the next.
fn think(world: &Rc<World>, accounts: i64) -> i64 {
    let state = &mut *world.state();
    let ids: Vec<String> = state.accounts.keys().cloned().collect();
    let [account_id, other] = [(); 2].map(|()| state.random.choice(&ids).unwrap().clone());
    let others_runs = state.customer(&other).auditor.run_ids.last().filter(|_| other != account_id).cloned();
    let customer = state.accounts.get_mut(&account_id).unwrap();
    let known = Known {
        runs: &customer.auditor.run_ids,
        others_runs: others_runs.as_slice(),
        batches: &customer.auditor.batches.ids,
        last_job: customer.auditor.batches.last_job(),
        questions: &customer.auditor.approvals.questions,
        prices: &state.prices,
    };
    let act = customer.callers.next(&known, &mut state.random);
    let delay_ms = state.random.i64(0..2_000);
    if state.fault("doubled request", 3) {
        act_after(world, delay_ms, &account_id, act.clone());
    }
    act_after(world, 0, &account_id, act);
    // More calls at once than an account has connections for.
    if state.random.u8(..20) == 0 {
        let callers = &mut state.accounts.get_mut(&account_id).unwrap().callers;
        callers
            .burst(&state.prices, &mut state.random)
            .into_iter()
            .for_each(|act| act_after(world, 0, &account_id, act));
        // Some of them are likely to be waiting still.
        if state.random.bool() {
            act_after(world, state.random.i64(20..200), &account_id, switch(&mut state.random));
        }
    }

    if state.fault("repeated alarm", 3) {
        let object = world.object_of(&account_id);
        after(world, delay_ms, async move |_| object.ring_now());
    }
    if state.fault("crash", 9) {
        after(world, delay_ms, async move |world| crash_something(world, &account_id));
    }
    match state.random.u8(..120) {
        0..8 => switch_tool(world, SWITCHED, state.random.u8(..3) == 0),
        8..16 => switch_tool(world, Tool::Sold, false),
        16..18 => {
            state.prices = Prices::of((state.prices.number + 1) % PRICES, state.percent);
            world.testbed().deploy(state.prices.catalog.clone());
        }
        // Some webhooks are lost, and the others overtake each other.
        18..24 => {
            if let Some(body) = state.bank.next(&mut state.random).filter(|_| state.random.u8(..4) > 0) {
                after(world, state.random.i64(0..30_000), async move |world| {
                    let webhook = TestRequest::new("POST", &format!("{ORIGIN}/webhooks/stripe"), body.clone());
                    send(world, webhook.with("stripe-signature", &signature(&body, world.now()))).await;
                });
            }
        }
        _ => {}
    }
    // Now and then, to just before the next midnight.
    match state.random.i64(0..150 * accounts) {
        0 => world.now().day_start().plus(DAY_MS - 20_000).since(world.now()),
        1 => HOUR_MS,
        _ => (delay_ms >> state.random.u8(..5)) / accounts,
    }
}

/// An account, all senders, or the isolate that every object is in.
fn crash_something(world: &World, account_id: &str) {
    let state = &mut *world.state();
    let extent = state.random.u8(..4);
    for object in world.testbed().objects() {
        match (object.address.binding, object.address.name.as_str()) {
            ("ACCOUNTS", id) if extent == 0 || (extent > 1 && id == account_id) => world.crash(state, id),
            ("SENDERS", name) if extent <= 1 => {
                object.crash(0);
                state.disturb(name, world.now());
            }
            ("TOKEN_KEEPERS" | "PACERS" | "DIRECTORY" | "HEALTH" | "RELAYS", _) if extent == 0 => {
                object.crash(0);
                state.disabled.note_failure(world.now());
            }
            _ => {}
        }
    }
}

fn switch_tool(world: &Rc<World>, tool: Tool, is_disabled: bool) {
    after(world, 0, async move |world| {
        world.scheduler.set_tag(SHELTERED);
        let path = format!("/admin/v1/disabled/{}", tool.provider());
        let answer =
            send(world, request(ADMIN_TOKEN, if is_disabled { "PUT" } else { "DELETE" }, &path, &json!({}))).await;
        if tool == SWITCHED && answer.status == 200 {
            world.state().disabled.set(is_disabled, world.now());
        }
    });
}

/// Returns the request, how it is sent, and when its caller will hang up if it does.
fn prepare(
    world: &World,
    account_id: &str,
    act: &Act,
    written: Option<TestRequest>,
) -> (TestRequest, Manner, Option<i64>) {
    let state = &mut *world.state();
    let wait_s = state.random.choice([None, None, Some(0), Some(0), Some(3), Some(20)]).unwrap();
    let manner = Manner { by_mcp: state.random.u8(..3) == 0, wait_s }.fitted_to(act);
    let patience_ms = (state.random.u8(..5) == 0).then(|| state.random.i64(0..5_000) >> state.random.u8(..8));
    let client = &state.accounts[account_id].client;
    let request = written.unwrap_or_else(|| client.request(act, manner));
    let token = act.agent().map(|agent| client.token(agent).to_owned()).unwrap_or_default();

    let tag = world.scheduler.new_id();
    world.scheduler.set_tag(tag);
    // An app that lost the answer to its renewal would be out for good.
    let is_sheltered = matches!(act, Act::Renew(_) | Act::ReadWallet);
    let (account_id, act) = (account_id.to_owned(), act.clone());
    state.tally.note(if matches!(act, Act::Invoke(_)) { "invocations" } else { "other requests" });
    if manner.by_mcp {
        state.tally.note("requests by MCP");
    }
    let followed =
        Request { account_id, act, token, is_sheltered, messages: 0, may_deliver: false, is_abandoned: false };
    state.requests.insert(tag, followed);
    (request, manner, patience_ms)
}

async fn carry_out(world: &Rc<World>, account_id: String, act: Act) -> Checked {
    let ready = match act {
        Act::Connect(owner, _) => connecting::connect(world, &account_id, owner).await,
        Act::Disconnect(owner) => connecting::disconnect(world, &account_id, owner).await,
        act => return follow(world, account_id, act, None).await,
    };
    let Some((act, written)) = ready else { return Ok(()) };
    follow(world, account_id, act, Some(written)).await
}

async fn follow(world: &Rc<World>, account_id: String, act: Act, written: Option<TestRequest>) -> Checked {
    let (mut request, manner, patience_ms) = prepare(world, &account_id, &act, written);
    let tag = world.scheduler.tag();
    let was_shut_out = act.agent().is_some_and(|(key, app)| {
        world.state().customer(&account_id).auditor.switches.has_ended(key, app, world.now())
    });
    let hangs_up_at = patience_ms.filter(|_| act.agent().is_some()).map(|patience_ms| {
        let caller = request.caller();
        after(world, patience_ms, async |_| drop(caller));
        world.now().plus(patience_ms)
    });
    let Answer { status, body, .. } = send(world, request).await;
    if matches!(act, Act::ReadWallet) && status != 200 {
        let mut state = world.state();
        state.disturb(&account_id, world.now().plus(5_000));
        act_after(world, 5_000, &account_id, Act::ReadWallet);
    }

    let state = &mut *world.state();
    let followed = state.requests.get(&tag).expect("it was noted above");
    let content = if manner.by_mcp {
        body["result"]["content"][0]["text"].as_str().unwrap_or("null").parse().unwrap_or_default()
    } else {
        body
    };
    let has_hung_up = hangs_up_at.is_some_and(|at| at < world.now());
    let is_outage = content["error"]["code"] == "UNAVAILABLE" && content["run_id"].is_null();
    let has_missed_it = followed.may_deliver && (has_hung_up || is_outage);
    let is_refused = !has_hung_up || content["run_id"].is_null() && content["batch_id"].is_null();
    require!(
        !has_missed_it || followed.is_abandoned || (is_refused && !is_outage),
        "{act:?} got no answer, and the account was not told"
    );
    let messages = followed.messages;
    if followed.is_abandoned {
        state.tally.note("answers taken back");
    }

    let customer = state.accounts.get_mut(&account_id).unwrap();
    match &act {
        Act::Intrude(intrusion) => {
            let needs_account = matches!(intrusion, Intrusion::TokenForOtherResource | Intrusion::AgentAsOwner);
            require!([401, 403].contains(&status) || (needs_account && status == 503), "{intrusion:?} got {status}");
            require!(needs_account || messages == 0, "{intrusion:?} reached an account");
            state.tally.note("intrusions refused");
        }
        Act::Renew(app) if status == 200 => {
            let text = |name: &str| content[name].as_str().unwrap_or_default().to_owned();
            customer.client.tokens.insert(app, text("access_token"));
            customer.client.refresh_tokens.insert(app, text("refresh_token"));
        }
        Act::Invoke(order)
            if let Some(run) = content["run_id"].as_str().and_then(|id| customer.auditor.runs.get(id)) =>
        {
            require!(
                run.order.fingerprint() == order.fingerprint(),
                "{order:?} was answered with the run of {:?}",
                run.order
            );
        }
        _ => {}
    }
    require!(
        !was_shut_out || [401, 503].contains(&status) || is_outage,
        "{act:?} came from a credential that has ended, and got {status}"
    );
    Ok(())
}
