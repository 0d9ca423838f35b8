//! The account: its money, keys and budgets.

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    approvals::Rule,
    budget::Budget,
    failure::Outcome,
    gateway::{ApiRequest, Gateway},
    members,
    page::Page,
    rules::RulesFile,
    runs,
    show::{self, Column, Screen},
    statement,
};

pub const WALLET: &[Column] = &[
    ("Balance, in USD", "/balance_usd"),
    ("Held", "/held_usd"),
    ("Available", "/available_usd"),
    ("Debt", "/debt_usd"),
];
pub const LEDGER: &[Column] = &[
    ("time", "/created_at"),
    ("kind", "/kind"),
    ("usd", "/amount_usd"),
    ("balance", "/balance_usd"),
    ("debt", "/debt_usd"),
    ("run", "/run_id"),
    ("reference", "/reference"),
    ("reason", "/reason"),
];
const TOP_UPS: &[Column] = &[
    ("top-up", "/top_up_id"),
    ("created", "/created_at"),
    ("status", "/status"),
    ("usd", "/amount_usd"),
    ("credited", "/credited_usd"),
    ("taken back", "/reversed_usd"),
];
pub const CHANGES: &[Column] = &[
    ("time", "/created_at"),
    ("account", "/account_id"),
    ("by", "/by/name"),
    ("action", "/action"),
    ("details", "/details"),
];
const KEYS: &[Column] = &[
    ("key", "/key_id"),
    ("name", "/name"),
    ("scopes", "/scopes"),
    ("budget", "/budget"),
    ("expires", "/expires_at"),
    ("revoked", "/revoked_at"),
];
const KEY: &[Column] = &[
    ("Key id", "/key_id"),
    ("Name", "/name"),
    ("Scopes", "/scopes"),
    ("Budget", "/budget"),
    ("Needs approval", "/approval"),
    ("Revoked", "/revoked_at"),
    ("Key, shown once", "/key"),
];
const STANDINGS: &[Column] = &[
    ("budget", "/scope"),
    ("id", "/id"),
    ("period", "/period"),
    ("limit", "/limit_usd"),
    ("spent", "/spent_usd"),
    ("left", "/remaining_usd"),
    ("resets", "/resets_at"),
];

#[derive(Args, Serialize)]
pub struct Days {
    /// The first day, as 2026-12-01
    #[arg(long)]
    from: Option<String>,
    /// The last day
    #[arg(long)]
    to: Option<String>,
}

#[derive(Args, Serialize)]
pub struct LedgerFilter {
    /// Only credits, debits and refunds
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    without_charges: bool,
    #[command(flatten)]
    #[serde(flatten)]
    page: Page,
}

#[derive(Args, Serialize)]
pub struct NewKey {
    name: String,
    /// invoke, read or manage
    #[arg(long, value_delimiter = ',', default_value = "invoke")]
    scopes: Vec<String>,
    #[arg(long, value_name = "DATE")]
    expires_at: Option<String>,
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    allowed_tools: Vec<String>,
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    allowed_providers: Vec<String>,
    /// Keep it from your own connections, as for a key that others will hold
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    shared_connections_only: bool,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    #[serde(skip_serializing_if = "Rule::is_empty")]
    approval: Rule,
    #[command(flatten)]
    #[serde(skip)]
    rules: RulesFile,
}

