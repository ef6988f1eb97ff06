//! Each program's own mix of features.
//!
//! Features compete for space and hide each other, so every program leaves many out, and
//! exaggerates a few.

use phizz_ir::{BinaryOp, Type};
use strum::VariantArray;

use super::body::Generator;
use super::choices::Choices;
use super::floats::FloatMix;
use super::vectors::VectorMix;
use super::wave::{self, Wave};
use super::{Settings, wide};

bitflags::bitflags! {
    /// What programs may contain, beyond integer arithmetic and nested `if`s.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
        const ODD_WIDTHS = 1 << 0;
        const LOOPS = 1 << 1;
        /// Loops with several entries.
        const IRREDUCIBLE = 1 << 2;
        /// Breaks, continues, early returns and fall-through.
        const EXITS = 1 << 3;
        const SWITCHES = 1 << 4;
        const MEMORY = 1 << 5;
        const AGGREGATES = 1 << 6;
        const CALLS = 1 << 7;
        const RECURSION = 1 << 8;
        /// Poison and `undef` that are masked before they are seen.
        const POISON = 1 << 9;
        /// `memcpy`, `memmove` and `memset`.
        const BLOCK_MEMORY = 1 << 10;
        /// `memcmp`, `bcmp` and `strlen`.
        const LIBRARY = 1 << 11;
        const RELATIVE_TABLES = 1 << 12;
        /// References to counted objects. Only the engine compiles them.
        const OWNERSHIP = 1 << 13;
        /// `float` and `double` values, which are only moved.
        const FLOATS = 1 << 14;
        /// Operations on scalable vectors that a back end must expand: funnel and saturating
        /// shifts, three-way comparisons, divisions of lanes under 32 bits, arithmetic on
        /// predicates, and bitcasts of lanes that fill no register. No program leaves them out.
        const SCALABLE_EXPANSIONS = 1 << 15;
        /// Floats of any format and shape, with every operation on them.
        const FLOAT_ARITHMETIC = 1 << 16;
        /// Integers of over 128 bits, and lanes of over 64.
        const WIDE_INTEGERS = 1 << 17;
        /// The target-independent intrinsics that rearrange, count or govern lanes.
        const VECTOR_INTRINSICS = 1 << 18;
        /// Vectors of pointers, with gathers and scatters.
        const POINTER_VECTORS = 1 << 19;
        const FIXED_POINT = 1 << 20;
        /// Attributes, metadata and bundles that state what holds on the inputs.
        const PROMISES = 1 << 21;
        /// Linkages, conventions, tail calls, branch weights, and attributes that steer a compiler.
        const HINTS = 1 << 22;
        /// Atomic accesses and fences.
        const ATOMICS = 1 << 24;
        const DYNAMIC_ALLOCAS = 1 << 25;
        /// Calls with a landing pad, which is never reached.
        const INVOKES = 1 << 26;
        /// Calls of C's string functions, beyond those of `LIBRARY`.
        const STRINGS = 1 << 27;
        /// Calls of declared functions, some indirect or variadic, and of C's allocator.
        const OUTSIDE_CALLS = 1 << 28;
        /// Programs of many functions of a few instructions each.
        const TINY_FUNCTIONS = 1 << 32;
        /// One value with several related users.
        const RELATED_USERS = 1 << 33;
        /// Constants behind a phi, a load, a call or an identity.
        const LATE_CONSTANTS = 1 << 34;
        /// Counted loops over arrays, with reductions and recurrences.
        const LOOP_NESTS = 1 << 35;
        /// Like operations on adjacent elements of arrays.
        const ADJACENT_RUNS = 1 << 36;
        /// Wide loads and stores of fixed vectors whose lanes alternate.
        const STRIDED_GROUPS = 1 << 37;
        /// Stack objects of up to 66,000 bytes.
        const LARGE_FRAMES = 1 << 38;
        /// Inline assembly that only ties and clobbers registers.
        const ASSEMBLY = 1 << 39;
        /// Locations, and records of variables.
        const DEBUG_INFO = 1 << 40;
    }
}

impl Features {
    /// What a compiler gets only if it asks. Where they are absent, no choice is spent on them.
    pub const OPTIONAL: Features = (Features::FLOAT_ARITHMETIC.union(Features::WIDE_INTEGERS))
        .union(Features::OUTSIDE_CALLS)
        .union(Features::PROMISES.union(Features::HINTS))
        .union(Features::VECTOR_INTRINSICS.union(Features::POINTER_VECTORS))
        .union(Features::FIXED_POINT)
        .union(Features::ATOMICS.union(Features::DYNAMIC_ALLOCAS).union(Features::INVOKES))
        .union(Features::STRINGS)
        .union(Features::RELATED_USERS.union(Features::LATE_CONSTANTS))
        .union(Features::STRIDED_GROUPS.union(Features::LARGE_FRAMES))
        .union(Features::ASSEMBLY.union(Features::DEBUG_INFO))
        .union(Features::IN_LEAVES);

    /// What stands in functions of its own, and passes them memory.
    pub const IN_LEAVES: Features =
        Features::TINY_FUNCTIONS.union(Features::LOOP_NESTS).union(Features::ADJACENT_RUNS);

