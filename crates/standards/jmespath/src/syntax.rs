//! An expression's tree. The library parses it, and what can be checked without a value is checked here.

use std::{num::NonZeroI32, rc::Rc};

use jpx_core::ast::{Ast, Comparator};
use toolbooth_wire::{
    json,
    limits::{EXPRESSION_CHARS_MAX, EXPRESSION_DEPTH_MAX},
};

use crate::{
    fault::{Fault, FaultKind},
    read::Reader,
    signature::{Function, ListFunction},
    value::Value,
};

const BRACKETS_MAX: usize = 2 * EXPRESSION_DEPTH_MAX;

pub struct Expression {
    text: String,
    root: Node,
    lookups: usize,
}

/// Numbers the nodes that can look for something in vain.
pub(crate) type Lookup = usize;

pub(crate) enum Node {
    Current,
    Literal(Value),
    Member(Lookup, Rc<str>),
    Index(Lookup, i32),
    Slice(Lookup, Slice),
    Flatten(Lookup, Box<Node>),
    Values(Lookup, Box<Node>),
    /// The right is evaluated on what the left gives.
    Pipe(Box<Pair>),
    /// The right is evaluated on each item that the left gives.
    Project(Lookup, Box<Pair>),
    /// The right, if the left is true.
    If(Box<Pair>),
    Or(Box<Pair>),
    And(Box<Pair>),
    Not(Box<Node>),
    Compare(Lookup, Comparator, Box<Pair>),
    Array(Vec<Node>),
    Object(Vec<(Rc<str>, Node)>),
    Call(Function, Vec<Node>),
    /// The list, and then the expression for each item.
    CallOnEach(ListFunction, Box<Pair>),
}

impl Node {
    /// Whether it starts by looking inside the current value.
    fn is_path(&self) -> bool {
        match self {
            Self::Member(..) | Self::Index(..) | Self::Slice(..) => true,
            Self::Flatten(_, start) | Self::Values(_, start) => start.is_path(),
            Self::Pipe(pair) | Self::Project(_, pair) => pair.left.is_path(),
            _ => false,
        }
    }

    /// The parser reads `!a.b` as `(!a).b`. Nobody means to look inside a boolean, so `!` takes in the whole path.
    fn extended(self, extend: impl FnOnce(Self) -> Self) -> Self {
        match self {
            Self::Not(path) => Self::Not(path.extended(extend).into()),
            path => extend(path),
        }
    }
}

pub(crate) struct Pair {
    pub left: Node,
    pub right: Node,
}

#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub start: Option<i32>,
    pub stop: Option<i32>,
    pub step: NonZeroI32,
}

fn syntax_fault(problem: String) -> Fault {
    Fault::new(FaultKind::Syntax, problem)
}

fn explained(text: &str, offset: usize) -> Fault {
    let (before, rest) = text.split_at_checked(offset).unwrap_or((text, ""));
    let advice = match rest.chars().next() {
        None => "ends too soon",
        Some('0'..='9' | '-') if !before.ends_with('.') => {
            "has a bare number or `-`. Write a number in backticks, as in `5`, and a name with `-` in double quotes"
        }
        Some('0'..='9') => "has a number after a dot. An item is written as [0]",
        Some('+' | '/' | '%') => "has arithmetic or a pointer, which JMESPath lacks. Join text with join('', [a, b])",
        Some('$') => "has a `$`. Start with a name, such as data.rows",
        Some('`') => "has something in backticks that is not JSON. Write text in single quotes",
        Some(_) => "is not valid JMESPath",
    };
    syntax_fault(format!("at character {} {advice}", before.chars().count().saturating_add(1)))
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        if text.chars().nth(EXPRESSION_CHARS_MAX).is_some() {
            return Err(syntax_fault(format!("is longer than the limit of {EXPRESSION_CHARS_MAX} characters")));
        }
        // The parser recurses at each projection, and does not count those towards its own limit.
        if text.matches(['[', '*']).count() > BRACKETS_MAX {
            let problem = format!("has more than the limit of {BRACKETS_MAX} of `[` and `*`");
            return Err(Fault::new(FaultKind::OverBudget, problem));
        }
        let ast = jpx_core::parse(text).map_err(|error| match error.reason.to_string().contains("maximum depth") {
            true => too_deep(),
            false => explained(text, error.offset),
        })?;
        let mut lowering = Lowering::default();
        let root = lowering.node(&ast)?;
        Ok(Self { text: text.to_owned(), root, lookups: lowering.lookups })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn root(&self) -> &Node {
        &self.root
    }

    pub(crate) fn lookups(&self) -> usize {
        self.lookups
    }
}

fn too_deep() -> Fault {
    Fault::new(FaultKind::OverBudget, format!("is nested deeper than the limit of {EXPRESSION_DEPTH_MAX}"))
}

#[derive(Default)]
struct Lowering {
    lookups: usize,
    depth: usize,
}

impl Lowering {
    fn lookup(&mut self) -> Lookup {
        let number = self.lookups;
        self.lookups = number.saturating_add(1);
        number
    }

    fn node(&mut self, ast: &Ast) -> Result<Node, Fault> {
        if self.depth >= EXPRESSION_DEPTH_MAX {
            return Err(too_deep());
        }
        self.depth = self.depth.saturating_add(1);
        let node = self.lower(ast);
        self.depth = self.depth.saturating_sub(1);
        node
    }

    fn pair(&mut self, left: &Ast, right: &Ast) -> Result<Box<Pair>, Fault> {
        Ok(Box::new(Pair { left: self.node(left)?, right: self.node(right)? }))
    }

