//! `toolbooth admin restore`

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use clap::Args;
use serde_json::{Value, json};

use super::{
    Progress,
    folder::{DISABLED, Folder, names_in, read_json},
    for_all, parts, path, stops_all,
};
use crate::{
    failure::{Exit, Failure, Outcome, bad_request},
    gateway::{ApiRequest, Gateway},
    show::{self, plain},
};

#[derive(Args)]
pub struct Options {
    /// The folder that `export` wrote
    folder: PathBuf,
    /// [default: all that it has]
    account_ids: Vec<String>,
    /// Go on although TOOLBOOTH_SECRET_KEY has changed. No key or stored provider key of theirs will work
    #[arg(long)]
    new_secret: bool,
}

pub fn run(options: &Options, gateway: &Gateway) -> Outcome {
    let mut ids = options.account_ids.clone();
    if ids.is_empty() {
        ids = names_in(&options.folder)?;
        ids.retain(|name| name.starts_with("acct_"));
        restore_disabled(&options.folder.join(DISABLED), gateway)?;
    }
    if ids.is_empty() {
        return Err(bad_request(format!("{} has no folder of an account.", options.folder.display())));
    }
    let mut restored = 0;
    let mut first_failure = None;
    for (index, id) in ids.iter().enumerate() {
        match restore_account(id, options, gateway, Progress::of(id, index, ids.len())) {
            Ok(None) => show::line(&format!("{id} was restored before, and is left as it is."))?,
            Ok(Some(audit)) => {
                restored += 1;
                let [runs, balance] = ["runs", "balance_usd"].map(|field| plain(&audit[field]));
                show::line(&format!(
                    "{id} passed its audit, with {runs} runs and a balance of {balance} USD, and is open."
                ))?;
            }
            Err(failure) if stops_all(&failure, gateway) => return Err(failure),
            Err(failure) => {
                show::line(&format!("{id} is not restored. {}", plain(&failure.body["error"]["message"])))?;
                first_failure.get_or_insert(failure.exit);
            }
        }
    }
    match first_failure {
        None if restored > 0 => Ok(()),
        exit => Err(Failure::already_shown(exit.unwrap_or(Exit::Conflict))),
    }
}

/// It comes first, so that no account opens while a tool that was off is on.
fn restore_disabled(file: &Path, gateway: &Gateway) -> Outcome {
    if !file.exists() {
        return Ok(());
    }
    for id in read_json(file)?["disabled"].as_array().into_iter().flatten() {
        match gateway.call("PUT", &["admin", "v1", "disabled", &plain(id)], ()) {
            // This gateway's catalog may lack it.
            Err(failure) if failure.exit != Exit::NotFound => return Err(failure),
            _ => {}
        }
    }
    Ok(())
}

/// Returns the audit, or `None` if this export has been restored already.
fn restore_account(id: &str, options: &Options, gateway: &Gateway, progress: Progress) -> Outcome<Option<Value>> {
    let folder = Folder::of(&options.folder, id)?;
    if !folder.listing().exists() {
        return Err(bad_request("Its export is missing or unfinished. Run `export` again with the same folder."));
    }
    let settings =
        json!({"location_hint": read_json(&folder.listing())?["location_hint"], "new_secret": options.new_secret});
    let so_far = gateway.call("GET", &path(id, &["restore"]), &settings)?.json;
    let is_same_export = so_far["export_id"] == read_json(&folder.part(0))?["export_id"];
    let was_open = is_same_export && so_far["is_open"] == true;
    if !was_open {
        let parts_done = so_far["parts"].as_u64().filter(|_| is_same_export).unwrap_or(0) as usize;
        parts::each_from(&folder, parts_done, |number, file| {
            progress.show(&format!("part {}", number + 1));
            upload(gateway, "POST", &path(id, &["restore", "parts"]), &settings, file)
        })?;
        restore_blobs(id, &folder, gateway, &progress)?;
    }
    progress.show("auditing");
    let audit = gateway.call("POST", &path(id, &["restore"]), &settings)?.json;
    if audit["ok"] != true {
        return Err(Failure::new(Exit::Unexpected, format!("It failed its audit. {}", plain(&audit["problems"]))));
    }
    Ok((!was_open).then_some(audit))
}

fn restore_blobs(id: &str, folder: &Folder, gateway: &Gateway, progress: &Progress) -> Outcome {
    let mut stored = HashSet::new();
    for_all(gateway, &path(id, &["blobs"]), "blobs", json!({}), |blob| {
        stored.insert((plain(&blob["name"]), blob["bytes"].as_u64()));
        Ok(())
    })?;
    let names = folder.blob_names()?;
    for (index, name) in names.iter().enumerate() {
        let file = folder.blob(name)?;
        if !stored.contains(&(name.clone(), Some(file.metadata()?.len()))) {
            progress.show(&format!("blob {} of {}", index + 1, names.len()));
            upload(gateway, "PUT", &path(id, &["restore", "blob"]), &json!({"name": name}), &file)?;
        }
    }
    Ok(())
}

fn upload(gateway: &Gateway, method: &str, path: &[&str], query: &Value, file: &Path) -> Outcome {
    let request = ApiRequest { file: Some(file), ..ApiRequest::new(method, path, query) };
    gateway.ask(&request).map(drop)
}
