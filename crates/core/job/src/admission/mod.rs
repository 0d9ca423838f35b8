//! Checks all that can be checked before a job runs, and works out its plan and its ceiling.

mod ceiling;
mod flow;
mod resolve;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, value::RawValue};
use toolbooth_auth::Holder;
use toolbooth_catalog::counting_steps;
use toolbooth_jmespath::{Reader, Schema};
use toolbooth_platform::{Env, fair::Party, memory};
use toolbooth_protocol::{AdmittedCalls, JobUse, NewJob, NewStep, ToolUse};
use toolbooth_terms::files::StoredFile;
use toolbooth_wire::{
    ApiError, Usd,
    batch::{JobQuote, JobRequest, StepQuote},
    json,
    limits::{JOB_VALUE_BYTES_MAX, STEP_ITEMS_MAX},
};

pub use self::resolve::{Purpose, Resolved, resolve};
use self::{flow::Flow, resolve::ResolvedTool};
use crate::{
    bind::Binder,
    calls::Calls,
    faults::{of_attempt, of_item},
    links::Links,
    plan::{DATA, Plan, Step, Tool},
    scope::{Field, Items, Scope},
    work::{TOOL_STEPS, Work},
};

/// A list of one-digit numbers takes this many times its text.
const VALUE_BYTES_PER_BYTE_MAX: usize = 17;

/// Who is asking. An anonymous caller has no account and no holder.
pub struct Asker<'a> {
    pub party: Party,
    pub origin: &'a str,
    pub account_id: &'a str,
    pub holder: Option<Holder>,
}

struct Checker<'a, M> {
    tools: &'a BTreeMap<String, ResolvedTool>,
    output_schemas: &'a BTreeMap<&'a String, Json>,
    flow: Flow<'a>,
    /// It has only the data.
    scope: Scope,
    links: Links,
    measure: M,
    work: Work<'a>,
}

/// `measure` looks up the stored files with these handles.
pub async fn admit(
    env: &Env,
    asker: Asker<'_>,
    (request, resolved): (JobRequest, Resolved),
    measure: impl AsyncFn(Vec<String>) -> Result<Vec<StoredFile>, ApiError>,
) -> Result<(AdmittedCalls, JobQuote), ApiError> {
    let Resolved { mut steps, run_ids, tools } = resolved;
    let most_bytes = request.data.len().saturating_mul(VALUE_BYTES_PER_BYTE_MAX);
    let _memory = memory::for_large_answer(env, asker.party, Scope::memory_for(most_bytes)).await?;
    let too_large = || ApiError::too_large("The memory that `data` takes", JOB_VALUE_BYTES_MAX);
    let data = Reader::new(JOB_VALUE_BYTES_MAX).read(&request.data).ok_or_else(too_large)?;
    let used = JobUse { value_bytes: data.size(), ..JobUse::default() };
    let mut scope = Scope::default();
    scope.define(DATA, data);

    let parsed = |tool: &ResolvedTool| serde_json::from_str(tool.tool.output_schema()?.get()).ok();
    let output_schemas = tools.iter().filter_map(|(id, tool)| Some((id, parsed(tool)?))).collect();
    let links = Links::new(env, asker.origin, asker.account_id, asker.holder.clone())?;
    let (flow, work) = (Flow::new(&steps), Work::new(env, used));
    let mut checker = Checker { tools: &tools, output_schemas: &output_schemas, flow, scope, links, measure, work };
    let mut quotes = Vec::new();
    for step in &mut steps {
        quotes.push(checker.step(step).await.map_err(|refusal| refusal.of_step(&step.id))?);
    }
    let output = request.output.or_else(|| steps.last().map(|step| step.id.clone())).unwrap_or_default();
    let output_reads = checker.output(&output).await?;
    for (number, step) in steps.iter_mut().enumerate() {
        checker.flow.note_uses(number, &mut step.uses);
    }

    let new_steps = steps.iter().zip(run_ids).map(|(step, run_id)| new_step(step, run_id, &tools)).collect();
    let stored = |tool: &ResolvedTool| Tool {
        terms: tool.priced.text.clone(),
        input_schema: tool.tool.input_schema().to_owned(),
    };
    let stored_tools = tools.iter().map(|(id, tool)| (id.clone(), stored(tool))).collect();
    let plan = json::raw(&Plan { steps, output, output_reads, tools: stored_tools, holder: asker.holder });
    let data = RawValue::from_string(request.data).map_err(|error| env.bug(error))?;
    let job = NewJob { steps: new_steps, plan, data, resume: request.resume, used };
    let terms = tools.iter().map(|(id, tool)| (id.clone(), tool.priced.text.clone())).collect();
    let maximum_usd = quotes.iter().map(|quote| quote.maximum_usd).collect::<Option<Vec<Usd>>>().map(Usd::total);
    Ok((AdmittedCalls { terms, calls: Vec::new(), job: Some(job) }, JobQuote { maximum_usd, steps: quotes }))
}

fn new_step(step: &Step, run_id: Option<String>, tools: &BTreeMap<String, ResolvedTool>) -> NewStep {
    let uses = step.calls.iter().map(|call| ToolUse {
        terms_id: call.terms_id.clone(),
        session_id: call.request.session_id.clone(),
        connection: call.request.connection.clone(),
        lacks_operator_key: tools.get(&call.terms_id).is_some_and(|tool| tool.lacks_operator_key),
    });
    NewStep { id: step.id.clone(), after: step.reads.clone(), run_id, tools: uses.collect() }
}

