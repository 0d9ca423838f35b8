//! Every state of a run against every event.

use serde_json::json;
use toolbooth_terms::{
    Terms,
    bill::{Deal, Hold},
    reply::Intake,
};
use toolbooth_wire::{
    Millis, RunError, json,
    run::{Caller, Channel, Origin},
};

use crate::{Body, Event, Order, Report, Run, Step, Unsent, advance};

/// How each state is reached: the kind of tool, then what happens to a new run.
const STATES: [(&str, &str); 11] = [
    ("storing", "plain: store begin"),
    ("queued", "plain:"),
    ("sent", "plain: begin"),
    ("safe", "safe: begin"),
    ("submitted", "task: begin"),
    ("polling", "task: begin running begin"),
    ("cancelling", "task: begin running stop begin"),
    ("recosting", "task: begin running begin done begin"),
    ("fetching", "task: begin running begin done begin done begin"),
    ("cleaning", "task: begin running overdue begin"),
    ("over", "plain: begin done"),
];

/// A cell is the status, then the next step while there is one. An ended run is marked `$` if the caller pays, `!` if
/// the operator does, `?` if the operator does through the gateway's own fault, and `0` if nobody does. `-` cannot happen: only a step that has begun can report or be lost.
const TABLE: &str = "
event       storing    queued     sent         safe         submitted      polling            cancelling       recosting      fetching      cleaning           over
stop        STOPPED0   STOPPED0   RUNNING:send RUNNING:send STOPPING:send  STOPPING:poll      STOPPING:cancel  RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
withdrawn   STOPPED0   STOPPED0   RUNNING:send RUNNING:send RUNNING:send   RUNNING:poll       STOPPING:cancel  RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
overdue     TIMED_OUT0 TIMED_OUT0 TIMED_OUT0   TIMED_OUT0   TIMED_OUT0     TIMED_OUT0:cleanup STOPPED0:cleanup FAILED!        FAILED!       TIMED_OUT0:cleanup COMPLETED$
lost        FAILED0    -          FAILED?      RUNNING:send FAILED?        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
stored      READY:send -          -            -            -              -                  -                -              -             -                  COMPLETED$
done        -          -          COMPLETED$   COMPLETED$   RUNNING:recost RUNNING:recost     STOPPING:poll    RUNNING:fetch  COMPLETED$    TIMED_OUT0         COMPLETED$
running     -          -          COMPLETED$   COMPLETED$   RUNNING:poll   RUNNING:poll       STOPPING:poll    RUNNING:fetch  COMPLETED$    TIMED_OUT0         COMPLETED$
failed      -          -          COMPLETED$   COMPLETED$   RUNNING:recost RUNNING:recost     STOPPING:poll    RUNNING:fetch  COMPLETED$    TIMED_OUT0         COMPLETED$
garbled     -          -          FAILED!      FAILED!      FAILED!        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0         COMPLETED$
404         -          -          FAILED0      FAILED0      FAILED0        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0         COMPLETED$
500         -          -          FAILED0      FAILED0      FAILED0        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
521         -          -          FAILED0      RUNNING:send FAILED0        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
524         -          -          FAILED!      RUNNING:send FAILED!        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
dropped     -          -          FAILED!      RUNNING:send FAILED!        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
not_sent    -          -          FAILED0      FAILED0      FAILED0        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
unreachable -          -          FAILED0      RUNNING:send FAILED0        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
interrupted -          -          FAILED!      RUNNING:send FAILED!        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
oversize    -          -          FAILED!      FAILED!      FAILED!        FAILED!:cleanup    STOPPING:poll    RUNNING:recost FAILED!       TIMED_OUT0:cleanup COMPLETED$
not_stored  FAILED0    -          FAILED?      RUNNING:send FAILED?        RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
stalled     -          -          TIMED_OUT?   TIMED_OUT?   TIMED_OUT?     RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
deadline    FAILED0    -          TIMED_OUT0   TIMED_OUT0   TIMED_OUT0     RUNNING:poll       STOPPING:poll    RUNNING:recost RUNNING:fetch TIMED_OUT0:cleanup COMPLETED$
";

const NOW: Millis = Millis(0);

fn terms(kind: &str) -> Terms {
    let step = json!({"method": "POST", "path": "/{task_id}"});
    let task = json!({"task_id": "/id", "status": "/status", "succeeded": ["done"], "failed": ["failed"],
        "poll": step, "cancel": step, "result": step, "cost_after_ms": 1});
    let terms = json!({
        "tool_id": "p.t", "provider": "p", "lane": "p", "tool_version": "1", "pricing_version": "1", "access": "shared",
        "connector": {
            "base_url": "https://provider.invalid", "max_duration_ms": 5_000, "effects": "read",
            "request": {"method": "POST", "path": "/", "idempotency_header": (kind == "safe").then_some("Key")},
            "task": (kind == "task").then_some(task),
        },
        "price": {"multiplier": 1, "meters": [{"unit": "call", "rate": {"fixed": "0.01"}, "per": 1, "used": 1, "max": 1}]},
    });
    serde_json::from_str(&terms.to_string()).unwrap()
}

