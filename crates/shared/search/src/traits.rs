//! The second pass: how well each of the best few tools fits a short task, beyond the words and the one vector.

use crate::{
    Ordinal,
    action::Action,
    cards::Card,
    numbers::named_numbers,
    pieces::Piece,
    query::{Intent, Query},
    vector::{Levels, VectorSource},
};

named_numbers! {
    /// Of one tool for one task, or what each is worth.
    Traits {
        keywords,
        cosine,
        /// The share of the task's words that it has.
        coverage,
        /// How near each of the task's words is to the nearest of its title, and the reverse.
        task_in_title,
        title_in_task,
        named_provider,
        same_action,
        /// One reads and the other writes.
        opposite_action,
        other_write,
        /// The task asks for many and it lists, or with -1 it does not.
        lists_as_asked,
        /// How many ids its path takes.
        depth,
    }
}

/// A longer task says enough without a second pass.
pub const COMPARED_WORDS_MAX: usize = 12;
/// A word's nearness to another counts from this cosine.
const NEARNESS_FLOOR: f32 = 0.2;

/// The task's side of the comparison.
pub struct Comparison<'a> {
    intent: Intent<'a>,
    vectors: Option<&'a dyn VectorSource>,
    /// The pieces of its words, each with its vector, that vector's length and its share of the task.
    pieces: Vec<(Piece, Levels, f32, f32)>,
    /// The titles' pieces so far, since they share many. For each in turn, `nearness` has its nearness to all of `pieces`.
    known: Vec<Piece>,
    nearness: Vec<f32>,
}

impl<'a> Comparison<'a> {
    pub fn new(query: &Query<'_>, intent: Intent<'a>, vectors: Option<&'a dyn VectorSource>) -> Self {
        let mut pieces = Vec::with_capacity(query.pieces.len());
        if let Some(vectors) = vectors {
            let all: f32 = query
                .own_words()
                .take(COMPARED_WORDS_MAX)
                .filter(|word| !word.pieces.is_empty())
                .map(|word| word.rarity)
                .sum();
            for word in query.own_words().take(COMPARED_WORDS_MAX) {
                for piece in &word.pieces {
                    let mut vector = Levels::ZERO;
                    vectors.load_piece(*piece, &mut vector);
                    let length = vector.length();
                    pieces.push((*piece, vector, length, word.rarity / word.pieces.len() as f32 / all));
                }
            }
        }
        Self { intent, vectors, pieces, known: Vec::with_capacity(64), nearness: Vec::with_capacity(512) }
    }

    /// Of a title's piece to each of the task's, from 0 to 1.
    fn nearness_to(&mut self, piece: Piece) -> &[f32] {
        let place = self.known.iter().position(|known| *known == piece);
        let start = place.unwrap_or(self.known.len()).saturating_mul(self.pieces.len());
        if let (None, Some(vectors)) = (place, self.vectors) {
            self.known.push(piece);
            let mut vector = Levels::ZERO;
            vectors.load_piece(piece, &mut vector);
            let length = vector.length();
            for (_, own, own_length, _) in &self.pieces {
                let cosine = own.dot(&vector) / (length * own_length).max(f32::MIN_POSITIVE);
                self.nearness.push(((cosine - NEARNESS_FLOOR) / (1.0 - NEARNESS_FLOOR)).clamp(0.0, 1.0));
            }
        }
        self.nearness.get(start..start.saturating_add(self.pieces.len())).unwrap_or_default()
    }

    /// The task in the title, and the title in the task.
    fn covers(&mut self, card: Card<'_>) -> [f32; 2] {
        let mut nearest = vec![0f32; self.pieces.len()];
        let mut title_covered = 0.0;
        let mut title_all = f32::MIN_POSITIVE;
        for (piece, rarity) in card.title() {
            let nearness = self.nearness_to(piece);
            nearest.iter_mut().zip(nearness).for_each(|(nearest, near)| *nearest = nearest.max(*near));
            title_covered += rarity * nearness.iter().copied().fold(0.0, f32::max);
            title_all += rarity;
        }
        let task_covered = nearest.iter().zip(&self.pieces).map(|(near, (.., share))| near * share).sum();
        [task_covered, title_covered / title_all]
    }

    /// All but those that the first pass knows.
    pub fn traits(&mut self, tool: Ordinal, card: Card<'_>) -> Traits {
        let [task_in_title, title_in_task] = self.covers(card);
        let Intent { action: asked, wants_many, providers, .. } = &self.intent;
        let done = card.action();
        let differs = *asked != Action::Unknown && done != Action::Unknown && *asked != done;
        let one_reads = *asked == Action::Read || done == Action::Read;
        let named: f32 = providers.iter().filter_map(|list| list.weight_of(tool)).map(f32::from).sum();
        Traits {
            task_in_title,
            title_in_task,
            named_provider: (named / 255.0).min(1.0),
            same_action: f32::from(*asked != Action::Unknown && *asked == done),
            opposite_action: f32::from(differs && one_reads),
            other_write: f32::from(differs && !one_reads),
            lists_as_asked: if *wants_many { 2.0 * f32::from(card.lists()) - 1.0 } else { 0.0 },
            depth: card.depth().into(),
            ..Traits::default()
        }
    }

    /// Whether the tool goes only the other way.
    pub fn is_reversed(&self, tool: Ordinal) -> bool {
        self.intent.directions.iter().any(|[same, other]| other.contains(tool) && !same.contains(tool))
    }
}
