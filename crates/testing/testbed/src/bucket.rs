//! Object storage.

use std::{cell::RefCell, collections::BTreeMap, ops::Range, rc::Rc};

use toolbooth_platform::{
    Body, Fault, Pending,
    runtime::{Blob, ListedBlob, Listing, Upload},
};

use crate::{
    bytes::{into_bytes, into_stream},
    outside::{BlobUse, Outside},
    scheduler::Scheduler,
};

/// R2's smallest, for all but the last.
const PART_BYTES_MIN: usize = 5 * 1024 * 1024;

pub struct Bucket {
    pub blobs: RefCell<BTreeMap<String, Vec<u8>>>,
    pub scheduler: Rc<Scheduler>,
    pub outside: Rc<dyn Outside>,
}

impl Bucket {
    async fn reach(&self, usage: BlobUse, key: &str) -> Result<(), Fault> {
        let (delay_ms, works) = self.outside.use_blob(usage, key);
        if delay_ms > 0 {
            self.scheduler.sleep(delay_ms).await;
        }
        if works { Ok(()) } else { Err(Fault("the bucket is down".to_owned())) }
    }

    pub async fn put(&self, key: &str, body: Body) -> Result<(), Fault> {
        let bytes = into_bytes(body).await?;
        self.reach(BlobUse::Put, key).await?;
        self.blobs.borrow_mut().insert(key.to_owned(), bytes);
        Ok(())
    }

    pub async fn find(&self, key: &str, part: Option<Range<usize>>) -> Result<Option<Blob>, Fault> {
        self.reach(BlobUse::Read, key).await?;
        let blob = |bytes: &Vec<u8>| Blob {
            bytes: bytes.len(),
            body: into_stream(Body::Bytes(bytes[part.unwrap_or(0..bytes.len())].to_vec())),
        };
        Ok(self.blobs.borrow().get(key).map(blob))
    }

    pub fn list(&self, prefix: &str) -> Listing {
        let blobs = self.blobs.borrow();
        let listed = blobs.iter().filter(|(key, _)| key.starts_with(prefix));
        let stored_at = self.scheduler.now();
        (
            listed.map(|(key, bytes)| ListedBlob { key: key.clone(), bytes: bytes.len() as u64, stored_at }).collect(),
            None,
        )
    }

    pub async fn delete(&self, keys: Vec<String>) -> Result<(), Fault> {
        self.reach(BlobUse::Delete, &keys[0]).await?;
        self.blobs.borrow_mut().retain(|key, _| !keys.contains(key));
        Ok(())
    }
}

pub struct Parts {
    pub bucket: Rc<Bucket>,
    pub key: String,
    pub parts: RefCell<Vec<Vec<u8>>>,
}

impl Upload for Parts {
    fn add(&self, part: Body) -> Pending<'_, Result<(), Fault>> {
        Box::pin(async {
            let bytes = into_bytes(part).await?;
            self.bucket.reach(BlobUse::Put, &self.key).await?;
            self.parts.borrow_mut().push(bytes);
            Ok(())
        })
    }

    fn complete(&self) -> Pending<'_, Result<(), Fault>> {
        let parts = self.parts.take();
        assert!(parts.iter().rev().skip(1).all(|part| part.len() >= PART_BYTES_MIN), "a part is too small");
        Box::pin(self.bucket.put(&self.key, Body::Bytes(parts.concat())))
    }

    fn abort(&self) -> Pending<'_, Result<(), Fault>> {
        Box::pin(async { Ok(()) })
    }
}
