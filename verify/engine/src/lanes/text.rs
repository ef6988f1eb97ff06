//! Lists the two graphs, with the names that a counterexample uses.

use phizz_engine::lanes::{Exit, Instruction, Linear, Logic, Logical, Mask};
use phizz_ir::Block;

/// A line for each block. Linear blocks are called `L0`, `L1` and so on.
pub fn listing(logical: &Logical, linear: &Linear) -> String {
    let mut lines = vec!["logical graph".to_string()];
    let targets = logical.blocks.values().flat_map(|block| block.exit.successors());
    let blocks: std::collections::BTreeSet<Block> =
        targets.copied().chain([logical.entry]).collect();
    for block in blocks {
        let data = &logical.blocks[block];
        let phis = data.phis.iter().map(|phi| {
            let edges =
                phi.incoming.iter().map(|&(from, value)| format!(" [{}, {from}]", mask(value)));
            format!("{} = {} phi{}; ", phi.result, kind(phi.divergent), String::from_iter(edges))
        });
        lines.push(format!(
            "  {block}: {}{}",
            String::from_iter(phis),
            exit(data.exit, |to| to.to_string())
        ));
    }
    lines.push("linear graph".into());
    let label = |block: Block| format!("L{}", block.as_u32());
    for (block, data) in &linear.blocks {
        let phis = data.phis.iter().map(|phi| {
            let edges = phi.operands.iter().zip(&data.predecessors);
            let edges = edges.map(|(&value, &from)| format!(" [{}, {}]", mask(value), label(from)));
            format!("{} = phi{}; ", phi.result, String::from_iter(edges))
        });
        let steps = String::from_iter(phis.chain(data.instructions.iter().map(instruction)));
        lines.push(format!("  {}: {steps}{}", label(block), exit(data.exit, label)));
    }
    lines.join("\n")
}

fn kind(divergent: bool) -> &'static str {
    if divergent { "divergent" } else { "uniform" }
}

fn mask(mask: Mask) -> String {
    match mask {
        Mask::Name(name) => name.to_string(),
        _ => format!("{mask:?}").to_lowercase(),
    }
}

fn instruction(instruction: &Instruction) -> String {
    match *instruction {
        Instruction::Run(block) => format!("run {block}; "),
        Instruction::Copy { result, source } => format!("{} = {}; ", mask(result), mask(source)),
        Instruction::Logic { logic, result, left, right } => {
            let sign = match logic {
                Logic::And => "& ",
                Logic::Or => "| ",
                Logic::AndNot => "& ~",
                Logic::OrNot => "| ~",
            };
            format!("{} = {} {sign}{}; ", mask(result), mask(left), mask(right))
        }
    }
}

fn exit(exit: Exit, label: impl Fn(Block) -> String) -> String {
    match exit {
        Exit::Return => "return".into(),
        Exit::Jump(to) => format!("jump {}", label(to)),
        Exit::Branch { condition, divergent, to } => {
            format!(
                "{} branch {}, {}, {}",
                kind(divergent),
                mask(condition),
                label(to[0]),
                label(to[1])
            )
        }
    }
}
