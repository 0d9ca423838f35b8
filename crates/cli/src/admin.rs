//! The operator's commands.

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use crate::{
    account::{self, CHANGES, Days, Keys, LEDGER, LedgerFilter, WALLET},
    backup::{export, restore},
    failure::{Exit, Failure, Outcome},
    gateway::Gateway,
    members,
    page::Page,
    runs,
    show::{self, Column, Screen},
    statement,
};

const ACCOUNT: &[Column] = &[
    ("Account id", "/account_id"),
    ("Name", "/name"),
    ("Suspended", "/suspended"),
    ("Balance, in USD", "/wallet/balance_usd"),
    ("Held", "/wallet/held_usd"),
    ("Debt", "/wallet/debt_usd"),
    ("Grants", "/grants"),
    ("Loss today", "/loss_today_usd"),
    ("Loss allowance", "/loss_allowance_usd"),
    ("Loss in all", "/lifetime_loss/lost_usd"),
    ("Lifetime loss limit", "/lifetime_loss/limit_usd"),
];

const ACCOUNTS: &[Column] = &[("account", "/account_id"), ("name", "/name"), ("created", "/created_at")];
const ENDED_RUNS: &[Column] = &[
    ("run", "/run_id"),
    ("account", "/account_id"),
    ("ended", "/completed_at"),
    ("tool", "/tool_id"),
    ("status", "/status"),
    ("error", "/error_code"),
    ("usd", "/charge_usd"),
];

#[derive(Args, Serialize)]
pub struct EndedRuns {
    #[arg(long, value_delimiter = ',')]
    status: Vec<String>,
    #[arg(long)]
    tool_id: Option<String>,
    /// Those that ended at or after this, as 2026-12-01 or 2026-12-01T09:30:00Z
    #[arg(long)]
    from: Option<String>,
    /// Those that ended before this
    #[arg(long)]
    to: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    page: Page,
}

