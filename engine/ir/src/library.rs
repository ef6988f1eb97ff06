//! The functions that compilers know by their names, and what allocators do.

use crate::annotation::{Annotation, Annotations, Meaning, Slot};
use crate::{Signature, Type, Types};

/// Each also with `f`, `l`, `64` or `_unlocked` after it.
const STEMS: &str = "\
    abort abs access acos acosh aligned_alloc asin asinh atan atan2 atanh atexit ato atoi atol bcmp \
    bcopy bzero cabs calloc cbrt ceil chmod chown clearerr closedir copysign cos cosh ctermid erf exit \
    exp exp10 exp2 expm1 fabs fclose fdim fdopen feof ferror fflush ffs ffsl fgetc fgetpos fgets fileno \
    flockfile floor fls flsl fma fmax fmaximum_num fmin fminimum_num fmod fopen fork fputc fputs fread \
    free frexp fseek fseeko fsetpos fstat fstatvfs ftell ftello ftrylockfile funlockfile fwrite getc \
    getchar getenv getitimer getlogin_r getpwnam gets gettimeofday hton htons hypot ilogb isascii \
    isdigit labs lchown ldexp llabs llrint llround log log10 log1p log2 logb lrint lround lstat malloc \
    mkdir mktime modf nan nearbyint nextafter nexttoward ntoh ntohs open opendir pclose perror popen \
    posix_memalign pow pread putc putchar puts pvalloc pwrite qsort read readlink realloc reallocarray \
    realpath remainder remove remquo rename rewind rint rmdir round roundeven scalbln scalbn setbuf \
    setitimer setvbuf sin sincos sinh sqrt stat statvfs system tan tanh tgamma times tmpfile toascii \
    trunc uname ungetc unlink unsetenv utime utimes valloc wcslen write \
    execl execle execlp execv execvP execve execvp execvpe memalign memccpy memchr memcmp memcpy memmove \
    mempcpy memrchr memset memset_pattern4 memset_pattern8 memset_pattern16 stpcpy stpncpy strcasecmp \
    strcat strchr strcmp strcoll strcpy strcspn strdup strlcat strlcpy strlen strncasecmp strncat strncmp \
    strncpy strndup strnlen strpbrk strrchr strspn strstr strto strtod strtok strtok_r strtol strtold \
    strtoul strxfrm";
/// Names that are reserved for a C library, and C++'s `new` and `delete`, also as Microsoft spells them.
const PREFIXES: [&str; 10] =
    ["__", "_IO_", "_Znw", "_Zna", "_Zdl", "_Zda", "??2", "??3", "??_U", "??_V"];
const SUFFIXES: [&str; 2] = ["printf", "scanf"];

/// Whether a compiler may fold, replace or add calls of a function with this name.
pub fn is_known(name: &str) -> bool {
    // A mark that turns off mangling may come before it, and Darwin's variant after it.
    let name = name.trim_start_matches('\u{1}').trim_end_matches("$UNIX2003");
    let is_stem = |stem| STEMS.split(' ').any(|it| it == stem);
    let mut stems =
        ["", "f", "l", "f128", "64", "_unlocked"].iter().map(|it| name.strip_suffix(it));
    stems.any(|stem| stem.is_some_and(is_stem))
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || is_trap(name)
}

pub fn is_trap(name: &str) -> bool {
    matches!(name, "llvm.trap" | "llvm.ubsantrap")
}

/// What an attribute says of an allocator. Numbers are positions of parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    Kind(AllocationKind),
    /// The size is the first, times any second.
    Size(u32, Option<u32>),
    /// It stands on the parameter that gives the alignment.
    Alignment,
    /// It stands on the parameter that is freed.
    Freed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocationKind {
    Uninitialised,
    Zeroed,
    Reallocate,
    Free,
}

/// What every allocator's objects are aligned to.
pub const HEAP_ALIGNMENT: u64 = 16;

/// A function that manages the heap. Its calls are no events, since a compiler may remove them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocator {
    pub is_zeroed: bool,
    /// The positions of the factors of a new object's size, if it makes one.
    pub size: Option<(u32, Option<u32>)>,
    pub alignment: Option<u32>,
    pub freed: Option<u32>,
}

