//! `toolbooth files`, and the local files that `invoke` puts into an input.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use serde_json::{Value, json};

use crate::{
    answer::Answer,
    failure::{Exit, Outcome, bad_request},
    gateway::{ApiRequest, Gateway},
    show::{Column, Screen},
};

const FILE: &[Column] = &[
    ("file", "/file_id"),
    ("name", "/name"),
    ("type", "/content_type"),
    ("bytes", "/bytes"),
    ("status", "/status"),
    ("expires", "/expires_at"),
];

#[derive(Subcommand)]
pub enum Command {
    /// Upload a file of up to 100 MiB, whose id a tool then takes as input
    Upload {
        path: PathBuf,
        /// [default: by its extension]
        #[arg(long)]
        content_type: Option<String>,
    },
    /// List those that have not expired
    List,
    /// Delete one
    Delete { file_id: String },
}

pub fn run(command: Command, gateway: &Gateway, screen: &Screen) -> Outcome {
    match command {
        Command::Upload { path, content_type } => screen.record(&upload(&path, content_type, gateway)?, FILE),
        Command::List => screen.list(&gateway.call("GET", &["v1", "files"], ())?, "files", FILE),
        Command::Delete { file_id } => screen.record(&gateway.call("DELETE", &["v1", "files", &file_id], ())?, FILE),
    }
}

fn name_of(path: &Path) -> Option<String> {
    path.file_name().map(|name| name.to_string_lossy().into_owned())
}

fn upload(path: &Path, content_type: Option<String>, gateway: &Gateway) -> Outcome<Answer> {
    let fields = json!({"name": name_of(path), "content_type": content_type});
    let request = ApiRequest { file: Some(path), ..ApiRequest::new("POST", &["v1", "files"], fields) };
    gateway.ask(&request)
}

/// Reads `NAME=PATH`.
pub fn named_path(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) =
        text.split_once('=').ok_or("write the input's name, `=` and the path, such as audio=talk.mp3")?;
    Ok((name.to_owned(), path.into()))
}

/// Uploads each file, and puts its id into `input`. `earlier` is the input of a run that this call repeats.
pub fn attach(
    files: &[(String, PathBuf)],
    input: &mut Value,
    schema: &Value,
    earlier: &Value,
    gateway: &Gateway,
) -> Outcome {
    for (name, path) in files {
        let Some(members) = input.as_object_mut() else {
            return Err(bad_request("With --file, the input must be a JSON object."));
        };
        let written = &schema["properties"][name];
        let is_repeated = files.iter().filter(|(other, _)| other == name).count() > 1;
        let is_list = is_repeated || [&written["type"], &written["anyOf"][0]["type"]].contains(&&"array".into());
        let slot = members.entry(name).or_insert(Value::Null);
        match slot {
            Value::Array(items) => items.push(file_id(path, &earlier[name][items.len()], gateway)?),
            _ if is_list => *slot = json!([file_id(path, &earlier[name][0], gateway)?]),
            _ => *slot = file_id(path, &earlier[name], gateway)?,
        }
    }
    Ok(())
}

/// A repeat must name the same upload, or its idempotency key would be refused.
fn file_id(path: &Path, earlier: &Value, gateway: &Gateway) -> Outcome<Value> {
    if let Some(id) = earlier.as_str().filter(|id| id.starts_with("file_")) {
        let is_the_same = match gateway.call("GET", &["v1", "files", id], ()) {
            Ok(Answer { json, .. }) => {
                json["name"] == json!(name_of(path)) && path.metadata().is_ok_and(|file| json["bytes"] == file.len())
            }
            Err(failure) => failure.exit == Exit::NotFound,
        };
        if is_the_same {
            return Ok(earlier.clone());
        }
    }
    Ok(upload(path, None, gateway)?.json["file_id"].take())
}
