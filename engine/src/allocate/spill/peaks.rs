//! The highest pressure in the heavy blocks of each loop, without a walk over its nested loops.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::allocate::Flow;
use crate::allocate::liveness::Liveness;
use crate::loops::Loop;

/// The weights and pressures of those blocks of each loop that have more pressure than any heavier
/// one. They are few, since blocks have few distinct weights.
pub struct Peaks(SecondaryMap<Loop, SmallVec<[(i64, usize); 4]>>);

impl Peaks {
    pub fn new(flow: &Flow, liveness: &Liveness) -> Peaks {
        let mut all = Peaks(SecondaryMap::with_capacity(flow.loops.all.len()));
        for &block in &flow.loops.blocks {
            let this = flow.loops.around(block).expect("the block is in a loop");
            all.add(this, (flow.weights[block], liveness.pressure(block)));
            let data = &flow.loops.all[this];
            if let Some(parent) = data.parent.filter(|_| data.header == block) {
                all.0[this].clone().into_iter().for_each(|peak| all.add(parent, peak));
            }
        }
        all
    }

    fn add(&mut self, this: Loop, new: (i64, usize)) {
        let covers = |high: (i64, usize), low: (i64, usize)| high.0 >= low.0 && high.1 >= low.1;
        let peaks = &mut self.0[this];
        if !peaks.iter().any(|&peak| covers(peak, new)) {
            peaks.retain(|&mut peak| !covers(new, peak));
            peaks.push(new);
        }
    }

    /// The highest pressure in a loop's blocks that weigh more than `weight`.
    pub fn pressure_above(&self, this: Loop, weight: i64) -> usize {
        let heavier = self.0[this].iter().filter(|peak| peak.0 > weight);
        heavier.map(|peak| peak.1).max().unwrap_or(0)
    }
}
