//! Evaluates an expression, and notes what it looked for in vain.

use std::{cmp::Ordering, rc::Rc};

use jpx_core::ast::Comparator;

use crate::{
    budget::Budget,
    fault::{Fault, FaultKind},
    functions,
    miss::{Lookups, Miss, Sought},
    order,
    signature::{Function, ListFunction},
    syntax::{Expression, Lookup, Node, Pair, Slice},
    value::Value,
};

/// A step looks at about this many members' names.
const NAMES_PER_STEP: usize = 8;

pub struct Found {
    pub value: Value,
    pub lookups: Lookups,
}

impl Found {
    /// The first thing that it looked for and never found.
    pub fn miss(&self) -> Option<&Miss> {
        self.lookups.misses().next()
    }
}

struct Evaluation<'a> {
    budget: &'a mut Budget,
    root: &'a Value,
    lookups: Lookups,
    /// The last object that was looked in. It says more than the null that it may have given.
    nearest: Value,
    has_alternative: bool,
}

impl Expression {
    pub fn evaluate(&self, root: &Value, budget: &mut Budget) -> Result<Found, Fault> {
        let lookups = Lookups::new(self.lookups());
        let mut evaluation = Evaluation { budget, root, lookups, nearest: Value::Null, has_alternative: false };
        let value = evaluation.of(self.root(), root);
        let lookups = evaluation.lookups;
        let fault = match value {
            Ok(value) => return Ok(Found { value, lookups }),
            Err(fault) => fault,
        };
        // A function that was given null is only where the miss showed.
        let Some(miss) = lookups.misses().next().filter(|_| fault.outline.is_some()) else { return Err(fault) };
        let kind = if miss.name().is_some() { FaultKind::MissingName } else { fault.kind };
        let problem = format!("{}, after it looked in vain for {}", fault.problem, miss.sought());
        Err(Fault::new(kind, problem).with_outline(miss.outline()))
    }
}

/// Whether one is text and the other a number or a boolean, as the cell of a table and a literal are. For `==`, the
/// text must also spell a value of the other's type.
fn is_mismatch(comparator: &Comparator, a: &Value, b: &Value) -> bool {
    let is_order = !matches!(comparator, Comparator::Equal | Comparator::NotEqual);
    match (a, b) {
        (Value::String(text), Value::Number(_)) | (Value::Number(_), Value::String(text)) => {
            is_order || (text.len() <= 20 && text.parse::<serde_json::Number>().is_ok())
        }
        (Value::String(text), Value::Boolean(_)) | (Value::Boolean(_), Value::String(text)) => {
            ["true", "false", "yes", "no"].iter().any(|word| text.eq_ignore_ascii_case(word))
        }
        _ => false,
    }
}

