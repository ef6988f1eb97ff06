//! Decides, before an instruction runs, what its annotations ask of the interpreter.

use crate::annotation::{Annotations, Meaning, Promise};
use crate::reference::Unmodelled;
use crate::{Function, Linkage, Module, Node, Op};

/// Functions that LLVM takes for those of C or C++ by their names, and the prefixes of families of them.
const LIBRARY_NAMES: &str = "\
    abs atoi atol atoll aligned_alloc bcmp bcopy bzero calloc exit ffs \
    ffsl ffsll fls flsl flsll free htonl htons isascii isdigit labs llabs malloc memalign memccpy \
    memchr memcmp memcpy memmove mempcpy memrchr memset ntohl ntohs putchar puts realloc reallocf \
    stpcpy stpncpy strcat strchr strcmp strcpy strcspn strdup strlcat strlcpy strlen strncat strncmp \
    strncpy strndup strnlen strpbrk strrchr strspn strstr strtol strtoll strtoul strtoull toascii \
    valloc wcslen";
const LIBRARY_PREFIXES: [&str; 8] =
    ["_Znw", "_Zna", "_Zdl", "_Zda", "__mem", "__str", "__stp", "__cxa_"];

/// Whether any promise must be checked when it runs. A run that ends has made progress.
pub fn needs_scope(annotations: &Annotations) -> bool {
    use Promise::{MustProgress, NoSync, WillReturn};
    annotations.promises().any(|it| !matches!(it.1, MustProgress | NoSync | WillReturn))
}

/// Why an instruction has no known meaning, if it has none.
#[inline]
pub fn doubt(module: &Module, function: &Function, node: &Node) -> Option<Unmodelled> {
    let has_floats = || {
        let operands = node.operands.iter().map(|&operand| function[operand].ty);
        operands.chain([node.ty]).any(|ty| ty.lane().is_float())
    };
    match node.op {
        _ if node.annotations.has(&Meaning::Unknown) => Some(Unmodelled::Annotation),
        Op::Vector(_) | Op::Float(_) | Op::FloatCompare(_) | Op::Opaque
            if function.annotations.has(&Meaning::LooseFloats) && has_floats() =>
        {
            Some(Unmodelled::Floats)
        }
        Op::Atomic(atomic)
            if atomic.op.computes_floats() && function.annotations.has(&Meaning::LooseFloats) =>
        {
            Some(Unmodelled::Floats)
        }
        Op::Call(callee) => call_doubt(module, function, node, &module.functions[callee]),
        _ => None,
    }
}

pub fn call_doubt(
    module: &Module,
    caller: &Function,
    call: &Node,
    callee: &Function,
) -> Option<Unmodelled> {
    let name = callee.name.as_str();
    let has_library_name = || {
        LIBRARY_NAMES.split(' ').any(|it| it == name)
            || crate::text::library_operation(name).is_some()
            || LIBRARY_PREFIXES.iter().any(|it| name.starts_with(it))
    };
    let is_builtin = || {
        [&caller.annotations, &call.annotations, &callee.annotations]
            .iter()
            .all(|it| !it.has(&Meaning::NoBuiltin))
    };
    if callee.linkage == Linkage::External && has_library_name() && is_builtin() {
        return Some(Unmodelled::LibraryName);
    }
    let [ours, theirs] = [caller, callee].map(|it| it.annotations.with(&Meaning::Processor));
    let passes_floats_or_vectors = || {
        let mut leaves = callee.signature.passed().flat_map(|it| module.types.leaves(it.ty));
        // A scalable vector is passed alike on every processor that has it.
        leaves.any(|(leaf, _)| leaf.is_fixed_vector() || leaf.is_float())
    };
    (!ours.eq(theirs) && passes_floats_or_vectors()).then_some(Unmodelled::Processors)
}
