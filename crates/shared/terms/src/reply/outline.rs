//! The shape of a large JSON value, in a few lines.

use toolbooth_wire::{
    json::{
        pointer_to,
        scan::{Kind, Scanner, Segment, Visitor},
    },
    run::Place,
};

const PLACES_MAX: usize = 40;
const MEMBERS_MAX: usize = 20;
const DEPTH_MAX: usize = 5;
/// Of this many, the outermost are kept.
const GATHERED_MAX: usize = 2_000;
const KEY_BYTES_MAX: usize = 100;

struct Outliner<'a> {
    root: &'a str,
    /// Each with its depth and where it starts.
    places: Vec<(usize, usize, Place)>,
    /// The indexes of the places that are open, outermost first.
    open: Vec<usize>,
}

impl Visitor for Outliner<'_> {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        if depth != self.open.len() {
            return;
        }
        let may_add = self.places.len() < GATHERED_MAX && depth <= DEPTH_MAX;
        let pointer = match self.open.last().and_then(|parent| self.places.get_mut(*parent)) {
            None => Some(self.root.to_owned()),
            Some((_, _, parent)) => {
                let earlier = parent.count.unwrap_or(0);
                parent.count = Some(earlier.saturating_add(1));
                let name = match segment {
                    _ if !may_add => None,
                    Segment::Index(0) => Some("0".to_owned()),
                    Segment::Key(quoted, _) if earlier < MEMBERS_MAX && quoted.len() <= KEY_BYTES_MAX => {
                        serde_json::from_slice(quoted).ok()
                    }
                    _ => None,
                };
                name.map(|name| pointer_to(&parent.pointer, &name))
            }
        };
        let (kind, count) = match kind {
            Kind::Object => ("object", Some(0)),
            Kind::Array => ("array", Some(0)),
            Kind::String => ("string", None),
            Kind::Number => ("number", None),
            Kind::True | Kind::False => ("boolean", None),
            Kind::Null => ("null", None),
        };
        if let Some(pointer) = pointer {
            self.open.push(self.places.len());
            self.places.push((depth, start, Place { pointer, kind: kind.to_owned(), bytes: 0, count }));
        }
    }

    fn close(&mut self, depth: usize, end: usize) {
        if depth < self.open.len()
            && let Some((_, start, place)) = self.open.pop().and_then(|index| self.places.get_mut(index))
        {
            place.bytes = end.saturating_sub(*start);
        }
    }
}

/// `root` is the pointer to the value that `json` holds.
pub async fn outline(json: &[u8], root: &str, pause: &impl AsyncFn()) -> Vec<Place> {
    let mut outliner = Outliner { root, places: Vec::new(), open: Vec::new() };
    Scanner::default().push_in_slices(json, &mut outliner, pause).await;
    let mut places = outliner.places;
    places.sort_by_key(|(depth, ..)| *depth);
    places.truncate(PLACES_MAX);
    places.sort_by_key(|(_, start, _)| *start);
    places.into_iter().map(|(.., place)| place).collect()
}
