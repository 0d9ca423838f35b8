//! Gets, renews and revokes the grants of connections.

use serde_json::Value;
use toolbooth_auth::secrets::Sealable;
use toolbooth_catalog::credentials::ConnectionSettings;
use toolbooth_platform::{Env, Network, settings};
use toolbooth_protocol::connection::{HeldGrant, RenewalFault, Sealed};
use toolbooth_terms::{
    authorizer::{Attempt, Authorizer, redirect_uri},
    connector::{Method, OAuth2},
    grant::{Grant, Issued, identity_in, server_of},
    keyring::Keyring,
    request::HttpRequest,
    token::{Client, TokenFault},
    verdict::refuses_token,
};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    connection::{ConnectionKind, add_scopes},
    json,
};

use crate::{network, registration::WantedClient, token_endpoint, token_keeper::registered_client};

/// One provider's authorization server, as the catalog and the operator's settings have it now.
pub struct Server<'a> {
    env: &'a Env,
    provider: &'a str,
    settings: ConnectionSettings,
    /// With the variables filled in.
    oauth: OAuth2,
    base_url: String,
}

fn not_set_up(provider: &str, what: &str) -> ApiError {
    let hint = Hint::new(HintCode::AskOperator, "The operator must set it.");
    ApiError::new(Code::ToolNotExecutable, format!("Nobody can connect `{provider}` yet: it lacks {what}."), hint)
}

pub fn client_document_url(origin: &str, provider: &str) -> String {
    format!("{origin}/connections/{provider}/client.json")
}

impl<'a> Server<'a> {
    pub fn of(env: &'a Env, provider: &'a str) -> Result<Self, ApiError> {
        let catalog = env.catalog()?;
        let own = catalog.settings()?.get(provider);
        let unknown = || ApiError::invalid("provider", "must be one that people connect, unless a `secret` is sent");
        let (own, settings) = own.and_then(|own| Some((own, *own.connection.clone()?))).ok_or_else(unknown)?;
        let variables = Keyring::with_variables(&own.variables, |_, variable| env.setting(&variable.setting));
        let variables = variables.ok_or_else(|| not_set_up(provider, "the setting for a variable of its address"))?;

        let mut oauth = settings.auth.oauth2.clone().ok_or_else(unknown)?;
        let optional = [
            &mut oauth.authorization_url,
            &mut oauth.registration_url,
            &mut oauth.revocation_url,
            &mut oauth.resource,
            &mut oauth.issuer,
        ];
        for url in optional.into_iter().flatten().chain([&mut oauth.token_url]) {
            *url = variables.address(url);
        }
        Ok(Self { env, provider, base_url: variables.address(&settings.base_url), settings, oauth })
    }

    pub fn oauth(&self) -> &OAuth2 {
        &self.oauth
    }

    /// The provider's usual ones, and `more`. If there are none, a connection would be of no use, so it is all its tools'.
    pub fn scopes_with(&self, more: &[String]) -> Vec<String> {
        let mut scopes = self.oauth.scopes.clone();
        add_scopes(&mut scopes, more);
        if scopes.is_empty() { self.settings.other_scopes.clone() } else { scopes }
    }

    fn network(&self, url: &str) -> Option<Network> {
        network::choose(self.env, url, self.settings.may_be_private.token_url)
    }

    fn operators_client(&self) -> Option<Client> {
        let auth = &self.settings.auth;
        auth.required_names().try_for_each(|name| self.env.setting(name).map(drop))?;
        let id = self.env.setting(&self.oauth.client_id)?;
        Some(Client { id, secret: self.env.setting(&auth.secret), auth: self.oauth.client_auth })
    }

    fn client_or_operators(&self, own: Option<&Client>) -> Option<Client> {
        own.cloned().or_else(|| self.operators_client())
    }

