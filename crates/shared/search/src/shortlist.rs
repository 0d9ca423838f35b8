//! The first pass: every tool's keyword scores and a rough cosine, to pick the few that are scored exactly.

use wide::{
    bytemuck::{cast, cast_slice, cast_slice_mut},
    i16x8, u16x8,
};

use crate::{
    Ordinal,
    query::{LANES, Query, Term},
    signs::{self, BLOCK_TOOLS},
    vector::Levels,
};

/// Keyword scores are whole numbers of this.
const UNIT: f32 = 1.0 / 64.0;
/// Looking for high scores, this many eights of tools are passed over at once.
const GROUP_EIGHTS: usize = 8;

/// Every tool's scores for the query at hand. They are kept between queries only to save allocating them.
pub struct Scores {
    tool_count: usize,
    /// By lane, then by tool, up to a whole block.
    keywords: Vec<Vec<u16x8>>,
    whole: Vec<u16x8>,
}

/// The query's direction, every tool's signs, and what a cosine of 1 is worth in keyword score.
pub struct Angles<'a> {
    pub query: &'a Levels,
    pub signs: &'a [u8],
    pub weight: f32,
}

fn add_term(term: &Term<'_>, scores: &mut [u16x8]) {
    let factor = (term.weight / UNIT) as u32;
    let scores: &mut [u16] = cast_slice_mut(scores);
    term.list.visit(|tool, weight| {
        if let Some(score) = scores.get_mut(usize::from(tool)) {
            *score = score.saturating_add((factor.wrapping_mul(weight.into()) >> 8) as u16 | 1);
        }
    });
}

impl Scores {
    pub fn new(tool_count: usize) -> Self {
        Self { tool_count, keywords: vec![Vec::new(); LANES], whole: Vec::new() }
    }

    /// A term of one step is added up only there, and reaches the whole query with the rest of that step.
    pub fn count_keywords(&mut self, query: &Query<'_>) {
        for (lane, scores) in self.keywords.iter_mut().enumerate() {
            scores.clear();
            let tools = if lane <= query.steps { self.tool_count.next_multiple_of(BLOCK_TOOLS) } else { 0 };
            scores.resize(tools / 8, u16x8::ZERO);
        }
        let Some((whole, steps)) = self.keywords.split_first_mut() else { return };
        for (scores, lane) in steps.iter_mut().zip(1..LANES) {
            query.terms.iter().filter(|term| term.lanes == 1 | 1 << lane).for_each(|term| add_term(term, scores));
            whole.iter_mut().zip(&*scores).for_each(|(whole, step)| *whole = whole.saturating_add(*step));
        }
        for term in query.terms.iter().filter(|term| term.lanes.count_ones() != 2) {
            let lanes = self.keywords.iter_mut().enumerate().filter(|(lane, _)| term.lanes >> lane & 1 == 1);
            lanes.for_each(|(_, scores)| add_term(term, scores));
        }
    }

    /// A tool's keyword score in each lane.
    pub fn of(&self, tool: Ordinal) -> [f32; LANES] {
        let mut lanes = [0.0; LANES];
        lanes.iter_mut().zip(&self.keywords).for_each(|(lane, scores)| {
            *lane = cast_slice::<_, u16>(scores).get(usize::from(tool)).map_or(0.0, |score| f32::from(*score) * UNIT)
        });
        lanes
    }

    /// The best `depth` tools for the whole query, and the best quarter as many for each step, in order of ordinal.
    pub fn pick(&mut self, angles: Option<Angles<'_>>, depth: usize, passed: Option<&[bool]>) -> Vec<Ordinal> {
        let Some((keywords, steps)) = self.keywords.split_first_mut() else { return Vec::new() };
        self.whole.clone_from(keywords);
        if let Some(Angles { query, signs, weight }) = angles {
            signs::add_agreements(query, signs, (weight * signs::COSINE_STEP / UNIT).round() as u16, &mut self.whole);
            cast_slice_mut::<_, u16>(&mut self.whole).iter_mut().skip(self.tool_count).for_each(|padding| *padding = 0);
        }
        let mut tools = Vec::with_capacity(depth.saturating_mul(3));
        for (scores, wanted) in
            [(&mut self.whole, depth)].into_iter().chain(steps.iter_mut().map(|scores| (scores, depth.div_ceil(4))))
        {
            cast_slice_mut::<_, u16>(scores)
                .iter_mut()
                .zip(passed.unwrap_or_default())
                .for_each(|(score, passed)| *score = if *passed { *score } else { 0 });
            tools.extend(highest(scores, wanted));
        }
        tools.sort_unstable();
        tools.dedup();
        tools
    }
}

/// Up to `wanted` tools with the highest scores above zero. Among equals, the first.
fn highest(scores: &[u16x8], wanted: usize) -> impl Iterator<Item = Ordinal> + use<> {
    let most = |group: &[u16x8]| group.iter().fold(u16x8::ZERO, |most, eight| most.max(*eight));
    let (groups, _) = scores.as_chunks::<GROUP_EIGHTS>();
    let maxima: Vec<u16x8> = groups.iter().map(|group| most(group)).collect();
    // At least `wanted` tools reach the `wanted`th highest of these few maxima, and seldom many more.
    let mut few: Vec<u16x8> =
        maxima.chunks(maxima.len().div_ceil(wanted.div_ceil(2).max(1)).max(1)).map(most).collect();
    let few: &mut [u16] = cast_slice_mut(&mut few);
    let below =
        few.len().checked_sub(wanted.max(1)).map_or(0, |rank| few.select_nth_unstable(rank).1.saturating_sub(1));
    // A higher score makes a lower key.
    let mut keys: Vec<u32> = Vec::with_capacity(wanted.saturating_mul(2));
    for (number, (group, maxima)) in groups.iter().zip(maxima).enumerate() {
        let mut lanes =
            !cast::<_, i16x8>(maxima.saturating_sub(u16x8::splat(below)).simd_eq(u16x8::ZERO)).to_bitmask() & 0xff;
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize & 7;
            lanes &= lanes.wrapping_sub(1);
            for (row, eight) in group.iter().enumerate() {
                let score = eight.as_array().get(lane).copied().unwrap_or(0);
                if score > below {
                    keys.push(
                        u32::from(!score) << 16 | (number.wrapping_mul(GROUP_EIGHTS * 8) | row << 3 | lane) as u32,
                    );
                }
            }
        }
    }
    if keys.len() > wanted {
        keys.select_nth_unstable(wanted);
    }
    keys.into_iter().take(wanted).map(|key| key as Ordinal)
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use super::*;

    #[test]
    fn the_highest_are_those_that_sorting_gives() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let wanted = random.usize(1..100);
            let range = [2, 50, u16::MAX][random.usize(..3)];
            let scores: Vec<u16> = (0..BLOCK_TOOLS * random.usize(0..12)).map(|_| random.u16(..range)).collect();
            let mut sorted: Vec<_> = scores
                .iter()
                .zip(0..)
                .filter(|(score, _)| **score > 0)
                .map(|(score, tool)| (Reverse(*score), tool))
                .collect();
            sorted.sort();
            let expected: std::collections::BTreeSet<Ordinal> =
                sorted.into_iter().take(wanted).map(|(_, tool)| tool).collect();
            let eights: Vec<u16x8> = scores.as_chunks().0.iter().copied().map(u16x8::from_array).collect();
            assert_eq!(highest(&eights, wanted).collect::<std::collections::BTreeSet<_>>(), expected, "seed {seed}");
        }
    }
}
