//! The authorization request, and where its answer goes.

use toolbooth_auth::Consent;
use toolbooth_wire::{
    account::{Budget, Scope},
    text::digest,
};
use url::Url;

use crate::{
    OauthError, Parameters,
    client::{Client, unregistered_redirect},
    resource,
};

const STATE_BYTES_MAX: usize = 4_000;
const CHALLENGE_CHARS: usize = 43;

/// A redirect URI that the client registered.
pub struct Return {
    pub url: Url,
    as_sent: String,
    state: Option<String>,
    issuer: String,
}

impl Return {
    pub fn read(client: &Client, query: &Parameters, origin: &str) -> Result<Self, OauthError> {
        let as_sent = client.redirect(query.get("redirect_uri")?)?;
        let state = query.get("state")?.map(String::from);
        if state.as_ref().is_some_and(|state| state.len() > STATE_BYTES_MAX) {
            let rule = format!("state is over the limit of {STATE_BYTES_MAX} bytes.");
            return Err(OauthError::new("invalid_request", rule));
        }
        let url = Url::parse(&as_sent).map_err(|_| unregistered_redirect())?;
        Ok(Self { url, as_sent, state, issuer: origin.to_owned() })
    }

    pub fn with(&self, answer: Result<&str, &OauthError>) -> String {
        let mut url = self.url.clone();
        let mut query = url.query_pairs_mut();
        match answer {
            Ok(code) => query.append_pair("code", code),
            Err(fault) => query.append_pair("error", fault.code).append_pair("error_description", &fault.description),
        };
        query.extend_pairs(self.state.iter().map(|state| ("state", state))).append_pair("iss", &self.issuer);
        query.finish().to_string()
    }

    /// What the client asks for, with no budget yet.
    pub fn asked(&self, client: &Client, query: &Parameters) -> Result<Consent, OauthError> {
        if query.require("response_type")? != "code" {
            return Err(OauthError::new("unsupported_response_type", "response_type must be code."));
        }
        let challenge = pkce_challenge(query)?;
        let scopes = scopes_asked(query)?;
        let client_id = query.require("client_id")?;
        let resource = match query.get("resource")? {
            Some(asked) => resource(&self.issuer, asked)?,
            None => format!("{}/mcp", self.issuer),
        };
        Ok(Consent {
            name: client.name.clone(),
            scopes,
            budget: Budget::default(),
            approval: None,
            client: digest(client_id, 64),
            redirect_uri: self.as_sent.clone(),
            challenge: challenge.to_owned(),
            resource,
        })
    }
}

fn pkce_challenge(query: &Parameters) -> Result<&str, OauthError> {
    let challenge = query.require("code_challenge")?;
    let is_digest = challenge.len() == CHALLENGE_CHARS
        && challenge.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if query.get("code_challenge_method")? != Some("S256") || !is_digest {
        return Err(OauthError::new("invalid_request", "PKCE with code_challenge_method S256 is required."));
    }
    Ok(challenge)
}

/// Hosts add scopes of their own, such as offline_access, which are left out. Naming none of ours asks for them all.
fn scopes_asked(query: &Parameters) -> Result<Vec<Scope>, OauthError> {
    const OFFERED: [(&str, Scope); 2] = [("invoke", Scope::Invoke), ("read", Scope::Read)];
    let named: Vec<&str> = query.get("scope")?.unwrap_or_default().split(' ').collect();
    let scopes: Vec<Scope> =
        OFFERED.into_iter().filter(|(name, _)| named.contains(name)).map(|(_, scope)| scope).collect();
    if !scopes.is_empty() {
        return Ok(scopes);
    }
    if named.contains(&"manage") {
        return Err(OauthError::new("invalid_scope", "manage is never granted to an app."));
    }
    Ok(OFFERED.map(|(_, scope)| scope).to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{ORIGIN, parameters};

    const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

    fn client() -> Client {
        Client::from_document("id", br#"{"client_id": "id", "redirect_uris": ["https://app.example/back?own=1"]}"#)
            .unwrap()
    }

    fn valid_query() -> String {
        format!("client_id=id&response_type=code&code_challenge={CHALLENGE}&code_challenge_method=S256")
    }

    fn asked(query: &str) -> Result<Consent, OauthError> {
        let query = parameters(query);
        Return::read(&client(), &query, ORIGIN)?.asked(&client(), &query)
    }

    #[test]
    fn an_app_may_ask_to_invoke_and_read_and_no_more() {
        let cases: [(&str, &[Scope]); 5] = [
            ("", &[Scope::Invoke, Scope::Read]),
            ("offline_access", &[Scope::Invoke, Scope::Read]),
            ("read+invoke", &[Scope::Invoke, Scope::Read]),
            ("read+offline_access", &[Scope::Read]),
            ("invoke+manage", &[Scope::Invoke]),
        ];
        for (scope, expected) in cases {
            assert_eq!(asked(&format!("{}&scope={scope}", valid_query())).unwrap().scopes, expected, "{scope}");
        }
    }

    #[test]
    fn a_bad_request_gets_the_code_for_its_fault() {
        let valid = valid_query();
        let cases = [
            (valid.replace("=code", "=token"), "unsupported_response_type"),
            (valid.replace("S256", "plain"), "invalid_request"),
            (valid.replace(CHALLENGE, ""), "invalid_request"),
            (valid.replace(CHALLENGE, "short"), "invalid_request"),
            (valid.replace("-cM", ".cM"), "invalid_request"),
            (format!("{valid}&state={}", "x".repeat(STATE_BYTES_MAX + 1)), "invalid_request"),
            (format!("{valid}&redirect_uri=https://other.example/back"), "invalid_request"),
            (format!("{valid}&scope=manage"), "invalid_scope"),
            (format!("{valid}&resource=https://other.example/mcp"), "invalid_target"),
        ];
        for (query, code) in cases {
            assert_eq!(asked(&query).unwrap_err().code, code, "{query}");
        }
    }

    #[test]
    fn the_resource_is_mcp_unless_another_is_named() {
        assert_eq!(asked(&valid_query()).unwrap().resource, format!("{ORIGIN}/mcp"));
        assert_eq!(asked(&format!("{}&resource={ORIGIN}/v1", valid_query())).unwrap().resource, format!("{ORIGIN}/v1"));
    }

    #[test]
    fn an_answer_carries_the_state_and_the_issuer() {
        let back = Return::read(&client(), &parameters("state=a%26b"), ORIGIN).unwrap();
        let denial = OauthError::new("access_denied", "No.");
        for (answer, fields) in [(Ok("c"), "code=c"), (Err(&denial), "error=access_denied&error_description=No.")] {
            let expected =
                format!("https://app.example/back?own=1&{fields}&state=a%26b&iss=https%3A%2F%2Fgateway.example");
            assert_eq!(back.with(answer), expected);
        }
    }
}