    /// In MCP's order: the operator's, for which it is `None`, then a metadata document, then a registration.
    pub async fn own_client(
        &self,
        origin: &str,
        scopes: &[String],
        is_doubted: bool,
    ) -> Result<Option<Client>, ApiError> {
        if self.operators_client().is_some() {
            return Ok(None);
        }
        if self.oauth.takes_client_document && origin.starts_with("https:") {
            return Ok(Some(Client { id: client_document_url(origin, self.provider), secret: None, auth: None }));
        }
        let Some(url) = &self.oauth.registration_url else {
            let unset: Vec<&str> = self
                .settings
                .auth
                .names()
                .map(String::as_str)
                .filter(|name| self.env.setting(name).is_none())
                .collect();
            return Err(not_set_up(self.provider, &unset.join(" and ")));
        };

        let failed = || ApiError::unavailable("The provider's server did not register the gateway.");
        let mut known = self.oauth.scopes.clone();
        add_scopes(&mut known, &self.settings.other_scopes);
        let has_other_scopes = scopes.iter().any(|scope| !known.contains(scope));
        add_scopes(&mut known, scopes);
        let (network, redirect_uri) = (self.network(url).ok_or_else(failed)?, redirect_uri(origin, self.provider));
        let wanted = WantedClient {
            oauth: self.oauth.clone(),
            network,
            redirect_uri,
            scopes: known,
            has_other_scopes,
            is_doubted,
        };
        registered_client(self.env, wanted).await.map(Some).ok_or_else(failed)
    }

    pub fn authorization_url(&self, own: Option<&Client>, attempt: &Attempt<'_>, scopes: &[String]) -> Option<String> {
        let client = &self.client_or_operators(own)?;
        Authorizer { oauth: &self.oauth, client }.authorization_url(attempt, scopes).map(String::from)
    }