#[derive(Subcommand)]
pub enum Command {
    /// List or search accounts
    Accounts {
        /// A part of an account's name, or of a member's name or address
        query: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// Make an account
    Create {
        name: String,
        /// The Cloudflare region where its agents are, such as weur or enam
        #[arg(long, value_name = "REGION")]
        location_hint: Option<String>,
    },
    /// Show an account, and change it with the flags
    Account {
        account_id: String,
        #[arg(long, value_name = "true|false")]
        suspended: Option<bool>,
        #[arg(long, value_name = "USD")]
        loss_allowance_usd: Option<String>,
    },
    /// List, make and revoke an account's keys
    Keys {
        account_id: String,
        #[command(subcommand)]
        command: Option<Keys>,
    },
    /// List, invite and remove an account's people
    Members {
        account_id: String,
        #[command(subcommand)]
        command: Option<members::Command>,
    },
    /// Add money to an account
    Credit {
        account_id: String,
        amount_usd: String,
        /// One reference credits once
        #[arg(long)]
        reference: String,
    },
    /// Move an account's balance up, or with a negative amount down
    Adjust {
        account_id: String,
        #[arg(allow_negative_numbers = true)]
        amount_usd: String,
        /// The account can read it in its ledger
        #[arg(long)]
        reason: String,
        /// One reference adjusts once
        #[arg(long)]
        reference: String,
    },
    /// List an account's credits, debits, charges and refunds
    Ledger {
        account_id: String,
        #[command(flatten)]
        filter: LedgerFilter,
    },
    /// Show an account's statement for a month
    Statement {
        account_id: String,
        #[command(flatten)]
        options: statement::Options,
    },
    /// List an account's runs
    Runs {
        account_id: String,
        #[command(flatten)]
        filter: runs::Filter,
    },
    /// List the runs that ended in the last seven days, in all accounts
    AllRuns(EndedRuns),
    /// Show a run of any account
    Run { run_id: String },
    /// Give back a run's charge
    Refund {
        account_id: String,
        run_id: String,
        /// [default: all that is left]
        #[arg(long, value_name = "USD")]
        amount_usd: Option<String>,
        /// One reference refunds once
        #[arg(long)]
        reference: String,
    },
    /// Let an account run a tool, or a provider's tools, on your key
    Grant {
        account_id: String,
        id: String,
        #[arg(long)]
        remove: bool,
    },
    /// List what operators have changed, or all changes to one account
    Changes {
        account_id: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// Recompute an account from its ledger
    Audit { account_id: String },
    /// Copy accounts to files
    Export(export::Options),
    /// Put exported accounts into a gateway that does not have them
    Restore(restore::Options),
    /// Switch a tool or provider off, or with no id list what is off
    Disable { id: Option<String> },
    /// Switch it on again
    Enable { id: String },
    /// Read what agents have sent
    Feedback(Page),
    /// Compare charges with what providers are owed
    Margin(Days),
}

pub fn run(command: Command, gateway: &Gateway, screen: &Screen) -> Outcome {
    let call = |method: &str, path: &[&str], fields: serde_json::Value| {
        gateway.call(method, &[&["admin", "v1"], path].concat(), fields)
    };
    let list =
        |path: &[&str], query, name: &str, columns: &[Column]| screen.list(&call("GET", path, query)?, name, columns);
    let account = |method: &str, path: &[&str], fields| screen.record(&call(method, path, fields)?, ACCOUNT);
    let move_money = |path: &[&str], fields| screen.record(&call("POST", path, fields)?, WALLET);
    let disabled = |method: &str, id: Option<&str>| {
        let path = [&["disabled"], id.as_slice()].concat();
        screen.list(&call(method, &path, json!({}))?, "disabled", &[("disabled", "")])
    };
    match command {
        Command::Accounts { query, page } => list(&["accounts"], page.with("query", query), "accounts", ACCOUNTS),
        Command::Create { name, location_hint } => {
            account("POST", &["accounts"], json!({"name": name, "location_hint": location_hint}))
        }
        Command::Account { account_id, suspended, loss_allowance_usd } => {
            let method = if suspended.is_some() || loss_allowance_usd.is_some() { "PATCH" } else { "GET" };
            let changes = json!({"suspended": suspended, "loss_allowance_usd": loss_allowance_usd});
            account(method, &["accounts", &account_id], changes)
        }
        Command::Keys { account_id, command } => {
            account::keys(command, &["admin", "v1", "accounts", &account_id], gateway, screen)
        }
        Command::Members { account_id, command } => {
            members::run(command, &["admin", "v1", "accounts", &account_id], gateway, screen)
        }
        Command::Credit { account_id, amount_usd, reference } => {
            move_money(&["accounts", &account_id, "credits"], json!({"amount_usd": amount_usd, "reference": reference}))
        }
        Command::Adjust { account_id, amount_usd, reason, reference } => {
            let adjustment = json!({"amount_usd": amount_usd, "reason": reason, "reference": reference});
            move_money(&["accounts", &account_id, "adjustments"], adjustment)
        }
        Command::Ledger { account_id, filter } => {
            list(&["accounts", &account_id, "ledger"], json!(filter), "entries", LEDGER)
        }
        Command::Statement { account_id, options } => {
            statement::run(&options, &["admin", "v1", "accounts", &account_id], gateway, screen)
        }
        Command::Runs { account_id, filter } => {
            list(&["accounts", &account_id, "runs"], json!(filter), "runs", runs::RUNS)
        }
        Command::AllRuns(filter) => list(&["runs"], json!(filter), "runs", ENDED_RUNS),
        Command::Run { run_id } => screen.show(&call("GET", &["runs", &run_id], json!({}))?, |found| {
            show::fields(found, &[("Account id", "/account_id")])?;
            show::fields(&found["run"], runs::RECEIPT)
        }),
        Command::Refund { account_id, run_id, amount_usd, reference } => {
            let refund = json!({"amount_usd": amount_usd, "reference": reference});
            move_money(&["accounts", &account_id, "runs", &run_id, "refunds"], refund)
        }
        Command::Grant { account_id, id, remove } => {
            account(if remove { "DELETE" } else { "PUT" }, &["accounts", &account_id, "grants", &id], json!({}))
        }
        Command::Changes { account_id, page } => {
            let path = match &account_id {
                Some(id) => vec!["accounts", id, "changes"],
                None => vec!["changes"],
            };
            list(&path, json!(page), "changes", CHANGES)
        }
        Command::Audit { account_id } => {
            let audit = call("GET", &["accounts", &account_id, "audit"], json!({}))?;
            let columns = [
                ("Passed", "/ok"),
                ("Credits, in USD", "/credits_usd"),
                ("Charges", "/charges_usd"),
                ("Refunds", "/refunds_usd"),
                ("Debits", "/debits_usd"),
                ("Balance", "/balance_usd"),
                ("Debt", "/debt_usd"),
                ("Problems", "/problems"),
            ];
            screen.record(&audit, &columns)?;
            if audit.json["ok"] == true { Ok(()) } else { Err(Failure::already_shown(Exit::Unexpected)) }
        }
        Command::Export(options) => export::run(&options, gateway),
        Command::Restore(options) => restore::run(&options, gateway),
        Command::Disable { id } => disabled(if id.is_some() { "PUT" } else { "GET" }, id.as_deref()),
        Command::Enable { id } => disabled("DELETE", Some(&id)),
        Command::Feedback(page) => list(
            &["feedback"],
            json!(page),
            "feedback",
            &[
                ("time", "/created_at"),
                ("kind", "/kind"),
                ("from", "/sender/account_name"),
                ("message", "/message"),
                ("query", "/query"),
            ],
        ),
        Command::Margin(days) => screen.show(&call("GET", &["margin"], json!(days))?, |report| {
            let rows = report["tools"].as_array().into_iter().flatten().chain([&report["total"]]).cloned().collect();
            let columns = [
                ("tool", "/tool_id"),
                ("runs", "/takings/runs"),
                ("charged", "/takings/charged_usd"),
                ("owed", "/takings/owed_usd"),
                ("waived", "/takings/waived_usd"),
                ("capped", "/takings/capped_usd"),
                ("margin", "/margin_usd"),
            ];
            show::table(&rows, &columns)
        }),
    }
}
