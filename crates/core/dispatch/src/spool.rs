//! Holds a reply until it is known to fit a row, and otherwise streams it to R2.
//!
//! No reply waits for memory that a stalled provider holds. A large one that finds no upload buffer is stored in
//! pieces, which are joined at its end. A slow one stores what it has as a piece when others need its memory.

use std::{pin::pin, rc::Rc};

use toolbooth_platform::{Claim, Fault, Lease, memory::Memory};
use toolbooth_protocol::pieces_folder;
use toolbooth_run::Body;
use toolbooth_wire::{
    Millis,
    limits::{INLINE_OUTPUT_BYTES_MAX, ROW_PAYLOAD_BYTES_MAX},
};

use crate::{
    parts::{Destination, Parts},
    stalls::watched,
};

const HEAD_BYTES_MAX: usize = INLINE_OUTPUT_BYTES_MAX;
/// A reply keeps its memory this long before it must give way.
const TIME_SLICE_MS: i64 = 500;

pub struct Spool<'a> {
    to: Destination<'a>,
    memory: Rc<Memory>,
    /// What has not been stored. It needs a lease once it is larger than a row.
    head: Vec<u8>,
    /// With the time at which it must give way.
    lease: Option<(Lease, Millis)>,
    pieces: usize,
    parts: Option<Parts<'a>>,
}

fn no_memory() -> Fault {
    Fault("no memory came free before the deadline".to_owned())
}

impl<'a> Spool<'a> {
    pub fn new(to: Destination<'a>) -> Self {
        Self { to, memory: to.env.local(), head: Vec::new(), lease: None, pieces: 0, parts: None }
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        if self.parts.is_none() && self.head.len().saturating_add(bytes.len()) > HEAD_BYTES_MAX {
            self.empty_full_head().await?;
        }
        if let Some(parts) = &mut self.parts {
            return parts.write(bytes).await;
        }
        if self.lease.is_none() && self.head.len().saturating_add(bytes.len()) > ROW_PAYLOAD_BYTES_MAX {
            let lease = self
                .memory
                .reply_heads
                .lease(self.to.env, self.claim(), || self.to.deadline)
                .await
                .ok_or_else(no_memory)?;
            self.lease = Some((lease, self.to.env.now().plus(TIME_SLICE_MS)));
            self.head.reserve_exact(HEAD_BYTES_MAX.saturating_sub(self.head.len()));
        }
        self.head.extend_from_slice(bytes);
        self.give_way().await
    }

    /// Waits for the provider's next bytes, and gives way meanwhile if it must.
    pub async fn wait_for<T>(&mut self, reading: impl Future<Output = T>) -> Result<T, Fault> {
        let mut reading = pin!(reading);
        while self.lease.is_some() {
            if let Some(read) = self.to.env.within(TIME_SLICE_MS, reading.as_mut()).await {
                return Ok(read);
            }
            self.give_way().await?;
        }
        Ok(reading.await)
    }

    fn claim(&self) -> Claim {
        Claim::new(self.to.party, HEAD_BYTES_MAX, self.to.deadline)
    }

    async fn give_way(&mut self) -> Result<(), Fault> {
        let has_had_its_time = self.lease.as_ref().is_some_and(|(_, until)| self.to.env.now() >= *until);
        if has_had_its_time && self.memory.reply_heads.try_lease(self.claim(), self.to.env.now()).is_none() {
            self.store_piece().await?;
            self.free_head();
        }
        Ok(())
    }

    fn free_head(&mut self) {
        self.head = Vec::new();
        self.lease = None;
    }

    async fn empty_full_head(&mut self) -> Result<(), Fault> {
        if self.pieces == 0
            && let Some(parts) = Parts::for_streaming(self.to).await
        {
            self.parts.insert(parts).write(&self.head).await?;
            self.free_head();
            return Ok(());
        }
        self.store_piece().await
    }

    fn piece_key(&self, number: usize) -> String {
        format!("{}{number}", pieces_folder(self.to.key))
    }

    async fn store_piece(&mut self) -> Result<(), Fault> {
        let key = self.piece_key(self.pieces);
        self.pieces = self.pieces.saturating_add(1);
        self.store_head(&key).await?;
        self.head.clear();
        Ok(())
    }

    async fn store_head(&self, key: &str) -> Result<(), Fault> {
        let env = self.to.env;
        watched(env, env.put_blob(key, env.outside_wasm(&self.head))).await
    }

    async fn join_pieces(&mut self) -> Result<(), Fault> {
        self.store_piece().await?;
        self.free_head();
        let env = self.to.env;
        let mut parts = Parts::for_joining(self.to).await.ok_or_else(no_memory)?;
        for number in 0..self.pieces {
            parts.write(&watched(env, env.read_blob(&self.piece_key(number))).await?).await?;
        }
        parts.finish().await?;
        watched(env, env.delete(&[pieces_folder(self.to.key)])).await?;
        self.pieces = 0;
        Ok(())
    }

    /// When this returns a blob, it is stored.
    pub async fn finish(mut self, is_binary: bool) -> Result<Body, Fault> {
        if let Some(parts) = self.parts.take() {
            parts.finish().await?;
        } else if self.pieces > 0 {
            self.join_pieces().await?;
        } else if let Some(text) = self.text_for_row(is_binary) {
            return Ok(Body::Text(text));
        } else {
            self.store_head(self.to.key).await?;
        }
        Ok(Body::Blob(self.to.key.to_owned()))
    }

    /// A row holds only UTF-8, and the result must come back byte for byte.
    fn text_for_row(&self, is_binary: bool) -> Option<String> {
        if self.head.len() > ROW_PAYLOAD_BYTES_MAX || (is_binary && !self.head.is_empty()) {
            return None;
        }
        std::str::from_utf8(&self.head).ok().map(String::from)
    }
}

impl Drop for Spool<'_> {
    fn drop(&mut self) {
        if self.pieces > 0 {
            let env = self.to.env.clone();
            let folder = pieces_folder(self.to.key);
            self.to.tidying.add(async move { drop(env.delete(&[folder]).await) });
        }
    }
}
