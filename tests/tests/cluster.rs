//! Three nodes as one gateway, while they and their store are killed, paused and restarted.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use futures::{StreamExt, future::join_all, stream};
use serde_json::{Value, json};
use tokio::time::timeout;
use toolbooth_tests::{
    Account, Answer, Client, Reply, Runner, Script, Setup,
    cluster::{Node, Store},
    eventually,
    gateway::ADMIN_TOKEN,
    now, pause,
    process::{scratch, text},
    soak::{Order, insist, order, run_to_its_end},
    unique,
};
use toolbooth_wire::{Millis, Usd};

const ACCOUNTS: usize = 6;
const CALLERS: usize = 18;
const CREDIT_USD: &str = "1000";
/// Twenty calls fit in it.
const BUDGET_USD: &str = "0.2";
const RACERS: usize = 40;
/// A caller then tries another node, as one behind a load balancer would.
const PATIENCE: Duration = Duration::from_secs(8);
const HEALING_TIME_MAX: Duration = Duration::from_secs(180);
/// It is longer than a node's lease.
const LONG_PAUSE_S: u64 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    RollingRestart,
    KillNode(usize),
    PauseNode(usize, u64),
    PauseStore(u64),
    KillStore,
}

const FAULTS: [Fault; 9] = [
    Fault::RollingRestart,
    Fault::KillNode(0),
    Fault::PauseNode(1, 5),
    Fault::PauseNode(2, LONG_PAUSE_S),
    Fault::PauseStore(5),
    Fault::KillNode(1),
    Fault::PauseStore(LONG_PAUSE_S),
    Fault::KillStore,
    Fault::RollingRestart,
];

fn setup(name: &str) -> Setup {
    Setup::new(name).env("TOOLBOOTH_LOSS_ALLOWANCE_USD", "1000").env("TOOLBOOTH_KEYWORDS_ONLY", "1")
}

/// What the callers share.
struct Callers {
    nodes: Vec<Client>,
    accounts: Vec<Account>,
    catalog: Answer,
    /// Each run with its account's number.
    runs: RefCell<Vec<(usize, Order, Answer)>>,
    is_over: Cell<bool>,
}

impl Callers {
    fn any_node(&self) -> Client {
        fastrand::choice(&self.nodes).unwrap().clone()
    }

    async fn get(&self, account: &Account, path: &str) -> Answer {
        insist(&|| self.any_node(), account, |client| client.request("GET", path)).await.ok()
    }

    fn call(&self, order: &Order) -> Value {
        let tool = self.catalog.list("/tools").iter().find(|tool| tool["tool_id"] == order.tool_id).unwrap();
        json!({"tool_id": order.tool_id, "pricing_version": tool["price"]["pricing_version"], "input": order.script.input()})
    }

    async fn keep_calling(&self, caller: usize) {
        let mut random = fastrand::Rng::with_seed(caller as u64);
        while !self.is_over.get() {
            let (number, order) = (random.usize(..ACCOUNTS), order(&mut random));
            let twice = random.u8(..7) == 0;
            let run =
                run_to_its_end(&|| self.any_node(), &self.accounts[number], &order, &self.call(&order), twice).await;
            self.runs.borrow_mut().push((number, order, run));
            pause(200).await;
        }
    }

    /// Twice as many calls as a key's budget covers. Returns what they were charged.
    async fn race_for_budget(&self, number: usize, agent: &Account) -> Usd {
        let race = async |racer: usize| {
            pause(racer as u64 * 25).await;
            let order = Order::flat(Reply::ok().after_ms(400));
            let run = run_to_its_end(&|| self.any_node(), agent, &order, &self.call(&order), false).await;
            if run["status"] == "BLOCKED" {
                assert!(order.script.seen().is_empty(), "a blocked call was sent: {}", run.text());
                return Usd::ZERO;
            }
            let charge = run.ending().2.parse().unwrap();
            self.runs.borrow_mut().push((number, order, run));
            charge
        };
        Usd::total(join_all((0..RACERS).map(race)).await)
    }

    async fn until_all_accounts_answer(&self) {
        join_all(self.accounts.iter().map(|account| self.get(account, "/v1/wallet"))).await;
    }
}

/// The accounts begin on a single node, and are moved as the manual says.
async fn accounts_moved_to(node: &Node) -> Vec<Account> {
    let single = setup("cluster-single").run_by(Runner::Package).start();
    let accounts: Vec<Account> = stream::iter(0..ACCOUNTS).then(|_| single.account(CREDIT_USD)).collect().await;
    let script = Script::new([Reply::bytes("image/png", vec![7u8; 6_000_000])]);
    let call = accounts[0].call("mock.free", script.input()).await;
    let first = accounts[0].invoke_as("before-the-move", &call).await.ok();
    let export = scratch("cluster-export");
    single.operate(&["export", text(&export)]).await.ok();
    drop(single);

    let cluster = Client::new(&node.url(), "");
    cluster.run("toolbooth", &["admin", "--admin-token", ADMIN_TOKEN, "restore", text(&export)]).await.ok();
    let moved = |account: Account| Account { owner: cluster.with_token(&account.token), ..account };
    let accounts: Vec<Account> = accounts.into_iter().map(moved).collect();
    let again = accounts[0].invoke_as("before-the-move", &call).await.ok();
    assert_eq!((again.str("/run_id"), script.seen().len()), (first.str("/run_id"), 1));
    assert_eq!(accounts[0].get(&format!("/v1/runs/{}/result", first.str("/run_id"))).await.ok().bytes.len(), 6_000_000);
    accounts
}

