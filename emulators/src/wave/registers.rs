//! A wave's registers, and the scalar ALU that works on them.

use super::float::Estimate;
use super::instruction::{Condition, ScalarInstruction};
use super::mode::Mode;
use super::operand::{EXEC, M0, Operand, Registers, Type, VCC};
use super::scalar::Effect;
use crate::Junk;

/// One vector register. A wave of 32 uses the first half.
pub type Lanes = [u32; 64];

pub struct State {
    pub lanes: usize,
    pub scalars: [u32; 128],
    pub scc: bool,
    pub vectors: Box<[Lanes; 256]>,
    pub mode: Mode,
    pub estimate: Estimate,
    /// The mask that `active` was last made from.
    spread_mask: u64,
    /// All ones in each lane of that mask.
    active: Lanes,
}

/// All ones in each lane whose bit is set.
pub fn spread(mask: u64, lanes: &mut [u32]) {
    const BITS: [u32; 32] = {
        let (mut bits, mut lane) = ([0; 32], 0);
        while lane < 32 {
            bits[lane] = 1 << lane;
            lane += 1;
        }
        bits
    };
    for (half, word) in lanes.chunks_exact_mut(32).zip([mask as u32, (mask >> 32) as u32]) {
        for (lane, bit) in half.iter_mut().zip(BITS) {
            *lane = if word & bit != 0 { u32::MAX } else { 0 };
        }
    }
}

impl State {
    pub fn new(lanes: usize) -> State {
        let vectors = Box::new([[0; 64]; 256]);
        State {
            lanes,
            scalars: [0; 128],
            scc: false,
            vectors,
            mode: Mode::INITIAL,
            estimate: Estimate::Nearest,
            spread_mask: 0,
            active: [0; 64],
        }
    }

    /// Puts junk everywhere, but for the mode, and makes every lane active.
    pub fn soil(&mut self, junk: &mut Junk) {
        let fill = |words: &mut [u32], bytes: &[u8]| {
            let fresh = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
            words.iter_mut().zip(fresh).for_each(|(word, fresh)| *word = fresh);
        };
        for group in self.vectors.chunks_exact_mut(16) {
            for (register, bytes) in group.iter_mut().zip(junk.page().chunks_exact(256)) {
                fill(&mut register[..self.lanes], bytes);
            }
        }
        fill(&mut self.scalars, junk.page());
        self.scc = junk.word() & 1 != 0;
        self.scalars[EXEC as usize..].fill(u32::MAX);
        self.mode = Mode::INITIAL;
    }

    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.lanes)
    }

    fn pair(&self, first: usize) -> u64 {
        u64::from(self.scalars[first + 1]) << 32 | u64::from(self.scalars[first])
    }

    pub fn exec(&self) -> u64 {
        self.pair(EXEC as usize) & self.all_lanes()
    }

    pub fn vcc(&self) -> u64 {
        self.pair(VCC as usize) & self.all_lanes()
    }

    /// The low 64 bits of an operand that is the same in every lane.
    pub fn read(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Scalar(Registers { first, words: 1 }) => self.scalars[first as usize].into(),
            Operand::Scalar(Registers { first, .. }) => self.pair(first.into()),
            Operand::Inline { bits, .. } | Operand::Literal(bits) => bits,
            Operand::Base(aperture) => aperture.base(),
            Operand::Scc => self.scc.into(),
            Operand::Null => 0,
            Operand::Vector(_) => unreachable!("the decoder keeps lanes out of uniform operands"),
        }
    }

    pub fn write(&mut self, operand: Operand, value: u64) {
        if let Operand::Scalar(Registers { first, words }) = operand {
            self.scalars[usize::from(first)] = value as u32;
            if words == 2 {
                self.scalars[usize::from(first) + 1] = (value >> 32) as u32;
            }
        }
    }

    /// Changes the bits `changed` of a vector register, in the active lanes.
    pub fn write_lanes(&mut self, register: usize, values: &Lanes, changed: u32) {
        let (exec, lanes) = (self.exec(), self.lanes);
        if exec == self.all_lanes() && changed == u32::MAX {
            return self.vectors[register][..lanes].copy_from_slice(&values[..lanes]);
        }
        if self.spread_mask != exec {
            self.spread_mask = exec;
            spread(exec, &mut self.active[..lanes]);
        }
        let register = &mut self.vectors[register][..lanes];
        for ((old, new), active) in register.iter_mut().zip(values).zip(&self.active) {
            *old ^= (*old ^ new) & active & changed;
        }
    }

    pub fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Always => true,
            Condition::SccClear => !self.scc,
            Condition::SccSet => self.scc,
            Condition::VccEmpty => self.vcc() == 0,
            Condition::VccAny => !self.holds(Condition::VccEmpty),
            Condition::ExecEmpty => self.exec() == 0,
            Condition::ExecAny => self.exec() != 0,
        }
    }

    /// The registers that lie `m0` further on, if the first `count` of their file include them.
    pub fn relative(&self, registers: Registers, count: u32) -> Option<Registers> {
        let first = self.scalars[M0 as usize].checked_add(registers.first.into())?;
        (first <= count - u32::from(registers.words))
            .then_some(Registers { first: first as u8, ..registers })
    }

    /// Runs an instruction that `next` follows, and gives the address to go on from.
    pub fn run_scalar(&mut self, instruction: &ScalarInstruction, next: u64) -> u64 {
        let &ScalarInstruction { ref opcode, mut destination, mut sources, .. } = instruction;
        let is_wide = opcode.result == Some(Type::U64);
        let exec = Operand::Scalar(Registers { first: EXEC as u8, words: 1 + u8::from(is_wide) });
        // Out of range, a relative read takes the first register, and a relative write is lost.
        match (opcode.effect, sources[0], destination) {
            (Effect::SaveExec, ..) => sources[1] = exec,
            (Effect::GetPc, ..) => sources[0] = Operand::Literal(next),
            (Effect::SetPc | Effect::SwapPc, target, _) => {
                let target = self.read(target);
                self.write(destination, next);
                return target;
            }
            (Effect::RelativeSource, Operand::Scalar(registers), _) => {
                let lowest = Registers { first: 0, ..registers };
                sources[0] = Operand::Scalar(self.relative(registers, VCC).unwrap_or(lowest));
            }
            (Effect::RelativeDestination, _, Operand::Scalar(registers)) => {
                destination = self.relative(registers, VCC).map_or(Operand::Null, Operand::Scalar);
            }
            _ => {}
        }
        let [first, second] = sources.map(|source| self.read(source));
        let result = (opcode.compute)(first, second, &mut self.scc);
        if matches!(opcode.effect, Effect::Tested | Effect::SaveExec) {
            self.scc = if is_wide { result != 0 } else { result as u32 != 0 };
        }
        if opcode.effect == Effect::SaveExec {
            self.write(destination, second);
            destination = exec;
        }
        self.write(destination, result);
        next
    }
}
