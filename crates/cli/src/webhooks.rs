//! The account's own webhooks, and what has been sent to them.

use std::path::Path;

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use crate::{
    failure::{Exit, Failure, Outcome},
    gateway::Gateway,
    page::Page,
    show::{Column, Screen},
    text_file,
};

const EVENTS: [&str; 6] =
    ["approval.requested", "budget.nearly_spent", "balance.low", "run.ended", "batch.ended", "connection.died"];
const WEBHOOKS: &[Column] =
    &[("webhook", "/webhook_id"), ("name", "/name"), ("to", "/origin"), ("format", "/format"), ("events", "/events")];
const WEBHOOK: &[Column] = &[
    ("Webhook id", "/webhook_id"),
    ("Name", "/name"),
    ("To", "/origin"),
    ("Format", "/format"),
    ("Events", "/events"),
    ("Signing secret, shown once", "/secret"),
];
const DELIVERIES: &[Column] = &[
    ("delivery", "/delivery_id"),
    ("created", "/created_at"),
    ("event", "/event"),
    ("status", "/status"),
    ("tries", "/tries"),
    ("http", "/http_status"),
    ("problem", "/problem"),
    ("next try", "/next_try_at"),
];
const DELIVERY: &[Column] =
    &[("Delivery", "/delivery_id"), ("Status", "/status"), ("HTTP status", "/http_status"), ("Problem", "/problem")];

#[derive(Args, Serialize)]
pub struct Settings {
    /// A new webhook gets all but run.ended and batch.ended, unless you name some
    #[arg(long, value_delimiter = ',', value_parser = EVENTS)]
    events: Vec<String>,
    /// What it is for
    #[arg(long)]
    name: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List webhooks
    List,
    /// Add a webhook
    Add {
        /// A public HTTPS address, or - for standard input if it is a secret, as Slack's are
        // `url` is the gateway's.
        #[arg(value_name = "URL")]
        address: String,
        /// [default: slack for an address at hooks.slack.com, and otherwise standard]
        #[arg(long, value_parser = ["standard", "slack"])]
        format: Option<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Replace a webhook's events, or its name
    Change {
        webhook_id: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Remove a webhook
    Remove { webhook_id: String },
    /// Send a test event, and show how it was answered
    Test { webhook_id: String },
    /// List a webhook's recent deliveries
    Deliveries {
        webhook_id: String,
        #[command(flatten)]
        page: Page,
    },
}

pub fn run(command: Option<Command>, gateway: &Gateway, screen: &Screen) -> Outcome {
    let call =
        |method: &str, path: &[&str], fields| gateway.call(method, &[&["v1", "webhooks"], path].concat(), fields);
    match command.unwrap_or(Command::List) {
        Command::List => screen.list(&call("GET", &[], json!({}))?, "webhooks", WEBHOOKS),
        Command::Add { address, format, settings: Settings { events, name } } => {
            let url = if address == "-" { text_file::read(Path::new("-"))? } else { address };
            let webhook = json!({"url": url.trim(), "format": format, "events": events, "name": name});
            screen.record(&call("POST", &[], webhook)?, WEBHOOK)
        }
        Command::Change { webhook_id, settings } => {
            screen.record(&call("PATCH", &[&webhook_id], json!(settings))?, WEBHOOK)
        }
        Command::Remove { webhook_id } => screen.record(&call("DELETE", &[&webhook_id], json!({}))?, WEBHOOK),
        Command::Test { webhook_id } => {
            let delivery = call("POST", &[&webhook_id, "test"], json!({}))?;
            screen.record(&delivery, DELIVERY)?;
            if delivery.json["status"] == "delivered" {
                Ok(())
            } else {
                Err(Failure::already_shown(Exit::NotCompleted))
            }
        }
        Command::Deliveries { webhook_id, page } => {
            screen.list(&call("GET", &[&webhook_id, "deliveries"], json!(page))?, "deliveries", DELIVERIES)
        }
    }
}