    /// Those that do not rest on one that is absent.
    pub(super) fn feasible(mut self) -> Features {
        if !self.contains(Features::CALLS | Features::MEMORY) {
            self -= Features::IN_LEAVES;
        }
        if self.contains(Features::LOOPS) { self } else { self - Features::LOOP_NESTS }
    }
}

/// Adds a few instructions at the current position.
pub type Statement = fn(&mut Generator);

/// Kinds of statement, each with its usual weight and the features that it needs.
pub type StatementTable = &'static [(u32, Features, Statement)];

pub const ALWAYS: Features = Features::empty();

const STATEMENTS: StatementTable = &[
    (8, ALWAYS, |g| g.arithmetic()),
    (14, ALWAYS, |g| g.idiom()),
    (2, ALWAYS, |g| g.intrinsic()),
    (2, ALWAYS, |g| g.conversion()),
    (2, ALWAYS, |g| g.extension_chain()),
    (2, Features::MEMORY, |g| g.extension_ladder()),
    (2, ALWAYS, |g| g.comparison()),
    (2, ALWAYS, |g| g.selection()),
    (2, ALWAYS, |g| g.repeat_operation()),
    (1, ALWAYS, |g| g.many_live_values()),
    (4, ALWAYS, |g| g.conditional()),
    (1, ALWAYS, |g| g.assumption()),
    (2, Features::POISON, |g| g.masked_poison()),
    (4, Features::LOOPS, |g| g.counted_loop()),
    (2, Features::LOOPS.union(Features::EXITS), |g| g.side_exit()),
    (2, Features::SWITCHES, |g| g.switch()),
    (3, Features::CALLS, |g| g.call()),
    (3, Features::OUTSIDE_CALLS, |g| g.outside_call()),
    (1, Features::OUTSIDE_CALLS, |g| g.outside_assertion()),
    (1, Features::OUTSIDE_CALLS.union(Features::MEMORY), |g| g.heap_object()),
    (1, Features::AGGREGATES, |g| g.aggregate_statement()),
    (5, Features::MEMORY, |g| g.plain_access()),
    (2, Features::MEMORY, |g| g.extended_indices()),
    (2, Features::MEMORY, |g| g.typed_access()),
    (1, Features::MEMORY, |g| g.piecewise_access()),
    (2, Features::MEMORY, |g| g.local()),
    (3, Features::MEMORY, |g| g.variable(false)),
    (5, Features::MEMORY.union(Features::OWNERSHIP), |g| g.variable(true)),
    (1, Features::MEMORY, |g| g.pointer_arithmetic()),
    (1, Features::MEMORY.union(Features::POISON), |g| g.bit_field()),
    (1, Features::MEMORY.union(Features::BLOCK_MEMORY), |g| g.block_operation()),
    (1, Features::MEMORY.union(Features::LIBRARY), |g| g.library_call()),
    (1, Features::MEMORY.union(Features::RELATIVE_TABLES), |g| g.relative_lookup()),
    (4, Features::FIXED_POINT, |g| g.fixed_point()),
    (6, Features::MEMORY.union(Features::ATOMICS), |g| g.atomic_statement()),
    (3, Features::MEMORY.union(Features::DYNAMIC_ALLOCAS), |g| g.dynamic_local()),
    (3, Features::MEMORY.union(Features::STRINGS), |g| g.string_call()),
    (6, Features::RELATED_USERS, |g| g.related_users()),
    (8, Features::LATE_CONSTANTS, |g| g.late_constants()),
    (3, Features::LOOP_NESTS, |g| g.loop_nest()),
    (2, Features::ADJACENT_RUNS, |g| g.adjacent_run()),
    (4, Features::MEMORY.union(Features::LARGE_FRAMES), |g| g.large_local()),
    (3, Features::ASSEMBLY, |g| g.idle_assembly()),
];

#[derive(Clone)]
pub struct Swarm {
    pub features: Features,
    /// A statement appears as often as its weight.
    pub statements: Vec<Statement>,
    /// In bits, on a target with scalable vectors.
    pub vector_length: Option<u32>,
    pub vectors: Option<VectorMix>,
    pub floats: FloatMix,
    pub types: [Type; 6],
    pub wide_types: Option<[Type; 2]>,
    pub operations: [BinaryOp; 12],
    /// Idioms are drawn from this many neighbours in their table, starting at `first_idiom`.
    pub idiom_span: u32,
    pub first_idiom: u32,
    /// How far back operands are usually taken from.
    pub window: usize,
    /// How many values may wait to be used before they are folded into the checksum.
    pub pressure: usize,
    pub most_phis: u32,
    // Chances in a hundred.
    pub eagerness: u32,
    pub constants: u32,
    pub flags: u32,
    pub near_misses: u32,
    pub volatile: u32,
    pub wave: Option<Wave>,
}

