//! Inline assembly that does nothing. People write it to hide a value from the optimiser, or to
//! force registers to be spilled. Its constraints alone say what it gives.

use crate::Type;

/// What one output of such assembly holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssemblyOutput {
    /// The operand at this position, which shares its register.
    Tied(usize),
    /// Whatever was in its register.
    Open,
}

/// The outputs, unless the assembly may do something. `results` and `operands` are their types.
pub(crate) fn idle_outputs(
    template: &str,
    constraints: &str,
    results: &[Type],
    operands: &[Type],
) -> Option<Box<[AssemblyOutput]>> {
    if !is_idle(template) || results.iter().chain(operands).any(|ty| ty.is_aggregate()) {
        return None;
    }
    let (mut outputs, mut inputs) = (Vec::new(), operands.iter().enumerate());
    for constraint in constraints.split(',').filter(|it| !it.is_empty()) {
        if has_effect(constraint) {
            return None;
        } else if constraint.starts_with('=') {
            outputs.push(AssemblyOutput::Open);
        } else if !constraint.starts_with('~') {
            let (position, ty) = inputs.next()?;
            let tied = constraint.parse().ok().filter(|&it: &usize| results.get(it) == Some(ty));
            if let Some(output) = tied {
                *outputs.get_mut(output)? = AssemblyOutput::Tied(position);
            }
        }
    }
    (outputs.len() == results.len() && inputs.next().is_none()).then(|| outputs.into())
}

/// Whether there are only comments and `nop`. A `;` parts statements on every CPU here, and a
/// target to which one of these marks is no comment rejects it.
fn is_idle(template: &str) -> bool {
    let mut rest = template;
    loop {
        rest = rest.trim_start_matches(|it: char| it.is_ascii_whitespace() || it == ';');
        let after = if let Some(comment) = rest.strip_prefix("/*") {
            comment.split_once("*/").map(|(_, after)| after)
        } else if ["#", "//", "@"].iter().any(|mark| rest.starts_with(mark)) {
            Some(rest.split_once(['\n', '\r']).map_or("", |(_, after)| after))
        } else {
            let ends_statement = |after: &&str| {
                after
                    .trim_start_matches([' ', '\t'])
                    .chars()
                    .next()
                    .is_none_or(|it| it == '\n' || it == ';')
            };
            rest.strip_prefix("nop").filter(ends_statement)
        };
        match after {
            Some(after) => rest = after,
            None => return rest.is_empty(),
        }
    }
}

/// Whether the code that a compiler puts round the assembly for this constraint does more than move
/// values: it accesses memory, sets the stack pointer, expects x87's stack to be pushed or popped, or
/// takes that stack for MMX.
fn has_effect(constraint: &str) -> bool {
    let code = constraint.trim_start_matches(['=', '&', '%', '~']).to_ascii_lowercase();
    match code.strip_prefix('*') {
        Some(place) => constraint.starts_with('=') || !matches!(place, "m" | "o"),
        None if code.starts_with("{st") || code.starts_with("{mm") => true,
        None => matches!(&*code, "t" | "u" | "y" | "^ym" | "{sp}" | "{esp}" | "{rsp}"),
    }
}
