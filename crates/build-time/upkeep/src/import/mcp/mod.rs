//! `import mcp`: learns how a server is called, and gets its tools with whatever it asks for.

mod callback;
mod sign_in;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use toolbooth_builder::Home;
use toolbooth_importer::{
    Connect, Draft, Folder,
    discovery::discover,
    mcp::{self, Server},
};
use toolbooth_terms::{
    connector::{Auth, Method},
    request::HttpRequest,
    token::Client,
};
use toolbooth_wire::json;
use ureq::Agent;
use url::Url;

use self::sign_in::Session;
use super::{
    exchange::send_for_small_body,
    fetch::fetch,
    mcp_server::{self, Refused},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The secret that holds the server's key. To list its tools, set it in the environment or the file of settings
    #[arg(long, value_name = "NAME", conflicts_with_all = ["oauth", "token"])]
    secret: Option<String>,
    /// The header that takes the key as it is [default: Authorization, after `Bearer`]
    #[arg(long, value_name = "NAME", requires = "secret")]
    header: Option<String>,
    /// Each person connects their own account [default: if the server asks for a sign-in to list its tools]
    #[arg(long)]
    oauth: bool,
    /// As --oauth, but list the tools with the access token that this setting holds, and not through a browser
    #[arg(long, value_name = "NAME")]
    token: Option<String>,
    /// The client that is set for this provider was registered at this server's authorization server
    #[arg(long, conflicts_with = "secret")]
    own_client: bool,
    #[command(flatten)]
    sign_in: sign_in::Options,
}

pub struct Import<'a> {
    pub http: &'a Agent,
    pub home: &'a Home,
    pub folder: &'a Folder,
    pub options: &'a Options,
}

fn bearer(secret: String) -> Auth {
    Auth { secret, header: Some("Authorization".to_owned()), prefix: "Bearer ".to_owned(), ..Auth::default() }
}

impl Options {
    fn key(&self) -> Option<Auth> {
        let secret = self.secret.clone()?;
        Some(match &self.header {
            Some(header) => Auth { secret, header: Some(header.clone()), ..Auth::default() },
            None => bearer(secret),
        })
    }
}

