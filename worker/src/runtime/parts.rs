//! Uploads a large reply to R2. R2 needs each part's length in advance and a reply's is not known, so a part is
//! gathered in one of a few buffers that the whole isolate shares.

use std::{cell::Cell, rc::Rc};

use toolbooth_wire::Millis;
use worker::{Result, js_sys::Uint8Array};

use super::{
    blobs::{Blobs, Upload},
    now,
    pool::{Pool, lease},
    stalls::watched,
    tidying::Tidying,
};

/// R2's smallest. Every part but the last must be the same size.
const PART_BYTES: u32 = 5 * 1024 * 1024;
/// If no buffer has gained a stride in this time, their providers are taken to have stalled.
const STALLED_MS: i64 = 1_500;
const STRIDE_BYTES: u32 = 256 * 1024;
/// The same while a buffer waits for R2.
const UPLOAD_MS: i64 = 15_000;

thread_local! {
    /// A provider that stalls can keep one of these until its deadline.
    static STREAMING: Pool<Uint8Array> = const { Pool::new(2) };
    static STALLED_AT: Cell<Millis> = const { Cell::new(Millis(0)) };
    /// This one is only for replies that have arrived in full, so no provider can hold it up.
    static JOINING: Pool<Uint8Array> = const { Pool::new(1) };
}

#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub blobs: &'a Blobs,
    pub key: &'a str,
    pub deadline: Millis,
    pub tidying: &'a Tidying,
}

pub struct Parts<'a> {
    to: Destination<'a>,
    buffer: Rc<Uint8Array>,
    filled: u32,
    upload: Option<Upload>,
}

fn new_buffer() -> Uint8Array {
    Uint8Array::new_with_length(PART_BYTES)
}

fn expect_progress(within_ms: i64) {
    STALLED_AT.set(now().plus(within_ms));
}

async fn uploading<T>(request: impl Future<Output = T>) -> T {
    expect_progress(UPLOAD_MS);
    let outcome = watched(request).await;
    expect_progress(STALLED_MS);
    outcome
}

impl<'a> Parts<'a> {
    /// It waits while the queue moves, for at most a quarter of the time that is left.
    pub async fn for_streaming(to: Destination<'a>) -> Option<Self> {
        let latest = now().plus(to.deadline.since(now()) / 4);
        let give_up_at = || STALLED_AT.get().min(latest);
        let buffer = lease(&STREAMING, give_up_at, to.deadline, new_buffer).await?;
        expect_progress(STALLED_MS);
        Some(Self { to, buffer, filled: 0, upload: None })
    }

    pub async fn for_joining(to: Destination<'a>) -> Option<Self> {
        let buffer = lease(&JOINING, || to.deadline, to.deadline, new_buffer).await?;
        Some(Self { to, buffer, filled: 0, upload: None })
    }

    pub async fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            if self.filled == PART_BYTES {
                uploading(self.upload_buffer()).await?;
            }
            let room = PART_BYTES.saturating_sub(self.filled) as usize;
            let (fits, rest) = bytes.split_at_checked(room).unwrap_or((bytes, &[]));
            let end = self.filled.saturating_add(fits.len() as u32);
            self.buffer.subarray(self.filled, end).copy_from(fits);
            if end / STRIDE_BYTES > self.filled / STRIDE_BYTES {
                STALLED_AT.set(STALLED_AT.get().max(now().plus(STALLED_MS)));
            }
            self.filled = end;
            bytes = rest;
        }
        Ok(())
    }

    async fn upload_buffer(&mut self) -> Result<()> {
        let upload = match self.upload.take() {
            Some(upload) => upload,
            None => self.to.blobs.begin_upload(self.to.key).await?,
        };
        self.upload.insert(upload).add(&self.buffer.subarray(0, self.filled)).await?;
        self.filled = 0;
        Ok(())
    }

    pub async fn finish(mut self) -> Result<()> {
        uploading(self.upload_last()).await
    }

    async fn upload_last(&mut self) -> Result<()> {
        let last = self.buffer.subarray(0, self.filled);
        let Some(upload) = &self.upload else { return self.to.blobs.put(self.to.key, &last).await };
        upload.add(&last).await?;
        upload.complete().await?;
        self.upload = None;
        Ok(())
    }
}

impl Drop for Parts<'_> {
    fn drop(&mut self) {
        if let Some(upload) = self.upload.take() {
            self.to.tidying.add(upload.abort());
        }
    }
}
