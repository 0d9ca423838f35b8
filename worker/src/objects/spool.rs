//! Holds a reply until it is known to fit a row, and otherwise streams it to R2.
//!
//! R2 needs each part's length in advance and a reply's is not known, so parts are gathered in buffers that the
//! whole isolate shares. A reply that has no buffer yet is not read, which slows its provider down.

use std::rc::Rc;

use toolbooth_run::Body;
use toolbooth_wire::{
    Millis,
    limits::{INLINE_OUTPUT_BYTES_MAX, ROW_PAYLOAD_BYTES_MAX},
};
use worker::{Result, js_sys::Uint8Array};

use crate::runtime::{
    blobs::{Blobs, Upload},
    pool::{Pool, lease},
};

/// R2's smallest. Every part but the last must be the same size.
const PART_BYTES: u32 = 5 * 1024 * 1024;

thread_local! {
    /// 8 MiB, for replies up to the inline limit, so that they need not wait behind large ones.
    static SMALL: Pool<()> = const { Pool::new(32) };
    /// 15 MiB.
    static PARTS: Pool<Uint8Array> = const { Pool::new(3) };
}

pub struct Spool<'a> {
    blobs: &'a Blobs,
    key: &'a str,
    deadline: Millis,
    /// The provider said that it is too large to be inline.
    is_large: bool,
    head: Vec<u8>,
    head_lease: Option<Rc<()>>,
    /// The buffer, and how much of it is filled.
    part: Option<(Rc<Uint8Array>, u32)>,
    upload: Option<Upload>,
}

impl<'a> Spool<'a> {
    pub fn new(blobs: &'a Blobs, key: &'a str, deadline: Millis, announced_bytes: Option<usize>) -> Self {
        Self {
            blobs,
            key,
            deadline,
            is_large: announced_bytes > Some(INLINE_OUTPUT_BYTES_MAX),
            head: Vec::new(),
            head_lease: None,
            part: None,
            upload: None,
        }
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let total = self.head.len().saturating_add(bytes.len());
        if self.part.is_none() && !self.is_large && total <= INLINE_OUTPUT_BYTES_MAX {
            if total > ROW_PAYLOAD_BYTES_MAX && self.head_lease.is_none() {
                self.head_lease = Some(lease(&SMALL, self.deadline, || ()).await);
                self.head.reserve_exact(INLINE_OUTPUT_BYTES_MAX.saturating_sub(self.head.len()));
            }
            self.head.extend_from_slice(bytes);
            return Ok(());
        }
        if self.part.is_none() {
            self.part = Some((lease(&PARTS, self.deadline, || Uint8Array::new_with_length(PART_BYTES)).await, 0));
            let head = std::mem::take(&mut self.head);
            self.fill(&head).await?;
            self.head_lease = None;
        }
        self.fill(bytes).await
    }

    async fn fill(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty()
            && let Some((buffer, filled)) = &mut self.part
        {
            if *filled == PART_BYTES {
                let upload = match self.upload.take() {
                    Some(upload) => upload,
                    None => self.blobs.begin_upload(self.key).await?,
                };
                self.upload.insert(upload).add(buffer).await?;
                *filled = 0;
            }
            let (fits, rest) =
                bytes.split_at_checked(PART_BYTES.saturating_sub(*filled) as usize).unwrap_or((bytes, &[]));
            let end = filled.saturating_add(fits.len() as u32);
            buffer.subarray(*filled, end).copy_from(fits);
            *filled = end;
            bytes = rest;
        }
        Ok(())
    }

    /// When this returns a blob, it is stored.
    pub async fn finish(self, is_binary: bool) -> Result<Body> {
        match (&self.part, self.upload) {
            (None, _) if self.head.is_empty() || (self.head.len() <= ROW_PAYLOAD_BYTES_MAX && !is_binary) => {
                match String::from_utf8(self.head) {
                    Ok(text) => return Ok(Body::Text(text)),
                    // A row holds only UTF-8, and the result must come back byte for byte.
                    Err(error) => self.blobs.put(self.key, &error.as_bytes().into()).await?,
                }
            }
            (None, _) => self.blobs.put(self.key, &self.head.as_slice().into()).await?,
            (Some((buffer, filled)), None) => self.blobs.put(self.key, &buffer.subarray(0, *filled)).await?,
            (Some((buffer, filled)), Some(upload)) => {
                upload.add(&buffer.subarray(0, *filled)).await?;
                upload.complete().await?;
            }
        }
        Ok(Body::Blob(self.key.to_owned()))
    }
}