impl Evaluation<'_> {
    /// Passes on what a lookup has found in `there`.
    fn note<T>(&mut self, lookup: Lookup, found: Option<T>, there: &Value, sought: impl Fn() -> Sought) -> Option<T> {
        if found.is_some() {
            self.lookups.found(lookup);
        } else if !self.has_alternative {
            let miss = || match (sought(), there) {
                // It is no slip for a member of the object that gave the null.
                (sought @ Sought::Member(_), Value::Null) => {
                    Miss { sought: Sought::Other(sought.to_string()), there: self.nearest.clone() }
                }
                (sought, Value::Null) => Miss { sought, there: self.nearest.clone() },
                (sought, there) => Miss { sought, there: there.clone() },
            };
            self.lookups.missed(lookup, miss);
        }
        found
    }

    fn items<'v>(&mut self, lookup: Lookup, value: &'v Value) -> Option<&'v [Value]> {
        self.note(lookup, value.as_array(), value, || Sought::Other("an array".to_owned()))
    }

    fn with_alternative(&mut self, node: &Node, current: &Value) -> Result<Value, Fault> {
        let outer = std::mem::replace(&mut self.has_alternative, true);
        let value = self.of(node, current);
        self.has_alternative = outer;
        value
    }

    fn of(&mut self, node: &Node, current: &Value) -> Result<Value, Fault> {
        self.budget.spend(1)?;
        match node {
            Node::Current => Ok(current.clone()),
            Node::Literal(value) => Ok(value.clone()),
            Node::Member(lookup, name) => self.member(*lookup, name, current),
            Node::Index(lookup, index) => Ok(self.item(*lookup, *index, current)),
            Node::Slice(lookup, slice) => self.slice(*lookup, *slice, current),
            Node::Flatten(lookup, list) => self.of(list, current).and_then(|list| self.flatten(*lookup, &list)),
            Node::Values(lookup, object) => self.of(object, current).and_then(|object| self.values(*lookup, &object)),
            Node::Pipe(pair) => self.of(&pair.left, current).and_then(|value| self.of(&pair.right, &value)),
            Node::Project(lookup, pair) => self.project(*lookup, pair, current),
            Node::If(pair) if self.of(&pair.left, current)?.is_true() => self.of(&pair.right, current),
            Node::If(_) => Ok(Value::Null),
            Node::Or(pair) => match self.with_alternative(&pair.left, current)? {
                first if first.is_true() => Ok(first),
                _ => self.of(&pair.right, current),
            },
            Node::And(pair) => match self.of(&pair.left, current)? {
                first if first.is_true() => self.of(&pair.right, current),
                first => Ok(first),
            },
            Node::Not(node) => Ok(Value::Boolean(!self.of(node, current)?.is_true())),
            Node::Compare(lookup, comparator, pair) => self.compare(*lookup, comparator, pair, current),
            Node::Array(_) | Node::Object(_) if current.is_null() => Ok(Value::Null),
            Node::Array(nodes) => {
                self.all(nodes.iter(), current).and_then(|items| self.budget.made(Value::array(items)))
            }
            Node::Object(members) => {
                let values = self.all(members.iter().map(|(_, node)| node), current)?;
                self.budget.made(Value::object(members.iter().map(|(name, _)| name.clone()).zip(values).collect()))
            }
            Node::Call(function, arguments) => self.call(*function, arguments, current),
            Node::CallOnEach(function, pair) => self.call_on_each(*function, pair, current),
        }
    }

    fn all<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>, current: &Value) -> Result<Vec<Value>, Fault> {
        nodes.map(|node| self.of(node, current)).collect()
    }

    fn member(&mut self, lookup: Lookup, name: &Rc<str>, current: &Value) -> Result<Value, Fault> {
        if let Some(members) = current.as_object() {
            let steps_for_each = (name.len() / 64).saturating_add(1);
            self.budget.spend((members.len() / NAMES_PER_STEP).saturating_mul(steps_for_each))?;
            self.nearest = current.clone();
        }
        let is_root = current.as_object().zip(self.root.as_object()).is_some_and(|(a, b)| std::ptr::eq(a, b));
        let sought = || if is_root { Sought::Name(name.clone()) } else { Sought::Member(name.clone()) };
        let found = self.note(lookup, current.member(name), current, sought);
        Ok(found.cloned().unwrap_or_default())
    }

    fn item(&mut self, lookup: Lookup, index: i32, current: &Value) -> Value {
        let item = current.as_array().and_then(|items| {
            let distance = index.unsigned_abs() as usize;
            items.get(if index < 0 { items.len().checked_sub(distance)? } else { distance })
        });
        self.note(lookup, item, current, || Sought::Other(format!("an item at [{index}]"))).cloned().unwrap_or_default()
    }

    fn slice(&mut self, lookup: Lookup, slice: Slice, current: &Value) -> Result<Value, Fault> {
        if let Some(text) = current.as_str() {
            self.budget.spend_on(text.len())?;
            self.budget.check_room(slice.length_max().unwrap_or(usize::MAX).min(text.len()))?;
            return self.budget.made(sliced(text, slice).as_str().into());
        }
        let Some(items) = self.items(lookup, current) else { return Ok(Value::Null) };
        self.budget
            .made(Value::array(slice.places(items.len()).filter_map(|place| items.get(place)).cloned().collect()))
    }

    fn flatten(&mut self, lookup: Lookup, list: &Value) -> Result<Value, Fault> {
        let Some(items) = self.items(lookup, list) else { return Ok(Value::Null) };
        self.budget.spend(items.len())?;
        let parts = items.iter().map(|item| item.as_array().unwrap_or(std::slice::from_ref(item)));
        let length = parts.clone().map(<[Value]>::len).fold(0, usize::saturating_add);
        self.budget.check_room(length.saturating_mul(size_of::<Value>()))?;
        self.budget.made(Value::array(parts.flatten().cloned().collect()))
    }

    fn values(&mut self, lookup: Lookup, object: &Value) -> Result<Value, Fault> {
        match self.note(lookup, object.as_object(), object, || Sought::Other("an object".to_owned())) {
            Some(members) => self.budget.made(Value::array(members.iter().map(|(_, value)| value.clone()).collect())),
            None => Ok(Value::Null),
        }
    }

    fn project(
        &mut self,
        lookup: Lookup,
        Pair { left: list, right: each }: &Pair,
        current: &Value,
    ) -> Result<Value, Fault> {
        let base = self.of(list, current)?;
        if matches!(list, Node::Slice(..)) && base.as_str().is_some() {
            return self.of(each, &base);
        }
        let Some(items) = self.items(lookup, &base) else { return Ok(Value::Null) };
        let mut values = self.on_each(each, items)?;
        values.retain(|value| !value.is_null());
        self.budget.made(Value::array(values))
    }

    fn on_each(&mut self, each: &Node, items: &[Value]) -> Result<Vec<Value>, Fault> {
        self.budget.check_room(size_of_val(items))?;
        items.iter().map(|item| self.of(each, item)).collect()
    }

    fn compare(
        &mut self,
        lookup: Lookup,
        comparator: &Comparator,
        pair: &Pair,
        current: &Value,
    ) -> Result<Value, Fault> {
        let (a, b) = (self.of(&pair.left, current)?, self.of(&pair.right, current)?);
        if a.kind() == b.kind() && !a.is_null() {
            self.lookups.found(lookup);
        } else if is_mismatch(comparator, &a, &b) {
            let miss = || Miss { sought: Sought::Comparable, there: Value::array(vec![a.clone(), b.clone()]) };
            self.lookups.missed(lookup, miss);
        }
        let holds: fn(Ordering) -> bool = match comparator {
            Comparator::Equal => return Ok(Value::Boolean(order::are_equal(&a, &b, self.budget)?)),
            Comparator::NotEqual => return Ok(Value::Boolean(!order::are_equal(&a, &b, self.budget)?)),
            Comparator::LessThan => Ordering::is_lt,
            Comparator::LessThanEqual => Ordering::is_le,
            Comparator::GreaterThan => Ordering::is_gt,
            Comparator::GreaterThanEqual => Ordering::is_ge,
        };
        Ok(order::compare(&a, &b, self.budget)?.map(holds).map_or(Value::Null, Value::Boolean))
    }

    fn call(&mut self, function: Function, arguments: &[Node], current: &Value) -> Result<Value, Fault> {
        let mut values = Vec::new();
        let mut nodes = arguments.iter().peekable();
        while let Some(node) = nodes.next() {
            let is_optional = function == Function::NotNull && nodes.peek().is_some();
            values.push(if is_optional { self.with_alternative(node, current) } else { self.of(node, current) }?);
        }
        functions::call(function, &values, self.budget)
    }

    fn call_on_each(
        &mut self,
        function: ListFunction,
        Pair { left: list, right: each }: &Pair,
        current: &Value,
    ) -> Result<Value, Fault> {
        let list = self.of(list, current)?;
        let items = list.as_array().ok_or_else(|| functions::wrong_type(function, "an array", &list))?;
        let values = self.on_each(each, items)?;
        match function {
            ListFunction::Map => self.budget.made(Value::array(values)),
            _ => functions::in_order(function, function, items, &values, self.budget),
        }
    }
}

fn sliced(text: &str, slice: Slice) -> String {
    let length = text.chars().count();
    let Some(first) = slice.places(length).next() else { return String::new() };
    let count = slice.places(length).count();
    let stride = slice.step.get().unsigned_abs() as usize;
    if slice.step.get() > 0 {
        return text.chars().skip(first).step_by(stride).take(count).collect();
    }
    text.chars().rev().skip(length.saturating_sub(first).saturating_sub(1)).step_by(stride).take(count).collect()
}
