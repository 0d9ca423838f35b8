//! Carries out one MCP tool call, and shapes its answer for a model.

use serde_json::{Value, json, value::RawValue};
use toolbooth_mcp::{
    batch,
    content::{self, Attachment, Brief},
    tools::{ECHOED_INPUT_BYTES_MAX, FIRST_PART_BYTES, OUTPUT_BYTES_MAX, Outside, Tool, WAIT_S_MAX},
};
use toolbooth_protocol::Arguments;
use toolbooth_terms::reply::{Content, part};
use toolbooth_wire::{
    ApiError, Hint, HintCode, Millis, RunStatus,
    batch::{BATCH_ID_PREFIX, Batch},
    json::{self, InputText},
    limits::KEYLESS_WAIT_MS,
    routes::Operation,
    run::{Channel, PartQuery, Run},
};

use super::visit::Visit;
use crate::{
    gateway::Gateway,
    operations::{self, Call, Output, files, refusal_as_json},
    principal::Principal,
    refusals,
};

const BRIEF_FIRST_PART_BYTES: u32 = 400;
const JOB_FIRST_PART_BYTES: u32 = 1_000;
const BRIEF_OUTLINE_PLACES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Door {
    /// `/mcp`, where searching needs no credential.
    Open,
    /// `/mcp/connect`, which challenges at once, because that is what makes a host sign in. Its receipts are brief.
    Connect,
}

impl Door {
    pub fn path(self) -> &'static str {
        match self {
            Self::Open => "/mcp",
            Self::Connect => "/mcp/connect",
        }
    }
}

#[derive(Clone)]
pub struct Caller<'a> {
    pub gateway: &'a Gateway,
    pub principal: &'a Principal,
    pub door: Door,
    /// The answers of a batch are all in memory at once, so they have only links.
    pub takes_files: bool,
    pub traceparent: Option<String>,
    pub arrived_at: Millis,
}

pub struct Outcome {
    pub content: Box<RawValue>,
    pub files: Vec<Attachment>,
    pub is_error: bool,
    /// What a person must open before the call can go on.
    pub visit: Option<Visit>,
}

impl Outcome {
    fn plain(content: Box<RawValue>) -> Self {
        Self { content, files: Vec::new(), is_error: false, visit: None }
    }
}

fn leave_out_large_input(run: &mut Run) {
    run.input.take_if(|input| input.get().len() > ECHOED_INPUT_BYTES_MAX);
}

