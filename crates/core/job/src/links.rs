//! A file's value in a job is its link. A file input is given the handle that the link stands for.

use serde_json::Value;
use toolbooth_auth::{Holder, ResultLink, secrets::Secrets};
use toolbooth_platform::{Env, settings};
use toolbooth_wire::{ApiError, Millis, file::FileKind};

/// The members of a file that is written as an object, any of which an expression may give a link for.
const CONTENT_MEMBERS: [&str; 3] = ["base64", "file_id", "run_id"];

pub struct Links {
    secrets: Secrets,
    origin: String,
    account_id: String,
    holder: Option<Holder>,
    now: Millis,
}

impl Links {
    pub fn new(env: &Env, origin: &str, account_id: &str, holder: Option<Holder>) -> Result<Self, ApiError> {
        let (origin, account_id) = (origin.to_owned(), account_id.to_owned());
        Ok(Self { secrets: settings::secrets(env)?, origin, account_id, holder, now: env.now() })
    }

    /// `number` is that of a file inside the result, as the result's own list of files counts them.
    pub fn to(&self, handle: &str, number: Option<usize>, content_type: &str) -> String {
        let link =
            ResultLink { account_id: self.account_id.clone(), subject: handle.to_owned(), holder: self.holder.clone() };
        let stem = number.map_or(ResultLink::WHOLE.to_owned(), |number| number.to_string());
        link.url(&self.secrets, &self.origin, &format!("{stem}.{}", FileKind::of(content_type).extension), self.now)
    }

    /// The account still checks that the job's caller may read it.
    fn handle_of(&self, value: &Value) -> Option<Value> {
        let (token, name) = value.as_str()?.strip_prefix(&self.origin)?.strip_prefix("/results/")?.split_once('/')?;
        let link = ResultLink::read(&self.secrets, token, self.now).filter(|_| name.starts_with(ResultLink::WHOLE))?;
        Some(link.subject.into())
    }

    /// `value` is that of a file input: a file, or a list of them.
    pub fn put_handles_in(&self, value: &mut Value) {
        match value {
            Value::Array(files) => files.iter_mut().for_each(|file| self.put_handles_in(file)),
            Value::Object(members) => {
                let linked =
                    CONTENT_MEMBERS.into_iter().find_map(|name| Some((name, self.handle_of(members.get(name)?)?)));
                if let Some((name, handle)) = linked {
                    members.remove(name);
                    members.insert("run_id".to_owned(), handle);
                }
            }
            _ => *value = self.handle_of(value).unwrap_or_else(|| value.take()),
        }
    }
}