async fn report_call_times(nodes: &[Client], account: &Account) {
    let call = account.call("mock.free", Script::new([Reply::ok()]).input()).await;
    let mut medians = Vec::new();
    for node in nodes {
        let mut times = Vec::new();
        for _ in 0..101 {
            let started = Instant::now();
            node.with_token(&account.token).invoke_as(&unique(), &call).await.ok();
            times.push(started.elapsed());
        }
        times.sort();
        medians.push(times[50]);
    }
    println!("A lone call's median time, through each node: {medians:.1?}");
}

async fn inflict(fault: Fault, nodes: &mut [Node], store: &mut Store, callers: &Callers) {
    match fault {
        Fault::RollingRestart => {
            for node in nodes.iter_mut() {
                node.stop().await;
                node.start_again().await;
            }
        }
        Fault::KillNode(number) => {
            let killed_at = Instant::now();
            nodes[number].process.kill();
            let survivor = Client::with_patience(&nodes[(number + 1) % 3].url(), "", Duration::from_secs(1));
            let ask = async |account: &Account| {
                insist(&|| survivor.clone(), account, |client| client.request("GET", "/v1/wallet")).await
            };
            join_all(callers.accounts.iter().map(ask)).await;
            println!("Every account answered {:.1?} after node {number} was killed", killed_at.elapsed());
            nodes[number].start_again().await;
        }
        Fault::PauseNode(number, seconds) => nodes[number].pause(seconds).await,
        Fault::PauseStore(seconds) => {
            store.process.signal("STOP");
            pause(seconds * 1_000).await;
            store.process.signal("CONT");
        }
        Fault::KillStore => store.crash_and_restart().await,
    }
    // A node that has lost its lease takes a moment to find out.
    pause(2_000).await;
    join_all(nodes.iter().map(Node::until_serving)).await;
    callers.until_all_accounts_answer().await;
}

/// A gentle restart is no excuse. Returns how many runs an outage cut short.
async fn check_runs(callers: &Callers, outages: &[(Millis, Millis)]) -> usize {
    let runs = callers.runs.take();
    let mut balances = [CREDIT_USD.parse::<Usd>().unwrap(); ACCOUNTS];
    let mut cut = 0;
    for (number, order, run) in &runs {
        let (status, reason, charge) = run.ending();
        let [created, completed] = ["/created_at", "/completed_at"].map(|at| run.str(at).parse::<Millis>().unwrap());
        let met_outage = outages.iter().any(|(from, to)| created <= *to && completed >= *from);
        let is_as_ordered = order.expected == [status, reason, charge];
        let is_waived = met_outage && status != "COMPLETED" && charge == "0";
        assert!(is_as_ordered || is_waived, "expected {:?}: {}", order.expected, run.text());
        let sent = order.script.seen().len();
        let may_repeat = met_outage && order.tool_id == "mock.safe";
        assert!(sent == 1 || (sent == 0 && is_waived) || may_repeat, "sent {sent} times: {}", run.text());
        let kept = callers.get(&callers.accounts[*number], &format!("/v1/runs/{}", run.str("/run_id"))).await;
        assert_eq!((kept.ending(), &kept["output"]), (run.ending(), &run["output"]));
        balances[*number] = balances[*number].checked_sub(charge.parse().unwrap()).unwrap();
        cut += usize::from(!is_as_ordered);
    }
    for (account, balance) in callers.accounts.iter().zip(balances) {
        assert_eq!(account.wallet().await, [balance.to_string(), "0".to_owned()]);
        account.assert_audit_passes().await;
    }
    println!("{} runs: all are kept, every audit adds up, and {cut} that an outage cut short were free", runs.len());
    cut
}

#[tokio::test]
async fn nothing_is_lost_sent_twice_or_overspent() {
    let mut store = Store::start().await;
    let mut nodes = Vec::new();
    for number in 0..3 {
        nodes.push(Node::start(setup(&format!("cluster-{number}")), &store).await);
    }
    let accounts = accounts_moved_to(&nodes[0]).await;
    let clients: Vec<Client> = nodes.iter().map(|node| Client::with_patience(&node.url(), "", PATIENCE)).collect();
    report_call_times(&clients, &accounts[0]).await;
    let catalog = clients[0].get("/v1/catalog").await;
    let callers = Callers { nodes: clients, accounts, catalog, runs: RefCell::default(), is_over: Cell::default() };

    let faults = async {
        let mut outages = Vec::new();
        for (turn, fault) in FAULTS.into_iter().enumerate() {
            let ended = callers.runs.borrow().len();
            eventually("calls to flow", 120, async || (callers.runs.borrow().len() >= ended + 100).then_some(())).await;
            let account = &callers.accounts[turn % ACCOUNTS];
            let (owner, _) = account.agent(json!({"budget": {"total_usd": BUDGET_USD}})).await;
            let agent = Account { owner, ..account.clone() };
            let from = now();
            let inflicting = async {
                pause(300).await;
                let healed = timeout(HEALING_TIME_MAX, inflict(fault, &mut nodes, &mut store, &callers)).await;
                healed.unwrap_or_else(|_| panic!("the cluster did not get over {fault:?}"));
            };
            let (spent, ()) = tokio::join!(callers.race_for_budget(turn % ACCOUNTS, &agent), inflicting);
            assert!(spent <= BUDGET_USD.parse().unwrap(), "{fault:?} let a key spend ${spent}");
            println!("{fault:?} took {} s, and a key spent ${spent} of ${BUDGET_USD}", now().since(from) / 1_000);
            outages.extend((fault != Fault::RollingRestart).then(|| (from, now())));
        }
        callers.is_over.set(true);
        outages
    };
    let (outages, _) = tokio::join!(faults, join_all((0..CALLERS).map(|caller| callers.keep_calling(caller))));
    assert!(check_runs(&callers, &outages).await > 0, "no fault met a call under way");
}
