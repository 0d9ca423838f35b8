//! A rough cosine for every tool at once: in how many of the query's strongest dimensions the tool has its sign.
//!
//! Signs are stored by dimension, 128 tools to 16 bytes, so one instruction works on 128 tools and the dimensions
//! that say little about this query are never read. Counts are kept the same way, one binary digit to a plane.

use wide::{bytemuck::cast, u16x8};

use crate::vector::{DIMENSIONS, Levels, Packed};

pub const BLOCK_TOOLS: usize = 128;
const ROUND: usize = 16;
const COMPARED: usize = 7 * ROUND;
/// What one more agreement adds to the cosine, for normally distributed components near a right angle.
pub const COSINE_STEP: f32 = 1.0 / 70.0;

/// Of a block's tools, number `8 × bit + lane` is that bit of that lane.
type Plane = [u8; 16];
/// A block's counts, lowest digit first.
type Digits = [u16x8; 8];

pub fn write(vectors: &[Packed]) -> Vec<u8> {
    let mut dimensions = vec![vec![[0u16; 8]; vectors.len().div_ceil(BLOCK_TOOLS)]; DIMENSIONS];
    for (tool, vector) in vectors.iter().enumerate() {
        for (planes, level) in dimensions.iter_mut().zip(vector.unpack().levels) {
            if let Some(lane) = planes.get_mut(tool / BLOCK_TOOLS).and_then(|plane| plane.get_mut(tool % 8)) {
                *lane |= u16::from(level > 0) << (tool % BLOCK_TOOLS / 8);
            }
        }
    }
    dimensions.into_iter().flatten().flatten().flat_map(u16::to_le_bytes).collect()
}

/// Adds two planes to a digit, and returns what is carried.
#[inline(always)]
fn add(digit: &mut u16x8, first: u16x8, second: u16x8) -> u16x8 {
    let either = first ^ second;
    let both = first & second;
    let carry = both | (*digit & either);
    *digit ^= either;
    carry
}

/// Harley and Seal's count: 15 full adders take in 16 planes.
#[inline(always)]
fn add_round(digits: &mut Digits, mut next: impl FnMut() -> u16x8) {
    let [mut ones, mut twos, mut fours, mut eights, sixteens, thirty_twos, sixty_fours, _] = *digits;
    macro_rules! pair {
        ($digit:ident, $each:expr) => {{
            let first = $each;
            let second = $each;
            add(&mut $digit, first, second)
        }};
    }
    let carry = pair!(eights, pair!(fours, pair!(twos, pair!(ones, next()))));
    let further = sixteens & carry;
    let high = [sixteens ^ carry, thirty_twos ^ further, sixty_fours | (thirty_twos & further)];
    *digits = [ones, twos, fours, eights, high[0], high[1], high[2], u16x8::ZERO];
}

/// Swaps digits with bits, so that each byte holds one tool's count.
#[inline(always)]
fn transposed([mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h]: Digits) -> Digits {
    macro_rules! swap {
        ($shift:literal, $mask:literal, $(($low:ident, $high:ident)),*) => {$(
            let moved = (($low >> $shift) ^ $high) & u16x8::splat($mask);
            $low ^= moved << $shift;
            $high ^= moved;
        )*};
    }
    swap!(4, 0x0f0f, (a, e), (b, f), (c, g), (d, h));
    swap!(2, 0x3333, (a, c), (b, d), (e, g), (f, h));
    swap!(1, 0x5555, (a, b), (c, d), (e, f), (g, h));
    [a, b, c, d, e, f, g, h]
}

/// Adds `worth` to a tool's score for each agreement.
pub fn add_agreements(query: &Levels, signs: &[u8], worth: u16, scores: &mut [u16x8]) {
    let mut by_strength: [u32; DIMENSIONS] = [0; DIMENSIONS];
    for ((slot, level), dimension) in by_strength.iter_mut().zip(query.levels).zip(0..DIMENSIONS as u32) {
        *slot = u32::from(!level.unsigned_abs()) << 16 | dimension << 1 | u32::from(level <= 0);
    }
    let (strongest, ..) = by_strength.select_nth_unstable(COMPARED);
    let (planes, _): (&[Plane], _) = signs.as_chunks();
    let blocks = planes.len() / DIMENSIONS;
    let mut counts: Vec<Digits> = vec![Digits::default(); blocks];
    for round in strongest.as_chunks::<ROUND>().0 {
        let dimensions = round.map(|slot| {
            let first = ((slot & 0xffff) as usize >> 1).wrapping_mul(blocks);
            (planes.get(first..).unwrap_or_default(), u16x8::splat(if slot & 1 == 1 { u16::MAX } else { 0 }))
        });
        for (block, digits) in counts.iter_mut().enumerate() {
            let mut dimensions = dimensions.iter();
            add_round(digits, || {
                let agreeing = |(planes, flip): &(&[Plane], u16x8)| Some(cast::<_, u16x8>(*planes.get(block)?) ^ *flip);
                dimensions.next().and_then(agreeing).unwrap_or_default()
            });
        }
    }
    let worth = u16x8::splat(worth);
    let low_byte = u16x8::splat(0xff);
    for ([first, second], digits) in scores.as_chunks_mut::<8>().0.as_chunks_mut().0.iter_mut().zip(&counts) {
        for ((first, second), bytes) in first.iter_mut().zip(second).zip(transposed(*digits)) {
            *first = first.saturating_add((bytes & low_byte) * worth);
            *second = second.saturating_add((bytes >> 8) * worth);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_gets_the_count_that_comparing_it_alone_gives() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut query = Levels::unit(&[0.0; DIMENSIONS]);
        query.levels = std::array::from_fn(|dimension| dimension as i16 * if random.bool() { 1 } else { -1 });
        random.shuffle(&mut query.levels);
        // From tools that never agree with the query to tools that always do.
        let tools: Vec<Packed> = (0..=300)
            .map(|tool| query.levels.map(|level| f32::from(level) * if random.u32(..300) < tool { 1.0 } else { -1.0 }))
            .map(|vector| Packed::new(&vector, 1.0))
            .collect();
        let mut scores = [u16x8::splat(1); 48];
        add_agreements(&query, &write(&tools), 3, &mut scores);
        for (tool, score) in tools.iter().zip(scores.iter().flat_map(|eight| eight.to_array())) {
            let strong = query
                .levels
                .into_iter()
                .zip(tool.unpack().levels)
                .filter(|(level, _)| usize::from(level.unsigned_abs()) >= DIMENSIONS - COMPARED);
            let agreements = strong.filter(|(ours, theirs)| (*ours > 0) == (*theirs > 0)).count();
            assert_eq!(usize::from(score), 1 + 3 * agreements);
        }
    }
}
