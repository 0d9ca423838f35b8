//! Signs the maintainer in at an MCP server's authorization server, for as long as it takes to list its tools.

use std::{io::Write, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use toolbooth_importer::OFFLINE_SCOPE;
use toolbooth_terms::{
    authorizer::{Attempt, Authorizer, is_from_issuer, registered_client, registration_request},
    connector::OAuth2,
    grant::{Grant, Issued},
    request::HttpRequest,
    token::{Client, TokenFault},
};
use toolbooth_wire::{Millis, json, text::shorten};
use ureq::Agent;

use super::callback::{Callback, Query};
use crate::import::exchange::send_for_small_body;

const REASON_CHARS_MAX: usize = 300;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The port of 127.0.0.1 that the browser comes back to after a sign-in [default: a free one]
    #[arg(long, value_name = "PORT")]
    redirect_port: Option<u16>,
    /// How long to wait for the browser
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    sign_in_timeout: u32,
}

/// Its tokens are only in memory, and are revoked when it is dropped.
pub struct Session<'a> {
    http: &'a Agent,
    oauth: &'a OAuth2,
    client: Client,
    grant: Grant,
}

impl<'a> Session<'a> {
    /// `own` is the client that the maintainer has set.
    pub fn begin(http: &'a Agent, oauth: &'a OAuth2, own: Option<Client>, options: &Options) -> Result<Self> {
        let callback = Callback::listen(options.redirect_port.unwrap_or(0))?;
        let redirect_uri = callback.uri.clone();
        // Nothing here outlives the import.
        let scopes: Vec<String> = oauth.scopes.iter().filter(|scope| *scope != OFFLINE_SCOPE).cloned().collect();
        let client = match own {
            Some(client) => {
                println!("The client in {} must have {redirect_uri} as a redirect URI.", oauth.client_id);
                client
            }
            None => register(http, oauth, &redirect_uri, &scopes)?,
        };

        let (state, verifier) = (random_text()?, random_text()?);
        let attempt = Attempt { redirect_uri: &redirect_uri, state: &state, verifier: &verifier };
        let authorizer = Authorizer { oauth, client: &client };
        let url = authorizer.authorization_url(&attempt, &scopes).context("it has no address to sign in at")?;
        println!("The server lists its tools only after a sign-in. Open this in a browser: {url}");
        std::io::stdout().flush()?;

        let seconds = options.sign_in_timeout;
        let answer = callback.wait(state.clone(), Duration::from_secs(seconds.into())).with_context(|| {
            format!(
                "no browser came back to {redirect_uri} within {seconds} s. If yours is on another machine, forward \
                 the port of --redirect-port to this one, or name a token with --token"
            )
        })?;
        let (status, body) = first_taken(http, authorizer.code_requests(&attempt, code_in(&answer, oauth)?))?;
        let issued = Issued::read(status, &body, None, Millis::default()).map_err(|fault| match fault {
            TokenFault::Refused(reason) => anyhow!("the authorization server gave no token: {reason}"),
            TokenFault::Unavailable => anyhow!("the authorization server gave no token, and answered HTTP {status}"),
        })?;
        Ok(Self { http, oauth, client, grant: issued.into_grant(None, &oauth.token_url) })
    }

    pub fn token(&self) -> &str {
        &self.grant.token.text
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let revocations = Authorizer { oauth: self.oauth, client: &self.client }.revocations(&self.grant);
        let tokens = revocations.len();
        let outcomes = revocations.into_iter().map(|requests| first_taken(self.http, requests));
        let revoked = outcomes.filter(|outcome| matches!(outcome, Ok((200..300, _)))).count();
        if tokens == 0 || revoked < tokens {
            println!("note: The sign-in's token was kept nowhere, but the server did not revoke it.");
        }
    }
}

fn random_text() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("there is no source of randomness: {error}"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn register(http: &Agent, oauth: &OAuth2, redirect_uri: &str, scopes: &[String]) -> Result<Client> {
    let advice = format!(
        "Register an app with the redirect URI http://127.0.0.1:PORT/callback, set {} and its secret, and give \
         --redirect-port PORT. Or name a token with --token",
        oauth.client_id
    );
    let request = registration_request(oauth, redirect_uri, scopes);
    let request = request.with_context(|| format!("the authorization server registers no clients. {advice}"))?;
    let (status, body) = send_for_small_body(http, request).context("registering a client")?;
    match registered_client(&body) {
        Some((client, _)) if (200..300).contains(&status) => {
            Ok(Client { auth: client.auth.or(oauth.client_auth), ..client })
        }
        _ => {
            let refusal = json::parse_body(&body).unwrap_or_default();
            let reason = reason(refusal["error"].as_str(), refusal["error_description"].as_str());
            bail!("the authorization server answered a registration with HTTP {status} ({reason}). {advice}")
        }
    }
}

fn reason(error: Option<&str>, description: Option<&str>) -> String {
    let parts: Vec<&str> = [error.unwrap_or("no reason given")].into_iter().chain(description).collect();
    shorten(&parts.join(": "), REASON_CHARS_MAX)
}

/// Not even an error is believed of another issuer.
fn code_in<'q>(answer: &'q Query, oauth: &OAuth2) -> Result<&'q str> {
    let field = |name: &str| answer.get(name).map(String::as_str);
    ensure!(is_from_issuer(oauth, field("iss")), "the browser's answer does not have the authorization server's `iss`");
    field("code")
        .with_context(|| format!("the sign-in was refused ({})", reason(field("error"), field("error_description"))))
}

/// Each request names the client in another way. Returns the first answer that is no refusal, or else the last.
fn first_taken(http: &Agent, requests: Vec<HttpRequest>) -> Result<(u16, Vec<u8>)> {
    let mut last = None;
    for request in requests {
        let (status, body) = send_for_small_body(http, request)?;
        last = Some((status, body));
        if !matches!(status, 400 | 401) {
            break;
        }
    }
    last.context("the request cannot be made")
}
