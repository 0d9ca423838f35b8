//! `toolbooth admin export`

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::{
    Progress,
    folder::{DISABLED, Folder, names_in, read_json, write_whole},
    for_all, path, stops_all,
};
use crate::{
    failure::{Exit, Failure, Outcome},
    gateway::{ApiRequest, Gateway},
    runs,
    show::{self, plain},
};

#[derive(Args)]
pub struct Options {
    /// Use a new one for each export. The same one goes on with an export that was stopped
    folder: PathBuf,
    /// [default: all]
    account_ids: Vec<String>,
}

fn listings(account_ids: &[String], gateway: &Gateway) -> Outcome<Vec<Value>> {
    let mut listings = Vec::new();
    let queries = if account_ids.is_empty() { vec![None] } else { account_ids.iter().map(Some).collect() };
    for id in queries {
        let known = listings.len();
        for_all(gateway, &["admin", "v1", "accounts"], "accounts", json!({"query": id, "limit": 200}), |listing| {
            listings.extend(id.is_none_or(|id| listing["account_id"] == *id).then(|| listing.clone()));
            Ok(())
        })?;
        if let Some(id) = id.filter(|_| listings.len() == known) {
            return Err(Failure::new(Exit::NotFound, format!("There is no account {id}.")));
        }
    }
    Ok(listings)
}

fn already_whole(options: &Options) -> Failure {
    let message = format!("{} already has a whole export. Use a new folder for a newer one.", options.folder.display());
    Failure::new(Exit::Conflict, message)
}

/// The list of disabled tools is written once every account has been tried.
fn is_whole(root: &Path) -> Outcome<bool> {
    if !root.join(DISABLED).exists() {
        return Ok(false);
    }
    let is_done = |id: &String| Folder::of(root, id).is_ok_and(|folder| folder.listing().exists());
    Ok(names_in(root)?.iter().filter(|name| name.starts_with("acct_")).all(is_done))
}

pub fn run(options: &Options, gateway: &Gateway) -> Outcome {
    let is_of_all = options.account_ids.is_empty();
    if is_whole(&options.folder)? {
        return Err(already_whole(options));
    }
    let listings = listings(&options.account_ids, gateway)?;
    let mut exported = 0;
    let mut first_failure = None;
    for (index, listing) in listings.iter().enumerate() {
        let id = plain(&listing["account_id"]);
        let folder = Folder::of(&options.folder, &id)?;
        if !folder.listing().exists() {
            folder.create()?;
            let export =
                Export { gateway, id: &id, folder: &folder, progress: Progress::of(&id, index, listings.len()) };
            match export.copy(listing) {
                Ok(()) => exported += 1,
                Err(failure) if stops_all(&failure, gateway) => return Err(failure),
                Err(failure) => {
                    show::line(&format!("{id} is not exported. {}", plain(&failure.body["error"]["message"])))?;
                    first_failure.get_or_insert(failure.exit);
                }
            }
        }
    }
    if is_of_all {
        let disabled = gateway.call("GET", &["admin", "v1", "disabled"], ())?;
        std::fs::create_dir_all(&options.folder)?;
        write_whole(&options.folder.join(DISABLED), disabled.text.as_bytes())?;
    } else if exported == 0 && first_failure.is_none() {
        return Err(already_whole(options));
    }
    show::line(&format!("Exported {exported} of {} accounts to {}.", listings.len(), options.folder.display()))?;
    first_failure.map_or(Ok(()), |exit| Err(Failure::already_shown(exit)))
}

struct Export<'a> {
    gateway: &'a Gateway,
    id: &'a str,
    folder: &'a Folder,
    progress: Progress,
}

impl Export<'_> {
    fn copy(&self, listing: &Value) -> Outcome {
        self.copy_blobs(&self.copy_parts()?)?;
        write_whole(&self.folder.listing(), listing.to_string().as_bytes())
    }

    /// Returns when the last was taken.
    fn copy_parts(&self) -> Outcome<Value> {
        let mut count = self.folder.parts();
        let mut last = count.checked_sub(1).map(|number| read_json(&self.folder.part(number))).transpose()?;
        let mut may_begin_again = last.is_some();
        loop {
            let cursor = last.as_ref().map(|part| &part["next_cursor"]);
            if let (Some(Value::Null), Some(part)) = (cursor, &last) {
                self.gateway.call("DELETE", &path(self.id, &["export"]), ())?;
                return Ok(part["taken_at"].clone());
            }
            self.progress.show(&format!("part {}", count + 1));
            match self.gateway.call("GET", &path(self.id, &["export"]), json!({"cursor": cursor})) {
                Ok(part) => {
                    write_whole(&self.folder.part(count), part.text.as_bytes())?;
                    (count, last) = (count + 1, Some(part.json));
                }
                Err(failure) if may_begin_again && failure.body["error"]["details"]["has_lapsed"] == true => {
                    self.folder.remove_parts()?;
                    (count, last) = (0, None);
                }
                Err(failure) => return Err(failure),
            }
            may_begin_again = false;
        }
    }

    fn copy_blobs(&self, until: &Value) -> Outcome {
        let mut count = 0;
        for_all(self.gateway, &path(self.id, &["blobs"]), "blobs", json!({"until": until}), |blob| {
            count += 1;
            self.progress.show(&format!("blob {count}"));
            let name = plain(&blob["name"]);
            let file = self.folder.blob(&name)?;
            if file.exists() {
                return Ok(());
            }
            match runs::body_of(
                self.gateway,
                &ApiRequest::new("GET", &path(self.id, &["export", "blob"]), json!({"name": name})),
            ) {
                Ok(body) => write_whole(&file, body.into_reader()),
                // It has expired since it was listed.
                Err(failure) if failure.exit == Exit::NotFound => Ok(()),
                Err(failure) => Err(failure),
            }
        })
    }
}
