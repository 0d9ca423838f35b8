//! Paid calls: against the object floor, in batches, after a long history, and over MCP against FastMCP.

use anyhow::{Result, ensure};
use serde_json::json;
use toolbooth_builder::progress;

use super::{
    Bench, RATE,
    calls::{BATCH_CALLS, Caller, tool_call},
    load::{self, Load, ask, drive, side_by_side},
    report::{
        Comparison, Figure,
        Target::{AtLeast, AtMost},
    },
    server::Server,
};

const EARLIER_RUNS: u64 = 200_000;
/// As many as one key may have under way.
const SLOW_CALLS_AT_ONCE: usize = 128;

impl Bench<'_> {
    pub(super) fn invoke(&mut self, port: u16, floor_port: u16) -> Result<()> {
        let caller = Caller::new(port)?;
        let invoke = |number| caller.invoke(number);
        let [ours, floor] = [port, floor_port].map(|port| Load::new(port, &invoke));
        self.record(Figure::ratio("invoke, one account", RATE, &side_by_side(ours, floor, AtLeast(0.65))?));

        let slow = |number| caller.invoke_with(number, &format!("slow {number}"));
        let [ours_slow, floor_slow] = [port, floor_port].map(|port| Load::new(port, &slow).at_once(SLOW_CALLS_AT_ONCE));
        let rates = side_by_side(ours_slow, floor_slow, AtLeast(0.9))?;
        self.record(Figure::ratio("invoke, a provider that takes 200 ms", RATE, &rates));

        let (batch, job) = (|number| caller.batch(number), |number| caller.job(number));
        let together = [
            ("a call in a batch of 100, against one on its own", Load::new(port, &batch), BATCH_CALLS),
            ("a call in a job of two steps of 100, against one on its own", Load::new(port, &job), 2 * BATCH_CALLS),
        ];
        let counts = &ask(port, &job(u64::MAX))?["counts"];
        ensure!(counts["COMPLETED"] == 2 * BATCH_CALLS, "a job did not make all its calls: {counts}");
        for (name, load, calls) in together {
            let rate = || load::latency(load).map(|ms| f64::from(calls) * 1e3 / ms);
            rate()?;
            let rates = Comparison::settle(AtLeast(2.0), || Ok([rate()?, load::rate(ours)?]))?;
            self.record(Figure::ratio(name, RATE, &rates));
        }
        caller.check_all_completed()
    }

    pub(super) fn company(&mut self, port: u16) -> Result<()> {
        let rule = |number: usize| json!({"input": {"properties": {"q": {"not": {"pattern": format!("secret {number}\\b")}}}}});
        let (plain, connected) = (Caller::new(port)?, Caller::new(port)?);
        let ruled = Caller::with_rules(port, &(0..10).map(rule).collect())?;
        connected.store_own_key()?;
        let invoke: fn(&Caller, u64) -> String = Caller::invoke;
        let measures = [
            ("a call under ten rules, against a plain one", &ruled, invoke, 0.9),
            ("a call on a connection, against a plain one", &connected, invoke, 0.9),
            ("a replay by max_age_s, against a plain call", &plain, Caller::invoke_again, 1.0),
        ];
        for (name, caller, request, target) in measures {
            let rates = side_by_side(
                Load::new(port, &|number| request(caller, number)),
                Load::new(port, &|number| plain.invoke(number)),
                AtLeast(target),
            )?;
            self.record(Figure::ratio(name, RATE, &rates));
        }
        [plain, ruled, connected].iter().try_for_each(Caller::check_all_completed)
    }

    pub(super) fn history(&mut self, port: u16) -> Result<()> {
        progress(&format!("Making {EARLIER_RUNS} runs"));
        let old = Caller::new(port)?;
        let new = Caller::new(port)?;
        drive(Load::new(port, &|number| old.batch(number)), |count, _| count >= EARLIER_RUNS / u64::from(BATCH_CALLS))?;
        let compare = |request: fn(&Caller, u64) -> String| {
            let [of_old, of_new] = [&old, &new].map(|caller| move |number| request(caller, number));
            side_by_side(Load::new(port, &of_old), Load::new(port, &of_new), AtLeast(0.8))
        };
        let rates = compare(|caller, _| caller.wallet())?;
        self.record(Figure::ratio("wallet after 200,000 runs, against a new account", RATE, &rates));
        let rates = compare(Caller::invoke)?;
        self.record(Figure::ratio("invoke after 200,000 runs, against a new account", RATE, &rates));
        old.check_all_completed().and(new.check_all_completed())
    }

    pub(super) fn mcp(&mut self, port: u16) -> Result<()> {
        let caller = &Caller::new(port)?;
        let call_peer = |text: &str| tool_call("/mcp", "", "call", &json!({"q": text}));
        let peer = Server::fastmcp(&self.provider, &call_peer("first"))?;
        let answer = ask(peer.port, &call_peer("first"))?;
        ensure!(answer["result"]["structuredContent"]["results"].is_array(), "FastMCP answered {answer}");

        let words = ["question", "slow"];
        let [ours, ours_slow] = words.map(|word| move |number| caller.invoke_by_mcp(&format!("{word} {number}")));
        let [theirs, theirs_slow] = words.map(|word| move |number| call_peer(&format!("{word} {number}")));
        let (ours, theirs) = (Load::new(port, &ours), Load::new(peer.port, &theirs));
        let rates = side_by_side(ours, theirs, AtLeast(2.5))?;
        self.record(Figure::ratio("a paid MCP call, against FastMCP", RATE, &rates));
        let times = Comparison::settle(AtMost(0.6), || Ok([load::latency(ours)?, load::latency(theirs)?]))?;
        self.record(Figure::ratio("a lone MCP call's median time, against FastMCP", "ms", &times));

        let ours = Load::new(port, &ours_slow).at_once(SLOW_CALLS_AT_ONCE);
        let theirs = Load::new(peer.port, &theirs_slow).at_once(SLOW_CALLS_AT_ONCE);
        let rates = side_by_side(ours, theirs, AtLeast(2.0))?;
        self.record(Figure::ratio("an MCP call that takes 200 ms, against FastMCP", RATE, &rates));
        caller.check_all_completed()
    }
}
