//! A linked file as it lies in memory: sections, symbols and what the loader fills in.

use crate::placed::{PlacedObject, SLOTS, place_of_symbol, slot_of_symbol};
use crate::{Machine, Relocation, aarch64, field};
use anyhow::{Context, Result, bail, ensure};
use object::read::elf::{Dyn, ElfFile64, FileHeader, ProgramHeader, SectionHeader};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags,
    RelocationTarget, SymbolKind, elf,
};
use rustc_hash::FxHashMap as HashMap;
use std::ops::Range;

const WORD: usize = size_of::<u64>();
const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";

/// An allocated section that has bytes in the file.
pub struct Section<'data> {
    pub name: &'data [u8],
    pub address: u64,
    pub bytes: &'data [u8],
    pub executable: bool,
    pub writable: bool,
    /// Its `sh_type`.
    pub kind: u32,
}

impl Section<'_> {
    pub fn range(&self) -> Range<u64> {
        self.address..self.address + self.bytes.len() as u64
    }

    /// The address of each aligned word.
    pub fn word_addresses(&self) -> impl Iterator<Item = u64> + use<> {
        let range = self.range();
        let first = range.start.checked_next_multiple_of(WORD as u64);
        (first.unwrap_or(range.end)..range.end).step_by(WORD)
    }
}

/// A defined function symbol.
pub struct Symbol<'data> {
    pub name: &'data [u8],
    pub code: Range<u64>,
}

/// The symbol whose address the loader puts into a slot.
#[derive(Clone, Copy)]
pub struct Import<'data> {
    pub name: &'data [u8],
    /// This file's own definition, if it has one.
    pub definition: Option<u64>,
}

/// A linked program or shared object.
pub struct Image<'data> {
    pub(crate) file: ElfFile64<'data, LE>,
    machine: Machine,
    /// Where mapping symbols say that data lies among the code, sorted.
    data_in_code: Vec<Range<u64>>,
    sections: Vec<Section<'data>>,
    relative: HashMap<u64, u64>,
    imports: HashMap<u64, Import<'data>>,
    /// What the loader makes read-only once it has filled it in.
    relro: Range<u64>,
}

impl<'data> Image<'data> {
    /// Takes only a file for the processor whose files are rewritten.
    pub fn parse(data: &'data [u8]) -> Result<Self> {
        Self::parse_for(&[Machine::X86_64], data)
    }

    fn parse_for(machines: &[Machine], data: &'data [u8]) -> Result<Self> {
        let (file, machine) = open(machines, data)?;
        let mut image = Self {
            machine,
            data_in_code: Vec::new(),
            sections: read_sections(&file)?,
            relative: HashMap::default(),
            imports: HashMap::default(),
            relro: relro_of(&file).unwrap_or_default(),
            file,
        };
        image.read_relocations();
        image.read_mapping_symbols();
        Ok(image)
    }

    /// As [`parse`](Self::parse), but where the file has no section headers, each loaded segment
    /// stands in as a nameless section.
    pub fn parse_loaded(data: &'data [u8]) -> Result<Self> {
        Self::parse_loaded_for(&[Machine::X86_64], data)
    }

    /// The same for a file that may be for any of the `machines`.
    pub fn parse_loaded_for(machines: &[Machine], data: &'data [u8]) -> Result<Self> {
        let mut image = Self::parse_for(machines, data)?;
        if image.sections.is_empty() {
            image.sections = sections_from_segments(&image.file)?;
            // There the guard word of the canaries is an import.
            if image.machine == Machine::Aarch64 {
                image.imports = image.loaded_imports().collect();
            }
        }
        Ok(image)
    }

    pub fn of_object(object: &'data PlacedObject) -> Result<Self> {
        let file = ElfFile64::parse(&object.bytes[..]).context("corrupt ELF file")?;
        let import = |symbol: object::read::elf::ElfSymbol64<'data, '_, LE>| {
            let import = Import {
                name: symbol.name_bytes().unwrap_or_default(),
                definition: symbol.section_index().map(|_| symbol.address()),
            };
            [place_of_symbol, slot_of_symbol].map(|place| (place(symbol.index()), import))
        };
        let mut image = Self {
            machine: object.machine,
            data_in_code: Vec::new(),
            sections: read_sections(&file)?,
            relative: HashMap::default(),
            imports: file.symbols().flat_map(import).collect(),
            relro: SLOTS,
            file,
        };
        image.read_mapping_symbols();
        Ok(image)
    }