impl<M: AsyncFn(Vec<String>) -> Result<Vec<StoredFile>, ApiError>> Checker<'_, M> {
    async fn step(&mut self, step: &mut Step) -> Result<StepQuote, ApiError> {
        let for_each = Field::optional("for_each", step.for_each.as_deref())?;
        let when = Field::optional("when", step.when.as_deref())?;
        let mut reads = BTreeSet::new();
        let mut shape = for_each.as_ref().map(|field| self.flow.for_each(field, &mut reads)).transpose()?;
        step.list_reads = reads.iter().copied().collect();
        let items =
            if reads.is_empty() { Some(self.scope.items(for_each.as_ref(), &mut self.work).await?) } else { None };
        if let (Some((_, count_max)), Some(items)) = (&mut shape, &items) {
            *count_max = Some(items.count());
        }
        when.iter().try_for_each(|when| self.flow.when(when, &mut reads))?;

        let mut binders = Vec::new();
        let mut per_item = Usd::ZERO;
        for attempt in 0..step.calls.len() {
            let (binder, ceiling) =
                self.call(step, attempt, &mut reads).await.map_err(|refusal| of_attempt(refusal, attempt))?;
            per_item = per_item.saturating_add(ceiling::times(ceiling, step.pages.unwrap_or(1) as usize));
            binders.push(binder);
        }
        step.reads = reads.into_iter().collect();

        let items_max =
            shape.as_ref().map_or(Some(1), |(_, count_max)| count_max.map(|count| count.min(STEP_ITEMS_MAX)));
        let mut quote = StepQuote {
            id: step.id.clone(),
            pricing_version: step.calls.first().map(|call| call.request.pricing_version.clone()),
            items_max,
            maximum_per_item_usd: per_item,
            maximum_usd: if per_item.is_zero() {
                Some(per_item)
            } else {
                items_max.map(|count| ceiling::times(per_item, count))
            },
        };
        if let Some(items) = items.filter(|_| step.reads.is_empty() && !binders.is_empty()) {
            let maxima = self.check_every_call(&binders, &items, when.as_ref()).await?;
            quote.items_max = Some(maxima.len());
            if step.pages.is_none() {
                quote.maximum_per_item_usd = maxima.iter().copied().max().unwrap_or_default();
                quote.maximum_usd = Some(Usd::total(maxima));
            }
        }
        let schemas = step.calls.iter().map(|call| self.output_schemas.get(&call.terms_id).and_then(Schema::new));
        let schemas = if step.calls.is_empty() { vec![None] } else { schemas.collect() };
        self.flow.define(step, schemas, shape);
        Ok(quote)
    }

    /// Also returns the most that it can cost, whatever its expressions give.
    async fn call(
        &mut self,
        step: &Step,
        attempt: usize,
        reads: &mut BTreeSet<usize>,
    ) -> Result<(Binder, Usd), ApiError> {
        let found = step.calls.get(attempt).and_then(|call| Some((call, self.tools.get(&call.terms_id)?)));
        let (call, ResolvedTool { tool, priced, max_per_call, .. }) =
            found.ok_or_else(|| ApiError::internal("a call has no tool"))?;
        let check = tool.input_check()?;
        let binder = Binder::new(call, priced.terms.clone(), check.clone())?;
        for bind in binder.binds() {
            self.flow.bind(bind, (&priced.terms, Schema::new(check.schema())), reads)?;
        }
        let (fixed, steps) = counting_steps(|| binder.check_fixed());
        let ceiling = ceiling::of_call(&binder, fixed?, step.pages.is_some(), *max_per_call);
        self.work.spend(steps.saturating_add(TOOL_STEPS)).await?;
        Ok((binder, ceiling))
    }

    /// For a step that reads only the data. An item is refused if none of its calls can be made. Returns the most that
    /// each item can cost.
    async fn check_every_call(
        &mut self,
        binders: &[Binder],
        items: &Items,
        when: Option<&Field>,
    ) -> Result<Vec<Usd>, ApiError> {
        let calls = Calls { binders, scope: &self.scope, items, links: &self.links };
        let mut wanted = calls.choose(when, false, &mut self.work).await?.0.into_iter();
        let mut maxima = Vec::new();
        while wanted.len() > 0 {
            for worked in calls.next_slice(&mut wanted, &self.measure, &mut self.work).await? {
                let priced: Vec<Usd> =
                    worked.iter().filter_map(|call| Some(call.outcome.as_ref().ok()?.0.maximum)).collect();
                match worked.into_iter().next().map(|first| (first.place.item, first.outcome)) {
                    Some((item, Err(refusal))) if priced.is_empty() && items.get(item).is_some() => {
                        return Err(of_item(refusal, item));
                    }
                    Some((_, Err(refusal))) if priced.is_empty() => return Err(refusal),
                    _ => maxima.push(Usd::total(priced)),
                }
            }
        }
        Ok(maxima)
    }

    /// Returns the steps that it reads.
    async fn output(&mut self, text: &str) -> Result<Vec<usize>, ApiError> {
        let field = Field::new("output", text)?;
        let mut reads = BTreeSet::new();
        self.flow.output(&field, &mut reads)?;
        if reads.is_empty() {
            self.scope.output(&field, &mut self.work).await?;
        }
        Ok(reads.into_iter().collect())
    }
}
