//! Proves that the expansion of each destructive SVE instruction equals its pseudo-instruction.
//!
//! Every opcode is tried in each of its lane modes, at each element size, and with every way in
//! which its destination and sources can share registers. The steps must obey the architecture's
//! rules for `movprfx`, and leave the right value in every lane that is not undefined, for all
//! register contents and predicates. A case is left out only if the allocator is told to avoid it.
//!
//! Operations are unknown functions, of which the prover knows only what `meaning` lists. It does
//! not believe the engine's [`Kind`](phizz_engine::destructive::Kind), which is under test. A lane
//! reads nothing beyond its own 64 bits or its own pair, so one such group stands for a vector of
//! any length. `ext` does read further, but it is never predicated, and counts as one function of
//! whole registers.

mod meaning;

use phizz_engine::Faults;
use phizz_engine::destructive::{Mode, Opcode, Step, expand};
use phizz_ir::semantics::BitVector;
use phizz_ir::vector::LaneOp;
use phizz_verify::{Answer, Effort, Solver, Term, Verdict, scope};
use strum::VariantArray;

use self::meaning::Meaning;

/// The destination. Sources are this too, or `a`, `b` or `c`.
pub const DESTINATION: char = 'd';
const REGISTERS: [char; 4] = [DESTINATION, 'a', 'b', 'c'];
const ELEMENT_BITS: [u32; 4] = [8, 16, 32, 64];

/// A pseudo-instruction whose registers have been chosen.
#[derive(Clone, Debug)]
pub struct Pseudo {
    pub opcode: Opcode,
    pub mode: Mode,
    pub sources: Vec<char>,
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The pseudo-instructions that were judged, each at all element sizes.
    pub cases: u64,
    pub verdict: Verdict<String>,
}

/// All that a proof depends on, so that opcodes which differ only in name share one.
#[derive(Clone, PartialEq)]
struct Claim {
    meaning: Meaning,
    reversed: Option<Meaning>,
    mode: Mode,
    sources: Vec<char>,
    steps: Vec<Step<char>>,
}

impl Pseudo {
    /// The steps that the engine emits for it.
    pub fn expansion(&self, planted: Faults) -> Option<Vec<Step<char>>> {
        Some(
            expand(self.opcode.kind(), self.mode, DESTINATION, &self.sources, planted)?
                .steps
                .into_vec(),
        )
    }
}

/// Judges the engine's own expansion. It stops at a refutation.
pub fn prove(planted: Faults, effort: Effort) -> Table {
    prove_with(planted, effort, |pseudo| pseudo.expansion(planted))
}

/// Judges any expansion of the pseudo-instructions that the engine selects.
pub fn prove_with(
    planted: Faults,
    effort: Effort,
    expand: impl Fn(&Pseudo) -> Option<Vec<Step<char>>>,
) -> Table {
    let (mut table, mut proved) = (Table { cases: 0, verdict: Verdict::Proved }, Vec::new());
    for pseudo in pseudos(planted) {
        let Pseudo { opcode, mode, ref sources } = pseudo;
        let mut separations = opcode.kind().separations(mode, sources, planted).zip(sources);
        let is_avoided = separations.any(|(is_apart, &source)| is_apart && source == DESTINATION);
        let verdict = match expand(&pseudo) {
            None if is_avoided => continue,
            None => Verdict::Refuted("it has no expansion, yet the allocator may choose it".into()),
            Some(steps) => {
                let (meaning, reversed) = Meaning::of(opcode);
                let claim = Claim { meaning, reversed, mode, sources: sources.clone(), steps };
                let verdict =
                    if proved.contains(&claim) { Verdict::Proved } else { claim.judge(effort) };
                if verdict.is_proved() && !proved.contains(&claim) {
                    proved.push(claim);
                }
                verdict
            }
        };
        table.cases += 1;
        table.verdict = table.verdict.and(verdict.map(|problem| {
            let (sources, mode) = (String::from_iter(sources), format!("{mode:?}").to_lowercase());
            format!(
                "`{}` of {sources} into d, with inactive lanes {mode}: {problem}",
                opcode.mnemonic()
            )
        }));
        if matches!(table.verdict, Verdict::Refuted(_)) {
            break;
        }
    }
    table
}

fn pseudos(planted: Faults) -> impl Iterator<Item = Pseudo> {
    let forms = [Opcode::Lanes, Opcode::Immediate, Opcode::Unpredicated];
    let opcodes = LaneOp::VARIANTS.iter().flat_map(move |&op| forms.map(|form| form(op)));
    let saturating =
        (0..4).map(|bits| Opcode::Saturating { signed: bits & 1 != 0, subtract: bits > 1 });
    let opcodes = opcodes.filter(|opcode| opcode.family().is_some()).chain(saturating);
    opcodes.chain([Opcode::Window]).flat_map(move |opcode| {
        Mode::VARIANTS.iter().filter(move |&&mode| opcode.has_mode(mode, planted)).flat_map(
            move |&mode| {
                let sharings = sharings(opcode.kind().source_count(mode));
                sharings.into_iter().map(move |sources| Pseudo { opcode, mode, sources })
            },
        )
    })
}

/// Each source takes a register that is in use already, or the next one.
fn sharings(count: usize) -> Vec<Vec<char>> {
    (0..count).fold(vec![Vec::new()], |shorter, _| {
        let extend = |sources: &Vec<char>| {
            let used =
                REGISTERS.iter().rposition(|register| sources.contains(register)).unwrap_or(0);
            let longer = REGISTERS[..used + 2].iter().map(|&next| [sources, &[next][..]].concat());
            longer.collect::<Vec<_>>()
        };
        shorter.iter().flat_map(extend).collect()
    })
}

