//! How a stage's work reaches its account, and what it knows of its job.

use serde::de::DeserializeOwned;
use toolbooth_platform::{Env, Fault, fair::Party};
use toolbooth_protocol::{JobCommand, JobPart, OutcomePage, Stage, Standing, StepEnd};
use toolbooth_wire::ApiError;

/// The object that holds the job.
pub trait JobAccount {
    /// About the stage that is being worked on.
    fn ask<T: DeserializeOwned>(&self, command: JobCommand) -> impl Future<Output = Result<T, ApiError>>;
    /// Waits for one of the object's connections, and then makes the request.
    fn errand<T>(&self, request: impl Future<Output = T>) -> impl Future<Output = T>;
}

pub struct Running<'a, A> {
    pub env: &'a Env,
    pub account: &'a A,
    pub standing: Standing,
}

impl<A: JobAccount> Running<'_, A> {
    pub fn party(&self) -> Party {
        Party::of(&self.standing.account_id)
    }

    pub fn end_of(&self, step: usize) -> Option<StepEnd> {
        self.standing.ends.get(step).copied().flatten()
    }

    pub async fn tell(&self, command: JobCommand) -> Result<(), ApiError> {
        self.account.ask(command).await
    }

    pub async fn piece(&self, part: JobPart, number: usize) -> Result<Option<String>, ApiError> {
        self.account.ask(JobCommand::Read(part, number)).await
    }

    pub async fn text(&self, part: JobPart) -> Result<String, ApiError> {
        let mut text = String::new();
        for number in 0..usize::MAX {
            let Some(piece) = self.piece(part, number).await? else { break };
            text.push_str(&piece);
        }
        Ok(text)
    }

    /// Those of one page, or of all. `of` is an earlier job's step.
    pub async fn outcomes(
        &self,
        of: Option<Stage>,
        page: Option<u32>,
        from: usize,
        with_results: bool,
    ) -> Result<OutcomePage, ApiError> {
        let outcomes = self.account.ask(JobCommand::Outcomes { of, page, from, with_results }).await?;
        if from > 0 {
            self.env.sleep(0).await;
        }
        Ok(outcomes)
    }

    pub async fn storage<T>(&self, request: impl Future<Output = Result<T, Fault>>) -> Result<T, ApiError> {
        let outcome = self.account.errand(self.env.try_storage(request)).await;
        outcome.ok_or_else(|| ApiError::unavailable("Object storage could not be reached."))
    }
}
