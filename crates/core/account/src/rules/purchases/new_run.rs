//! What a new run is made from, whether it is a lone call or one of a batch.

use std::rc::Rc;

use toolbooth_protocol::Purchase;
use toolbooth_terms::{Plan, Terms};
use toolbooth_wire::{Usd, invoke::Reuse};

/// A new call that the catalog has admitted.
pub struct NewRun<'a> {
    pub purchase: &'a Purchase,
    pub session_id: Option<&'a str>,
    pub max_cost: Option<Usd>,
    /// A name or an id.
    pub connection: Option<&'a str>,
    pub reuse: Option<&'a Reuse>,
    pub terms_id: &'a str,
    pub terms: Rc<Terms>,
    pub plan: &'a Plan,
    pub input: &'a str,
    /// The gateway's, for the link to an approval or a connection.
    pub origin: &'a str,
}
