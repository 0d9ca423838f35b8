//! A request that has come in, and its response.

use std::{cell::RefCell, net::SocketAddr, rc::Rc};

use toolbooth_platform::{Body, Header, Request, Response, Stream};
use wasm_bindgen::prelude::*;
use worker::{
    js_sys::Reflect,
    web_sys::{self, AbortSignal, Headers, ResponseInit},
};

use crate::{
    headers::JsHeaders,
    js::constant,
    stream::{Connection, JsStream, into_js},
};

/// Those that have only a few values.
const USUAL_HEADERS: [&str; 5] = [
    "content-type",
    "cache-control",
    "x-content-type-options",
    "access-control-allow-origin",
    "access-control-expose-headers",
];

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Response, extends = web_sys::Response)]
    type JsResponse;
    /// The runtime copies the bytes out of wasm memory before it returns.
    #[wasm_bindgen(constructor, catch, js_class = "Response")]
    fn of_bytes(body: &[u8], init: &ResponseInit) -> Result<JsResponse, JsValue>;
    #[wasm_bindgen(constructor, catch, js_class = "Response")]
    fn of(body: &JsValue, init: &ResponseInit) -> Result<JsResponse, JsValue>;
}

pub struct JsRequest {
    request: web_sys::Request,
    headers: JsHeaders,
}

impl JsRequest {
    pub fn new(request: web_sys::Request) -> Self {
        Self { headers: JsHeaders::of(&request), request }
    }

    pub fn signal(&self) -> AbortSignal {
        self.request.signal()
    }
}

impl Request for JsRequest {
    fn method(&self) -> String {
        self.request.method()
    }

    fn url(&self) -> String {
        self.request.url()
    }

    fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name)
    }

    fn body(&self) -> Box<dyn Stream> {
        JsStream::of(&self.request, Connection::default())
    }

    fn has_hung_up(&self) -> bool {
        self.signal().aborted()
    }

    fn peer(&self) -> Option<SocketAddr> {
        let about = Reflect::get(&self.request, &constant("cf")).ok()?;
        Reflect::get(&about, &constant("clientIp")).ok()?.as_string()?.parse().ok()
    }
}

pub fn into_response(Response { status, headers, body }: Response) -> Result<JsValue, JsValue> {
    let (usual, own): (Vec<_>, Vec<_>) = headers.into_iter().partition(|(name, _)| USUAL_HEADERS.contains(name));
    let init = response_init(status, usual)?;
    let response = match body {
        Body::Bytes(bytes) => JsResponse::of_bytes(&bytes, &init)?,
        other => JsResponse::of(&into_js(other).map_err(|fault| fault.0)?, &init)?,
    };
    own.iter().try_for_each(|(name, value)| response.headers().append(name, value))?;
    Ok(response.into())
}

/// Each string that crosses into JavaScript costs about as much as a small reply, so the usual sets cross once.
fn response_init(status: u16, headers: Vec<Header>) -> Result<Rc<ResponseInit>, JsValue> {
    const KEPT_MAX: usize = 32;
    type Kept = (u16, Vec<Header>, Rc<ResponseInit>);
    thread_local! { static KEPT: RefCell<Vec<Kept>> = RefCell::default(); }
    KEPT.with_borrow_mut(|kept| {
        if let Some((.., init)) = kept.iter().find(|(known, all, _)| *known == status && *all == headers) {
            return Ok(init.clone());
        }
        let init = Rc::new(ResponseInit::new());
        let all = Headers::new()?;
        headers.iter().try_for_each(|(name, value)| all.append(name, value))?;
        init.set_status(status);
        init.set_headers(&all);
        kept.truncate(KEPT_MAX);
        kept.push((status, headers, init.clone()));
        Ok(init)
    })
}
