//! Finds the basic blocks in an x86-64 ELF file.
//!
//! A breakpoint in data, or inside an instruction, would change what the program does. So only the
//! functions that `.eh_frame` lists are decoded, and one that leaves any doubt gets no blocks.

use std::ops::Range;

use gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{Architecture, Object, ObjectSection, elf};

pub const PAGE_BYTES: usize = 4096;

/// The pages of an executable segment that hold functions.
pub struct Code<'a> {
    pub address: usize,
    /// Short of a whole page only at the end of the file.
    pub bytes: &'a [u8],
    /// The offset of each block in `bytes`, in order.
    pub starts: Vec<u32>,
}

pub fn find(bytes: &[u8]) -> Result<Vec<Code<'_>>, Box<dyn std::error::Error>> {
    let file = ElfFile64::<object::LittleEndian>::parse(bytes)?;
    let (endian, headers) = (file.endian(), file.elf_program_headers());
    let dynamic = headers.iter().find_map(|it| it.dynamic(endian, bytes).ok()?).unwrap_or_default();
    if file.architecture() != Architecture::X86_64 {
        return Err("it is not for x86-64".into());
    } else if dynamic.iter().any(|it| it.d_tag(endian) == elf::DT_TEXTREL) {
        return Err("its code is changed as it is loaded".into());
    }
    let (functions, mut found) = (functions(&file)?, Vec::new());
    for header in headers.iter().filter(|it| {
        it.p_type(endian) == elf::PT_LOAD && it.p_flags(endian) == elf::PF_R | elf::PF_X
    }) {
        let [start, offset, size] =
            [header.p_vaddr(endian), header.p_offset(endian), header.p_filesz(endian)]
                .map(|it| it as usize);
        let inside = Vec::from_iter(
            functions.iter().filter(|it| start <= it.start && it.end <= start + size),
        );
        let (Some(first), Some(last)) = (inside.first(), inside.last()) else { continue };
        let (address, end) =
            (first.start - first.start % PAGE_BYTES, last.end.next_multiple_of(PAGE_BYTES));
        let pages = bytes.get(offset + address - start..bytes.len().min(offset + end - start));
        let pages = pages
            .filter(|it| u32::try_from(it.len()).is_ok())
            .ok_or("a segment is out of bounds")?;
        let mut sweep = Sweep::new(pages);
        inside.iter().for_each(|it| _ = sweep.function(it.start - address..it.end - address));
        found.push(Code { address, bytes: pages, starts: sweep.starts });
    }
    Ok(found)
}

/// Their addresses, in order. None overlaps the next.
fn functions(
    file: &ElfFile64<object::LittleEndian>,
) -> Result<Vec<Range<usize>>, Box<dyn std::error::Error>> {
    let section = file.section_by_name(".eh_frame").ok_or("it has no unwind tables")?;
    let (frames, bases) = (
        EhFrame::new(section.data()?, LittleEndian),
        BaseAddresses::default().set_eh_frame(section.address()),
    );
    let (mut entries, mut functions) = (frames.entries(&bases), Vec::new());
    while let Some(entry) = entries.next()? {
        if let CieOrFde::Fde(partial) = entry {
            let function = partial.parse(EhFrame::cie_from_offset)?;
            functions.push(function.initial_address() as usize..function.end_address() as usize);
        }
    }
    functions.sort_unstable_by_key(|it| it.start);
    functions.dedup_by(|next, kept| next.start < kept.end);
    Ok(functions)
}

struct Sweep<'a> {
    decoder: Decoder<'a>,
    /// For each byte of the current function.
    is_instruction: Vec<bool>,
    /// Where blocks start in the current function, in no order.
    candidates: Vec<usize>,
    starts: Vec<u32>,
}

impl<'a> Sweep<'a> {
    fn new(code: &'a [u8]) -> Sweep<'a> {
        let decoder = Decoder::new(64, code, DecoderOptions::NONE);
        Sweep { decoder, is_instruction: Vec::new(), candidates: Vec::new(), starts: Vec::new() }
    }

    /// A block starts at the entry, at the target of a branch, and after a branch or a return.
    fn function(&mut self, range: Range<usize>) -> Option<()> {
        self.decoder.set_position(range.start).ok()?;
        self.decoder.set_ip(range.start as u64);
        self.is_instruction.clear();
        self.is_instruction.resize(range.len(), false);
        self.candidates.clear();
        let (mut instruction, mut is_first) = (Instruction::default(), true);
        while self.decoder.position() < range.end {
            let offset = self.decoder.position() - range.start;
            self.decoder.decode_out(&mut instruction);
            let mnemonic = instruction.mnemonic();
            // An address inside the function may be that of data.
            let is_addressed = instruction.memory_base() == Register::RIP
                && (range.start + 1..range.end)
                    .contains(&(instruction.memory_displacement64() as usize));
            if mnemonic == Mnemonic::INVALID || is_addressed || self.decoder.position() > range.end
            {
                return None;
            } else if mnemonic == Mnemonic::Int3 {
                is_first = true;
                continue;
            }
            self.is_instruction[offset] = true;
            if is_first && mnemonic != Mnemonic::Nop {
                self.candidates.push(offset);
                is_first = false;
            }
            if instruction.op0_kind() == OpKind::NearBranch64 && mnemonic != Mnemonic::Call {
                let target = instruction.near_branch64() as usize;
                self.candidates.extend(range.contains(&target).then(|| target - range.start));
                is_first = true;
            }
            is_first |= matches!(mnemonic, Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2);
        }
        self.candidates.iter().all(|&offset| self.is_instruction[offset]).then_some(())?;
        self.candidates.sort_unstable();
        self.candidates.dedup();
        self.starts.extend(self.candidates.iter().map(|offset| (range.start + offset) as u32));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starts(code: &[u8]) -> Vec<u32> {
        let mut sweep = Sweep::new(code);
        sweep.function(0..code.len());
        sweep.starts
    }

    #[test]
    fn blocks_start_at_targets_and_after_branches_and_padding() {
        // test edi, edi; je 6; inc eax; 6: ret; nop; int3; inc eax; ret
        let code = [0x85, 0xff, 0x74, 2, 0xff, 0xc0, 0xc3, 0x90, 0xcc, 0xff, 0xc0, 0xc3];
        assert_eq!(starts(&code), [0, 4, 6, 9]);
    }

    #[test]
    fn a_function_that_may_hold_data_has_no_blocks() {
        let branches_into_an_instruction = [0x74, 1, 0xff, 0xc0, 0xc3];
        let reads_its_own_bytes = [0x8b, 0x05, 1, 0, 0, 0, 0xc3, 0xff, 0xc0, 0xff, 0xc0];
        let (is_invalid, is_cut_short) = ([0xc3, 0x06, 0xc3], [0xc3, 0xb8, 1]);
        for code in
            [&branches_into_an_instruction[..], &reads_its_own_bytes, &is_invalid, &is_cut_short]
        {
            assert_eq!(starts(code), [], "{code:x?}");
        }
    }
}
