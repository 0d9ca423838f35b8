//! Follows expressions over shapes in place of values. That tells which names they read, which places of each
//! document they need, and what they look for that cannot be there.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use toolbooth_wire::text::shorten;

use crate::{
    fault::{Fault, FaultKind},
    need::{Need, Segment},
    shape::{Form, Place, Shape},
    signature::{Function, ListFunction},
    syntax::{Expression, Node, Pair},
    value::Kind,
};

/// For all the expressions of one analysis. A shape can double as a value can.
const STEPS_MAX: usize = 200_000;
const SHAPE_DEPTH_MAX: usize = 200;
/// What lies deeper is kept whole.
const PATH_SEGMENTS_MAX: usize = 24;
/// Each place takes memory, and is stored with its job.
const PLACES_MAX: usize = 5_000;

/// What one expression has been found to read.
#[derive(Default)]
pub struct Reading {
    pub names: BTreeSet<String>,
    /// The places that it uses whole, each as its document's number and a pointer.
    pub wholes: BTreeSet<(usize, String)>,
    /// A name that it starts with, and that is not defined.
    pub unknown_name: Option<String>,
}

#[derive(Default)]
pub struct Analysis<'a> {
    names: BTreeMap<String, Shape<'a>>,
    needs: BTreeMap<usize, Need>,
    reading: Reading,
    steps: usize,
    places: usize,
    /// It is inside something that may find nothing, such as the left of `||`.
    has_alternative: bool,
}

fn never_found(sought: &str, there: &Shape<'_>) -> Fault {
    Fault::new(FaultKind::NeverFound, format!("looks for {sought}, which is not there")).with_outline(there.outline())
}

fn too_much() -> Fault {
    Fault::new(FaultKind::OverBudget, format!("takes more than the limit of {STEPS_MAX} steps to check"))
}

impl<'a> Analysis<'a> {
    /// `None` takes the name away.
    pub fn define(&mut self, name: &str, shape: Option<Shape<'a>>) {
        match shape {
            Some(shape) => self.names.insert(name.to_owned(), shape),
            None => self.names.remove(name),
        };
    }