#[derive(Subcommand)]
pub enum Keys {
    /// List or search keys
    List {
        /// A part of a key's name or id
        query: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// Make a key
    Create(Box<NewKey>),
    /// Revoke a key
    Revoke { key_id: String },
}

/// With neither, the account's.
#[derive(Args)]
#[group(multiple = false)]
pub struct Target {
    /// A key's budget, not the account's
    #[arg(long, value_name = "KEY_ID")]
    key: Option<String>,
    /// A session's budget, not the account's. Without `manage`, your own total on it, which you can only lower
    #[arg(long, value_name = "SESSION_ID")]
    session: Option<String>,
}

#[derive(Subcommand)]
pub enum Budgets {
    /// List budgets
    List,
    /// Replace a budget
    #[command(arg_required_else_help = true)]
    Set {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        budget: Budget,
    },
    /// Remove a budget
    Remove(Target),
}

#[derive(Subcommand)]
pub enum Command {
    /// Show the balance
    Wallet,
    /// List credits, debits, charges and refunds
    Ledger(LedgerFilter),
    /// Show a month's statement
    Statement(statement::Options),
    /// Make a link that adds money by card
    TopUp { amount_usd: String },
    /// List card payments
    TopUps(Page),
    /// Show spend
    Usage {
        #[command(flatten)]
        days: Days,
        /// day, tool, key, session, person or app
        #[arg(long, value_delimiter = ',', default_value = "day")]
        group_by: Vec<String>,
        #[arg(long)]
        csv: bool,
    },
    /// List, make and revoke keys
    Keys {
        #[command(subcommand)]
        command: Option<Keys>,
    },
    /// List, invite and remove people
    Members {
        #[command(subcommand)]
        command: Option<members::Command>,
    },
    /// List who changed what
    Changes(Page),
    /// List and set budgets
    Budgets {
        #[command(subcommand)]
        command: Option<Budgets>,
    },
    /// Show who you are and what you may still spend
    Whoami {
        #[arg(long)]
        session_id: Option<String>,
    },
}

/// `base` is the path of the account that has the keys.
pub fn keys(command: Option<Keys>, base: &[&str], gateway: &Gateway, screen: &Screen) -> Outcome {
    let path = [base, &["keys"]].concat();
    match command.unwrap_or(Keys::List { query: None, page: Page::default() }) {
        Keys::List { query, page } => {
            screen.list(&gateway.call("GET", &path, page.with("query", query))?, "keys", KEYS)
        }
        Keys::Create(key) => {
            let mut body = json!(key);
            body["rules"] = json!(key.rules.read()?);
            screen.record(&gateway.call("POST", &path, body)?, KEY)
        }
        Keys::Revoke { key_id } => screen.record(&gateway.call("DELETE", &[&path[..], &[&key_id]].concat(), ())?, KEY),
    }
}

fn budgets(command: Option<Budgets>, gateway: &Gateway, screen: &Screen) -> Outcome {
    let show = |budgets: &[Value]| {
        show::table(&budgets.into(), &[("budget", "/scope"), ("id", "/id"), ("caps", "/budget")])?;
        show::line("")?;
        let standings = budgets.iter().filter_map(|budget| budget["standings"].as_array()).flatten();
        show::table(&standings.cloned().collect(), STANDINGS)
    };
    let (method, target, budget) = match command.unwrap_or(Budgets::List) {
        Budgets::List => {
            return screen.show(&gateway.call("GET", &["v1", "budgets"], ())?, |list| {
                show(list["budgets"].as_array().map_or(&[], Vec::as_slice))
            });
        }
        Budgets::Set { target, budget } => ("PUT", target, Some(budget)),
        Budgets::Remove(target) => ("DELETE", target, None),
    };
    let path = match (&target.key, &target.session) {
        (Some(id), _) => vec!["v1", "budgets", "keys", id],
        (_, Some(id)) => vec!["v1", "budgets", "sessions", id],
        _ => vec!["v1", "budgets", "account"],
    };
    screen.show(&gateway.call(method, &path, budget)?, |budget| show(std::slice::from_ref(budget)))
}

pub fn run(command: Command, gateway: &Gateway, screen: &Screen) -> Outcome {
    match command {
        Command::Wallet => screen.record(&gateway.call("GET", &["v1", "wallet"], ())?, WALLET),
        Command::Ledger(filter) => screen.list(&gateway.call("GET", &["v1", "ledger"], filter)?, "entries", LEDGER),
        Command::Statement(options) => statement::run(&options, &["v1"], gateway, screen),
        Command::TopUp { amount_usd } => {
            let top_up = gateway.call("POST", &["v1", "top-ups"], json!({"amount_usd": amount_usd}))?;
            screen.record(&top_up, &[("Top-up", "/top_up_id"), ("Amount, in USD", "/amount_usd"), ("Pay at", "/url")])
        }
        Command::TopUps(page) => screen.list(&gateway.call("GET", &["v1", "top-ups"], page)?, "top_ups", TOP_UPS),
        Command::Usage { days, group_by, csv } => {
            let request = ApiRequest::new(
                "GET",
                &["v1", "usage"],
                json!({"from": days.from, "to": days.to, "group_by": group_by, "format": csv.then_some("csv")}),
            );
            if csv {
                return runs::download(gateway, &request, None);
            }
            let groups = [
                ("day", "/day"),
                ("tool", "/tool_id"),
                ("key", "/key_id"),
                ("session", "/session_id"),
                ("person", "/person_id"),
                ("app", "/app_name"),
            ];
            let groups = groups.into_iter().filter(|(name, _)| group_by.iter().any(|by| by.eq_ignore_ascii_case(name)));
            let columns: Vec<Column> = groups
                .chain([
                    ("runs", "/runs"),
                    ("completed", "/completed"),
                    ("usd", "/net_usd"),
                    ("on own keys", "/own_key_usd"),
                ])
                .collect();
            screen.list(&gateway.ask(&request)?, "rows", &columns)
        }
        Command::Keys { command } => keys(command, &["v1"], gateway, screen),
        Command::Members { command } => members::run(command, &["v1"], gateway, screen),
        Command::Changes(page) => screen.list(&gateway.call("GET", &["v1", "changes"], page)?, "changes", CHANGES),
        Command::Budgets { command } => budgets(command, gateway, screen),
        Command::Whoami { session_id } => {
            screen.show(&gateway.call("GET", &["v1", "whoami"], json!({"session_id": session_id}))?, |who| {
                let caller = [
                    ("Account", "/account_name"),
                    ("Account id", "/account_id"),
                    ("Caller", "/caller/name"),
                    ("Scopes", "/scopes"),
                    ("Per call, in USD", "/per_call_usd"),
                    ("Needs approval", "/approval"),
                    ("Tools", "/allowed_tools"),
                    ("Providers", "/allowed_providers"),
                ];
                show::fields(who, &caller)?;
                for rule in who["rules"].as_array().into_iter().flatten() {
                    show::line(&format!("Rule: {rule}"))?;
                }
                if who["budgets"][0].is_null() {
                    return Ok(());
                }
                show::line("")?;
                show::table(&who["budgets"], STANDINGS)
            })
        }
    }
}