    #[inline]
    pub fn machine(&self) -> Machine {
        self.machine
    }

    pub fn is_object(&self) -> bool {
        self.file.elf_header().e_type(LE) == elf::ET_REL
    }

    /// Whether it is always loaded at the addresses that it was linked for.
    #[inline]
    pub fn is_fixed(&self) -> bool {
        self.file.elf_header().e_type(LE) == elf::ET_EXEC
    }

    pub fn has_section_headers(&self) -> bool {
        self.sections.iter().any(|section| !section.name.is_empty())
    }

    /// The headers, for what this type does not tell.
    pub fn file(&self) -> &ElfFile64<'data, LE> {
        &self.file
    }

    pub fn entry(&self) -> u64 {
        self.file.entry()
    }

    /// Sorted by address, and disjoint. There are none in a file without section headers.
    pub fn sections(&self) -> &[Section<'data>] {
        &self.sections
    }

    pub fn section_named(&self, name: &str) -> Option<&Section<'data>> {
        self.sections.iter().find(|s| s.name == name.as_bytes())
    }

    pub fn section_at(&self, address: u64) -> Option<&Section<'data>> {
        let after = self.sections.partition_point(|s| s.address <= address);
        self.sections[..after]
            .last()
            .filter(|section| section.range().contains(&address))
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.section_at(address).is_some_and(|it| it.executable)
    }

    /// Whether the assembler has marked this place in the code as data. Only arm64's does that.
    #[inline]
    pub fn is_marked_as_data(&self, address: u64) -> bool {
        let after = self.data_in_code.partition_point(|it| it.start <= address);
        self.data_in_code[..after]
            .last()
            .is_some_and(|it| it.contains(&address))
    }

    /// Whether the program cannot write these bytes once it has started.
    pub fn is_read_only(&self, address: u64, size: u64) -> bool {
        let holds = |range: &Range<u64>| range.contains(&address) && size <= range.end - address;
        match self.section_at(address) {
            Some(section) if !holds(&section.range()) => false,
            Some(section) if !section.writable => true,
            Some(_) if self.is_object() => self.wants_relro(address),
            _ => holds(&self.relro),
        }
    }

    /// Whether only the loader has reason to write there.
    pub fn wants_relro(&self, address: u64) -> bool {
        let name = self.section_at(address).map_or(&[][..], |it| it.name);
        name.starts_with(b".data.rel.ro") || name.starts_with(b".got")
    }

    /// The bytes from `address` to the end of its section.
    pub fn bytes_from(&self, address: u64) -> &'data [u8] {
        self.section_at(address).map_or(&[], |section| {
            &section.bytes[(address - section.address) as usize..]
        })
    }

    /// The bytes of `range`, if it lies within one executable section.
    pub fn code(&self, range: &Range<u64>) -> Option<&'data [u8]> {
        self.section_at(range.start).filter(|s| s.executable)?;
        let size = range.end.checked_sub(range.start)?;
        self.bytes_from(range.start).get(..size as usize)
    }

    /// The pointer at `address`, were the file loaded at the address that it was linked for.
    pub fn pointer_at(&self, address: u64) -> Option<u64> {
        if let Some(import) = self.imports.get(&address) {
            return import.definition;
        }
        self.relative.get(&address).copied().or_else(|| {
            let bytes = self.bytes_from(address).get(..WORD)?;
            Some(u64::from_le_bytes(field(bytes, 0)))
        })
    }

    pub fn import_at(&self, slot: u64) -> Option<Import<'data>> {
        self.imports.get(&slot).copied()
    }

    /// With their slots, in no order.
    pub fn imports(&self) -> impl Iterator<Item = (u64, Import<'data>)> {
        self.imports.iter().map(|(&slot, &import)| (slot, import))
    }

    /// The slots into which the loader puts the address of the symbol `name`.
    pub fn slots_of(&self, name: &str) -> Vec<u64> {
        let named = (self.imports.iter()).filter(|(_, import)| import.name == name.as_bytes());
        named.map(|(&slot, _)| slot).collect()
    }

    /// The constructors and destructors that the file's arrays name.
    pub fn constructors_and_destructors(&self) -> Vec<u64> {
        let is_array = |it: &&Section| matches!(it.kind, elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY);
        self.pointers_in(is_array).collect()
    }

    /// Every aligned word of data that looks like an address of code, sorted.
    pub fn code_pointers(&self) -> Vec<u64> {
        let mut pointers = Vec::from_iter(self.pointers_in_data().filter(|&it| self.is_code(it)));
        pointers.sort_unstable();
        pointers.dedup();
        pointers
    }

    /// Every aligned word of data that may be an address.
    pub fn pointers_in_data(&self) -> impl Iterator<Item = u64> {
        let holds_data = |it: &&Section| {
            let is_table = matches!(it.kind, elf::SHT_RELA | elf::SHT_DYNSYM);
            !is_table && (!it.executable || it.name.is_empty())
        };
        self.pointers_in(holds_data)
    }

    fn pointers_in(&self, is_wanted: fn(&&Section) -> bool) -> impl Iterator<Item = u64> {
        (self.sections.iter().filter(is_wanted))
            // What loads at any address has pointers only where the loader can write them.
            .filter(|section| section.writable || self.is_fixed() || self.is_object())
            .flat_map(Section::word_addresses)
            .filter_map(|address| self.pointer_at(address))
    }

    /// The values of the dynamic section's entries with this `tag`.
    pub fn dynamic_values(&self, tag: u32) -> impl Iterator<Item = u64> {
        let mut segments = self.file.elf_program_headers().iter();
        let entries = segments.find_map(|it| it.dynamic(LE, self.file.data()).ok()?);
        (entries.into_iter().flatten())
            .take_while(|it| it.tag32(LE) != Some(elf::DT_NULL))
            .filter(move |it| it.tag32(LE) == Some(tag))
            .map(|it| it.d_val(LE))
    }

    /// Those of the symbol table, then those of the dynamic one.
    pub fn function_symbols(&self) -> impl Iterator<Item = Symbol<'data>> {
        self.symbols_of(SymbolKind::Text)
    }

    /// LLVM gives no type to the symbol of a function's further part.
    pub fn untyped_symbols(&self) -> impl Iterator<Item = Symbol<'data>> {
        self.symbols_of(SymbolKind::Unknown)
    }

    fn symbols_of(&self, kind: SymbolKind) -> impl Iterator<Item = Symbol<'data>> {
        self.file
            .symbols()
            .chain(self.file.dynamic_symbols())
            .filter(move |symbol| symbol.kind() == kind && !symbol.is_undefined())
            .filter_map(|symbol| {
                Some(Symbol {
                    name: symbol.name_bytes().ok()?,
                    code: symbol.address()..symbol.address().checked_add(symbol.size())?,
                })
            })
    }

    fn read_mapping_symbols(&mut self) {
        if self.machine != Machine::Aarch64 {
            return;
        }
        let nameless = self
            .file
            .symbols()
            .filter(|it| it.size() == 0 && self.is_code(it.address()));
        let mut marks = Vec::from_iter(nameless.filter_map(|symbol| {
            // The mark of an empty section may have the address of the code after it.
            let home = self.file.section_by_index(symbol.section_index()?).ok()?;
            let is_data = aarch64::marks_data(symbol.name_bytes().ok()?)?;
            (home.kind() == object::SectionKind::Text).then_some((symbol.address(), !is_data))
        }));
        marks.sort_unstable();
        let ends = marks.iter().skip(1).map(|it| it.0).chain([u64::MAX]);
        let data = marks.iter().zip(ends).filter(|((_, is_code), _)| !is_code);
        self.data_in_code = data
            .filter_map(|(&(start, _), end)| {
                Some(start..end.min(self.section_at(start)?.range().end))
            })
            .collect();
    }

    fn read_relocations(&mut self) {
        let symbols = self.file.dynamic_symbol_table();
        for (slot, relocation) in self.file.dynamic_relocations().into_iter().flatten() {
            let addend = relocation.addend() as u64;
            if let RelocationTarget::Symbol(index) = relocation.target() {
                if let Some(symbol) = symbols.and_then(|table| table.symbol_by_index(index).ok()) {
                    let address = symbol.address().wrapping_add(addend);
                    let import = Import {
                        name: symbol.name_bytes().unwrap_or_default(),
                        definition: symbol.is_definition().then_some(address),
                    };
                    self.imports.insert(slot, import);
                }
            } else if matches!(relocation.flags(), RelocationFlags::Elf { r_type }
                if (self.machine.numbers().relocation)(r_type) == Relocation::Relative)
            {
                self.relative.insert(slot, addend);
            }
        }
    }
}