impl Caller<'_> {
    async fn perform(
        &self,
        operation: Operation,
        outside: Outside,
        arguments: Value,
        input: InputText,
    ) -> Result<Output, ApiError> {
        // With no key to retry by, the model must have the open run before its host gives up.
        let answer_by = outside.idempotency_key.is_none().then(|| self.arrived_at.plus(KEYLESS_WAIT_MS));
        let call = Call {
            operation,
            principal: self.principal.clone(),
            values: outside.subject.into_iter().collect(),
            arguments: Arguments::Body(arguments),
            channel: Channel::Mcp,
            traceparent: self.traceparent.clone(),
            idempotency_key: outside.idempotency_key,
            wait_s: outside.wait_s,
            answer_by,
        };
        operations::perform(self.gateway, call, input).await
    }

    async fn read(&self, operation: Operation, run_id: &str, arguments: Value) -> Result<Output, ApiError> {
        let outside = Outside { subject: Some(run_id.to_owned()), ..Outside::default() };
        self.perform(operation, outside, arguments, InputText::default()).await
    }

    /// With `awaits_visit` a person is at its link, so it waits for them unless it names a wait of its own.
    pub async fn call(
        &self,
        tool: &Tool,
        mut arguments: Value,
        mut input: InputText,
        awaits_visit: bool,
    ) -> Result<Outcome, ApiError> {
        let mut outside = tool.take_outside(&mut arguments)?;
        outside.wait_s = outside.wait_s.or(awaits_visit.then_some(WAIT_S_MAX));
        if let Some(text) = outside.input_json.take() {
            input = input.or_json(text)?;
        }
        let is_selected = arguments.get("select").and_then(Value::as_array).is_some_and(|select| !select.is_empty());
        // `max_bytes` is always there.
        let wants_whole_result = tool.operation == Operation::GetResult
            && arguments.as_object().is_some_and(|all| all.len() == 1)
            && !outside.subject.as_ref().is_some_and(|id| id.starts_with(BATCH_ID_PREFIX));
        if wants_whole_result
            && let Some(outcome) = self.files_of(outside.subject.as_deref().unwrap_or_default()).await?
        {
            return Ok(outcome);
        }
        match self.perform(tool.operation, outside, arguments, input).await? {
            Output::Run(run) => Ok(self.show_run(*run, tool.operation, is_selected).await),
            Output::Batch(batch) => Ok(self.show_batch(&batch, tool.operation).await),
            Output::Found(mut found) => {
                found.hints.iter_mut().for_each(content::reword);
                self.as_written(found.to_json())
            }
            Output::Runs(mut page) => {
                page.runs.iter_mut().for_each(leave_out_large_input);
                page.runs.iter_mut().for_each(content::reword_run);
                Ok(Outcome::plain(json::raw(&page)))
            }
            Output::Part(part) => Ok(Outcome::plain(json::raw(&part))),
            Output::Json(text) => self.as_written(text),
            Output::WithCookie(..) | Output::Usage(..) | Output::Statement(..) | Output::Download { .. } => {
                Err(self.gateway.env.bug(format!("MCP cannot show what {:?} gives", tool.operation)))
            }
        }
    }

    fn as_written(&self, json: String) -> Result<Outcome, ApiError> {
        RawValue::from_string(json).map(Outcome::plain).map_err(|error| self.gateway.env.bug(error))
    }

    pub fn refusal(&self, operation: Operation, mut error: ApiError) -> Result<Outcome, ApiError> {
        refusals::count(self.gateway, &error);
        error.hints.iter_mut().for_each(content::reword);
        Ok(Outcome { is_error: true, ..self.as_written(refusal_as_json(operation, error))? })
    }

    /// For `get_result` on a binary result, which has no parts.
    async fn files_of(&self, run_id: &str) -> Result<Option<Outcome>, ApiError> {
        let Output::Run(run) = self.read(Operation::GetRun, run_id, json!({})).await? else { return Ok(None) };
        if run.result.inline {
            return Ok(None);
        }
        let (files, None) = self.attachments(&run).await else { return Ok(None) };
        if files.is_empty() {
            return Ok(None);
        }
        Ok(Some(Outcome { files, ..Outcome::plain(json::raw(&run.result)) }))
    }

    /// The run is paid for and has its link, so a failure here is passed over.
    async fn attachments(&self, run: &Run) -> (Vec<Attachment>, Option<Vec<u8>>) {
        match self.principal {
            Principal::Key { account_id, .. } if self.takes_files => {
                files::attachments(self.gateway, account_id, run).await.unwrap_or_default()
            }
            _ => (Vec::new(), None),
        }
    }

    async fn show_batch(&self, batch: &Batch, operation: Operation) -> Outcome {
        let mut preview = None;
        if batch.output_left_out
            && let Ok(Output::Part(part)) =
                self.read(Operation::GetResult, &batch.batch_id, json!({"max_bytes": JOB_FIRST_PART_BYTES})).await
        {
            preview = Some(part);
        }
        let has_job_failed = !batch.steps.is_empty() && batch.status == RunStatus::Failed;
        Outcome {
            is_error: has_job_failed && operation == Operation::StartBatch,
            visit: Visit::among(&batch.hints).filter(|_| operation == Operation::StartBatch && batch.status.is_open()),
            ..Outcome::plain(batch::in_brief(batch, preview.as_ref()))
        }
    }

    async fn show_run(&self, mut run: Run, operation: Operation, is_selected: bool) -> Outcome {
        leave_out_large_input(&mut run);
        let is_brief = self.door == Door::Connect && operation != Operation::GetRun;
        let has_selection = is_selected && run.output.is_some() && !run.result.inline;
        let (files, rest) = if has_selection { (Vec::new(), None) } else { self.attachments(&run).await };
        // Programs that use `/mcp` read the files from an output that is small enough to show.
        let keeps_output = self.door == Door::Open && run.result.bytes <= Some(OUTPUT_BYTES_MAX as usize);
        let stays_whole = files.is_empty() || (keeps_output && rest.is_some());
        if !stays_whole {
            run.output = rest.and_then(|json| part::as_value(Content::Json, &json));
            run.result.inline = false;
            run.hints.retain(|hint| hint.code != HintCode::FetchResult);
        }
        let is_too_large = match &run.output {
            Some(output) if !run.result.inline => output.get().len() > OUTPUT_BYTES_MAX as usize,
            _ => files.is_empty() && run.result.available && run.result.bytes > Some(OUTPUT_BYTES_MAX as usize),
        };
        if is_too_large {
            self.preview(&mut run, is_brief).await;
        }

        content::reword_run(&mut run);
        let has_failed = matches!(run.status, RunStatus::Failed | RunStatus::Blocked | RunStatus::TimedOut);
        let content = if is_brief { json::raw(&Brief::of(&run)) } else { json::raw(&run) };
        let visit =
            Visit::among(&run.hints).filter(|_| operation == Operation::Invoke && run.status == RunStatus::Blocked);
        Outcome { content, files, is_error: has_failed && operation == Operation::Invoke, visit }
    }

    /// Puts the output's outline and first part in its place.
    async fn preview(&self, run: &mut Run, is_brief: bool) {
        let max_bytes = if is_brief { BRIEF_FIRST_PART_BYTES } else { FIRST_PART_BYTES };
        let mut first_part = match &run.output {
            Some(shaped) if !run.result.inline => {
                let query = PartQuery { max_bytes: Some(max_bytes), ..PartQuery::default() };
                let give_way = async || self.gateway.env.sleep(0).await;
                let Ok(part) = part::cut(Content::Json, shaped.get().as_bytes(), &query, give_way).await else {
                    return;
                };
                part
            }
            _ => {
                let Ok(Output::Part(part)) =
                    self.read(Operation::GetResult, &run.run_id, json!({"max_bytes": max_bytes})).await
                else {
                    return;
                };
                part
            }
        };
        if is_brief && let Some(outline) = &mut first_part.outline {
            outline.truncate(BRIEF_OUTLINE_PLACES);
        }
        let message = "The output is too large to show. Read it for free with get_result: `search` for words, `select` fields, or page by `pointer` and `offset`.";
        let hint = Hint::new(HintCode::FetchResult, message);
        run.hints.retain(|hint| hint.code != HintCode::FetchResult);
        run.hints.push(if is_brief { hint } else { hint.with("run_id", &run.run_id).with("url", &run.result.url) });
        run.output_preview = Some(first_part);
        run.output = None;
        run.result.inline = false;
    }
}
