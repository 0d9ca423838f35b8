//! Connections and provider keys: seals what is to be stored, and begins and finishes the OAuth flow.

use toolbooth_auth::{
    Actor,
    secrets::{Sealable, Secrets, same_secret},
};
use toolbooth_catalog::credentials::check_secret;
use toolbooth_dispatch::grants::Server;
use toolbooth_platform::settings;
use toolbooth_protocol::{
    Command,
    connection::{ConnectionAttempt, ConnectionCommand, ConnectionName, ConnectionPlan, Sealed},
};
use toolbooth_terms::authorizer::{Attempt, is_from_issuer, redirect_uri};
use toolbooth_wire::{
    ApiError, Code,
    account::PageQuery,
    connection::{Connecting, ConnectionInfo, ConnectionKind, ConnectionPage, NewConnection},
    credential::{CredentialForm, CredentialList, NewCredential},
    json,
    limits::PROVIDER_KEY_CHARS_MIN,
    text::shorten,
};

use super::{call::Call, output::Output};
use crate::{auth::cookies::Cookie, gateway::Gateway};

fn command(command: ConnectionCommand) -> Command {
    Command::Connection(Box::new(command))
}

fn forms(gateway: &Gateway) -> Result<Vec<CredentialForm>, ApiError> {
    let has_setting = |name: &str| gateway.env.setting(name).is_some();
    let catalog = gateway.env.catalog()?;
    Ok(catalog.settings()?.iter().map(|(provider, own)| own.form(provider, &gateway.origin, &has_setting)).collect())
}

pub async fn list(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let mut page: ConnectionPage = call.ask(gateway, call.as_command()).await?;
    if call.arguments::<PageQuery>()?.cursor.is_none() {
        page.providers = forms(gateway)?;
    }
    Ok(Output::of(&page))
}

pub async fn list_credentials(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let list: CredentialList = call.ask(gateway, call.as_command()).await?;
    Ok(Output::of(&CredentialList { providers: forms(gateway)?, ..list }))
}

/// serde's own message would quote the value.
fn unquoted(refusal: ApiError) -> ApiError {
    let field = refusal.details.get("field").and_then(|field| field.as_str()).unwrap_or("body");
    if !["secret", "variables", "body"].iter().any(|name| field.starts_with(name)) {
        return refusal;
    }
    ApiError::invalid("secret", "must be text, and `secrets` and `variables` must map names to text")
}

pub async fn set_credential(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    call.ask::<()>(gateway, Command::Check).await?;
    call.arguments.body()?;
    let rule = "must be text, and the only other fields are `secrets` and `variables`, which map names to text";
    let key = call.arguments().map_err(|_| ApiError::invalid("secret", rule))?;
    let sealed = seal(gateway, call, &call.subject(), key).await?;
    call.relay(gateway, Command::SetCredential { id: gateway.env.nonce::<8>()?, provider: call.subject(), sealed })
        .await
}

async fn seal(gateway: &Gateway, call: &Call, provider: &str, key: NewCredential) -> Result<Sealed, ApiError> {
    let (env, account_id) = (&gateway.env, call.account()?.0);
    let catalog = env.catalog()?;
    let Some(taken) = catalog.settings()?.get(provider) else {
        return Err(ApiError::invalid("provider", "must be the id of a provider that takes a key"));
    };
    let sealed = if taken.takes_only_tokens() {
        let token = key.secret.as_deref().unwrap_or_default().trim();
        check_secret("secret", token, PROVIDER_KEY_CHARS_MIN)?;
        Server::of(env, provider)?.by_hand(account_id, token.to_owned()).await
    } else {
        let text = settings::secrets(env)?.seal(account_id, provider, &taken.accept(key)?, env.random()?);
        text.map(|text| Sealed::new(ConnectionKind::Key, text))
    };
    sealed.ok_or_else(|| env.bug("a provider key could not be sealed"))
}

pub async fn connect(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    // What follows asks providers, which only someone who may connect must be able to cause.
    call.ask::<()>(gateway, Command::Check).await?;
    call.arguments.body()?;
    let new: NewConnection = call.arguments().map_err(unquoted)?;
    let of =
        ConnectionName { provider: new.provider.clone(), name: new.checked_name()?, shared: new.shared == Some(true) };
    let id = gateway.env.nonce::<8>()?;
    let Some(key) = new.key() else { return begin(gateway, call, (id, of), new.checked_scopes()?).await };

    let sealed = seal(gateway, call, &of.provider, key).await?;
    let connection = call.ask(gateway, command(ConnectionCommand::Store { id, of, sealed })).await?;
    Ok(Output::of(&Connecting { authorization_url: None, connection: Some(connection) }))
}

/// What ties a flow to one browser. Both follow from its cookie, so nobody else can work them out.
struct Proof {
    state: String,
    verifier: String,
    redirect_uri: String,
}

