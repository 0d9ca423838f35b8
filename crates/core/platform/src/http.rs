//! Requests and responses, both those that come in and those that go out.

use std::{any::Any, borrow::Cow, net::SocketAddr};

use toolbooth_terms::network::Network;

use crate::bytes::{Body, Stream};

pub type Header = (&'static str, Cow<'static, str>);

/// One that has come in, to the edge or to an object.
pub trait Request: Any {
    fn method(&self) -> String;
    fn url(&self) -> String;
    fn header(&self, name: &str) -> Option<String>;
    /// It may be asked for once.
    fn body(&self) -> Box<dyn Stream>;
    fn has_hung_up(&self) -> bool;
    /// The other end of its connection, where the runtime says. Cloudflare does not.
    fn peer(&self) -> Option<SocketAddr>;
}

impl dyn Request {
    pub fn announced_bytes(&self) -> Option<u64> {
        self.header("content-length")?.parse().ok()
    }
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<Header>,
    pub body: Body,
}

pub struct Outgoing {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Body,
    pub network: Network,
}

impl Outgoing {
    /// For the public network.
    pub fn new(method: &str, url: &str, headers: &[(impl AsRef<str>, String)], body: Option<Body>) -> Self {
        let headers = headers.iter().map(|(name, value)| (name.as_ref().to_owned(), value.clone())).collect();
        let body = body.unwrap_or(Body::Empty);
        Self { method: method.to_owned(), url: url.to_owned(), headers, body, network: Network::Public }
    }

    pub fn on(self, network: Network) -> Self {
        Self { network, ..self }
    }
}

type Headers = Box<dyn Fn(&str) -> Option<String>>;

/// The answer to an outgoing request, whose headers have come.
pub struct Exchange {
    pub status: u16,
    pub headers: Headers,
    pub body: Box<dyn Stream>,
}

impl Exchange {
    pub fn header(&self, name: &str) -> Option<String> {
        (self.headers)(name)
    }
}
