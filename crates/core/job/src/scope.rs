//! The values that a job's expressions see.

use std::rc::Rc;

use toolbooth_jmespath::{Budget, Expression, Found, Value};
use toolbooth_wire::{
    ApiError, Hint,
    limits::{EXPRESSION_BYTES_MAX, JOB_OUTPUT_BYTES_MAX, STEP_ITEMS_MAX},
};

use crate::{faults::Quoted, plan::ITEM, work::Work};

/// An expression that knows which field it is.
pub struct Field {
    name: String,
    expression: Expression,
}

impl Field {
    pub fn new(name: impl Into<String>, text: &str) -> Result<Self, ApiError> {
        let name = name.into();
        let expression = Expression::parse(text).map_err(|fault| Quoted { field: &name, text }.fault(fault))?;
        Ok(Self { name, expression })
    }

    pub fn optional(name: &str, text: Option<&str>) -> Result<Option<Self>, ApiError> {
        text.map(|text| Self::new(name, text)).transpose()
    }

    pub fn expression(&self) -> &Expression {
        &self.expression
    }

    pub fn quoted(&self) -> Quoted<'_> {
        Quoted { field: &self.name, text: self.expression.text() }
    }
}

/// What a step makes its calls for. One with no `for_each` has a single item, which has no value.
pub struct Items {
    list: Option<Value>,
    /// Why they may not be those that were meant.
    pub hint: Option<Hint>,
}

impl Items {
    fn single() -> Self {
        Self { list: None, hint: None }
    }

    pub fn count(&self) -> usize {
        self.list.as_ref().and_then(Value::as_array).map_or(1, <[Value]>::len)
    }

    pub fn get(&self, index: usize) -> Option<&Value> {
        self.list.as_ref()?.as_array()?.get(index)
    }
}

#[derive(Default)]
pub struct Scope {
    names: Vec<(Rc<str>, Value)>,
    /// Lists of items stay in memory together, so they share one allowance of it.
    lists: Budget,
}

impl Scope {
    /// The memory to lease, for one whose values take this much.
    pub fn memory_for(value_bytes: usize) -> usize {
        value_bytes.saturating_add(EXPRESSION_BYTES_MAX)
    }

    pub fn define(&mut self, name: &str, value: Value) {
        self.names.push((name.into(), value));
    }

    pub async fn evaluate(&self, field: &Field, item: Option<&Value>, work: &mut Work<'_>) -> Result<Found, ApiError> {
        self.within(&mut Budget::default(), field, item, work).await
    }

    async fn within(
        &self,
        budget: &mut Budget,
        field: &Field,
        item: Option<&Value>,
        work: &mut Work<'_>,
    ) -> Result<Found, ApiError> {
        let names = self.names.iter().cloned().chain(item.map(|item| (ITEM.into(), item.clone())));
        let found = field.expression.evaluate(&Value::object(names.collect()), budget);
        work.spend(budget.steps_spent().saturating_add(self.names.len())).await?;
        found.map_err(|fault| field.quoted().fault(fault))
    }

    /// What a `for_each` gives, which may not be a list.
    async fn list(&mut self, for_each: &Field, work: &mut Work<'_>) -> Result<Found, ApiError> {
        let mut budget = self.lists.with_new_steps();
        let found = self.within(&mut budget, for_each, None, work).await;
        self.lists = budget;
        found
    }

    /// With its text.
    pub async fn output(&self, field: &Field, work: &mut Work<'_>) -> Result<(Found, String), ApiError> {
        let found = self.evaluate(field, None, work).await?;
        if let Some(miss) = found.miss().filter(|_| found.value.is_null()) {
            return Err(field.quoted().found_nothing(miss));
        }
        let too_large = format!("gives more than the limit of {JOB_OUTPUT_BYTES_MAX} bytes");
        let text = found
            .value
            .to_json(JOB_OUTPUT_BYTES_MAX)
            .ok_or_else(|| field.quoted().error(&too_large, Some(found.value.outline())))?;
        Ok((found, text))
    }

    pub async fn items(&mut self, for_each: Option<&Field>, work: &mut Work<'_>) -> Result<Items, ApiError> {
        match for_each {
            Some(field) => items_in(self.list(field, work).await?, field),
            None => Ok(Items::single()),
        }
    }
}

fn items_in(found: Found, for_each: &Field) -> Result<Items, ApiError> {
    let quoted = for_each.quoted();
    let count = found.value.as_array().ok_or_else(|| quoted.is_not_a_list(&found))?.len();
    if count > STEP_ITEMS_MAX {
        return Err(quoted.error(&format!("gave {count} items, and the limit is {STEP_ITEMS_MAX}"), None));
    }
    quoted.check(&found.lookups)?;
    let hint = quoted.never_found(&found.lookups);
    Ok(Items { list: Some(found.value), hint })
}
