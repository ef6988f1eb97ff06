//! Has Z3 check that invariants are inductive and imply the claim, without trusting their inference.
//!
//! Registers are bit vectors as wide as the wave, and every bit that an invariant does not fix is
//! unknown. All operations treat all bits alike, so the lane that is followed may be lane 0.

use phizz_engine::lanes::{Exit, Instruction, Logic, Mask, Name};
use phizz_ir::Block;
use phizz_ir::semantics::BitVector;
use phizz_verify::{Answer, Effort, Solver, Term, scope};
use rustc_hash::FxHashMap;

use super::facts::{Extent, Fact, Value};
use super::invariants::{Invariants, Lane, Place};
use super::survey::{Survey, operand};

/// Each question has a cost of its own, and a large one is slow.
const PLACES_IN_A_QUESTION: usize = 64;

/// A logical value.
#[derive(Clone, Copy)]
struct Datum {
    bits: Term,
    is_defined: Term,
}

/// One way through a linear block.
#[derive(Clone)]
struct Path {
    lanes: u32,
    /// Whether it is taken.
    guard: Term,
    next: Option<Block>,
    is_witness: Term,
    registers: FxHashMap<Mask, Term>,
    values: FxHashMap<Name, Datum>,
}

struct Checker<'a> {
    survey: &'a Survey<'a>,
    invariants: &'a Invariants,
    /// Whether some step breaks the claim or an invariant.
    broken: Term,
}

pub fn check(
    survey: &Survey,
    invariants: &Invariants,
    lanes: u32,
    effort: Effort,
) -> Result<(), String> {
    let places: Vec<_> = invariants.iter().collect();
    let mut solver = Solver::new(effort);
    let mut ask = |build: &dyn Fn(&mut Checker)| {
        scope(|| {
            let mut checker = Checker { survey, invariants, broken: Term::FALSE };
            build(&mut checker);
            match solver.find(checker.broken) {
                Answer::Never => Ok(()),
                Answer::Example(_) => Err("Z3 rejects the inferred invariants".to_string()),
                Answer::Unknown => Err("the effort ran out".to_string()),
            }
        })
    };
    ask(&|checker| {
        let mut path = Path::new(lanes, Some(survey.logical.entry), true);
        let all = path.read(Mask::Ones);
        path.registers.insert(Mask::Exec, all);
        checker.arrive(Block::from_u32(0), path);
    })?;
    places.chunks(PLACES_IN_A_QUESTION).try_for_each(|places| {
        ask(&|checker| places.iter().for_each(|&(&place, lane)| checker.step(place, lane, lanes)))
    })
}

fn own(bits: Term) -> Term {
    bits.extract(0, 1)
}

fn is_set(bits: Term, extent: Extent) -> Term {
    if extent == Extent::Bit { own(bits) } else { !bits.is(0) }
}

impl Path {
    fn new(lanes: u32, next: Option<Block>, may_be_witness: bool) -> Path {
        let (registers, values) = Default::default();
        // A witness has every duty of another lane, and one more.
        Path {
            lanes,
            guard: Term::TRUE,
            next,
            is_witness: may_be_witness.into(),
            registers,
            values,
        }
    }

    fn read(&mut self, mask: Mask) -> Term {
        let lanes = self.lanes;
        match mask {
            Mask::Undefined => Term::variable(lanes),
            Mask::Zeros => Term::constant(0, lanes),
            Mask::Ones => Term::constant(phizz_ir::mask(lanes), lanes),
            _ => *self.registers.entry(mask).or_insert_with(|| Term::variable(lanes)),
        }
    }

    fn logical(&mut self, mask: Mask) -> Datum {
        let lanes = self.lanes;
        let unknown = || Datum { bits: Term::variable(lanes), is_defined: Term::variable(1) };
        match mask {
            Mask::Name(name) => *self.values.entry(name).or_insert_with(unknown),
            Mask::Exec => unknown(),
            _ => Datum { bits: self.read(mask), is_defined: (mask != Mask::Undefined).into() },
        }
    }

    fn holds(&mut self, Fact { holder, value, extent }: Fact) -> Term {
        let register = self.read(holder);
        let Datum { bits, is_defined } = self.logical(match value {
            Value::Nonzero => return !register.is(0),
            Value::Zeros => Mask::Zeros,
            Value::Ones => Mask::Ones,
            Value::Logical(name) => Mask::Name(name),
        });
        is_defined.implies(match extent {
            _ if holder == Mask::Undefined => Term::FALSE,
            Extent::Bit => !own(register).differs(own(bits)),
            Extent::Whole => !register.differs(bits),
        })
    }

