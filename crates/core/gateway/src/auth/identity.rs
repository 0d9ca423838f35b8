//! The identity providers that the operator has set up, and the requests that go to them.

use toolbooth_identity::{
    Attempt, Client, Fault, Request,
    github::GitHub,
    id_token::{IdToken, SignatureCheck},
    oidc::{Provider, Tokens},
    policy::{self, SignUp},
};
use toolbooth_oauth::is_loopback;
use toolbooth_platform::{Env, Outgoing, settings};
use toolbooth_wire::{
    ApiError,
    people::{Person, Voucher},
};
use url::Url;

const REPLY_BYTES_MAX: usize = 256 * 1024;

enum Protocol {
    OpenId { issuer: String },
    GitHub(GitHub),
}

pub struct IdentityProvider {
    /// As in its paths.
    id: &'static str,
    name: String,
    protocol: Protocol,
    client: Client,
    env: Env,
}

/// The person, with whose word their addresses count on under the present settings. Where it is not known who signed
/// them in, it may have been GitHub.
pub fn as_vouched(env: &Env, person: Person) -> Person {
    let voucher = match person.voucher {
        Some(Voucher::OpenId) => Voucher::OpenId,
        _ if env.setting("TOOLBOOTH_OIDC_ISSUER").is_some() => Voucher::Nobody,
        _ => Voucher::Github,
    };
    Person { voucher: Some(voucher), ..person }
}

fn github(env: &Env) -> GitHub {
    GitHub::new(env.setting("TOOLBOOTH_GITHUB_URL").as_deref())
}

pub fn is_operator(env: &Env, person: &Person) -> bool {
    env.setting("TOOLBOOTH_OPERATORS").is_some_and(|list| policy::is_operator(&list, person, &github(env)))
}

pub fn sign_up(env: &Env) -> Result<SignUp, ApiError> {
    Ok(settings::parsed(env, "TOOLBOOTH_SIGN_UP")?.unwrap_or_default())
}

impl IdentityProvider {
    pub fn all(env: &Env, origin: &str) -> Vec<Self> {
        let setting = |name: &str| env.setting(&format!("TOOLBOOTH_{name}"));
        let set_up = |id: &'static str, name: String, protocol: Protocol| {
            let prefix = id.to_uppercase();
            let client = Client {
                id: setting(&format!("{prefix}_CLIENT_ID"))?,
                secret: setting(&format!("{prefix}_CLIENT_SECRET"))?,
                redirect_uri: format!("{origin}/sign-in/{id}/callback"),
            };
            Some(Self { id, name, protocol, client, env: env.clone() })
        };
        let open_id = setting("OIDC_ISSUER").and_then(|issuer| {
            let name = setting("OIDC_NAME").unwrap_or_else(|| "single sign-on".to_owned());
            set_up("oidc", name, Protocol::OpenId { issuer })
        });
        let github = set_up("github", "GitHub".to_owned(), Protocol::GitHub(github(env)));
        open_id.into_iter().chain(github).collect()
    }

    pub fn id(&self) -> &str {
        self.id
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub async fn authorization_url(&self, attempt: &Attempt) -> Result<String, Fault> {
        match &self.protocol {
            Protocol::OpenId { issuer } => self.discover(issuer).await?.authorization_url(&self.client, attempt),
            Protocol::GitHub(github) => github.authorization_url(&self.client, attempt),
        }
    }

    /// `named_issuer` is the `iss` that came back with the code, if one did.
    pub async fn person(&self, code: &str, named_issuer: Option<&str>, attempt: &Attempt) -> Result<Person, Fault> {
        match &self.protocol {
            Protocol::OpenId { issuer } => {
                let provider = self.discover(issuer).await?;
                if named_issuer.is_some_and(|named| named != provider.issuer()) {
                    return Err(Fault("the code is from another issuer"));
                }
                self.person_by_id_token(&provider, code, attempt).await
            }
            Protocol::GitHub(github) => {
                let tokens =
                    self.send(github.token_request(&self.client, code, attempt), "GitHub refused the code").await?;
                let [user, addresses] = github.profile_requests(&tokens)?;
                let user = self.send(user, "GitHub did not give the user").await?;
                github.person(&user, &self.send(addresses, "GitHub did not give the user's addresses").await?)
            }
        }
    }

    async fn discover(&self, issuer: &str) -> Result<Provider, Fault> {
        let document =
            self.send(Provider::discovery_request(issuer), "the discovery document could not be fetched").await?;
        Provider::read(issuer, &document)
    }

    /// People seldom sign in, so the provider's keys are fetched each time and are never stale.
    async fn person_by_id_token(&self, provider: &Provider, code: &str, attempt: &Attempt) -> Result<Person, Fault> {
        let refused = "the token endpoint refused the code, or the client's id or secret";
        let tokens = Tokens::read(&self.send(provider.token_request(&self.client, code, attempt), refused).await?)?;
        let token = IdToken::parse(&tokens.id_token)?;
        let keys = self.send(provider.keys_request(), "the provider's keys could not be fetched").await?;
        let SignatureCheck { key, algorithm, signed, signature } = token.signature_check(&keys)?;
        if !self.env.is_signed(&key.to_string(), &algorithm.to_string(), signed, signature).await {
            return Err(Fault("the ID token's signature is wrong"));
        }
        token.check_claims(provider.issuer(), &self.client, attempt, self.env.now())?;
        let userinfo = match provider.userinfo_request(&tokens) {
            Some(request) if !token.has_profile() => self.send(request, "").await.ok(),
            _ => None,
        };
        token.person(provider.issuer(), userinfo.as_deref())
    }

    async fn send(&self, request: Request, fault: &'static str) -> Result<Vec<u8>, Fault> {
        let is_development = settings::is_development(&self.env);
        let is_private = |url: Url| url.scheme() == "https" || (is_development && is_loopback(&url));
        if !Url::parse(&request.url).is_ok_and(is_private) {
            return Err(Fault("an address of the provider's is not HTTPS"));
        }
        let mut headers =
            vec![("accept", "application/json".to_owned()), ("user-agent", settings::user_agent(&self.env))];
        headers.extend(request.authorization.map(|value| ("authorization", value)));
        let mut method = "GET";
        if request.form.is_some() {
            method = "POST";
            headers.push(("content-type", "application/x-www-form-urlencoded".to_owned()));
        }
        match self
            .env
            .fetch_small(Outgoing::new(method, &request.url, &headers, request.form.map(Into::into)), REPLY_BYTES_MAX)
            .await
        {
            Some((200, body)) => Ok(body),
            _ => Err(Fault(fault)),
        }
    }
}
