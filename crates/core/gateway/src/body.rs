//! Reads a request's body, only once its caller is known, and only when the isolate has memory for it.
//!
//! A small body takes its lease after it has come, so that announcing one and sending nothing holds up nobody.

use std::rc::Rc;

use toolbooth_platform::{
    Buffer, Claim, Stream,
    fair::Party,
    memory::{self, MIB, Memory, SMALL_BYTES_MAX},
};
use toolbooth_protocol::DEADLINE_MS;
use toolbooth_wire::{
    ApiError, SECOND_MS,
    json::{Body, InputPlace},
    limits::{BODY_BYTES_MAX, BODY_READ_S_MAX, INVOKE_WAIT_S_MAX, PARSED_VALUE_BYTES},
};

use crate::{auth::rates, body_memory::REQUEST_BYTES, gateway::Gateway, principal::Principal};

const READ_MS: i64 = BODY_READ_S_MAX * SECOND_MS;
/// Longer than any request takes.
const LEASE_MS: i64 = READ_MS + INVOKE_WAIT_S_MAX as i64 * SECOND_MS + 3 * DEADLINE_MS;
const ANONYMOUS_LARGE_BYTES_MAX: usize = 2 * MIB;

fn broken<E>(_: E) -> ApiError {
    ApiError::invalid("body", "could not be read to its end")
}

fn too_large() -> ApiError {
    ApiError::too_large("The request body", BODY_BYTES_MAX)
}

pub async fn json(gateway: &Gateway, caller: &Principal, input_at: Option<InputPlace>) -> Result<Body, ApiError> {
    let text = bytes(gateway, caller).await?;
    let body = Body::parse(&text, input_at)?;
    gateway.body.note_sizes(text.len(), body.input.size_bytes());
    let parsed_bytes = body.weight.saturating_mul(PARSED_VALUE_BYTES);
    if parsed_bytes > REQUEST_BYTES {
        // It cannot wait, because the memory is already in use.
        let claim = claim(gateway, caller, parsed_bytes);
        let lease = gateway.env.local::<Memory>().small_bodies.try_lease(claim, gateway.env.now());
        gateway.body.keep_for_values(lease.ok_or_else(memory::full)?);
    }
    Ok(body)
}

pub async fn bytes(gateway: &Gateway, caller: &Principal) -> Result<Vec<u8>, ApiError> {
    let reading = async {
        let buffer = match gateway.request.raw().announced_bytes() {
            Some(length) if length > BODY_BYTES_MAX as u64 => return Err(too_large()),
            Some(length) => read_at_once(gateway, caller, length as usize).await?,
            None => {
                let mut body = gateway.request.take_body();
                read_in_pieces(gateway, caller, &mut *body)
                    .await
                    .inspect_err(|_| gateway.request.discard_later(body))?
            }
        };
        // A large body has its lease already.
        if buffer.size() <= SMALL_BYTES_MAX {
            let claim = claim(gateway, caller, buffer.size().saturating_add(REQUEST_BYTES));
            gateway
                .body
                .keep_for_text(memory::lease(&gateway.env, &gateway.env.local::<Memory>().small_bodies, claim).await?);
        }
        Ok(buffer.to_vec())
    };
    let too_slow = || ApiError::invalid("body", format!("did not arrive within the limit of {BODY_READ_S_MAX} s"));
    gateway.env.within(READ_MS, reading).await.ok_or_else(too_slow)?
}

async fn read_at_once(gateway: &Gateway, caller: &Principal, length: usize) -> Result<Rc<dyn Buffer>, ApiError> {
    if length > SMALL_BYTES_MAX {
        lease_for_large(gateway, caller, length).await?;
    }
    gateway.request.take_body().read_whole().await.map_err(broken)
}

async fn read_in_pieces(
    gateway: &Gateway,
    caller: &Principal,
    body: &mut dyn Stream,
) -> Result<Rc<dyn Buffer>, ApiError> {
    let buffer = gateway.env.buffer(0);
    while let Some(piece) = body.read().await.map_err(broken)? {
        let was_small = buffer.size() <= SMALL_BYTES_MAX;
        if buffer.size().saturating_add(piece.len()) > BODY_BYTES_MAX {
            return Err(too_large());
        }
        buffer.append(&piece);
        drop(piece);
        if was_small && buffer.size() > SMALL_BYTES_MAX {
            lease_for_large(gateway, caller, BODY_BYTES_MAX).await?;
        }
    }
    Ok(buffer)
}

async fn lease_for_large(gateway: &Gateway, caller: &Principal, length: usize) -> Result<(), ApiError> {
    let claim = match caller {
        // A key that has ended must not use up its account's share.
        Principal::Key { .. } if gateway.check_live(caller).await.is_ok() => claim(gateway, caller, length),
        _ => claim(gateway, &Principal::Anonymous, length).with_group_max(ANONYMOUS_LARGE_BYTES_MAX),
    };
    gateway.body.keep_for_text(memory::lease(&gateway.env, &gateway.env.local::<Memory>().large_bodies, claim).await?);
    Ok(())
}

fn claim(gateway: &Gateway, caller: &Principal, amount: usize) -> Claim {
    let party = caller.party().unwrap_or_else(|| Party::of("anonymous").member(rates::network(gateway)));
    Claim::new(party, amount, gateway.env.now().plus(LEASE_MS))
}
