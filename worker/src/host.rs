//! The clock, and what the Worker was deployed with.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
    time::Duration,
};

use futures::FutureExt;
use include_dir::{Dir, include_dir};
use toolbooth_catalog::Catalog;
use toolbooth_objects::Roster;
use toolbooth_platform::{
    Buffer, Env, Fault, Locals, Pending,
    runtime::{Clock, Host},
};
use toolbooth_wire::{ApiError, Millis};
use wasm_bindgen::prelude::*;
use worker::{
    Delay,
    js_sys::{Date, JSON, Promise},
};

use crate::{
    js::{Workers, settled},
    stream::JsBuffer,
};

#[wasm_bindgen]
extern "C" {
    /// See `index.js` for these three.
    #[wasm_bindgen(js_namespace = globalThis, js_name = toolboothVariable)]
    fn variable(env: &JsValue, name: &str) -> JsValue;
    #[wasm_bindgen(js_namespace = globalThis, js_name = toolboothRelease)]
    fn release() -> String;
    #[wasm_bindgen(catch, js_namespace = globalThis, js_name = verifyToolboothSignature)]
    fn verify(key: &str, algorithm: &str, text: &str, signature: Vec<u8>) -> Result<Promise, JsValue>;

    type RateLimiter;
    #[wasm_bindgen(method, catch)]
    fn limit(this: &RateLimiter, options: &JsValue) -> Result<Promise, JsValue>;
    type RateOutcome;
    #[wasm_bindgen(method, getter)]
    fn success(this: &RateOutcome) -> bool;
}

thread_local! { static LOCALS: Rc<Locals> = Rc::default(); }

/// Some settings have been replaced.
#[wasm_bindgen(js_name = forgetSettings)]
pub fn forget_settings() {
    LOCALS.with(|locals| locals.forget_settings());
}

#[wasm_bindgen(js_name = runsToFinish)]
pub fn runs_to_finish() -> usize {
    LOCALS.with(|locals| locals.get::<Roster>().runs_to_finish(Millis(Date::now() as i64)))
}

/// A change of bindings can keep the isolate and give it another `env`. Objects may have their own.
pub fn env_of(js_env: JsValue) -> Env {
    const KEPT_MAX: usize = 8;
    thread_local! {
        static KNOWN: RefCell<Vec<(JsValue, Env)>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if let Some((_, env)) = known.iter().find(|(other, _)| *other == js_env) {
            return env.clone();
        }
        let env = Env::new(Rc::new(Workers::new(js_env.clone())), LOCALS.with(Rc::clone));
        known.truncate(KEPT_MAX);
        known.insert(0, (js_env, env.clone()));
        env
    })
}

impl Clock for Workers {
    fn now(&self) -> Millis {
        Millis(Date::now() as i64)
    }

    fn sleep(&self, ms: i64) -> Pending<'static, ()> {
        // A `Delay` wakes only the first waker that it sees, and `fetch` polls once with one that does nothing.
        // `shared` passes the wake on to the latest.
        Box::pin(Delay::from(Duration::from_millis(ms.max(0).unsigned_abs())).shared())
    }
}

impl Host for Workers {
    fn release(&self) -> String {
        thread_local! { static RELEASE: OnceCell<String> = const { OnceCell::new() }; }
        RELEASE.with(|known| known.get_or_init(release).clone())
    }

    fn catalog(&self) -> Result<Rc<Catalog>, ApiError> {
        crate::catalog::catalog()
    }

    fn asset(&self, path: &str) -> Option<&'static str> {
        static CONSOLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/console");
        match path.strip_prefix("console/") {
            Some(name) => CONSOLE.get_file(name)?.contents_utf8(),
            None => (path == "llms.txt").then_some(include_str!("../llms.txt")),
        }
    }

    /// TOML lets a variable be a number or boolean, which reads as its text.
    fn variable(&self, name: &str) -> Option<String> {
        let value = variable(&self.env, name);
        let is_scalar = value.as_f64().is_some() || value.as_bool().is_some();
        if is_scalar { JSON::stringify(&value).ok()?.as_string() } else { value.as_string() }
    }

    fn fill_random(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        getrandom::fill(bytes).map_err(|error| Fault(error.to_string()))
    }

    fn log(&self, line: &str) {
        worker::console_log!("{line}");
    }

    fn log_error(&self, line: &str) {
        worker::console_error!("{line}");
    }

    fn buffer(&self, capacity: usize) -> Rc<dyn Buffer> {
        Rc::new(JsBuffer::with_capacity(capacity))
    }

    fn is_within_rate(&self, limiter: &str, key: &dyn Fn() -> String) -> Pending<'_, Result<bool, Fault>> {
        let limiter: RateLimiter = self.binding(limiter);
        if limiter.is_undefined() {
            return Box::pin(async { Ok(true) });
        }
        let asked =
            JSON::parse(&serde_json::json!({"key": key()}).to_string()).and_then(|options| limiter.limit(&options));
        Box::pin(async { Ok(settled::<RateOutcome>(asked).await?.success()) })
    }

    fn is_signed(&self, key: &str, algorithm: &str, text: &str, signature: &[u8]) -> Pending<'_, bool> {
        let verdict = settled::<JsValue>(verify(key, algorithm, text, signature.to_vec()));
        Box::pin(verdict.map(|verdict| verdict.is_ok_and(|is_good| is_good == JsValue::TRUE)))
    }
}
