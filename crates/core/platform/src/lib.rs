//! What the core needs of its runtime. The Worker and the simulator each implement the traits in [`runtime`], and
//! everything else reaches them through an [`Env`].

mod blobs;
mod bytes;
mod env;
pub mod fair;
mod http;
pub mod memory;
pub mod runtime;
mod semaphore;
pub mod settings;
mod timers;

pub use toolbooth_terms::network::Network;

pub use self::{
    bytes::{Body, Buffer, Fault, PIECE_BYTES_MAX, Pending, Stream},
    env::{Env, Locals},
    http::{Exchange, Header, Outgoing, Request, Response},
    semaphore::{Claim, Lease, Semaphore},
};
