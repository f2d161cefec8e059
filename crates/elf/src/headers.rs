//! What a file's headers ask of the loader. They are read for any machine, and without the rest of the file.

use crate::{Machine, notes, x86_64};
use anyhow::{Context, Result, bail, ensure};
use object::read::elf::{Dyn, FileHeader, NoteIterator, ProgramHeader, SectionHeader};
use object::{Endianness, FileKind, ReadRef, elf};
use std::ffi::CStr;
use std::ops::Range;

const CORRUPT: &str = "truncated or corrupt ELF file";
/// No list of folders is longer, in bytes.
const LONGEST_STRING: u64 = 1 << 16;
const LIBRARY_TAGS: [u32; 5] = [
    elf::DT_NEEDED,
    elf::DT_FILTER,
    elf::DT_AUXILIARY,
    elf::DT_AUDIT,
    elf::DT_DEPAUDIT,
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    FixedProgram,
    PositionIndependentProgram,
    SharedObject,
    /// Not linked yet.
    Object,
    /// A core dump, debugging information, or data in the form of ELF.
    #[default]
    NoCode,
}

#[derive(Clone, Debug, Default)]
pub struct Headers {
    pub kind: Kind,
    /// Its processor, if Hauberk knows that, and the code has 64-bit pointers.
    pub machine: Option<Machine>,
    /// The processor whose marks, the two below, it may have.
    pub marks_of: Option<Machine>,
    /// A program that needs no dynamic loader.
    pub is_static: bool,
    /// Some data becomes read-only after relocation.
    pub relro: bool,
    /// The slots that the PLT jumps through stay writable.
    pub writable_plt_slots: bool,
    pub executable_stack: bool,
    pub writable_code: bool,
    /// The loader writes to the code, to relocate it.
    pub text_relocations: bool,
    /// Marked as fit for shadow stacks: SHSTK, or GCS.
    pub shadow_stack: bool,
    /// Marked as fit for indirect branch tracking: IBT, or BTI.
    pub branch_tracking: bool,
    /// Each entry of `DT_RPATH` and `DT_RUNPATH`, and each library that is named by a path.
    pub search_paths: Vec<Vec<u8>>,
    pub loader: Option<Vec<u8>>,
}

impl Headers {
    pub fn read<'data>(data: impl ReadRef<'data>) -> Result<Self> {
        let magic = data.read_bytes_at(0, elf::ELFMAG.len() as u64);
        ensure!(magic == Ok(&elf::ELFMAG), "not an ELF file");
        match FileKind::parse(data) {
            Ok(FileKind::Elf32) => Reader::<elf::FileHeader32<_>, _>::new(data)?.read(),
            Ok(FileKind::Elf64) => Reader::<elf::FileHeader64<_>, _>::new(data)?.read(),
            _ => bail!(CORRUPT),
        }
    }
}

struct Reader<'data, Elf: FileHeader, R> {
    data: R,
    header: &'data Elf,
    endian: Endianness,
    segments: &'data [Elf::ProgramHeader],
    sections: &'data [Elf::SectionHeader],
}

