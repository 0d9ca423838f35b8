//! Vectors at four bits a dimension.

use wide::{f32x4, f32x8, i16x8, i32x4, i32x8, u8x16};

use crate::{
    Ordinal,
    pieces::{Piece, Pieces},
};

pub const DIMENSIONS: usize = 384;
const HALF: usize = DIMENSIONS / 2;
pub const PACKED_BYTES: usize = 4 + HALF;
/// The best step between 16 levels for normally distributed values, in standard deviations.
const STEP: f32 = 0.335;
/// A query's components are scaled to at most this, so that no dot product overflows.
const QUERY_SCALE: f32 = 2_048.0;

pub type Dense = [f32; DIMENSIONS];

/// A scale, then the first half of the levels in the low nibbles and the second half in the high ones.
#[derive(Clone, Copy)]
pub struct Packed(pub [u8; PACKED_BYTES]);

/// Vectors stay where the bundle is, and only those in use are read.
pub trait VectorSource {
    fn load_piece(&self, piece: Piece, into: &mut Levels);
    fn load_tool(&self, tool: Ordinal, into: &mut Levels);
}

/// What the model gives a bundle.
pub struct Embedded {
    pub pieces: Pieces,
    /// A packed vector for each piece, in order.
    pub table: Vec<u8>,
    pub tools: Vec<Packed>,
}

/// The texts that a tool's vector is made from.
pub struct Passage {
    pub summary: String,
    pub title: String,
    pub use_cases: Vec<String>,
}

/// Beside 1 for the summary.
const TITLE_SHARE: f32 = 0.8;
const USE_CASES_SHARE: f32 = 2.5;

impl Passage {
    /// Each with its share. A long description would drown the title, and use cases have a share of their own.
    pub fn parts(&self) -> impl Iterator<Item = (&String, f32)> {
        let each = USE_CASES_SHARE / self.use_cases.len().max(1) as f32;
        [(&self.summary, 1.0), (&self.title, TITLE_SHARE)]
            .into_iter()
            .chain(self.use_cases.iter().map(move |text| (text, each)))
    }
}

/// Whole numbers, and what to multiply them by.
#[derive(Clone)]
pub struct Levels {
    pub(crate) levels: [i16; DIMENSIONS],
    scale: f32,
}

pub fn length(vector: &Dense) -> f32 {
    let mut sums = [f32x4::ZERO; 2];
    for block in vector.as_chunks::<4>().0.as_chunks::<2>().0 {
        for (sum, values) in sums.iter_mut().zip(block.map(f32x4::from_array)) {
            *sum += values * values;
        }
    }
    sums.map(f32x4::to_array).as_flattened().iter().sum::<f32>().sqrt()
}

impl Packed {
    pub const ZERO: Self = Self([0; PACKED_BYTES]);

    /// The direction of `vector`, at the given length.
    pub fn new(vector: &Dense, wanted_length: f32) -> Self {
        let step = STEP * length(vector).max(f32::MIN_POSITIVE) / (DIMENSIONS as f32).sqrt();
        let nibbles = vector.map(|value| (value / step + 8.0).clamp(0.0, 15.0) as u8);
        let scale = wanted_length / length(&nibbles.map(|nibble| 2.0 * f32::from(nibble) - 15.0));
        let pairs = nibbles.iter().zip(nibbles.iter().skip(HALF)).map(|(low, high)| low | high << 4);
        let mut packed = Self::ZERO;
        packed.0.iter_mut().zip(scale.to_le_bytes().into_iter().chain(pairs)).for_each(|(slot, byte)| *slot = byte);
        packed
    }

    pub fn unpack(&self) -> Levels {
        let mut levels = Levels::ZERO;
        levels.load(&self.0);
        levels
    }
}

impl Levels {
    pub const ZERO: Self = Self { levels: [0; DIMENSIONS], scale: 0.0 };

    /// Unpacks in place. In wasm, copying a vector is a call out of the module.
    pub fn load(&mut self, [a, b, c, d, pairs @ ..]: &[u8; PACKED_BYTES]) {
        let level = |nibbles: i16x8| (nibbles + nibbles - i16x8::splat(15)).to_array();
        let (low, high) = self.levels.as_chunks_mut::<8>().0.as_chunks_mut::<2>().0.split_at_mut(HALF / 16);
        for ((low, high), pairs) in low.iter_mut().zip(high).zip(pairs.as_chunks().0) {
            let pairs = u8x16::from_array(*pairs);
            let first = i16x8::from_u8x16_low(pairs);
            let second = i16x8::from_u8x16_high(pairs);
            *low = [level(first & i16x8::splat(15)), level(second & i16x8::splat(15))];
            *high = [level(first >> 4), level(second >> 4)];
        }
        self.scale = f32::from_le_bytes([*a, *b, *c, *d]);
    }

    /// The direction of `vector` at length 1, or zero.
    pub(crate) fn unit(vector: &Dense) -> Self {
        let factor = f32x4::splat(QUERY_SCALE / length(vector).max(1e-6));
        let mut levels = [0; DIMENSIONS];
        for (levels, values) in levels.as_chunks_mut::<4>().0.iter_mut().zip(vector.as_chunks().0) {
            *levels = (f32x4::from_array(*values) * factor).trunc_int().to_array().map(|level| level as i16);
        }
        Self { levels, scale: 1.0 / QUERY_SCALE }
    }

    pub fn times(self, factor: f32) -> Self {
        Self { scale: self.scale * factor, ..self }
    }

    pub fn add_to(&self, sum: &mut Dense) {
        let scale = f32x8::splat(self.scale);
        for (sums, levels) in sum.as_chunks_mut::<8>().0.iter_mut().zip(self.levels.as_chunks().0) {
            let levels = i32x8::from_i16x8(i16x8::from_array(*levels)).round_float();
            *sums = (f32x8::from_array(*sums) + scale * levels).to_array();
        }
    }

    pub fn length(&self) -> f32 {
        self.dot(self).sqrt()
    }

    /// In wasm each iteration costs a check, and the compiler unrolls a loop as short as one round.
    fn rounds(&self) -> &[[[i16; 8]; 8]] {
        self.levels.as_chunks().0.as_chunks().0
    }

    pub fn dot(&self, other: &Self) -> f32 {
        let mut sums = i32x4::splat(0);
        for (ours, theirs) in self.rounds().iter().zip(other.rounds()) {
            for (ours, theirs) in ours.iter().zip(theirs) {
                sums += i16x8::from_array(*ours).dot(i16x8::from_array(*theirs));
            }
        }
        sums.reduce_add() as f32 * self.scale * other.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_keeps_the_angle_between_vectors() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut bell =
                || std::array::from_fn::<f32, DIMENSIONS, _>(|_| random.f32() + random.f32() + random.f32() - 1.5);
            let a = bell();
            let noise = bell();
            let mix = random.f32();
            let b: Dense = std::array::from_fn(|i| mix * a[i] + (1.0 - mix) * noise[i]);
            let cosine = a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() / length(&a) / length(&b);
            let query = Levels::unit(&a);
            let tool = Packed::new(&b, 1.0).unpack();
            assert!((query.dot(&tool) - cosine).abs() < 0.025);
        }
    }
}