    fn all(&mut self, asts: &[Ast]) -> Result<Vec<Node>, Fault> {
        asts.iter().map(|ast| self.node(ast)).collect()
    }

    fn lower(&mut self, ast: &Ast) -> Result<Node, Fault> {
        Ok(match ast {
            Ast::Identity { .. } => Node::Current,
            Ast::Literal { value, .. } => {
                Node::Literal(Reader::new(usize::MAX).read(&json::text(value)).unwrap_or_default())
            }
            Ast::Field { name, .. } => Node::Member(self.lookup(), name.as_str().into()),
            Ast::Index { idx, .. } => Node::Index(self.lookup(), *idx),
            Ast::Slice { start, stop, step, .. } => {
                let zero = || Fault::new(FaultKind::InvalidValue, "has a slice with a step of 0");
                Node::Slice(
                    self.lookup(),
                    Slice { start: *start, stop: *stop, step: NonZeroI32::new(*step).ok_or_else(zero)? },
                )
            }
            Ast::Flatten { node, .. } => self.node(node)?.extended(|list| Node::Flatten(self.lookup(), list.into())),
            Ast::ObjectValues { node, .. } => {
                self.node(node)?.extended(|object| Node::Values(self.lookup(), object.into()))
            }
            Ast::Subexpr { lhs, rhs, .. } => match (self.node(lhs)?, self.node(rhs)?) {
                (left, right) if right.is_path() => left.extended(|left| Node::Pipe(Pair { left, right }.into())),
                (left, right) => Node::Pipe(Pair { left, right }.into()),
            },
            Ast::Projection { lhs, rhs, .. } => {
                let (lookup, left, right) = (self.lookup(), self.node(lhs)?, self.node(rhs)?);
                left.extended(|left| Node::Project(lookup, Pair { left, right }.into()))
            }
            Ast::Condition { predicate, then, .. } => Node::If(self.pair(predicate, then)?),
            Ast::Or { lhs, rhs, .. } => Node::Or(self.pair(lhs, rhs)?),
            Ast::And { lhs, rhs, .. } => Node::And(self.pair(lhs, rhs)?),
            Ast::Not { node, .. } => Node::Not(self.node(node)?.into()),
            Ast::Comparison { comparator, lhs, rhs, .. } => {
                Node::Compare(self.lookup(), comparator.clone(), self.pair(lhs, rhs)?)
            }
            Ast::MultiList { elements, .. } => Node::Array(self.all(elements)?),
            Ast::MultiHash { elements, .. } => {
                let mut members: Vec<(Rc<str>, Node)> = Vec::new();
                for pair in elements {
                    members.retain(|(name, _)| **name != pair.key);
                    members.push((pair.key.as_str().into(), self.node(&pair.value)?));
                }
                Node::Object(members)
            }
            Ast::Function { name, args, .. } => self.call(name, args)?,
            Ast::Expref { .. } => {
                return Err(Fault::new(FaultKind::InvalidType, "has an `&` where a value is wanted"));
            }
        })
    }

    fn call(&mut self, name: &str, arguments: &[Ast]) -> Result<Node, Fault> {
        let miscounted = || {
            Fault::new(
                FaultKind::InvalidArity,
                format!("gives `{name}` the wrong number of arguments, {}", arguments.len()),
            )
        };
        let Ok(on_each) = name.parse::<ListFunction>() else {
            let function = Function::named(name)?;
            if !function.arity().contains(&arguments.len()) {
                return Err(miscounted());
            }
            return Ok(Node::Call(function, self.all(arguments)?));
        };
        let [first, second] = arguments else { return Err(miscounted()) };
        let (list, each, form) = match on_each {
            ListFunction::Map => (second, first, "&name, list"),
            _ => (first, second, "list, &name"),
        };
        let Ast::Expref { ast: each, .. } = each else {
            return Err(Fault::new(FaultKind::InvalidType, format!("must call `{name}` as {name}({form})")));
        };
        Ok(Node::CallOnEach(on_each, self.pair(list, each)?))
    }
}

impl Slice {
    /// The places that it takes of a sequence of this length, in order. The rules are Python's.
    pub fn places(self, length: usize) -> impl Iterator<Item = usize> {
        let length = length as i64;
        let step = i64::from(self.step.get());
        let (low, high) = if step > 0 { (0, length) } else { (-1, length.saturating_sub(1)) };
        let bound = |given: i32| i64::from(given).saturating_add(if given < 0 { length } else { 0 }).max(low).min(high);
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let start = self.start.map_or(first, bound);
        let stop = self.stop.map_or(last, bound);
        let places = std::iter::successors(Some(start), move |place| place.checked_add(step));
        places.take_while(move |place| if step > 0 { *place < stop } else { *place > stop }).map(|place| place as usize)
    }

    /// The most that it takes of any sequence.
    pub fn length_max(self) -> Option<usize> {
        let (from, to) = match (self.step.get() > 0, self.start, self.stop) {
            (true, Some(start @ 0..), Some(stop @ 0..)) | (true, Some(start @ ..0), Some(stop @ ..0)) => (start, stop),
            (true, _, Some(stop @ 0..)) => (0, stop),
            (true, Some(start @ ..0), _) => (start, 0),
            (false, None, Some(stop @ ..0)) => (stop, -1),
            _ => return None,
        };
        let span = usize::try_from(to.saturating_sub(from)).unwrap_or(0);
        Some(span.div_ceil(self.step.get().unsigned_abs() as usize))
    }
}