fn relro_of(file: &ElfFile64<LE>) -> Option<Range<u64>> {
    let mut segments = file.elf_program_headers().iter();
    let segment = segments.find(|it| it.p_type(LE) == elf::PT_GNU_RELRO)?;
    let start = segment.p_vaddr(LE);
    Some(start..start.checked_add(segment.p_memsz(LE))?)
}

fn open<'data>(machines: &[Machine], data: &'data [u8]) -> Result<(ElfFile64<'data, LE>, Machine)> {
    ensure!(
        !data.starts_with(ARCHIVE_MAGIC),
        "an archive, not a linked program or shared object"
    );
    ensure!(data.starts_with(&elf::ELFMAG), "not an ELF file");
    ensure!(
        data.len() >= size_of::<elf::FileHeader64<LE>>(),
        "truncated ELF file"
    );
    let names = || Vec::from_iter(machines.iter().map(|it| it.name())).join(" or ");
    let (header, machine) = elf::FileHeader64::<LE>::parse(data)
        .ok()
        .filter(|header| header.is_little_endian())
        .and_then(|header| Some((header, Machine::numbered(header.e_machine(LE))?)))
        .filter(|(_, machine)| machines.contains(machine))
        .with_context(|| format!("not an {} ELF file", names()))?;
    match header.e_type(LE) {
        elf::ET_EXEC | elf::ET_DYN => {}
        elf::ET_REL => bail!("a relocatable object, not a linked program or shared object"),
        _ => bail!("not a linked program or shared object"),
    }
    let file = ElfFile64::<LE>::parse(data).context("truncated or corrupt ELF file")?;
    ensure!(
        (file.elf_program_headers().iter()).all(|segment| segment.data(LE, data).is_ok()),
        "truncated or corrupt ELF file: a segment lies outside it"
    );
    Ok((file, machine))
}