    pub fn follow(&mut self, expression: &Expression) -> Result<Shape<'a>, Fault> {
        self.of(expression.root(), &Form::Root.into())
    }

    /// Since this was last asked.
    pub fn take_reading(&mut self) -> Reading {
        std::mem::take(&mut self.reading)
    }

    /// `None` if nothing reads the document.
    pub fn take_need(&mut self, document: usize) -> Option<Need> {
        self.needs.remove(&document)
    }

    /// All of the value is used.
    pub fn keep(&mut self, shape: &Shape<'a>) -> Result<(), Fault> {
        self.spend(1)?;
        match &shape.form {
            Form::Made(_) => Ok(()),
            Form::Root => {
                self.reading.names.extend(self.names.keys().cloned());
                self.names.clone().values().try_for_each(|shape| self.keep(shape))
            }
            Form::Place(place) => {
                self.need_of(place)?.is_whole = true;
                self.reading.wholes.insert((place.document, place.pointer()));
                Ok(())
            }
            Form::Array(item, _) => self.keep(item),
            Form::Object(members) => members.iter().try_for_each(|(_, shape)| self.keep(shape)),
            Form::Either(shapes) => shapes.iter().try_for_each(|shape| self.keep(shape)),
        }
    }

    /// Only its truth, its length or its names are used.
    pub fn count(&mut self, shape: &Shape<'a>) -> Result<(), Fault> {
        for choice in shape.choices() {
            match &choice.form {
                Form::Place(place) => self.need_of(place)?.is_counted = true,
                Form::Root => self.reading.names.extend(self.names.keys().cloned()),
                _ => self.spend(1)?,
            }
        }
        Ok(())
    }

    /// Of a value that must be an array.
    pub fn item_of(&mut self, shape: &Shape<'a>) -> Result<Shape<'a>, Fault> {
        self.look_in(shape, "an array", Self::item_of_choice)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > STEPS_MAX { Err(too_much()) } else { Ok(()) }
    }

    fn need_of(&mut self, place: &Place<'_>) -> Result<&mut Need, Fault> {
        self.spend(place.path.iter().map(|name| name.as_ref().map_or(1, |name| name.len().div_ceil(16))).sum())?;
        Ok(self.needs.entry(place.document).or_default().at(&place.path))
    }

    /// Looks in each of the shape's choices. `look` gives `None` where it cannot find anything.
    fn look_in(
        &mut self,
        shape: &Shape<'a>,
        sought: &str,
        look: impl Fn(&mut Self, &Shape<'a>) -> Result<Option<Shape<'a>>, Fault>,
    ) -> Result<Shape<'a>, Fault> {
        let mut found = Vec::new();
        for choice in shape.choices() {
            let inner = look(self, choice)?;
            self.spend(inner.as_ref().map_or(1, |inner| inner.choices().len()))?;
            found.extend(inner);
        }
        match (found.is_empty(), self.has_alternative) {
            (false, _) => Ok(Shape::either(found)),
            (true, true) => Ok(Shape::of_kind(Kind::Null)),
            (true, false) => Err(never_found(sought, shape)),
        }
    }

    fn step_into(&mut self, place: &Place<'a>, segment: Segment) -> Result<Shape<'a>, Fault> {
        if place.path.len() >= PATH_SEGMENTS_MAX || self.places >= PLACES_MAX {
            return self.keep(&Form::Place(place.clone()).into()).map(|()| Shape::any());
        }
        self.places = self.places.saturating_add(1);
        let schema = place.schema.and_then(|schema| segment.as_ref().map_or(schema.item(), |name| schema.member(name)));
        let inner = Place { path: place.path.iter().cloned().chain([segment]).collect(), schema, ..*place };
        self.need_of(&inner)?;
        Ok(Form::Place(inner).into())
    }

    fn member_of_choice(&mut self, choice: &Shape<'a>, name: &Rc<str>) -> Result<Option<Shape<'a>>, Fault> {
        Ok(match &choice.form {
            Form::Root => Some(self.named(name)?),
            Form::Made(None | Some(Kind::Object | Kind::Null)) => Some(Shape::any()),
            Form::Place(place) => {
                let is_ruled_out = place.schema.is_some_and(|schema| schema.rules_out(name));
                Some(self.step_into(place, Some(name.clone()))?).filter(|_| !is_ruled_out || self.has_alternative)
            }
            Form::Object(members) => members.iter().find(|(own, _)| own == name).map(|(_, shape)| shape.clone()),
            Form::Made(_) | Form::Array(..) | Form::Either(_) => None,
        })
    }

    fn item_of_choice(&mut self, choice: &Shape<'a>) -> Result<Option<Shape<'a>>, Fault> {
        Ok(match &choice.form {
            Form::Made(None | Some(Kind::Array | Kind::Null)) => Some(Shape::any()),
            Form::Place(place) => {
                let is_ruled_out = place.schema.is_some_and(|schema| !schema.can_be(Kind::Array));
                Some(self.step_into(place, None)?).filter(|_| !is_ruled_out || self.has_alternative)
            }
            Form::Array(item, _) => Some((**item).clone()),
            Form::Root | Form::Made(_) | Form::Object(_) | Form::Either(_) => None,
        })
    }

    fn named(&mut self, name: &str) -> Result<Shape<'a>, Fault> {
        let Some(shape) = self.names.get(name).cloned() else {
            self.reading.unknown_name = Some(name.to_owned());
            let known: Vec<String> = self.names.keys().map(|name| format!("`{name}`")).collect();
            let problem = format!("reads `{}`, and can see only {}", shorten(name, 40), known.join(", "));
            return Err(Fault::new(FaultKind::NeverFound, problem));
        };
        self.reading.names.insert(name.to_owned());
        Ok(shape)
    }

    /// Whether a document is null shows even where nothing in it is read.
    fn touch(&mut self, choice: &Shape<'a>) -> Result<(), Fault> {
        if let Form::Place(place) = &choice.form {
            self.need_of(place)?;
        }
        Ok(())
    }

    fn with_alternative<T>(&mut self, follow: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let outer = std::mem::replace(&mut self.has_alternative, true);
        let found = follow(self);
        self.has_alternative = outer;
        found
    }

    fn of(&mut self, node: &Node, current: &Shape<'a>) -> Result<Shape<'a>, Fault> {
        let shape = self.follow_node(node, current)?;
        self.spend(shape.choices().len())?;
        shape.choices().iter().try_for_each(|choice| self.touch(choice))?;
        if shape.depth > SHAPE_DEPTH_MAX { Err(too_much()) } else { Ok(shape) }
    }

    fn tested(&mut self, node: &Node, current: &Shape<'a>) -> Result<Shape<'a>, Fault> {
        let shape = self.of(node, current)?;
        self.count(&shape).map(|()| shape)
    }

    fn keep_all<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>, current: &Shape<'a>) -> Result<(), Fault> {
        nodes.into_iter().try_for_each(|node| self.of(node, current).and_then(|shape| self.keep(&shape)))
    }

    fn follow_node(&mut self, node: &Node, current: &Shape<'a>) -> Result<Shape<'a>, Fault> {
        Ok(match node {
            Node::Current => current.clone(),
            Node::Literal(value) => match value.as_array() {
                Some(items) => Shape::array(Shape::any(), Some(items.len())),
                None => Shape::of_kind(value.kind()),
            },
            Node::Member(_, name) => {
                let sought = format!("`{}`", shorten(name, 40));
                self.look_in(current, &sought, |this, choice| this.member_of_choice(choice, name))?
            }
            Node::Index(..) => self.item_of(current)?,
            Node::Slice(_, slice) => {
                let length_max = [slice.length_max(), current.length_max()].into_iter().flatten().min();
                Shape::array(self.item_of(current)?, length_max)
            }
            Node::Flatten(_, list) => self.of(list, current).and_then(|list| self.flattened(&list))?,
            Node::Values(_, object) => {
                self.keep_all([&**object], current)?;
                Shape::array(Shape::any(), None)
            }
            Node::Pipe(pair) => self.of(&pair.left, current).and_then(|shape| self.of(&pair.right, &shape))?,
            Node::Project(_, pair) => self.projected(pair, current)?,
            Node::If(pair) => self.tested(&pair.left, current).and_then(|_| self.of(&pair.right, current))?,
            Node::Or(pair) => Shape::either([
                self.with_alternative(|this| this.tested(&pair.left, current))?,
                self.of(&pair.right, current)?,
            ]),
            Node::And(pair) => Shape::either([self.tested(&pair.left, current)?, self.of(&pair.right, current)?]),
            Node::Not(node) => self.tested(node, current).map(|_| Shape::of_kind(Kind::Boolean))?,
            Node::Compare(.., pair) => {
                self.keep_all([&pair.left, &pair.right], current).map(|()| Shape::of_kind(Kind::Boolean))?
            }
            Node::Array(nodes) => {
                let items: Vec<Shape<'a>> =
                    nodes.iter().map(|node| self.of(node, current)).collect::<Result<_, _>>()?;
                Shape::array(Shape::either(items), Some(nodes.len()))
            }
            Node::Object(members) => {
                let shapes = members.iter().map(|(name, node)| Ok((name.clone(), self.of(node, current)?)));
                Shape::object(shapes.collect::<Result<Vec<_>, Fault>>()?)
            }
            Node::Call(function, arguments) => self.called(*function, arguments, current)?,
            Node::CallOnEach(function, pair) => self.called_on_each(*function, pair, current)?,
        })
    }

    fn flattened(&mut self, list: &Shape<'a>) -> Result<Shape<'a>, Fault> {
        let item = self.item_of(list)?;
        let length_max = list.length_max().zip(item.flattened_length_max()).map(|(a, b)| a.saturating_mul(b));
        let mut items = Vec::new();
        for choice in item.choices() {
            let kinds = choice.kinds();
            let inner = self.with_alternative(|this| this.item_of_choice(choice))?;
            // An item that is known to be of one kind keeps what is known of it.
            if kinds.as_ref().is_none_or(|kinds| kinds.contains(&Kind::Array)) {
                items.extend(inner);
            }
            if kinds != Some(vec![Kind::Array]) {
                items.push(choice.clone());
            }
        }
        Ok(Shape::array(Shape::either(items), length_max))
    }

    fn projected(&mut self, Pair { left: list, right: each }: &Pair, current: &Shape<'a>) -> Result<Shape<'a>, Fault> {
        let is_slice = matches!(list, Node::Slice(..));
        let may_slice_text = is_slice && current.kinds().is_none_or(|kinds| kinds.contains(&Kind::String));
        let project = |this: &mut Self| {
            let list = this.of(list, current)?;
            let item = this.item_of(&list)?;
            Ok(Shape::array(this.of(each, &item)?, list.length_max()))
        };
        if !may_slice_text {
            return project(self);
        }
        Ok(Shape::either([self.with_alternative(project)?, Shape::of_kind(Kind::String)]))
    }

    fn called(&mut self, function: Function, arguments: &[Node], current: &Shape<'a>) -> Result<Shape<'a>, Fault> {
        use Function::*;
        let kind = match (function, arguments) {
            (NotNull, [earlier @ .., last]) => {
                let optional = |this: &mut Self| earlier.iter().map(|node| this.of(node, current)).collect();
                let shapes: Vec<Shape<'a>> = self.with_alternative(optional)?;
                return Ok(Shape::either(shapes.into_iter().chain([self.of(last, current)?])));
            }
            (Reverse, [only]) => return self.of(only, current),
            (ToArray, [only]) => {
                return self
                    .of(only, current)
                    .map(|shape| Shape::either([Shape::array(shape.clone(), Some(1)), shape]));
            }
            (Length, [only]) => return self.tested(only, current).map(|_| Shape::of_kind(Kind::Number)),
            (Keys, [only]) => {
                return self.tested(only, current).map(|_| Shape::array(Shape::of_kind(Kind::String), None));
            }
            (Abs | Avg | Ceil | Floor | Sum | ToNumber, _) => Some(Kind::Number),
            (Contains | EndsWith | StartsWith, _) => Some(Kind::Boolean),
            (Join | ToString | Type, _) => Some(Kind::String),
            (Sort | Values, _) => Some(Kind::Array),
            (Merge, _) => Some(Kind::Object),
            _ => None,
        };
        self.keep_all(arguments, current)?;
        Ok(Form::Made(kind).into())
    }

    fn called_on_each(
        &mut self,
        function: ListFunction,
        Pair { left: list, right: each }: &Pair,
        current: &Shape<'a>,
    ) -> Result<Shape<'a>, Fault> {
        let list = self.of(list, current)?;
        let item = self.item_of(&list)?;
        let value = self.of(each, &item)?;
        Ok(match function {
            ListFunction::Map => Shape::array(value, list.length_max()),
            ListFunction::SortBy => Shape::array(item, list.length_max()),
            ListFunction::MaxBy | ListFunction::MinBy => item,
        })
    }
}
