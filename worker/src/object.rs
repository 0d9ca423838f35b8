//! A Durable Object of any class. `index.js` names the classes.

use std::rc::Rc;

use toolbooth_objects::Object;
use toolbooth_platform::{
    Pending,
    runtime::{Background, ObjectState},
};
use toolbooth_sql::{Sql, SqlError};
use toolbooth_wire::Millis;
use wasm_bindgen::prelude::*;
use worker::{js_sys::Promise, wasm_bindgen_futures::future_to_promise, web_sys};

use crate::{
    host::env_of,
    inbound::{JsRequest, into_response},
    js::Context,
    sql::{ObjectSql, Storage},
};

struct State {
    context: Context,
    id: String,
    sql: Rc<ObjectSql>,
}

impl Background for State {
    fn spawn(&self, task: Pending<'static, ()>) {
        self.context.spawn(task);
    }
}

impl ObjectState for State {
    fn id(&self) -> String {
        self.id.clone()
    }

    fn sql(&self) -> Rc<dyn Sql> {
        self.sql.clone()
    }

    fn set_alarm(&self, at: Option<Millis>) -> Result<(), SqlError> {
        self.sql.set_alarm(at)
    }
}

#[wasm_bindgen]
pub struct DurableObject(Rc<Object>);

#[wasm_bindgen]
impl DurableObject {
    #[wasm_bindgen(constructor)]
    pub fn new(binding: &str, id: String, context: Context, storage: Storage, env: JsValue) -> Result<Self, JsValue> {
        let state = Rc::new(State { context, id, sql: Rc::new(ObjectSql::new(storage)) });
        Ok(Self(Rc::new(Object::open(binding, env_of(env), state).ok_or("there is no such class")?)))
    }

    pub fn fetch(&self, request: web_sys::Request) -> Promise {
        let object = self.0.clone();
        future_to_promise(async move { into_response(object.serve(&JsRequest::new(request)).await) })
    }

    pub fn alarm(&self) -> Promise {
        let object = self.0.clone();
        future_to_promise(async move {
            object.alarm().await;
            Ok(JsValue::UNDEFINED)
        })
    }
}
