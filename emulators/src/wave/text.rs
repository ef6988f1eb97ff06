//! Instructions in LLVM's syntax, for messages and for comparing the decoder with LLVM's.

use std::fmt::{self, Display, Formatter};

use super::Aperture;
use super::atomic::{AtomicInstruction, Update};
use super::instruction::{
    Encoding, Instruction, Kind, MemoryInstruction, ScalarInstruction, ScalarLoad, Segment, Source,
    VectorInstruction,
};
use super::mode::ModeField;
use super::operand::{EXEC, INLINE_FLOATS, M0, Operand, Part, Registers, Type, VCC};
use super::vector::Implicit;

impl Display for Instruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.kind {
            Kind::Scalar(instruction) => instruction.fmt(out),
            Kind::Vector(instruction) => instruction.fmt(out),
            Kind::Access(instruction) => instruction.fmt(out),
            Kind::Pair(halves, stride) => pair(out, halves, *stride),
            Kind::Atomic(instruction) => instruction.fmt(out),
            Kind::Invalidate(cache) => write!(out, "buffer_{cache}_inv"),
            Kind::ScalarLoad(instruction) => instruction.fmt(out),
            Kind::Branch(condition, distance) => write!(out, "s_{condition} {}", *distance as u16),
            Kind::GetMode(field, to) => write!(out, "s_getreg_b32 {to}, {field}"),
            Kind::SetMode(name @ ("round_mode" | "denorm_mode"), _, from) => {
                write!(out, "s_{name} {from}")
            }
            Kind::SetMode(name, field, from) => write!(out, "s_{name} {field}, {from}"),
            Kind::Hint(name) | Kind::Wait(name, _) => write!(out, "s_{name}"),
            Kind::Trap(name) => out.write_str(name),
            Kind::End => out.write_str("s_endpgm"),
        }
    }
}

impl Display for ModeField {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "hwreg(HW_REG_MODE, {}, {})", self.start, self.width)
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (file, Registers { first, words }) = match *self {
            Operand::Scalar(registers) => ('s', registers),
            Operand::Vector(registers) => ('v', registers),
            Operand::Null => return out.write_str("null"),
            Operand::Inline { code: code @ 240.., .. } => {
                return write!(out, "{:?}", INLINE_FLOATS[usize::from(code) - 240]);
            }
            Operand::Inline { bits, .. } => return write!(out, "{}", bits as i32),
            Operand::Literal(bits) if bits as u32 == 0 => return write!(out, "{:#x}", bits >> 32),
            Operand::Literal(bits) => return write!(out, "{:#x}", bits as u32),
            Operand::Base(Aperture::Local) => return out.write_str("src_shared_base"),
            Operand::Base(Aperture::Private) => return out.write_str("src_private_base"),
            Operand::Scc => return out.write_str("src_scc"),
        };
        let half = if words == 2 { "" } else { ["_lo", "_hi"][usize::from(first & 1)] };
        match (file, u32::from(first & !1), words) {
            ('s', VCC, _) => write!(out, "vcc{half}"),
            ('s', EXEC, _) => write!(out, "exec{half}"),
            ('s', M0, _) => out.write_str("m0"),
            (_, _, 1) => write!(out, "{file}{first}"),
            _ => write!(out, "{file}[{first}:{}]", first + (words - 1)),
        }
    }
}

fn list(out: &mut Formatter, operands: impl IntoIterator<Item = String>) -> fmt::Result {
    let operands: Vec<String> = operands.into_iter().collect();
    write!(out, " {}", operands.join(", "))
}

impl Display for ScalarInstruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "s_{}", self.opcode.name.concat())?;
        let destination = self.opcode.result.map(|_| self.destination);
        if let Some(immediate) = self.immediate {
            return write!(out, " {}, {immediate:#x}", destination.unwrap_or(self.sources[0]));
        }
        let sources = &self.sources[..self.opcode.sources.len()];
        list(out, destination.iter().chain(sources).map(Operand::to_string))
    }
}

impl Display for Source {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let bar = if self.is_absolute { "|" } else { "" };
        let text = format!("{bar}{}{bar}", self.operand);
        let is_number = matches!(self.operand, Operand::Inline { .. } | Operand::Literal(_));
        let text = match (self.is_negated, is_number && !self.is_absolute) {
            (true, true) => format!("neg({text})"),
            (true, false) => format!("-{text}"),
            (false, _) => text,
        };
        if self.part.is_signed { write!(out, "sext({text})") } else { out.write_str(&text) }
    }
}

impl Display for Part {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.width {
            8 => write!(out, "BYTE_{}", self.start / 8),
            16 => write!(out, "WORD_{}", self.start / 16),
            _ => out.write_str("DWORD"),
        }
    }
}