impl Swarm {
    pub fn new(choices: &mut Choices, settings: &Settings) -> Swarm {
        let chance = |feature| match feature {
            Features::LOOPS | Features::EXITS if settings.target.is_wave() => 85,
            Features::LOOPS | Features::MEMORY => 75,
            Features::LIBRARY | Features::RELATIVE_TABLES | Features::FLOATS => 25,
            Features::OUTSIDE_CALLS if settings.release < super::outside::FIRST_RELEASE => 0,
            Features::OUTSIDE_CALLS => 25,
            Features::OWNERSHIP | Features::HINTS => 40,
            Features::PROMISES => 30,
            Features::FLOAT_ARITHMETIC => 42,
            Features::WIDE_INTEGERS => 6,
            Features::FIXED_POINT | Features::STRINGS => 15,
            Features::ATOMICS | Features::DYNAMIC_ALLOCAS | Features::INVOKES => 20,
            Features::TINY_FUNCTIONS | Features::LATE_CONSTANTS => 35,
            Features::LOOP_NESTS => 20,
            Features::ADJACENT_RUNS | Features::LARGE_FRAMES | Features::ASSEMBLY => 12,
            Features::DEBUG_INFO => 8,
            _ => 55,
        };
        let chosen = (settings.features | !Features::OPTIONAL).iter().filter(|&feature| {
            feature == Features::SCALABLE_EXPANSIONS || choices.percent(chance(feature))
        });
        let (excluded, further) = if settings.target.is_wave() {
            (wave::EXCLUDED, wave::STATEMENTS)
        } else {
            (ALWAYS, &[][..])
        };
        let features = (chosen.collect::<Features>() | settings.forced)
            & settings.features.feasible()
            & !excluded;
        let mut statements = Vec::with_capacity(160);
        statements.extend([STATEMENTS[0].2, STATEMENTS[1].2]);
        statements.extend(draw_statements(choices, features, &[STATEMENTS, further]));
        let mut types =
            [(); 6].map(|()| Type::Int(width(choices, features, settings.widest_integer)));
        let variety = choices.pick(&[1, 2, 3, 6, 6]);
        (variety..6).for_each(|index| types[index] = types[index % variety]);
        let common = [
            BinaryOp::Add,
            BinaryOp::Sub,
            BinaryOp::Xor,
            BinaryOp::Mul,
            BinaryOp::And,
            BinaryOp::Or,
        ];
        let operations = std::array::from_fn(|index| match index {
            0..4 => choices.pick(&common),
            4..9 => choices.pick(&BinaryOp::VARIANTS[..BinaryOp::SMin as usize]),
            _ => choices.pick(BinaryOp::VARIANTS),
        });
        let floats = FloatMix::new(choices, settings, features, &mut statements);
        Swarm {
            features,
            vector_length: settings.draw_vector_length(choices),
            vectors: VectorMix::new(choices, settings, features, &floats, &mut statements),
            floats,
            statements,
            types,
            wide_types: (features.contains(Features::WIDE_INTEGERS))
                .then(|| [(); 2].map(|()| wide::draw_type(choices))),
            operations,
            idiom_span: match features.contains(Features::TINY_FUNCTIONS) {
                true => 1 << 16,
                false => choices.pick(&[8, 30, 1 << 16, 1 << 16]),
            },
            first_idiom: choices.below(1 << 16),
            window: choices.pick(&[3, 6, 12, 40]),
            pressure: choices.pick(&[4, 8, 16, 36]),
            most_phis: choices.pick(&[1, 2, 2, 4, 9]),
            eagerness: choices.pick(&[30, 60, 80, 90]),
            constants: choices.pick(&[10, 30, 30, 60]),
            flags: choices.pick(&[0, 30, 60, 100]),
            near_misses: choices.pick(&[0, 5, 10, 20]),
            volatile: choices.pick(&[0, 0, 10, 50]),
            wave: settings.target.is_wave().then(|| Wave::new(choices)),
        }
    }
}

/// Copies of the statements that `features` allow: none of some, and many of others.
pub fn draw_statements(
    choices: &mut Choices,
    features: Features,
    tables: &[StatementTable],
) -> impl Iterator<Item = Statement> {
    let rows = tables.iter().copied().flatten();
    rows.filter(move |row| features.contains(row.1 & Features::OPTIONAL)).flat_map(
        move |&(weight, needs, statement)| {
            let copies = weight * choices.pick(&[0, 0, 1, 1, 1, 1, 2, 4]);
            std::iter::repeat_n(
                statement,
                if features.contains(needs) { copies as usize } else { 0 },
            )
        },
    )
}

fn width(choices: &mut Choices, features: Features, widest: u16) -> u16 {
    let odd = features.contains(Features::ODD_WIDTHS) && choices.percent(50);
    let wide = widest > 64 && choices.percent(20);
    match (odd, wide) {
        (false, false) => choices.pick(&[8, 16, 32, 32, 32, 64, 64, 64]),
        (false, true) => widest,
        (true, false) if choices.percent(40) => {
            choices.pick(&[1, 7, 9, 15, 17, 24, 31, 33, 40, 48, 56, 63])
        }
        (true, false) => choices.between(2, 63) as u16,
        (true, true) => choices.between(65, widest.into()) as u16,
    }
}
