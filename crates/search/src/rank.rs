//! Scores the shortlist exactly, fuses the whole query with its steps, and says how good the answer is.

use std::cell::RefCell;

use crate::{
    Ordinal,
    pieces::{Piece, Pieces},
    postings::Postings,
    query::{LANES, Lexicon, Query, Role},
    shortlist::{Angles, Scores},
    vector::{DIMENSIONS, Levels},
};

/// Keeps a step that nothing fits well from lifting its least bad tool.
const STEP_DAMPING: f32 = 5.0;
/// The least share of the best score that a step's first tool gets, if it is related to the step.
const STEP_FLOOR: f32 = 0.6;
/// About the cosine between a tool and its own title.
const COSINE_FULL: f32 = 0.6;
/// A tool is related with this cosine and none of the words, with this share of the words, or with some of each.
const COSINE_RELATED: f32 = 0.27;
const COVERAGE_RELATED: f32 = 0.9;
/// A longer query says more than any tool does, so less is asked of the tool in proportion.
const SHORT_QUERY_WORDS: f32 = 4.0;
/// A tool that has none of the words is listed, behind a related one, from this cosine.
const COSINE_LISTED: f32 = 0.15;

/// All that is fitted to data. `cargo xtask eval --leave-one-out` checks the choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    /// What a cosine of 1 is worth in BM25 score.
    pub meaning: f32,
    /// What a tool's best step counts for, beside 1 for the whole query.
    pub step: f32,
    /// What is left of a tool's score for each better one that already serves its step.
    pub repeat: f32,
}

impl Default for Weights {
    fn default() -> Self {
        Self { meaning: 15.0, step: 2.0, repeat: 0.9 }
    }
}

/// How many tools are scored exactly.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    /// Enough to be fairly sure of this many of the best.
    Best(usize),
    All,
}

/// Vectors stay where the bundle is, and only those in use are read.
pub trait VectorSource {
    fn load_piece(&self, piece: Piece, into: &mut Levels);
    fn load_tool(&self, tool: Ordinal, into: &mut Levels);
}

pub struct Meanings {
    pub pieces: Pieces,
    /// As [`crate::signs::write`] lays them out.
    pub signs: Vec<u8>,
    pub vectors: Box<dyn VectorSource>,
}

pub struct Index {
    words: Postings,
    meanings: Option<Meanings>,
    tool_count: usize,
    scores: RefCell<Scores>,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub tool: Ordinal,
    /// From 0 to 1, and comparable between queries.
    pub score: f32,
    /// BM25 for the whole query.
    pub keywords: f32,
    lane: usize,
    cosine: f32,
}

pub struct Ranking<'a> {
    query: Query<'a>,
    /// Best first. Empty when nothing is related.
    pub hits: Vec<Hit>,
}

/// One tool's cosine and combined score in each lane.
struct Scored {
    tool: Ordinal,
    keywords: f32,
    cosines: [f32; LANES],
    lanes: [f32; LANES],
}

impl Index {
    pub fn new(words: Postings, meanings: Option<Meanings>, tool_count: usize) -> Self {
        Self { words, meanings, tool_count, scores: RefCell::new(Scores::new(tool_count)) }
    }

    /// A query's vector is the sum of its pieces'. There is one for each lane in use, or none at all.
    fn directions(&self, query: &Query<'_>) -> Vec<Levels> {
        let Some(meanings) = &self.meanings else { return Vec::new() };
        if query.pieces.is_empty() {
            return Vec::new();
        }
        let mut sums = vec![[0f32; DIMENSIONS]; query.steps.saturating_add(1)];
        let mut vector = Levels::ZERO;
        for (piece, lanes) in &query.pieces {
            meanings.vectors.load_piece(*piece, &mut vector);
            sums.iter_mut()
                .enumerate()
                .filter(|(lane, _)| lanes >> lane & 1 == 1)
                .for_each(|(_, sum)| vector.add_to(sum));
        }
        sums.iter().map(Levels::unit).collect()
    }

