//! Reads and deletes the blobs in object storage.

use std::ops::Range;

use toolbooth_wire::SECOND_MS;

use crate::{bytes::Fault, env::Env, runtime::Blob};

const STORAGE_MS: i64 = 15 * SECOND_MS;

impl Env {
    /// Gives a request to storage its deadline. `None` if it fails, which is logged.
    pub async fn try_storage<T>(&self, request: impl Future<Output = Result<T, Fault>>) -> Option<T> {
        let outcome = self.within(STORAGE_MS, request).await.unwrap_or_else(|| Err(Fault("it timed out".to_owned())));
        outcome.map_err(|fault| self.log_failure("payload_storage_failed", fault)).ok()
    }

    pub async fn open_blob(&self, key: &str, part: Option<Range<usize>>) -> Result<Blob, Fault> {
        self.find_blob(key, part).await?.ok_or_else(|| Fault(format!("{key} is missing")))
    }

    /// The bytes enter wasm memory only when all have come.
    pub async fn read_blob(&self, key: &str) -> Result<Vec<u8>, Fault> {
        Ok(self.open_blob(key, None).await?.body.read_whole().await?.to_vec())
    }

    /// For a blob so large that it should not be whole in the runtime's memory too.
    pub async fn read_blob_in_pieces(&self, key: &str) -> Result<Vec<u8>, Fault> {
        let mut blob = self.open_blob(key, None).await?;
        let mut bytes = Vec::with_capacity(blob.bytes);
        while let Some(piece) = blob.body.read().await? {
            bytes.extend(piece);
        }
        Ok(bytes)
    }

    /// A key that ends in `/` stands for every key that starts with it.
    pub async fn delete(&self, keys: &[String]) -> Result<(), Fault> {
        let (folders, files): (Vec<String>, Vec<String>) = keys.iter().cloned().partition(|key| key.ends_with('/'));
        for folder in folders {
            self.delete_folder(&folder).await?;
        }
        if files.is_empty() { Ok(()) } else { self.delete_blobs(files).await }
    }

    async fn delete_folder(&self, folder: &str) -> Result<(), Fault> {
        loop {
            let (blobs, more) = self.list_blobs(folder, None).await?;
            if !blobs.is_empty() {
                self.delete_blobs(blobs.into_iter().map(|blob| blob.key).collect()).await?;
            }
            if more.is_none() {
                return Ok(());
            }
        }
    }
}
