//! Signing in with OAuth: the browser asks the owner, and comes back to a port on loopback.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use crate::{
    failure::{Exit, Failure, Outcome},
    gateway::{Gateway, random_text},
    saved::{Renewal, Saved},
    show::{self, plain},
};

#[derive(clap::Args)]
pub struct Options {
    /// Read an API key from standard input and save that. Only a key can manage keys and budgets
    #[arg(long)]
    with_key: bool,
    /// Print the address, and do not open it
    #[arg(long)]
    no_browser: bool,
}

/// The query of the first request that has our `state`.
fn callback(listener: &TcpListener, state: &str) -> Outcome<HashMap<String, String>> {
    loop {
        let (mut stream, _) = listener.accept()?;
        stream.set_read_timeout(Some(Duration::from_secs(2)))?;
        let head: Vec<String> = BufReader::new((&stream).take(64 * 1024))
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let query =
            head.first().and_then(|line| line.split(' ').nth(1)?.split_once('?')).map_or("", |(_, query)| query);
        let query: HashMap<String, String> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let is_ours = query.get("state").is_some_and(|echoed| echoed == state);
        let (status, text) = if is_ours {
            ("200 OK", "You can close this tab and go back to the terminal.")
        } else {
            ("404 Not Found", "")
        };
        write!(
            stream,
            "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{text}",
            text.len()
        )
        .ok();
        if is_ours {
            return Ok(query);
        }
    }
}

fn through_browser(options: &Options, gateway: &Gateway) -> Outcome<Saved> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let redirect = format!("http://{}/callback", listener.local_addr()?);
    let state = random_text()?;
    let verifier = random_text()?;
    let client = json!({"client_name": "Toolbooth CLI", "redirect_uris": [redirect], "token_endpoint_auth_method": "none", "application_type": "native"});
    let anonymous = gateway.with_key(String::new());
    let registered = anonymous.call("POST", &["oauth", "register"], client)?;
    let client_id = plain(&registered.json["client_id"]);
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
    let resource = format!("{}/v1", gateway.url);
    let request = [
        ("response_type", "code"),
        ("client_id", &client_id),
        ("redirect_uri", &redirect),
        ("state", &state),
        ("code_challenge", &challenge),
        ("code_challenge_method", "S256"),
        ("resource", &resource),
        ("scope", "invoke read"),
    ];
    let address = format!(
        "{}/oauth/authorize?{}",
        gateway.url,
        form_urlencoded::Serializer::new(String::new()).extend_pairs(request).finish()
    );
    eprintln!("Approve the sign-in at {address}");
    if !options.no_browser {
        open::that_detached(&address).ok();
    }
    let answer = callback(&listener, &state)?;
    if answer.get("iss") != Some(&gateway.url) {
        return Err(Failure::new(Exit::NotAllowed, "The answer came from another server."));
    }
    let refused = || {
        Failure::new(
            Exit::NotAllowed,
            answer.get("error_description").map_or("The sign-in was refused.", String::as_str),
        )
    };
    let code = answer.get("code").ok_or_else(refused)?;
    gateway.exchange(
        client_id,
        &[
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &verifier),
            ("redirect_uri", &redirect),
        ],
    )
}

pub fn run(options: &Options, gateway: &Gateway) -> Outcome {
    let saved = if options.with_key {
        let line = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        Saved { url: gateway.url.clone(), token: line.trim().to_owned(), renewal: None }
    } else {
        through_browser(options, gateway)?
    };
    let who = gateway.with_key(saved.token.clone()).call("GET", &["v1", "whoami"], ())?.json;
    saved.write()?;
    show::line(&format!("Signed in to {} as {}.", gateway.url, plain(&who["account_name"])))
}

pub fn log_out(gateway: &Gateway) -> Outcome {
    let Some(saved) = Saved::read()?.filter(|saved| saved.url == gateway.url) else {
        return show::line(&format!("You are not signed in to {}.", gateway.url));
    };
    if let Some(Renewal { client_id, refresh_token, .. }) = &saved.renewal {
        gateway.post_form("/oauth/revoke", &[("token", refresh_token), ("client_id", client_id)])?;
    }
    Saved::remove().and(show::line("Signed out."))
}
