use serde_json::json;
use toolbooth_wire::{HOUR_MS, SECOND_MS};

use super::Directory;

fn raise(directory: &Directory, kind: &str, subject: &str) {
    directory.ask("raise", json!([{"kind": kind, "subject": subject, "data": {"id": subject}}]));
}

#[test]
fn an_alert_is_not_repeated_within_an_hour() {
    let cases = [
        (HOUR_MS, "tool.outage", "a", 0),
        (HOUR_MS + 1, "tool.outage", "a", 1),
        (0, "tool.outage", "b", 1),
        (0, "balance.low", "a", 1),
    ];
    for (later_ms, kind, subject, sent) in cases {
        let mut directory = Directory::new();
        raise(&directory, "tool.outage", "a");
        let first = json!({"type": "tool.outage", "timestamp": directory.now, "data": {"id": "a"}});
        assert_eq!(directory.send_alerts(), [first]);
        directory.pass(later_ms);
        raise(&directory, kind, subject);
        assert_eq!(directory.send_alerts().len(), sent, "{kind} of {subject} after {later_ms} ms");
    }
}

#[test]
fn an_unanswered_alert_is_tried_eight_times_under_one_id() {
    let mut directory = Directory::new();
    let start = directory.now;
    raise(&directory, "tool.outage", "a");
    let (mut seconds, mut ids) = (Vec::new(), Vec::new());
    while let Some(due) = directory.records.next_due().unwrap().filter(|_| ids.len() < 20) {
        assert!(directory.records.take_due(due.minus(1)).unwrap().is_empty());
        directory.now = due;
        seconds.push(due.since(start) / SECOND_MS);
        ids.push(directory.records.take_due(due).unwrap().remove(0).id);
        // Raising it again does not start its tries over.
        raise(&directory, "tool.outage", "a");
    }
    assert_eq!(seconds, [0, 15, 45, 105, 225, 465, 945, 1_905]);
    assert!(ids.iter().all(|id| *id == ids[0]));
}

#[test]
fn alerts_leave_five_at_a_time_and_none_is_dropped_for_its_age() {
    let mut directory = Directory::new();
    for subject in 0..7 {
        raise(&directory, "tool.outage", &subject.to_string());
        directory.pass(2 * HOUR_MS);
    }
    assert_eq!([(); 3].map(|()| directory.send_alerts().len()), [5, 2, 0]);
    assert_eq!(directory.records.next_due().unwrap(), None);
}
