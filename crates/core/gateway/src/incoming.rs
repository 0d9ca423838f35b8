//! A request that has come to the edge.

use std::cell::{Cell, RefCell};

use toolbooth_oauth::is_loopback;
use toolbooth_platform::{Env, Request, Stream};
use toolbooth_wire::{
    ApiError, SECOND_MS,
    limits::BODY_BYTES_MAX,
    proxies::{LISTEN_SETTING, PUBLIC_URL_SETTING},
    routes::wrong_method,
};
use url::Url;

/// A refused body is read this far and thrown away, so that its caller gets the refusal and not a reset.
const DISCARDED_BYTES_MAX: u64 = 16 * BODY_BYTES_MAX as u64;
const DISCARD_MS: i64 = 5 * SECOND_MS;

pub struct Incoming {
    request: Box<dyn Request>,
    /// HEAD reads as GET.
    pub method: String,
    /// At the gateway's public address.
    pub url: Url,
    is_body_untaken: Cell<bool>,
    /// What is left of a body that was refused halfway.
    rest: RefCell<Option<Box<dyn Stream>>>,
}

/// On a node, anyone can send any `Host`, and links that other people follow are made from it. So there it is believed
/// only if it names the machine itself.
fn public_form(env: &Env, url: Url) -> Result<Url, url::ParseError> {
    let own_socket =
        || env.setting(LISTEN_SETTING).filter(|_| !is_loopback(&url)).map(|address| format!("http://{address}"));
    let Some(origin) = env.setting(PUBLIC_URL_SETTING).or_else(own_socket) else { return Ok(url) };
    let mut public: Url = origin.parse()?;
    public.set_path(url.path());
    public.set_query(url.query());
    Ok(public)
}

impl Incoming {
    pub fn new(env: &Env, request: Box<dyn Request>) -> Result<Self, url::ParseError> {
        let method = Some(request.method()).filter(|method| method != "HEAD").unwrap_or_else(|| "GET".to_owned());
        let is_body_untaken = Cell::new(method != "GET");
        let url = public_form(env, request.url().parse()?)?;
        Ok(Self { url, method, is_body_untaken, rest: RefCell::default(), request })
    }

    pub fn raw(&self) -> &dyn Request {
        &*self.request
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.request.header(name)
    }

    pub fn require_method(&self, method: &str) -> Result<(), ApiError> {
        if self.method == method { Ok(()) } else { Err(wrong_method(&[method])) }
    }

    /// It can be taken once.
    pub fn take_body(&self) -> Box<dyn Stream> {
        self.is_body_untaken.set(false);
        self.request.body()
    }

    pub fn discard_later(&self, rest: Box<dyn Stream>) {
        self.rest.replace(Some(rest));
    }

    pub async fn discard_unread_body(&self, env: &Env) {
        let unread = if self.is_body_untaken.get() { Some(self.take_body()) } else { self.rest.take() };
        let Some(mut body) = unread.filter(|_| self.request.announced_bytes() <= Some(DISCARDED_BYTES_MAX)) else {
            return;
        };
        let discarding = async {
            let mut discarded = 0u64;
            while discarded <= DISCARDED_BYTES_MAX
                && let Ok(Some(piece)) = body.read().await
            {
                discarded = discarded.saturating_add(piece.len() as u64);
            }
        };
        env.within(DISCARD_MS, discarding).await;
    }
}