    /// `passed` says for each tool whether it may be listed.
    pub fn search(&self, text: &str, depth: Depth, weights: &Weights, passed: Option<&[bool]>) -> Ranking<'_> {
        let vocabulary = self.meanings.as_ref().map(|meanings| &meanings.pieces);
        let lexicon = Lexicon { words: &self.words, vocabulary, tool_count: self.tool_count };
        let query = Query::read(lexicon, text);
        let directions = self.directions(&query);
        let mut scores = self.scores.borrow_mut();
        let meanings = self.meanings.as_ref().zip(directions.first());
        scores.count_keywords(&query);
        let tools = match depth {
            Depth::All => (0..=Ordinal::MAX)
                .take(self.tool_count)
                .filter(|tool| passed.is_none_or(|passed| passed.get(usize::from(*tool)) == Some(&true)))
                .collect(),
            Depth::Best(wanted) => {
                let angles = meanings.map(|(meanings, whole)| Angles {
                    query: whole,
                    signs: &meanings.signs,
                    weight: weights.meaning,
                });
                scores.pick(angles, wanted.saturating_mul(2).max(64), passed)
            }
        };
        let mut vector = Levels::ZERO;
        let scored = tools.into_iter().map(|tool| {
            let mut cosines = [0.0; LANES];
            if let Some((meanings, _)) = meanings {
                meanings.vectors.load_tool(tool, &mut vector);
                cosines.iter_mut().zip(&directions).for_each(|(cosine, direction)| *cosine = direction.dot(&vector));
            }
            let mut lanes = scores.of(tool);
            let keywords = lanes[0];
            lanes.iter_mut().zip(cosines).for_each(|(score, cosine)| *score += weights.meaning * cosine);
            Scored { tool, keywords, cosines, lanes }
        });
        let hits = fuse(&scored.collect::<Vec<_>>(), query.steps, weights);
        Ranking { query, hits }.calibrated(meanings.is_some())
    }
}

fn fuse(tools: &[Scored], steps: usize, weights: &Weights) -> Vec<Hit> {
    let mut best = [f32::MIN_POSITIVE; LANES];
    for tool in tools {
        for (best, score) in best.iter_mut().zip(tool.lanes) {
            *best = best.max(score);
        }
    }
    let hit = |tool: &Scored| {
        let shares = tool.lanes.iter().zip(best).map(|(score, best)| score / (best + STEP_DAMPING));
        let by_step = shares.zip(tool.cosines).enumerate().skip(1).take(steps);
        let (lane, (share, cosine)) =
            by_step.max_by(|(_, a), (_, b)| a.0.total_cmp(&b.0)).unwrap_or((0, (0.0, tool.cosines[0])));
        Hit {
            tool: tool.tool,
            score: tool.lanes[0] / best[0] + weights.step * share,
            keywords: tool.keywords,
            lane,
            cosine,
        }
    };
    let is_listed = |hit: &Hit| hit.score > 0.0 && (hit.keywords > 0.0 || hit.cosine >= COSINE_LISTED);
    let mut hits: Vec<Hit> = tools.iter().map(hit).filter(is_listed).collect();
    let best_first = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.tool.cmp(&b.tool));
    hits.sort_unstable_by(best_first);
    if steps > 0 {
        let mut shares = [1.0; LANES];
        let best = hits.first().map_or(0.0, |hit| hit.score);
        for hit in &mut hits {
            let Some(share) = shares.get_mut(hit.lane) else { continue };
            // A step in common words scores low beside one in rare words, and still needs its tool.
            let floor = if *share == 1.0 && hit.cosine >= COSINE_RELATED { STEP_FLOOR * best } else { 0.0 };
            hit.score = (hit.score * *share).max(floor);
            *share *= weights.repeat;
        }
        hits.sort_by(best_first);
    }
    hits
}

