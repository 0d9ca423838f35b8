//! A request, with its body read within the limit.

use std::cell::OnceCell;

use futures::StreamExt;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, limits::BODY_BYTES_MAX};
use url::Url;
use worker::{
    js_sys::Uint8Array,
    wasm_bindgen_futures::JsFuture,
    web_sys::{Headers, Request},
};

/// An oversized body is read this far and thrown away, so that its sender gets the refusal and not a reset.
const DISCARDED_BYTES_MAX: usize = 16 * BODY_BYTES_MAX;

pub struct Incoming {
    request: Request,
    /// Fetched on first use.
    headers: OnceCell<Headers>,
    /// HEAD reads as GET.
    pub method: String,
    pub url: Url,
    /// A fault here is reported only once the credential has been accepted.
    body: Result<Vec<u8>, ApiError>,
}

impl Incoming {
    pub async fn read(request: Request) -> worker::Result<Self> {
        let mut method = request.method();
        if method == "HEAD" {
            method = "GET".to_owned();
        }
        let mut incoming =
            Self { method, url: request.url().parse()?, body: Ok(Vec::new()), headers: OnceCell::new(), request };
        if incoming.method != "GET" {
            incoming.body = read_body(&incoming.request, incoming.header("content-length")).await;
        }
        Ok(incoming)
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get_or_init(|| self.request.headers()).get(name).ok().flatten()
    }

    pub fn bytes(&self) -> Result<&[u8], ApiError> {
        self.body.as_deref().map_err(ApiError::clone)
    }

    pub fn require_method(&self, method: &str) -> Result<(), ApiError> {
        if self.method == method {
            return Ok(());
        }
        let hint = Hint::new(HintCode::FixRequest, format!("Use {method}."));
        Err(ApiError::new(Code::MethodNotAllowed, "This route does not take that method.", hint)
            .with("allowed", [method]))
    }
}

async fn read_body(request: &Request, length: Option<String>) -> Result<Vec<u8>, ApiError> {
    let broken = || ApiError::invalid("body", "could not be read to its end");
    let too_large = || ApiError::too_large("The request body", BODY_BYTES_MAX);

    match length.and_then(|length| length.parse::<u64>().ok()) {
        Some(length) if length <= BODY_BYTES_MAX as u64 => {
            let bytes = JsFuture::from(request.array_buffer().map_err(|_| broken())?).await.map_err(|_| broken())?;
            return Ok(Uint8Array::new(&bytes).to_vec());
        }
        Some(length) if length > DISCARDED_BYTES_MAX as u64 => return Err(too_large()),
        _ => {}
    }
    let Ok(mut pieces) = worker::Request::from(Clone::clone(request)).stream() else { return Ok(Vec::new()) };
    let mut bytes = Vec::new();
    let mut length = 0usize;
    while let Some(piece) = pieces.next().await {
        if length > DISCARDED_BYTES_MAX {
            break;
        }
        let piece = piece.map_err(|_| broken())?;
        length = length.saturating_add(piece.len());
        if length <= BODY_BYTES_MAX {
            bytes.extend(piece);
        }
    }
    if length <= BODY_BYTES_MAX { Ok(bytes) } else { Err(too_large()) }
}
