//! Checks that a linear graph can be followed at all, and notes where its names matter.

use cranelift_entity::{EntityRef, SecondaryMap};
use phizz_engine::lanes::{Exit, Instruction, Linear, Logical, Mask, Name, Phi};
use phizz_ir::Block;

pub struct Survey<'a> {
    pub logical: &'a Logical,
    pub linear: &'a Linear,
    /// The names, other than phis, that a logical block's code writes and that either graph uses.
    pub computed: SecondaryMap<Block, Vec<Name>>,
    /// The first and last linear blocks in which a name matters. Only precision depends on them.
    spans: SecondaryMap<Name, Option<(Block, Block)>>,
}

/// A phi's operand on the edge from a block. `Exec`, which is no logical value, if it lacks one.
pub fn operand(phi: &Phi, from: Block) -> Mask {
    phi.incoming.iter().find(|edge| edge.0 == from).map_or(Mask::Exec, |edge| edge.1)
}

impl<'a> Survey<'a> {
    pub fn new(logical: &'a Logical, linear: &'a Linear) -> Result<Survey<'a>, String> {
        check_shape(linear)?;
        let (computed, spans) = (SecondaryMap::new(), SecondaryMap::new());
        let mut survey = Survey { logical, linear, computed, spans };
        linear.blocks.keys().for_each(|block| survey.note_uses(block));
        survey.note_definitions();
        survey.stretch_over_loops();
        Ok(survey)
    }

    /// The results of a linear block's phis, with their operands on the edge from `from`.
    pub fn moves(&self, from: Block, to: Block) -> impl Iterator<Item = (Name, Mask)> {
        let data = &self.linear.blocks[to];
        let edge = data.predecessors.iter().position(|&block| block == from);
        let edge = edge.expect("the shape was checked");
        data.phis.iter().map(move |phi| (phi.result, phi.operands[edge]))
    }

    pub fn matters(&self, name: Name, block: Block) -> bool {
        self.spans[name].is_some_and(|(_, last)| block <= last)
    }

    /// Whether the wave might go round for ever and run nothing.
    pub fn can_idle(&self) -> bool {
        let blocks = &self.linear.blocks;
        let runs = |block: Block| {
            blocks[block].instructions.iter().any(|step| matches!(step, Instruction::Run(_)))
        };
        // Every cycle has an edge that does not go forwards.
        blocks.iter().any(|(from, data)| {
            data.exit.successors().iter().any(|&to| to <= from && !runs(to) && !runs(from))
        })
    }

    fn note(&mut self, mask: Mask, block: Block) {
        if let Mask::Name(name) = mask {
            let (first, last) = self.spans[name].unwrap_or((block, block));
            self.spans[name] = Some((first.min(block), last.max(block)));
        }
    }

    fn note_uses(&mut self, block: Block) {
        let data = &self.linear.blocks[block];
        for phi in &data.phis {
            self.note(Mask::Name(phi.result), block);
            phi.operands
                .iter()
                .zip(&data.predecessors)
                .for_each(|(&mask, &from)| self.note(mask, from));
        }
        for &instruction in &data.instructions {
            match instruction {
                Instruction::Run(logical) => self.note_run(logical, block),
                Instruction::Copy { result, source } => {
                    [result, source].into_iter().for_each(|mask| self.note(mask, block))
                }
                Instruction::Logic { result, left, right, .. } => {
                    [result, left, right].into_iter().for_each(|mask| self.note(mask, block))
                }
            }
        }
        if let Exit::Branch { condition, .. } = data.exit {
            self.note(condition, block);
        }
    }

    fn note_run(&mut self, logical: Block, block: Block) {
        let blocks = &self.logical.blocks;
        blocks[logical].phis.iter().for_each(|phi| self.note(Mask::Name(phi.result), block));
        if let Exit::Branch { condition, .. } = blocks[logical].exit {
            self.note(condition, block);
        }
        for phi in blocks[logical].exit.successors().iter().flat_map(|&to| &blocks[to].phis) {
            self.note(Mask::Name(phi.result), block);
            self.note(operand(phi, logical), block);
        }
    }

    fn note_definitions(&mut self) {
        let mut is_phi = SecondaryMap::<Name, bool>::new();
        let phis = self.logical.blocks.values().flat_map(|block| &block.phis);
        phis.for_each(|phi| is_phi[phi.result] = true);
        for (name, &home) in &self.logical.definitions {
            if !is_phi[name] && self.spans[name].is_some() {
                self.computed[home].push(name);
            }
        }
        for (block, data) in &self.linear.blocks {
            for instruction in &data.instructions {
                let Instruction::Run(logical) = *instruction else { continue };
                for name in self.computed[logical].clone() {
                    self.note(Mask::Name(name), block);
                }
            }
        }
    }

    /// A name that enters a loop and is used in it matters until the loop's last block.
    fn stretch_over_loops(&mut self) {
        let mut around = SecondaryMap::<Block, Vec<(Block, Block)>>::new();
        for (last, data) in &self.linear.blocks {
            for &header in data.exit.successors().iter().filter(|&&to| to <= last) {
                let inside = (header.index()..=last.index()).map(Block::new);
                inside.for_each(|block| around[block].push((header, last)));
            }
        }
        for (first, last) in self.spans.values_mut().flatten() {
            let entered = around[*last].iter().filter(|(header, _)| header >= first);
            *last = entered.fold(*last, |most, &(_, end)| most.max(end));
        }
    }
}

fn check_shape(linear: &Linear) -> Result<(), String> {
    if linear.blocks.values().next().is_none_or(|entry| !entry.phis.is_empty()) {
        return Err("it has no entry without phis".into());
    }
    for (block, data) in &linear.blocks {
        let is_listed = |&to: &Block| {
            let listed = linear.blocks.get(to).map_or(&[][..], |to| &to.predecessors);
            listed.iter().filter(|&&from| from == block).count() == 1
        };
        let writes_register = |instruction: &Instruction| match *instruction {
            Instruction::Run(_) => true,
            Instruction::Copy { result, .. } | Instruction::Logic { result, .. } => {
                matches!(result, Mask::Exec | Mask::Name(_))
            }
        };
        let flaw = if !data.exit.successors().iter().all(is_listed) {
            "has a successor that does not list it once"
        } else if data.predecessors.iter().any(|&from| !linear.blocks.is_valid(from)) {
            "lists a predecessor that is no block"
        } else if data.phis.iter().any(|phi| phi.operands.len() != data.predecessors.len()) {
            "has a phi whose operands do not match its predecessors"
        } else if !data.instructions.iter().all(writes_register) {
            "writes a constant"
        } else if matches!(data.exit, Exit::Branch { divergent: true, .. }) {
            "branches divergently"
        } else {
            continue;
        };
        return Err(format!("{block} {flaw}"));
    }
    Ok(())
}
