//! Programs of many tiny functions, in which a combine sees few uses and knows nothing of its operands.
//!
//! Each is one or two of the program's usual statements, as a leaf function. The entry only calls
//! them, and stores each result in a place of its own.

use phizz_ir::{Parameter, Type, Value};

use super::body::Generator;
use super::calls::Role;
use super::places::{Facts, Lifetime};
use super::swarm::Features;

/// Of the buffer that most arguments are loaded from.
const INPUT_BYTES: u32 = 128;
/// A function gets no further statement once it has this many instructions.
const ENOUGH: u32 = 4;

impl Generator<'_> {
    pub fn add_input_buffer(&mut self, parameters: &mut Vec<Parameter>, roles: &mut Vec<Role>) {
        if self.has(Features::TINY_FUNCTIONS) {
            parameters.push(Type::Ptr.into());
            roles.push(Role::Pointer(Facts::plain(INPUT_BYTES, 16, Lifetime::Run)));
        }
    }

    /// Fills the entry function with calls.
    pub fn tiny_functions(&mut self) {
        // Its own parameters need not reach the checksum.
        self.body.unseen.retain(|&value| self.body.function.block_of(value).is_some());
        while self.room() > 6 && !self.choices.is_exhausted() {
            self.attempt(|generator| {
                let result = generator.call_leaf(Self::tiny_body);
                if generator.type_of(result) != Type::Void {
                    generator.show(result);
                }
            });
        }
    }

    fn tiny_body(&mut self) {
        let (start, mut wanted) = (self.emitted, self.choices.pick(&[1, 1, 2, 2, 3]));
        for attempt in 0.. {
            let (before, earlier) = (self.emitted, self.body.unseen.clone());
            match attempt {
                ..8 => self.choices.pick(&self.swarm.statements)(self),
                _ => self.arithmetic(),
            }
            let function = &self.body.function;
            let is_used = |value: &Value| function.nodes().any(|it| it.operands.contains(value));
            self.body.unseen.retain(|value| !(earlier.contains(value) && is_used(value)));
            wanted -= u32::from(self.emitted > before);
            if wanted == 0 || self.emitted >= start + ENOUGH {
                break;
            }
        }
    }
}
