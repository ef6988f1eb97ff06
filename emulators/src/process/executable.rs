//! Makes a static ELF executable of a stub.

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader};
use object::{Endianness, elf};
use phizz_platform::machine::stub::{FILE, START, STUB, Stub};
use phizz_platform::machine::{AddressSpace, PAGE};

pub fn of(stub: &Stub, space: AddressSpace) -> Vec<u8> {
    let segment = |p_type, p_flags, address, contents: usize| ProgramHeader {
        p_type,
        p_flags: elf::PF_R | p_flags,
        p_offset: PAGE as u64,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: contents as u64,
        p_memsz: PAGE as u64,
        p_align: PAGE as u64,
    };
    let segments = [
        segment(elf::PT_LOAD, elf::PF_X, STUB, PAGE),
        // It takes the first command, which maps the shared register file in its place.
        segment(elf::PT_LOAD, elf::PF_W, FILE, 0),
        // Without this, a 32-bit process could run its data.
        segment(elf::PT_GNU_STACK, elf::PF_W, 0, 0),
    ];
    let header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: stub.elf_machine,
        e_entry: START,
        e_flags: elf::FileFlags(stub.elf_flags),
    };
    let endianness = if space.is_big_endian { Endianness::Big } else { Endianness::Little };
    let encoder = Encoder::new(endianness, space.word_bytes == 8, header.e_machine);
    let (e_phoff, segment_num) = (encoder.file_header_size(), segments.len() as u32);
    let layout = FileHeaderLayout { e_phoff, segment_num, ..FileHeaderLayout::default() };
    let mut file = Vec::new();
    encoder.file_header(&mut file, &header, &layout).expect("there are few segments");
    segments.iter().for_each(|segment| encoder.program_header(&mut file, segment));
    file.resize(2 * PAGE, 0);
    file[PAGE..][..stub.code.len()].copy_from_slice(stub.code);
    file
}
