//! The operator's settings that more than one part reads.

use std::str::FromStr;

use toolbooth_auth::secrets::Secrets;
use toolbooth_terms::request::is_header_text;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    closure::{CLOSURE_SETTING, Closure},
    limits::SECRET_KEY_CHARS_MIN,
};

use crate::env::Env;

/// Lets a development bundle run with no set-up. A production bundle never uses it.
const DEVELOPMENT_SECRET: &str = "toolbooth development secret";

fn not_configured(problem: String) -> ApiError {
    let hint = Hint::new(HintCode::AskOperator, "The operator must correct the setting.");
    ApiError::new(Code::NotConfigured, problem, hint)
}

/// A setting that cannot be read is an error, never its default.
pub fn parsed<T: FromStr>(env: &Env, name: &str) -> Result<Option<T>, ApiError> {
    let parse = |text: String| text.to_lowercase().parse().map_err(|_| not_configured(format!("{name} is not valid.")));
    env.setting(name).map(parse).transpose()
}

pub fn is_development(env: &Env) -> bool {
    env.catalog().is_ok_and(|catalog| catalog.manifest().development)
}

pub fn secrets(env: &Env) -> Result<Secrets, ApiError> {
    let secret = match env.setting("TOOLBOOTH_SECRET_KEY") {
        None if env.catalog()?.manifest().development => Some(DEVELOPMENT_SECRET.to_owned()),
        given => given.filter(|secret| secret.len() >= SECRET_KEY_CHARS_MIN),
    };
    let missing = || {
        not_configured(format!("TOOLBOOTH_SECRET_KEY must be set to {SECRET_KEY_CHARS_MIN} or more random characters."))
    };
    secret.and_then(|secret| Secrets::new(&secret)).ok_or_else(missing)
}

pub fn closure(env: &Env) -> Option<Closure> {
    serde_json::from_value(env.setting(CLOSURE_SETTING)?.into()).ok()
}

pub fn contact(env: &Env) -> Option<String> {
    env.setting("TOOLBOOTH_CONTACT").filter(|contact| is_header_text(contact))
}

pub fn user_agent(env: &Env) -> String {
    let contact = contact(env).map(|contact| format!(" ({contact})")).unwrap_or_default();
    format!("Toolbooth/{}{contact}", env!("CARGO_PKG_VERSION"))
}
