//! The constants of a program: notable numbers, and relatives of those that it already has.

use phizz_ir::float::Format;
use phizz_ir::input::floats;
use phizz_ir::input::numbers;
pub use phizz_ir::input::numbers::{notable, uniform};

use super::choices::Choices;

/// Of a wider number, it gives the low 128 bits.
pub fn relative(choices: &mut Choices, known: u128, width: u32) -> u128 {
    numbers::relative(choices, known, width.min(u128::BITS))
}

/// The most recent constants of a program.
#[derive(Clone, Default)]
pub struct Constants {
    recent: [u128; 16],
    count: usize,
    floats: Vec<(Format, u128)>,
}

impl Constants {
    pub fn draw(&mut self, choices: &mut Choices, width: u32) -> u128 {
        let bits = match self.count > 0 && choices.percent(25) {
            true => {
                let known = choices.pick(self.recent());
                relative(choices, known, width)
            }
            false => notable(choices, width.min(u128::BITS)),
        };
        self.recent[self.count % self.recent.len()] = bits;
        self.count += 1;
        bits
    }

    /// A float at some edge.
    pub fn draw_float(&mut self, choices: &mut Choices, format: Format) -> u128 {
        let bits =
            floats::draw(choices, format, &self.floats[self.floats.len().saturating_sub(8)..]);
        self.floats.push((format, bits));
        bits
    }

    pub fn recent(&self) -> &[u128] {
        &self.recent[..self.count.min(self.recent.len())]
    }
}
