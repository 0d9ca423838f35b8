//! An account's people.

use clap::Subcommand;
use serde_json::json;

use crate::{
    budget::Budget,
    failure::Outcome,
    gateway::Gateway,
    show::{Column, Screen},
};

const MEMBERS: &[Column] = &[
    ("member", "/member_id"),
    ("e-mail", "/email"),
    ("name", "/name"),
    ("role", "/role"),
    ("budget", "/budget"),
    ("joined", "/joined_at"),
];
const MEMBER: &[Column] = &[
    ("Member id", "/member_id"),
    ("E-mail", "/email"),
    ("Person id", "/person_id"),
    ("Role", "/role"),
    ("Budget", "/budget"),
    ("Joined", "/joined_at"),
];

#[derive(Subcommand)]
pub enum Command {
    /// List members
    List,
    /// Let a person in. They join when they next sign in; no e-mail is sent
    Invite {
        /// Their e-mail address, or their id
        person: String,
        /// owner or member
        #[arg(long, default_value = "member")]
        role: String,
        #[command(flatten)]
        budget: Budget,
    },
    /// Change a member's role, or replace their budget
    Set {
        member_id: String,
        /// owner or member
        #[arg(long)]
        role: Option<String>,
        #[command(flatten)]
        budget: Budget,
        /// Remove their budget
        #[arg(long, conflicts_with = "Budget")]
        no_budget: bool,
    },
    /// Remove a member, and end their keys and apps
    Remove { member_id: String },
}

/// `base` is the path of the account.
pub fn run(command: Option<Command>, base: &[&str], gateway: &Gateway, screen: &Screen) -> Outcome {
    let all = [base, &["members"]].concat();
    let answer = match command.unwrap_or(Command::List) {
        Command::List => return screen.list(&gateway.call("GET", &all, ())?, "members", MEMBERS),
        Command::Invite { person, role, budget } => {
            let field = if person.starts_with("per_") && !person.contains('@') { "person_id" } else { "email" };
            gateway.call("POST", &all, json!({field: person, "role": role, "budget": budget}))?
        }
        Command::Set { member_id, role, budget, no_budget } => {
            let budget = (no_budget || !budget.is_empty()).then_some(budget);
            gateway.call("PATCH", &[&all[..], &[&member_id]].concat(), json!({"role": role, "budget": budget}))?
        }
        Command::Remove { member_id } => gateway.call("DELETE", &[&all[..], &[&member_id]].concat(), ())?,
    };
    screen.record(&answer, MEMBER)
}
