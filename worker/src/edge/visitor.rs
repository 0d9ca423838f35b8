//! Signed proof of who a person is: their cookie, and the token with which an operator uses the CLI.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use toolbooth_auth::SIGN_IN_MS;
use toolbooth_operator::{OperatorCommand, SignIn};
use toolbooth_wire::{ApiError, json, people::Person};

use crate::{
    operations::Gateway,
    runtime::{identity, now, random, settings},
};

#[derive(Clone, Copy)]
pub enum Use {
    Cookie,
    OperatorToken,
}

impl Use {
    /// It holds the format's version, and is signed with the rest.
    fn prefix(self) -> &'static str {
        match self {
            Self::Cookie => "tbp1_",
            Self::OperatorToken => "tbo1_",
        }
    }
}

const PURPOSE: &str = "person";

/// A person, for the length of one sign-in.
#[derive(Serialize, Deserialize)]
pub struct Visitor {
    pub sign_in: SignIn,
    pub person: Person,
}

impl Visitor {
    pub fn new(person: Person) -> Result<Self, ApiError> {
        Ok(Self { sign_in: SignIn { id: hex::encode(random::<12>()?), ends_at: now().plus(SIGN_IN_MS) }, person })
    }

    pub fn written(&self, gateway: &Gateway, used_as: Use) -> Result<String, ApiError> {
        let text = format!("{}{}", used_as.prefix(), BASE64_URL_SAFE_NO_PAD.encode(json::text(self)));
        Ok(settings::secrets(&gateway.env)?.sign(PURPOSE, &text))
    }

    /// `None` unless it is genuine and within its time. They may still have signed out.
    pub fn read(gateway: &Gateway, text: &str, used_as: Use) -> Option<Self> {
        let secrets = settings::secrets(&gateway.env).ok()?;
        let encoded = secrets.signed(PURPOSE, text)?.strip_prefix(used_as.prefix())?;
        let Self { sign_in, person } = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()?;
        (now() < sign_in.ends_at).then(|| Self { sign_in, person: identity::as_vouched(&gateway.env, person) })
    }

    pub async fn unless_signed_out(self, gateway: &Gateway) -> Result<Option<Self>, ApiError> {
        let is_signed_out: bool = gateway.ask_directory(OperatorCommand::IsSignedOut(self.sign_in.clone())).await?;
        Ok((!is_signed_out).then_some(self))
    }
}

/// The list of operators is read for each request, so someone who is taken off it is out at once.
pub async fn named_operator(gateway: &Gateway, text: &str, used_as: Use) -> Result<Option<Person>, ApiError> {
    let listed =
        Visitor::read(gateway, text, used_as).filter(|visitor| settings::is_operator(&gateway.env, &visitor.person));
    let Some(visitor) = listed else { return Ok(None) };
    Ok(visitor.unless_signed_out(gateway).await?.map(|visitor| visitor.person))
}
