//! What every command shares: retries, exit codes, flags and safe output.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener},
    sync::mpsc::{Receiver, channel},
    time::{Duration, Instant},
};

use clap::{CommandFactory, Parser};
use serde_json::{Value, json};

use crate::{
    Cli,
    answer::Answer,
    failure::{Exit, Failure, Outcome},
    gateway::{ApiRequest, Gateway},
    runs,
    show::inert,
};

pub fn exit_of<T>(outcome: Outcome<T>) -> Exit {
    outcome.err().map_or(Exit::Done, |failure| failure.exit)
}

/// The value, or the failure's message.
pub fn said<T>(outcome: Outcome<T>) -> Result<T, String> {
    outcome.map_err(|failure| failure.body["error"]["message"].as_str().unwrap().to_owned())
}

/// A gateway on loopback that answers with `statuses`, the last of them for ever. For 0 it hangs up.
/// The receiver gets the head of each request.
fn serve(statuses: &'static [u16], retry_after_s: u32, body: Value) -> (Gateway, Receiver<String>) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, heads) = channel();
    let body = body.to_string();
    std::thread::spawn(move || {
        for (index, stream) in listener.incoming().enumerate() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines: Vec<String> =
                (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
            sender.send(lines.join("\n")).unwrap();
            let status = statuses[index.min(statuses.len() - 1)];
            if status != 0 {
                let headers =
                    format!("connection: close\r\nretry-after: {retry_after_s}\r\ncontent-length: {}", body.len());
                write!(stream.get_mut(), "HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}").unwrap();
            }
        }
    });
    (said(Gateway::new(Some(url), Some("made-up".to_owned()))).unwrap(), heads)
}

#[test]
fn a_request_is_sent_again_only_if_that_is_safe_and_may_help() {
    let request = |method, fields| ApiRequest::new(method, &["v1", "x"], fields);
    let keyed = || ApiRequest { idempotency_key: Some("k"), ..request("POST", json!({})) };
    let cases: [(_, &[u16], _, _); 10] = [
        (request("POST", json!({})), &[503], 1, Exit::Unavailable),
        (request("POST", json!({})), &[0], 1, Exit::Unavailable),
        (request("DELETE", json!({})), &[503], 1, Exit::Unavailable),
        (request("GET", json!({})), &[503], 2, Exit::Unavailable),
        (request("GET", json!({"wait": 2})), &[503], 6, Exit::Unavailable),
        (keyed(), &[503], 6, Exit::Unavailable),
        (keyed(), &[0, 429, 500, 200], 4, Exit::Done),
        (keyed(), &[503, 409], 2, Exit::Conflict),
        (keyed(), &[400], 1, Exit::BadRequest),
        (keyed(), &[307], 1, Exit::Unexpected),
    ];
    for (request, statuses, tries, exit) in cases {
        let (gateway, heads) = serve(statuses, 0, json!({}));
        let outcome = gateway.ask(&request);
        let heads: Vec<String> = heads.try_iter().collect();
        assert_eq!((heads.len(), exit_of(outcome)), (tries, exit), "{} with {statuses:?}", request.method);
        assert!(heads.iter().all(|head| head.contains("idempotency-key: k") == request.idempotency_key.is_some()));
    }
}

#[test]
fn a_retry_waits_as_long_as_the_gateway_asks() {
    let (gateway, _heads) = serve(&[429, 200], 1, json!({}));
    let start = Instant::now();
    assert_eq!(exit_of(gateway.call("GET", &["v1", "x"], ())), Exit::Done);
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_blocked_run_is_an_answer_and_is_not_sent_again() {
    let (gateway, heads) = serve(&[429], 0, json!({"object": "run", "status": "BLOCKED"}));
    let run = said(gateway.call("GET", &["v1", "x"], ())).unwrap();
    assert_eq!((heads.try_iter().count(), exit_of(runs::verdict(&run))), (1, Exit::Blocked));
}

#[test]
fn a_refusal_exits_with_the_code_that_the_help_gives() {
    let cases: [(&[u16], u8); 6] =
        [(&[302, 418], 1), (&[400, 405, 413], 2), (&[401, 403], 3), (&[404], 6), (&[409], 7), (&[429, 500, 503], 8)];
    for (statuses, code) in cases {
        for status in statuses {
            assert_eq!(Failure::refused(*status, Value::Null).exit as u8, code, "HTTP {status}");
        }
    }
}

#[test]
fn a_run_exits_by_how_it_ended() {
    let cases = [("COMPLETED", 0), ("RUNNING", 0), ("BLOCKED", 4), ("FAILED", 5), ("TIMED_OUT", 5), ("STOPPED", 5)];
    for (status, code) in cases {
        let run = Answer { json: json!({"status": status}), text: String::new() };
        assert_eq!(exit_of(runs::verdict(&run)) as u8, code, "{status}");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let exit = |kind| Failure::from(std::io::Error::from(kind)).exit;
    assert_eq!(
        [std::io::ErrorKind::BrokenPipe, std::io::ErrorKind::StorageFull].map(exit),
        [Exit::Done, Exit::Unexpected]
    );
}

#[test]
fn a_refusal_in_any_form_has_a_message() {
    let cases = [
        (json!({"error": {"message": "No."}}), "No."),
        (json!({"error": "invalid_grant", "error_description": "Used."}), "invalid_grant: Used."),
        (Value::Null, "The server answered HTTP 400, and not as a Toolbooth gateway does."),
    ];
    for (body, message) in cases {
        assert_eq!(Failure::refused(400, body).body["error"]["message"], message);
    }
}

#[test]
fn text_from_elsewhere_cannot_drive_the_terminal() {
    let cases = [
        ("\x1b[2J", r"\u001b[2J"),
        ("a\rb\u{9b}", r"a\u000db\u009b"),
        ("\u{202e}x\u{2066}", r"\u202ex\u2066"),
        ("é\tb\r\n", "é\tb\n"),
    ];
    for (text, shown) in cases {
        assert_eq!(inert(text), shown);
    }
}

#[test]
fn the_flags_that_the_docs_use_parse_and_none_is_hidden() {
    for line in ["batch leads.csv --tool a.b --max-total-usd 1", "budgets set --session leads --total-usd 1"] {
        assert!(Cli::try_parse_from(["toolbooth"].into_iter().chain(line.split(' '))).is_ok(), "{line}");
    }
    let root = Cli::command();
    let mut commands = vec![&root];
    while let Some(command) = commands.pop() {
        for flag in command.get_arguments() {
            let has_hidden_name = flag.get_aliases().is_some_and(|names| !names.is_empty());
            assert!(!flag.is_hide_set() && !has_hidden_name, "{} of {command}", flag.get_id());
        }
        commands.extend(command.get_subcommands());
    }
}