fn read_sections<'data>(file: &ElfFile64<'data, LE>) -> Result<Vec<Section<'data>>> {
    let mut sections = Vec::new();
    for section in file.sections() {
        let header = section.elf_section_header();
        let has = |flag: u32| header.sh_flags(LE) & u64::from(flag) != 0;
        if !has(elf::SHF_ALLOC) || section.size() == 0 {
            continue;
        }
        if header.sh_type(LE) == elf::SHT_NOBITS {
            ensure!(
                !has(elf::SHF_EXECINSTR),
                "holds debugging information only, and no code"
            );
            continue;
        }
        ensure!(
            section.address().checked_add(section.size()).is_some(),
            "corrupt ELF file: a section lies outside the address space"
        );
        sections.push(Section {
            name: section.name_bytes().context("corrupt ELF file")?,
            address: section.address(),
            bytes: section.data().context("truncated or corrupt ELF file")?,
            executable: has(elf::SHF_EXECINSTR),
            writable: has(elf::SHF_WRITE),
            kind: header.sh_type(LE),
        });
    }
    sort_sections(file, sections)
}

fn sections_from_segments<'data>(file: &ElfFile64<'data, LE>) -> Result<Vec<Section<'data>>> {
    let mut sections = Vec::new();
    for segment in file.elf_program_headers() {
        let bytes = segment.data(LE, file.data()).unwrap_or_default();
        if segment.p_type(LE) != elf::PT_LOAD || bytes.is_empty() {
            continue;
        }
        let address = segment.p_vaddr(LE);
        ensure!(
            address.checked_add(bytes.len() as u64).is_some(),
            "corrupt ELF file: a segment lies outside the address space"
        );
        sections.push(Section {
            name: &[],
            address,
            bytes,
            executable: segment.p_flags(LE) & elf::PF_X != 0,
            writable: segment.p_flags(LE) & elf::PF_W != 0,
            kind: elf::SHT_PROGBITS,
        });
    }
    sort_sections(file, sections)
}

fn sort_sections<'data>(
    file: &ElfFile64<'data, LE>,
    mut sections: Vec<Section<'data>>,
) -> Result<Vec<Section<'data>>> {
    sections.sort_by_key(|section| section.address);
    let size: usize = sections.iter().map(|section| section.bytes.len()).sum();
    ensure!(
        size <= file.data().len() && sections.is_sorted_by(|a, b| a.range().end <= b.address),
        "corrupt ELF file: sections overlap"
    );
    Ok(sections)
}
