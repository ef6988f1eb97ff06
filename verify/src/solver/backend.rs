//! Hands a circuit to Z3.
//!
//! Each question gets a context of its own, because what a context has seen changes the resources
//! that it counts. So an answer depends on the gates and the effort alone, and may be remembered.

use std::sync::{LazyLock, Mutex};

use phizz_ir::Sign::{self, Signed, Unsigned};
use rustc_hash::FxHashMap;
use z3::ast::{BV, Bool};
use z3::{Config, Params, SatResult, StatisticsValue, Tactic};

use crate::Effort;
use crate::term::{Circuit, Gate, Operator};

const OLDEST_VERSION: [u32; 3] = [4, 13, 3];
/// Small questions come up again and again, with other names for their unknowns.
const MOST_REMEMBERED_GATES: usize = 100;
const MOST_REMEMBERED: usize = 20_000;
/// What making a context costs, in units of the resource count.
const CONTEXT_COST: u64 = 2_000;
/// To negate a bit, Z3 rebuilds the whole chain of sums and exclusive ors below it, by recursion and
/// without counting that work. So a chain of this length ends in a new unknown.
const LONGEST_CHAIN: u32 = 32;

#[derive(Clone, Copy)]
pub struct Exhausted;

/// The values of the circuit's unknowns in an example, if there is one.
type Solution = Result<Option<Vec<u128>>, Exhausted>;
type Question = (Vec<Gate>, Effort);

static REMEMBERED: LazyLock<Mutex<FxHashMap<Question, (Solution, u64)>>> =
    LazyLock::new(Mutex::default);

/// The version of the Z3 that was loaded, or why it will not do.
pub fn z3_version() -> Result<String, String> {
    let version = z3::full_version().trim_start_matches("Z3 ");
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    match numbers[..] >= OLDEST_VERSION[..] {
        true => Ok(version.into()),
        false => Err(format!("Z3 {version} is older than 4.13.3; `./run doctor` installs a newer")),
    }
}

/// Also gives the resources that it took, or took when it was first asked.
pub fn solve(circuit: &Circuit, effort: Effort) -> (Solution, u64) {
    if circuit.gates.iter().map(|gate| least_cost(circuit, gate)).sum::<u64>() > effort.0.into() {
        return (Err(Exhausted), 0);
    }
    let remembered = || REMEMBERED.lock().expect("nothing panics under this lock");
    let question = (circuit.gates.clone(), effort);
    if let Some(solution) = remembered().get(&question) {
        return solution.clone();
    }
    let solution = z3::with_z3_config(&Config::new(), || check(circuit, effort));
    if circuit.gates.len() <= MOST_REMEMBERED_GATES && remembered().len() < MOST_REMEMBERED {
        remembered().insert(question, solution.clone());
    }
    solution
}

/// About the number of single-bit gates that a gate becomes. Z3 counts each word as one step.
fn least_cost(circuit: &Circuit, gate: &Gate) -> u64 {
    use Operator::*;
    let [left, right, _] = gate.operands.map(|at| circuit.gates[at]);
    let width = u64::from(left.width);
    match (gate.operator, right.operator) {
        (Constant(_) | Variable(_) | Extract(_) | Concat | Extend(_), _) => 0,
        (Mul | MulOverflows(_), Constant(factor)) => width * u64::from(factor.count_ones().min(8)),
        (Mul | MulOverflows(_) | Div(_) | Rem(_), _) => width * width,
        _ => width.max(gate.width.into()),
    }
}

/// The value of each gate, and the equations that define the ends of long chains.
fn build(circuit: &Circuit) -> (Vec<BV>, Vec<Bool>) {
    let (mut built, mut lengths, mut equations) = (Vec::new(), Vec::<u32>::new(), Vec::new());
    for gate in &circuit.gates {
        let below = gate.operands[..gate.operator.arity()].iter().map(|&at| lengths[at]).max();
        let is_link =
            matches!(gate.operator, Operator::Add | Operator::Sub | Operator::Xor | Operator::Mul);
        let mut length = below.unwrap_or(0) + u32::from(is_link);
        let mut value = translate(gate, &built);
        if length == LONGEST_CHAIN {
            let end = BV::new_const(built.len() as u32, gate.width);
            equations.push(end.eq(&value));
            (value, length) = (end, 0);
        }
        built.push(value);
        lengths.push(length);
    }
    (built, equations)
}

