//! Large inputs and results, in R2. Bound directly, so that a JavaScript buffer is uploaded without a copy.

use futures::StreamExt;
use wasm_bindgen::prelude::*;
use worker::{
    Env, Error, Result,
    js_sys::{Array, Promise, Uint8Array},
};

use super::settled;

#[wasm_bindgen]
extern "C" {
    type RawBucket;
    #[wasm_bindgen(method, catch)]
    fn put(this: &RawBucket, key: &str, bytes: &JsValue) -> std::result::Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = createMultipartUpload)]
    fn create_upload(this: &RawBucket, key: &str) -> std::result::Result<Promise, JsValue>;

    #[wasm_bindgen(method, catch)]
    fn get(this: &RawBucket, key: &str) -> std::result::Result<Promise, JsValue>;

    type RawObject;
    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    fn array_buffer(this: &RawObject) -> std::result::Result<Promise, JsValue>;

    type RawUpload;
    #[wasm_bindgen(method, catch, js_name = uploadPart)]
    fn upload_part(this: &RawUpload, number: u32, bytes: &Uint8Array) -> std::result::Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn complete(this: &RawUpload, parts: &Array) -> std::result::Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn abort(this: &RawUpload) -> std::result::Result<Promise, JsValue>;
}

#[derive(Clone)]
pub struct Blobs(worker::Bucket);

pub struct Upload {
    raw: RawUpload,
    parts: Array,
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
        Ok(settled(self.raw().put(key, bytes)).await.map(drop)?)
    }

    /// The stream must be one whose length the runtime knows.
    pub async fn put_stream(&self, key: &str, stream: &worker::web_sys::ReadableStream) -> Result<()> {
        Ok(settled(self.raw().put(key, stream)).await.map(drop)?)
    }

    pub async fn begin_upload(&self, key: &str) -> Result<Upload> {
        Ok(Upload { raw: settled(self.raw().create_upload(key)).await?.unchecked_into(), parts: Array::new() })
    }

    pub async fn open(&self, key: &str) -> Result<worker::Object> {
        self.0.get(key).execute().await?.ok_or_else(missing)
    }

    pub async fn stream(
        &self,
        key: &str,
        part: Option<std::ops::Range<usize>>,
    ) -> Result<worker::web_sys::ReadableStream> {
        let mut request = self.0.get(key);
        if let Some(part) = part {
            request =
                request.range(worker::Range::OffsetWithLength { offset: part.start as u64, length: part.len() as u64 });
        }
        let object = request.execute().await?.ok_or_else(missing)?;
        match object.body().ok_or(Error::BodyUsed)?.response_body()? {
            worker::ResponseBody::Stream(stream) => Ok(stream),
            _ => Err(Error::BodyUsed),
        }
    }

    /// The bytes stay outside wasm memory, which never shrinks, until the caller is ready to use them.
    pub async fn read(&self, key: &str) -> Result<Uint8Array> {
        self.read_if_there(key).await?.ok_or_else(missing)
    }

    pub async fn read_if_there(&self, key: &str) -> Result<Option<Uint8Array>> {
        let object = settled(self.raw().get(key)).await?;
        if object.is_null() {
            return Ok(None);
        }
        Ok(Some(Uint8Array::new(&settled(object.unchecked_into::<RawObject>().array_buffer()).await?)))
    }

    /// For a blob so large that it should not be whole in JavaScript too.
    pub async fn read_into_wasm(&self, key: &str) -> Result<Vec<u8>> {
        let object = self.open(key).await?;
        let mut bytes = Vec::with_capacity(object.size() as usize);
        let mut pieces = object.body().ok_or(Error::BodyUsed)?.stream()?;
        while let Some(piece) = pieces.next().await {
            bytes.extend(piece?);
        }
        Ok(bytes)
    }

    /// The objects under a folder, and where to go on.
    pub async fn list(&self, folder: &str, cursor: Option<String>) -> Result<(Vec<worker::Object>, Option<String>)> {
        let mut request = self.0.list().prefix(folder);
        if let Some(cursor) = cursor {
            request = request.cursor(cursor);
        }
        let listed = request.execute().await?;
        Ok((listed.objects(), listed.cursor().filter(|_| listed.truncated())))
    }

    pub async fn has(&self, key: &str) -> Result<bool> {
        Ok(self.0.head(key).await?.is_some())
    }

    /// A key that ends in `/` stands for every key that starts with it.
    pub async fn delete(&self, keys: &[String]) -> Result<()> {
        let (folders, files): (Vec<&str>, Vec<&str>) =
            keys.iter().map(String::as_str).partition(|key| key.ends_with('/'));
        for folder in folders {
            self.delete_folder(folder).await?;
        }
        if files.is_empty() {
            return Ok(());
        }
        self.0.delete_multiple(files).await
    }

    async fn delete_folder(&self, folder: &str) -> Result<()> {
        loop {
            let listed = self.0.list().prefix(folder).execute().await?;
            let keys: Vec<String> = listed.objects().iter().map(worker::Object::key).collect();
            if !keys.is_empty() {
                self.0.delete_multiple(keys).await?;
            }
            if !listed.truncated() {
                return Ok(());
            }
        }
    }
}

impl Upload {
    pub async fn add(&self, bytes: &Uint8Array) -> Result<()> {
        self.parts.push(&settled(self.raw.upload_part(self.parts.length().saturating_add(1), bytes)).await?);
        Ok(())
    }

    pub async fn complete(&self) -> Result<()> {
        Ok(settled(self.raw.complete(&self.parts)).await.map(drop)?)
    }

    /// If this fails, R2 removes the parts after a week.
    pub async fn abort(self) {
        drop(settled(self.raw.abort()).await);
    }
}
