//! What each feature means, and what it rests on.

use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};

use super::FeatureSet;
use crate::generate::Features;

/// Each comment is the line that `phizz features` prints.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    /// Integers other than i1, i8, i16, i32 and so on, and lane counts that are no power of two
    OddWidths,
    /// Integers of over 64 bits
    WideIntegers,
    /// Integers of over 128 bits
    HugeIntegers,
    /// Floating-point values of any format
    Floats,
    /// Operations on floats, beyond moving them
    FloatArithmetic,
    /// Vectors, fixed or scalable
    Vectors,
    /// Vectors such as <4 x i32>
    FixedVectors,
    /// Vectors such as <vscale x 4 x i32>
    ScalableVectors,
    /// Vectors of pointers, with gathers and scatters
    PointerVectors,
    /// Structs and arrays as values, byval and sret
    Aggregates,

    /// Multiplication of integers
    Multiplication,
    /// Division and remainder of integers
    Division,
    /// The select instruction
    Select,
    /// The freeze instruction
    Freeze,
    /// The constants poison and undef, other than in a scalable splat
    Poison,

    /// Every call of llvm.*
    Intrinsics,
    /// llvm.smul.fix and its kin
    FixedPoint,
    /// The intrinsics that rearrange or count lanes, and llvm.vp.*
    VectorIntrinsics,
    /// A target's own intrinsics, such as llvm.x86.* and llvm.aarch64.sve.*
    TargetIntrinsics,
    /// llvm.memcpy, llvm.memmove and llvm.memset
    MemoryIntrinsics,

    /// More than one block in a function, and phis
    Branches,
    /// The switch instruction
    Switches,
    /// Cycles of blocks
    Loops,
    /// Loops with several entries
    IrreducibleLoops,

    /// Calls of anything but intrinsics
    Calls,
    /// Functions that call themselves, directly or not
    Recursion,
    /// Calls of functions that are only declared, the C library's included
    ExternalCalls,
    /// Calls through a pointer
    IndirectCalls,
    /// Calls with a variable number of arguments
    VariadicCalls,
    /// strlen, memcmp, strcpy, sprintf and their kin
    StringFunctions,
    /// invoke and landingpad
    Invokes,
    /// Inline assembly
    InlineAssembly,

    /// Pointers, loads and stores
    Memory,
    /// Global variables and constants
    Globals,
    /// Objects on the stack
    Allocas,
    /// Objects on the stack whose size is a variable
    DynamicAllocas,
    /// Atomic accesses and fences
    Atomics,
    /// llvm.load.relative
    RelativeTables,
    /// References to counted objects, which only the engine compiles
    Ownership,

    /// Breaks, continues, early returns and fall-through
    EarlyExits,
    /// Operations that a back end must expand for scalable vectors, such as funnel shifts
    ScalableExpansions,
    /// Attributes, metadata and bundles that state facts, such as range and noalias
    Promises,
    /// Linkages, conventions, tail calls, branch weights, and attributes such as optsize
    Hints,
    /// Many functions of a few instructions each
    TinyFunctions,
    /// One value with several related users
    RelatedUsers,
    /// Constants behind a phi, a load, a call or an identity
    LateConstants,
    /// Counted loops over arrays, with reductions and recurrences
    LoopNests,
    /// Like operations on adjacent elements of arrays
    AdjacentRuns,
    /// Wide loads and stores of fixed vectors whose lanes alternate
    StridedGroups,
    /// Stack objects of tens of kilobytes
    LargeFrames,
    /// Debug locations, and records of variables
    DebugInfo,
}

