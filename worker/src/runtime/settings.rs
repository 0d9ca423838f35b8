//! The operator's variables and secrets.

use std::{cell::RefCell, collections::HashMap, str::FromStr};

use toolbooth_auth::secrets::Secrets;
use toolbooth_identity::{
    github::GitHub,
    policy::{self, SignUp},
};
use toolbooth_terms::{request::is_header_text, x402};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd,
    limits::{KEY_PACKS_MAX, key_pack_name},
    people::Person,
    time::SECOND_MS,
};
use wasm_bindgen::JsValue;
use worker::{
    Env,
    js_sys::{JSON, Reflect},
};

/// Lets a development bundle run with no set-up. A production bundle never uses it.
const DEVELOPMENT_SECRET: &str = "toolbooth development secret";
const SECRET_CHARS_MIN: usize = 32;

/// A variable, a secret or a binding. Names are ours or the catalog's, so there are few to remember.
pub fn binding(env: &Env, name: &str) -> (JsValue, Option<String>) {
    type Known = HashMap<String, (JsValue, Option<String>)>;
    thread_local! {
    /// A change of bindings can keep the isolate and give it another `env`. Objects may have their own.
    static KNOWN: RefCell<Vec<(JsValue, Known)>> = RefCell::default(); }
    const ENVS_MAX: usize = 8;
    KNOWN.with_borrow_mut(|all| {
        let env: &JsValue = env.as_ref();
        if let Some(found) = all.iter().find(|(known, _)| known == env).and_then(|(_, known)| known.get(name)) {
            return found.clone();
        }
        let value = Reflect::get(env, &name.into()).unwrap_or_default();
        let found = (value.clone(), as_text(&value).or_else(|| packed(env, name)));
        match all.iter_mut().find(|(known, _)| known == env) {
            Some((_, known)) => drop(known.insert(name.to_owned(), found.clone())),
            None => {
                all.truncate(ENVS_MAX);
                all.insert(0, (env.clone(), Known::from([(name.to_owned(), found.clone())])));
            }
        }
        found
    })
}

/// A provider's key from the secrets that hold many, each as a JSON object.
fn packed(env: &JsValue, name: &str) -> Option<String> {
    if name.starts_with("TOOLBOOTH_") {
        return None;
    }
    let packs =
        (1..=KEY_PACKS_MAX).filter_map(|number| Reflect::get(env, &key_pack_name(number).into()).ok()?.as_string());
    packs.into_iter().find_map(|pack| {
        let keys =
            JSON::parse(&pack).map_err(|_| super::log_failure("setting_invalid", "a pack of keys is not JSON")).ok()?;
        as_text(&Reflect::get(&keys, &name.into()).ok()?)
    })
}

pub fn text(env: &Env, name: &str) -> Option<String> {
    binding(env, name).1
}

/// An empty value counts as unset. TOML lets a variable be a number or boolean, which reads as its text.
fn as_text(value: &JsValue) -> Option<String> {
    let is_scalar = value.as_f64().is_some() || value.as_bool().is_some();
    let text = if is_scalar { JSON::stringify(value).ok()?.as_string()? } else { value.as_string()? };
    match text.trim() {
        "" => None,
        text => Some(text.to_owned()),
    }
}

fn not_configured(problem: String) -> ApiError {
    let hint = Hint::new(HintCode::AskOperator, "The operator must correct the setting.");
    ApiError::new(Code::NotConfigured, problem, hint)
}

/// A setting that cannot be read is an error, never its default.
fn parsed<T: FromStr>(env: &Env, name: &str) -> Result<Option<T>, ApiError> {
    text(env, name)
        .map(|text| text.to_lowercase().parse().map_err(|_| not_configured(format!("{name} is not valid."))))
        .transpose()
}

pub fn is_private(env: &Env) -> Result<bool, ApiError> {
    Ok(parsed(env, "TOOLBOOTH_PRIVATE")?.unwrap_or(false))
}

pub fn sign_up(env: &Env) -> Result<SignUp, ApiError> {
    Ok(parsed(env, "TOOLBOOTH_SIGN_UP")?.unwrap_or_default())
}

pub fn welcome_credit(env: &Env) -> Result<Usd, ApiError> {
    Ok(parsed(env, "TOOLBOOTH_WELCOME_CREDIT_USD")?.unwrap_or_default())
}

pub fn is_operator(env: &Env, person: &Person) -> bool {
    text(env, "TOOLBOOTH_OPERATORS").is_some_and(|list| policy::is_operator(&list, person, &github(env)))
}

pub fn github(env: &Env) -> GitHub {
    GitHub::new(text(env, "TOOLBOOTH_GITHUB_URL").as_deref())
}

pub fn secrets(env: &Env) -> Result<Secrets, ApiError> {
    let secret = match text(env, "TOOLBOOTH_SECRET_KEY") {
        None if super::catalog::catalog()?.manifest().development => Some(DEVELOPMENT_SECRET.to_owned()),
        given => given.filter(|secret| secret.len() >= SECRET_CHARS_MIN),
    };
    let missing =
        || not_configured(format!("TOOLBOOTH_SECRET_KEY must be set to {SECRET_CHARS_MIN} or more random characters."));
    secret.and_then(|secret| Secrets::new(&secret)).ok_or_else(missing)
}

pub fn account(env: &Env) -> Result<toolbooth_account::Settings, ApiError> {
    use std::num::{NonZeroU32, NonZeroUsize};
    let default = toolbooth_account::Settings::default();
    let retention = parsed::<NonZeroU32>(env, "TOOLBOOTH_RETENTION_SECONDS")?;
    Ok(toolbooth_account::Settings {
        send_slots: parsed(env, "TOOLBOOTH_SEND_SLOTS")?.map_or(default.send_slots, NonZeroUsize::get),
        retention_ms: retention
            .map_or(default.retention_ms, |seconds| i64::from(seconds.get()).saturating_mul(SECOND_MS)),
        file_quota_bytes: parsed(env, "TOOLBOOTH_FILE_QUOTA_BYTES")?.unwrap_or(default.file_quota_bytes),
        loss_allowance: parsed(env, "TOOLBOOTH_LOSS_ALLOWANCE_USD")?.unwrap_or(default.loss_allowance),
        low_balance: parsed(env, "TOOLBOOTH_LOW_BALANCE_USD")?.unwrap_or(default.low_balance),
        takes_cards: super::stripe::is_set_up(env),
        has_chain_node: text(env, x402::NODE_SETTING).is_some(),
        rows_kept: parsed::<NonZeroU32>(env, "TOOLBOOTH_RECEIPTS_KEPT")?
            .map_or(default.rows_kept, |count| count.get().into()),
        ..default
    })
}

/// The URL and the signing secret.
pub fn webhook(env: &Env) -> Option<(String, String)> {
    text(env, "TOOLBOOTH_WEBHOOK_URL").zip(text(env, "TOOLBOOTH_WEBHOOK_SECRET"))
}

pub fn contact(env: &Env) -> Option<String> {
    text(env, "TOOLBOOTH_CONTACT").filter(|contact| is_header_text(contact))
}

pub fn user_agent(env: &Env) -> String {
    let contact = contact(env);
    format!(
        "Toolbooth/{}{}",
        env!("CARGO_PKG_VERSION"),
        contact.map(|contact| format!(" ({contact})")).unwrap_or_default()
    )
}
