//! An account's people.

use clap::Subcommand;
use serde_json::json;

use crate::{
    budget::Budget,
    failure::Outcome,
    gateway::Gateway,
    rules::RulesFile,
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
        #[command(flatten)]
        rules: RulesFile,
    },
    /// Change a member's role, or replace their budget or rules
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
        #[command(flatten)]
        rules: RulesFile,
    },
    /// Remove a member, and end their keys and apps
    Remove { member_id: String },
}

/// `base` is the path of the account.
pub fn run(command: Option<Command>, base: &[&str], gateway: &Gateway, screen: &Screen) -> Outcome {
    let all = [base, &["members"]].concat();
    let answer = match command.unwrap_or(Command::List) {
        Command::List => return screen.list(&gateway.call("GET", &all, ())?, "members", MEMBERS),
        Command::Invite { person, role, budget, rules } => {
            let field = if person.starts_with("per_") && !person.contains('@') { "person_id" } else { "email" };
            gateway.call(
                "POST",
                &all,
                json!({field: person, "role": role, "budget": budget, "rules": rules.read()?}),
            )?
        }
        Command::Set { member_id, role, budget, no_budget, rules } => {
            let budget = (no_budget || !budget.is_empty()).then_some(budget);
            let change = json!({"role": role, "budget": budget, "rules": rules.read()?});
            gateway.call("PATCH", &[&all[..], &[&member_id]].concat(), change)?
        }
        Command::Remove { member_id } => gateway.call("DELETE", &[&all[..], &[&member_id]].concat(), ())?,
    };
    screen.record(&answer, MEMBER)
}
