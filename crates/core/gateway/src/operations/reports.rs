//! The reports that an account gives page by page, and that the caller gets whole.

use serde::de::DeserializeOwned;
use toolbooth_account::{StatementLines, UsageLines};
use toolbooth_platform::memory;
use toolbooth_protocol::Command;
use toolbooth_wire::{
    ApiError,
    account::UsageReport,
    admin::Audit,
    statement::{Statement, StatementQuery},
};

use super::{call::Call, output::Output};
use crate::gateway::Gateway;

/// Gives each page to `gather`, which says whether what it has is large. Returns what it has left of the last.
async fn read_pages<T: DeserializeOwned>(
    gateway: &Gateway,
    call: &Call,
    command: Command,
    mut gather: impl FnMut(&mut T) -> Result<bool, ApiError>,
) -> Result<T, ApiError> {
    let mut message = call.message(gateway, command)?;
    let mut lease = None;
    loop {
        let mut answer = gateway.send::<T>(&message, None).await?;
        let is_large = gather(&mut answer.body)?;
        if answer.next_page.is_none() {
            return Ok(answer.body);
        }
        if gateway.request.raw().has_hung_up() {
            return Err(ApiError::unavailable("The report's caller has gone."));
        }
        message.page = answer.next_page;
        if is_large && lease.is_none() {
            let party = gateway.party_in(&message.account_id);
            lease = Some(memory::for_large_answer(&gateway.env, party, memory::LARGE_ANSWER_BYTES_MAX).await?);
        }
    }
}

/// `command` is one that answers with an audit.
pub async fn audit(gateway: &Gateway, call: &Call, command: Command) -> Result<Audit, ApiError> {
    let last: Option<Audit> = read_pages(gateway, call, command, |_| Ok(false)).await?;
    last.ok_or_else(|| gateway.env.bug("an audit's last page is empty"))
}

pub async fn usage(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let mut lines = UsageLines::default();
    let gather = |page: &mut UsageReport| lines.add_page(std::mem::take(&mut page.rows)).map(|()| lines.is_large());
    let UsageReport { from, to, .. } = read_pages(gateway, call, call.as_command(), gather).await?;
    Ok(Output::Usage(Box::new(lines.into_report(from, to)), call.arguments()?))
}

pub async fn statement(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let StatementQuery { format } = call.checked(gateway, call.arguments()).await?;
    let mut lines = StatementLines::default();
    let gather =
        |page: &mut Statement| page.lines.drain(..).try_for_each(|line| lines.add(line)).map(|()| lines.is_large());
    let last = read_pages(gateway, call, call.as_command(), gather).await?;
    Ok(Output::Statement(Box::new(Statement { lines: lines.into_lines(), ..last }), format.unwrap_or_default()))
}
