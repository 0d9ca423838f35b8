//! Calls that an account has no connection for.

use std::{cell::RefCell, rc::Rc};

use futures::future::join_all;
use serde_json::json;
use toolbooth_testbed::Fate;

use super::{Bench, in_brief, reply};
use crate::{Connections, News};

fn slow_provider(calls: usize) -> Bench {
    Bench::new((0..calls).map(|_| (1_000, reply(200, &[], "{}"))))
}

/// Returns what the account is told, by call.
async fn call_at_once(bench: &Bench, count: i64) -> Vec<String> {
    let connections = Rc::new(Connections::default());
    let told = Rc::new(RefCell::new(Vec::new()));
    let tell = Rc::new({
        let told = told.clone();
        move |news: News| match news {
            News::QueueMoved => {}
            News::Report(ticket, report) => told.borrow_mut().push((ticket.run, in_brief(&report))),
            News::Lost(ticket) => told.borrow_mut().push((ticket.run, "lost".to_owned())),
        }
    });
    join_all((0..count).map(|run| connections.call(&bench.env, bench.call(run, &json!({})).into(), tell.clone())))
        .await;
    assert_eq!((connections.under_way(), connections.capacity()), (0, Connections::default().capacity()));
    let mut told = told.take();
    told.sort();
    told.into_iter().map(|(_, news)| news).collect()
}

#[test]
fn an_account_makes_two_calls_itself_and_hands_five_at_once_to_each_sender() {
    let bench = slow_provider(13);
    assert_eq!(bench.run(call_at_once(&bench, 13)), ["200"; 13]);
    assert_eq!(*bench.script.handovers.borrow(), ["account/0", "account/1", "account/2"]);
    assert!(bench.env.now().0 < 1_100);
}

#[test]
fn a_call_is_sent_at_most_once_however_its_handover_breaks() {
    let cases = [
        (Fate::Lost, "lost", 2),
        (Fate::AnswerLost, "lost", 4),
        (Fate::AnswerCut, "lost", 4),
        // Nothing was sent, so the account does it itself.
        (Fate::OtherRelease, "200", 4),
    ];
    for (fate, expected, sent) in cases {
        let bench = slow_provider(4);
        bench.script.handover_fate.set(fate);
        assert_eq!(bench.run(call_at_once(&bench, 4)), ["200", "200", expected, expected], "{fate:?}");
        bench.run(bench.env.sleep(10_000));
        assert_eq!((bench.script.seen.borrow().len(), bench.script.handovers.borrow().len()), (sent, 1), "{fate:?}");
    }
}

#[test]
fn a_sender_that_crashes_loses_its_calls() {
    let bench = slow_provider(3);
    let crash = async {
        bench.env.sleep(500).await;
        bench.testbed.objects().iter().for_each(|sender| sender.crash(0));
    };
    assert_eq!(bench.run(futures::future::join(call_at_once(&bench, 3), crash)).0, ["200", "200", "lost"]);
}

#[test]
fn an_account_that_has_restarted_passes_over_a_sender_that_is_still_full() {
    let bench = slow_provider(10);
    bench.run(bench.env.within(100, call_at_once(&bench, 7)));
    assert_eq!(bench.run(call_at_once(&bench, 3)), ["200"; 3]);
    assert_eq!(bench.script.handovers.borrow()[1..], ["account/0", "account/1"]);
}

#[test]
fn a_sender_deletes_a_result_that_its_account_will_not_hear_of() {
    let bench = Bench::new((0..3).map(|_| (1_000, reply(200, &[], &"x".repeat(20_000)))));
    bench.script.handover_fate.set(Fate::AnswerLost);
    bench.run(call_at_once(&bench, 3));
    bench.run(bench.env.sleep(10_000));
    assert_eq!(bench.testbed.blobs().keys().collect::<Vec<_>>(), ["account/0", "account/1"]);
}
