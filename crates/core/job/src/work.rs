//! Counts a job's steps of evaluating and checking, and gives way to other requests now and then.

use toolbooth_platform::Env;
use toolbooth_protocol::JobUse;
use toolbooth_wire::{ApiError, limits::VALIDATION_STEPS_MAX};

/// What a tool takes to compile, in steps of a check.
pub const TOOL_STEPS: usize = 20_000;
const STEPS_PER_SLICE: usize = VALIDATION_STEPS_MAX / 20;

pub struct Work<'a> {
    env: &'a Env,
    /// What the job had used when this work began.
    before: JobUse,
    used: JobUse,
    steps_this_slice: usize,
}

impl<'a> Work<'a> {
    pub fn new(env: &'a Env, before: JobUse) -> Self {
        Self { env, before, used: JobUse::default(), steps_this_slice: 0 }
    }

    pub fn used(&self) -> JobUse {
        self.used
    }

    pub fn add(&mut self, more: JobUse) -> Result<(), ApiError> {
        self.before.plus(self.used)?.plus(more)?;
        self.used = self.used.plus(more)?;
        Ok(())
    }

    pub async fn spend(&mut self, steps: usize) -> Result<(), ApiError> {
        self.add(JobUse { work_steps: steps, ..JobUse::default() })?;
        self.pace(steps).await;
        Ok(())
    }

    /// For work that another limit bounds.
    pub async fn pace(&mut self, steps: usize) {
        self.steps_this_slice = self.steps_this_slice.saturating_add(steps);
        if self.steps_this_slice > STEPS_PER_SLICE {
            self.steps_this_slice = 0;
            self.env.sleep(0).await;
        }
    }
}
