//! The functions that compilers call for atomic operations: libatomic's, libgcc's `__sync` family,
//! and AArch64's helpers that choose between LSE and exclusive pairs.
//!
//! The orderings that some take as their last arguments are left unread.

use super::names::RuntimeFunctions;
use super::{CType, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicRoutine {
    /// `address`
    Load,
    /// `address, value`; gives what memory held.
    Fetch(Combination),
    /// The same with `value, address`.
    FetchReordered(Combination),
    /// `address, expected, value`; gives what memory held.
    CompareAndSwap,
    /// The same with `expected, value, address`.
    CompareAndSwapReordered,
    /// `address, pointer to the expected, value`; gives a `bool`, and else updates the expected.
    CompareExchange,
    /// `size, address, pointer to the result`
    LoadBytes,
    /// `size, address, pointer to the value`
    StoreBytes,
    /// `size, address, pointer to the value, pointer to the result`
    ExchangeBytes,
    /// `size, address, pointer to the expected, pointer to the value`
    CompareExchangeBytes,
    Fence,
}

/// What memory gets, from what it held and a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combination {
    Value,
    Sum,
    Difference,
    And,
    AndNot,
    Nand,
    Or,
    Xor,
    Least { is_signed: bool },
    Greatest { is_signed: bool },
}

const fn atomic(routine: AtomicRoutine, patterns: &'static str) -> RuntimeFunctions {
    RuntimeFunctions::new(Operation::Atomic(routine), patterns)
}

pub(super) const FUNCTIONS: &[RuntimeFunctions] = {
    use AtomicRoutine::*;
    use Combination::*;
    &[
        atomic(Load, "__atomic_load_B"),
        atomic(Fetch(Value), "__atomic_store_B").void(),
        atomic(Fetch(Value), "__atomic_exchange_B __sync_lock_test_and_set_B"),
        atomic(Fetch(Sum), "__atomic_fetch_add_B __sync_fetch_and_add_B"),
        atomic(Fetch(Difference), "__atomic_fetch_sub_B __sync_fetch_and_sub_B"),
        atomic(Fetch(And), "__atomic_fetch_and_B __sync_fetch_and_and_B"),
        atomic(Fetch(Nand), "__atomic_fetch_nand_B __sync_fetch_and_nand_B"),
        atomic(Fetch(Or), "__atomic_fetch_or_B __sync_fetch_and_or_B"),
        atomic(Fetch(Xor), "__atomic_fetch_xor_B __sync_fetch_and_xor_B"),
        atomic(Fetch(Least { is_signed: true }), "__sync_fetch_and_min_B"),
        atomic(Fetch(Least { is_signed: false }), "__sync_fetch_and_umin_B"),
        atomic(Fetch(Greatest { is_signed: true }), "__sync_fetch_and_max_B"),
        atomic(Fetch(Greatest { is_signed: false }), "__sync_fetch_and_umax_B"),
        atomic(CompareAndSwap, "__sync_val_compare_and_swap_B"),
        atomic(CompareExchange, "__atomic_compare_exchange_B"),
        atomic(LoadBytes, "__atomic_load"),
        atomic(StoreBytes, "__atomic_store"),
        atomic(ExchangeBytes, "__atomic_exchange"),
        atomic(CompareExchangeBytes, "__atomic_compare_exchange"),
        atomic(Fence, "__sync_synchronize"),
        atomic(CompareAndSwapReordered, "__aarch64_casB_O"),
        atomic(FetchReordered(Value), "__aarch64_swpB_O"),
        atomic(FetchReordered(Sum), "__aarch64_ldaddB_O"),
        atomic(FetchReordered(AndNot), "__aarch64_ldclrB_O"),
        atomic(FetchReordered(Xor), "__aarch64_ldeorB_O"),
        atomic(FetchReordered(Or), "__aarch64_ldsetB_O"),
        RuntimeFunctions::new(Operation::Memcpy, "__llvm_memcpy_element_unordered_atomic_B").void(),
        RuntimeFunctions::new(Operation::Memmove, "__llvm_memmove_element_unordered_atomic_B")
            .void(),
        RuntimeFunctions::new(Operation::Memset, "__llvm_memset_element_unordered_atomic_B").void(),
    ]
};

impl AtomicRoutine {
    /// The types of the parameters and of the result, for values of so many bits.
    pub(super) fn prototype(self, bits: u32, word: CType) -> (Vec<CType>, Option<CType>) {
        use AtomicRoutine::*;
        let unsigned = |bits| CType::Integer { bits, is_signed: false };
        // The helpers, and `__sync` on Arm, load a narrow value into a whole register.
        let (own, loaded) = (unsigned(bits), unsigned(bits.max(32)));
        match self {
            Load => (vec![word], Some(own)),
            Fetch(_) => (vec![word, own], Some(loaded)),
            FetchReordered(_) => (vec![own, word], Some(loaded)),
            CompareAndSwap => (vec![word, own, own], Some(loaded)),
            CompareAndSwapReordered => (vec![own, own, word], Some(loaded)),
            CompareExchange => (vec![word, word, own], Some(unsigned(32))),
            LoadBytes | StoreBytes => (vec![word; 3], None),
            ExchangeBytes => (vec![word; 4], None),
            CompareExchangeBytes => (vec![word; 4], Some(unsigned(32))),
            Fence => (Vec::new(), None),
        }
    }
}
