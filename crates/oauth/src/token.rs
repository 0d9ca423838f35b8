//! The token endpoint's requests.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use toolbooth_auth::{
    TokenExchange,
    secrets::{Kind, Secrets},
};
use toolbooth_wire::text::digest;

use crate::{OauthError, Parameters, client::Client, resource};

/// New tokens, which count only once the account has accepted the exchange.
pub struct Offer {
    pub account_id: String,
    pub exchange: TokenExchange,
    pub access_token: String,
    pub refresh_token: String,
}

/// The client's id, from HTTP Basic or the form, once its secret has been checked.
pub fn client_id(secrets: &Secrets, form: &Parameters, authorization: Option<&str>) -> Result<String, OauthError> {
    let basic = authorization.and_then(basic_credentials);
    let (id, secret) = match &basic {
        Some((id, secret)) => (id.as_str(), Some(secret.as_str())),
        None => (form.require("client_id")?, form.get("client_secret")?),
    };
    Client::authenticate(secrets, id, secret)?;
    Ok(id.to_owned())
}

/// The id and the secret.
fn basic_credentials(header: &str) -> Option<(String, String)> {
    let (scheme, encoded) = header.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    let bytes = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let pair = String::from_utf8(bytes).ok()?;
    let (id, secret) = pair.rsplit_once(':')?;
    let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    Some((decoded(id), decoded(secret)))
}

pub fn offer(
    secrets: &Secrets,
    form: &Parameters,
    client_id: &str,
    origin: &str,
    random: [[u8; 16]; 2],
) -> Result<Offer, OauthError> {
    let (kind, offered, challenge) = match form.require("grant_type")? {
        "authorization_code" => {
            let code = form.require("code")?;
            let verifier = form.require("code_verifier")?;
            let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier));
            (Kind::Code, code, Some(challenge))
        }
        "refresh_token" => (Kind::Refresh, form.require("refresh_token")?, None),
        _ => {
            return Err(OauthError::new(
                "unsupported_grant_type",
                "grant_type must be authorization_code or refresh_token.",
            ));
        }
    };
    let offered = secrets
        .verify(offered)
        .filter(|token| token.kind == kind)
        .ok_or_else(|| OauthError::new("invalid_grant", "It was not issued here."))?;
    let (access_token, access) = secrets.mint(Kind::Access, &offered.account_id, &offered.id, random[0]);
    let (refresh_token, refresh) = secrets.mint(Kind::Refresh, &offered.account_id, &offered.id, random[1]);
    let redirect_uri = form.get("redirect_uri")?.map(String::from);
    let exchange = TokenExchange {
        delegation_id: offered.id,
        offered: offered.hash,
        client: digest(client_id, 64),
        challenge,
        redirect_uri: if kind == Kind::Code { redirect_uri } else { None },
        resource: form.get("resource")?.map(|asked| resource(origin, asked)).transpose()?,
        access: access.hash,
        refresh: refresh.hash,
    };
    Ok(Offer { account_id: offered.account_id, exchange, access_token, refresh_token })
}