impl Ranking<'_> {
    /// The query's meaningful words, each with whether the tool has it.
    pub fn words(&self, tool: Option<Ordinal>) -> impl Iterator<Item = (&str, bool)> {
        self.query.words.iter().filter(|word| word.role != Role::Joined).map(move |word| {
            let has = |tool: Ordinal| word.lists.iter().any(|list| list.contains(tool));
            (word.text.as_str(), word.role == Role::Wanted && tool.is_some_and(has))
        })
    }

    /// The share of its step's words that a hit has, with rare words counting for more.
    fn coverage(&self, hit: &Hit) -> f32 {
        let words = self.query.words.iter().filter(|word| word.role != Role::Joined && word.lanes >> hit.lane & 1 == 1);
        let mut had = 0.0;
        let mut all = f32::MIN_POSITIVE;
        for word in words {
            if word.lists.iter().any(|list| list.contains(hit.tool)) {
                had += word.rarity;
            }
            all += word.rarity;
        }
        had / all
    }

    /// Fused scores only compare within a query. The first hit gets an absolute one, and the rest keep their ratio.
    fn calibrated(mut self, has_meaning: bool) -> Self {
        const JUDGED_HITS: usize = 5;
        let needed = (SHORT_QUERY_WORDS / self.query.words.len() as f32).min(1.0);
        let is_related = |hit: &Hit| {
            if has_meaning {
                hit.cosine / COSINE_RELATED + self.coverage(hit) / COVERAGE_RELATED >= needed
            } else {
                hit.keywords > 0.0
            }
        };
        if !self.hits.iter().take(JUDGED_HITS).any(is_related) {
            self.hits.clear();
        }
        let Some(first) = self.hits.first().copied() else { return self };
        let coverage = self.coverage(&first);
        let closeness = if has_meaning { (first.cosine / COSINE_FULL).clamp(0.0, 1.0) } else { coverage };
        // Only a tool's own id scores 1.
        let factor = (0.495 * (coverage + closeness)).max(0.01) / first.score;
        for hit in &mut self.hits {
            hit.score *= factor;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keywords::{self, Document};

    /// Each tool's title and description.
    const TOOLS: [(&str, &str); 8] = [
        ("Weather forecast", "Gives tomorrow's temperature"),
        ("Flight status", "Gives delays from weather"),
        ("Stock price", "Gives a quote"),
        ("Price stock", "Gives a quote"),
        ("Email lookup", "Gives an address"),
        ("Email lookup", "Gives an address"),
        ("Translate text", "Gives another language"),
        ("Crypto price", "Gives a quote"),
    ];

    /// By keywords alone.
    fn index() -> Index {
        let documents = TOOLS.map(|(title, description)| Document {
            title: title.to_owned(),
            description: description.to_owned(),
            ..Document::default()
        });
        let (terms, lists) = Postings::build(&keywords::build(&documents)).unwrap();
        Index::new(Postings::open(terms, lists).unwrap(), None, TOOLS.len())
    }

    fn ranked(text: &str, depth: Depth, passed: Option<&[bool]>) -> Vec<Ordinal> {
        index().search(text, depth, &Weights::default(), passed).hits.iter().map(|hit| hit.tool).collect()
    }

    #[test]
    fn tools_are_ranked_by_these_rules() {
        let cases: [(&str, &str, &[Ordinal]); 9] = [
            ("a title counts for more than a description", "weather", &[0, 1]),
            ("words in the query's order count for more", "price stock", &[3, 2, 7]),
            ("a rare word counts for more", "quote language", &[6, 2, 3, 7]),
            ("equals keep the catalog's order", "email", &[4, 5]),
            ("endings and filler do not matter", "the forecasts, please", &[0]),
            ("a slip is mended", "wether", &[0, 1]),
            ("an unfinished word is completed", "transl", &[6]),
            ("an unrelated query lists nothing", "zebra", &[]),
            ("nor does an empty one", "", &[]),
        ];
        for (rule, text, expected) in cases {
            assert_eq!(ranked(text, Depth::All, None), expected, "{rule}");
            assert_eq!(ranked(text, Depth::Best(5), None), expected, "{rule}, from the shortlist");
        }
    }

    #[test]
    fn a_tool_that_is_filtered_out_is_not_listed() {
        let passed = [false, true, true, true, true, true, true, true];
        for depth in [Depth::All, Depth::Best(5)] {
            assert_eq!(ranked("weather", depth, Some(&passed)), [1]);
        }
    }

    #[test]
    fn the_first_score_is_the_share_of_the_query_that_the_tool_has() {
        let index = index();
        let search = |text| index.search(text, Depth::All, &Weights::default(), None);
        assert!((search("weather forecast").hits[0].score - 0.99).abs() < 1e-4);

        let partial = search("forecast zebra");
        assert_eq!(partial.words(Some(0)).collect::<Vec<_>>(), [("forecast", true), ("zebra", false)]);
        let had = keywords::rarity(1, TOOLS.len());
        let missed = keywords::rarity(0, TOOLS.len());
        assert!((partial.hits[0].score - 0.99 * had / (had + missed)).abs() < 1e-4);
    }

    #[test]
    fn a_step_that_is_already_served_gives_way_to_another() {
        let serving = |tool: Ordinal, lane: usize, score: f32| {
            let mut lanes = [0.0; LANES];
            lanes[0] = score;
            lanes[lane] = score;
            Scored { tool, keywords: score, cosines: [0.0; LANES], lanes }
        };
        let tools = [serving(0, 1, 10.0), serving(1, 1, 9.9), serving(2, 2, 9.5)];
        for (repeat, expected) in [(1.0, [0, 1, 2]), (0.9, [0, 2, 1])] {
            let hits = fuse(&tools, 2, &Weights { repeat, ..Weights::default() });
            assert_eq!(hits.iter().map(|hit| hit.tool).collect::<Vec<_>>(), expected);
        }
    }
}
