//! Checks how a job's steps are written, and finds their tools at the versions that they name.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use toolbooth_catalog::{Catalog, Live, Priced, Tool};
use toolbooth_terms::{pointer::Pointer, reply::select::Selection};
use toolbooth_wire::{
    ApiError, Usd,
    batch::{self as wire, BatchRequest, StepCall},
    error::{check_name, count_within},
    limits::{BATCH_TERMS_BYTES_MAX, BINDS_MAX, FALLBACKS_MAX, JOB_STEPS_MAX, STEP_PAGES_MAX},
};

use crate::{
    faults::of_attempt,
    plan::{Call, DATA, ITEM, Step, Uses},
};

const ID_CHARS_MAX: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    /// A step that names no `pricing_version` has the current one.
    Quote,
}

/// A job whose steps are well formed.
pub struct Resolved {
    pub(super) steps: Vec<Step>,
    pub(super) run_ids: Vec<Option<String>>,
    /// By the id of their terms.
    pub(super) tools: BTreeMap<String, ResolvedTool>,
}

pub(super) struct ResolvedTool {
    pub tool: Rc<Tool>,
    pub priced: Rc<Priced>,
    pub lacks_operator_key: bool,
    /// It is looked up only for a quote.
    pub max_per_call: Option<Usd>,
}

struct Resolver<'a> {
    request: &'a BatchRequest,
    catalog: &'a Catalog,
    live: &'a Live<'a>,
    purpose: Purpose,
    tools: BTreeMap<String, ResolvedTool>,
    tool_bytes: usize,
}

pub fn resolve(
    request: &BatchRequest,
    steps: &[wire::Step],
    purpose: Purpose,
    catalog: &Catalog,
    live: &Live<'_>,
) -> Result<Resolved, ApiError> {
    check_ids(steps)?;
    let mut resolver = Resolver { request, catalog, live, purpose, tools: BTreeMap::new(), tool_bytes: 0 };
    let resolved = steps.iter().map(|step| resolver.step(step).map_err(|refusal| refusal.of_step(&step.id)));
    let resolved = resolved.collect::<Result<_, _>>()?;
    Ok(Resolved {
        steps: resolved,
        run_ids: steps.iter().map(|step| step.run_id.clone()).collect(),
        tools: resolver.tools,
    })
}

fn check_count(field: &str, count: usize, max: usize) -> Result<(), ApiError> {
    if count > max {
        Err(ApiError::invalid(field, format!("has {count} items, and the limit is {max}")))
    } else {
        Ok(())
    }
}

fn check_ids(steps: &[wire::Step]) -> Result<(), ApiError> {
    check_count("steps", steps.len(), JOB_STEPS_MAX)?;
    let mut taken = BTreeSet::from([DATA, ITEM]);
    for (index, wire::Step { id, .. }) in steps.iter().enumerate() {
        let field = format!("steps[{index}].id");
        let is_name = id.starts_with(|first: char| !first.is_ascii_digit())
            && id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_name || id.len() > ID_CHARS_MAX {
            let rule = format!("must be up to {ID_CHARS_MAX} letters, digits and `_`, and not start with a digit");
            return Err(ApiError::invalid(&field, rule));
        }
        if !taken.insert(id) {
            return Err(ApiError::invalid(
                &field,
                format!("cannot be `{id}`, as each step needs a name of its own beside `data` and `item`"),
            ));
        }
    }
    Ok(())
}

fn check_only_run(step: &wire::Step, run_id: &str) -> Result<(), ApiError> {
    check_name("run_id", run_id)?;
    let others = [
        ("tool_id", step.tool_id.is_some()),
        ("input", step.input.is_some()),
        ("bind", step.bind.is_some()),
        ("for_each", step.for_each.is_some()),
        ("when", step.when.is_some()),
        ("pages", step.pages.is_some()),
        ("fallbacks", step.fallbacks.is_some()),
    ];
    let other = others.into_iter().find(|(_, is_given)| *is_given);
    other.map_or(Ok(()), |(name, _)| Err(ApiError::invalid(name, "cannot be sent together with `run_id`")))
}

