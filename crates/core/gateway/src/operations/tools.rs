//! Searching, describing and quoting, from the catalog alone.

use toolbooth_protocol::Command;
use toolbooth_wire::{
    ApiError,
    contract::DescribeRequest,
    discover::DiscoverQuery,
    invoke::QuoteRequest,
    json::InputText,
    retrieve::{Retrieval, RetrievalMeta, Retrieved},
    routes::Operation,
};

use super::{call::Call, output::Output, uploads};
use crate::{gateway::Gateway, snapshots};

pub async fn find(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let request = call.arguments()?;
    let rights = gateway.rights_of(&call.principal).await;
    let finding = snapshots::for_reading(gateway, |catalog, live| catalog.find_for(&request, rights.as_deref(), live));
    finding.await.map(Output::Found)
}

pub async fn describe(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let by_path = call.operation == Operation::GetTool;
    let tool_id = if by_path { call.subject() } else { call.arguments::<DescribeRequest>()?.tool_id };
    let rights = gateway.rights_of(&call.principal).await;
    let describing =
        snapshots::for_reading(gateway, |catalog, live| catalog.describe_for(&tool_id, rights.as_deref(), live));
    describing.await.map(Output::Json)
}

pub async fn browse(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let query = call.arguments()?;
    let rights = gateway.rights_of(&call.principal).await;
    let browsing = snapshots::for_reading(gateway, |catalog, live| catalog.browse(&query, rights.as_deref(), live));
    browsing.await.map(Output::Json)
}

/// Unlike a search, it asks the account, so its answer is never old.
pub async fn access(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let rights = call.ask(gateway, Command::Rights).await?;
    let access =
        snapshots::for_reading(gateway, |catalog, live| catalog.access(&call.subject(), &rights, live)).await?;
    Ok(Output::of(&access))
}

pub async fn quote(gateway: &Gateway, call: &Call, input: InputText) -> Result<Output, ApiError> {
    let QuoteRequest { tool_id, .. } = call.arguments()?;
    let files = uploads::named_in(gateway, &call.principal, &tool_id, &input).await?;
    // The input is parsed after the last wait, so that only one tree is ever in memory.
    let quoting = snapshots::for_reading(gateway, |catalog, live| {
        let input = catalog.whole_input(&tool_id, input.parse()?)?;
        catalog.tool(&tool_id)?.quote(input, &files, live)
    });
    Ok(Output::of(&quoting.await?))
}

pub async fn search(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let is_paged = call.operation == Operation::SearchCatalog;
    let query = if is_paged { call.arguments()? } else { call.arguments::<DiscoverQuery>()?.into_search()? };
    let mut found = snapshots::for_reading(gateway, |catalog, live| catalog.search(&query, live)).await?;
    if !is_paged {
        found.meta.next_cursor = None;
    }
    Ok(Output::of(&found))
}

pub async fn retrieve(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    gateway.check_live(&call.principal).await?;
    let request = call.arguments()?;
    let started = gateway.env.now();
    let (data, cached) = snapshots::for_reading(gateway, |catalog, live| catalog.retrieve(&request, live)).await?;
    let meta = RetrievalMeta {
        request_id: format!("req_{}", gateway.env.nonce::<8>()?),
        timestamp: gateway.env.now(),
        cached,
    };
    Ok(Output::of(&Retrieval {
        success: true,
        data: Retrieved { query_time_ms: gateway.env.now().since(started), ..data },
        meta,
    }))
}
