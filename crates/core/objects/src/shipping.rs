//! Takes an account's shipment to the health objects and the directory.

use std::collections::BTreeMap;

use toolbooth_account::Shipment;
use toolbooth_health::{Delivery, SHARDS, shard_of};
use toolbooth_platform::Env;
use toolbooth_protocol::{OperatorCommand, directory};

use crate::{relay, webhook};

/// Receivers ignore updates that they have seen, so after any failure the whole shipment can go again.
pub async fn ship(env: &Env, shipment: &Shipment) -> bool {
    for shard in 0..SHARDS {
        if !ship_to_shard(env, shipment, shard).await {
            return false;
        }
    }
    let updates = || shipment.updates.iter().map(|(_, update)| update);
    let alerts = updates().flat_map(|update| update.all_alerts()).cloned().collect();
    let changes: Vec<_> = updates().flat_map(|update| &update.changes).cloned().collect();
    let sales: Vec<_> = updates().flat_map(|update| &update.sales).cloned().collect();
    let tell = async |command: OperatorCommand| directory::ask::<()>(env, command).await.is_ok();
    webhook::raise(env, alerts).await
        && (changes.is_empty() || tell(OperatorCommand::LogChanges(changes)).await)
        && (sales.is_empty()
            || tell(OperatorCommand::NoteSales { account_id: shipment.account_id.clone(), sales }).await)
}

/// Returns whether the shard has its share of the shipment, which may be nothing.
async fn ship_to_shard(env: &Env, shipment: &Shipment, shard: u8) -> bool {
    let mut updates = Vec::new();
    for (number, update) in &shipment.updates {
        let tools: BTreeMap<_, _> =
            update.tools.clone().into_iter().filter(|(tool_id, _)| shard_of(tool_id) == shard).collect();
        if !tools.is_empty() {
            updates.push((*number, tools));
        }
    }
    updates.is_empty()
        || relay::deliver(env, shard, Delivery { account_id: shipment.account_id.clone(), updates }).await
}
