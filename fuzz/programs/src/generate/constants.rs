//! The constants of a program: notable numbers, and relatives of those that it already has.

pub use phizz_ir::input::numbers::{notable, relative, uniform};

use super::choices::Choices;

/// The most recent constants of a program.
#[derive(Default)]
pub struct Constants {
    recent: [u128; 16],
    count: usize,
}

impl Constants {
    pub fn draw(&mut self, choices: &mut Choices, width: u32) -> u128 {
        let bits = match self.count > 0 && choices.percent(25) {
            true => {
                let known = choices.pick(self.recent());
                relative(choices, known, width)
            }
            false => notable(choices, width),
        };
        self.recent[self.count % self.recent.len()] = bits;
        self.count += 1;
        bits
    }

    pub fn recent(&self) -> &[u128] {
        &self.recent[..self.count.min(self.recent.len())]
    }
}
