//! For a link that has both hardened and unhardened code: tells the two apart, and makes the object
//! that lists the symbols which they share.

use crate::Machine;
use crate::RowKind;
use crate::graph::{self, Node, symbol_node};
use crate::inputs::{self, Data, Input, Sections};
use crate::linkage::globals;
use anyhow::{Context, Result};
use object::read::elf::SectionHeader;
use object::{
    BinaryFormat, Endianness, FileFlags, LittleEndian as LE, SectionFlags, SectionKind,
    StringTable, elf, write,
};
use std::collections::BTreeSet;
use std::path::Path;

/// Whether this object or bitcode file, or some member of this archive, has a type graph.
pub fn has_type_graph(path: &Path) -> bool {
    inputs::find_map(path, |input, _| has_graph(&input).then_some(())).is_some()
}

fn has_graph(input: &Input) -> bool {
    match input {
        Input::Bitcode(bitcode) => bitcode.has(graph::SECTION),
        Input::Object(sections, data) => {
            let names = inputs::string_tables(sections, *data);
            let may_have = |names: &&[u8]| memchr::memmem::find(names, graph::SECTION).is_some();
            names.iter().any(may_have) && sections.section_by_name(LE, graph::SECTION).is_some()
        }
    }
}

/// The symbols that unhardened code in a link knows.
#[derive(Default)]
pub struct SharedSymbols(BTreeSet<Node>);

impl SharedSymbols {
    pub fn add(&mut self, name: &[u8]) {
        self.0.insert(symbol_node(name));
    }

    /// Adds the global symbols of an object, or of an archive's members. Those with a type graph
    /// count only if `all` says so. Tells whether some that count are bitcode, and so were not read.
    pub fn add_file(&mut self, path: &Path, all: bool) -> bool {
        let mut has_bitcode = false;
        inputs::find_map(path, |input, _| {
            match &input {
                _ if !all && has_graph(&input) => {}
                Input::Bitcode(_) => has_bitcode = true,
                Input::Object(sections, data) => _ = self.add_object(sections, *data),
            }
            None::<()>
        });
        has_bitcode
    }

    /// Adds the dynamic symbols of a shared library with a type graph, and of no other file.
    pub fn add_hardened_library(&mut self, path: &Path) {
        let names = inputs::symbols_of_library_with(path, graph::SECTION);
        names.iter().flatten().for_each(|name| self.add(name));
    }

    fn add_object<'data>(&mut self, sections: &Sections<'data>, data: Data<'data>) -> Option<()> {
        let table = sections.symbols(LE, data, elf::SHT_SYMTAB).ok()?;
        let strings = sections.section(table.string_section()).ok()?;
        let text = strings.data(LE, data).ok()?;
        globals(
            table.symbols(),
            StringTable::new(text, 0, text.len() as u64),
        )
        .for_each(|symbol| self.add(symbol.name));
        Some(())
    }

    /// An object with their rows of the type graph, if there are any. It changes none of the marks of
    /// the file that it is linked into. `processor` is named as in a triple.
    pub fn object(&self, processor: &str) -> Result<Option<Vec<u8>>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let machine =
            Machine::named(processor).with_context(|| format!("unknown processor {processor}"))?;
        let numbers = machine.numbers();
        let mut object =
            write::Object::new(BinaryFormat::Elf, numbers.architecture, Endianness::Little);
        // Without this, GNU's linkers do not take the flag that retains a section.
        object.flags = FileFlags::Elf {
            os_abi: elf::ELFOSABI_GNU,
            abi_version: 0,
            e_flags: 0,
        };
        let id = object.add_section(Vec::new(), graph::SECTION.into(), SectionKind::ReadOnlyData);
        let section = object.section_mut(id);
        let rows = graph::encode_rows(RowKind::Shares, &Vec::from_iter(self.0.iter().copied()));
        section.set_data(rows, graph::WORD as u64);
        section.flags = SectionFlags::Elf {
            sh_flags: (elf::SHF_ALLOC | elf::SHF_GNU_RETAIN).into(),
        };
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        // An object with no code may have every mark.
        object.add_elf_gnu_property_u32(numbers.marks, numbers.all_marks);
        Ok(Some(object.write()?))
    }
}
