//! Waiting for a person to approve a call, or to connect its provider.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{
    answer::Answer,
    failure::Outcome,
    gateway::{ApiRequest, Gateway},
    show::{inert, plain},
};

const WAIT_S_MAX: u32 = 30;
/// The gateway answers at once when it asks a new question.
const PAUSE: Duration = Duration::from_secs(1);

/// What a run's or a batch's hints ask of a person, with the link.
pub fn request_in(hints: &Value) -> Option<String> {
    hints.as_array()?.iter().find_map(|hint| {
        let verb = match hint["code"].as_str()? {
            "ASK_OWNER" => "Approve",
            "CONNECT" => "Connect",
            _ => return None,
        };
        Some(inert(&format!("{verb} at {}", plain(hint["params"].get("url")?))))
    })
}

fn is_awaited(run: &Value) -> bool {
    let code = run["error"]["code"].as_str();
    run["status"] == "BLOCKED" && matches!(code, Some("APPROVAL_REQUIRED" | "CONNECTION_REQUIRED"))
}

/// Sends the call, and again for as long as only a person is lacking. The gateway holds a repeat until they act.
pub fn invoke(mut request: ApiRequest<'_>, patience_s: u32, gateway: &Gateway) -> Outcome<Answer> {
    let mut run = gateway.ask(&request)?;
    let until = Instant::now() + Duration::from_secs(patience_s.into());
    let mut said = None;
    while is_awaited(&run.json) && Instant::now() < until {
        let asked = request_in(&run.json["hints"]);
        if let Some(asked) = asked.as_ref().filter(|_| asked != said) {
            eprintln!("Waiting. {asked}");
        }
        said = asked;
        std::thread::sleep(PAUSE);
        let left_s = until.saturating_duration_since(Instant::now()).as_secs();
        request.wait_s = Some(u32::try_from(left_s).unwrap_or(WAIT_S_MAX).clamp(1, WAIT_S_MAX));
        run = gateway.ask(&request)?;
    }
    Ok(run)
}
