//! Requests to the outside, and to Durable Objects. The `worker` crate's wrappers copy each request, and read each
//! reply as a stream.

use std::any::Any;

use toolbooth_platform::{
    Exchange, Fault, Network, Outgoing, Pending, Request,
    runtime::{Address, Http, Objects, Unanswered},
};
use wasm_bindgen::prelude::*;
use worker::{
    js_sys::{Array, JSON, Promise},
    web_sys::{AbortController, AbortSignal, Headers, RequestCache, RequestInit, RequestRedirect, Response},
};

use crate::{
    headers::JsHeaders,
    inbound::JsRequest,
    js::{Workers, fault, settled},
    stream::{Connection, JsStream, into_js},
};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    fn fetch(url: &str, init: &RequestInit) -> Result<Promise, JsValue>;
    /// See `index.js`.
    #[wasm_bindgen(catch, js_namespace = globalThis, js_name = isToolboothPeerListening)]
    fn is_listening(url: &str, network: Option<Fetcher>) -> Result<Promise, JsValue>;

    type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    fn get_by_name(this: &Namespace, name: &str, options: &JsValue) -> Result<Fetcher, JsValue>;
    /// An object, or a network.
    type Fetcher;
    #[wasm_bindgen(method, catch, js_name = fetch)]
    fn fetch_from(this: &Fetcher, url: &str, init: &RequestInit) -> Result<Promise, JsValue>;
}

fn connect(init: &RequestInit) -> Result<Connection, Fault> {
    let controller = AbortController::new().map_err(fault)?;
    init.set_signal(Some(&controller.signal()));
    Ok(Connection(Some(controller)))
}

fn exchange(response: Response, connection: Connection) -> Exchange {
    let body = JsStream::of(&response, connection);
    let headers = JsHeaders::of(&response);
    Exchange { status: response.status(), headers: Box::new(move |name| headers.get(name)), body }
}

/// `None` is the global `fetch`.
fn fetcher_for(workers: &Workers, network: Network) -> Option<Fetcher> {
    (network == Network::Private).then(|| workers.binding("PRIVATE_NETWORK"))
}

async fn send(
    workers: &Workers,
    Outgoing { method, url, headers, body, network }: Outgoing,
) -> Result<Exchange, Fault> {
    let init = RequestInit::new();
    let all = Headers::new().map_err(fault)?;
    headers.iter().try_for_each(|(name, value)| all.set(name, value)).map_err(fault)?;
    init.set_method(&method);
    init.set_headers(&all);
    init.set_redirect(RequestRedirect::Manual);
    // A paid reply must come from the provider, and must not be kept for another caller.
    init.set_cache(RequestCache::NoStore);
    init.set_body(&into_js(body)?);
    let connection = connect(&init)?;
    let fetching = match fetcher_for(workers, network) {
        Some(fetcher) => fetcher.fetch_from(&url, &init),
        None => fetch(&url, &init),
    };
    Ok(exchange(settled(fetching).await?, connection))
}

impl Http for Workers {
    fn send(&self, request: Outgoing) -> Pending<'_, Result<Exchange, Unanswered>> {
        Box::pin(async { send(self, request).await.map_err(|fault| Unanswered::of_workerd(&fault)) })
    }

    fn is_listening<'a>(&'a self, url: &'a str, network: Network) -> Pending<'a, bool> {
        Box::pin(async move { settled::<JsValue>(is_listening(url, fetcher_for(self, network))).await.is_ok() })
    }
}

impl Objects for Workers {
    fn post<'a>(
        &'a self,
        to: Address,
        url: String,
        message: String,
        caller: Option<&'a dyn Request>,
    ) -> Pending<'a, Result<Exchange, Fault>> {
        Box::pin(async move {
            let options = match to.location {
                Some(hint) => JSON::parse(&serde_json::json!({"locationHint": hint}).to_string()).map_err(fault)?,
                None => JsValue::UNDEFINED,
            };
            let stub = self.binding::<Namespace>(to.binding).get_by_name(&to.name, &options).map_err(fault)?;
            let init = RequestInit::new();
            init.set_method("POST");
            init.set_body(&into_js(message.into())?);
            let connection = match caller.and_then(|caller| (caller as &dyn Any).downcast_ref::<JsRequest>()) {
                None => connect(&init)?,
                // The runtime would ignore a request's own signal on an outgoing call.
                Some(caller) => {
                    init.set_signal(Some(&AbortSignal::any(&Array::of1(&caller.signal()))));
                    Connection::default()
                }
            };
            Ok(exchange(settled(stub.fetch_from(&url, &init)).await?, connection))
        })
    }
}
