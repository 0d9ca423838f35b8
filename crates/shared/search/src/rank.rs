//! Scores the shortlist exactly, fuses the whole query with its steps, and says how good the answer is.

use std::cell::RefCell;

use crate::{
    Ordinal, Weights,
    cards::Cards,
    confidence::Evidence,
    keywords::LISTED_SHARE,
    pieces::Pieces,
    postings::Postings,
    query::{LANES, Lexicon, Query, Role},
    shortlist::{Angles, Scores},
    traits::{COMPARED_WORDS_MAX, Comparison, Traits},
    vector::{DIMENSIONS, Levels, VectorSource},
};

/// Keeps a step that nothing fits well from lifting its least bad tool.
const STEP_DAMPING: f32 = 5.0;
/// The least share of the best score that a step's first tool gets, if it is related to the step.
const STEP_FLOOR: f32 = 0.6;
/// About what the best tools score on their step, as a share of the best for it.
const USUAL_STEP_SHARE: f32 = 0.7;
/// About the cosine between a tool and its own title.
const COSINE_FULL: f32 = 0.6;
/// A tool is related with this cosine and none of the words, with this share of the words, or with some of each.
const COSINE_RELATED: f32 = 0.27;
const COVERAGE_RELATED: f32 = 0.9;
/// A longer query says more than any tool does, so less is asked of the tool in proportion.
const SHORT_QUERY_WORDS: f32 = 4.0;
/// A tool that has none of the words is listed, behind a related one, from this cosine.
const COSINE_LISTED: f32 = 0.15;

/// The second pass compares so many of the best.
const COMPARED_HITS: usize = 16;
/// It is run only if two of this many of the best have one provider.
const NEIGHBOUR_HITS: usize = 6;
/// What is left of the score of a tool that goes the other way.
const REVERSED_SHARE: f32 = 0.5;
/// Enough to put a deprecated operation behind its successor.
const DEPRECATED_SHARE: f32 = 0.95;

/// How many tools are scored exactly.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    /// Enough to be fairly sure of this many of the best.
    Best(usize),
    All,
}

pub struct Meanings {
    pub pieces: Pieces,
    /// As [`crate::signs::write`] lays them out.
    pub signs: Vec<u8>,
    pub vectors: Box<dyn VectorSource>,
}

pub struct Index {
    words: Postings,
    cards: Cards,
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
    /// Tools that share it can stand in for each other.
    pub job: u16,
    lane: usize,
    cosine: f32,
}

pub struct Ranking<'a> {
    query: Query<'a>,
    /// Best first. Empty when nothing is related.
    pub hits: Vec<Hit>,
    /// What the second pass went by, for fitting its weights: each tool with its score from the first.
    pub compared: Vec<(Ordinal, f32, Traits)>,
    /// About the first hit. `None` if there is none, or it goes the other way.
    pub evidence: Option<Evidence>,
}

/// One tool's cosine and combined score in each lane.
struct Scored {
    tool: Ordinal,
    keywords: f32,
    cosines: [f32; LANES],
    lanes: [f32; LANES],
}

impl Index {
    pub fn new(words: Postings, cards: Cards, meanings: Option<Meanings>, tool_count: usize) -> Self {
        Self { words, cards, meanings, tool_count, scores: RefCell::new(Scores::new(tool_count)) }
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
        let mut hits = fuse(&scored.collect::<Vec<_>>(), query.steps, weights);
        hits.iter_mut().for_each(|hit| hit.job = self.cards.of(hit.tool).job());
        let mut ranking = Ranking { query, hits, compared: Vec::new(), evidence: None };
        ranking.drop_unless_related(meanings.is_some());
        let vectors = self.meanings.as_ref().map(|meanings| &*meanings.vectors);
        let mut comparison = Comparison::new(&ranking.query, ranking.query.intent(&self.words), vectors);
        if ranking.query.own_words().count() <= COMPARED_WORDS_MAX && self.has_neighbours(&ranking.hits) {
            self.compare_again(&mut ranking, &mut comparison, weights);
        }
        for hit in ranking.hits.iter_mut().filter(|hit| self.cards.of(hit.tool).is_listed()) {
            hit.score *= LISTED_SHARE;
        }
        ranking.sort_with_reversed_demoted(&comparison);
        ranking.evidence = self.evidence(&ranking, &mut comparison);
        ranking.calibrated(meanings.is_some())
    }

    /// The second pass tells one API's operations apart. Tools of different providers differ enough without it.
    fn has_neighbours(&self, hits: &[Hit]) -> bool {
        let providers = || hits.iter().take(NEIGHBOUR_HITS).map(|hit| self.cards.of(hit.tool).provider());
        providers().enumerate().any(|(rank, provider)| providers().take(rank).any(|earlier| earlier == provider))
    }

    fn traits(&self, ranking: &Ranking<'_>, hit: &Hit, comparison: &mut Comparison<'_>) -> Traits {
        let coverage = ranking.coverage(hit);
        let mut traits = comparison.traits(hit.tool, self.cards.of(hit.tool));
        traits.keywords = hit.keywords;
        traits.coverage = coverage;
        traits.cosine = hit.cosine;
        if self.meanings.is_none() {
            traits.cosine = COSINE_FULL * coverage;
            traits.task_in_title = coverage;
            traits.title_in_task = coverage;
        }
        traits
    }

