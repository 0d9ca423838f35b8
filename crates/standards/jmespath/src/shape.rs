//! What is known of a value before there is one.

use std::rc::Rc;

use toolbooth_wire::json::pointer_to;

use crate::{
    need::Segment,
    schema::Schema,
    value::{Kind, OUTLINE_DEPTH_MAX, outline_of_members},
};

#[derive(Clone)]
pub struct Shape<'a> {
    pub(crate) form: Form<'a>,
    pub(crate) depth: usize,
}

#[derive(Clone)]
pub(crate) enum Form<'a> {
    /// The object of all the names that an expression can start with.
    Root,
    /// No part of a document is in it that is not already kept whole.
    Made(Option<Kind>),
    Place(Place<'a>),
    /// Its items, and how many there are at most.
    Array(Rc<Shape<'a>>, Option<usize>),
    Object(Rc<[(Rc<str>, Shape<'a>)]>),
    /// None of them is itself a choice.
    Either(Rc<[Shape<'a>]>),
}

/// In a document that has yet to be read.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    pub document: usize,
    pub path: Rc<[Segment]>,
    pub schema: Option<Schema<'a>>,
}

impl Place<'_> {
    /// With `*` for every item.
    pub fn pointer(&self) -> String {
        self.path.iter().fold(String::new(), |parent, segment| pointer_to(&parent, segment.as_deref().unwrap_or("*")))
    }
}

impl<'a> From<Form<'a>> for Shape<'a> {
    fn from(form: Form<'a>) -> Self {
        let inner = match &form {
            Form::Array(item, _) => Some(item.depth),
            Form::Object(members) => members.iter().map(|(_, shape)| shape.depth).max(),
            Form::Either(shapes) => shapes.iter().map(|shape| shape.depth).max(),
            Form::Root | Form::Made(_) | Form::Place(_) => None,
        };
        Self { form, depth: inner.map_or(0, |depth| depth.saturating_add(1)) }
    }
}

impl<'a> Shape<'a> {
    pub fn any() -> Self {
        Form::Made(None).into()
    }

    pub fn of_kind(kind: Kind) -> Self {
        Form::Made(Some(kind)).into()
    }

    /// The whole of the document with this number.
    pub fn document(document: usize, schema: Option<Schema<'a>>) -> Self {
        Form::Place(Place { document, path: Rc::default(), schema }).into()
    }

    pub fn array(item: Self, length_max: Option<usize>) -> Self {
        Form::Array(Rc::new(item), length_max).into()
    }

    pub fn object(members: impl IntoIterator<Item = (Rc<str>, Self)>) -> Self {
        Form::Object(members.into_iter().collect()).into()
    }

    pub fn either(shapes: impl IntoIterator<Item = Self>) -> Self {
        let all: Vec<Self> = shapes.into_iter().flat_map(|shape| shape.choices().to_vec()).collect();
        match <[Self; 1]>::try_from(all) {
            Ok([only]) => only,
            Err(all) => Form::Either(all.into()).into(),
        }
    }

    pub(crate) fn choices(&self) -> &[Self] {
        if let Form::Either(shapes) = &self.form { shapes } else { std::slice::from_ref(self) }
    }

    /// Those that it can have, but for null. `None` if that is not known.
    pub fn kinds(&self) -> Option<Vec<Kind>> {
        let of_choice = |choice: &Self| match &choice.form {
            Form::Root | Form::Object(_) => Some(vec![Kind::Object]),
            Form::Array(..) => Some(vec![Kind::Array]),
            Form::Made(Some(Kind::Null)) => Some(Vec::new()),
            Form::Made(kind) => kind.map(|kind| vec![kind]),
            Form::Place(place) => place.schema?.kinds(),
            Form::Either(_) => None,
        };
        Some(self.choices().iter().map(of_choice).collect::<Option<Vec<_>>>()?.concat())
    }

    /// The most items that it has if it is an array. No reply is held to its schema, so a schema does not bound it.
    pub fn length_max(&self) -> Option<usize> {
        self.most_items(0)
    }

    /// The most that it adds to an array that is flattened.
    pub(crate) fn flattened_length_max(&self) -> Option<usize> {
        self.most_items(1)
    }

    fn most_items(&self, of_others: usize) -> Option<usize> {
        let of_choice = |choice: &Self| match &choice.form {
            Form::Array(_, length_max) => *length_max,
            Form::Made(None | Some(Kind::Array)) | Form::Place(_) | Form::Either(_) => None,
            Form::Root | Form::Made(_) | Form::Object(_) => Some(of_others),
        };
        self.choices().iter().try_fold(0, |most: usize, choice| Some(most.max(of_choice(choice)?)))
    }

    pub fn outline(&self) -> String {
        self.outline_to(OUTLINE_DEPTH_MAX / 2)
    }

    fn outline_to(&self, depth: usize) -> String {
        match (&self.form, depth.checked_sub(1)) {
            (Form::Place(Place { schema: Some(schema), .. }), Some(_)) => schema.outline(),
            (Form::Array(item, _), Some(below)) => format!("[{}]", item.outline_to(below)),
            (Form::Object(members), Some(below)) => {
                outline_of_members(members.iter().map(|(name, shape)| (&**name, shape.outline_to(below.min(1)))))
            }
            (Form::Either(shapes), _) => shapes.first().map(|shape| shape.outline_to(depth)).unwrap_or_default(),
            _ => self.kinds().and_then(|kinds| kinds.first().map(Kind::to_string)).unwrap_or("any".to_owned()),
        }
    }
}