impl<'data, Elf: FileHeader<Endian = Endianness>, R: ReadRef<'data>> Reader<'data, Elf, R> {
    fn new(data: R) -> Result<Self> {
        let header = Elf::parse(data).context(CORRUPT)?;
        let endian = header.endian().context(CORRUPT)?;
        Ok(Self {
            data,
            header,
            endian,
            segments: header.program_headers(endian, data).context(CORRUPT)?,
            sections: header.section_headers(endian, data).context(CORRUPT)?,
        })
    }

    fn read(&self) -> Result<Headers> {
        let machine = self.header.e_machine(self.endian);
        let mut headers = Headers {
            machine: Machine::numbered(machine)
                .filter(|_| self.header.is_class_64() && self.header.is_little_endian()),
            marks_of: Machine::numbered(machine)
                .or((machine == x86_64::OLDER_MACHINE).then_some(Machine::X86_64)),
            ..Headers::default()
        };
        match self.header.e_type(self.endian) {
            _ if machine == elf::EM_NONE || self.is_debugging_information() => {}
            elf::ET_REL => self.read_object(&mut headers)?,
            elf::ET_EXEC | elf::ET_DYN => self.read_linked(&mut headers)?,
            _ => {}
        }
        Ok(headers)
    }

    fn section_has(&self, section: &Elf::SectionHeader, flags: u32) -> bool {
        section.sh_flags(self.endian).into() & u64::from(flags) == flags.into()
    }

    fn is_debugging_information(&self) -> bool {
        let mut code = (self.sections.iter())
            .filter(|section| self.section_has(section, elf::SHF_ALLOC | elf::SHF_EXECINSTR))
            .peekable();
        code.peek().is_some() && code.all(|it| it.sh_type(self.endian) == elf::SHT_NOBITS)
    }

    fn section_named(&self, name: &str) -> Option<&'data Elf::SectionHeader> {
        let table = self.header.sections(self.endian, self.data).ok()?;
        Some(table.section_by_name(self.endian, name.as_bytes())?.1)
    }

    fn segments_of(&self, kind: u32) -> impl Iterator<Item = &'data Elf::ProgramHeader> {
        (self.segments.iter()).filter(move |segment| segment.p_type(self.endian) == kind)
    }

    fn read_object(&self, headers: &mut Headers) -> Result<()> {
        headers.kind = Kind::Object;
        headers.executable_stack = (self.section_named(".note.GNU-stack"))
            .is_none_or(|note| self.section_has(note, elf::SHF_EXECINSTR));
        headers.writable_code = (self.sections.iter())
            .any(|section| self.section_has(section, elf::SHF_WRITE | elf::SHF_EXECINSTR));
        if let Some(section) = self.section_named(".note.gnu.property") {
            let bytes = section.data(self.endian, self.data)?;
            self.read_marks(bytes, section.sh_addralign(self.endian).into(), headers);
        }
        Ok(())
    }

    fn read_linked(&self, headers: &mut Headers) -> Result<()> {
        let endian = self.endian;
        let size = self.data.len().unwrap_or(0);
        let lies_within = |segment: &Elf::ProgramHeader| {
            let (offset, length) = segment.file_range(endian);
            length == 0 || offset.checked_add(length).is_some_and(|end| end <= size)
        };
        ensure!(
            self.segments.iter().all(lies_within),
            "{CORRUPT}: a segment lies outside it"
        );
        let dynamic = (self.segments_of(elf::PT_DYNAMIC).next())
            .map(|segment| segment.dynamic(endian, self.data))
            .transpose()
            .context("bad dynamic section")?;
        let entries = dynamic.flatten().unwrap_or_default().iter();
        let entries = entries.take_while(|entry| entry.tag32(endian) != Some(elf::DT_NULL));
        let values = |tag| {
            let tagged = (entries.clone()).filter(move |entry| entry.tag32(endian) == Some(tag));
            tagged.map(move |entry| -> u64 { entry.d_val(endian).into() })
        };
        let has = |tag| values(tag).next().is_some();
        let flag = |tag, bit: u32| values(tag).any(|flags| flags & u64::from(bit) != 0);

        headers.kind = if self.header.e_type(endian) == elf::ET_EXEC {
            Kind::FixedProgram
        } else if flag(elf::DT_FLAGS_1, elf::DF_1_PIE) || has(elf::DT_DEBUG) {
            Kind::PositionIndependentProgram
        } else {
            Kind::SharedObject
        };
        headers.is_static =
            headers.kind != Kind::SharedObject && self.segments_of(elf::PT_INTERP).count() == 0;

        let relro = self.segments_of(elf::PT_GNU_RELRO).next().map(|segment| {
            let start: u64 = segment.p_vaddr(endian).into();
            start..start.saturating_add(segment.p_memsz(endian).into())
        });
        headers.relro = relro.is_some();
        headers.writable_plt_slots = if headers.is_static {
            self.has_slots_outside(relro)
        } else {
            let binds_now = flag(elf::DT_FLAGS, elf::DF_BIND_NOW)
                || flag(elf::DT_FLAGS_1, elf::DF_1_NOW)
                || has(elf::DT_BIND_NOW);
            !binds_now && values(elf::DT_PLTRELSZ).any(|size| size > 0)
        };

        let allows = |segment: &Elf::ProgramHeader, flags| segment.p_flags(endian) & flags == flags;
        let stack = self.segments_of(elf::PT_GNU_STACK).last();
        headers.executable_stack = stack.is_none_or(|stack| allows(stack, elf::PF_X));
        headers.writable_code =
            (self.segments_of(elf::PT_LOAD)).any(|load| allows(load, elf::PF_W | elf::PF_X));
        headers.text_relocations = has(elf::DT_TEXTREL) || flag(elf::DT_FLAGS, elf::DF_TEXTREL);
        for segment in self.segments_of(elf::PT_NOTE) {
            let bytes = segment.data(endian, self.data).unwrap_or_default();
            self.read_marks(bytes, segment.p_align(endian).into(), headers);
        }

        let table = values(elf::DT_STRTAB).next().unwrap_or(0);
        let mut room = LONGEST_STRING;
        let mut string = |offset: u64| {
            let text = self.string_at(table.wrapping_add(offset))?;
            room = (room.checked_sub(text.len() as u64 + 1)).context("bad dynamic section")?;
            anyhow::Ok(text)
        };
        for offset in values(elf::DT_RPATH).chain(values(elf::DT_RUNPATH)) {
            // The loader ignores an empty list, but takes an empty entry for the current folder.
            let list = Some(string(offset)?).filter(|list| !list.is_empty());
            let folders = list.iter().flat_map(|list| list.split(|&it| it == b':'));
            headers.search_paths.extend(folders.map(Vec::from));
        }
        for offset in LIBRARY_TAGS.into_iter().flat_map(values) {
            let names = string(offset)?.split(|&it| it == b':');
            headers
                .search_paths
                .extend(names.filter(|it| it.contains(&b'/')).map(Vec::from));
        }
        let loader = |segment: &Elf::ProgramHeader| segment.interpreter(endian, self.data).ok()?;
        headers.loader = self.segments.iter().find_map(loader).map(Vec::from);
        Ok(())
    }

    /// Nothing binds lazily in a static program, but the slots of ifuncs may lie outside RELRO.
    fn has_slots_outside(&self, relro: Option<Range<u64>>) -> bool {
        self.section_named(".got.plt").is_some_and(|slots| {
            let start: u64 = slots.sh_addr(self.endian).into();
            let end = start.wrapping_add(slots.sh_size(self.endian).into());
            start < end && !relro.is_some_and(|relro| relro.contains(&(end - 1)))
        })
    }

    /// patchelf may leave a string across two segments, so only the end of the file bounds it.
    fn string_at(&self, address: u64) -> Result<&'data [u8]> {
        let read = |load: &Elf::ProgramHeader| {
            let (offset, size) = load.file_range(self.endian);
            let distance = address.checked_sub(load.p_vaddr(self.endian).into())?;
            let start = (distance < size).then(|| offset + distance)?;
            let end = self.data.len().ok()?.min(start + LONGEST_STRING);
            // A reader of files gives up its own search after 4096 bytes.
            let search = |()| {
                let bytes = self.data.read_bytes_at(start, end - start).ok()?;
                Some(CStr::from_bytes_until_nul(bytes).ok()?.to_bytes())
            };
            (self.data.read_bytes_at_until(start..end, 0)).map_or_else(search, Some)
        };
        (self.segments_of(elf::PT_LOAD).find_map(read)).context("bad dynamic section")
    }

    fn read_marks(&self, bytes: &[u8], alignment: u64, headers: &mut Headers) {
        let Some(numbers) = headers.marks_of.map(Machine::numbers) else {
            return;
        };
        let lists = notes(self.endian, bytes, alignment)
            .filter(|it| it.name == elf::ELF_NOTE_GNU && it.kind == elf::NT_GNU_PROPERTY_TYPE_0);
        for list in lists {
            // `object` gives the properties only of a note that it has read itself.
            let notes = NoteIterator::<Elf>::new(self.endian, Default::default(), list.whole);
            let notes = notes.into_iter().flatten().map_while(Result::ok);
            let properties = notes.filter_map(|note| note.gnu_properties(self.endian));
            for property in properties.flat_map(|list| list.map_while(Result::ok)) {
                if property.pr_type() == numbers.marks {
                    let features = property.data_u32(self.endian).unwrap_or(0);
                    headers.shadow_stack = features & numbers.shadow_stack != 0;
                    headers.branch_tracking = features & numbers.branch_tracking != 0;
                }
            }
        }
    }
}
