//! Looks into the inputs of a link. It reads little of each, and leaves what it cannot read for the
//! linker to report.

use memchr::memmem;
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile64, FileHeader, SectionHeader, SectionTable};
use object::{LittleEndian as LE, Object, ObjectSymbol, ReadCache, ReadCacheRange, ReadRef, elf};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

pub(crate) type Data<'data> = ReadCacheRange<'data, File>;
pub(crate) type Sections<'data> = SectionTable<'data, elf::FileHeader64<LE>, Data<'data>>;

/// Code that a link copies into its output.
pub(crate) enum Input<'data> {
    Object(Sections<'data>, Data<'data>),
    Bitcode(Bitcode<'data>),
}

pub(crate) struct Bitcode<'data>(&'data [u8]);

impl Bitcode<'_> {
    /// Whether it names this symbol or section. Its table of strings is plain text.
    pub fn has(&self, name: &[u8]) -> bool {
        memmem::find(self.0, name).is_some()
    }
}

impl<'data> Input<'data> {
    fn parse(data: Data<'data>) -> Option<Self> {
        if data.read_bytes_at(0, BITCODE_MAGIC.len() as u64) == Ok(BITCODE_MAGIC) {
            let bytes = data.read_bytes_at(0, data.len().ok()?).ok()?;
            return Some(Self::Bitcode(Bitcode(bytes)));
        }
        let header = elf::FileHeader64::<LE>::parse(data).ok()?;
        let is_object = header.e_type(LE) == elf::ET_REL;
        Some(Self::Object(
            is_object.then(|| header.sections(LE, data))?.ok()?,
            data,
        ))
    }
}

/// Shows the file at `path` to `visit`, or each member of it with its name, until that gives a result.
pub(crate) fn find_map<T>(
    path: &Path,
    mut visit: impl FnMut(Input, Option<&Path>) -> Option<T>,
) -> Option<T> {
    let file = &open(path)?;
    let Ok(archive) = ArchiveFile::parse(file) else {
        return visit(Input::parse(whole(file)?)?, None);
    };
    archive.members().map_while(Result::ok).find_map(|member| {
        let name = Path::new(OsStr::from_bytes(member.name()));
        if member.is_thin() {
            let file = &open(&path.with_file_name(name))?;
            visit(Input::parse(whole(file)?)?, Some(name))
        } else {
            let (offset, size) = member.file_range();
            visit(Input::parse(file.range(offset, size))?, Some(name))
        }
    })
}

/// Whether an archive's index has this symbol, or a shared library exports it.
pub fn library_defines(path: &Path, name: &str) -> bool {
    let search = || {
        let file = &open(path)?;
        if let Ok(archive) = ArchiveFile::parse(file) {
            let mut symbols = archive.symbols().ok()??.map_while(Result::ok);
            return Some(symbols.any(|it| it.name() == name.as_bytes()));
        }
        let library = ElfFile64::<LE, _>::parse(file).ok()?;
        let mut defined = library.dynamic_symbols().filter(|it| it.is_definition());
        Some(defined.any(|it| it.name() == Ok(name)))
    };
    search().unwrap_or(false)
}

/// The dynamic symbols of a shared library that has this section. Any other file has none.
pub(crate) fn symbols_of_library_with(path: &Path, section: &[u8]) -> Option<Vec<Vec<u8>>> {
    let file = &open(path)?;
    let library = ElfFile64::<LE, _>::parse(file).ok()?;
    library.section_by_name_bytes(section)?;
    let names = library.dynamic_symbols().flat_map(|it| it.name_bytes());
    Some(names.map(Vec::from).collect())
}

/// To open a pipe would take its bytes from the linker.
fn open(path: &Path) -> Option<ReadCache<File>> {
    let file = path.is_file().then(|| File::open(path))?;
    file.ok().map(ReadCache::new)
}

fn whole(file: &ReadCache<File>) -> Option<Data<'_>> {
    Some(file.range(0, file.len().ok()?))
}

/// The tables of strings, those of symbols and of sections alike. To search them whole is quicker
/// than to read each name.
pub(crate) fn string_tables<'data>(
    sections: &Sections<'data>,
    data: Data<'data>,
) -> Vec<&'data [u8]> {
    let tables = (sections.iter()).filter(|it| it.sh_type(LE) == elf::SHT_STRTAB);
    tables.filter_map(|it| it.data(LE, data).ok()).collect()
}
