//! A step's value as it is stored: a line of JSON for each of its calls. The items are not in it, because evaluating
//! `for_each` again gives them, and shares their memory.

use std::{collections::BTreeSet, rc::Rc};

use serde::Serialize;
use toolbooth_jmespath::{Reader, Value};
use toolbooth_protocol::{JobPart, StepEnd};
use toolbooth_wire::{ApiError, RunStatus, json};

use super::account::{JobAccount, Running};
use crate::{
    plan::{DATA, ITEM, Plan, Step},
    scope::{Field, Scope},
    work::Work,
};

/// About what a call takes in memory beside its output.
pub const CALL_BYTES: usize = 256;
/// Reading text takes about a step for this many bytes.
pub const BYTES_PER_STEP: usize = 8;

/// What a line has beside the output.
#[derive(Serialize)]
pub struct Line<'a> {
    pub index: usize,
    pub page: u32,
    pub status: RunStatus,
    pub run_id: Option<&'a str>,
    pub empty: bool,
    pub error: Option<&'a str>,
}

impl Line<'_> {
    pub fn write(&self, output: &str, text: &mut String) {
        text.extend(["[", &json::text(self), ",", output, "]\n"]);
    }
}

/// How one item stands after the lines so far. A fallback takes the place of the try before it, and a page adds to it.
#[derive(Clone, Default)]
struct Outcome {
    /// The last line's own members. None if the item was skipped.
    line: Vec<(Rc<str>, Value)>,
    outputs: Vec<Value>,
}

fn number_in(line: &Value, name: &str) -> Option<usize> {
    if let Value::Number(text) = line.member(name)? { text.parse().ok() } else { None }
}

struct Rows {
    outcomes: Vec<Outcome>,
    reader: Reader,
}

impl Rows {
    fn add(&mut self, text: &str) -> Option<()> {
        let whole = self.reader.read(text)?;
        let [line, output] = whole.as_array()? else { return None };
        let outcome = self.outcomes.get_mut(number_in(line, "index")?)?;
        let is_first_page = number_in(line, "page")? == 0;
        if is_first_page {
            outcome.outputs.clear();
        }
        let is_shown = |(name, value): &&(Rc<str>, Value)| match &**name {
            "status" | "run_id" => true,
            "empty" => is_first_page && value.is_true(),
            "error" => value.is_true(),
            _ => false,
        };
        outcome.line = line.as_object()?.iter().filter(is_shown).cloned().collect();
        if line.member("error")?.is_null() {
            outcome.outputs.push(output.clone());
        }
        Some(())
    }
}

impl Outcome {
    fn output(&mut self, step: &Step) -> Value {
        match step.pages {
            Some(_) if !self.outputs.is_empty() => Value::array(std::mem::take(&mut self.outputs)),
            _ => self.outputs.pop().unwrap_or_default(),
        }
    }
}

impl<A: JobAccount> Running<'_, A> {
    /// With the data, these steps, and the steps that their items come from.
    pub async fn scope(&self, plan: &Plan, reads: &[usize], work: &mut Work<'_>) -> Result<Scope, ApiError> {
        let mut wanted: BTreeSet<usize> = reads.iter().copied().collect();
        for (number, step) in plan.steps.iter().enumerate().rev() {
            if wanted.contains(&number) {
                wanted.extend(&step.list_reads);
            }
        }
        let mut scope = Scope::default();
        let data = self.text(JobPart::Data).await?;
        scope.define(DATA, Reader::new(usize::MAX).read(&data).unwrap_or_default());
        work.pace(data.len() / BYTES_PER_STEP).await;
        drop(data);
        for (number, step) in plan.steps.iter().enumerate().filter(|(number, _)| wanted.contains(number)) {
            // One with no value is not there, so that looking for it is a miss.
            if self.end_of(number).is_some_and(StepEnd::has_value) {
                let value = self.value_of(number, step, &mut scope, work).await?;
                scope.define(&step.id, value);
            }
        }
        Ok(scope)
    }

    async fn value_of(
        &self,
        number: usize,
        step: &Step,
        scope: &mut Scope,
        work: &mut Work<'_>,
    ) -> Result<Value, ApiError> {
        let items = scope.items(Field::optional("for_each", step.for_each.as_deref())?.as_ref(), work).await?;
        let mut rows = Rows { outcomes: vec![Outcome::default(); items.count()], reader: Reader::new(usize::MAX) };
        let mut unread = String::new();
        for piece in 0..usize::MAX {
            let Some(text) = self.piece(JobPart::Value(number), piece).await? else { break };
            for part in text.split_inclusive('\n') {
                unread.push_str(part);
                if part.ends_with('\n') {
                    rows.add(&std::mem::take(&mut unread))
                        .ok_or_else(|| self.env.bug("a step's value cannot be read"))?;
                }
            }
            work.pace(text.len() / BYTES_PER_STEP).await;
        }
        if step.for_each.is_none() {
            return Ok(rows.outcomes.pop().unwrap_or_default().output(step));
        }
        let skipped = vec![("status".into(), "SKIPPED".into()), ("run_id".into(), Value::Null)];
        let [item_name, output_name] = [ITEM, "output"].map(Rc::<str>::from);
        let row = |(index, mut outcome): (usize, Outcome)| {
            let output = outcome.output(step);
            let mut members = if outcome.line.is_empty() { skipped.clone() } else { outcome.line };
            members.insert(1, (output_name.clone(), output));
            members.insert(0, (item_name.clone(), items.get(index).cloned().unwrap_or_default()));
            Value::object(members)
        };
        Ok(Value::array(rows.outcomes.into_iter().enumerate().map(row).collect()))
    }
}