impl Proof {
    fn new(gateway: &Gateway, secrets: &Secrets, [account_id, id, provider, cookie]: [&str; 4]) -> Self {
        let part = |purpose: &str| secrets.signature(purpose, &[account_id, id, provider, cookie].join(" "));
        Self {
            state: format!("{account_id}-{id}-{}", part("connection state")),
            verifier: ["1", "2", "3"].map(|number| part(&format!("connection verifier {number}"))).concat(),
            redirect_uri: redirect_uri(&gateway.origin, provider),
        }
    }

    fn attempt(&self) -> Attempt<'_> {
        Attempt { redirect_uri: &self.redirect_uri, state: &self.state, verifier: &self.verifier }
    }
}

async fn begin(
    gateway: &Gateway,
    call: &Call,
    (id, of): (String, ConnectionName),
    more_scopes: Option<Vec<String>>,
) -> Result<Output, ApiError> {
    const COOKIE_BYTES: usize = 32;

    let (env, (account_id, actor), provider) = (&gateway.env, call.account()?, of.provider.clone());
    let (secrets, server) = (settings::secrets(env)?, Server::of(env, &provider)?);
    let plan: ConnectionPlan = call.ask(gateway, command(ConnectionCommand::Plan(of.clone()))).await?;
    let scopes = server.scopes_with(&[plan.scopes, more_scopes.unwrap_or(plan.lacked_scopes)].concat());
    let client = server.own_client(&gateway.origin, &scopes, plan.doubts_client).await?;

    // One cookie serves all of a browser's flows, so that a second tab does not spoil the first.
    let is_ours = |text: &String| text.len() == 2 * COOKIE_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let cookie = Cookie::Connecting.read(gateway).filter(is_ours).map_or_else(|| env.nonce::<COOKIE_BYTES>(), Ok)?;
    let proof = Proof::new(gateway, &secrets, [account_id, &id, &provider, &cookie]);
    let url = server.authorization_url(client.as_ref(), &proof.attempt(), &scopes);
    let url = url.ok_or_else(|| env.bug("an authorization URL could not be made"))?;

    let nonce = env.random()?;
    let client =
        client.and_then(|client| secrets.seal_record(Sealable::Client, (account_id, &provider), &client, nonce));
    let attempt = ConnectionAttempt { of, holder: actor.holder(), scopes, client };
    call.ask::<()>(gateway, command(ConnectionCommand::Begin { id, attempt })).await?;
    let answer = Connecting { authorization_url: Some(url), connection: None };
    Ok(Output::WithCookie(json::text(&answer), Cookie::Connecting.set(gateway, &cookie)))
}

/// Why a flow was not finished. Nothing has changed, so the browser that began it can still finish it.
pub enum Problem {
    OtherBrowser,
    Expired,
    Denied,
    /// With the cause, for the log.
    Failed(String),
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        if error.code == Code::Unauthorized { Self::Expired } else { Self::Failed(error.to_string()) }
    }
}

/// For the request by which a provider sends a browser back.
pub async fn finish(gateway: &Gateway, provider: &str) -> Result<ConnectionInfo, Problem> {
    let parameter = |name: &str| gateway.request.url.query_pairs().find(|(own, _)| own == name).map(|(_, value)| value);
    let (secrets, state) = (settings::secrets(&gateway.env)?, parameter("state").unwrap_or_default());
    let cookie = Cookie::Connecting.read(gateway).ok_or(Problem::OtherBrowser)?;
    let [account_id, id, _] = state.split('-').collect::<Vec<_>>()[..] else { return Err(Problem::OtherBrowser) };
    let proof = Proof::new(gateway, &secrets, [account_id, id, provider, &cookie]);
    if !same_secret(&state, &proof.state) {
        return Err(Problem::OtherBrowser);
    }

    let resume = command(ConnectionCommand::Resume { id: id.to_owned() });
    let attempt: ConnectionAttempt = gateway.ask(account_id, &Actor::Admin, resume).await?;
    let server = Server::of(&gateway.env, provider)?;
    if !is_from_issuer(server.oauth(), parameter("iss").as_deref()) {
        return Err(Problem::Failed("the answer is not from the provider's issuer".to_owned()));
    }
    let code = match (parameter("code"), parameter("error")) {
        (Some(code), _) => code,
        (None, Some(error)) if error != "access_denied" => {
            return Err(Problem::Failed(format!("it answered {}", shorten(&error, 60))));
        }
        (None, _) => return Err(Problem::Denied),
    };

    let client =
        attempt.client.and_then(|sealed| secrets.unseal_record(Sealable::Client, (account_id, provider), &sealed));
    let redeemed = server.redeem(account_id, client, &proof.attempt(), &code).await;
    let sealed = redeemed.map_err(|fault| Problem::Failed(format!("its token endpoint gave no token: {fault:?}")))?;
    Ok(gateway.ask(account_id, &Actor::Admin, command(ConnectionCommand::Finish { id: id.to_owned(), sealed })).await?)
}