impl Display for VectorInstruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let suffix = if self.encoding == Encoding::Sdwa { "_sdwa" } else { "" };
        write!(out, "v_{}{suffix}", self.opcode.name.concat())?;
        let count =
            if self.implicit == Implicit::Destination { 2 } else { self.opcode.sources.len() };
        let mut sources = self.sources[..count].to_vec();
        if self.encoding == Encoding::Packed {
            sources.iter_mut().for_each(|source| source.is_negated = false);
        }
        let is_implicit = self.opcode.name[0] == "cmpx_";
        let results =
            Some(self.destination).filter(|_| !is_implicit).into_iter().chain(self.carries);
        let results = results.map(|operand| operand.to_string());
        list(out, results.chain(sources.iter().map(Source::to_string)))?;
        let parts = sources.iter().map(|source| source.part);
        let halves: Vec<u8> =
            parts.clone().chain([self.part]).map(|part| part.start / 16).collect();
        if self.encoding == Encoding::Long && halves.contains(&1) {
            write!(out, " op_sel:{halves:?}")?;
        }
        if matches!(self.encoding, Encoding::Packed | Encoding::Mixed) {
            self.packed_modifiers(out)?;
        }
        if self.clamps {
            out.write_str(" clamp")?;
        }
        out.write_str(["", " mul:2", " mul:4", " div:2"][usize::from(self.scale)])?;
        if self.encoding != Encoding::Sdwa {
            return Ok(());
        }
        if self.opcode.result != Type::Mask {
            let unused = if self.part.is_signed { "SEXT" } else { "PAD" };
            let unused = if self.preserves { "PRESERVE" } else { unused };
            write!(out, " dst_sel:{} dst_unused:UNUSED_{unused}", self.part)?;
        }
        (0..2).zip(parts).try_for_each(|(index, part)| write!(out, " src{index}_sel:{part}"))
    }
}

impl VectorInstruction {
    fn packed_modifiers(&self, out: &mut Formatter) -> fmt::Result {
        let is_packed = self.encoding == Encoding::Packed;
        let mut modifier = |name, default, flag: &dyn Fn(&Source) -> bool| {
            let sources = &self.sources[..self.opcode.sources.len()];
            let flags = Vec::from_iter(sources.iter().map(|source| u8::from(flag(source))));
            match flags.iter().all(|&flag| flag == u8::from(default)) {
                true => Ok(()),
                false => write!(out, " {name}:{flags:?}"),
            }
        };
        modifier("op_sel", false, &|source| source.part.start != 0)?;
        modifier("op_sel_hi", is_packed, &|source| source.upper.is_high)?;
        modifier("neg_lo", false, &|source| is_packed && source.is_negated)?;
        modifier("neg_hi", false, &|source| is_packed && source.upper.is_negated)
    }
}

/// The registers from the first of one range to the last of the next.
fn joined([first, last]: [Registers; 2]) -> Registers {
    Registers { words: last.first - first.first + last.words, ..first }
}

fn pair(out: &mut Formatter, halves: &[MemoryInstruction; 2], stride: u16) -> fmt::Result {
    let (access, data) = (MemoryInstruction { offset: 0, ..halves[0] }, halves.map(|it| it.data));
    match access.is_store {
        true => access.write(out, None, &data)?,
        false => access.write(out, Some(joined(data)), &[])?,
    }
    let mut offsets = halves.iter().map(|it| it.offset / i32::from(stride)).enumerate();
    offsets
        .try_for_each(|it| if it.1 == 0 { Ok(()) } else { write!(out, " offset{}:{}", it.0, it.1) })
}

impl Display for AtomicInstruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let AtomicInstruction { access, update, operand, expected } = *self;
        let sources = match (update, access.segment) {
            (Update::CompareSwap, Segment::Local) => vec![expected, operand],
            _ => vec![joined([operand, expected])],
        };
        access.write(out, (!access.is_store).then_some(access.data), &sources)
    }
}

impl Display for MemoryInstruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.is_store && self.segment != Segment::Buffer {
            true => self.write(out, None, &[self.data]),
            false => self.write(out, Some(self.data), &[]),
        }
    }
}

impl MemoryInstruction {
    /// With these registers before and after its address.
    fn write(
        &self,
        out: &mut Formatter,
        before: Option<Registers>,
        after: &[Registers],
    ) -> fmt::Result {
        write!(out, "{}_{}", self.segment, self.name)?;
        let or_off = |operand| match operand {
            Operand::Null => "off".into(),
            operand => operand.to_string(),
        };
        let operands = (before.map(Operand::Vector).into_iter().chain([self.index]))
            .chain(after.iter().copied().map(Operand::Vector));
        let mut operands = Vec::from_iter(operands.map(or_off));
        match self.segment {
            Segment::Flat | Segment::Local => {}
            Segment::Buffer => operands.extend([self.descriptor, self.base].map(|o| o.to_string())),
            Segment::Scratch | Segment::Global => operands.push(or_off(self.base)),
        }
        list(out, operands)?;
        if self.segment == Segment::Buffer && self.index != Operand::Null {
            out.write_str(" offen")?;
        }
        if self.offset == 0 { Ok(()) } else { write!(out, " offset:{}", self.offset) }
    }
}

impl Display for ScalarLoad {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let count = if self.data.words > 1 { format!("x{}", self.data.words) } else { "".into() };
        write!(out, "s_load_dword{count} {}, {}, ", Operand::Scalar(self.data), self.base)?;
        match (self.index, self.offset) {
            (index, 0) => write!(out, "{index}"),
            (Operand::Null, offset) => write!(out, "{offset}"),
            (index, offset) => write!(out, "{index} offset:{offset}"),
        }
    }
}
