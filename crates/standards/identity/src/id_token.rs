//! An ID token, and the person that it names. The runtime does the arithmetic of its signature.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbooth_wire::{
    Millis, SECOND_MS,
    people::{Person, Voucher},
};

use crate::{Attempt, Client, Fault, person, person_id, read};

const GOOGLE: &str = "https://accounts.google.com";
const CLOCK_SKEW_S: i64 = 60;
const MALFORMED: &str = "the ID token is malformed";

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
}

/// All that Web Crypto needs to check a signature.
pub struct SignatureCheck<'a> {
    pub key: Value,
    pub algorithm: Value,
    pub signed: &'a str,
    pub signature: &'a [u8],
}

pub struct IdToken {
    header: Header,
    claims: Value,
    signed: String,
    signature: Vec<u8>,
}

fn decoded(part: &str) -> Result<Vec<u8>, Fault> {
    BASE64_URL_SAFE_NO_PAD.decode(part).map_err(|_| Fault(MALFORMED))
}

fn text<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object.get(name)?.as_str()
}

impl IdToken {
    pub fn parse(token: &str) -> Result<Self, Fault> {
        let (signed, signature) = token.rsplit_once('.').ok_or(Fault(MALFORMED))?;
        let (header, claims) = signed.split_once('.').ok_or(Fault(MALFORMED))?;
        Ok(Self {
            header: read(&decoded(header)?, MALFORMED)?,
            claims: read(&decoded(claims)?, MALFORMED)?,
            signed: signed.to_owned(),
            signature: decoded(signature)?,
        })
    }

    /// `key_set` is the provider's JWKS.
    pub fn signature_check(&self, key_set: &[u8]) -> Result<SignatureCheck<'_>, Fault> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        let (key_type, algorithm) = match self.header.alg.as_str() {
            "RS256" => ("RSA", json!({"name": "RSASSA-PKCS1-v1_5", "hash": "SHA-256"})),
            "PS256" => ("RSA", json!({"name": "RSA-PSS", "hash": "SHA-256", "saltLength": 32})),
            "ES256" => ("EC", json!({"name": "ECDSA", "hash": "SHA-256", "namedCurve": "P-256"})),
            "ES384" => ("EC", json!({"name": "ECDSA", "hash": "SHA-384", "namedCurve": "P-384"})),
            _ => return Err(Fault("the ID token is not signed with RS256, PS256, ES256 or ES384")),
        };
        let KeySet { keys } = read(key_set, "the provider's keys cannot be read")?;
        let is_named = |key: &Value| self.header.kid.as_deref().is_none_or(|id| text(key, "kid") == Some(id));
        let fits = |key: &Value| text(key, "kty") == Some(key_type) && text(key, "use") != Some("enc") && is_named(key);
        let key = keys.into_iter().find(fits).ok_or(Fault("the provider does not list the ID token's key"))?;
        Ok(SignatureCheck { key, algorithm, signed: &self.signed, signature: &self.signature })
    }

    pub fn check_claims(&self, issuer: &str, client: &Client, attempt: &Attempt, now: Millis) -> Result<(), Fault> {
        let claims = &self.claims;
        let named_issuer = text(claims, "iss");
        // Google's may lack the scheme.
        if named_issuer != Some(issuer) && !(issuer == GOOGLE && named_issuer == Some("accounts.google.com")) {
            return Err(Fault("the ID token is from another issuer"));
        }
        let is_audience = match claims.get("aud") {
            Some(Value::Array(all)) => all.iter().any(|one| *one == client.id),
            one => one.is_some_and(|one| *one == client.id),
        };
        if !is_audience || text(claims, "azp").is_some_and(|party| party != client.id) {
            return Err(Fault("the ID token is for another client"));
        }
        let ends_at_s = claims.get("exp").and_then(Value::as_i64).unwrap_or(0);
        if ends_at_s.saturating_add(CLOCK_SKEW_S) < now.0 / SECOND_MS {
            return Err(Fault("the ID token has expired"));
        }
        if text(claims, "nonce") != Some(&attempt.nonce) {
            return Err(Fault("the ID token is for another sign-in"));
        }
        Ok(())
    }

    /// Some providers put the address only in their userinfo.
    pub fn has_profile(&self) -> bool {
        ["email", "email_verified", "name"].iter().all(|name| self.claims.get(name).is_some())
    }

    pub fn person(&self, issuer: &str, userinfo: Option<&[u8]>) -> Result<Person, Fault> {
        let subject = text(&self.claims, "sub").filter(|subject| !subject.is_empty()).ok_or(Fault(MALFORMED))?;
        let userinfo: Option<Value> = userinfo.and_then(|body| serde_json::from_slice(body).ok());
        if userinfo.as_ref().is_some_and(|userinfo| text(userinfo, "sub") != Some(subject)) {
            return Err(Fault("the userinfo is of another person"));
        }
        let sources = || std::iter::once(&self.claims).chain(&userinfo);
        let name =
            ["name", "preferred_username"].iter().find_map(|claim| sources().find_map(|source| text(source, claim)));
        let email = sources().find_map(|source| verified_email(issuer, source));
        Ok(person(person_id(issuer, subject), name.unwrap_or_default(), email.as_slice(), Voucher::OpenId))
    }
}

