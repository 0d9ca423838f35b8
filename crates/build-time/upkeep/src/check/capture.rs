//! Adds a real reply to its tool's source, as a recorded case.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use toolbooth_builder::{
    files::{files_in, write_if_changed},
    recipe,
};
use toolbooth_compiler::{SourceFile, source_stem, yaml};
use toolbooth_wire::{RunStatus, contract::Mode, run::Run};

use super::trial::Trial;

const REPLY_BYTES_MAX: usize = 64 * 1024;

pub struct SourceText {
    path: PathBuf,
    bytes: Vec<u8>,
}

fn recorded_reply(run: &Run) -> Result<Value> {
    ensure!(run.status == RunStatus::Completed, "it did not complete");
    let output = run.output.as_ref().filter(|output| output.get().len() <= REPLY_BYTES_MAX);
    let output = output.with_context(|| format!("it is not text of up to {REPLY_BYTES_MAX} bytes"))?;
    let mut reply = json!({"status": run.provider_response.http_status, "body": output.get().parse::<Value>()?});
    if let Some(media_type) = run.result.content_type.as_ref().filter(|_| reply["body"].is_string()) {
        reply["headers"] = json!({"content-type": media_type});
    }
    Ok(reply)
}

impl SourceText {
    /// `id` is a tool's, or `PROVIDER.provider`.
    pub fn find(folders: &[PathBuf], id: &str) -> Result<Self> {
        let (provider, name) = id.split_once('.').context("it is not a tool's id")?;
        let beside = folders.iter().flat_map(|folder| files_in(&folder.join(provider)).unwrap_or_default());
        let mut found = beside.filter(|(file, _)| source_stem(file).as_deref() == Some(name));
        let (_, path) = found.next().with_context(|| format!("no file was found for {id}"))?;
        Ok(Self { bytes: fs::read(&path)?, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn tree(&self) -> Result<yaml::Node> {
        yaml::parse(&self.bytes).map_err(|(line, message)| anyhow!("{}:{line}: {message}", self.path.display()))
    }

    pub fn value(&self) -> Result<Value> {
        Ok(self.tree()?.to_json())
    }

    /// It takes the place of an earlier captured case.
    pub fn add_case(&self, folders: &[PathBuf], run: &Run) -> Result<()> {
        let reply = recorded_reply(run)?;
        let mut tool = self.value()?;
        let provider = Self::find(folders, &format!("{}.provider", run.provider))?;
        // A case is played at the catalog's own prices, and never at the operator's.
        let stand_ins = json!({"providers": {"p": {"rates": tool["replies"].get("rates").unwrap_or(&json!({}))}}});
        let files = [
            SourceFile::new("p/provider.yaml", provider.bytes),
            SourceFile::new("p/t.yaml", self.bytes.clone()),
            SourceFile::new("operator.json", stand_ins.to_string()),
        ];
        let alone = toolbooth_compiler::check(&files, &Default::default());
        let trial = alone
            .entries()
            .find_map(Trial::of)
            .context("its source has no price; put a stand-in under `replies.rates`")?;
        ensure!(trial.contract().execution.mode == Mode::Sync, "a run keeps only the last of a task's replies");
        let expect = trial.expectation(&reply).map_err(|cause| anyhow!(cause))?;
        if expect["reason"] == "waived_unknown_cost" {
            bail!("it has no usage, or its usage is in a header that a run does not keep");
        }

        let is_captured = |case: &Value| {
            case["origin"] == "captured" && case["title"].as_str().is_some_and(|title| title.starts_with("Captured on"))
        };
        let mut cases = tool["replies"]["cases"].as_array().cloned().unwrap_or_default();
        cases.retain(|case| !is_captured(case));
        let today = recipe::now().date();
        cases.push(json!({"title": format!("Captured on {today}"), "origin": "captured", "at": today, "reply": reply, "expect": expect}));
        if tool["replies"].is_null() {
            tool["replies"] = json!({"origin": "captured"});
        }
        tool["replies"]["cases"] = cases.into();
        let is_json = self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let text = if is_json {
            format!("{tool:#}\n")
        } else {
            let before = yaml::text_of(&self.bytes).map_err(|(_, message)| anyhow!(message))?;
            toolbooth_importer::rewrite(before, &self.tree()?, &tool)
        };
        write_if_changed(&self.path, text.as_bytes())
    }
}
