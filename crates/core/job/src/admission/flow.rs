//! Follows a job's expressions before anything runs: what each reads, and whether that can be there.

use std::collections::BTreeSet;

use toolbooth_jmespath::{Analysis, Fault, Kind, Reading, Schema, Shape};
use toolbooth_terms::{Terms, pointer::Pointer};
use toolbooth_wire::{ApiError, json};

use crate::{
    plan::{DATA, ITEM, Step, Uses},
    scope::Field,
};

pub struct Flow<'a> {
    analysis: Analysis<'a>,
    ids: Vec<String>,
    /// How many steps have been defined.
    current: usize,
    as_files: BTreeSet<(usize, String)>,
    as_values: BTreeSet<(usize, String)>,
}

fn is_file_content(terms: &Terms, pointer: &Pointer) -> bool {
    let pointer = pointer.to_string();
    let is_label = ["/name", "/content_type"].iter().any(|label| pointer.ends_with(label));
    !is_label && terms.connector.request.file_inputs().iter().any(|input| json::is_within(&pointer, input))
}

impl<'a> Flow<'a> {
    pub fn new(steps: &[Step]) -> Self {
        let mut analysis = Analysis::default();
        analysis.define(DATA, Some(Shape::any()));
        let ids = steps.iter().map(|step| step.id.clone()).collect();
        Self { analysis, ids, current: 0, as_files: BTreeSet::new(), as_values: BTreeSet::new() }
    }

    /// Follows the expression, and then does with its shape what its field would. Adds the steps that it reads.
    fn follow<T>(
        &mut self,
        field: &Field,
        reads: &mut BTreeSet<usize>,
        then: impl FnOnce(&mut Analysis<'a>, Shape<'a>) -> Result<T, Fault>,
    ) -> Result<(T, Reading), ApiError> {
        let outcome = self.analysis.follow(field.expression()).and_then(|shape| then(&mut self.analysis, shape));
        let reading = self.analysis.take_reading();
        let number_of = |name: &String| self.ids.iter().position(|id| id == name);
        let problem = match &reading.unknown_name {
            Some(name) if number_of(name).is_some() => {
                format!(
                    "reads `{name}`, which is not an earlier step. A step sees only those before it, so that none go in a circle"
                )
            }
            Some(name) if name == ITEM => {
                "reads `item`, which only `bind` and `when` see, in a step with `for_each`".to_owned()
            }
            _ => {
                reads.extend(reading.names.iter().filter_map(number_of));
                return Ok((outcome.map_err(|fault| field.quoted().fault(fault))?, reading));
            }
        };
        Err(field.quoted().error(&problem, None))
    }

    /// Defines `item`. Returns its shape, and the most items that there can be.
    pub fn for_each(
        &mut self,
        field: &Field,
        reads: &mut BTreeSet<usize>,
    ) -> Result<(Shape<'a>, Option<usize>), ApiError> {
        let (found, _) =
            self.follow(field, reads, |analysis, list| Ok((analysis.item_of(&list)?, list.length_max())))?;
        self.analysis.define(ITEM, Some(found.0.clone()));
        Ok(found)
    }

    pub fn when(&mut self, field: &Field, reads: &mut BTreeSet<usize>) -> Result<(), ApiError> {
        self.follow(field, reads, |analysis, shape| analysis.count(&shape)).map(drop)
    }

    pub fn bind(
        &mut self,
        (pointer, field): &(Pointer, Field),
        (terms, input_schema): (&Terms, Option<Schema<'_>>),
        reads: &mut BTreeSet<usize>,
    ) -> Result<(), ApiError> {
        let (shape, reading) = self.follow(field, reads, |analysis, shape| analysis.keep(&shape).map(|()| shape))?;
        if is_file_content(terms, pointer) {
            self.as_files.extend(reading.wholes);
            return Ok(());
        }
        self.as_values.extend(reading.wholes);
        let taken = input_schema.and_then(|schema| schema.at(&pointer.steps())?.kinds()).unwrap_or_default();
        let given = shape.kinds().unwrap_or_default();
        match (given.first(), taken.first()) {
            (Some(kind), Some(wanted)) if !given.iter().any(|kind| taken.contains(kind)) => {
                let problem = format!("gives {}, and the tool takes {}", kind.with_article(), wanted.with_article());
                Err(field.quoted().error(&problem, Some(shape.outline())))
            }
            _ => Ok(()),
        }
    }

    /// Lets the expressions that follow see the step. `items` is what [`Flow::for_each`] gave.
    pub fn define(&mut self, step: &Step, schemas: Vec<Option<Schema<'a>>>, items: Option<(Shape<'a>, Option<usize>)>) {
        let mut value = Shape::either(schemas.into_iter().map(|schema| Shape::document(self.current, schema)));
        if let Some(pages) = step.pages {
            value = Shape::array(value, Some(pages as usize));
        }
        if let Some((item, count_max)) = items {
            let [text, flag] = [Kind::String, Kind::Boolean].map(Shape::of_kind);
            let members = [
                (ITEM, item),
                ("status", text.clone()),
                ("output", value),
                ("run_id", text.clone()),
                ("empty", flag),
                ("error", text),
            ];
            value = Shape::array(Shape::object(members.map(|(name, shape)| (name.into(), shape))), count_max);
        }
        self.analysis.define(ITEM, None);
        self.analysis.define(&step.id, Some(value));
        self.current = self.current.saturating_add(1);
    }

    pub fn output(&mut self, field: &Field, reads: &mut BTreeSet<usize>) -> Result<(), ApiError> {
        self.follow(field, reads, |analysis, shape| analysis.keep(&shape)).map(drop)
    }

    /// Once every expression has been followed.
    pub fn note_uses(&mut self, step: usize, uses: &mut Uses) {
        let of_step = |places: &BTreeSet<(usize, String)>| {
            places.iter().filter(|(own, _)| *own == step).map(|(_, pointer)| pointer.clone()).collect()
        };
        uses.as_files = of_step(&self.as_files);
        uses.as_values = of_step(&self.as_values);
        uses.need = self.analysis.take_need(step);
    }
}
