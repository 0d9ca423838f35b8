//! Requests to the outside. Redirects are never followed here.

use wasm_bindgen::prelude::*;
use worker::{
    js_sys::{Array, Error, Promise, Uint8Array},
    wasm_bindgen_futures::JsFuture,
    web_sys::{AbortController, Headers, RequestCache, RequestInit, RequestRedirect, Response},
};

use super::{settled, stream::Pieces, within};

/// Wasm memory never shrinks, and every reply under way has a few copies of its current piece.
const PIECE_BYTES_MAX: u32 = 32 * 1024;
const REFUSAL_MS_MAX: i64 = 1_000;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    fn fetch(url: &str, init: &RequestInit) -> Result<Promise, JsValue>;

    /// See `index.js`.
    #[wasm_bindgen(catch, js_namespace = globalThis, js_name = joinToolboothBody)]
    fn join_body(parts: &Array, length: f64) -> Result<JsValue, JsValue>;

    /// See `index.js`.
    #[wasm_bindgen(catch, js_namespace = globalThis, js_name = isToolboothPeerListening)]
    fn is_listening(url: &str) -> Result<Promise, JsValue>;
}

/// A request's body, outside wasm memory.
pub struct OutgoingBody(JsValue);

impl From<Vec<u8>> for OutgoingBody {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Uint8Array::from(bytes.as_slice()).into())
    }
}

impl OutgoingBody {
    /// `parts` are byte arrays and streams, which come to exactly `length` bytes.
    pub fn joined(parts: &Array, length: u64) -> Result<Self, Failed> {
        Ok(Self(join_body(parts, length as f64)?))
    }
}

/// Dropping it closes the connection, unless the reply was read to its end.
pub struct HttpExchange {
    abort: Option<AbortController>,
    response: Option<Response>,
    reader: Option<Pieces>,
    /// What the runtime has handed over and [`HttpExchange::read`] has not.
    unread: Option<Uint8Array>,
}

/// The runtime's error is left out, because it can quote a URL that holds a credential.
pub struct Failed {
    /// The runtime has said that it made no connection.
    never_connected: bool,
}

impl From<JsValue> for Failed {
    fn from(error: JsValue) -> Self {
        let message = error.dyn_ref::<Error>().map(|error| String::from(error.message())).unwrap_or_default();
        let was_connected = ["connection lost", "invalid HTTP response"].iter().any(|words| message.contains(words));
        Self { never_connected: !was_connected }
    }
}

impl Failed {
    /// The runtime has the same error for a connection that was refused and for one that was closed after the request.
    /// A refusal comes at once, and comes again.
    pub async fn may_have_arrived(&self, url: &str, elapsed_ms: i64) -> bool {
        if self.never_connected {
            return false;
        }
        elapsed_ms >= REFUSAL_MS_MAX
            || within(REFUSAL_MS_MAX, settled(is_listening(url))).await.is_some_and(|heard| heard == Ok(JsValue::TRUE))
    }
}

impl HttpExchange {
    pub async fn send<N: AsRef<str>>(
        method: &str,
        url: &str,
        headers: &[(N, String)],
        body: Option<OutgoingBody>,
    ) -> Result<Self, Failed> {
        let init = RequestInit::new();
        let abort = AbortController::new()?;
        let all = Headers::new()?;
        headers.iter().try_for_each(|(name, value)| all.set(name.as_ref(), value))?;
        init.set_method(method);
        init.set_headers(&all);
        init.set_redirect(RequestRedirect::Manual);
        // A paid reply must come from the provider, and must not be kept for another caller.
        init.set_cache(RequestCache::NoStore);
        init.set_signal(Some(&abort.signal()));
        if let Some(OutgoingBody(body)) = body {
            init.set_body(&body);
        }
        let mut exchange = Self { abort: Some(abort), response: None, reader: None, unread: None };
        let response: Response = JsFuture::from(fetch(url, &init)?).await?.unchecked_into();
        exchange.reader = response.body().map(|body| Pieces::of(&body));
        exchange.response = Some(response);
        Ok(exchange)
    }

    pub fn status(&self) -> u16 {
        self.response.as_ref().map_or(0, Response::status)
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.response.as_ref()?.headers().get(name).ok()?
    }

    /// The whole body. `None` if it is longer, or breaks off.
    pub async fn read_up_to(&mut self, bytes_max: usize) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(piece) = self.read().await.ok()? {
            body.extend(piece);
            if body.len() > bytes_max {
                return None;
            }
        }
        Some(body)
    }

    /// The next piece of the body.
    pub async fn read(&mut self) -> Result<Option<Vec<u8>>, Failed> {
        let piece = match (self.unread.take(), &self.reader) {
            (None, Some(reader)) => reader.next().await?,
            (unread, _) => unread,
        };
        let Some(piece) = piece else {
            self.abort = None;
            return Ok(None);
        };
        let length = piece.length();
        if length <= PIECE_BYTES_MAX {
            return Ok(Some(piece.to_vec()));
        }
        self.unread = Some(piece.subarray(PIECE_BYTES_MAX, length));
        Ok(Some(piece.subarray(0, PIECE_BYTES_MAX).to_vec()))
    }
}

impl Drop for HttpExchange {
    fn drop(&mut self) {
        self.abort.iter().for_each(AbortController::abort);
    }
}

/// A request whose reply is small, and wanted whole. `None` if it is longer than `bytes_max`, or does not come in time.
pub async fn fetch_small(
    method: &str,
    url: &str,
    headers: &[(&str, String)],
    body: Option<&str>,
    bytes_max: usize,
) -> Option<(u16, Vec<u8>)> {
    const WAIT_MS: i64 = 10_000;
    let exchange = async {
        let body = body.map(|text| text.as_bytes().to_vec().into());
        let mut reply = HttpExchange::send(method, url, headers, body).await.ok()?;
        Some((reply.status(), reply.read_up_to(bytes_max).await?))
    };
    within(WAIT_MS, exchange).await?
}