    async fn tokens(
        &self,
        own: Option<&Client>,
        requests: impl Fn(&Authorizer<'_>) -> Vec<HttpRequest>,
    ) -> Result<Issued, TokenFault> {
        let client = &self.client_or_operators(own).ok_or(TokenFault::Unavailable)?;
        let network = self.network(&self.oauth.token_url).ok_or(TokenFault::Unavailable)?;
        let requests = requests(&Authorizer { oauth: &self.oauth, client });
        let read = |status, body: &[u8], asked_at| Issued::read(status, body, self.oauth.token_at.as_ref(), asked_at);
        token_endpoint::ask(self.env, requests, network, read).await
    }

    pub async fn redeem(
        &self,
        account_id: &str,
        own: Option<Client>,
        attempt: &Attempt<'_>,
        code: &str,
    ) -> Result<Sealed, TokenFault> {
        let mut issued = self.tokens(own.as_ref(), |authorizer| authorizer.code_requests(attempt, code)).await?;
        let (scopes, email) = (issued.scopes.take(), issued.identity.take());
        let grant = issued.into_grant(own, &self.oauth.token_url);
        let identity = self.identity(&grant).await.or(email);
        let sealed = self.seal(account_id, ConnectionKind::Oauth, &grant).ok_or(TokenFault::Unavailable)?;
        Ok(Sealed { scopes, identity, ..sealed })
    }

    pub async fn by_hand(&self, account_id: &str, token: String) -> Option<Sealed> {
        let grant = Grant::by_hand(token, &self.oauth.token_url);
        Some(Sealed { identity: self.identity(&grant).await, ..self.seal(account_id, ConnectionKind::Token, &grant)? })
    }

    /// The status and the body with which the provider says whose the token is.
    async fn ask_identity(&self, grant: &Grant) -> Option<(u16, Option<Value>)> {
        let url = format!("{}{}", self.base_url.trim_end_matches('/'), self.oauth.identity.as_ref()?.path);
        let network = network::choose(self.env, &url, self.settings.may_be_private.base_url)?;
        let headers = vec![("accept".to_owned(), "application/json".to_owned())];
        let mut request = HttpRequest::new(Method::Get, url.parse().ok()?, headers, None);
        self.settings.auth.add_to(&mut request, &grant.token.text);
        let (status, body) = token_endpoint::fetch(self.env, request, network).await?;
        Some((status, json::parse_body(&body).ok()))
    }

    /// A connection works without it, so a failure is passed over.
    async fn identity(&self, grant: &Grant) -> Option<String> {
        let (200, Some(body)) = self.ask_identity(grant).await? else { return None };
        let named = self.oauth.identity.as_ref()?.at.find(&body)?;
        identity_in(named).filter(|_| !grant.is_shown_by(named.as_str().unwrap_or_default()))
    }

    /// For a token that cannot be renewed, and that one tool has refused.
    async fn confirm(&self, grant: &Grant, held: &HeldGrant) -> Result<Sealed, RenewalFault> {
        match self.ask_identity(grant).await {
            Some(reply) if refuses_token(&self.settings.error_rules, &reply) => Err(RenewalFault::Dead),
            _ => Ok(Sealed::new(ConnectionKind::Token, held.sealed.clone())),
        }
    }

    fn seal(&self, account_id: &str, kind: ConnectionKind, grant: &Grant) -> Option<Sealed> {
        let secrets = settings::secrets(self.env).ok()?;
        let text = secrets.seal_record(Sealable::Grant, (account_id, self.provider), grant, self.env.random().ok()?)?;
        Some(Sealed { renew_at: grant.renew_at(), ..Sealed::new(kind, text) })
    }

    /// `None` if it was sealed under another secret, or came from another server.
    fn unseal(&self, held: &HeldGrant) -> Option<Grant> {
        let owner = (held.account_id.as_str(), self.provider);
        let grant: Grant = settings::secrets(self.env).ok()?.unseal_record(Sealable::Grant, owner, &held.sealed)?;
        (grant.server == server_of(&self.oauth.token_url)).then_some(grant)
    }
}

pub async fn renew(env: &Env, held: &HeldGrant) -> Result<Sealed, RenewalFault> {
    let unavailable = || RenewalFault::Failed(TokenFault::Unavailable);
    let server = Server::of(env, &held.provider).map_err(|_| unavailable())?;
    // It may open again once a setting is put right, so it is not given up for dead.
    let grant = server.unseal(held).ok_or(RenewalFault::Failed(TokenFault::Refused("it does not open".to_owned())))?;
    let Some(refresh_token) = &grant.refresh_token else { return server.confirm(&grant, held).await };

    match server.tokens(grant.client.as_ref(), |authorizer| authorizer.refresh_requests(refresh_token)).await {
        Ok(mut issued) => {
            let scopes = issued.scopes.take();
            let sealed = server.seal(&held.account_id, ConnectionKind::Oauth, &grant.renewed(issued));
            Ok(Sealed { scopes, ..sealed.ok_or_else(unavailable)? })
        }
        Err(fault) if fault.is_dead_grant() || (fault.is_unknown_client() && grant.client.is_some()) => {
            Err(RenewalFault::Dead)
        }
        Err(fault) => Err(RenewalFault::Failed(fault)),
    }
}

/// Returns whether there is no point in trying again.
pub async fn revoke(env: &Env, held: &HeldGrant) -> bool {
    let Ok(server) = Server::of(env, &held.provider) else { return true };
    let Some(grant) = server.unseal(held) else { return true };
    let Some(client) = &server.client_or_operators(grant.client.as_ref()) else { return true };
    let Some(network) = server.oauth.revocation_url.as_ref().and_then(|url| server.network(url)) else { return true };

    let read = |status: u16, _: &[u8], _| match status {
        200..300 => Ok(()),
        408 | 429 | 500.. => Err(TokenFault::Unavailable),
        _ => Err(TokenFault::Refused(format!("HTTP {status}"))),
    };
    for requests in (Authorizer { oauth: &server.oauth, client }).revocations(&grant) {
        if token_endpoint::ask(env, requests, network, read).await == Err(TokenFault::Unavailable) {
            return false;
        }
    }
    true
}
