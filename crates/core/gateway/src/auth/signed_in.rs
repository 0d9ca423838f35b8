//! A sign-in that belongs to no account: a person's, or one with the admin token. It is signed and not stored, and the
//! directory lists those that have been signed out.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use toolbooth_auth::{SIGN_IN_MS, secrets::same_secret};
use toolbooth_platform::{Env, settings};
use toolbooth_protocol::{
    OperatorCommand,
    directory::{self, SignIn},
};
use toolbooth_wire::{ApiError, Millis, json, people::Person};

use super::identity;
use crate::principal::Principal;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    AdminCookie,
    PersonCookie,
    /// With which an operator uses the CLI.
    OperatorToken,
}

impl Form {
    /// It holds the format's version, and is signed with the rest.
    fn prefix(self) -> &'static str {
        match self {
            Self::AdminCookie => "",
            Self::PersonCookie => "tbp1_",
            Self::OperatorToken => "tbo1_",
        }
    }

    /// Changing the admin token ends the cookies that it was shown for.
    fn purpose(self, env: &Env) -> Option<String> {
        match self {
            Self::AdminCookie => admin_token(env).map(|token| format!("operator cookie {token}")),
            Self::PersonCookie | Self::OperatorToken => Some("person".to_owned()),
        }
    }
}

fn admin_token(env: &Env) -> Option<String> {
    env.setting("TOOLBOOTH_ADMIN_TOKEN")
}

pub fn is_admin_token(env: &Env, text: &str) -> bool {
    admin_token(env).is_some_and(|admin| same_secret(&admin, text))
}

#[derive(Serialize, Deserialize)]
pub struct SignedIn {
    pub sign_in: SignIn,
    /// `None` for the admin token.
    pub person: Option<Person>,
}

impl SignedIn {
    pub fn begin(env: &Env, person: Option<Person>) -> Result<Self, ApiError> {
        let ends_at = env.now().plus(SIGN_IN_MS);
        Ok(Self { sign_in: SignIn { id: format!("{}-{}", ends_at.0, env.nonce::<8>()?), ends_at }, person })
    }

    /// With no person, the id says all.
    pub fn write(&self, env: &Env, form: Form) -> Result<String, ApiError> {
        let text = match form {
            Form::AdminCookie => self.sign_in.id.clone(),
            _ => format!("{}{}", form.prefix(), BASE64_URL_SAFE_NO_PAD.encode(json::text(self))),
        };
        let purpose = form.purpose(env).ok_or_else(|| env.bug("a sign-in was made with no admin token"))?;
        Ok(settings::secrets(env)?.sign(&purpose, &text))
    }

    /// `None` unless it is genuine and within its time. It may still have been signed out.
    pub fn read(env: &Env, text: &str, form: Form) -> Option<Self> {
        let text = settings::secrets(env).ok()?.signed(&form.purpose(env)?, text)?.strip_prefix(form.prefix())?;
        let Self { sign_in, person } = match form {
            Form::AdminCookie => {
                let ends_at = Millis(text.split('-').next()?.parse().ok()?);
                Self { sign_in: SignIn { id: text.to_owned(), ends_at }, person: None }
            }
            _ => serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok()?,
        };
        let person = person.map(|person| identity::as_vouched(env, person));
        let is_whole = person.is_some() || form == Form::AdminCookie;
        (is_whole && env.now() < sign_in.ends_at).then_some(Self { sign_in, person })
    }

    /// The list of operators is read for each request, so someone who is taken off it is out at once.
    pub fn is_operator(&self, env: &Env) -> bool {
        self.person.as_ref().is_none_or(|person| identity::is_operator(env, person))
    }

    pub async fn unless_signed_out(env: &Env, shown: Option<Self>) -> Result<Option<Self>, ApiError> {
        let Some(shown) = shown else { return Ok(None) };
        let is_signed_out: bool = directory::ask(env, OperatorCommand::IsSignedOut(shown.sign_in.clone())).await?;
        Ok((!is_signed_out).then_some(shown))
    }

    pub async fn as_operator(env: &Env, shown: Option<Self>) -> Result<Option<Principal>, ApiError> {
        let live = Self::unless_signed_out(env, shown.filter(|shown| shown.is_operator(env))).await?;
        Ok(live.map(|operator| Principal::Admin(operator.person)))
    }
}
