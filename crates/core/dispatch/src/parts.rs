//! Uploads a large reply to R2. R2 needs each part's length in advance and a reply's is not known, so a part is
//! gathered in one of a few buffers that the whole isolate shares.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use toolbooth_platform::{Body, Buffer, Claim, Env, Fault, Lease, Semaphore, fair::Party, runtime::Upload};
use toolbooth_wire::Millis;

use crate::{stalls::watched, tidying::Tidying};

/// R2's smallest. Every part but the last must be the same size.
const PART_BYTES: usize = 5 * 1024 * 1024;
/// If no buffer has gained a stride in this time, their providers are taken to have stalled.
const STALLED_MS: i64 = 1_500;
const STRIDE_BYTES: usize = 256 * 1024;
/// The same while a buffer waits for R2.
const UPLOAD_MS: i64 = 15_000;
const LEASE_SLACK_MS: i64 = 10_000;

#[derive(Default)]
struct Buffers {
    /// A provider that stalls can keep one of these until its deadline.
    streaming: Semaphore<2>,
    stalled_at: Cell<Millis>,
    /// This one is only for replies that have arrived in full, so no provider can hold it up.
    joining: Semaphore<1>,
    /// They are used again, because the runtime collects garbage too late to keep within its memory.
    spare: RefCell<Vec<Rc<dyn Buffer>>>,
}

#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub env: &'a Env,
    pub party: Party,
    pub key: &'a str,
    pub deadline: Millis,
    pub tidying: &'a Tidying,
}

impl Destination<'_> {
    fn claim(&self) -> Claim {
        Claim::new(self.party, 1, self.deadline.plus(LEASE_SLACK_MS))
    }
}

pub struct Parts<'a> {
    to: Destination<'a>,
    buffers: Rc<Buffers>,
    buffer: Rc<dyn Buffer>,
    upload: Option<Box<dyn Upload>>,
    _lease: Lease,
}

impl<'a> Parts<'a> {
    /// It waits while the queue moves, for at most a quarter of the time that is left.
    pub async fn for_streaming(to: Destination<'a>) -> Option<Self> {
        let buffers = to.env.local::<Buffers>();
        let latest = to.env.now().plus(to.deadline.since(to.env.now()) / 4);
        let lease = buffers.streaming.lease(to.env, to.claim(), || buffers.stalled_at.get().min(latest)).await?;
        let parts = Self::new(to, buffers, lease);
        parts.expect_progress(STALLED_MS);
        Some(parts)
    }

    pub async fn for_joining(to: Destination<'a>) -> Option<Self> {
        let buffers = to.env.local::<Buffers>();
        let lease = buffers.joining.lease(to.env, to.claim(), || to.deadline).await?;
        Some(Self::new(to, buffers, lease))
    }

    fn new(to: Destination<'a>, buffers: Rc<Buffers>, lease: Lease) -> Self {
        let buffer = buffers.spare.borrow_mut().pop().unwrap_or_else(|| to.env.buffer(PART_BYTES));
        buffer.clear();
        Self { to, buffers, buffer, upload: None, _lease: lease }
    }

    fn expect_progress(&self, within_ms: i64) {
        self.buffers.stalled_at.set(self.to.env.now().plus(within_ms));
    }

    pub async fn write(&mut self, mut bytes: &[u8]) -> Result<(), Fault> {
        while !bytes.is_empty() {
            if self.buffer.size() == PART_BYTES {
                self.store(false).await?;
            }
            let filled = self.buffer.size();
            let (fits, rest) = bytes.split_at_checked(PART_BYTES.saturating_sub(filled)).unwrap_or((bytes, &[]));
            self.buffer.append(fits);
            if self.buffer.size() / STRIDE_BYTES > filled / STRIDE_BYTES {
                self.expect_progress(STALLED_MS.max(self.buffers.stalled_at.get().since(self.to.env.now())));
            }
            bytes = rest;
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<(), Fault> {
        self.store(true).await
    }

    async fn store(&mut self, is_last: bool) -> Result<(), Fault> {
        self.expect_progress(UPLOAD_MS);
        let outcome = watched(self.to.env, self.upload_buffer(is_last)).await;
        self.expect_progress(STALLED_MS);
        self.buffer.clear();
        outcome
    }

    async fn upload_buffer(&mut self, is_last: bool) -> Result<(), Fault> {
        let part = Body::Buffer(self.buffer.clone());
        let upload = match self.upload.take() {
            Some(upload) => upload,
            None if is_last => return self.to.env.put_blob(self.to.key, part).await,
            None => self.to.env.begin_upload(self.to.key).await?,
        };
        let upload = self.upload.insert(upload);
        upload.add(part).await?;
        if is_last {
            upload.complete().await?;
            self.upload = None;
        }
        Ok(())
    }
}

impl Drop for Parts<'_> {
    fn drop(&mut self) {
        self.buffers.spare.borrow_mut().push(self.buffer.clone());
        // If this fails, R2 removes the parts after a week.
        if let Some(upload) = self.upload.take() {
            self.to.tidying.add(async move { drop(upload.abort().await) });
        }
    }
}
