//! Reads a provider's reply through its intake, and stores what can become the result.

use std::cell::Cell;

use toolbooth_platform::{Env, Exchange, Fault, PIECE_BYTES_MAX};
use toolbooth_protocol::ProviderCall;
use toolbooth_run::{Body, Report};
use toolbooth_terms::{
    keyring::Keyring,
    reply::{Intake, Oversize, RpcAnswer},
};
use toolbooth_wire::{Millis, SECOND_MS};

use crate::{
    parts::Destination,
    send::{Arrival, storage_failed},
    spool::Spool,
    upstream::Upstream,
};

/// Conditions on an error reply see this much of it.
const ERROR_BYTES_READ_MAX: usize = 1024 * 1024;
/// A stream is cut this long before the deadline, or a fifth of its time if that is less, so that it can be stored.
const STORING_MS: i64 = 2 * SECOND_MS;

/// What a call is waiting for, which decides what it means if its time runs out.
#[derive(Clone, Copy)]
pub enum Wait {
    Token,
    Input,
    Provider,
    /// With the time at which it began.
    Storage(Millis),
}

pub struct Receiver<'a> {
    env: &'a Env,
    exchange: Exchange,
    is_2xx: bool,
    is_secondhand: bool,
    reading: Reading,
    /// For the answer of an MCP server.
    rpc: Option<(RpcAnswer, Upstream<'a>)>,
    intake: Intake,
    spool: Option<Spool<'a>>,
    cut_at: Millis,
    wait: &'a Cell<Wait>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    InPieces,
    /// The runtime is much quicker at this.
    Whole,
    Done,
}

impl Reading {
    /// The length of a compressed or chunked reply says nothing of what it comes to.
    fn of(exchange: &Exchange) -> Self {
        let length = exchange.header("content-length").and_then(|length| length.parse::<usize>().ok());
        let is_small = length.is_some_and(|length| length <= PIECE_BYTES_MAX);
        let is_as_said =
            || ["content-encoding", "transfer-encoding"].iter().all(|name| exchange.header(name).is_none());
        if is_small && is_as_said() { Self::Whole } else { Self::InPieces }
    }

    async fn next(&mut self, exchange: &mut Exchange) -> Result<Option<Vec<u8>>, Fault> {
        match self {
            Self::InPieces => exchange.body.read().await,
            Self::Whole => {
                *self = Self::Done;
                Ok(Some(exchange.body.read_whole().await?.to_vec()))
            }
            Self::Done => Ok(None),
        }
    }
}

enum Read {
    Piece(Vec<u8>),
    End,
    TimeIsUp,
}

fn oversize(Oversize(limit): Oversize) -> Report {
    Report::Oversize(limit)
}

impl<'a> Receiver<'a> {
    pub fn new(
        env: &'a Env,
        call: &'a ProviderCall,
        Arrival { exchange, is_secondhand, created, .. }: Arrival,
        upstream: Option<Upstream<'a>>,
        keyring: &Keyring,
        to: Option<Destination<'a>>,
        wait: &'a Cell<Wait>,
    ) -> Self {
        let is_2xx = (200..300).contains(&exchange.status);
        let reader = || RpcAnswer::new(exchange.header("content-type").as_deref());
        let rpc = upstream.filter(|_| is_2xx).map(|upstream| (reader(), upstream));
        let header = |name: &str| match name {
            "content-type" if rpc.is_some() => Some("application/json".to_owned()),
            "location" => exchange.header(name).or_else(|| created.clone()),
            _ => exchange.header(name),
        };
        let intake = Intake::new(&call.terms, &keyring.hidden(&call.terms.connector), exchange.status, header);
        let spool = to.filter(|_| is_2xx).map(Spool::new);
        let cut_at = call.deadline.minus(STORING_MS.min(call.deadline.since(env.now()) / 5));
        // What has come of the others counts even if the rest never does.
        let is_of_use_only_whole = is_2xx && rpc.is_none() && !intake.is_stream();
        let reading = if is_of_use_only_whole { Reading::of(&exchange) } else { Reading::InPieces };
        Self { env, exchange, is_2xx, is_secondhand, reading, rpc, intake, spool, cut_at, wait }
    }

    pub async fn receive(mut self) -> Result<Report, Report> {
        let mut bytes_read = 0usize;
        while (self.is_2xx || bytes_read < ERROR_BYTES_READ_MAX) && !self.has_all() {
            let clean = match self.read().await? {
                Read::End => break,
                Read::TimeIsUp => match self.intake.cut_short() {
                    Some(last) => last,
                    None if self.is_2xx => return Err(Report::Deadline),
                    None => break,
                },
                Read::Piece(piece) => {
                    bytes_read = bytes_read.saturating_add(piece.len());
                    self.intake.push(&piece).map_err(oversize)?
                }
            };
            if let Some(spool) = &mut self.spool {
                self.wait.set(Wait::Storage(self.env.now()));
                spool.write(&clean).await.map_err(storage_failed(self.env, Report::NotStored))?;
                self.wait.set(Wait::Provider);
            }
        }
        drop(self.exchange);
        let is_binary = self.intake.is_binary();
        let (mut reply, last) = self.intake.finish().map_err(oversize)?;
        reply.is_secondhand = self.is_secondhand;
        let Some(mut spool) = self.spool else { return Ok(Report::Replied(Box::new(reply), Body::Dropped)) };
        self.wait.set(Wait::Storage(self.env.now()));
        spool.write(&last).await.map_err(storage_failed(self.env, Report::NotStored))?;
        let body = spool.finish(is_binary).await.map_err(storage_failed(self.env, Report::NotStored))?;
        Ok(Report::Replied(Box::new(reply), body))
    }

    fn has_all(&self) -> bool {
        self.intake.is_finished() || self.rpc.as_ref().is_some_and(|(reader, _)| reader.is_complete())
    }

    async fn read(&mut self) -> Result<Read, Report> {
        let time_left_ms = self.intake.is_stream().then(|| self.cut_at.since(self.env.now()));
        let reading = async {
            match time_left_ms {
                None => Some(self.reading.next(&mut self.exchange).await),
                Some(..=0) => None,
                Some(ms) => self.env.within(ms, self.exchange.body.read()).await,
            }
        };
        let read = match &mut self.spool {
            Some(spool) => spool.wait_for(reading).await.map_err(storage_failed(self.env, Report::NotStored))?,
            None => reading.await,
        };
        match (read, &mut self.rpc) {
            (None, _) => Ok(Read::TimeIsUp),
            (Some(Ok(Some(piece))), None) => Ok(Read::Piece(piece)),
            (Some(Ok(Some(piece))), Some((reader, upstream))) => {
                let answer = reader.push(&piece);
                upstream.answer(reader.take_requests()).await;
                Ok(Read::Piece(answer))
            }
            (Some(Ok(None)), Some(_)) => Err(Report::Interrupted),
            (Some(Err(_)), _) if self.is_2xx => Err(Report::Interrupted),
            (Some(Ok(None) | Err(_)), _) => Ok(Read::End),
        }
    }
}
