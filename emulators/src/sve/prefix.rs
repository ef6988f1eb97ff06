//! The rules for MOVPRFX and the instruction after it.
//!
//! Hardware may fuse the two, and a pair that breaks a rule is unpredictable there even though
//! running the prefix as a move gives the intended value.

use super::cpu::Register;

/// A governing predicate, and the size of the largest lanes that it governs.
pub type Governing = Option<(Register, u32)>;

#[derive(Clone, Copy, Debug)]
pub enum Pairing {
    /// It is no prefix, and takes none.
    Alone,
    Prefix {
        destination: Register,
        governing: Governing,
    },
    Prefixable {
        destination: Register,
        /// The set of registers that it reads through its other operands.
        others: u64,
        /// `None` if it takes only an unpredicated prefix.
        governing: Governing,
    },
}

/// How a pair breaks the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum PrefixError {
    #[strum(to_string = "the next instruction takes no prefix")]
    NotPrefixable,
    #[strum(to_string = "the next instruction writes another register")]
    OtherDestination,
    #[strum(to_string = "the next instruction also reads the destination as another operand")]
    DestinationIsSource,
    #[strum(to_string = "the next instruction takes only an unpredicated prefix")]
    Predicated,
    #[strum(to_string = "the next instruction has another governing predicate")]
    OtherPredicate,
    #[strum(to_string = "the next instruction has another element size")]
    OtherSize,
}

impl Pairing {
    /// For an instruction that reads one other vector, and takes only an unpredicated prefix.
    pub fn unpredicated(destination: Register, other: Register) -> Pairing {
        Pairing::Prefixable { destination, others: other.bit(), governing: None }
    }

    /// Checks that `next` may follow this.
    pub fn check(self, next: Pairing) -> Result<(), PrefixError> {
        let Pairing::Prefix { destination: prefixed, governing: prefix } = self else {
            return Ok(());
        };
        let Pairing::Prefixable { destination, others, governing } = next else {
            return Err(PrefixError::NotPrefixable);
        };
        match (prefix, governing) {
            _ if destination != prefixed => Err(PrefixError::OtherDestination),
            _ if others & destination.bit() != 0 => Err(PrefixError::DestinationIsSource),
            (Some(_), None) => Err(PrefixError::Predicated),
            (Some(first), Some(second)) if first.0 != second.0 => Err(PrefixError::OtherPredicate),
            (Some(first), Some(second)) if first.1 != second.1 => Err(PrefixError::OtherSize),
            _ => Ok(()),
        }
    }
}
