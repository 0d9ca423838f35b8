//! [JMESPath](https://jmespath.org/specification.html), with exact numbers and a budget of steps and memory.
//!
//! An [`Expression`] is evaluated over [`Value`]s, which share their parts. Before that, an [`Analysis`] works out which
//! places it will read, so that a [`Reader`] builds only those of a large document.
//!
//! Two things that the specification leaves null have a value, as in most implementations: a slice of a string, and
//! `<` or `>` between strings. And `!a.b` means `!(a.b)`.

mod analysis;
mod budget;
mod evaluate;
mod fault;
mod functions;
mod miss;
mod need;
mod number;
mod order;
mod read;
mod schema;
mod shape;
mod signature;
mod syntax;
mod value;

pub use self::{
    analysis::{Analysis, Reading},
    budget::Budget,
    evaluate::Found,
    fault::{Fault, FaultKind},
    miss::{Lookups, Miss},
    need::Need,
    read::Reader,
    schema::Schema,
    shape::Shape,
    syntax::Expression,
    value::{Kind, Value},
};
