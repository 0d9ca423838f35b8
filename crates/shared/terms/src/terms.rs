//! Everything that a run keeps from the catalog it was accepted under.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{Usd, contract::Access};

use crate::{
    bill::{Deal, Hold},
    condition::{AnyOf, Condition},
    connector::{Connector, Pace},
    files::{FileLimits, FileSizes, StoredFile},
    is_default,
    keyring::Keyring,
    network::MayBePrivate,
    pagination::Page,
    pointer::Pointer,
    price::{Price, Tariff},
    quantity::Quantity,
    reply::Watch,
    request::{self, CallDetails, InputFault},
};

/// Accounts store these, so a field may be added, with a default, but never changed or removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub tool_id: String,
    pub provider: String,
    pub tool_version: String,
    pub pricing_version: String,
    pub access: Access,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pace: Pace,
    /// Runs that share this share the pace: the provider's id, or the tool's if it has a pace of its own.
    pub lane: String,
    /// For all accounts together, on the operator's key for the provider.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shared_pace: Pace,
    pub connector: Connector,
    #[serde(default, skip_serializing_if = "is_default")]
    pub file_limits: FileLimits,
    pub price: Price,
    /// Receipts leave out the base price and the multiplier.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hides_base_price: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_be_private: MayBePrivate,
    /// The provider is sent the caller's `traceparent`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub takes_traceparent: bool,
}

/// What settling needs to know of the input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub tariff: Tariff,
    #[serde(default, skip_serializing_if = "is_default")]
    pub page: Page,
    /// Of the uploads and results that the input names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file_handles: Vec<String>,
}

impl Terms {
    /// Prices a valid input with its defaults filled in, and checks that it can be sent.
    /// Returns the plan and the ceiling that any account would get.
    pub fn plan(&self, mut input: Value, stored: &[StoredFile]) -> Result<(Plan, Usd), InputFault> {
        let overflow = |at: Option<&Pointer>| InputFault {
            pointer: at.map(Pointer::to_string).unwrap_or_default(),
            message: "makes the maximum price too large to hold".to_owned(),
        };
        let read_by = |max| Quantity::leaves(max).into_iter().find_map(Quantity::input_pointer);
        let file_handles = self.connector.request.file_handles(&input);
        let files = FileSizes::take(&self.connector.request, &mut input, stored, &self.file_limits)?;
        let tariff = self.price.bind(&input, &files).map_err(|meter| overflow(read_by(&meter.max)))?;
        let hold = Hold::new(&self.price, &tariff, Deal::Standard)
            .ok_or_else(|| overflow(self.price.meters.iter().find_map(|meter| read_by(&meter.max))))?;
        let details =
            CallDetails { run_id: "", hold: hold.base, keyring: &Keyring::default(), files: &[], user_agent: "" };
        let page = self.connector.pagination.as_ref().map(|pagination| pagination.page(&input)).unwrap_or_default();
        request::build(&self.connector, &self.connector.request, input, &details)?;
        Ok((Plan { tariff, page, file_handles }, hold.amount))
    }

    /// The places in a reply that anything in these terms reads.
    pub fn watches(&self) -> Vec<Watch> {
        let Connector { response, task, pagination, .. } = &self.connector;
        let mut watches = Vec::new();
        let conditions = response.conditions().chain(pagination.iter().map(|pagination| &pagination.last_when));
        for condition in conditions.flat_map(AnyOf::leaves) {
            match condition {
                Condition::Is(at, _) => watches.push(Watch::shape(at)),
                other => watches.extend(other.pointer().map(Watch::value)),
            }
        }
        for meter in &self.price.meters {
            watches.extend(meter.used.leaves().into_iter().filter_map(|leaf| {
                watch_for(leaf).map(|watch| Watch { is_cost: meter.unit == crate::price::USD_UNIT, ..watch })
            }));
        }
        watches.extend(self.price.offer.iter().flat_map(|offer| offer.pixels.leaves()).filter_map(watch_for));
        watches.extend(response.request_id.iter().map(Watch::value));
        if let Some(task) = task {
            watches.extend([&task.task_id, &task.status].into_iter().chain(task.values.values()).map(Watch::value));
        }
        if let Some(pagination) = pagination {
            watches.extend(pagination.next.iter().map(Watch::value).chain(pagination.items.iter().map(Watch::shape)));
        }
        watches
    }
}

fn watch_for(quantity: &Quantity) -> Option<Watch> {
    match quantity {
        Quantity::Reply(at) => Some(Watch::value(at)),
        Quantity::ReplyCount(at) => Some(Watch::shape(at)),
        _ => None,
    }
}
