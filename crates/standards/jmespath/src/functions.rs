//! What the functions give.

use std::{collections::HashMap, fmt::Display};

use bigdecimal::{BigDecimal, RoundingMode};
use toolbooth_wire::exact;

use crate::{
    budget::Budget,
    fault::{Fault, FaultKind},
    number,
    order::{self, Key},
    signature::{Function, ListFunction},
    value::{Member, Value},
};

/// A mean is rounded to this many more decimal places than its sum has.
const MEAN_PLACES: i64 = 20;
const DIVISION_STEPS: usize = 500;
/// What sorting keeps for each item.
const KEY_BYTES: usize = 64;

pub fn wrong_type(function: impl Display, wanted: &str, given: &Value) -> Fault {
    let problem = format!("gives `{function}` {}, where it takes {wanted}", given.kind().with_article());
    Fault::new(FaultKind::InvalidType, problem).with_outline(given.outline())
}

/// Reads one function's arguments.
struct Call<'a> {
    function: Function,
    budget: &'a mut Budget,
}

/// The arguments have been counted.
pub fn call(function: Function, arguments: &[Value], budget: &mut Budget) -> Result<Value, Fault> {
    use Function::*;
    let first = arguments.first().unwrap_or(&Value::Null);
    let second = arguments.get(1).unwrap_or(&Value::Null);
    let mut call = Call { function, budget };
    match function {
        Abs => call.with_number(first, |number| number.abs()),
        Ceil => call.with_number(first, |number| number.with_scale_round(0, RoundingMode::Ceiling)),
        Floor => call.with_number(first, |number| number.with_scale_round(0, RoundingMode::Floor)),
        Sum => number::value(&call.sum(first)?, call.budget),
        Avg => call.mean(first),
        Contains => call.contains(first, second).map(Value::Boolean),
        StartsWith => Ok(Value::Boolean(call.text(first)?.starts_with(call.text(second)?))),
        EndsWith => Ok(Value::Boolean(call.text(first)?.ends_with(call.text(second)?))),
        Join => call.join(first, second),
        Keys => call.of_members(first, |(name, _)| Value::String(name.clone())),
        Values => call.of_members(first, |(_, value)| value.clone()),
        Length => call.length(first),
        Merge => call.merge(arguments),
        Max => in_order(function, ListFunction::MaxBy, call.items(first)?, call.items(first)?, call.budget),
        Min => in_order(function, ListFunction::MinBy, call.items(first)?, call.items(first)?, call.budget),
        Sort => in_order(function, ListFunction::SortBy, call.items(first)?, call.items(first)?, call.budget),
        NotNull => Ok(arguments.iter().find(|value| !value.is_null()).cloned().unwrap_or_default()),
        Reverse => call.reverse(first),
        ToArray if first.as_array().is_some() => Ok(first.clone()),
        ToArray => call.budget.made(Value::array(vec![first.clone()])),
        ToNumber => call.number_in(first),
        ToString if first.as_str().is_some() => Ok(first.clone()),
        ToString => {
            let json = first.to_json(call.budget.bytes_left()).ok_or_else(Budget::out_of_memory)?;
            call.budget.spend_on(first.size())?;
            call.budget.made(json.as_str().into())
        }
        Type => call.budget.made(first.kind().to_string().as_str().into()),
    }
}

/// Sorts the items by their keys, or picks the first with the largest or smallest.
pub fn in_order(
    function: impl Display,
    how: ListFunction,
    items: &[Value],
    keys: &[Value],
    budget: &mut Budget,
) -> Result<Value, Fault> {
    budget.check_room(items.len().saturating_mul(KEY_BYTES))?;
    let mut keyed: Vec<(Key, &Value)> = Vec::with_capacity(items.len());
    for (key, item) in keys.iter().zip(items) {
        let is_like_first = keys.first().is_some_and(|first| first.kind() == key.kind());
        let unordered = || wrong_type(&function, "only numbers or only strings", key).with_outline(item.outline());
        keyed.push((Key::of(key, budget)?.filter(|_| is_like_first).ok_or_else(unordered)?, item));
    }
    order::spend_on_sorting(keys.iter().map(Value::size), budget)?;
    let picked = match how {
        ListFunction::MaxBy => keyed.iter().rev().max_by(|a, b| a.0.cmp(&b.0)),
        ListFunction::MinBy => keyed.iter().min_by(|a, b| a.0.cmp(&b.0)),
        ListFunction::SortBy | ListFunction::Map => {
            keyed.sort_by(|a, b| a.0.cmp(&b.0));
            return budget.made(Value::array(keyed.into_iter().map(|(_, item)| item.clone()).collect()));
        }
    };
    Ok(picked.map(|(_, item)| (*item).clone()).unwrap_or_default())
}

