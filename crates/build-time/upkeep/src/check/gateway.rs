//! A gateway of the check's own, so that each call goes the way that a customer's would.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;
use toolbooth_builder::loopback::{Loopback, random_text};
use toolbooth_wire::run::Run;

use super::trial::Trial;

/// Make-believe, in an account that is thrown away. The confirmed total is what limits the calls.
const FUNDS_USD: &str = "1000000";

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Gateway {
    http: Loopback,
    admin_token: String,
    account_id: String,
    key: String,
    _process: Process,
    _state: TempDir,
}

impl Gateway {
    pub fn start(folders: &[PathBuf], serve: &dyn Fn(&Path) -> Command) -> Result<Self> {
        let state = TempDir::new()?;
        let admin_token = random_text()?;
        let mut command = serve(state.path());
        command.arg("--keywords-only");
        for folder in folders {
            command.arg("--catalog").arg(folder);
        }
        let mut process = Process(command.env("TOOLBOOTH_ADMIN_TOKEN", &admin_token).stdout(Stdio::piped()).spawn()?);
        let mut lines =
            BufReader::new(process.0.stdout.take().context("it has no output")?).lines().map_while(Result::ok);
        let url = lines.find_map(|line| Some(line.strip_prefix("Toolbooth is ready at ")?.to_owned()));
        // Its log would fill the pipe.
        std::thread::spawn(move || lines.count());
        let http = Loopback::new(&url.context("the gateway did not start")?);
        let account_id = http.create_account(&admin_token, "Check", FUNDS_USD)?;
        let key = http.create_key(&admin_token, &account_id)?;
        let gateway = Self { http, admin_token, account_id, key, _process: process, _state: state };
        gateway.admin("PATCH", "", &json!({"loss_allowance_usd": FUNDS_USD}))?;
        Ok(gateway)
    }

    fn admin(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        self.http.send(method, &format!("/admin/v1/accounts/{}{path}", self.account_id), &self.admin_token, body)
    }

    /// Waits for its end.
    pub fn run(&self, trial: &Trial<'_>) -> Result<Run> {
        let grant = format!("/grants/{}", trial.contract().tool_id);
        self.admin("PUT", &grant, &json!({}))?;
        let read = |run: Value| serde_json::from_str::<Run>(&run.to_string());
        let mut run = read(self.http.post("/v1/invoke", &self.key, serde_json::to_value(trial.request())?)?)?;
        while run.status.is_open() {
            run = read(self.http.get(&format!("/v1/runs/{}?wait=30", run.run_id), &self.key)?.1)?;
        }
        self.admin("DELETE", &grant, &json!({}))?;
        Ok(run)
    }
}
