//! R2. It is bound directly, so that a JavaScript buffer is uploaded without a copy.

use std::ops::Range;

use serde_json::{Value, json};
use toolbooth_platform::{
    Body, Fault, Pending,
    runtime::{Blob, Blobs, ListedBlob, Listing, Upload},
};
use toolbooth_wire::Millis;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Date, JSON, Promise};

use crate::{
    js::{Workers, fault, settled},
    stream::{Connection, JsStream, into_js},
};

#[wasm_bindgen]
extern "C" {
    type Bucket;
    #[wasm_bindgen(method, catch)]
    fn put(this: &Bucket, key: &str, body: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn get(this: &Bucket, key: &str, options: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &Bucket, options: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn delete(this: &Bucket, keys: Vec<String>) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = createMultipartUpload)]
    fn create_upload(this: &Bucket, key: &str) -> Result<Promise, JsValue>;

    type Stored;
    #[wasm_bindgen(method, getter)]
    fn key(this: &Stored) -> String;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Stored) -> f64;
    #[wasm_bindgen(method, getter)]
    fn uploaded(this: &Stored) -> Date;

    type Listed;
    #[wasm_bindgen(method, getter)]
    fn objects(this: &Listed) -> Vec<Stored>;
    #[wasm_bindgen(method, getter)]
    fn truncated(this: &Listed) -> bool;
    #[wasm_bindgen(method, getter)]
    fn cursor(this: &Listed) -> Option<String>;

    type Multipart;
    #[wasm_bindgen(method, catch, js_name = uploadPart)]
    fn upload_part(this: &Multipart, number: u32, body: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn complete(this: &Multipart, parts: &Array) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn abort(this: &Multipart) -> Result<Promise, JsValue>;
}

fn options(options: &Value) -> Result<JsValue, Fault> {
    JSON::parse(&options.to_string()).map_err(fault)
}

async fn done(call: Result<Promise, JsValue>) -> Result<(), Fault> {
    settled::<JsValue>(call).await.map(drop)
}

impl Workers {
    fn bucket(&self) -> Bucket {
        self.binding("PAYLOADS")
    }
}

impl Blobs for Workers {
    fn put_blob<'a>(&'a self, key: &'a str, body: Body) -> Pending<'a, Result<(), Fault>> {
        Box::pin(async { done(self.bucket().put(key, &into_js(body)?)).await })
    }

    fn find_blob<'a>(&'a self, key: &'a str, part: Option<Range<usize>>) -> Pending<'a, Result<Option<Blob>, Fault>> {
        Box::pin(async {
            let range = part.map_or(json!({}), |part| json!({"range": {"offset": part.start, "length": part.len()}}));
            let found: Stored = settled(self.bucket().get(key, &options(&range)?)).await?;
            let blob = || Blob { bytes: found.size() as usize, body: JsStream::of(&found, Connection::default()) };
            Ok((!found.is_null()).then(blob))
        })
    }

    fn begin_upload<'a>(&'a self, key: &'a str) -> Pending<'a, Result<Box<dyn Upload>, Fault>> {
        Box::pin(async {
            let multipart = settled(self.bucket().create_upload(key)).await?;
            Ok(Box::new(Parts { multipart, stored: Array::new() }) as Box<dyn Upload>)
        })
    }

    fn list_blobs<'a>(&'a self, prefix: &'a str, cursor: Option<String>) -> Pending<'a, Result<Listing, Fault>> {
        Box::pin(async move {
            let asked = cursor.map_or(json!({"prefix": prefix}), |cursor| json!({"prefix": prefix, "cursor": cursor}));
            let listed: Listed = settled(self.bucket().list(&options(&asked)?)).await?;
            let blob = |stored: Stored| ListedBlob {
                key: stored.key(),
                bytes: stored.size() as u64,
                stored_at: Millis(stored.uploaded().get_time() as i64),
            };
            Ok((listed.objects().into_iter().map(blob).collect(), listed.cursor().filter(|_| listed.truncated())))
        })
    }

    fn delete_blobs(&self, keys: Vec<String>) -> Pending<'_, Result<(), Fault>> {
        Box::pin(async { done(self.bucket().delete(keys)).await })
    }
}

struct Parts {
    multipart: Multipart,
    stored: Array,
}

impl Upload for Parts {
    fn add(&self, part: Body) -> Pending<'_, Result<(), Fault>> {
        Box::pin(async {
            let number = self.stored.length().saturating_add(1);
            self.stored.push(&settled::<JsValue>(self.multipart.upload_part(number, &into_js(part)?)).await?);
            Ok(())
        })
    }

    fn complete(&self) -> Pending<'_, Result<(), Fault>> {
        Box::pin(async { done(self.multipart.complete(&self.stored)).await })
    }

    fn abort(&self) -> Pending<'_, Result<(), Fault>> {
        Box::pin(async { done(self.multipart.abort()).await })
    }
}