impl Call<'_> {
    fn text<'v>(&mut self, value: &'v Value) -> Result<&'v str, Fault> {
        let text = value.as_str().ok_or_else(|| wrong_type(self.function, "a string", value))?;
        self.budget.spend_on(text.len())?;
        Ok(text)
    }

    fn items<'v>(&mut self, value: &'v Value) -> Result<&'v [Value], Fault> {
        let items = value.as_array().ok_or_else(|| wrong_type(self.function, "an array", value))?;
        self.budget.spend(items.len())?;
        Ok(items)
    }

    fn members<'v>(&mut self, value: &'v Value) -> Result<&'v [Member], Fault> {
        let members = value.as_object().ok_or_else(|| wrong_type(self.function, "an object", value))?;
        self.budget.spend(members.len())?;
        Ok(members)
    }

    fn number(&mut self, value: &Value) -> Result<BigDecimal, Fault> {
        let Value::Number(text) = value else { return Err(wrong_type(self.function, "a number", value)) };
        number::parse(text, self.budget)
    }

    fn with_number(&mut self, value: &Value, change: fn(BigDecimal) -> BigDecimal) -> Result<Value, Fault> {
        number::value(&change(self.number(value)?), self.budget)
    }

    fn sum(&mut self, list: &Value) -> Result<BigDecimal, Fault> {
        let mut sum = BigDecimal::default();
        for item in self.items(list)? {
            sum += self.number(item)?;
            // A short number is first given as many places as the sum has.
            self.budget.spend(sum.fractional_digit_count().unsigned_abs() as usize / 2)?;
        }
        Ok(sum)
    }

    fn mean(&mut self, list: &Value) -> Result<Value, Fault> {
        let count = self.items(list)?.len() as u64;
        if count == 0 {
            return Ok(Value::Null);
        }
        self.budget.spend(DIVISION_STEPS)?;
        let sum = self.sum(list)?;
        let places = sum.fractional_digit_count().max(0).saturating_add(MEAN_PLACES);
        let mean = (sum / BigDecimal::from(count)).with_scale_round(places, RoundingMode::HalfEven);
        number::value(&mean, self.budget)
    }

    fn contains(&mut self, subject: &Value, sought: &Value) -> Result<bool, Fault> {
        if subject.as_str().is_some() {
            return Ok(sought.as_str().is_some() && self.text(subject)?.contains(self.text(sought)?));
        }
        for item in subject.as_array().ok_or_else(|| wrong_type(self.function, "an array or a string", subject))? {
            if order::are_equal(item, sought, self.budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn join(&mut self, glue: &Value, list: &Value) -> Result<Value, Fault> {
        let glue = self.text(glue)?;
        let parts: Vec<&str> = self.items(list)?.iter().map(|item| self.text(item)).collect::<Result<_, _>>()?;
        let lengths = parts.iter().map(|part| part.len().saturating_add(glue.len()));
        self.budget.check_room(lengths.fold(0, usize::saturating_add))?;
        self.budget.made(parts.join(glue).as_str().into())
    }

    fn of_members(&mut self, object: &Value, part: fn(&Member) -> Value) -> Result<Value, Fault> {
        let parts = self.members(object)?.iter().map(part).collect();
        self.budget.made(Value::array(parts))
    }

    fn length(&mut self, value: &Value) -> Result<Value, Fault> {
        let length = match value {
            Value::String(_) => self.text(value)?.chars().count(),
            Value::Array(items) => items.len(),
            Value::Object(members) => members.len(),
            _ => return Err(wrong_type(self.function, "a string, an array or an object", value)),
        };
        self.budget.made(Value::Number(length.to_string().into()))
    }

    /// A member stays where its name first was.
    fn merge(&mut self, objects: &[Value]) -> Result<Value, Fault> {
        let mut merged: Vec<Member> = Vec::new();
        let mut places: HashMap<&str, usize> = HashMap::new();
        for object in objects {
            for member in self.members(object)? {
                self.budget.spend_on(member.0.len().saturating_add(KEY_BYTES))?;
                self.budget.check_room(merged.len().saturating_mul(KEY_BYTES))?;
                let place = *places.entry(&member.0).or_insert(merged.len());
                match merged.get_mut(place) {
                    Some(earlier) => earlier.clone_from(member),
                    None => merged.push(member.clone()),
                }
            }
        }
        self.budget.made(Value::object(merged))
    }

    fn reverse(&mut self, value: &Value) -> Result<Value, Fault> {
        self.budget.check_room(value.own_size())?;
        let reversed = match value {
            Value::String(text) => text.chars().rev().collect::<String>().as_str().into(),
            Value::Array(items) => Value::array(items.iter().rev().cloned().collect()),
            _ => return Err(wrong_type(self.function, "a string or an array", value)),
        };
        self.budget.made(reversed)
    }

    fn number_in(&mut self, value: &Value) -> Result<Value, Fault> {
        match value {
            Value::Number(_) => Ok(value.clone()),
            Value::String(text) if exact::check_size(self.text(value)?).is_ok() => {
                number::value(&number::parse(text, self.budget)?, self.budget)
            }
            _ => Ok(Value::Null),
        }
    }
}
