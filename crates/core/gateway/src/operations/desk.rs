//! Runs across accounts. No call waits for anything here.

use futures::future::join_all;
use toolbooth_auth::Actor;
use toolbooth_health::runs::Search;
use toolbooth_protocol::{Command, HealthCommand, OperatorCommand, directory, health::ask_every_shard};
use toolbooth_run::account_prefix_of;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, desk::FoundRun, routes::Operation};

use super::{call::Call, output::Output, runs};
use crate::gateway::Gateway;

/// A request has six connections.
const ASKED_AT_ONCE: usize = 5;

pub async fn list_runs(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let search = Search::new(call.arguments()?, gateway.env.now())?;
    let found = ask_every_shard(&gateway.env, &HealthCommand::Runs(search.clone())).await?;
    Ok(Output::of(&search.page(found)))
}

pub async fn find_run(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let run_id = call.subject();
    let candidates: Vec<String> = match account_prefix_of(&run_id) {
        Some(prefix) => directory::ask(&gateway.env, OperatorCommand::AccountsForRun { prefix }).await?,
        None => Vec::new(),
    };
    let hint = Hint::new(HintCode::ListRuns, "GET /admin/v1/runs lists the runs of the last seven days.");
    let mut failure = ApiError::new(Code::RunNotFound, "No account has such a run.", hint);
    // The first is nearly always the one.
    let (likeliest, others) = candidates.split_at(candidates.len().min(1));
    for some in std::iter::once(likeliest).chain(others.chunks(ASKED_AT_ONCE)) {
        for answer in join_all(some.iter().map(|account_id| run_in(gateway, account_id, &run_id))).await {
            match answer {
                Ok(found) => return Ok(Output::of(&found)),
                Err(error) if matches!(error.code, Code::RunNotFound | Code::AccountNotFound) => {}
                Err(error) => failure = error,
            }
        }
    }
    Err(failure)
}

async fn run_in(gateway: &Gateway, account_id: &str, run_id: &str) -> Result<FoundRun, ApiError> {
    let receipt = gateway.ask(account_id, &Actor::Admin, Command::perform(Operation::GetRun, run_id)).await?;
    let run = runs::filled(gateway, (account_id, &Actor::Admin), receipt).await?;
    Ok(FoundRun { account_id: account_id.to_owned(), run })
}