    fn has_value(&mut self, name: Name, extent: Extent) -> Term {
        self.holds(Fact { holder: Mask::Name(name), value: Value::Logical(name), extent })
    }

    fn adopt(&mut self, name: Name) {
        let bits = self.read(Mask::Name(name));
        self.values.insert(name, Datum { bits, is_defined: Term::TRUE });
    }

    fn given(&self, condition: Term) -> Path {
        Path { guard: self.guard & condition, ..self.clone() }
    }
}

impl Checker<'_> {
    fn require(&mut self, path: &Path, claim: Term) {
        self.broken |= path.guard & !claim;
    }

    fn step(&mut self, (block, next): Place, lane: &Lane, lanes: u32) {
        let mut path = Path::new(lanes, next, lane.may_be_witness);
        path.guard = Term::all(lane.facts.all().iter().map(|&fact| path.holds(fact)));
        let mut paths = vec![path];
        for &instruction in &self.survey.linear.blocks[block].instructions {
            paths = paths.into_iter().flat_map(|path| self.execute(instruction, path)).collect();
        }
        paths.into_iter().for_each(|path| self.leave(block, path));
    }

    fn execute(&mut self, instruction: Instruction, mut path: Path) -> Vec<Path> {
        let (result, bits) = match instruction {
            Instruction::Run(block) => return self.run(block, path),
            Instruction::Copy { result, source } => (result, path.read(source)),
            Instruction::Logic { logic, result, left, right } => {
                let (left, right) = (path.read(left), path.read(right));
                let bits = match logic {
                    Logic::And => left & right,
                    Logic::Or => left | right,
                    Logic::AndNot => left & !right,
                    Logic::OrNot => left | !right,
                };
                (result, bits)
            }
        };
        path.registers.insert(result, bits);
        vec![path]
    }

    fn run(&mut self, block: Block, mut path: Path) -> Vec<Path> {
        let (blocks, computed) = (&self.survey.logical.blocks, &self.survey.computed[block]);
        for &name in computed {
            path.registers.insert(Mask::Name(name), Term::variable(path.lanes));
        }
        let is_active = own(path.read(Mask::Exec));
        self.require(&path, path.is_witness.implies(is_active));
        path.is_witness = is_active;
        let mut paths = vec![path.given(!is_active)];
        if path.next != Some(block) {
            self.require(&path, !is_active);
            return paths;
        }

        let mut path = path.given(is_active);
        for phi in &blocks[block].phis {
            let is_right = path.has_value(phi.result, Extent::of(phi.divergent));
            self.require(&path, is_right);
            path.adopt(phi.result);
        }
        computed.iter().for_each(|&name| path.adopt(name));
        let arms = match blocks[block].exit {
            Exit::Return => vec![(Term::TRUE, None)],
            Exit::Jump(to) => vec![(Term::TRUE, Some(to))],
            Exit::Branch { condition, divergent, to } => {
                let Datum { bits, is_defined } = path.logical(condition);
                let holds = is_set(bits, Extent::of(divergent));
                vec![(is_defined & holds, Some(to[0])), (is_defined & !holds, Some(to[1]))]
            }
        };
        for (is_taken, next) in arms {
            let phis = next.iter().flat_map(|&to| &blocks[to].phis);
            let values: Vec<_> =
                phis.map(|phi| (phi.result, path.logical(operand(phi, block)))).collect();
            let mut arm = Path { next, ..path.given(is_taken) };
            arm.values.extend(values);
            paths.push(arm);
        }
        paths
    }

    fn leave(&mut self, from: Block, mut path: Path) {
        match self.survey.linear.blocks[from].exit {
            Exit::Return => self.require(&path, path.next.is_none().into()),
            Exit::Jump(to) => self.cross(from, to, path),
            Exit::Branch { condition, to, .. } => {
                let bits = path.read(condition);
                self.cross(from, to[1], path.given(bits.is(0)));
                if condition == Mask::Exec {
                    path.is_witness = own(bits);
                }
                self.cross(from, to[0], path.given(!bits.is(0)));
            }
        }
    }

    fn cross(&mut self, from: Block, to: Block, mut path: Path) {
        let moves = self.survey.moves(from, to);
        let moved: Vec<_> =
            moves.map(|(result, mask)| (Mask::Name(result), path.read(mask))).collect();
        path.registers.extend(moved);
        self.arrive(to, path);
    }

    fn arrive(&mut self, block: Block, mut path: Path) {
        let holds = self.invariants.get(&(block, path.next)).map_or(Term::FALSE, |lane| {
            let facts = Term::all(lane.facts.all().iter().map(|&fact| path.holds(fact)));
            facts & path.is_witness.implies(lane.may_be_witness.into())
        });
        self.require(&path, holds);
    }
}
