//! Learns who a person is from an OpenID Connect provider or from GitHub. Nothing here does I/O.

pub mod github;
pub mod id_token;
pub mod oidc;
pub mod policy;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use toolbooth_wire::{
    error::check_name,
    json,
    limits::NAME_CHARS_MAX,
    people::{PERSON_ID_PREFIX, Person, Voucher},
    text::{digest, shorten},
};
use url::{Url, form_urlencoded::Serializer};

/// Why a sign-in failed, for the operator's log. It quotes nothing that a provider sent.
#[derive(Debug, PartialEq)]
pub struct Fault(pub &'static str);

/// The gateway, as a provider knows it.
pub struct Client {
    pub id: String,
    pub secret: String,
    pub redirect_uri: String,
}

/// One browser's try at signing in.
pub struct Attempt {
    pub verifier: String,
    pub state: String,
    pub nonce: String,
}

/// A request to a provider, which answers with JSON.
pub struct Request {
    pub url: String,
    pub authorization: Option<String>,
    /// With one, it is a POST.
    pub form: Option<String>,
}

impl Request {
    pub fn get(url: String) -> Self {
        Self { url, authorization: None, form: None }
    }

    fn get_with_token(url: String, access_token: &str) -> Self {
        Self { url, authorization: Some(format!("Bearer {access_token}")), form: None }
    }
}

impl Client {
    fn authorization_url(&self, endpoint: &str, scope: &str, attempt: &Attempt) -> Result<String, Fault> {
        let mut url = Url::parse(endpoint).map_err(|_| Fault("the authorization endpoint is not a URL"))?;
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", &self.redirect_uri),
            ("scope", scope),
            ("state", &attempt.state),
            ("nonce", &attempt.nonce),
            ("code_challenge_method", "S256"),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&attempt.verifier))),
        ]);
        Ok(url.into())
    }

    fn code_form(&self, code: &str, attempt: &Attempt, has_secret: bool) -> String {
        let mut form = Serializer::new(String::new());
        form.extend_pairs([
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.redirect_uri),
            ("code_verifier", &attempt.verifier),
        ]);
        if has_secret {
            form.extend_pairs([("client_id", &self.id), ("client_secret", &self.secret)]);
        }
        form.finish()
    }
}

fn read<T: DeserializeOwned>(body: &[u8], fault: &'static str) -> Result<T, Fault> {
    serde_json::from_slice(body).map_err(|_| Fault(fault))
}

/// A person's cookie has their addresses, and a cookie has 4 KB.
const OTHER_EMAILS_BYTES_MAX: usize = 1_000;

fn person_id(issuer: &str, subject: &str) -> String {
    format!("{PERSON_ID_PREFIX}{}", digest(json::text(&[issuer, subject]), 32))
}

/// `emails` must be verified, with the main one first. The name is the provider's text, so it is made fit to be one of ours.
fn person(person_id: String, name: &str, emails: &[&str], voucher: Voucher) -> Person {
    // Only ASCII is folded, as some other capitals fold into ASCII letters and so into someone else's address.
    let mut emails =
        emails.iter().map(|email| email.to_ascii_lowercase()).filter(|email| check_name("email", email).is_ok());
    let email = emails.next();
    let mut bytes = 0usize;
    let fits = |email: &String| {
        bytes = bytes.saturating_add(email.len());
        bytes <= OTHER_EMAILS_BYTES_MAX
    };
    let other_emails = emails.take_while(fits).collect();
    let name = shorten(name.replace(char::is_control, " ").trim(), NAME_CHARS_MAX);
    let name = if name.is_empty() { email.clone().unwrap_or_else(|| person_id.clone()) } else { name };
    Person { person_id, name, email, other_emails, voucher: Some(voucher) }
}