fn binds(call: &StepCall) -> Result<Vec<(Pointer, String)>, ApiError> {
    check_count("bind", call.bind.as_ref().map_or(0, BTreeMap::len), BINDS_MAX)?;
    let mut binds = Vec::new();
    for (pointer, text) in call.bind.iter().flatten() {
        check_name("bind", if pointer.is_empty() { "/" } else { pointer })?;
        let pointer = Pointer::try_from(pointer.clone())
            .map_err(|cause| ApiError::invalid("bind", format!("is wrong: {cause}")))?;
        binds.push((pointer, text.clone()));
    }
    // A list is filled in order, and `/10` comes after `/9`.
    binds.sort_by_cached_key(|(pointer, _)| {
        pointer.steps().into_iter().map(|step| (step.len(), step)).collect::<Vec<_>>()
    });
    Ok(binds)
}

impl Resolver<'_> {
    fn step(&mut self, step: &wire::Step) -> Result<Step, ApiError> {
        let mut calls = Vec::new();
        let selects = match &step.run_id {
            Some(run_id) => {
                check_only_run(step, run_id).and_then(|()| Ok(vec![Selection::checked(step.select.clone())?]))?
            }
            None => {
                check_count("fallbacks", step.fallbacks.as_ref().map_or(0, Vec::len), FALLBACKS_MAX)?;
                for (attempt, call) in step.calls().into_iter().enumerate() {
                    calls.push(self.call(call).map_err(|refusal| of_attempt(refusal, attempt))?);
                }
                calls.iter().map(|call| call.request.select.clone()).collect()
            }
        };
        if step.pages.is_some() {
            count_within("pages", step.pages, 1, STEP_PAGES_MAX)?;
            let tool = calls.first().and_then(|call| self.tools.get(&call.terms_id));
            if tool.is_some_and(|tool| tool.priced.terms.connector.pagination.is_none()) {
                return Err(ApiError::invalid("pages", "needs a tool whose contract has `pagination`"));
            }
        }
        Ok(Step {
            id: step.id.clone(),
            calls,
            for_each: step.for_each.clone(),
            when: step.when.clone(),
            pages: step.pages,
            reads: Vec::new(),
            list_reads: Vec::new(),
            uses: Uses { selects, ..Uses::default() },
        })
    }

    fn call(&mut self, mut call: StepCall) -> Result<Call, ApiError> {
        if let (Purpose::Quote, Some(tool_id), None) = (self.purpose, &call.tool_id, &call.pricing_version) {
            call.pricing_version = Some(self.catalog.tool(tool_id)?.priced(self.live)?.terms.pricing_version.clone());
        }
        let mut request = self.request.read_step_call(&call)?;
        request.select = Selection::checked(request.select)?;
        let tool = self.catalog.tool(&request.tool_id)?;
        let priced = tool.accepted(&request, self.live)?;
        let terms_id = priced.id.clone();
        if !self.tools.contains_key(&terms_id) {
            self.tool_bytes =
                self.tool_bytes.saturating_add(priced.text.get().len()).saturating_add(tool.input_schema().get().len());
            if self.tool_bytes > BATCH_TERMS_BYTES_MAX {
                return Err(ApiError::too_large(
                    "The text of the terms and schemas of the job's tools",
                    BATCH_TERMS_BYTES_MAX,
                ));
            }
            let lacks_operator_key = tool.lacks_key(self.live)?;
            let max_per_call =
                (self.purpose == Purpose::Quote).then(|| self.catalog.max_per_call(&request.tool_id, self.live));
            self.tools.insert(
                terms_id.clone(),
                ResolvedTool { tool, priced, lacks_operator_key, max_per_call: max_per_call.flatten() },
            );
        }
        Ok(Call { request, bind: binds(&call)?, terms_id })
    }
}
