//! What `dev` does once the runtime has started: it funds the local account and prints how to use it.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use serde_json::json;
use toolbooth_builder::{loopback::Loopback, variables::ADMIN_TOKEN};

use crate::local_account::Local;

const START_TIME_MAX: Duration = Duration::from_secs(120);
const EXAMPLE_TOOL: &str = "sandbox.email_verifier";

pub fn greet(url: &str, admin_token: &str, mut local: Local, state: &Path) -> Result<()> {
    let gateway = Loopback::new(url);
    let started = Instant::now();
    while !matches!(gateway.get("/healthz", ""), Ok((200, _))) {
        if started.elapsed() > START_TIME_MAX {
            bail!("the runtime did not answer within {} s", START_TIME_MAX.as_secs());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    if admin_token.trim().is_empty() {
        println!(
            "\n{ADMIN_TOKEN} is empty, so the admin routes are closed and no account was made.\n\nToolbooth is ready at {url}"
        );
        return Ok(());
    }
    local.ensure_account(&gateway, admin_token)?;
    local.save(state)?;

    let mut lines = vec![format!("export TOOLBOOTH_URL={url}"), format!("export TOOLBOOTH_API_KEY={}", local.key)];
    if admin_token == local.admin_token {
        lines.push(format!("export {ADMIN_TOKEN}={admin_token}"));
    }
    lines.push(r#"curl $TOOLBOOTH_URL/v1/find -d '{"query": "verify an email address", "limit": 1}'"#.to_owned());
    let (_, contract) = gateway.get(&format!("/v1/tools/{EXAMPLE_TOOL}"), &local.key)?;
    if let Some(version) = contract["pricing"]["pricing_version"].as_str() {
        let call =
            json!({"tool_id": EXAMPLE_TOOL, "pricing_version": version, "input": {"email": "someone@example.com"}});
        lines.push(format!("curl $TOOLBOOTH_URL/v1/tools/{EXAMPLE_TOOL}"));
        lines.push(format!("curl $TOOLBOOTH_URL/v1/invoke -H \"Authorization: Bearer $TOOLBOOTH_API_KEY\" -H 'Idempotency-Key: first-call' \\\n    -d '{call}'"));
    }
    lines.push("curl $TOOLBOOTH_URL/v1/wallet -H \"Authorization: Bearer $TOOLBOOTH_API_KEY\"".to_owned());
    println!(
        "\nAccount {} is funded. Paste this into another terminal:\n\n  {}\n",
        local.account_id,
        lines.join("\n  ")
    );
    // The operator's own token is a secret, and is not printed.
    let admin = if admin_token == local.admin_token { format!("&admin={admin_token}") } else { String::new() };
    println!("The console, signed in: {url}/#sign-in={}{admin}\n", local.key);
    println!("Toolbooth is ready at {url}");
    Ok(())
}