fn new_run(terms: &Terms) -> Run {
    let (plan, max_cost) = terms.plan(json!({}), &[]).unwrap();
    let order = Order {
        terms_id: String::new(),
        idempotency_key: String::new(),
        fingerprint: String::new(),
        caller: Caller { kind: Default::default(), name: String::new(), key_id: String::new(), person_id: None },
        app_id: None,
        channel: Channel::Http,
        session_id: None,
        max_cost,
        hold: Hold::new(&terms.price, &plan.tariff, Deal::Standard).unwrap(),
        plan,
    };
    let mut run = Run::ready(1, "", order, NOW);
    run.schedule(Step::Send, NOW);
    run
}

fn replied(terms: &Terms, status: u16, text: &str) -> Report {
    let mut intake = Intake::new(terms, &[], status, |name| (name == "content-type").then(|| "text/json".into()));
    intake.push(text.as_bytes()).unwrap();
    Report::Replied(Box::new(intake.finish().unwrap().0), Body::Text(text.to_owned()))
}

fn event(terms: &Terms, name: &str) -> Event {
    Event::Report(match name {
        "stop" => return Event::Stop,
        "overdue" => return Event::Overdue,
        "withdrawn" => return Event::Withdrawn(Box::new(RunError::new("FORBIDDEN", "", Origin::Client, false))),
        "lost" => return Event::Lost,
        "stored" => Report::InputStored,
        "garbled" => replied(terms, 200, "{"),
        "404" | "500" | "521" | "524" => replied(terms, name.parse().unwrap(), "{}"),
        "not_sent" => Report::NotSent(Unsent::Storage),
        "unreachable" => Report::Unreachable,
        "dropped" => Report::Dropped,
        "interrupted" => Report::Interrupted,
        "oversize" => Report::Oversize(1),
        "not_stored" => Report::NotStored,
        "stalled" => Report::Stalled,
        "deadline" => Report::Deadline,
        status => replied(terms, 200, &json!({"id": "t", "status": status}).to_string()),
    })
}

fn play(story: &str) -> String {
    let (kind, happenings) = story.split_once(':').unwrap();
    let terms = terms(kind);
    let mut run = new_run(&terms);
    let mut now = NOW;
    for name in happenings.split_whitespace() {
        match name {
            "store" => run.schedule(Step::StoreInput, NOW),
            "begin" => drop(run.begin_step(now)),
            "downtime" => now = now.plus(600_000),
            _ => drop(advance(&mut run, &terms, event(&terms, name), now)),
        }
    }
    let payer = match &run.bill {
        None => "",
        Some(bill) if !bill.charge().is_zero() => "$",
        Some(bill) if !bill.takings.accounts_loss().is_zero() => "!",
        Some(bill) if !bill.takings.loss().is_zero() => "?",
        Some(_) => "0",
    };
    let next = run.step().map(|step| format!(":{}", json::name(&step))).unwrap_or_default();
    format!("{}{payer}{next}", json::name(&run.status))
}

#[test]
fn every_state_meets_every_event() {
    let mut rows = TABLE.trim().lines().map(str::split_whitespace);
    assert!(rows.next().unwrap().skip(1).eq(STATES.map(|(name, _)| name)));
    let mut wrong = Vec::new();
    for mut row in rows {
        let event = row.next().unwrap();
        for (state, story) in STATES {
            let expected = row.next().unwrap();
            let found = play(&format!("{story} {event}"));
            if expected != "-" && expected != found {
                wrong.push(format!("{state} + {event}: {found}, not {expected}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn longer_stories_end_as_they_should() {
    let stories = [
        ("safe: begin unreachable begin unreachable begin unreachable", "FAILED0"),
        ("safe: begin lost begin unreachable begin unreachable", "FAILED?"),
        ("safe: begin lost begin 500", "FAILED?"),
        ("safe: begin interrupted begin 500", "FAILED!"),
        ("task: begin running begin not_stored overdue", "TIMED_OUT?:cleanup"),
        ("task: begin running begin not_stored begin running overdue", "TIMED_OUT0:cleanup"),
        ("task: begin running begin done begin done begin not_stored overdue", "FAILED?"),
        ("safe: begin lost begin 404", "FAILED0"),
        ("safe: begin lost begin done", "COMPLETED$"),
        ("task: begin running downtime overdue begin done begin done begin done", "COMPLETED$"),
        ("task: begin running downtime overdue begin 500 begin done", "RUNNING:recost"),
        ("task: begin running downtime overdue begin running", "TIMED_OUT?:cleanup"),
        ("task: begin running downtime overdue downtime overdue", "TIMED_OUT?:cleanup"),
        ("task: begin running begin done begin done downtime overdue begin done", "COMPLETED$"),
        ("task: begin running begin 404 begin 404 begin 404 begin 404 begin 404", "FAILED!:cleanup"),
        ("task: begin running stop begin done begin failed begin failed", "STOPPED0"),
        ("task: begin running stop begin 404 begin done begin done begin done", "COMPLETED$"),
    ];
    for (story, expected) in stories {
        assert_eq!(play(story), expected, "{story}");
    }
}
