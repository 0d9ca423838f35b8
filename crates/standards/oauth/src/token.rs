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

pub fn offer(secrets: &Secrets, form: &Parameters, client_id: &str, origin: &str) -> Result<Offer, OauthError> {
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
    let successor = |kind| secrets.mint(kind, &offered.account_id, &offered.id, secrets.successor(kind, &offered.hash));
    let (access_token, access) = successor(Kind::Access);
    let (refresh_token, refresh) = successor(Kind::Refresh);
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

#[cfg(test)]
mod tests {
    use toolbooth_auth::secrets::account_id;
    use toolbooth_wire::Millis;

    use super::*;
    use crate::{
        client::register,
        tests::{ORIGIN, parameters},
    };

    fn secrets() -> Secrets {
        Secrets::new("one").unwrap()
    }

    fn minted(kind: Kind) -> String {
        secrets().mint(kind, &account_id([1; 8]), &kind.id([2; 8]), [3; 16]).0
    }

    fn offered(form: &str) -> Result<Offer, OauthError> {
        offer(&secrets(), &parameters(form), "id", ORIGIN)
    }

    #[test]
    fn a_client_with_a_secret_shows_it_in_the_form_or_by_http_basic() {
        let metadata = br#"{"redirect_uris": ["app://back"], "token_endpoint_auth_method": "client_secret_basic"}"#;
        let reply = register(&secrets(), metadata, "nonce".to_owned(), Millis(0)).unwrap();
        let id = reply["client_id"].as_str().unwrap();
        let secret = reply["client_secret"].as_str().unwrap();
        let basic = |secret: &str| Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{id}:{secret}"))));
        let cases = [
            (format!("client_id={id}&client_secret={secret}"), None, Ok(id)),
            (String::new(), basic(secret), Ok(id)),
            (format!("client_id={id}"), None, Err("invalid_client")),
            (format!("client_id={id}&client_secret=wrong"), None, Err("invalid_client")),
            (format!("client_id={id}&client_secret={secret}"), basic("wrong"), Err("invalid_client")),
            (String::new(), None, Err("invalid_request")),
        ];
        for (form, header, expected) in cases {
            let found = client_id(&secrets(), &parameters(&form), header.as_deref());
            assert_eq!(found.as_deref().map_err(|error| error.code), expected, "{form} {header:?}");
        }
    }

    #[test]
    fn a_code_is_offered_with_its_verifiers_challenge_for_tokens_of_the_same_delegation() {
        // The example in RFC 7636, appendix B.
        let verifier = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
        let code = minted(Kind::Code);
        let form =
            format!("grant_type=authorization_code&code={code}&code_verifier={verifier}&redirect_uri=app://back");
        let Offer { exchange, access_token, refresh_token, .. } = offered(&form).unwrap();
        assert_eq!(exchange.challenge.unwrap(), "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
        assert_eq!(exchange.redirect_uri.unwrap(), "app://back");
        for (text, kind, hash) in
            [(access_token, Kind::Access, exchange.access), (refresh_token, Kind::Refresh, exchange.refresh)]
        {
            let token = secrets().verify(&text).unwrap();
            assert_eq!(token.kind, kind);
            assert_eq!(token.hash, hash);
            assert_eq!(token.id, Kind::Code.id([2; 8]));
        }
    }

    #[test]
    fn a_refresh_has_no_challenge_or_redirect() {
        let form = format!("grant_type=refresh_token&refresh_token={}&redirect_uri=app://back", minted(Kind::Refresh));
        let exchange = offered(&form).unwrap().exchange;
        assert_eq!(exchange.challenge, None);
        assert_eq!(exchange.redirect_uri, None);
    }

    #[test]
    fn a_grant_takes_only_its_own_kind_of_token() {
        let [code, access, refresh] = [Kind::Code, Kind::Access, Kind::Refresh].map(minted);
        let cases = [
            ("grant_type=password".to_owned(), "unsupported_grant_type"),
            (format!("grant_type=authorization_code&code={code}"), "invalid_request"),
            (format!("grant_type=authorization_code&code={refresh}&code_verifier=v"), "invalid_grant"),
            (format!("grant_type=refresh_token&refresh_token={code}"), "invalid_grant"),
            (format!("grant_type=refresh_token&refresh_token={access}"), "invalid_grant"),
            (format!("grant_type=refresh_token&refresh_token={refresh}0"), "invalid_grant"),
            (format!("grant_type=refresh_token&refresh_token={refresh}&resource=https://a.example"), "invalid_target"),
        ];
        for (form, expected) in cases {
            assert_eq!(offered(&form).err().map(|error| error.code), Some(expected), "{form}");
        }
    }
}
