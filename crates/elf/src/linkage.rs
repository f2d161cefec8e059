//! The names by which a file is joined to others: its global symbols, and the libraries that it needs.

use crate::{Image, Import};
use object::read::elf::{GnuHashTable, HashTable, ProgramHeader, Rela, Sym};
use object::{LittleEndian as LE, StringTable, elf, pod};

type Header = elf::FileHeader64<LE>;

pub struct GlobalSymbol<'data> {
    pub name: &'data [u8],
    pub is_defined: bool,
    /// Other modules can bind to this definition.
    pub is_exported: bool,
}

#[derive(Default)]
pub struct Linkage<'data> {
    /// The dynamic symbols, or the global ones of an object.
    pub symbols: Vec<GlobalSymbol<'data>>,
    pub soname: Option<&'data [u8]>,
    /// With the loader.
    pub needed: Vec<&'data [u8]>,
}

impl<'data> Linkage<'data> {
    /// Leaves out what is malformed. It needs no section headers.
    pub fn read(image: &Image<'data>) -> Self {
        let file = image.file();
        if image.is_object() {
            let table = file.elf_symbol_table();
            return Self {
                symbols: globals(table.symbols(), table.strings()).collect(),
                ..Self::default()
            };
        }
        let segments = file.elf_program_headers().iter();
        let text = image.table(elf::DT_STRTAB);
        let strings = StringTable::new(text, 0, text.len() as u64);
        let names = |tag| {
            image
                .dynamic_values(tag)
                .filter_map(|at| strings.get(at as u32).ok())
        };
        let loader = segments.filter_map(|segment| segment.interpreter(LE, file.data()).ok()?);
        let symbols = match image.has_section_headers() {
            true => file.elf_dynamic_symbol_table().symbols(),
            false => image.loaded_symbols(),
        };
        Self {
            symbols: globals(symbols, strings).collect(),
            soname: names(elf::DT_SONAME).next(),
            needed: names(elf::DT_NEEDED).chain(loader).collect(),
        }
    }
}

pub(crate) fn globals<'data>(
    symbols: &'data [elf::Sym64<LE>],
    strings: StringTable<'data>,
) -> impl Iterator<Item = GlobalSymbol<'data>> {
    (symbols.iter().filter(|symbol| !symbol.is_local())).filter_map(move |symbol| {
        let is_defined = !symbol.is_undefined(LE);
        let is_seen = matches!(
            symbol.st_visibility(),
            elf::STV_DEFAULT | elf::STV_PROTECTED
        );
        Some(GlobalSymbol {
            name: symbol.name(LE, strings).ok()?,
            is_defined,
            is_exported: is_defined && is_seen,
        })
    })
}

impl<'data> Image<'data> {
    /// The bytes from a table's start to the end of its section or segment.
    fn table(&self, tag: u32) -> &'data [u8] {
        (self.dynamic_values(tag).next()).map_or(&[], |address| self.bytes_from(address))
    }

    fn loaded_relocations(&self) -> impl Iterator<Item = &'data elf::Rela64<LE>> {
        let relocations = |(table, size)| -> Option<&'data [elf::Rela64<LE>]> {
            let bytes = self
                .table(table)
                .get(..self.dynamic_values(size).next()? as usize)?;
            pod::slice_from_all_bytes(bytes).ok()
        };
        let tables = [
            (elf::DT_RELA, elf::DT_RELASZ),
            (elf::DT_JMPREL, elf::DT_PLTRELSZ),
        ];
        tables.into_iter().filter_map(relocations).flatten()
    }

    /// With their slots, in a file without section headers.
    pub(crate) fn loaded_imports(&self) -> impl Iterator<Item = (u64, Import<'data>)> {
        let (symbols, text) = (self.loaded_symbols(), self.table(elf::DT_STRTAB));
        let strings = StringTable::new(text, 0, text.len() as u64);
        self.loaded_relocations().filter_map(move |relocation| {
            let symbol = symbols.get(relocation.symbol(LE, false)?.0)?;
            let address = symbol
                .st_value(LE)
                .wrapping_add_signed(relocation.r_addend(LE));
            let import = Import {
                name: symbol.name(LE, strings).ok()?,
                definition: symbol.is_definition(LE).then_some(address),
            };
            Some((relocation.r_offset(LE), import))
        })
    }

    /// No entry gives their number. GNU's hash table tells it only if the file exports something,
    /// but each import has a relocation.
    fn loaded_symbols(&self) -> &'data [elf::Sym64<LE>] {
        let plain = HashTable::<Header>::parse(LE, self.table(elf::DT_HASH)).ok();
        let gnu = GnuHashTable::<Header>::parse(LE, self.table(elf::DT_GNU_HASH)).ok();
        let hashed = (plain.map(|table| table.symbol_table_length()))
            .or_else(|| gnu?.symbol_table_length(LE));
        let relocated = self
            .loaded_relocations()
            .map(|relocation| relocation.r_sym(LE, false).saturating_add(1));
        let count = relocated.chain(hashed).max().unwrap_or(0);
        pod::slice_from_bytes(self.table(elf::DT_SYMTAB), count as usize).map_or(&[], |it| it.0)
    }
}
