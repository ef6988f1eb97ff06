//! C's functions on strings, bytes and numbers that optimisers fold or turn into one another.
//!
//! A call of one stays an ordinary call of a declared function, and the reference carries it out.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Attributes, Module, Signature, Type, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum StringFunction {
    Strlen, Strnlen, Wcslen, Strchr, Strrchr, Memchr, Memrchr, Strstr, Strpbrk, Strspn, Strcspn,
    Strcmp, Strncmp,
    Strcpy, Stpcpy, Strncpy, Stpncpy, Strcat, Strncat, Strlcpy, Strlcat,
    Memcpy, Mempcpy, Memmove, Memset, Memccpy, Bcopy, Bzero,
    Sprintf, Snprintf,
    Atoi, Atol, Atoll, Strtol, Strtoll, Strtoul, Strtoull,
    Abs, Labs, Llabs, Ffs, Ffsl, Ffsll, Fls, Flsl, Flsll, Isdigit, Isascii, Toascii,
}

impl StringFunction {
    /// A letter for the result, and one for each fixed parameter: `v` for nothing, `p` for a pointer,
    /// `i` for an `int`, `z` for a `size_t` or a `long`, and `q` for a `long long`.
    fn prototype(self) -> &'static str {
        use StringFunction::*;
        match self {
            Strlen | Wcslen | Atol => "zp",
            Strnlen => "zpz",
            Strchr | Strrchr => "ppi",
            Memchr | Memrchr | Memset => "ppiz",
            Strstr | Strpbrk | Strcpy | Stpcpy | Strcat => "ppp",
            Strspn | Strcspn => "zpp",
            Strcmp | Sprintf => "ipp",
            Strncmp => "ippz",
            Strncpy | Stpncpy | Strncat | Memcpy | Mempcpy | Memmove => "pppz",
            Strlcpy | Strlcat => "zppz",
            Memccpy => "pppiz",
            Bcopy => "vppz",
            Bzero => "vpz",
            Snprintf => "ipzp",
            Atoi => "ip",
            Atoll => "qp",
            Strtol | Strtoul => "zppi",
            Strtoll | Strtoull => "qppi",
            Abs | Ffs | Fls | Isdigit | Isascii | Toascii => "ii",
            Labs => "zz",
            Llabs => "qq",
            Ffsl | Flsl => "iz",
            Ffsll | Flsll => "iq",
        }
    }

    pub fn is_variadic(self) -> bool {
        matches!(self, StringFunction::Sprintf | StringFunction::Snprintf)
    }

    fn has_checked_form(self) -> bool {
        use StringFunction::*;
        self == Strlen
            || self.is_variadic()
            || (Strcpy as u8..=Memccpy as u8).contains(&(self as u8))
    }

    /// Its signature, or that of its `_chk` form. That form also takes the size of the first
    /// argument's object: last, or after a flag and before any format.
    pub fn signature(self, is_checked: bool, types: &Types) -> Signature {
        let mut letters = self.prototype().to_owned();
        match (is_checked, self.is_variadic()) {
            (true, true) => letters.insert_str(letters.len() - 1, "iz"),
            (true, false) => letters.push('z'),
            (false, _) => {}
        }
        let all = Vec::from_iter(letters.chars().map(|letter| match letter {
            'p' => Type::Ptr,
            'i' => Type::I32,
            'z' => types.layout().pointer_integer(),
            'q' => Type::I64,
            _ => Type::Void,
        }));
        let variadic_from = self.is_variadic().then_some(all.len() as u32 - 1);
        Signature { variadic_from, ..Signature::new(&all[1..], all[0]) }
    }

    /// The function that a call of this name and signature is, and whether in its `_chk` form.
    pub(crate) fn of(name: &str, call: &Signature, module: &Module) -> Option<(Self, bool)> {
        let checked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
        let function: StringFunction = checked.unwrap_or(name).parse().ok()?;
        let own = function.signature(checked.is_some(), &module.types);
        let is_word = |it: &crate::Parameter| {
            let Attributes { inreg, sret, byval, .. } = it.attributes;
            matches!(it.ty, Type::Void | Type::Ptr | Type::Int(..=64))
                && !inreg
                && sret.or(byval).is_none()
        };
        let has_types = call.fixed().iter().chain([&call.result]).map(|it| it.ty);
        let is_usual_flag = |it: &String| !it.contains("wchar_size") || it.ends_with("i32 4}");
        let fits = (checked.is_none() || function.has_checked_form())
            && call.variadic_from == own.variadic_from
            && has_types.eq(own.passed().map(|it| it.ty))
            && call.passed().all(is_word)
            && (function != Self::Wcslen || module.preamble.flags.iter().all(is_usual_flag));
        fits.then_some((function, checked.is_some()))
    }
}
