//! Large inputs and results, in R2. Bound directly, so that a JavaScript buffer is uploaded without a copy.

use wasm_bindgen::prelude::*;
use worker::{
    Env, Error, Result,
    js_sys::{Array, Uint8Array},
    wasm_bindgen_futures,
};

#[wasm_bindgen]
extern "C" {
    type RawBucket;
    #[wasm_bindgen(method, catch)]
    async fn put(this: &RawBucket, key: &str, bytes: &Uint8Array) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = createMultipartUpload)]
    async fn create_upload(this: &RawBucket, key: &str) -> std::result::Result<JsValue, JsValue>;

    #[wasm_bindgen(method, catch)]
    async fn get(this: &RawBucket, key: &str) -> std::result::Result<JsValue, JsValue>;

    type RawObject;
    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    async fn array_buffer(this: &RawObject) -> std::result::Result<JsValue, JsValue>;

    type RawUpload;
    #[wasm_bindgen(method, catch, js_name = uploadPart)]
    async fn upload_part(this: &RawUpload, number: u32, bytes: &Uint8Array) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn complete(this: &RawUpload, parts: &Array) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn abort(this: &RawUpload) -> std::result::Result<JsValue, JsValue>;
}

pub struct Blobs(worker::Bucket);

pub struct Upload {
    raw: RawUpload,
    parts: Array,
    completed: bool,
}

fn missing() -> Error {
    Error::RustError("the object is missing".to_owned())
}

impl Blobs {
    /// Without the binding, each use fails.
    pub fn of(env: &Env) -> Self {
        Self(super::settings::binding(env, "PAYLOADS").0.unchecked_into())
    }

    fn raw(&self) -> &RawBucket {
        self.0.as_ref().unchecked_ref()
    }

    pub async fn put(&self, key: &str, bytes: &Uint8Array) -> Result<()> {
        Ok(self.raw().put(key, bytes).await.map(drop)?)
    }

    pub async fn begin_upload(&self, key: &str) -> Result<Upload> {
        Ok(Upload { raw: self.raw().create_upload(key).await?.unchecked_into(), parts: Array::new(), completed: false })
    }

    pub async fn open(&self, key: &str) -> Result<worker::Object> {
        self.0.get(key).execute().await?.ok_or_else(missing)
    }

    /// The bytes stay outside wasm memory, which never shrinks, until the caller is ready to use them.
    pub async fn read(&self, key: &str) -> Result<Uint8Array> {
        let object = self.raw().get(key).await?;
        if object.is_null() {
            return Err(missing());
        }
        Ok(Uint8Array::new(&object.unchecked_into::<RawObject>().array_buffer().await?))
    }

    pub async fn delete(&self, keys: &[String]) -> Result<()> {
        self.0.delete_multiple(keys.iter().map(String::as_str).collect()).await
    }
}

impl Upload {
    pub async fn add(&self, bytes: &Uint8Array) -> Result<()> {
        self.parts.push(&self.raw.upload_part(self.parts.length().saturating_add(1), bytes).await?);
        Ok(())
    }

    pub async fn complete(mut self) -> Result<()> {
        self.raw.complete(&self.parts).await?;
        self.completed = true;
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if !self.completed {
            // If this fails too, R2 removes the parts after a week.
            let raw: RawUpload = JsValue::clone(&self.raw).unchecked_into();
            wasm_bindgen_futures::spawn_local(async move { drop(raw.abort().await) });
        }
    }
}
