//! Puts null pointers in an input. Chance draws few, because most functions are undefined on them.

use phizz_ir::input::{Argument, Input};

/// The most pointers that are each made null by themselves.
const MOST: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The scalar with this index among those of the arguments.
    Scalar(usize),
    AllArguments,
    /// Every word of every buffer.
    Memory,
}

fn scalars(arguments: &mut [Argument]) -> Vec<&mut Argument> {
    let mut found = Vec::new();
    for argument in arguments {
        match argument {
            Argument::Members(members) => found.extend(scalars(members)),
            scalar => found.push(scalar),
        }
    }
    found
}

pub fn places(model: &Input) -> Vec<Place> {
    let mut arguments = model.arguments.clone();
    let scalars = scalars(&mut arguments).into_iter().enumerate();
    let pointers = scalars.filter(|(_, scalar)| matches!(scalar, Argument::Pointer(_)));
    let mut places = Vec::from_iter(pointers.take(MOST).map(|(index, _)| Place::Scalar(index)));
    if !places.is_empty() {
        places.extend([Place::AllArguments, Place::Memory]);
    }
    places
}

/// The model with null in a place, and the same with each number zero, as a length may have to be.
pub fn inputs(model: &Input, place: Place) -> [Input; 2] {
    [false, true].map(|clears_numbers| {
        let mut input = model.clone();
        for (index, scalar) in scalars(&mut input.arguments).into_iter().enumerate() {
            let is_cleared = match scalar {
                Argument::Pointer(_) => {
                    [Place::Scalar(index), Place::AllArguments].contains(&place)
                }
                _ => clears_numbers,
            };
            if is_cleared {
                *scalar = Argument::Scalar(0);
            }
        }
        for buffer in input.buffers.values_mut().filter(|_| place == Place::Memory) {
            buffer.bytes.fill(0);
            buffer.pointers.clear();
        }
        input
    })
}
