//! Decisions read from bytes, mostly one byte each, so that a small mutation changes little.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

#[derive(Clone)]
pub struct Choices<'a> {
    bytes: &'a [u8],
    /// Takes over when the bytes run out, to finish what has been started.
    reserve: Xoshiro256PlusPlus,
}

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8], seed: u64) -> Choices<'a> {
        Choices { bytes, reserve: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    pub fn is_exhausted(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn byte(&mut self) -> u8 {
        match self.bytes.split_off_first() {
            Some(&byte) => byte,
            None => self.noise() as u8,
        }
    }

    pub fn word(&mut self) -> u64 {
        match self.bytes.split_first_chunk() {
            Some((word, rest)) => {
                self.bytes = rest;
                u64::from_le_bytes(*word)
            }
            None => self.noise(),
        }
    }

    /// Bits that no byte controls.
    #[inline]
    pub fn noise(&mut self) -> u64 {
        self.reserve.next_u64()
    }

    /// A number below `bound`, or 0.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        match bound {
            ..=128 => (u32::from(self.byte()) * bound) >> 8,
            _ => (((self.word() >> 32) * u64::from(bound)) >> 32) as u32,
        }
    }

    /// Both ends are included.
    #[inline]
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high.saturating_sub(low).saturating_add(1))
    }

    #[inline]
    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    #[inline]
    pub fn index(&mut self, length: usize) -> usize {
        self.below(length as u32) as usize
    }

    #[inline]
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.index(items.len())]
    }

    /// From 0 up to 1, which is left out.
    pub fn fraction(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// An index, with a chance in proportion to its weight.
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut rest = self.fraction() * weights.iter().sum::<f64>();
        let is_reached = |weight: &f64| {
            rest -= weight;
            rest < 0.0
        };
        weights.iter().position(is_reached).unwrap_or(0)
    }

    /// The last item that suits, among a few that end at a random one of the last `window`.
    #[inline]
    pub fn recent<T: Copy>(
        &mut self,
        items: &[T],
        window: usize,
        suits: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let (older, newer) = items.split_at(items.len() - self.index(items.len().min(window)));
        older.iter().rev().take(16).chain(newer.iter().take(16)).copied().find(suits)
    }
}
