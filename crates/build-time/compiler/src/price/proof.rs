//! Proves that every valid input has a ceiling, and finds the highest one where the schema bounds the input.

use toolbooth_terms::{
    condition::{Condition, State},
    connector::RequestSpec,
    defaults::Defaults,
    pointer::Pointer,
    price::{self, Meter, Rate, Unrounded, case_name},
    quantity::Quantity,
};
use toolbooth_wire::{Exact, json::pointer_to};

use crate::{
    report::{Findings, suggestion},
    schema::{
        Schema,
        defaults::is_defaulted,
        facts::{ARRAY, BOOLEAN, Facts, NULL, NUMBER, OBJECT, PathSegment, STRING},
    },
};

pub struct Prover<'a> {
    pub schema: &'a Schema<'a>,
    pub defaults: &'a Defaults,
    pub request: &'a RequestSpec,
}

/// `None` when there is no bound.
type Bound = Option<Exact>;

impl Prover<'_> {
    fn facts(&self, path: &[String], then: Option<PathSegment<'_>>) -> Facts {
        self.schema.facts(&path.iter().map(|key| PathSegment::Key(key)).chain(then).collect::<Vec<_>>())
    }

    fn check_present(&self, at: &Pointer) -> Result<(), String> {
        let steps = at.steps();
        let mut parent = String::new();
        for (depth, step) in steps.iter().enumerate() {
            let facts = self.facts(&steps[..depth], None);
            let place = pointer_to(&parent, step);
            if facts.kinds != OBJECT {
                return Err(format!("`input{parent}` may not be an object: give it `type: object`"));
            }
            if !facts.required.contains(step) && !is_defaulted(self.defaults, &steps[..=depth]) {
                let default = if depth + 1 < steps.len() { "`default: {}`" } else { "a default" };
                return Err(format!(
                    "`input{place}` is neither required nor defaulted: require it, or give it {default}"
                ));
            }
            parent = place;
        }
        Ok(())
    }

    /// Whether the meter applies only when `at` has a value.
    fn is_guarded(meter: &Meter, at: &Pointer) -> bool {
        fn implies(condition: &Condition, at: &Pointer) -> bool {
            match condition {
                Condition::Is(tested, State::Set) => tested == at,
                Condition::In(tested, values) => tested == at && !values.contains(&serde_json::Value::Null),
                Condition::Not(inner) => **inner == Condition::Is(at.clone(), State::Empty),
                Condition::All(all) => all.iter().any(|condition| implies(condition, at)),
                _ => false,
            }
        }
        meter.when.as_ref().is_some_and(|when| when.0.iter().all(|condition| implies(condition, at)))
    }

    /// The highest value of a quantity that reads only the input. `optional` allows it to be missing.
    pub fn bound(&self, meter: &Meter, quantity: &Quantity, optional: bool) -> Result<Bound, String> {
        let each = |parts: &[Quantity]| {
            parts.iter().map(|part| self.bound(meter, part, optional)).collect::<Result<Vec<_>, _>>()
        };
        match quantity {
            Quantity::Number(number) => Ok(Some(number.clone())),
            Quantity::Input(at) => {
                let optional = optional || Self::is_guarded(meter, at);
                if !optional {
                    self.check_present(at)?;
                }
                let facts = self.facts(&at.steps(), None);
                let allowed = if optional { NUMBER | NULL } else { NUMBER };
                if facts.kinds & !allowed != 0 {
                    return Err(format!("`input{at}` may not be a number: give it `type: integer` or `type: number`"));
                }
                if facts.may_be_negative {
                    return Err(format!("`input{at}` may be negative: give it a `minimum` of 0 or more"));
                }
                Ok(facts.maximum)
            }
            Quantity::InputCount(at) => {
                let facts = self.facts(&at.steps(), None);
                let single = Exact::from(u64::from(facts.kinds & (BOOLEAN | NUMBER | STRING) != 0));
                Ok(facts.items_max.zip(facts.members_max).map(|(items, members)| items.max(members).max(single)))
            }
            Quantity::InputChars(at) => Ok(self.characters(at)),
            Quantity::InputBytes(at) => Ok(self.characters(at).map(|characters| characters.times(&4.into()))),
            Quantity::FileBytes(at) if !self.request.file_inputs().contains(&at.to_string()) => {
                Err(format!("`input{at}` is not a file: give it `style: file`, or make it the `from` of a binary body"))
            }
            // Base64 has four characters for three bytes.
            Quantity::FileBytes(at) => {
                Ok(self.characters(at).and_then(|most| most.to_u64()).map(|most| Exact::from(most / 4 * 3)))
            }
            Quantity::Sum(parts) => {
                Ok(each(parts)?.into_iter().try_fold(Exact::zero(), |sum, part| Some(sum.plus(&part?))))
            }
            Quantity::Product(parts) => {
                Ok(each(parts)?.into_iter().try_fold(Exact::one(), |all, part| Some(all.times(&part?))))
            }
            Quantity::First(parts) => {
                let bounds = parts.iter().map(|part| self.bound(meter, part, true)).collect::<Result<Vec<_>, _>>()?;
                if !optional && !parts.iter().any(|part| self.bound(meter, part, false).is_ok()) {
                    return Err("every entry of its `first` may be missing: end the list with a number".to_owned());
                }
                Ok(bounds.into_iter().try_fold(Exact::zero(), |most, part| Some(most.max(part?))))
            }
            Quantity::Reply(_) | Quantity::ReplyCount(_) | Quantity::Header(_) => {
                Err("it reads the reply, but the hold is made before the call".to_owned())
            }
        }
    }

    fn characters(&self, at: &Pointer) -> Bound {
        let whole = self.facts(&at.steps(), None);
        let item = self.facts(&at.steps(), Some(PathSegment::EachItem));
        if whole.kinds & !(STRING | ARRAY | NULL) != 0 {
            return None;
        }
        let listed = match whole.kinds & ARRAY {
            0 => Exact::zero(),
            _ if item.kinds == STRING => item.length_max?.times(&whole.items_max?),
            _ => return None,
        };
        Some(whole.length_max?.max(listed))
    }

    /// The highest rate that a valid input can pick.
    fn top_rate<'m>(&self, meter: &'m Meter) -> Result<&'m Exact, String> {
        let (at, cases) = match &meter.rate {
            Rate::Fixed(rate) => return Ok(rate),
            Rate::By { at, cases } => (at, cases),
        };
        let guarded = Self::is_guarded(meter, at);
        if !guarded {
            self.check_present(at)?;
        }
        let values = self.facts(&at.steps(), None).values;
        let values = values.ok_or_else(|| format!("`input{at}` can take any value: give it an `enum`"))?;
        let names: Vec<String> = values.iter().filter(|value| !(guarded && value.is_null())).map(case_name).collect();
        let missing: Vec<_> =
            names.iter().filter(|name| !cases.iter().any(|(case, _)| case == *name)).cloned().collect();
        if !missing.is_empty() {
            return Err(format!("`cases` has no rate for `{}`, which `input{at}` allows", missing.join("`, `")));
        }
        let reachable = cases.iter().filter(|(case, _)| names.contains(case)).map(|(_, rate)| rate);
        reachable.max().ok_or_else(|| format!("`input{at}` allows no value"))
    }

    /// A misspelled pointer would make a meter count nothing, or never apply.
    fn check_names(&self, meter: &Meter, at: &str, findings: &mut Findings) {
        let names = self.schema.input_names();
        let read = [&meter.max, &meter.used].into_iter().flat_map(Quantity::leaves).filter_map(Quantity::input_pointer);
        let tested = || meter.when.iter().flat_map(|when| when.leaves());
        for condition in tested().filter(|condition| condition.pointer().is_none()) {
            findings.error(&format!("{at}/when"), format!("`when` tests the input, so it cannot ask if {condition}."));
        }
        let pointers: std::collections::BTreeSet<_> = read.chain(tested().filter_map(Condition::pointer)).collect();
        for first in pointers.iter().filter_map(|pointer| pointer.steps().into_iter().next()) {
            if self.schema.is_closed() && !names.contains(&first.as_str()) {
                let near = suggestion(&first, names.iter().copied());
                findings
                    .error(at, format!("The meter reads the input `{first}`, which the schema does not have.{near}"));
            }
        }
    }

    /// The highest base price of any valid input, where there is one. `at` is the pointer to `meters`.
    pub fn ceiling(&self, meters: &[Meter], at: &str, findings: &mut Findings) -> Option<Unrounded> {
        let mut items = Vec::new();
        for (index, meter) in meters.iter().enumerate() {
            let at = format!("{at}/{index}");
            self.check_names(meter, &at, findings);
            let rate = self.top_rate(meter);
            let rate =
                rate.map_err(|cause| findings.error(&format!("{at}/usd"), format!("Some input has no rate: {cause}.")));
            let most = self.bound(meter, &meter.max, false);
            let most =
                most.map_err(|cause| findings.error(&format!("{at}/max"), format!("`max` gives no ceiling: {cause}.")));
            if !meter.used.reads_reply()
                && meter.used != meter.max
                && let Err(cause) = self.bound(meter, &meter.used, false)
            {
                findings.warn(
                    &format!("{at}/used"),
                    format!("A caller can make `used` unknown, and the call free: {cause}."),
                );
            }
            items.push(match (rate, most) {
                (Ok(rate), Ok(_)) if rate.is_zero() => Some((meter, rate, Exact::zero())),
                (Ok(rate), Ok(Some(most))) => Some((meter, rate, most)),
                _ => None,
            });
        }
        let items: Vec<_> = items.into_iter().collect::<Option<_>>()?;
        Some(price::total(items.iter().map(|(meter, rate, most)| (*meter, *rate, most))))
    }
}
