//! Equality and order.

use std::{cmp::Ordering, collections::BTreeMap, rc::Rc};

use bigdecimal::BigDecimal;

use crate::{
    budget::Budget,
    fault::Fault,
    number,
    value::{Member, Value},
};

/// What a value is ordered by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Number(BigDecimal),
    Text(Rc<str>),
}

impl Key {
    /// `None` for a value that has no order.
    pub fn of(value: &Value, budget: &mut Budget) -> Result<Option<Self>, Fault> {
        Ok(match value {
            Value::Number(text) => Some(Self::Number(number::parse(text, budget)?)),
            Value::String(text) => Some(Self::Text(text.clone())),
            _ => None,
        })
    }
}

/// `None` unless both are numbers, or both strings.
pub fn compare(a: &Value, b: &Value, budget: &mut Budget) -> Result<Option<Ordering>, Fault> {
    if a.kind() != b.kind() {
        return Ok(None);
    }
    let keys = Key::of(a, budget)?.zip(Key::of(b, budget)?);
    if keys.is_some() {
        budget.spend_on(a.size().min(b.size()))?;
    }
    Ok(keys.map(|(a, b)| a.cmp(&b)))
}

pub fn are_equal(a: &Value, b: &Value, budget: &mut Budget) -> Result<bool, Fault> {
    budget.spend(1)?;
    match (a, b) {
        (Value::Null, Value::Null) => Ok(true),
        (Value::Boolean(a), Value::Boolean(b)) => Ok(a == b),
        (Value::Array(a), Value::Array(b)) => Ok(a.len() == b.len() && all_equal(a.iter().zip(b.iter()), budget)?),
        (Value::Object(a), Value::Object(b)) => {
            let (a, b) = (by_name(a, budget)?, by_name(b, budget)?);
            Ok(a.keys().eq(b.keys()) && all_equal(a.into_values().zip(b.into_values()), budget)?)
        }
        _ => Ok(compare(a, b, budget)? == Some(Ordering::Equal)),
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>, budget: &mut Budget) -> Result<bool, Fault> {
    for (a, b) in pairs {
        if !are_equal(a, b, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn by_name<'a>(members: &'a [Member], budget: &mut Budget) -> Result<BTreeMap<&'a str, &'a Value>, Fault> {
    spend_on_sorting(members.iter().map(|(name, _)| name.len()), budget)?;
    Ok(members.iter().map(|(name, value)| (&**name, value)).collect())
}

/// Each of the keys, which have these lengths, is compared about log₂ n times.
pub fn spend_on_sorting(lengths: impl ExactSizeIterator<Item = usize>, budget: &mut Budget) -> Result<(), Fault> {
    let rounds = lengths.len().checked_ilog2().unwrap_or(0).saturating_add(1) as usize;
    let bytes = lengths.fold(0usize, |bytes, length| bytes.saturating_add(length / 4).saturating_add(32));
    budget.spend_on(bytes.saturating_mul(rounds))
}