    fn compare_again(&self, ranking: &mut Ranking<'_>, comparison: &mut Comparison<'_>, weights: &Weights) {
        let best = ranking.hits.iter().take(COMPARED_HITS);
        ranking.compared = best.map(|hit| (hit.tool, hit.score, self.traits(ranking, hit, comparison))).collect();
        let gains: Vec<f32> = ranking.compared.iter().map(|(.., traits)| traits.weighed_by(&weights.traits)).collect();
        // The others lose as much as any that was compared, and so stay behind.
        let least_gain = gains.iter().copied().fold(f32::MAX, f32::min);
        for (hit, gain) in ranking.hits.iter_mut().zip(gains) {
            hit.score += gain - least_gain;
            if self.cards.of(hit.tool).is_deprecated() {
                hit.score *= DEPRECATED_SHARE;
            }
        }
    }

    fn evidence(&self, ranking: &Ranking<'_>, comparison: &mut Comparison<'_>) -> Option<Evidence> {
        let first = ranking.hits.first().filter(|first| !comparison.is_reversed(first.tool))?;
        let rival = ranking.hits.iter().find(|hit| hit.job != first.job);
        let lead = first.score - rival.map_or(0.0, |hit| hit.score);
        let traits = self.traits(ranking, first, comparison);
        Some(Evidence {
            always: 1.0,
            relative_lead: (lead / first.score).min(0.5),
            lead: lead.ln_1p(),
            cosine: traits.cosine,
            coverage: traits.coverage,
            task_in_title: traits.task_in_title,
            title_in_task: traits.title_in_task,
            has_use_cases: self.cards.of(first.tool).has_use_cases().into(),
            length: (ranking.query.own_words().count() as f32).ln_1p(),
        })
    }
}

fn fuse(tools: &[Scored], steps: usize, weights: &Weights) -> Vec<Hit> {
    let mut best = [f32::MIN_POSITIVE; LANES];
    for tool in tools {
        for (best, score) in best.iter_mut().zip(tool.lanes) {
            *best = best.max(score);
        }
    }
    // It keeps a score near the whole query's own, which the second pass adds to.
    let scale = if steps > 0 { 1.0 + weights.step * USUAL_STEP_SHARE } else { 1.0 };
    let hit = |tool: &Scored| {
        let shares = tool.lanes.iter().zip(best).map(|(score, best)| score / (best + STEP_DAMPING));
        let by_step = shares.zip(tool.cosines).enumerate().skip(1).take(steps);
        let (lane, (share, cosine)) =
            by_step.max_by(|(_, a), (_, b)| a.0.total_cmp(&b.0)).unwrap_or((0, (0.0, tool.cosines[0])));
        Hit {
            tool: tool.tool,
            score: (tool.lanes[0] + best[0] * weights.step * share) / scale,
            keywords: tool.keywords,
            job: tool.tool,
            lane,
            cosine,
        }
    };
    let is_listed = |hit: &Hit| hit.score > 0.0 && (hit.keywords > 0.0 || hit.cosine >= COSINE_LISTED);
    let mut hits: Vec<Hit> = tools.iter().map(hit).filter(is_listed).collect();
    let best_first = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.tool.cmp(&b.tool));
    hits.sort_unstable_by(best_first);
    if steps > 0 {
        let mut steps = [(1.0, false); LANES];
        let best = hits.first().map_or(0.0, |hit| hit.score);
        for hit in &mut hits {
            let Some((share, is_served)) = steps.get_mut(hit.lane) else { continue };
            hit.score *= *share;
            // A step in common words scores low beside one in rare words, and still needs its tool.
            if !*is_served && hit.cosine >= COSINE_RELATED {
                hit.score = hit.score.max(STEP_FLOOR * best);
                *is_served = true;
            }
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
                had += word.importance();
            }
            all += word.importance();
        }
        had / all
    }

    pub fn is_lookup(&self) -> bool {
        self.query.is_lookup()
    }

    pub fn is_foreign(&self) -> bool {
        self.query.is_foreign()
    }

    fn sort_with_reversed_demoted(&mut self, comparison: &Comparison<'_>) {
        for hit in self.hits.iter_mut().filter(|hit| comparison.is_reversed(hit.tool)) {
            hit.score *= REVERSED_SHARE;
        }
        self.hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    }

    fn drop_unless_related(&mut self, has_meaning: bool) {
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
    }

    /// Fused scores only compare within a query. The first hit gets an absolute one, and the rest keep their ratio.
    fn calibrated(mut self, has_meaning: bool) -> Self {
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
            job: title.to_owned(),
            ..Document::default()
        });
        let (terms, lists) = Postings::build(&keywords::build(&documents)).unwrap();
        let cards = Cards::open(crate::cards::write(&documents, None));
        Index::new(Postings::open(terms, lists).unwrap(), cards, None, TOOLS.len())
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