impl Import<'_> {
    pub fn draft(&self, source: &Url, base_url: Option<String>) -> Result<Draft> {
        let mut server = Server { url: base_url, auth: self.options.key(), ..Server::default() };
        let tools = if source.scheme() == "file" {
            let saved = fetch(self.http, source).with_context(|| format!("reading {}", source.path()))?;
            mcp::saved_tools(&saved.bytes).map_err(|cause| anyhow!(cause))?
        } else {
            self.list(source, &mut server).context("listing the server's tools")?
        };

        // Tokens are for the address that the tools call, which need not be the one that listed them.
        let called_at = server.url.as_deref().or(self.folder.base_url()).and_then(|url| Url::parse(url).ok());
        let is_connected = server.auth.as_ref().and_then(Auth::connection).is_some();
        let is_known = is_connected && called_at.as_ref() == Some(source);
        if let Some(url) = called_at.filter(|_| !is_known && (is_connected || self.connect() == Connect::Always)) {
            let challenge = mcp_server::challenge(self.http, url.clone()).with_context(|| format!("asking {url}"))?;
            let auth = self.connection(&url, &challenge)?;
            let issuer = |auth: &Auth| auth.connection().map(|oauth| oauth.issuer.clone());
            let has_two_issuers =
                server.auth.as_ref().and_then(issuer).is_some_and(|first| Some(first) != issuer(&auth));
            ensure!(
                !(has_two_issuers && self.options.own_client),
                "{source} and {url} have different authorization servers, and --own-client can be for only one"
            );
            server.auth = Some(auth);
        }
        mcp::draft(&tools, &server, self.folder).map_err(|cause| anyhow!(cause))
    }

    fn connect(&self) -> Connect {
        match self.options {
            Options { secret: Some(_), .. } => Connect::Never,
            Options { oauth: true, .. } | Options { token: Some(_), .. } => Connect::Always,
            _ => self.folder.connect(),
        }
    }

    fn setting(&self, name: &str) -> Result<Option<String>> {
        Ok(self.home.all_variables()?.remove(name))
    }

    fn required_setting(&self, name: &str) -> Result<String> {
        let files = self.home.variable_files.iter().map(|file| format!(" or in {}", file.display()));
        let files: String = files.collect();
        self.setting(name)?.with_context(|| format!("{name} is not set in the environment{files}"))
    }

    fn list(&self, url: &Url, server: &mut Server) -> Result<Vec<Value>> {
        if let Some(auth) = server.auth.clone() {
            return self.list_with(url, server, &auth, &self.required_setting(&auth.secret)?);
        }
        if let Some(name) = &self.options.token {
            return self.list_with(url, server, &bearer(name.clone()), self.required_setting(name)?.trim());
        }
        let failure = match mcp_server::list(self.http, url.clone(), server, None) {
            Ok(tools) => return Ok(tools),
            Err(failure) => failure,
        };
        let Some(Refused { status: 401, challenge }) = failure.downcast_ref() else { return Err(failure) };
        ensure!(self.connect() != Connect::Never, "{failure}. To let each person connect it instead, give --oauth");
        let auth = self.connection(url, challenge).with_context(|| failure.to_string())?;
        let oauth = auth.connection().context("it has no address to sign in at")?;
        let own_id = self.setting(&oauth.client_id)?.filter(|id| !id.is_empty());
        let secret = self.setting(&auth.secret)?.filter(|secret| !secret.is_empty());
        let own = own_id.map(|id| Client { id, secret, auth: oauth.client_auth });
        let session = Session::begin(self.http, oauth, own, &self.options.sign_in).context("signing in")?;
        server.auth = Some(auth.clone());
        self.list_with(url, server, &bearer(String::new()), session.token())
    }

    fn list_with(&self, url: &Url, server: &mut Server, auth: &Auth, key: &str) -> Result<Vec<Value>> {
        let header = (auth.header.clone().unwrap_or_default(), format!("{}{key}", auth.prefix));
        mcp_server::list(self.http, url.clone(), server, Some(header)).map_err(|failure| match failure.downcast_ref() {
            Some(Refused { status, .. }) if self.options.secret.is_none() => {
                anyhow!("it refused the token, with HTTP {status}")
            }
            _ if key.is_empty() => failure,
            // A server's error can quote what it was sent.
            _ => anyhow!(format!("{failure:#}").replace(key, "[hidden]")),
        })
    }

    fn connection(&self, url: &Url, challenge: &str) -> Result<Auth> {
        let read = |url: &Url| self.metadata(url).map_err(|cause| format!("{url}: {cause:#}."));
        let found = discover(url, challenge, &read).map_err(|causes| anyhow!(causes));
        let found = found.context("it cannot be connected by OAuth")?;
        let token_url = found.token_url.clone();
        let auth = mcp::connection(found, self.folder).map_err(|cause| anyhow!(cause))?;

        // The setting's name follows from the provider's alone, so it may hold a secret that is for another server.
        let has_secret = self.setting(&auth.secret)?.is_some_and(|secret| !secret.is_empty());
        ensure!(
            !has_secret || self.options.own_client || self.folder.issuer().is_some(),
            "{} is set, and would be sent to {token_url}. If its client was registered there, give --own-client. If \
             not, choose another --provider",
            auth.secret
        );
        Ok(auth)
    }

    fn metadata(&self, url: &Url) -> Result<Value> {
        let accept = ("accept".to_owned(), "application/json".to_owned());
        let (status, body) =
            send_for_small_body(self.http, HttpRequest::new(Method::Get, url.clone(), vec![accept], None))?;
        ensure!(status == 200, "HTTP {status}");
        json::parse_body(&body).ok().filter(Value::is_object).context("it is not a JSON object")
    }
}