/// Microsoft Entra has `xms_edov` in place of `email_verified`. It and Amazon Cognito may write the flag as text.
fn verified_email<'a>(issuer: &str, claims: &'a Value) -> Option<&'a str> {
    let email = text(claims, "email")?;
    let is_true = |name: &str| {
        claims.get(name).is_some_and(|flag| flag == true || flag == 1 || flag.as_str().is_some_and(says_true))
    };
    // Google vouches for present ownership only of the addresses that it hosts.
    let may_have_passed_on = issuer == GOOGLE && !email.ends_with("@gmail.com") && claims.get("hd").is_none();
    ((is_true("email_verified") || is_true("xms_edov")) && !may_have_passed_on).then_some(email)
}

fn says_true(text: &str) -> bool {
    text == "1" || text.eq_ignore_ascii_case("true")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token(algorithm: &str, changes: &Value) -> IdToken {
        let mut claims = json!({"iss": GOOGLE, "aud": "c", "exp": 1_000, "nonce": "n", "sub": "s"});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let parts =
            [json!({"alg": algorithm, "kid": "k"}), claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        IdToken::parse(&format!("{}.", parts.join("."))).unwrap()
    }

    #[test]
    fn a_token_must_be_from_the_issuer_for_this_client_and_this_attempt() {
        let client = Client { id: "c".to_owned(), secret: String::new(), redirect_uri: String::new() };
        let attempt = Attempt { verifier: String::new(), state: String::new(), nonce: "n".to_owned() };
        let passes = |changes: &Value| {
            token("RS256", changes).check_claims(GOOGLE, &client, &attempt, Millis(1_000_000)).is_ok()
        };
        let good = [json!({}), json!({"iss": "accounts.google.com"}), json!({"aud": ["x", "c"], "azp": "c"})];
        let bad = [
            json!({"iss": "https://other.test"}),
            json!({"aud": "x"}),
            json!({"aud": ["x", "c"], "azp": "x"}),
            json!({"exp": 939}),
            json!({"exp": null}),
            json!({"nonce": null}),
        ];
        assert_eq!(good.iter().find(|changes| !passes(changes)), None);
        assert_eq!(bad.iter().find(|changes| passes(changes)), None);
        let keys = br#"{"keys": [{"kty": "RSA", "kid": "k"}]}"#;
        let usable =
            ["RS256", "ES256", "HS256", "none"].map(|name| token(name, &json!({})).signature_check(keys).is_ok());
        assert_eq!(usable, [true, false, false, false]);
    }

    #[test]
    fn only_an_address_that_the_provider_vouches_for_counts() {
        let cases = [
            ("https://id.test", json!({"email": "A@b.c", "email_verified": true}), Some("a@b.c")),
            ("https://id.test", json!({"email": "a@b.c", "email_verified": "false"}), None),
            ("https://id.test", json!({"email": "a@b.c"}), None),
            ("https://id.test", json!({"email": "a@b.c", "xms_edov": "1"}), Some("a@b.c")),
            ("https://id.test", json!({"email": "a@b.c", "xms_edov": "0"}), None),
            (GOOGLE, json!({"email": "a@b.c", "email_verified": true}), None),
            (GOOGLE, json!({"email": "a@b.c", "email_verified": true, "hd": "b.c"}), Some("a@b.c")),
        ];
        for (issuer, claims, email) in cases {
            assert_eq!(token("RS256", &claims).person(issuer, None).unwrap().email.as_deref(), email, "{claims}");
        }
        let of_another = br#"{"sub": "t", "email": "a@b.c", "email_verified": true}"#;
        assert!(token("RS256", &json!({})).person(GOOGLE, Some(of_another)).is_err());
    }
}