fn check(circuit: &Circuit, effort: Effort) -> (Solution, u64) {
    let (built, equations) = build(circuit);
    // Solving the equations would join the chains again.
    let tactics = ["simplify", "solve-eqs", "bit-blast", "sat"].into_iter();
    let tactics = tactics.filter(|&name| name != "solve-eqs" || equations.is_empty());
    let solver = tactics.map(Tactic::new).reduce(|all, next| all.and_then(&next));
    let solver = solver.expect("there are tactics").solver();
    let mut parameters = Params::new();
    parameters.set_u32("rlimit", effort.0.max(1));
    solver.set_params(&parameters);
    solver.assert(truth(&built[built.len() - 1]));
    equations.iter().for_each(|equation| solver.assert(equation));
    let result = solver.check();
    let cost = match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count.min(effort.0),
        _ => effort.0,
    };
    (solution(result, &solver, circuit, &built), CONTEXT_COST + u64::from(cost))
}

fn solution(result: SatResult, solver: &z3::Solver, circuit: &Circuit, built: &[BV]) -> Solution {
    match result {
        SatResult::Unsat => Ok(None),
        SatResult::Unknown => Err(Exhausted),
        SatResult::Sat => {
            let model = solver.get_model().ok_or(Exhausted)?;
            let value = |at: usize| {
                let wide = built[at].zero_ext(128);
                let half = |low| model.eval(&wide.extract(low + 63, low), true)?.as_u64();
                Some(u128::from(half(64)?) << 64 | u128::from(half(0)?))
            };
            circuit.inputs().map(value).collect::<Option<_>>().map(Some).ok_or(Exhausted)
        }
    }
}

fn constant(bits: u128, width: u32) -> BV {
    match width {
        ..=64 => BV::from_u64(bits as u64, width),
        _ => BV::from_u64((bits >> 64) as u64, width - 64).concat(BV::from_u64(bits as u64, 64)),
    }
}

fn truth(bit: &BV) -> Bool {
    bit.eq(constant(1, 1))
}

fn bit(truth: Bool) -> BV {
    truth.ite(&constant(1, 1), &constant(0, 1))
}

fn extend(value: &BV, extra: u32, sign: Sign) -> BV {
    if sign == Signed { value.sign_ext(extra) } else { value.zero_ext(extra) }
}

fn translate(&Gate { operator, width, operands }: &Gate, built: &[BV]) -> BV {
    use Operator::*;
    let (left, right) = match operator {
        Constant(bits) => return constant(bits, width),
        Variable(_) => return BV::new_const(built.len() as u32, width),
        _ => (&built[operands[0]], &built[operands[1]]),
    };
    let own = left.get_size();
    let pieces =
        |size: u32| (0..own / size).map(move |at| left.extract((at + 1) * size - 1, at * size));
    let reversed =
        |size| pieces(size).reduce(|high, low| high.concat(low)).expect("it has a piece");
    match operator {
        Constant(_) | Variable(_) | Apply(_) => unreachable!("applications have been removed"),
        Not if width == 1 => bit(truth(left).not()),
        And if width == 1 => bit(Bool::and(&[truth(left), truth(right)])),
        Or if width == 1 => bit(Bool::or(&[truth(left), truth(right)])),
        Not => left.bvnot(),
        And => left.bvand(right),
        Or => left.bvor(right),
        Xor => left.bvxor(right),
        Add => left.bvadd(right),
        Sub => left.bvsub(right),
        Mul => left.bvmul(right),
        MulOverflows(sign) => {
            let product = extend(left, own, sign).bvmul(extend(right, own, sign));
            bit(product.eq(extend(&left.bvmul(right), own, sign)).not())
        }
        Div(Signed) => left.bvsdiv(right),
        Div(Unsigned) => left.bvudiv(right),
        Rem(Signed) => left.bvsrem(right),
        Rem(Unsigned) => left.bvurem(right),
        Shl => left.bvshl(right),
        Shr(Signed) => left.bvashr(right),
        Shr(Unsigned) => left.bvlshr(right),
        Equals => bit(left.eq(right)),
        Less(Signed) => bit(left.bvslt(right)),
        Less(Unsigned) => bit(left.bvult(right)),
        Select => truth(left).ite(right, &built[operands[2]]),
        Extract(low) => left.extract(u32::from(low) + width - 1, low.into()),
        Concat => left.concat(right),
        Extend(sign) => extend(left, width - own, sign),
        CountOnes => {
            let narrow = own.ilog2() + 1;
            let ones = pieces(1).map(|bit| bit.zero_ext(narrow - 1));
            ones.fold(constant(0, narrow), |sum, one| sum.bvadd(one)).zero_ext(own - narrow)
        }
        LeadingZeros => pieces(1).zip(1..).fold(constant(own.into(), own), |zeros, (bit, used)| {
            truth(&bit).ite(&constant((own - used).into(), own), &zeros)
        }),
        ReverseBits => reversed(1),
        SwapBytes => reversed(8),
    }
}