impl Feature {
    pub fn meaning(self) -> &'static str {
        self.get_documentation().expect("each has a comment")
    }

    /// Whether it is a way in which programs are made, which no census can tell from a program.
    pub fn is_style(self) -> bool {
        self as u8 >= Feature::EarlyExits as u8
    }

    /// Itself, and all without which the generator cannot make it.
    pub fn with_needs(self) -> FeatureSet {
        use Feature::*;
        let direct: &[Feature] = match self {
            HugeIntegers => &[WideIntegers],
            FloatArithmetic => &[Floats],
            FixedVectors => &[Vectors],
            ScalableVectors | VectorIntrinsics | TargetIntrinsics => &[Vectors, Intrinsics],
            PointerVectors => &[Vectors, Intrinsics, Memory],
            FixedPoint | DebugInfo => &[Intrinsics],
            MemoryIntrinsics => &[Intrinsics, Memory],
            Switches | Loops | EarlyExits => &[Branches],
            IrreducibleLoops => &[Loops],
            Recursion => &[Calls, Branches],
            ExternalCalls | InlineAssembly => &[Calls],
            IndirectCalls => &[ExternalCalls, Memory, Select],
            VariadicCalls | StringFunctions => &[ExternalCalls, Memory],
            Invokes => &[Calls, Branches, Memory, Aggregates],
            Globals | Allocas | Atomics => &[Memory],
            DynamicAllocas => &[Allocas, Intrinsics],
            RelativeTables => &[Intrinsics, Globals],
            Ownership => &[Allocas, Globals],
            ScalableExpansions => &[ScalableVectors],
            TinyFunctions | AdjacentRuns => &[Calls, Globals],
            LoopNests => &[Calls, Globals, Loops],
            StridedGroups => &[FixedVectors, Memory],
            LargeFrames => &[Allocas],
            _ => &[],
        };
        FeatureSet::from_iter(direct.iter().map(|need| need.with_needs())) | self
    }

    /// What `--only` allows with it besides: its own kinds, and what most programs that have it use
    /// to make their values or to show them.
    fn companions(self) -> &'static [Feature] {
        use Feature::*;
        match self {
            WideIntegers => &[HugeIntegers],
            Floats => &[FloatArithmetic, Intrinsics, Select, Aggregates, Globals],
            Vectors => &[Intrinsics, Multiplication, Globals],
            ScalableVectors => &[ScalableExpansions],
            Poison => &[Select, Freeze],
            FixedPoint => &[Multiplication, Division, Globals],
            StringFunctions => &[VariadicCalls, Globals, Allocas],
            Atomics => &[Aggregates, Globals],
            Ownership => &[Aggregates, Poison, Branches],
            EarlyExits => &[Loops],
            Hints => &[Calls, Branches],
            LateConstants => &[Freeze, Branches, Calls, Allocas, Globals],
            LoopNests | AdjacentRuns => &[Multiplication, Select],
            Promises => &[Calls, Memory, Intrinsics],
            _ => &[],
        }
    }

    /// All that `--only` allows with it.
    pub fn with_companions(self) -> FeatureSet {
        let needs = self.with_needs();
        let companions = needs.iter().flat_map(Feature::companions).map(|it| it.with_needs());
        let shapes = FeatureSet::of(&[Feature::FixedVectors, Feature::ScalableVectors]);
        let has_any_shape = needs.contains(Feature::Vectors) && !needs.intersects(shapes);
        needs
            | FeatureSet::from_iter(companions)
            | FeatureSet::from_iter(has_any_shape.then_some(shapes))
    }

    /// The generator's own switches for it.
    pub(crate) fn switches(self) -> Features {
        use Feature::*;
        match self {
            OddWidths => Features::ODD_WIDTHS,
            HugeIntegers => Features::WIDE_INTEGERS,
            Floats => Features::FLOATS,
            FloatArithmetic => Features::FLOAT_ARITHMETIC,
            PointerVectors => Features::POINTER_VECTORS,
            Aggregates => Features::AGGREGATES,
            Poison => Features::POISON,
            FixedPoint => Features::FIXED_POINT,
            VectorIntrinsics => Features::VECTOR_INTRINSICS,
            MemoryIntrinsics => Features::BLOCK_MEMORY,
            Switches => Features::SWITCHES,
            Loops => Features::LOOPS,
            IrreducibleLoops => Features::IRREDUCIBLE,
            Calls => Features::CALLS,
            Recursion => Features::RECURSION,
            ExternalCalls => Features::OUTSIDE_CALLS,
            StringFunctions => Features::LIBRARY | Features::STRINGS,
            Invokes => Features::INVOKES,
            Memory => Features::MEMORY,
            DynamicAllocas => Features::DYNAMIC_ALLOCAS,
            Atomics => Features::ATOMICS,
            RelativeTables => Features::RELATIVE_TABLES,
            Ownership => Features::OWNERSHIP,
            EarlyExits => Features::EXITS,
            ScalableExpansions => Features::SCALABLE_EXPANSIONS,
            Promises => Features::PROMISES,
            Hints => Features::HINTS,
            StridedGroups => Features::STRIDED_GROUPS,
            LargeFrames => Features::LARGE_FRAMES,
            InlineAssembly => Features::ASSEMBLY,
            DebugInfo => Features::DEBUG_INFO,
            TinyFunctions => Features::TINY_FUNCTIONS,
            RelatedUsers => Features::RELATED_USERS,
            LateConstants => Features::LATE_CONSTANTS,
            LoopNests => Features::LOOP_NESTS,
            AdjacentRuns => Features::ADJACENT_RUNS,
            _ => Features::empty(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_switch_of_the_generator_has_a_name() {
        let named = Features::from_iter(Feature::VARIANTS.iter().map(|it| it.switches()));
        assert_eq!(named, Features::all());
    }
}