impl Claim {
    fn judge(&self, effort: Effort) -> Verdict<String> {
        let verdict = match self.illegality() {
            Some(rule) => Verdict::Refuted(rule.into()),
            None => ELEMENT_BITS.into_iter().fold(Verdict::Proved, |so_far, bits| match so_far {
                Verdict::Proved => scope(|| self.compare(bits, effort)),
                _ => so_far,
            }),
        };
        verdict.map(|problem| format!("in `{}`, {problem}", self.spelling()))
    }

    fn operation(&self, reversed: bool) -> Option<Meaning> {
        if reversed { self.reversed } else { Some(self.meaning) }
    }

    /// What makes the steps unpredictable, or no instructions at all.
    fn illegality(&self) -> Option<&'static str> {
        self.steps.iter().enumerate().find_map(|(position, step)| {
            let is_predicated = matches!(step, Step::ZeroingPrefix(_));
            match (step, self.steps.get(position + 1)) {
                (Step::Operate { reversed, others }, _) => {
                    let exists = |meaning: Meaning| meaning.form.other_sources() == others.len();
                    (!self.operation(*reversed).is_some_and(exists))
                        .then_some("no such instruction exists")
                }
                (Step::Absorb, _) | (_, Some(Step::Absorb)) => None,
                (_, Some(Step::Operate { others, .. })) if others.contains(&DESTINATION) => {
                    Some("the prefixed instruction reads its destination as another source")
                }
                (_, Some(Step::Operate { .. })) => {
                    let is_refused = is_predicated && !self.meaning.form.takes_predicated_prefix();
                    is_refused.then_some("the instruction takes no predicated prefix")
                }
                _ => Some("no destructive instruction follows a prefix"),
            }
        })
    }

    fn compare(&self, bits: u32, effort: Effort) -> Verdict<String> {
        let unknowns =
            |width| (0..(64 / bits).max(2)).map(|_| Term::variable(width)).collect::<Vec<_>>();
        let (governor, before) = (unknowns(1), REGISTERS.map(|_| unknowns(bits)));
        let (expected, actual) =
            (self.wanted(&before, &governor), self.execute(&before, &governor));
        let mut solver = Solver::new(effort);
        for (lane, &is_active) in governor.iter().enumerate() {
            let matters = is_active
                | (self.mode != Mode::Undefined || !self.meaning.form.is_predicated()).into();
            let model = match solver.find(matters & actual[lane].differs(expected[lane])) {
                Answer::Never => continue,
                Answer::Unknown => return Verdict::Unknown("the effort ran out".into()),
                Answer::Example(model) => model,
            };
            let list =
                |terms: &[Term]| terms.iter().map(|&term| model.value(term)).collect::<Vec<_>>();
            let used =
                REGISTERS.iter().zip(&before).filter(|(name, _)| self.sources.contains(name));
            let inputs = used.map(|(name, lanes)| format!(", {name} = {:?}", list(lanes)));
            return Verdict::Refuted(format!(
                "{bits}-bit lane {lane} can be wrong when p = {:?}{}",
                list(&governor),
                String::from_iter(inputs)
            ));
        }
        Verdict::Proved
    }

    /// The pseudo-instruction's result.
    fn wanted(&self, registers: &[Vec<Term>], governor: &[Term]) -> Vec<Term> {
        let sources: Vec<&[Term]> =
            self.sources.iter().map(|&name| read(registers, name)).collect();
        let others = &sources[sources.len() - self.meaning.form.other_sources()..];
        let results = self.meaning.compute(sources[0], others);
        match self.mode {
            Mode::Undefined => results,
            Mode::Zeroed => zero_inactive(governor, &results),
            Mode::Merged => merge(governor, &results, sources[0]),
        }
    }

    /// The destination after the steps.
    fn execute(&self, before: &[Vec<Term>], governor: &[Term]) -> Vec<Term> {
        let mut registers = before.to_vec();
        for step in &self.steps {
            registers[0] = match step {
                Step::Prefix(source) => read(&registers, *source).to_vec(),
                Step::ZeroingPrefix(source) => zero_inactive(governor, read(&registers, *source)),
                // A merging shift by zero changes no lane.
                Step::Absorb => continue,
                Step::Operate { reversed, others } => {
                    let meaning = self.operation(*reversed).expect("the steps are legal");
                    let others: Vec<_> =
                        others.iter().map(|&name| read(&registers, name)).collect();
                    let results = meaning.compute(&registers[0], &others);
                    match meaning.form.is_predicated() {
                        true => merge(governor, &results, &registers[0]),
                        false => results,
                    }
                }
            };
        }
        registers.swap_remove(0)
    }

    fn spelling(&self) -> String {
        let spell = |step: &Step<char>| match step {
            Step::Prefix(source) => format!("movprfx d, {source}"),
            Step::ZeroingPrefix(source) => format!("movprfx d, p/z, {source}"),
            Step::Absorb => "lsl d, #0".into(),
            Step::Operate { reversed, others } => {
                let others = String::from_iter(others.iter().map(|other| format!(", {other}")));
                format!("{} d{others}", if *reversed { "reversed" } else { "op" })
            }
        };
        self.steps.iter().map(spell).collect::<Vec<_>>().join("; ")
    }
}

fn read(registers: &[Vec<Term>], name: char) -> &[Term] {
    &registers
        [REGISTERS.iter().position(|&known| known == name).expect("steps use the given registers")]
}

fn merge(governor: &[Term], active: &[Term], inactive: &[Term]) -> Vec<Term> {
    (0..governor.len()).map(|lane| governor[lane].choose(active[lane], inactive[lane])).collect()
}

fn zero_inactive(governor: &[Term], active: &[Term]) -> Vec<Term> {
    merge(governor, active, &vec![Term::constant(0, active[0].width()); active.len()])
}
