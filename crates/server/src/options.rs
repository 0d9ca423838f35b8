//! The flags of `serve`. Each that describes the node is also a setting, and the flag wins.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, bail};
use toolbooth_builder::{
    sources::Sources,
    variables::{Variables, setting},
};
use toolbooth_terms::network::{ALLOW_PRIVATE_SETTING, PrivateHosts};
use toolbooth_wire::proxies::{LISTEN_SETTING, PUBLIC_URL_SETTING, TRUST_PROXY_SETTING, TrustedProxies};
use url::Url;

const LISTEN_DEFAULT: &str = "127.0.0.1:8787";
pub const CLUSTER_SETTINGS: [&str; 3] =
    ["TOOLBOOTH_CLUSTER_BUCKET", "TOOLBOOTH_CLUSTER_ADDR", "TOOLBOOTH_CLUSTER_ADVERTISE"];

#[derive(clap::Args)]
pub struct Options {
    /// Where accounts, runs and secrets are kept
    #[arg(long, value_name = "DIR")]
    pub data: PathBuf,
    /// Port 0 picks a free one [default: 127.0.0.1:8787]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The address that people and agents use, which cookies, links and OAuth follow
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    #[command(flatten)]
    pub sources: Sources,
    /// A provider at this host may have a private address, and plain HTTP. Repeat it for several
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_private: Vec<String>,
    /// Believe the X-Forwarded-For of a proxy at this address or in this range. Repeat it for several
    #[arg(long, value_name = "IP[/BITS]")]
    trust_proxy: Vec<String>,
    /// Requests a minute for each address and each key. 0 is no limit [default: 6000 and 3000]
    #[arg(long, value_name = "N")]
    rate_limit: Option<String>,
    /// Be a node of the cluster that keeps its data in this bucket. workerd calls clusters experimental
    #[arg(long, value_name = "s3://BUCKET/PREFIX")]
    cluster_bucket: Option<String>,
    /// Where this node listens for its peers, on a private network
    #[arg(long, value_name = "ADDR")]
    cluster_addr: Option<String>,
    /// Where its peers reach it, if that differs
    #[arg(long, value_name = "ADDR")]
    cluster_advertise: Option<String>,
    /// Do without the sentence transformer, so that search has only keywords
    #[arg(long)]
    keywords_only: bool,
}

/// The flags and the settings together, checked.
pub struct Choices {
    pub listen: SocketAddr,
    /// An origin, with no path.
    pub public_url: Option<String>,
    pub private_hosts: PrivateHosts,
    pub trusted_proxies: String,
    pub rate_limit: Option<u32>,
    pub cluster: Option<Cluster>,
    pub keywords_only: bool,
}

pub struct Cluster {
    pub bucket: String,
    pub address: String,
    pub advertised: Option<String>,
}

fn list(flags: &[String], variables: &Variables, name: &str) -> String {
    if flags.is_empty() { setting(variables, name).unwrap_or_default() } else { flags.join(",") }
}

pub fn private_hosts(flags: &[String], variables: &Variables) -> Result<PrivateHosts> {
    list(flags, variables, ALLOW_PRIVATE_SETTING).parse().map_err(|cause| anyhow!("--allow-private: {cause}"))
}

fn origin(text: &str) -> Result<String> {
    let is_origin = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    let url = Url::parse(text).ok().filter(|url| url.scheme().starts_with("http") && is_origin(url));
    let url = url.context("--public-url is like https://tools.example.com, with no path, query or user name")?;
    Ok(url.origin().ascii_serialization())
}

fn socket_address(text: &str) -> Result<SocketAddr> {
    let found = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    found.with_context(|| format!("--listen is like {LISTEN_DEFAULT} or [::]:8787, and `{text}` is not"))
}

impl Options {
    pub fn choices(&self, variables: &Variables) -> Result<Choices> {
        let chosen = |flag: &Option<String>, name: &str| flag.clone().or_else(|| setting(variables, name));
        let trusted_proxies = list(&self.trust_proxy, variables, TRUST_PROXY_SETTING);
        trusted_proxies.parse::<TrustedProxies>().map_err(|cause| anyhow!("--trust-proxy: {cause}"))?;
        let rate_limit = chosen(&self.rate_limit, "TOOLBOOTH_RATE_LIMIT").map(|limit| limit.parse()).transpose();

        let [bucket, address, advertised] = CLUSTER_SETTINGS;
        let advertised = chosen(&self.cluster_advertise, advertised);
        let cluster = match (chosen(&self.cluster_bucket, bucket), chosen(&self.cluster_addr, address)) {
            (Some(bucket), Some(address)) => {
                Some(Cluster { bucket: bucket.trim_end_matches('/').to_owned(), address, advertised })
            }
            (None, None) if advertised.is_none() => None,
            _ => bail!("a node of a cluster needs both --cluster-bucket and --cluster-addr"),
        };
        let public_url = chosen(&self.public_url, PUBLIC_URL_SETTING).as_deref().map(origin).transpose()?;
        let is_on = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
        Ok(Choices {
            listen: socket_address(&chosen(&self.listen, LISTEN_SETTING).unwrap_or(LISTEN_DEFAULT.to_owned()))?,
            public_url,
            private_hosts: private_hosts(&self.allow_private, variables)?,
            trusted_proxies,
            rate_limit: rate_limit.context("--rate-limit is a whole number")?,
            cluster,
            keywords_only: self.keywords_only || setting(variables, "TOOLBOOTH_KEYWORDS_ONLY").is_some_and(is_on),
        })
    }
}
