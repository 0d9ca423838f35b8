//! Holds a reply until it is known to fit a row, and otherwise streams it to R2.
//!
//! No reply waits for memory that a stalled provider holds. A large one that finds no upload buffer is stored in
//! pieces, which are joined at its end. A slow one stores what it has as a piece when others need its room.

use std::pin::pin;

use toolbooth_account::effect::pieces_folder;
use toolbooth_room::{Claim, Lease};
use toolbooth_run::Body;
use toolbooth_wire::{
    Millis,
    limits::{INLINE_OUTPUT_BYTES_MAX, ROW_PAYLOAD_BYTES_MAX},
};
use worker::{Error, Result};

use super::{
    now,
    parts::{Destination, Parts},
    rooms::{self, MIB, REPLY_HEADS},
    stalls::watched,
    within,
};

const HEAD_BYTES_MAX: usize = INLINE_OUTPUT_BYTES_MAX;
const ACCOUNT_SHARE: usize = 4 * MIB;
/// A reply keeps its room this long before it must give way.
const TURN_MS: i64 = 500;

pub struct Spool<'a> {
    to: Destination<'a>,
    account_id: &'a str,
    /// What has not been stored. It needs room once it is larger than a row.
    head: Vec<u8>,
    /// With the time at which it must give way.
    room: Option<(Lease, Millis)>,
    pieces: usize,
    parts: Option<Parts<'a>>,
}

fn no_memory() -> Error {
    Error::RustError("no memory came free before the deadline".to_owned())
}

impl<'a> Spool<'a> {
    pub fn new(to: Destination<'a>, account_id: &'a str) -> Self {
        Self { to, account_id, head: Vec::new(), room: None, pieces: 0, parts: None }
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.parts.is_none() && self.head.len().saturating_add(bytes.len()) > HEAD_BYTES_MAX {
            self.empty_full_head().await?;
        }
        if let Some(parts) = &mut self.parts {
            return parts.write(bytes).await;
        }
        if self.room.is_none() && self.head.len().saturating_add(bytes.len()) > ROW_PAYLOAD_BYTES_MAX {
            let lease = rooms::wait_for(&REPLY_HEADS, self.claim(), self.to.deadline).await.ok_or_else(no_memory)?;
            self.room = Some((lease, now().plus(TURN_MS)));
            self.head.reserve_exact(HEAD_BYTES_MAX.saturating_sub(self.head.len()));
        }
        self.head.extend_from_slice(bytes);
        self.give_way().await
    }

    /// Waits for the provider's next bytes, and gives way meanwhile if it must.
    pub async fn wait_for<T>(&mut self, reading: impl Future<Output = T>) -> Result<T> {
        let mut reading = pin!(reading);
        while self.room.is_some() {
            if let Some(read) = within(TURN_MS, reading.as_mut()).await {
                return Ok(read);
            }
            self.give_way().await?;
        }
        Ok(reading.await)
    }

    fn claim(&self) -> Claim<'a> {
        Claim { holder: self.account_id, amount: HEAD_BYTES_MAX, share: ACCOUNT_SHARE, until: self.to.deadline }
    }

    async fn give_way(&mut self) -> Result<()> {
        let has_had_its_turn = self.room.as_ref().is_some_and(|(_, until)| now() >= *until);
        if has_had_its_turn && rooms::enter_now(&REPLY_HEADS, self.claim()).is_err() {
            self.store_piece().await?;
            self.leave_room();
        }
        Ok(())
    }

    fn leave_room(&mut self) {
        self.head = Vec::new();
        self.room = None;
    }

    async fn empty_full_head(&mut self) -> Result<()> {
        if self.pieces == 0
            && let Some(parts) = Parts::for_streaming(self.to).await
        {
            self.parts.insert(parts).write(&self.head).await?;
            self.leave_room();
            return Ok(());
        }
        self.store_piece().await
    }

    fn piece_key(&self, number: usize) -> String {
        format!("{}{number}", pieces_folder(self.to.key))
    }

    async fn store_piece(&mut self) -> Result<()> {
        let key = self.piece_key(self.pieces);
        self.pieces = self.pieces.saturating_add(1);
        watched(self.to.blobs.put(&key, &self.head.as_slice().into())).await?;
        self.head.clear();
        Ok(())
    }

    async fn join_pieces(&mut self) -> Result<()> {
        self.store_piece().await?;
        self.leave_room();
        let _place = rooms::place_to_join(self.account_id, self.to.deadline).await.ok_or_else(no_memory)?;
        let mut parts = Parts::for_joining(self.to).await.ok_or_else(no_memory)?;
        for number in 0..self.pieces {
            let piece = watched(self.to.blobs.read(&self.piece_key(number))).await?.to_vec();
            parts.write(&piece).await?;
        }
        parts.finish().await?;
        watched(self.to.blobs.delete(&[pieces_folder(self.to.key)])).await?;
        self.pieces = 0;
        Ok(())
    }

    /// When this returns a blob, it is stored.
    pub async fn finish(mut self, is_binary: bool) -> Result<Body> {
        if let Some(parts) = self.parts.take() {
            parts.finish().await?;
        } else if self.pieces > 0 {
            self.join_pieces().await?;
        } else if let Some(text) = self.text_for_row(is_binary) {
            return Ok(Body::Text(text));
        } else {
            watched(self.to.blobs.put(self.to.key, &self.head.as_slice().into())).await?;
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
            let blobs = self.to.blobs.clone();
            let folder = pieces_folder(self.to.key);
            self.to.tidying.add(async move { drop(blobs.delete(&[folder]).await) });
        }
    }
}
