//! A runtime, with the ways of waiting, logging and remembering that are built on it.

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    fmt::Display,
    pin::pin,
    rc::Rc,
};

use futures::future::{Either, select};
use serde_json::json;
use toolbooth_wire::{
    ApiError, Millis, SECOND_MS,
    limits::{KEY_PACKS_MAX, key_pack_name},
};
use url::Url;

use crate::{
    bytes::Body,
    http::{Exchange, Outgoing},
    runtime::{Runtime, Unanswered},
    timers::Timers,
};

/// What the requests and objects of one isolate share: a value of each type.
#[derive(Default)]
pub struct Locals {
    values: RefCell<BTreeMap<TypeId, Rc<dyn Any>>>,
    /// Goes up when the settings are changed in place.
    settings_version: Cell<u64>,
}

impl Locals {
    /// Has every `Env` of the isolate read its settings again.
    pub fn forget_settings(&self) {
        self.settings_version.update(|version| version.wrapping_add(1));
    }

    /// The isolate's own `T`.
    pub fn get<T: Default + 'static>(&self) -> Rc<T> {
        let mut values = self.values.borrow_mut();
        let value = values.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(T::default()));
        value.clone().downcast().unwrap_or_default()
    }
}

/// Their names are ours or the catalog's, so there are few to remember.
#[derive(Default)]
struct KnownSettings {
    version: Cell<u64>,
    values: RefCell<HashMap<String, Option<String>>>,
}

#[derive(Clone, derive_more::Deref)]
pub struct Env {
    #[deref]
    runtime: Rc<dyn Runtime>,
    locals: Rc<Locals>,
    settings: Rc<KnownSettings>,
    /// A timer belongs to the request or object that set it, so the isolate's own `Env` has none to share.
    timers: Option<Rc<Timers>>,
}

fn trimmed(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

impl Env {
    pub fn new(runtime: Rc<dyn Runtime>, locals: Rc<Locals>) -> Self {
        Self { runtime, locals, settings: Rc::default(), timers: None }
    }

    pub fn for_request(self) -> Self {
        Self { timers: Some(Rc::new(Timers::of_request())), ..self }
    }

    pub fn for_object(self) -> Self {
        Self { timers: Some(Rc::default()), ..self }
    }

    /// Even a sleep of no time lets other requests run.
    pub async fn sleep(&self, ms: i64) {
        match &self.timers {
            Some(timers) => timers.sleep(&*self.runtime, ms).await,
            None => self.runtime.sleep(ms).await,
        }
    }

    /// The isolate's own `T`.
    pub fn local<T: Default + 'static>(&self) -> Rc<T> {
        self.locals.get()
    }

    /// An empty value counts as unset.
    pub fn setting(&self, name: &str) -> Option<String> {
        let version = self.locals.settings_version.get();
        if self.settings.version.replace(version) != version {
            self.settings.values.take();
        }
        if let Some(known) = self.settings.values.borrow().get(name) {
            return known.clone();
        }
        let found = self.variable(name).and_then(trimmed).or_else(|| self.packed_key(name));
        self.settings.values.borrow_mut().insert(name.to_owned(), found.clone());
        found
    }

    /// A provider's key from the secrets that hold many, each as a JSON object.
    fn packed_key(&self, name: &str) -> Option<String> {
        if name.starts_with("TOOLBOOTH_") {
            return None;
        }
        (1..=KEY_PACKS_MAX).filter_map(|number| self.variable(&key_pack_name(number))).find_map(|pack| {
            let keys = serde_json::from_str::<serde_json::Value>(&pack);
            let keys = keys.map_err(|_| self.log_failure("setting_invalid", "a pack of keys is not JSON")).ok()?;
            let key = keys.get(name).filter(|key| key.is_string() || key.is_number() || key.is_boolean())?;
            trimmed(toolbooth_terms::price::case_name(key))
        })
    }

    pub fn random<const N: usize>(&self) -> Result<[u8; N], ApiError> {
        let mut bytes = [0; N];
        self.fill_random(&mut bytes).map_err(|fault| self.bug(fault))?;
        Ok(bytes)
    }

    /// `N` bytes, in hexadecimal.
    pub fn nonce<const N: usize>(&self) -> Result<String, ApiError> {
        self.random::<N>().map(hex::encode)
    }

    /// For bytes that may have to wait before they are sent.
    pub fn outside_wasm(&self, bytes: &[u8]) -> Body {
        let buffer = self.buffer(bytes.len());
        buffer.append(bytes);
        Body::Buffer(buffer)
    }

    pub fn log_failure(&self, event: &str, cause: impl Display) {
        self.log_error(&json!({"event": event, "cause": cause.to_string()}).to_string());
    }

    /// For what cannot happen unless the code is wrong. The caller gets only the id of the log's line.
    pub fn bug(&self, cause: impl Display) -> ApiError {
        let mut id = [0; 8];
        self.fill_random(&mut id).ok();
        let id = format!("err_{}", hex::encode(id));
        self.log_error(&json!({"event": "internal_error", "error_id": id, "cause": cause.to_string()}).to_string());
        ApiError::internal(&id)
    }

    /// `None` if `work` takes longer than `ms`, and then it is dropped.
    pub fn within<T>(&self, ms: i64, work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
        // A future can take kilobytes, and unboxed it would be stored twice and copied at each level.
        let work = Box::pin(work);
        async move {
            // Work that is done at once sets no timer.
            match select(work, pin!(self.sleep(ms))).await {
                Either::Left((value, _)) => Some(value),
                Either::Right(_) => None,
            }
        }
    }

    /// The way to wait for what another request does. A task that one woke would run in that request's I/O context,
    /// and fail.
    pub async fn poll_until<T>(
        &self,
        give_up_at: impl Fn() -> Millis,
        every_ms: i64,
        attempt: impl Fn() -> Option<T>,
    ) -> Option<T> {
        loop {
            let value = attempt();
            if value.is_some() || self.now() >= give_up_at() {
                return value;
            }
            self.sleep(every_ms).await;
        }
    }

    pub async fn send(&self, request: Outgoing) -> Result<Exchange, Unanswered> {
        let url = request.url.clone();
        let outcome = self.runtime.send(request).await;
        if matches!(outcome, Err(Unanswered::Forbidden)) {
            self.log_forbidden_address(&url);
        }
        outcome
    }

    /// Only the origin is logged, since the rest can hold a credential.
    pub fn log_forbidden_address(&self, url: &str) {
        let origin = Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let rule =
            "Only a provider's own address may be private or plain HTTP, and --allow-private must name its host.";
        self.log_failure("address_forbidden", format!("{origin} was not called. {rule}"));
    }

    /// The status and body of a reply that is wanted whole. `None` if it is longer than `bytes_max`, or is slow.
    pub async fn fetch_small(&self, request: Outgoing, bytes_max: usize) -> Option<(u16, Vec<u8>)> {
        const WAIT_MS: i64 = 10 * SECOND_MS;
        let fetching = async {
            let mut reply = self.send(request).await.ok()?;
            Some((reply.status, reply.body.read_up_to(bytes_max).await?))
        };
        self.within(WAIT_MS, fetching).await?
    }
}
