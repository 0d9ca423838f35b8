//! The calls that wait for the owner, and the rules that hold them back.

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use crate::{
    answer::Answer,
    failure::{Exit, Failure, Outcome},
    gateway::Gateway,
    page::Page,
    show::{self, Column, Screen},
};

const PENDING: &[Column] = &[
    ("approval", "/approval_id"),
    ("asked", "/created_at"),
    ("by", "/caller/name"),
    ("tool", "/tool_id"),
    ("usd at most", "/maximum_usd"),
];
const APPROVAL: &[Column] = &[
    ("Approval", "/approval_id"),
    ("Status", "/status"),
    ("Tool", "/tool_id"),
    ("Effects", "/effects"),
    ("At most, in USD", "/maximum_usd"),
    ("Asked by", "/caller/name"),
    ("Connection", "/connection/name"),
    ("Rule", "/rule_message"),
    ("Lapses", "/expires_at"),
    ("Reason", "/reason"),
    ("Run", "/run_id"),
];

#[derive(Args, Serialize)]
pub struct Rule {
    /// The owner must approve each call that changes something
    #[arg(long = "approve-writes")]
    writes: bool,
    /// The owner must approve each call that may cost more than this
    #[arg(long = "approve-above-usd", value_name = "USD")]
    above_usd: Option<String>,
}

impl Rule {
    pub fn is_empty(&self) -> bool {
        !self.writes && self.above_usd.is_none()
    }
}

#[derive(Args)]
pub struct Decision {
    approval_id: String,
    /// The agent sees it
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List those that are pending
    List(Page),
    /// Show one, with its whole input
    Get {
        approval_id: String,
        /// Wait for the decision
        #[arg(long)]
        wait: bool,
    },
    /// Allow the call, once
    Approve(Decision),
    /// Refuse the call
    Deny(Decision),
    /// Replace a key's rule. With no flag, none of its calls needs approval
    Rule {
        key_id: String,
        #[command(flatten)]
        rule: Rule,
    },
}

fn show(approval: &Answer, screen: &Screen) -> Outcome {
    screen.show(approval, |approval| {
        if !approval["input"].is_null() {
            show::line(&format!("{:#}\n", approval["input"]))?;
        }
        show::fields(approval, APPROVAL)
    })
}

fn wait(id: &str, gateway: &Gateway, screen: &Screen) -> Outcome {
    loop {
        let approval = gateway.call("GET", &["v1", "approvals", id], json!({"wait": 30}))?;
        match approval.json["status"].as_str() {
            Some("pending") => {}
            Some("denied") => return show(&approval, screen).and(Err(Failure::already_shown(Exit::Blocked))),
            _ => return show(&approval, screen),
        }
    }
}

pub fn run(command: Option<Command>, gateway: &Gateway, screen: &Screen) -> Outcome {
    let decide = |decision: &str, Decision { approval_id, reason }| {
        let body = json!({"decision": decision, "reason": reason});
        show(&gateway.call("POST", &["v1", "approvals", &approval_id], body)?, screen)
    };
    match command.unwrap_or(Command::List(Page::default())) {
        Command::List(page) => screen.list(&gateway.call("GET", &["v1", "approvals"], page)?, "approvals", PENDING),
        Command::Get { approval_id, wait: true } => wait(&approval_id, gateway, screen),
        Command::Get { approval_id, .. } => show(&gateway.call("GET", &["v1", "approvals", &approval_id], ())?, screen),
        Command::Approve(decision) => decide("approve", decision),
        Command::Deny(decision) => decide("deny", decision),
        Command::Rule { key_id, rule } => {
            let key = gateway.call("PUT", &["v1", "keys", &key_id, "approval"], rule)?;
            screen.record(&key, &[("Key id", "/key_id"), ("Name", "/name"), ("Needs approval", "/approval")])
        }
    }
}