impl Allocator {
    /// `None` unless the annotations say all that it does, and suit its signature.
    pub fn of(signature: &Signature, annotations: &Annotations) -> Option<Allocator> {
        use AllocationKind::*;
        let mut allocator =
            Allocator { is_zeroed: false, size: None, alignment: None, freed: None };
        let mut kind = None;
        for annotation in annotations.iter() {
            let Meaning::Allocation(fact) = annotation.meaning else { continue };
            let position = if let Slot::Parameter(it) = annotation.slot { Some(it) } else { None };
            match fact {
                Allocation::Kind(stated) => kind = Some(stated),
                Allocation::Size(first, second) => allocator.size = Some((first, second)),
                Allocation::Alignment => allocator.alignment = position,
                Allocation::Freed => allocator.freed = position,
            }
        }
        let (kind, Allocator { size, alignment, freed, .. }) = (kind?, allocator);
        let type_at = |position: u32| signature.parameters.get(position as usize).map(|it| it.ty);
        let mut numbers = [size.map(|it| it.0), size.and_then(|it| it.1), alignment].into_iter();
        let suits = size.is_some() == (kind != Free)
            && freed.map(type_at) == matches!(kind, Reallocate | Free).then_some(Some(Type::Ptr))
            && numbers.all(|it| matches!(it.map(type_at), None | Some(Some(Type::Int(..=64)))))
            && signature.result.ty == if kind == Free { Type::Void } else { Type::Ptr };
        suits.then_some(Allocator { is_zeroed: kind == Zeroed, ..allocator })
    }
}

/// What the name of one of C's or C++'s allocators implies.
pub(crate) fn implied_allocation(name: &str, signature: &Signature, types: &Types) -> Annotations {
    use AllocationKind::*;
    let (word, pointer) = (types.layout().pointer_integer(), Type::Ptr);
    let size = |position| Some(Allocation::Size(position, None));
    let operator = name.get(..4).filter(|_| name.starts_with("_Z"));
    let is_aligned = name.contains("align_val_t");
    let (kind, parameters, size, alignment): (_, &[Type], _, _) = match operator.unwrap_or(name) {
        "malloc" => (Uninitialised, &[word], size(0), None),
        "calloc" => (Zeroed, &[word, word], Some(Allocation::Size(0, Some(1))), None),
        "aligned_alloc" | "memalign" => (Uninitialised, &[word, word], size(1), Some(0)),
        "realloc" | "reallocf" => (Reallocate, &[pointer, word], size(1), None),
        "free" | "_Zdl" | "_Zda" if is_replaceable(name) => (Free, &[pointer], None, None),
        "_Znw" | "_Zna" if is_replaceable(name) => {
            (Uninitialised, &[word], size(0), is_aligned.then_some(1))
        }
        _ => return Annotations::default(),
    };
    let stated = Vec::from_iter(signature.parameters.iter().map(|it| it.ty));
    if !stated.starts_with(parameters) || operator.is_none() && stated.len() > parameters.len() {
        return Annotations::default();
    }
    let facts = [
        Some((Slot::Implied, Allocation::Kind(kind))),
        size.map(|it| (Slot::Implied, it)),
        alignment.map(|it| (Slot::Parameter(it), Allocation::Alignment)),
        (parameters[0] == pointer).then_some((Slot::Parameter(0), Allocation::Freed)),
    ];
    let annotation = |(slot, fact)| Annotation::new(slot, Meaning::Allocation(fact), "");
    facts.into_iter().flatten().map(annotation).collect()
}

/// Whether it is no placement form of `new` or `delete`.
fn is_replaceable(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("_Z") else { return true };
    let rest = &rest[2..];
    let rest = rest.strip_prefix("Pv").filter(|_| name.starts_with("_Zd")).unwrap_or(rest);
    let rest = rest.strip_prefix(['m', 'j']).unwrap_or(rest);
    matches!(rest.strip_prefix("St11align_val_t").unwrap_or(rest), "" | "RKSt9nothrow_t")
}
