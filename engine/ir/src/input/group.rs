//! Draws the work-group that runs a kernel.
//!
//! It is wide only along the axes that the kernel asks about. Most are small, since the reference
//! runs each work-item, but some fill more than a wave.

use super::choices::Choices;
use crate::grid::{GridIndex, WorkGroup};

const SIZES: [u32; 16] = [1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 17, 32, 35, 67];
const MOST_DRAWN_ITEMS: u32 = 72;
const POSITIONS: [u32; 8] = [0, 1, 1, 2, 3, 5, 6, 259];

pub(super) fn draw(choices: &mut Choices, asked: &[GridIndex]) -> WorkGroup {
    let mut group = WorkGroup::default();
    // Work-items that are all alike still fill more than one lane.
    group.size[0] = choices.pick(&[1, 1, 1, 3]);
    let start = choices.index(asked.len());
    for index in asked[start..].iter().chain(&asked[..start]) {
        if index.is_of_group() {
            group.position[index.axis()] = choices.pick(&POSITIONS);
        } else {
            group.size[index.axis()] = 1;
            group.size[index.axis()] = choices.pick(&SIZES).min(MOST_DRAWN_ITEMS / group.items());
        }
    }
    group
}
