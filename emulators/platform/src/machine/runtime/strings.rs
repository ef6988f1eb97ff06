//! C's functions on strings, and its small ones on numbers.

use super::names::RuntimeFunctions;
use super::{CType, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum StringRoutine {
    Strlen, Strnlen, Wcslen, Strchr, Strrchr, Memchr, Memrchr, Strstr, Strpbrk, Strspn, Strcspn,
    Strcmp, Strncmp, Strcpy, Stpcpy, Strncpy, Stpncpy, Strcat, Strncat, Strlcpy, Strlcat,
    Memcpy, Mempcpy, Memmove, Memset, Memccpy, Bcopy, Sprintf, Snprintf,
    Atoi, Strtol { is_signed: bool }, Abs, Ffs, Fls, Isdigit, Isascii, Toascii,
}

const fn plain(routine: StringRoutine, patterns: &'static str) -> RuntimeFunctions {
    RuntimeFunctions::new(Operation::String { routine, is_checked: false }, patterns)
}

const fn checked(routine: StringRoutine, patterns: &'static str) -> RuntimeFunctions {
    RuntimeFunctions::new(Operation::String { routine, is_checked: true }, patterns)
}

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[RuntimeFunctions] = {
    use StringRoutine::*;
    &[
        checked(Strlen, "__strlen_chk"), plain(Strnlen, "strnlen"), plain(Wcslen, "wcslen"),
        plain(Strchr, "strchr"), plain(Strrchr, "strrchr"),
        plain(Memchr, "memchr"), plain(Memrchr, "memrchr"),
        plain(Strstr, "strstr"), plain(Strpbrk, "strpbrk"),
        plain(Strspn, "strspn"), plain(Strcspn, "strcspn"),
        plain(Strcmp, "strcmp"), plain(Strncmp, "strncmp"),
        plain(Strcpy, "strcpy"), checked(Strcpy, "__strcpy_chk"),
        plain(Stpcpy, "stpcpy"), checked(Stpcpy, "__stpcpy_chk"),
        plain(Strncpy, "strncpy"), checked(Strncpy, "__strncpy_chk"),
        plain(Stpncpy, "stpncpy"), checked(Stpncpy, "__stpncpy_chk"),
        plain(Strcat, "strcat"), checked(Strcat, "__strcat_chk"),
        plain(Strncat, "strncat"), checked(Strncat, "__strncat_chk"),
        plain(Strlcpy, "strlcpy"), checked(Strlcpy, "__strlcpy_chk"),
        plain(Strlcat, "strlcat"), checked(Strlcat, "__strlcat_chk"),
        plain(Mempcpy, "mempcpy"), checked(Mempcpy, "__mempcpy_chk"),
        plain(Memccpy, "memccpy"), checked(Memccpy, "__memccpy_chk"),
        checked(Memcpy, "__memcpy_chk"), checked(Memmove, "__memmove_chk"),
        checked(Memset, "__memset_chk"),
        plain(Bcopy, "bcopy").void(), RuntimeFunctions::new(Operation::Bzero, "bzero"),
        plain(Sprintf, "sprintf"), checked(Sprintf, "__sprintf_chk"),
        plain(Snprintf, "snprintf"), checked(Snprintf, "__snprintf_chk"),
        plain(Atoi, "atoi atoL"),
        plain(Strtol { is_signed: true }, "strtoL"), plain(Strtol { is_signed: false }, "strtouL"),
        plain(Abs, "abs Labs"), plain(Ffs, "ffs ffsL"), plain(Fls, "fls flsL"),
        plain(Isdigit, "isdigit"), plain(Isascii, "isascii"), plain(Toascii, "toascii"),
    ]
};

impl StringRoutine {
    /// The types of the fixed parameters and of the result. `bits` is that of any `long` in its name.
    /// A checked form also takes a size: last, or after a flag and before any format.
    pub(super) fn prototype(
        self,
        is_checked: bool,
        bits: u32,
        word: CType,
    ) -> (Vec<CType>, Option<CType>) {
        use StringRoutine::*;
        let own = CType::Integer { bits: bits.max(32), is_signed: true };
        let (words, result) = match self {
            Abs => return (vec![own], Some(own)),
            Ffs | Fls | Isdigit | Isascii | Toascii => return (vec![own], Some(CType::INT)),
            Strlen | Wcslen => (1, word),
            Atoi => (1, own),
            Strtol { .. } => (3, own),
            Strcmp | Sprintf => (2, CType::INT),
            Strncmp | Snprintf => (3, CType::INT),
            Strnlen | Strchr | Strrchr | Strstr | Strpbrk | Strspn | Strcspn => (2, word),
            Strcpy | Stpcpy | Strcat => (2, word),
            Memccpy => (4, word),
            Memchr | Memrchr | Strncpy | Stpncpy | Strncat | Strlcpy | Strlcat => (3, word),
            Memcpy | Mempcpy | Memmove | Memset | Bcopy => (3, word),
        };
        let more = usize::from(is_checked) * if self.is_variadic() { 2 } else { 1 };
        (vec![word; words + more], Some(result))
    }

    pub fn is_variadic(self) -> bool {
        matches!(self, StringRoutine::Sprintf | StringRoutine::Snprintf)
    }
}
